"""The searches of a history: why, why not, what is enough, and their controls."""
