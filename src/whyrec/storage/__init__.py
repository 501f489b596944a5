"""Stored outputs: their formats, their versions and what made them. No Kedro here."""
