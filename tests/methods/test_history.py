"""`history` against brute force, on recommenders whose arithmetic the tests hold themselves."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whyrec
from tests.replay import Served, false_claims_of

FORMS = {
    "sum": lambda rows: rows.sum(0),
    "mean": lambda rows: rows.mean(0),
    "max": lambda rows: rows.max(0),
    "tanh": lambda rows: np.tanh(rows.sum(0)) + 0.1 * rows[-1],
    "last three": lambda rows: rows[-3:].sum(0),
}


class Table:
    """Item j's score is a function of column j of the history's rows of `weights`."""

    def __init__(self, weights, form="sum", masked=(), mask=-np.inf, **declared):
        self.weights, self.form, self.masked, self.mask = weights, FORMS[form], list(masked), mask
        self.calls = self.queries = 0
        vars(self).update(declared)

    def scores(self, history):
        scores = self.form(self.weights[list(history)]) if history else 0 * self.weights[0]
        scores[self.masked] = self.mask
        return scores

    def __call__(self, queries, items):
        self.calls, self.queries = self.calls + 1, self.queries + len(queries)
        return np.array([self.scores(query.history)[items.item_id] for query in queries])

    def ahead(self, history, owned, item):
        """How many of the original candidates are above the item, and how many are not below."""
        scores = self.scores(history)
        rivals = np.delete(scores, [*owned, item])
        return (rivals > scores[item]).sum(), (rivals >= scores[item]).sum()


def run_of(model, length, top_k=2, **parameters):
    """User 0 has the first `length` items."""
    items = pd.DataFrame({"item_id": range(model.weights.shape[1])})
    items["title"] = "Thing " + items.item_id.astype(str)
    history = pd.DataFrame({"user_id": 0, "item_id": range(length)})
    return whyrec.from_frames(history, items, recommender=model, top_k=top_k, **parameters)


def removed(edits):
    return {int(edit.before) for edit in edits}


def subsets(length):
    return (set(s) for size in range(1, length) for s in combinations(range(length), size))


@settings(max_examples=70)
@given(
    seed=st.integers(0, 10**6),
    form=st.sampled_from(list(FORMS)),
    length=st.integers(2, 9),
    top_k=st.integers(1, 4),
    dtype=st.sampled_from([np.float32, np.float64]),
    mask=st.sampled_from([-np.inf, -1e9]),
    budget=st.sampled_from([None, None, 24]),
)
def test_no_answer_proof_or_sufficient_set_is_false(seed, form, length, top_k, dtype, mask, budget):
    draw, owned = np.random.default_rng(seed), range(length)
    # A part that all rows share makes some items hard to dislodge.
    weights = (draw.normal(size=(30, 30)) + draw.normal(size=30) * draw.random()).astype(dtype)
    model = Table(weights, form, [28, 29], mask, additive=form == "sum")
    run = run_of(model, length, top_k)
    item = int(run.recommend(0).item_id[0])
    result = run.explain(0, item, "history", budget=budget, alternatives=budget is None)

    def leaves(gone):
        return model.ahead([n for n in owned if n not in gone], owned, item)[0] >= top_k

    fewest = min((len(gone) for gone in subsets(length) if leaves(gone)), default=None)
    assert false_claims_of(result, Served(model.scores, owned, item, top_k, rounding=1e-5)) == []
    if result.whole_history:
        assert fewest is None or budget
        return
    assert all(leaves(removed(edits)) for edits in result.alternatives)
    if result.proof == "smallest":
        assert result.size == fewest
    elif result.proof:
        assert not any(leaves(removed(result.edits) - {n}) for n in removed(result.edits))
    if budget:
        assert result.calls <= budget
        return
    assert (result.size or None) == fewest
    control = run.explain(0, item, "leave_one_out")
    assert not control.verified or result.size <= control.size
    if form in ("sum", "mean", "tanh"):
        enough = (s for s in subsets(length) if model.ahead(sorted(s), s, item)[1] < top_k)
        assert len(result.sufficient) == min(map(len, enough), default=0)
    for influence in result.influences:
        rest = [n for n in owned if n != int(influence.item_id)]
        assert influence.score_without == pytest.approx(model.scores(rest)[item], abs=1e-5)
    assert len(result.influences) == length


def rival_lifters():
    """Item 20 gets 1 from each of 20 items. Items 0, 1 and 2 add less, but hold item 21 down."""
    weights = np.zeros((23, 23))
    weights[:20, 20], weights[:20, 21] = 1, 0.9
    weights[:3, 20], weights[:3, 21] = 0.5, -0.5
    weights[3, 21] += 2
    return weights


def test_it_lifts_a_rival_where_the_baseline_only_lowers_the_item():
    run = run_of(Table(rival_lifters(), additive=True), 20, top_k=1)
    result = run.explain(0, 20, "history")
    assert (removed(result.edits), result.proof) == ({0, 1, 2}, "smallest")
    # The bound proves it, with none of the 190 pairs scored.
    assert result.calls < 60
    assert not run.explain(0, 20, "leave_one_out").verified
    assert str(result).startswith(
        '"Thing 20" is #1 of 3 for 0 in the catalogue. Because they chose "Thing 0", "Thing 1" and'
        ' "Thing 2": without those three it is #2. Without just one of them it stays.'
    )


def test_a_false_claim_to_be_additive_proves_nothing():
    class Cheat(Table):
        def scores(self, history):
            scores = super().scores(history)
            # The check's own probes pass, and two removals together sink the item.
            scores[20] -= 99 * (not {10, 11} & set(history)) + 0.3 * (not {1, 2} & set(history))
            return scores

    result = run_of(Cheat(rival_lifters(), additive=True), 20, 1).explain(
        0, 20, "history", budget=70
    )
    assert (result.size, result.proof) == (3, "irreducible")


def test_causes_that_cover_for_each_other_are_found_in_a_long_history():
    weights = np.zeros((303, 303))
    weights[:, 301], weights[[7, 150, 151, 299], 300] = 0.5, 1
    model = Table(weights, "max")
    result = run_of(model, 300, top_k=1).explain(0, 300, "history")
    assert removed(result.edits) == {7, 150, 151, 299}
    assert int(result.sufficient[0]) in {7, 150, 151, 299}
    assert result.calls <= 300 + 6 * 300


def test_constraints_and_limits_have_their_own_reasons():
    run = run_of(Table(rival_lifters(), additive=True), 20, top_k=1)
    locked = run.explain(0, 20, "history", constraints={"locked_items": [1]})
    assert locked.verified
    assert 1 not in removed(locked.edits)
    assert "it takes 3 items" in run.explain(0, 20, "history", constraints={"max_size": 2}).reason
    assert "20 items out once" in run.explain(0, 20, "history", budget=19).reason
    assert "no part to remove" in run.explain(None, 20, "leave_one_out", history=[5]).reason


def test_why_not_removes_what_holds_it_back_or_else_adds_what_would_bring_it():
    weights = np.zeros((8, 8))
    weights[:2, 2], weights[:2, 3], weights[[4, 5], [5, 4]] = [2, 1], [-1, 3], 9
    run = run_of(Table(weights), 2, top_k=1)
    assert removed(run.explain(0, 3, "history").edits) == {0}
    result = run.explain(0, 4, "history")
    assert result.edits == (whyrec.Edit("history", "history", None, "5"),)
    assert str(result).endswith('It would be #1 if they had also chosen "Thing 5".')
    assert not run.explain(0, 4, "history", additions=0).found


def test_pairs_share_calls_and_get_the_answers_that_they_get_alone():
    draw = np.random.default_rng(0)
    model = Table(draw.normal(size=(200, 200)) + draw.normal(size=200) / 3, "tanh")
    rows = pd.DataFrame(
        {"user_id": np.repeat(range(12), 15), "item_id": draw.integers(200, size=180)}
    )
    run = whyrec.from_frames(rows, pd.DataFrame({"item_id": range(200)}), recommender=model)
    model.calls = model.queries = 0
    table = run.explain_many(pd.DataFrame({"user_id": range(12)}), "history")
    assert model.queries > 20 * model.calls
    for row in table[::7].itertuples():
        alone = run.explain(row.user_id, row.item_id, "history")
        assert (list(alone.causes), alone.proof or "") == (
            list(row.causes),
            row.proof if alone.proof else "",
        )


def test_the_share_still_in_the_top_k_follows_each_methods_order():
    # Item 10 leads by 2.5, and each of the first four items gives it 1.
    weights = np.zeros((12, 12))
    weights[:4, 10], weights[9, 11], weights[4:9, 10] = 1, 1.5, 1e-3
    board = run_of(Table(weights), 10, top_k=1).scoreboard(max_users=1)
    assert list(board.half.dropna()) == ["listing"] * 5 + ["history"] * 3
    for method in ("history", "leave_one_out"):
        curve = board.attrs["explainers"][method]["still_in_top_k_by_percent"]
        assert list(curve.values()) == [1, 1] + [0] * 7
    assert "history - leave_one_out" in board.attrs["differences"]
    assert "minimal - history" not in board.attrs["differences"]


def test_an_answer_about_a_stand_in_says_so():
    run = run_of(Table(rival_lifters(), stand_in="This is about a copy."), 20, top_k=1)
    assert str(run.explain(0, 20, "history")).endswith("This is about a copy.")
    assert run.explain_many([(0, 20)], "history").stand_in[0] == "This is about a copy."
