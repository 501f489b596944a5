import json
import shlex

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import whyrec as command

IDS = ["a", "b", "a,b", "c, d", '5" nail', "-3", "007", "sampled", "x y"]


@pytest.fixture
def asked(monkeypatch):
    """The histories that reach a recommender, which prefers later items."""
    histories = []

    def recommender(queries, items):
        histories.extend(query.history for query in queries)
        return np.tile(items.item_id.map(IDS.index), (len(queries), 1))

    events, items = pd.DataFrame({"user_id": ["ann"], "item_id": ["a"]}), pd.DataFrame(IDS)
    run = whyrec.from_frames(events, items.set_axis(["item_id"], axis=1), recommender=recommender)
    monkeypatch.setattr("whyrec.commands._verbs.load_chosen", lambda *where: run)
    return histories


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("a,b", ["a", "b"]),
        ('"a,b"', ["a,b"]),
        ("c, d", ["c, d"]),
        ('"c, d",5" nail,007', ["c, d", '5" nail', "007"]),
        ("-3", ["-3"]),
        ("x y", ["x y"]),
        ('"sampled"', ["sampled"]),
    ],
)
def test_any_id_can_be_given_in_a_list_and_is_repeated_so(asked, text, ids):
    arguments = ["recommend", "-", "--history", text, "--candidates", text]
    repeated = shlex.split(command(*arguments).output.split("To repeat: whyrec ")[1])
    for given in arguments, repeated:
        top = json.loads(command(*given, "--json").output)
        assert [row["item_id"] for row in top] == ids[::-1] and asked[-1] == tuple(ids)


def test_a_misspelt_list_is_not_taken_for_an_id(asked):
    assert "Use 'catalogue'" in command("recommend", "ann", "--candidates", "catalog").stderr
