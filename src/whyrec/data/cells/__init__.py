"""Reading one column's cells: ids, numbers, times and labels."""
