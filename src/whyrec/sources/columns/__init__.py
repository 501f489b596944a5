"""Cells to typed columns, by one set of rules for files and frames."""
