"""Work and memory grow in line with the data, or a stated limit refuses it."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whyrec
from whyrec.api import _kept_lists
from whyrec.data import TabularLayout
from whyrec.data.cells import _table
from whyrec.methods import _greedy, _minimal
from whyrec.paper.network._history_means import means_without_each
from whyrec.ranking import ListRule, Ranking, _model

ONE_ROW = pd.DataFrame({"user_id": [0], "item_id": [0]})


def peak_bytes(function, *arguments):
    tracemalloc.start()
    try:
        function(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


class Counted:
    """The lowest id is best, but for those in `boosts`. It notes the size of each call."""

    def __init__(self):
        self.calls, self.boosts = [], {}

    def __call__(self, queries, rows):
        self.calls.append(len(queries) * len(rows))
        ids = rows.item_id.to_numpy()
        scores = -ids + sum(boost * (ids == item) for item, boost in self.boosts.items())
        return np.tile(scores, (len(queries), 1))


def counted_run(items, interactions=ONE_ROW, **parameters):
    model = Counted()
    run = whyrec.from_frames(interactions, pd.DataFrame(items), recommender=model, **parameters)
    model.calls.clear()
    return run, model


def test_a_history_of_50000_items_is_served_and_its_search_refused_at_once():
    history = pd.DataFrame({"user_id": 0, "item_id": range(50_000)})
    run, model = counted_run({"item_id": range(50_020)}, history)
    assert run.recommend(0).item_id[0] == "50000"
    for method in ("history", "leave_one_out", "random_history"):
        assert "past the limit of 5,000" in run.explain(0, 50_000, method).reason
    assert "past the limit of 5,000" in str(run.why(0, 50_000))
    with pytest.raises(whyrec.WhyrecError, match="past the limit of 5,000"):
        run.explain(0, 50_000, whyrec.Explainer("mine", lambda batch: batch.history_effects()))
    assert sum(model.calls) < 20 * 20
    newest = run.explain(None, 0, "history", history=range(45_500, 50_000))
    assert "passes the limit of 200,000,000 scores" in newest.reason


@pytest.mark.parametrize(("only_earlier", "half_life"), [(True, 4), (False, 30), (True, None)])
def test_a_long_historys_training_examples_take_linear_memory(only_earlier, half_life):
    vectors = np.random.default_rng(0).normal(size=(3000, 2)).astype(np.float32)
    assert peak_bytes(means_without_each, vectors, only_earlier, half_life) < 300 * len(vectors)
    means, usable = means_without_each(vectors, only_earlier, half_life)
    assert np.flatnonzero(~usable).tolist() == [0] * only_earlier
    for n in (1, 1700, 2999):
        others = np.arange(n) if only_earlier else np.delete(np.arange(3000), n)
        weights = 0.5 ** (abs(others - n) / (half_life or np.inf))
        expected = np.average(vectors[others], 0, weights)
        assert means[n - only_earlier] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("kind", ["category", "labels"])
def test_only_the_1000_commonest_of_many_values_get_a_column(kind):
    table = pd.DataFrame({"code": [f"v{n}" for n in range(1500)] + ["zz"] * 2})
    layout = TabularLayout.fit(table, {"code": kind}, 1, 1.0)
    assert (layout.width, "zz" in layout.fields["code"].values) == (1001, True)
    assert (layout.encode({"code": "v998"}) == layout.encode({"code": "v999"})).all()


def test_20000_distinct_strings_and_10000_brands_take_linear_memory():
    names = [f"maker{n}" for n in range(20_000)]
    items = {"item_id": range(20_000), "label": names, "brand": names[:10_000] * 2}
    cases = []

    def explain():
        run, _ = counted_run(items, columns={"kinds": {"label": "category", "brand": "category"}})
        run.explain(0, 1, cases.append)

    # A column for each value would be 120,000 bytes an item.
    assert peak_bytes(explain) < 2000 * 20_000
    assert 1998 <= len(cases[0].edits) <= 2000


def test_an_item_of_100000_words_is_ranked_and_its_search_refused_at_once():
    run, model = counted_run({"item_id": range(9), "title": ["a", "oak " * 100_000, *"bcdefgh"]})
    for method in ("minimal", "traits", "greedy", "random"):
        assert "100,000 words, past the limit of 20,000" in run.explain(0, 1, method).reason
    assert model.calls == [8] * 4
    assert "past the limit of 20,000" in str(run.why(0, 1))
    with pytest.raises(whyrec.WhyrecError, match="past the limit of 20,000"):
        run.improve(1)


def test_a_sentence_that_each_edit_would_encode_again_has_a_limit(encoder, monkeypatch):
    titles = ["tin", "oak " * 1001, "oak. " * 1001, "jug", "mug"]
    run = whyrec.from_frames(
        ONE_ROW,
        pd.DataFrame({"item_id": range(5), "title": titles}),
        scorer=lambda users, items: 0 * items[:, 0],
        encoder={"model": encoder},
        top_k=1,
    )
    assert "a sentence of 1,001 words, past the limit of 1,000" in run.explain(0, 1).reason
    monkeypatch.setattr(_greedy, "GREEDY_EDITS", 3)
    assert "the limit of 3 edits" in run.explain(0, 2, "greedy").reason


def test_minimals_greedy_steps_end_at_their_limit(monkeypatch):
    def longest_set(limit):
        monkeypatch.setattr(_minimal, "GREEDY_EDITS", limit)
        monkeypatch.setattr(_minimal, "from_everything", lambda *arguments: iter(()))
        items = pd.DataFrame({"item_id": range(3), "title": ["a", "oak " * 60, "b"]})
        left = []

        def ranker(user_id, rows):
            left.extend(rows.title.str.count("oak")[rows.item_id == 1])
            return rows.title.str.count("oak") - rows.item_id

        whyrec.from_frames(ONE_ROW, items, ranker=ranker, top_k=1).explain(0, 1)
        return 60 - min(left)

    assert longest_set(5) <= 20 < longest_set(500)


@given(
    st.lists(st.sampled_from([-np.inf, -1.0, 0.0, 1e-9, 2.0, 3.0]), min_size=2, max_size=14),
    st.integers(1, 4),
    st.randoms(use_true_random=False),
)
@settings(max_examples=60)
def test_selecting_agrees_with_sorting(scores, top_k, draw):
    rule, scores = ListRule(top_k=top_k), np.array(scores)
    items = np.array(draw.sample(range(20), len(scores)))
    ranking = Ranking(None, items, scores, rule, item_count=20)
    in_order = items[rule.order(items, scores, 20)].tolist()
    assert ranking.leaders.tolist() == in_order[: 2 * top_k + 2]
    assert (ranking.items.tolist(), ranking.last(2).tolist()) == (in_order, in_order[:-3:-1])
    for rank, pair in enumerate(map(ranking.pair, in_order), 1):
        assert pair.rank == rank
        for other in (-np.inf, 0.0, 2.5):
            assert pair.rank_with(other) == pair.goal.rank(other, pair.rivals)


def test_a_long_list_is_scored_once_and_again_when_the_model_changes(monkeypatch):
    monkeypatch.setattr(_kept_lists, "_LEAST_ITEMS", 500)
    monkeypatch.setattr(_model, "_MANY_ROWS", 500)
    run, model = counted_run({"item_id": range(1000)})

    def rank(item, **options):
        return run.explain(0, item, **options).rank_before

    def full_calls():
        return sum(size > 900 for size in model.calls)

    assert ([rank(1), rank(700), rank(2)], full_calls()) == ([1, 700, 2], 1)
    assert (rank(5, history=[1, 2]), full_calls()) == (4, 2)
    model.boosts[1] = -10
    assert (rank(2), full_calls()) == (1, 3)
    # No spot check meets this item, but `recommend` always scores afresh.
    model.boosts[501] = 1000
    assert (run.recommend(0).item_id[0], rank(2), full_calls()) == ("501", 2, 4)


def test_a_sample_of_a_long_frame_gives_the_kinds_of_the_whole(monkeypatch):
    numbers = np.arange(1200)
    items = {
        "item_id": numbers,
        "blurb": [f"a jug that holds {n} cups" for n in numbers],
        "serial": [f"S{n}" for n in numbers],
        # A hundred rows of these would look as unique as the serials.
        "lot": [f"L{n}" for n in np.random.default_rng(0).permutation(numbers) // 2],
        "tags": [["new", f"t{n % 7}"] for n in numbers],
        "weight": np.float32(numbers / 10),
        "rating": [*["4.5"] * 1198, "3.5", "unrated"],
    }
    whole, _ = counted_run(items)
    monkeypatch.setattr(_table, "SAMPLED_CELLS", 100)
    sampled, _ = counted_run(items)
    kinds = ["text", "ignore", "category", "labels", "number", "category"]
    assert list(sampled.schema.kind[3:]) == list(whole.schema.kind[3:]) == kinds
    assert sampled.items.equals(whole.items)
    assert (whole.items.weight[3], whole.items.tags[8]) == (0.3, "new|t1")
