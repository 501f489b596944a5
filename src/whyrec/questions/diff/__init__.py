"""`diff`: how two runs' lists differ, and which part of the system did it."""
