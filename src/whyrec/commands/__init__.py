"""The command line. Private: the public names are in `whyrec.__all__`."""
