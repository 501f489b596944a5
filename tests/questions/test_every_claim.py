"""Every claim and rank of an answer holds when it is tried on the model's own function."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whyrec
from tests.replay import Served, false_claims

COUNT = 14


def system(form, draw):
    """A function from a history, with its repeats, to every item's score."""
    weights = draw.normal(size=(COUNT, COUNT)) + draw.normal(size=COUNT) * draw.random()
    bias = draw.normal(size=COUNT) * draw.integers(2)
    opens, whole = draw.random((COUNT, COUNT)) < 0.4, draw.integers(-1, 3, (COUNT, COUNT))
    return {
        "additive": lambda h: weights[sorted(set(h))].sum(0) + bias,
        "counting": lambda h: weights[h].sum(0) + bias,
        "order": lambda h: 0.5 ** np.arange(len(h[-3:]))[::-1] @ weights[h[-3:]] + bias,
        "filtering": lambda h: np.where(opens[h].any(0), weights[h].sum(0), -np.inf),
        "tied": lambda h: whole[h].sum(0).astype(float),
        "rivals only": lambda h: bias + np.minimum(weights[h], 0).sum(0) * (bias < 0.3),
    }[form]


def run_of(scores, history, count, k, titles=None):
    def recommender(queries, items):
        return np.array([scores(list(query.history))[items.item_id] for query in queries])

    items = pd.DataFrame({"item_id": range(count)} | ({"title": titles} if titles else {}))
    events = pd.DataFrame({"user_id": "u", "item_id": history})
    return whyrec.from_frames(events, items, recommender=recommender, top_k=k)


FORMS = ("additive", "counting", "order", "filtering", "tied", "rivals only")


@settings(max_examples=50)
@given(st.integers(0, 10**6), st.sampled_from(FORMS), st.integers(1, 7), st.integers(1, 3))
def test_no_claim_about_a_random_system_is_false(seed, form, length, k):
    draw = np.random.default_rng(seed)
    scores, history = system(form, draw), draw.integers(0, 6, length).tolist()
    run = run_of(scores, history, COUNT, k)
    for item in {*map(int, run.recommend("u").item_id), *draw.integers(0, COUNT, 3).tolist()}:
        why = run.why("u", item)
        assert false_claims(why, Served(scores, history, item, k)) == [], str(why)
        if (result := why.history) and result.verified and result.rank_after:
            edited = Served(scores, history, item, k).edited(result.edits)
            listed = run.recommend("u", COUNT, history=edited)
            assert listed.item_id[result.rank_after - 1] == str(item)


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.sampled_from(["additive", "counting"]))
def test_a_why_not_of_two_changes_is_found_whichever_kinds_they_are(seed, form):
    draw = np.random.default_rng(seed)
    scores, history = system(form, draw), [0, 1, 2]
    run = run_of(scores, history, COUNT, 1)
    best, *others = map(int, run.recommend("u", 5).item_id)
    for item in others:
        served, changes = Served(scores, history, item, 1), set(range(COUNT)) - {item, best}
        fewest = next(
            (
                size
                for size in (1, 2)
                for some in combinations(changes, size)
                if served.is_in(after := sorted(set(some) ^ set(history)))
                and served.is_in(after, history)
            ),
            None,
        )
        result = run.explain("u", item, "history", budget=3000)
        assert result.size == fewest if fewest else result.size in (0, 3, 4, 5)


A, B, X, Y = range(4)
NAMES = ["Ant", "Bee", "Xylophone", "Yo-yo"]


def small(x, y=lambda h: 1, b=0, history=(A, B), titles=NAMES):
    return run_of(lambda h: np.array([0, b, x(h), y(h)], float), list(history), 4, 1, titles)


def test_the_model_gets_every_event_in_order():
    seen = []
    run = small(lambda h: seen.append(h) or 2, history=(A, B, A))
    run.recommend("u")
    assert seen[-1] == [A, B, A]
    run.recommend(None, history=[B, A, B, B])
    assert seen[-1] == [B, A, B, B]


def test_removing_an_item_removes_all_of_its_events():
    why = small(lambda h: 2 * (A in h), history=(A, B, A)).why("u", X)
    assert why.history.causes == ("Ant",) and len(why.history.influences) == 2


def test_an_item_is_not_enough_alone_if_a_removed_one_would_take_the_place():
    why = small(lambda h: 2 * (A in h), b=9).why("u", X)
    assert why.history.verified and why.history.sufficient == ()


def test_a_filtered_or_owned_item_has_no_rank():
    run = small(lambda h: 2 if A in h else -np.inf)
    why = run.why("u", X)
    assert why.history.rank_after is None and "without that it is not listed" in str(why)
    for answer in (run.why("u", A), run.why(None, X, history=[B])):
        assert answer.rank is None and "not listed" in str(answer).split("\n")[0]
        assert "#" not in str(answer).split("\n")[0]


def test_an_item_that_only_holds_a_rival_back_is_said_to():
    why = small(lambda h: 1, lambda h: 0.5 if A in h else 2).why("u", X)
    assert (why.history.holding_back, why.history.held_back) == (("0",), ("3",))
    assert 'does not lift it, but holds back "Yo-yo"' in str(why)
    assert "Because they chose" not in str(why)


@pytest.mark.parametrize(("y", "then"), [(1, "it is #"), (0, "all items tie")])
def test_one_purchase_is_a_reason(y, then):
    why = small(lambda h: 2 * (A in h), lambda h: y, history=[A]).why("u", X)
    assert f'Because they chose "Ant": without that {then}' in str(why)


def test_the_whole_history_is_the_reason_only_when_no_part_is():
    why = small(lambda h: 2 * bool(h)).why("u", X)
    assert why.history.whole_history and set(why.history.causes) == {"Ant", "Bee"}
    assert not small(lambda h: 2 * (A in h)).why("u", X).history.whole_history


def test_what_a_visitor_gets_too_is_said_first_to_be_there_for_everyone():
    why = small(lambda h: 0 if h == [B] else 2).why("u", X)
    assert why.for_everyone and str(why).split("\n")[1].startswith("It is there for everyone")
    assert why.history.sufficient == ()


def test_an_item_that_the_model_never_reads_is_not_called_enough():
    def x(history):
        read = set(history[-2:])
        return 2 * (read == {4} or read == {A, B})

    run = run_of(lambda h: np.array([0, 0, x(h), 1, 0], float), [4, A, B], 5, 1)
    assert "4" not in run.why("u", X).history.sufficient


def test_two_items_of_one_title_are_told_apart():
    why = small(lambda h: 2 * (A in h), titles=["Toy", "Bee", "Toy", "Yo-yo"]).why("u", X)
    assert str(why).startswith('"Toy" (2) is #1') and 'they chose "Toy" (0)' in str(why)


def test_a_listing_of_one_trait_has_it_as_the_reason_in_why_but_not_for_the_method():
    items = pd.DataFrame({"item_id": range(4), "title": ["Ant", "Bee", "Xylophone", "Yak"]})

    def by_title(queries, rows):
        scores = rows.title.map({"Xylophone": 2, "Yak": 1}).fillna(0)
        return np.tile(scores.to_numpy(float), (len(queries), 1))

    events = pd.DataFrame({"user_id": "u", "item_id": [A, B]})
    run = whyrec.from_frames(events, items, recommender=by_title, top_k=1)
    assert run.why("u", X).traits.causes == ("Xylophone",)
    assert not run.explain("u", X, "traits").verified
    assert run.explain("u", X).method == "minimal"


def test_explain_defaults_to_the_history_where_no_listing_is_read():
    run = small(lambda h: 2 * (A in h))
    assert run.explain("u", X).causes == ("Ant",)
    assert list(run.explain_many([("u", X)]).method) == ["history"]


def test_a_pair_that_fails_is_named_and_the_others_are_kept():
    def x(history):
        if history == [B, B]:
            raise RuntimeError("out of memory")
        return 2 * (A in history)

    pairs = pd.DataFrame({"user_id": "u", "item_id": X, "history": [[A, B], [B, B], [B, A]]})
    with pytest.warns(UserWarning, match=r"row 1 \(user u, item 2\)"):
        table = small(x).explain_many(pairs)
    assert list(table.verified) == [True, False, True] and "out of memory" in table.reason[1]
    with pytest.raises(whyrec.WhyrecError, match=r"row 1.*out of memory"):
        small(x).explain_many(pairs[1:2])
