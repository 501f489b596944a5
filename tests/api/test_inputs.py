"""What ordinary models return, and the frames and ids that ordinary programs hold."""

import datetime as dt
import json
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch

import whyrec
from tests.replay import Served

# Item n is followed by n + 2, so ann's first item brings item 2 and her second item 3.
FOLLOWS = np.roll(np.diag([5.5, 2.25, 1.5, 1.25, 1.125, 1.75]), 2, axis=1)
FOLLOWS[1, 4] = 0.5
ITEMS = pd.DataFrame(
    {"item_id": range(6), "title": [f"oak {word}" for word in "a b lamp c d e".split()]}
)
EVENTS = pd.DataFrame({"user_id": [0, 0, 1, 1], "item_id": [0, 1, 3, 4]})


def follower(own_ids, convert=lambda scores: scores):
    """It finds an id only if it gets the very value that the frame holds."""
    numbers = {item_id: n for n, item_id in enumerate(own_ids)}

    def recommender(queries, items):
        wanted = [numbers[item_id] for item_id in items.item_id.tolist()]
        rows = [FOLLOWS[[numbers[past] for past in q.history]].sum(0)[wanted] for q in queries]
        return convert(np.array(rows) * [1 + ("lamp" in title) for title in items.title])

    return recommender


def with_gradient(scores, dtype=torch.float32):
    return torch.tensor(scores, dtype=dtype, requires_grad=True)


RETURNS = {
    "gradient": with_gradient,
    "list of tensors": lambda scores: list(with_gradient(scores)),
    "lists of scalars": lambda scores: [list(row) for row in with_gradient(np.atleast_2d(scores))],
    "bfloat16": lambda scores: with_gradient(scores, torch.bfloat16),
    "list of bfloat16": lambda scores: tuple(with_gradient(scores, torch.bfloat16)),
    "float16": lambda scores: scores.astype(np.float16),
}


@pytest.mark.parametrize("name", RETURNS)
def test_scores_may_be_tensors_of_any_kind(name):
    run = whyrec.from_frames(EVENTS, ITEMS, recommender=follower(range(6), RETURNS[name]), top_k=1)
    assert run.recommend(0, k=3).score.tolist() == [11, 2.25, 0.5]
    assert [edit.before for edit in run.explain(0, 2, method="history").edits] == ["0"]


@pytest.mark.parametrize("name", ["list of tensors", "bfloat16", "list of bfloat16"])
def test_so_may_a_rankers_and_a_scorers(name):
    def ranker(user_id, items):
        return RETURNS[name](items.item_id.to_numpy() / 2)

    assert whyrec.from_frames(EVENTS, ITEMS, ranker=ranker).recommend(0).score[0] == 2.5
    whyrec.check_scorer(lambda users, items: RETURNS[name]((users * items).sum(1)), 4)


def half_precision(drift):
    """Item 2 leads by one step of bfloat16, or trails by one. A call of few rows may `drift`."""

    def recommender(queries, items):
        steps = [(items.item_id == 2) * (1 if 0 in q.history else -1) for q in queries]
        steps = np.array(steps) + drift * (len(items) < 4)
        return torch.tensor(1.5 + steps * 2.0**-7, dtype=torch.bfloat16)

    return whyrec.from_frames(EVENTS, ITEMS, recommender=recommender, top_k=1)


def test_a_step_of_half_precision_is_a_tie_only_if_calls_differ_by_one():
    assert half_precision(drift=0).explain(0, 2, method="history").verified
    assert not half_precision(drift=1).explain(0, 2, method="history").verified
    with pytest.raises(whyrec.WhyrecError, match="other items in the call"):
        half_precision(drift=20)


def test_a_model_of_sets_is_additive_for_a_history_with_repeats():
    def of_sets(queries, items):
        return np.array([FOLLOWS[list(set(q.history))].sum(0)[items.item_id] for q in queries])

    of_sets.additive = True
    whyrec.check_recommender(of_sets, whyrec.Query(0, [0, 1, 3, 0]), ITEMS)


@pytest.mark.parametrize(
    "convert",
    [pl.from_pandas, lambda frame: pl.from_pandas(frame).lazy(), pa.Table.from_pandas],
)
def test_frames_may_be_of_polars_or_arrow(convert):
    recommender = follower(range(6))
    run = whyrec.from_frames(convert(EVENTS), convert(ITEMS), recommender=recommender, top_k=1)
    assert run.recommend(0, k=3).item_id.tolist() == ["2", "3", "4"]
    pairs = convert(pd.DataFrame({"user_id": [0, 1], "item_id": [2, 5]}))
    assert run.explain_many(pairs, "history").item_id.tolist() == ["2", "5"]
    whyrec.check_recommender(recommender, whyrec.Query(0, [0, 1]), convert(ITEMS))


@pytest.mark.parametrize("convert", [pl.Series, pa.array, torch.tensor, np.float32])
def test_a_list_of_ids_may_be_any_librarys(convert):
    run = whyrec.from_frames(EVENTS, ITEMS, recommender=follower(range(6)))
    top = run.recommend(convert([0])[0], candidates=convert([4, 3]), history=convert([1]))
    assert top.item_id.tolist() == ["3", "4"]


DAYS = [dt.date(2024, 1, 1 + n) for n in range(6)]
SPELLINGS = ["007", "7", "a, b", " a b ", "-3", 'a "b"']
# The ids as a caller would write them, and the dtype of the frames' columns.
IDS = {
    "int8": (range(-3, 3), "int8"),
    "uint64": ([2**64 - 1 - n for n in range(6)], "uint64"),
    "nullable": (range(6), "Int32"),
    "huge": ([10**30 + n for n in range(6)], object),
    "float": ([n / 10 for n in range(6)], float),
    "float32": ([n / 10 for n in range(6)], "float32"),
    "numpy": (list(np.arange(6, dtype=np.int16)), object),
    "decimal": ([Decimal(n) / 4 for n in range(6)], object),
    "uuid": ([uuid.UUID(int=n + 1) for n in range(6)], object),
    "bytes": ([b"a", b"b", b"\xff\x00", b"\xfe", b"c d", b"\x00"], object),
    "tuple": ([("shop", np.int64(n)) for n in range(6)], object),
    "date": (DAYS, object),
    "datetime": (DAYS, "datetime64[ns]"),
    "datetime64": ([np.datetime64(f"2024-01-01T0{n}:30") for n in range(6)], "datetime64[ns]"),
    "category": ([5, 3, 1, 0, 2, 4], "category"),
    "spellings": (SPELLINGS, object),
    "spelt categories": (SPELLINGS, "category"),
    "arrow": (SPELLINGS, pd.ArrowDtype(pa.string())),
    "arrow dates": (DAYS, pd.ArrowDtype(pa.date32())),
}


@pytest.mark.parametrize("name", IDS)
def test_ids_of_any_type_work_in_every_verb(name):
    ids, dtype = list(IDS[name][0]), IDS[name][1]
    column = pd.Series(ids, dtype=dtype)
    events = EVENTS.apply(lambda numbers: column[numbers].reset_index(drop=True))
    run = whyrec.from_frames(
        events,
        ITEMS.assign(item_id=column),
        recommender=follower(column.tolist()),
        top_k=1,
        columns={"kinds": {"title": "text"}},
    )
    texts, ann = run.items.item_id.tolist(), ids[0]
    assert run.recommend(ann, k=3).item_id.tolist() == texts[2:5]
    assert run.recommend(None, 2, ids[3:5], history=ids[1:2]).item_id.tolist() == texts[3:5]
    # An answer's ids can be asked about in turn.
    for user, item in (ann, ids[2]), (texts[0], texts[2]):
        why = run.why(user, item)
        assert [edit.before for edit in why.history.edits] == texts[:1]
        assert json.loads(json.dumps(why.to_dict()))["item_id"] == texts[2]
    locked = run.explain(ann, ids[2], "history", constraints={"locked_items": ids[:1]})
    assert texts[0] not in [edit.before for edit in locked.edits]
    assert run.explain_many([(ann, ids[2])], "history").verified.tolist() == [True]
    assert run.score(ann, {"item_id": ids[2], "title": "oak"}) == 5.5
    assert run.exposure(ids[2]).item_id == texts[2]
    assert run.improve(ids[5], words=["lamp"]).item_id == texts[5]


@pytest.mark.parametrize("seed", range(8))
def test_a_recommender_that_offers_items_again_is_explained_among_them(seed):
    weights, history = np.random.default_rng(seed).normal(size=(6, 6)), [0, 1, 0, 3]

    def again(queries, items):
        return np.array([weights[list(q.history)].sum(0)[items.item_id] for q in queries])

    def rank(item, past):
        return 1 + (weights[past].sum(0) > weights[past].sum(0)[item]).sum()

    again.exclude_seen = False
    events = pd.DataFrame({"user_id": "ann", "item_id": history})
    run = whyrec.from_frames(events, ITEMS[["item_id"]], recommender=again, top_k=2)
    answers = [run.explain("ann", item, "history") for item in range(6)]
    for item, answer in enumerate(answers):
        assert answer.rank_before == rank(item, history)
        assert run.exposure(item).shown == (answer.rank_before <= 2)
        edited = Served(None, history, item, 2).edited(answer.edits)
        if answer.verified and edited:
            assert answer.rank_after == rank(item, edited)
            assert (answer.rank_before <= 2) != (answer.rank_after <= 2)
    assert any(answer.verified for answer in answers)
