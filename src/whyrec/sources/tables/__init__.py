"""A user's own files: reading them, and finding their schema."""
