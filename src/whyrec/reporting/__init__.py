"""Tables, figures and the explorer page. Private: the public names are in `whyrec.__all__`."""
