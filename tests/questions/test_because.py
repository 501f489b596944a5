"""`because`, against the model's own function."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whyrec
from tests.benchmarks.systems.collaborative_models import PlainEase
from tests.questions.faults import generated_shop, stack
from tests.support import whyrec as command
from whyrec.questions.catalogue import _shards

ROWS, ITEMS, _ = generated_shop(users=60, items=60)
EASE = PlainEase(ROWS, ITEMS)


def run_of(recommender, rows=ROWS, **more):
    return whyrec.from_frames(rows, ITEMS, recommender=recommender, **more)


def plain(table):
    return list(table.astype(object).where(table.notna(), None).itertuples())


def assert_true_on_replay(run, table, k):
    for user_id, rows in table.groupby("user_id"):
        assert rows.item_id.tolist() == run.recommend(user_id, k).item_id.tolist()
    for row in plain(table[table.cause_id.notna()]):
        after = run.what_if(row.user_id, k, remove=[row.cause_id], item=row.item_id).attrs["item"]
        assert row.rank_without == after["rank"]
        assert row.decisive == (after["rank"] is None or after["rank"] > k)


@given(st.integers(0, 10**6), st.integers(1, 12), st.booleans())
@settings(max_examples=8)
def test_the_cause_is_the_one_that_brute_force_finds(seed, k, exclude_seen):
    """Small whole weights make many ties, and the square root makes effects not add up."""
    draw = np.random.default_rng(seed)
    weights = draw.integers(-1, 3, (9, 9))
    rows = pd.DataFrame(
        {"user_id": draw.integers(3, size=12), "item_id": draw.integers(9, size=12)}
    )

    def scores(history):
        total = weights[list(history)].sum(0)
        return np.where(total < -1, -np.inf, np.sqrt(np.abs(total + 1.0)))

    run = whyrec.from_frames(
        rows,
        pd.DataFrame({"item_id": range(9)}),
        recommender=lambda queries, items: [scores(q.history)[items.item_id] for q in queries],
        exclude_seen=exclude_seen,
    )
    table = run.because(k=k)
    assert_true_on_replay(run, table, k)
    for row in plain(table):
        history, item = rows.item_id[rows.user_id == int(row.user_id)], int(row.item_id)
        without = {str(one): scores(history[history != one])[item] for one in history}
        if min(without.values()) < scores(history)[item]:
            assert without[row.cause_id] == min(without.values())
        else:
            assert (row.cause_id, row.text, row.why_no_line) == (None, None, "no item lifts it")


@pytest.mark.parametrize("half_life", [0, 3])
def test_effects_give_what_queries_give(half_life):
    run = run_of({"model": "ease", "ease": {"half_life": half_life, "ridge": 20}})
    asked = run_of(lambda queries, items: run.recommender(queries, items))
    pd.testing.assert_frame_equal(run.because(k=4), asked.because(k=4))
    pd.testing.assert_frame_equal(run.because(k=4), run_of(run.recommender).because(k=4))
    assert run.audit().figures == asked.audit().figures


def test_effects_that_are_wrong_are_refused():
    class Boastful(PlainEase):
        def history_effects(self, query, items):
            return 2 * self.weights[list(dict.fromkeys(query.history))][:, items.item_id]

    with pytest.raises(whyrec.WhyrecError, match="history_effects"):
        run_of(Boastful(ROWS, ITEMS)).because()


def test_a_stack_names_no_item_that_only_returns_as_a_rival():
    run = run_of(stack(EASE, stock=lambda query, rows: rows[rows.item_id % 5 > 0]))
    assert_true_on_replay(run, run.because(range(4), k=3), 3)
    by_id = whyrec.Stages(shop=lambda query, rows: rows[~rows.item_id.isin(query.history)][:5])
    assert set(run_of(by_id).because(range(12), k=5).why_no_line) == {"no item lifts it"}


@pytest.mark.parametrize("k", [1, 20])
def test_a_function_is_asked_once_for_each_user_and_history_item(k):
    asked = []
    run = run_of(lambda queries, items: asked.extend(queries) or EASE(queries, items))
    asked.clear()
    run.because(k=k)
    assert len(asked) == len(ROWS) + ROWS.user_id.nunique()


@pytest.mark.parametrize("is_staged", [False, True])
def test_a_recommender_that_needs_a_history_is_still_explained(is_staged, caplog):
    def by_last(queries, items):
        return np.stack([-abs(items.item_id - query.history[-1] - 0.1) for query in queries])

    def ranker(query, rows):
        return rows.iloc[np.argsort(-by_last([query], rows)[0])]

    rows = pd.DataFrame({"user_id": ["ann", "bob", "bob", "di"], "item_id": [1, 20, 40, 9]})
    people = pd.DataFrame({"user_id": ["ann", "bob", "cy", "di"], "age": [20, 30, 40, 50]})
    run = run_of(whyrec.Stages(ranker=ranker) if is_staged else by_last, rows, users=people)
    lines = plain(run.because(["ann", "bob", "cy"], k=1))
    assert [(row.user_id, row.cause_id, row.why_no_line) for row in lines] == [
        ("ann", None, "the recommender fails on an empty history"),
        ("bob", "40", None),
    ]
    assert "No rows for 1 user" in caplog.text
    assert "gives no list for 1 user" in str(run.audit())


def lifts_item_9(queries, items):
    return [(items.item_id == 9) * sum(set(query.history)) for query in queries]


@pytest.mark.parametrize(
    ("events", "text"),
    [
        ({"item_id": [1, 2, 2], "quantity": [1, 3, -3]}, 'Because you bought "Glass thing 1"'),
        ({"item_id": [1, 2, 2], "quantity": [1, 3, -1]}, 'Because you bought "Wool thing 2"'),
        ({"item_id": [1, 2], "rating": [5, 1]}, 'Because you gave "Glass thing 1" 5 stars'),
        ({"item_id": [1, 2], "event": ["purchase", "view"]}, 'Because you viewed "Wool thing 2"'),
        (
            {"item_id": [1], "event": ["add_to_cart"]},
            'Because you put "Glass thing 1" in your cart',
        ),
        ({"item_id": [2, 2], "quantity": [1, -1]}, None),
    ],
)
def test_a_line_names_only_what_they_took_to(events, text):
    run = run_of(lifts_item_9, pd.DataFrame({"user_id": "ann"} | events))
    (row,) = plain(run.because(k=1))
    assert row.text == text
    assert row.why_no_line == (None if text else "only items that they did not like lift it")


def test_private_items_are_never_named():
    rows = pd.DataFrame({"user_id": "ann", "item_id": [1, 2, 3]})
    run = run_of(lifts_item_9, rows, explanation={"because": {"private_items": 3}})
    assert run.because(k=1).cause_id[0] == "2"
    assert run.because(k=1, private_labels=["wool"]).cause_id[0] == "1"
    (row,) = plain(run.because(k=1, private_items=[1, 2]))
    assert (row.cause_id, row.text, row.why_no_line) == (None, None, "only private items lift it")


def test_a_template_is_filled_and_a_title_is_not():
    items = ITEMS.assign(title="{item} " + ITEMS.title)
    rows = pd.DataFrame({"user_id": ["ann"], "item_id": [1]})
    run = whyrec.from_frames(rows, items, recommender=lifts_item_9)
    assert (
        run.because(k=1, template="{item_id}: wie {cause}").text[0] == "9: wie {item} Glass thing 1"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"template": "{cause.title}"}, "may hold only {deed}"),
        ({"template": "{cause"}, "template"),
        ({"private_labels": ["Woll"]}, "Did you mean 'Wool'"),
        ({"private_items": [999]}, "private_items: Unknown item"),
        ({"users": [0, "nobody"]}, "Unknown user 'nobody'"),
        ({"workers": -1}, "workers is -1"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        run_of(EASE).because(**arguments)


def test_a_failed_night_leaves_the_last_file(tmp_path, monkeypatch):
    monkeypatch.setattr(_shards, "_MOST_USERS_A_SHARD", 7)
    broken = set()

    def recommender(queries, items):
        return EASE(queries, items) * (np.nan if broken & {q.user_id for q in queries} else 1)

    run, path = run_of(recommender), tmp_path / "because.parquet"
    counts = run.write_because(path)
    broken.add(9)
    with pytest.raises(whyrec.WhyrecError):
        run.write_because(path)
    assert list(tmp_path.iterdir()) == [path]
    whole = run_of(EASE).because()
    pd.testing.assert_frame_equal(pd.read_parquet(path).astype(whole.dtypes), whole)
    assert (sum(counts.values()), counts["decisive"]) == (len(whole), whole.decisive.sum())


def test_dask_workers_give_the_same_answers(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(_shards, "_MOST_USERS_A_SHARD", 7)
    run = run_of({"model": "ease", "ease": {"half_life": 3, "ridge": 20}})
    with distributed.LocalCluster(
        n_workers=2, processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        pd.testing.assert_frame_equal(run.because(workers=cluster.scheduler_address), run.because())
        assert run.audit(workers=cluster.scheduler_address).to_dict() == run.audit().to_dict()


def test_the_command_writes_what_the_pipeline_stores(shop, tmp_path):
    stored, path = shop.catalog().load("because"), tmp_path / "lines.parquet"
    assert stored.user_id.nunique() == shop.parameters["explanation.max_users"]
    usual = ["because", "--data-dir", shop.data_dir, "-k", 5]
    users = [f"--user={user_id}" for user_id in stored.user_id.unique()]
    printed = command(*usual, *users, "--output", path, "--json")
    assert json.loads(printed.stdout)["rows"] == len(stored)
    pd.testing.assert_frame_equal(pd.read_parquet(path).astype(stored.dtypes), stored)
    first = stored[stored.text.notna()].iloc[0]
    assert first.text in command(*usual, "--user", first.user_id).stdout
