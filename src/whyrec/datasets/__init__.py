"""Stored formats, their Kedro datasets and lineage. Private: the public names are in `whyrec.__all__`."""
