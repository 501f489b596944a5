"""The searches and the one verifier. Private: the public names are in `whyrec.__all__`."""
