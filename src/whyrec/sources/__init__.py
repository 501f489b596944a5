"""Raw files to plain tables. Private: the public names are in `whyrec.__all__`."""
