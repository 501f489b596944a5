"""The user's history as a kind of cause."""
