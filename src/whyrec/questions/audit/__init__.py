"""`audit`: figures of all lists together, and findings that name their causes."""
