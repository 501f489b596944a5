"""Systems that are a chain of stages."""
