"""The item's listing as a kind of cause."""
