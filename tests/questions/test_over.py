"""Why one item ranks above another, against brute force."""

from itertools import combinations

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import whyrec

ROWS = pd.DataFrame({"user_id": "u", "item_id": range(5)})


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([np.sum, np.max]))
def test_the_reason_turns_their_order_round_and_no_proof_is_false(seed, joined):
    draw = np.random.default_rng(seed)
    weights, bias = draw.normal(size=(14, 14)), draw.normal(size=14) / 3

    def scores(history):
        return bias + (joined(weights[list(history)], axis=0) if history else 0)

    def recommender(queries, items):
        return [scores(query.history)[items.item_id] for query in queries]

    run = whyrec.from_frames(ROWS, pd.DataFrame({"item_id": range(14)}), recommender=recommender)
    first, second = sorted(draw.choice(9, 2, replace=False))
    above, below = map(int, run.recommend("u", 9).item_id[[first, second]])
    why = run.why("u", above, over=below)
    assert str(why).startswith(f"Item {above} (#{first + 1}) is above item {below} (#{second + 1})")
    turned = [
        size
        for size in range(1, 6)
        for kept in combinations(range(5), 5 - size)
        if scores(kept)[above] < scores(kept)[below]
    ]
    assert why.history.verified == bool(turned)
    if turned:
        kept = [n for n in range(5) if str(n) not in why.history.causes]
        after = scores(kept)
        assert after[above] < after[below] and why.history.size == turned[0]
        assert why.history.rank_after == 1 + (np.delete(after, kept) > after[above]).sum()
        assert f"#{why.history.rank_after}, below item {below}" in str(why)


def test_both_listings_are_searched():
    titles = [*"abcde", "Oak tray", "Cracked bowl", "Plain cup"]

    def recommender(queries, items):
        scores = items.title.str.contains("Oak") - 1.0 * items.title.str.contains("Cracked")
        return np.tile(
            scores / 4 + items.item_id.map({5: 0, 6: 0.3, 7: 0}).fillna(-9), (len(queries), 1)
        )

    items = pd.DataFrame({"item_id": range(8), "title": titles})
    run = whyrec.from_frames(ROWS, items, recommender=recommender)
    why = run.why("u", 5, over=6)
    assert (why.main, why.traits.causes, why.other_traits.causes) == (
        "traits",
        ("Oak",),
        ("Cracked",),
    )
    assert 'As for "Cracked bowl": It is held back because its listing says "Cracked"' in str(why)
    assert str(run.why("u", 6, over=5)).startswith('"Cracked bowl" (#2) is below "Oak tray" (#1)')
    assert '"a" is not listed' in str(run.why("u", 5, over=0))


def run_on_features(**features):
    """Items 5 and 6 have the given values, the others 1. The score is their sum."""
    items = pd.DataFrame({name: [1.0] * 5 + [*pair, 1] for name, pair in features.items()})

    def recommender(queries, rows):
        return np.tile(rows[list(features)].sum(axis=1), (len(queries), 1))

    return whyrec.from_frames(ROWS, items.assign(item_id=range(8)), recommender=recommender)


def test_a_difference_is_named_before_what_the_other_item_has_more_of():
    why = run_on_features(buyers=(100, 119), stars=(25.123456789, 2)).why("u", 5, over=6)
    assert [edit.field for edit in why.traits.edits] == ["stars"]
    assert "Because its stars is 25.12 (typically 1)" in str(why)
    assert "Both items" not in str(why).splitlines()[1]


def test_where_only_a_shared_trait_turns_their_order_round_the_answer_says_so():
    why = run_on_features(buyers=(100, 100), stars=(9, 0.5)).why("u", 5, over=6)
    assert [edit.field for edit in why.traits.edits] == ["buyers"]
    assert "Both items have at least part of that" in str(why)


def test_a_tie_is_said_before_any_reason():
    lines = str(run_on_features(buyers=(100, 100)).why("u", 5, over=6)).splitlines()
    assert lines[1] == "They tie, and ties fall in a seeded order."
