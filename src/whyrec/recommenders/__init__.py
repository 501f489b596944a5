"""Scorers, training and ranking. Private: the public names are in `whyrec.__all__`."""
