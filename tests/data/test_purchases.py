"""What counts as a choice, against a count by hand."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whyrec
from whyrec.data import SplitSettings, purchases_of, split_by_time

LINES = st.lists(
    st.tuples(st.sampled_from("uv"), st.sampled_from("abc"), st.integers(-3, 3)), min_size=1
)


def chosen(rows, columns):
    kept = purchases_of(pd.DataFrame(rows, columns=["user_id", "item_id", *columns]), None)
    return kept[kept.get("liked", pd.Series(True, kept.index))].item_id.tolist()


@given(LINES)
def test_returns_are_netted_against_purchases(lines):
    firsts = dict.fromkeys((user, item) for user, item, quantity in lines if quantity > 0)
    kept = [pair for pair in firsts if sum(line[2] for line in lines if line[:2] == pair) > 0]
    assert chosen(lines, ["quantity"]) == [item for _, item in kept]


@pytest.mark.parametrize(
    ("events", "counts"),
    [
        ("view", True),
        ("remove_from_cart", False),
        ("cart remove_from_cart purchase", True),
        ("view purchase refund", False),
        ("purchase purchase refund", True),
        ("refund", False),
    ],
)
def test_a_removal_is_no_choice_and_a_refund_undoes_one(events, counts):
    rows = [("v", "b", "purchase"), *(("u", "a", event) for event in events.split())]
    assert chosen(rows, ["event"]) == ["b", "a"][: 1 + counts]


@pytest.mark.parametrize(
    ("ratings", "liked"),
    [([1, 2, 3, 5], "cd"), ([3, 4, 5], "abc"), ([2.5, 0.5, 3], "c"), ([5, 6, 10], "bc")],
)
def test_a_rating_under_the_middle_of_its_scale_is_no_liking(ratings, liked):
    rows = [("u", item, rating) for item, rating in zip("abcd", ratings, strict=False)]
    assert chosen(rows, ["rating"]) == list(liked)


def test_the_last_rating_holds():
    rows = [("u", "a", 5), ("u", "b", 1), ("u", "a", 1), ("u", "b", 5)]
    assert chosen(rows, ["rating"]) == ["b"]


@given(st.lists(st.tuples(st.sampled_from("uv"), st.integers(0, 2), st.booleans()), min_size=1))
def test_a_shops_split_keeps_ties_in_order_and_holds_out_the_last_likings(lines):
    rows = pd.DataFrame(lines, columns=["user_id", "timestamp", "liked"])
    rows["item_id"] = [f"i{n}" for n in range(len(rows))][::-1]
    splits = split_by_time(rows, SplitSettings(min_history=2, held_out=1), 0, "shop")
    for user, own in splits.groupby("user_id"):
        given = sorted(rows[rows.user_id == user].itertuples(), key=lambda row: row.timestamp)
        assert list(own.item_id) == [row.item_id for row in given]
        assert list(own.split == "seen") == [not row.liked for row in given]
        count = sum(row.liked for row in given)
        last = ["validation", "test"] if count > 2 else []
        assert list(own.split[own.split != "seen"]) == ["train"] * (count - len(last)) + last


def test_frames_are_netted_for_a_built_in_model_only():
    rows = pd.DataFrame({"user_id": "u", "item_id": list("abac"), "quantity": [1, 1, -1, 1]})
    ease = whyrec.from_frames(rows, recommender={"model": "ease"})
    own = whyrec.from_frames(rows, recommender=lambda qs, items: [[0.0] * len(items)] * len(qs))
    assert (list(ease.recommend("u").item_id), len(own.recommend("u"))) == (["a"], 0)
