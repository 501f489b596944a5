import math

import numpy as np
import pandas as pd
import pytest

from whyrec.data import SplitSettings, TabularLayout, attach_tips, split_by_time
from whyrec.paper import AspectSettings, build_matrices
from whyrec.paper.aspects._extraction import extract_mentions


def history(times):
    items = [f"i{n:02}" for n in range(len(times))]
    return pd.DataFrame({"user_id": "u", "item_id": items, "timestamp": times})


def test_the_last_items_are_test_and_those_before_them_validation():
    splits = split_by_time(history([5, 1, 4, 2, 3, 0]), SplitSettings(min_history=5, held_out=2), 0)
    assert splits.groupby("split").timestamp.agg(list).to_dict() == {
        "train": [0, 1],
        "validation": [2, 3],
        "test": [4, 5],
    }
    assert set(split_by_time(history([1] * 15), SplitSettings(), 0).split) == {"unused"}


def test_ties_break_by_the_seed_and_not_by_id_or_row_order():
    rows = history([7] * 30)
    orders = [
        list(split_by_time(r, SplitSettings(), s).item_id)
        for r, s in ((rows, 0), (rows[::-1], 0), (rows, 1))
    ]
    assert orders[0] == orders[1] != orders[2]
    assert orders[0] != sorted(orders[0])


SPLITS = pd.DataFrame(
    [("u", "a", "train"), ("v", "a", "train"), ("u", "b", "test"), ("v", "b", "validation")],
    columns=["user_id", "item_id", "split"],
)


def test_held_out_tips_are_not_features():
    tips = pd.DataFrame(
        {"user_id": [*"uuvw"], "item_id": [*"abbb"], "text": ["ok", "leak", "leak", "fine"]}
    )
    assert list(attach_tips(pd.DataFrame({"item_id": [*"ab"]}), tips, SPLITS).tips) == [
        "ok",
        "fine",
    ]


def test_equation_1_by_hand_and_without_held_out_mentions():
    rows = [("u", "a", 1), ("u", "a", 1), ("v", "a", -1), ("u", "b", 1), ("v", "b", 1)]
    mentions = pd.DataFrame(rows, columns=["user_id", "item_id", "polarity"]).assign(aspect="grip")
    matrices = build_matrices(mentions, SPLITS, ["a", "b"], AspectSettings(min_mentions=1))
    # X = 1 + 4 (2 / (1 + e^-t) - 1) for t = 2 and 1; Y = 1 + 4 / (1 + e^-(3 x 1/3)).
    np.testing.assert_allclose(matrices.attention[:, 0], [4.04638, 2.84847], atol=1e-5)
    np.testing.assert_allclose(matrices.quality[:, 0], [1 + 4 / (1 + math.exp(-1)), 0], atol=1e-5)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (
            "Great strings, but the case is terrible.",
            [("string", "great", 1), ("case", "terrible", -1)],
        ),
        ("The strap isn't very good", [("strap", "good", -1)]),
        ("The price is not bad", [("price", "bad", 1)]),
        ("I bought it last week", []),
        ("A sturdy stand; the clip is flimsy", [("stand", "sturdy", 1), ("clip", "flimsy", -1)]),
        ("The strap is not very sturdy", [("strap", "sturdy", -1)]),
        ("These cables are overpriced", [("cable", "overpriced", -1)]),
    ],
)
def test_the_extractor_pairs_nouns_with_opinions(text, found):
    assert [mention[2:] for mention in extract_mentions([("u", "i", text)])] == found


def test_flags_rare_values_and_the_floor_on_the_divisor():
    table = pd.DataFrame({"dogs": ["yes"] + [None] * 99, "brand": ["big"] * 98 + ["one", "two"]})
    layout = TabularLayout.fit(table, {"dogs": "category", "brand": "category"}, 5, 0.25)
    blank = layout.encode({})
    np.testing.assert_allclose(
        layout.encode({"dogs": "no", "brand": "one"}) - blank, [-4, 0, 4], atol=1e-5
    )
    np.testing.assert_array_equal(layout.encode({"brand": "one"}), layout.encode({"brand": "two"}))
