"""One pass over many users: their lists, and what each history item does to them."""
