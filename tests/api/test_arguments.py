"""Whatever a verb is given, it answers or names the argument."""

import inspect
import runpy
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import REPOSITORY

RUN = runpy.run_path(str(REPOSITORY / "docs/example_shop.py"))["run"]
# No argument takes one of these, but for an optional None, and a dict as a profile or context.
ODD = [None, -1, 1.5, np.nan, b"x", [None], {1: 2}, object(), np.array(9), pd.NA, pd.DataFrame()]
PAIR = {"user_id": "ann", "item_id": 3}
VERBS = {
    "recommend": {"user_id": "ann"},
    "score": {"user_id": "ann", "item": {"title": "jug", "price": 1}},
    "why": PAIR,
    "explain": PAIR,
    "explain_many": {"pairs": [("ann", 3)]},
    "exposure": {"item_id": 3},
    "improve": {"item_id": 6},
    "scoreboard": {"methods": "random"},
}


def arguments():
    for verb in VERBS:
        yield from ((verb, name) for name in inspect.signature(getattr(RUN, verb)).parameters)


@pytest.mark.parametrize(("verb", "name"), list(arguments()))
def test_an_odd_argument_is_refused(verb, name):
    function = getattr(RUN, verb)
    default = inspect.signature(function).parameters[name].default
    accepted = []
    for value in ODD:
        is_left_out = value is default or (value is None and name == "words")
        is_valid = is_left_out or (isinstance(value, dict) and name in ("profile", "context"))
        # Only the kind of list matters to a score, so it looks no candidate up.
        is_valid |= (verb, name) == ("score", "candidates") and isinstance(value, list)
        with suppress(whyrec.WhyrecError):
            function(**VERBS[verb] | {name: value})
            accepted += [] if is_valid else [value]
    assert not accepted


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RUN.why("ann", None), "Unknown item 'None'"),
        (lambda: RUN.why("ann", 3, k=-1), "k is -1. Give a whole number from 1 up"),
        (lambda: RUN.exposure(3, []), "candidates is empty"),
        (lambda: RUN.exposure(3, max_users=0), "max_users is 0.* or 'all'"),
        (lambda: RUN.explain("ann", 3, 7), "method is 7"),
        (lambda: RUN.explain("ann", 3, constraints=["brand"]), "constraints is a list"),
        (lambda: RUN.score("ann", None), "item is None. Give a dict"),
        (lambda: RUN.improve(6, max_edits=None), "max_edits is None"),
        (lambda: RUN.scoreboard([]), "methods is empty"),
        (lambda: RUN.report(None), "path is None"),
        (lambda: RUN.report(REPOSITORY / "README.md/report.html", "random"), "Cannot write"),
        (lambda: RUN.serve(0, None), "host is None"),
    ],
)
def test_a_refusal_names_the_argument(call, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        call()


def test_numpys_numbers_and_a_frames_row_are_arguments_like_any_other():
    assert RUN.recommend("ann", np.int64(1)).item_id.tolist() == ["3"]
    assert RUN.exposure(5, max_users=np.int64(1)).users == 1
    assert RUN.score("ann", pd.Series({"title": "Enamel jug", "price": 0})) == 1
    assert len(RUN.explain_many(pd.DataFrame({"user_id": ["ann"]}), k=10**30)) == 4


def test_a_title_in_place_of_an_id_is_told_the_id():
    with pytest.raises(whyrec.WhyrecError, match=r"Give its id: 3\."):
        RUN.why("ann", "enamel bread bin")
