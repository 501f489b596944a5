"""What reviews say of an item, for the CountER baseline."""
