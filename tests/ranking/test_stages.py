"""A system of stages, whose own trace is the truth."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whyrec

COUNT, K = 40, 4


class Shop:
    def __init__(self, seed):
        draw = np.random.default_rng(seed)
        self.near, self.weights = draw.random((2, COUNT, COUNT))
        self.items = pd.DataFrame(
            {
                "item_id": range(COUNT),
                "family": draw.choice(["oak", "wool", "tin", "glass"], COUNT),
                "in_stock": draw.random(COUNT) < 0.8,
                "promoted": draw.random(COUNT) < 0.15,
            }
        )
        histories = [draw.choice(COUNT, 5, replace=False) for _ in range(6)]
        self.rows = pd.DataFrame(
            {"user_id": np.repeat(range(6), 5), "item_id": np.ravel(histories)}
        )
        names = ("retrieval", "ranker", "stock", "boost", "variety")
        self.stages = {name: getattr(self, name) for name in names}
        self.calls = Counter()

    def retrieval(self, query, items):
        self.calls["retrieval"] += 1
        unseen = items[~items.item_id.isin(query.history)]
        nearness = self.near[list(query.history)].sum(0)[unseen.item_id]
        return unseen.item_id.to_numpy()[np.argsort(-nearness, kind="stable")[:16]]

    def ranker(self, query, items):
        scores = self.weights[list(query.history)].sum(0)[items.item_id]
        return items.assign(score=scores).sort_values("score", ascending=False, kind="stable")

    def stock(self, query, items):
        return items[items.in_stock.eq(True)]

    def boost(self, query, items):
        return items.iloc[
            np.argsort(-(items.score + items.promoted.eq(True)).to_numpy(), kind="stable")
        ]

    def variety(self, query, items):
        return items[items.groupby("family", dropna=False).cumcount() < 2]

    def trace(self, history, skipped=(), through=(), item=None):
        """Each stage's ids, by a chain that shares no code with whyrec."""
        rows, query, trace = self.items, whyrec.Query(0, history), {}
        for name, stage in self.stages.items():
            kept = rows if name in skipped else stage(query, rows)
            kept = kept if isinstance(kept, pd.DataFrame) else rows.loc[kept]
            if name in through and item in rows.index:
                labels = [*kept.index, item] if name == "retrieval" else rows.index
                kept = rows.loc[[n for n in dict.fromkeys(labels) if n in {*kept.index, item}]]
            rows, trace[name] = kept, list(kept.item_id)
        return trace

    def history(self, user):
        return list(self.rows.item_id[self.rows.user_id == user])

    def run(self, system=None, **more):
        system = system or whyrec.Stages(**self.stages)
        return whyrec.from_frames(self.rows, self.items, recommender=system, top_k=K, **more)


def rank_in(ids, item):
    return ids.index(item) + 1 if item in ids else None


@settings(max_examples=3)
@given(st.integers(0, 10**6))
def test_every_answer_agrees_with_the_systems_own_trace(seed):
    shop = Shop(seed)
    run, history = shop.run(), shop.history(0)
    trace = shop.trace(history)
    assert list(map(int, run.recommend(0, COUNT).item_id)) == trace["variety"]
    for item in {*trace["retrieval"][::2], *trace["variety"][:K], *range(3)}:
        why = run.why(0, item, constraints={"locked_fields": ["family", "in_stock", "promoted"]})
        ranks = [rank_in(ids, item) for ids in trace.values()]
        assert [None if pd.isna(rank) else rank for rank in why.trace["rank"]] == ranks
        assert why.rank == ranks[-1]
        if why.rank is None:
            assert (why.main, why.stages.causes[0]) == ("stages", list(trace)[ranks.index(None)])
            after = shop.trace(history, through=why.stages.causes, item=item)
            assert why.stages.rank_after == rank_in(after["variety"], item)
        elif why.stages.verified:
            after = shop.trace(history, skipped=why.stages.causes)
            assert why.stages.rank_after == rank_in(after["variety"], item)
        if why.recommended and (rank_in(shop.trace(history, ["boost"])["variety"], item) or 99) > K:
            assert why.main == "stages" and "they chose" not in str(why)
        if why.history and why.history.verified:
            edits = why.history.edits
            edited = [n for n in history if str(n) not in {e.before for e in edits}]
            edited += [int(edit.after) for edit in edits if edit.after]
            rank = rank_in(shop.trace(edited)["variety"], item)
            assert why.history.rank_after == rank and ((rank or 99) > K) == why.recommended


SHOP = Shop(1)
RUN, TRACE = SHOP.run(), SHOP.trace(SHOP.history(0))


def test_a_filtered_item_is_told_the_field_and_a_capped_one_its_rivals():
    item = next(n for n in TRACE["ranker"] if n not in TRACE["stock"])
    assert '"stock" reads its in_stock, which is False: with True it stays.' in str(
        RUN.why(0, item)
    )
    item = next(n for n in TRACE["boost"] if n not in TRACE["variety"])
    same = [n for n in TRACE["variety"] if SHOP.items.family[n] == SHOP.items.family[item]]
    assert f"It would stay if item {same[0]} or item {same[1]} were gone." in str(RUN.why(0, item))


def test_an_item_that_is_not_retrieved_is_told_what_would_retrieve_it():
    history, said = SHOP.history(0), 0
    for item in sorted(set(range(COUNT)) - {*TRACE["retrieval"], *history})[:6]:
        note = next(note for note in RUN.why(0, item).notes if note.startswith(("If", "Adding")))
        if note.startswith("If they had also chosen"):
            added = [
                int(word.strip(",")) for word in note.split('"')[0].split() if word[0].isdigit()
            ]
            assert item in SHOP.trace(history + added)["retrieval"]
            said += 1
    assert said > 2
    assert "because it is in their history" in str(RUN.why(0, history[0]))


def test_exposure_counts_the_users_who_lose_it_at_each_stage():
    traces = [SHOP.trace(SHOP.history(user)) for user in range(6)]
    for item in range(0, COUNT, 5):
        lost = Counter(next((n for n, ids in t.items() if item not in ids), None) for t in traces)
        assert RUN.exposure(item).lost_at == {name: lost[name] for name in SHOP.stages}


def test_the_other_verbs_work_on_stages():
    skipped = RUN.what_if(0, COUNT, skip=["stock"])
    assert list(map(int, skipped.item_id)) == SHOP.trace(SHOP.history(0), ["stock"])["variety"]
    first, second = TRACE["variety"][:2]
    assert RUN.why(0, first, over=second).main is not None
    board = RUN.scoreboard(["history", "stages", "traits"], max_users=2)
    assert board.verified_rate["history"] > 0.5 and list(board.half) == [
        "history",
        "stages",
        "listing",
    ]
    assert RUN.improve(second).users == 3
    with pytest.raises(whyrec.WhyrecError, match="no stage 'stok'"):
        RUN.what_if(0, skip=["stok"])


def test_a_search_of_stages_does_not_run_those_before_the_bypassed_one():
    SHOP.calls.clear()
    RUN.explain(0, TRACE["variety"][0], "stages")
    # The list itself, then the verifier's empty edit and its answer.
    assert SHOP.calls["retrieval"] <= 3


def test_a_final_list_alone_is_explained_from_ranks_in_few_calls():
    calls, weights = [], np.zeros((400, 400))
    weights[[17, 250], 399] = 1

    def serve(query, items):
        calls.append(1)
        scores = weights[list(query.history)].sum(0) + np.arange(400) % 7 / 10
        return [n for n in np.argsort(-scores, kind="stable") if n >= 300][:5]

    rows = pd.DataFrame({"user_id": "u", "item_id": range(300)})
    items = pd.DataFrame({"item_id": range(400)})
    run = whyrec.from_frames(rows, items, recommender=whyrec.Stages(shop=serve))
    calls.clear()
    why = run.why("u", 399)
    assert (set(why.history.causes), why.history.rank_after) == ({"17", "250"}, None)
    assert len(calls) < 100 and "At most" not in str(why)


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        (lambda q, rows: rows.sample(frac=1), "stage odd gives two lists.*seed"),
        (lambda q, rows: rows.nope, "stage odd raised AttributeError"),
        (lambda q, rows: [1, 999], "stage odd returned 999, which is no item's id"),
        (lambda q, rows: [1, 1], "stage odd returned 1 twice"),
        (lambda q, rows: None, "stage odd returned a NoneType"),
    ],
)
def test_a_faulty_stage_is_named(stage, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        SHOP.run(whyrec.Stages(ranker=SHOP.ranker, odd=stage))


def served_by(shop, skipped=()):
    lists = {user: shop.trace(shop.history(user), skipped)["variety"][:K] for user in range(6)}
    rows = [(user, item, n + 1) for user, ids in lists.items() for n, item in enumerate(ids)]
    return pd.DataFrame(rows, columns=["user_id", "item_id", "rank"])


def test_served_lists_are_replayed_and_a_mismatch_is_refused_with_its_likely_cause():
    assert "differs" not in str(SHOP.run(served=served_by(SHOP)).why(0, TRACE["variety"][0]))
    lacking = {name: stage for name, stage in SHOP.stages.items() if name != "stock"}
    with pytest.raises(whyrec.WhyrecError, match=r"was shown \d+ where.*rule is probably missing"):
        SHOP.run(whyrec.Stages(**lacking), served=served_by(SHOP))


def test_an_answer_says_if_that_users_own_list_differs():
    rows = pd.DataFrame({"user_id": range(20), "item_id": 0})
    served = rows.assign(item_id=[1] + [2] * 19, rank=1)

    def by_id(queries, items):
        return np.tile(items.item_id, (len(queries), 1))

    items = pd.DataFrame({"item_id": range(3)})
    run = whyrec.from_frames(rows, items, recommender=by_id, top_k=1, served=served)
    assert "differs from the one that was served" in str(run.why(0, 2))
    assert "differs" not in str(run.why(1, 2))
    with pytest.raises(whyrec.WhyrecError, match="exclude_seen=False"):
        whyrec.from_frames(rows, items, recommender=by_id, served=served.assign(item_id=0))


def test_a_final_list_alone_is_told_the_addition_that_others_have_with_the_item():
    def serve(query, items):
        return [399 if 250 in query.history else 398]

    rows = pd.DataFrame({"user_id": ["u", "v", "v"], "item_id": [0, 250, 399]})
    items = pd.DataFrame({"item_id": range(400)})
    run = whyrec.from_frames(rows, items, recommender=whyrec.Stages(shop=serve), top_k=1)
    assert [edit.after for edit in run.why("u", 399).history.edits] == ["250"]


def test_a_stage_that_boosts_and_cuts_is_not_said_to_remove_a_rival():
    def campaign(query, items):
        return [4, *items.item_id[:1]]

    rows, items = (
        pd.DataFrame({"user_id": ["u"], "item_id": [0]}),
        pd.DataFrame({"item_id": range(6)}),
    )
    system = whyrec.Stages(
        ranker=lambda query, items: items[1:].assign(score=-items.item_id), campaign=campaign
    )
    why = whyrec.from_frames(rows, items, recommender=system, top_k=2).why("u", 4)
    assert 'Because of the stage "campaign"' in str(why)
