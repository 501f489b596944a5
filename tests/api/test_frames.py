"""`from_frames`, and the verbs on a recommender of the caller's own."""

import runpy

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import REPOSITORY
from whyrec import Query

WORLD = runpy.run_path(str(REPOSITORY / "docs/example_shop.py"))
RUN = WORLD["run"]


def queries_of(interactions, items=None):
    asked = []

    def recommender(queries, rows):
        asked.extend(queries)
        return np.zeros((len(queries), len(rows)))

    run = whyrec.from_frames(pd.DataFrame(interactions), items, recommender=recommender)
    asked.clear()
    return run, asked


def test_a_query_holds_the_callers_own_ids_oldest_first():
    rows = {"user_id": [7, 7, 8, 7, 7], "item_id": [30, 10, 40, 20, 30]}
    run, asked = queries_of(rows)
    run.recommend("7")
    assert asked == [Query(7, (30, 10, 20, 30))]
    assert {type(value) for value in (asked[0].user_id, *asked[0].history)} == {int}
    run, asked = queries_of(rows | {"timestamp": pd.to_datetime([5, 2, 1, 2, 1], unit="D")})
    run.recommend(7)
    assert [query.history for query in asked] == [(30, 10, 20, 30)]


def test_floats_from_a_missing_id_name_the_same_users_and_items():
    rows = pd.DataFrame({"user_id": [1, None, 2], "item_id": [1, 2, None]})
    with pytest.raises(whyrec.WhyrecError, match="row 2: item_id is missing"):
        queries_of(rows)
    run, asked = queries_of(rows.dropna(), pd.DataFrame({"item_id": [1, 2, 3]}))
    assert run.users == ["1"]
    for one in (1, 1.0, "1", "1.0", np.float32(1)):
        assert set(run.recommend(one, candidates=[one, 2.0]).item_id) == {"1", "2"}
        assert run.explain(one, one).excluded == "owned"
    assert set(asked) == {Query(1, (1,))}


def test_a_visitor_gets_the_answers_of_a_user_with_that_history():
    assert RUN.recommend(history=[1, "2"]).equals(RUN.recommend("ann"))
    assert RUN.recommend("bob", history=[1, 2]).equals(RUN.recommend("ann"))
    assert RUN.score(None, {"title": "Oak bowl", "price": 50}, history=[4, 5]) == 1.5
    visitor = RUN.explain(None, 3, history=np.array([1.0, 2.0]))
    assert (visitor.user_id, visitor.edits) == (None, RUN.explain("ann", 3).edits)
    assert "for this visitor" in str(visitor)


def test_the_network_serves_a_visitor(shop, shop_run):
    past = shop.load("splits").query("user_id == 'U0003'").item_id
    assert shop_run.recommend(history=past).equals(shop_run.recommend("U0003"))
    assert len(shop_run.recommend(history=[])) == 5


def test_explain_many_gives_explains_answers_in_the_parquet_files_columns(shop):
    pairs = pd.DataFrame(
        {
            "user_id": ["bob", None, "ann", "bob", "ann"],
            "item_id": [5, 5, 1, 5, 3],
            "history": [None, [4], None, None, None],
            "candidates": [None, None, None, None, [4, 5, 6, 3, 2]],
        }
    )
    table = RUN.explain_many(pairs)
    stored = pd.read_parquet(shop.newest("explanations_minimal").path)
    assert list(table.columns) == list(stored.columns)
    assert [list(causes) for causes in table.causes] == [["Oak"], ["Oak"], [], ["Oak"], ["Enamel"]]
    assert list(table.candidate_count) == [5, 5, 5, 5, 5]
    assert list(table.candidates) == ["catalogue"] * 4 + ["given"]
    assert list(RUN.explain_many(pairs[["user_id"]][:1]).item_id) == list(
        RUN.recommend("bob").item_id
    )
    assert RUN.explain_many(pairs[:0]).empty


def test_a_report_is_one_file_with_every_method_that_fits(tmp_path, shop_run):
    page = RUN.report(tmp_path / "new/report.html").read_text(encoding="utf-8")
    assert "accuracy is not measured" in page
    assert '<th scope="row">minimal</th>' in page
    assert '<th scope="row">genetic</th>' not in page
    loaded = shop_run.report(tmp_path / "shop.html", ["genetic", "counter"], "sampled", max_users=2)
    assert "(generated data)" in loaded.read_text(encoding="utf-8")
    assert "NDCG@5" in loaded.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RUN.recommend(None), "for a visitor, history="),
        (lambda: RUN.recommend(history="12"), "Give a list of item ids"),
        (lambda: RUN.recommend(history=[99]), "Unknown item '99'"),
        (lambda: RUN.recommend("ann", candidates=[]), "candidates is empty"),
        (lambda: RUN.recommend("ann", candidates=None), "a list of ids"),
        (lambda: RUN.recommend("ann", k=-1), "from 1 up"),
        (lambda: RUN.explain_many([("ann", 3), ("cy", 3)]), "pairs, row 1: Unknown user 'cy'"),
        (lambda: RUN.explain_many(pd.DataFrame({"who": ["ann"]})), "no user_id column"),
        (lambda: RUN.scoreboard(max_users=0), "max_users"),
        (lambda: whyrec.from_frames(WORLD["interactions"], recommender="ease"), "Give a function"),
        (
            lambda: whyrec.from_frames(WORLD["interactions"], recommender=max, ranker=max),
            "not both",
        ),
        (
            lambda: whyrec.from_frames(
                WORLD["interactions"], ranker=lambda _, r: r.item_id
            ).recommend(history=[1]),
            "a ranker is given only the user's id",
        ),
    ],
)
def test_bad_arguments_name_the_fix(call, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        call()
