"""Kedro pipelines: thin wiring over the library."""
