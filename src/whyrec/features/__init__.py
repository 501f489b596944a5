"""Items as editable features. Private: the public names are in `whyrec.__all__`."""
