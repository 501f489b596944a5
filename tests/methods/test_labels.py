"""Several labels in one cell: an edit drops or adds one, and the cell keeps its form."""

import numpy as np
import pandas as pd
import pytest

import whyrec

GENRES = [["Drama"], ["Western", "Drama"], ["Comedy", "Drama"], ["Comedy"], ["Romance", "Comedy"]]
HISTORY = pd.DataFrame({"user_id": [0], "item_id": [0]})
FORMS = {"bars": "|".join, "commas": ", ".join, "list": list, "tuple": tuple, "array": np.array}


@pytest.mark.parametrize("form", FORMS)
def test_an_outside_recommender_gets_its_own_form_of_cell(form):
    items = pd.DataFrame({"item_id": range(5), "genres": list(map(FORMS[form], GENRES))})
    seen = []

    def likes_westerns(_, rows):
        seen.extend(rows.genres)
        return ["Western" in cell for cell in rows.genres] + rows.item_id.to_numpy() / 100

    kinds = {"kinds": {"genres": "labels"}}
    run = whyrec.from_frames(HISTORY, items, ranker=likes_westerns, top_k=1, columns=kinds)
    assert "Because it is a Western: without that it is #4." in str(run.why(0, 1))
    assert run.explain(0, 1).edits == (whyrec.Edit("label", "genres", "Western", None),)
    assert run.explain(0, 3).edits == (whyrec.Edit("label", "genres", None, "Western"),)
    assert "genres: Western (1 of the top 1)" in str(run.why(0, 3))
    assert not run.explain(0, 3, constraints={"allowed_values": {"genres": ["Drama"]}}).found
    assert {type(cell) for cell in seen} == {type(items.genres[0])}
    assert list(FORMS[form](["Comedy", "Western"])) in list(map(list, seen))


def test_a_scorer_sees_a_column_for_each_label():
    items = pd.DataFrame({"item_id": range(5), "genres": GENRES})
    rows = pd.DataFrame({"user_id": [0], "item_id": [3]})
    parameters = {"top_k": 1, "features": {"min_value_count": 1}}
    run = whyrec.from_frames(rows, items, scorer=lambda u, v: (u * v).sum(1), **parameters)
    assert run.recommend(0).item_id[0] == "4"
    assert run.explain(0, 4, "traits").causes == ("genres: Comedy",)
    assert run.explain(0, 4, "minimal").causes == ("genres: not Drama",)
