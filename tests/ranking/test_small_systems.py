"""Systems so small that the right answer can be read off."""

import numpy as np
import pandas as pd
import pytest

import whyrec


def run_of(baskets, recommender, top_k=1, item_ids="abyzx", **columns):
    rows = [(user, item) for user, basket in baskets.items() for item in basket]
    interactions = pd.DataFrame(rows, columns=["user_id", "item_id"]).assign(**columns)
    items = pd.DataFrame({"item_id": list(item_ids), "title": list(item_ids)})
    return whyrec.from_frames(interactions, items, recommender=recommender, top_k=top_k)


def best_first(rows, scores):
    return rows.iloc[np.argsort([-scores.get(item, 0) for item in rows.item_id], kind="stable")]


def unseen(query, rows):
    return rows[~rows.item_id.isin(query.history)]


def scoring(scores_for):
    return lambda queries, rows: [
        [scores_for(query).get(item, 0) for item in rows.item_id] for query in queries
    ]


def x_follows_a(query):
    return {"x": 3 * ("a" in query.history), "y": 2, "z": 1}


@pytest.mark.parametrize("x_without_a", [0, 3])
def test_a_purchase_that_returns_to_the_list_is_the_reason_only_if_the_item_also_fell(x_without_a):
    def shop(query, rows):
        scores = {"a": 5, "x": 3 if "a" in query.history else x_without_a, "y": 2}
        return best_first(unseen(query, rows), scores).item_id[:1]

    run, cause = run_of({"ann": "ab"}, whyrec.Stages(shop=shop)), None if x_without_a else "a"
    assert run.explain("ann", "x", "history").verified == bool(cause)
    assert run.because(["ann"], k=1).cause_id.dropna().tolist() == [cause] * bool(cause)


def test_the_stage_that_sorts_by_the_rankers_scores_is_no_reason():
    def score(query, rows):
        return rows.assign(score=[x_follows_a(query).get(item, 0) for item in rows.item_id])

    system = whyrec.Stages(
        unseen=unseen, score=score, sort=lambda _, rows: rows.sort_values("score", ascending=False)
    )
    run = run_of({"ann": "ab", "bob": "y"}, system)
    why = run.why("ann", "x")
    assert (why.main, why.history.causes) == ("history", ("a",))
    assert "sort" not in str(why) + run.audit().statement


def test_the_cut_that_removes_an_item_once_it_is_in_stock_is_said():
    system = whyrec.Stages(
        ranker=lambda query, rows: best_first(rows, {"y": 3, "z": 2, "x": 1}),
        stock=lambda query, rows: rows[rows.item_id != "x"],
        cut=lambda query, rows: rows.head(2),
    )
    assert 'as far as #3, and "cut" removes it' in str(run_of({"ann": "a"}, system).why("ann", "x"))


def test_an_empty_list_is_no_tie():
    system = whyrec.Stages(shop=lambda query, rows: ["x"] if query.history else [])
    answer = str(run_of({"ann": "a"}, system).why(None, "x", history=[]))
    assert 'not in the list that "shop" returns' in answer
    assert "tie" not in answer


def test_a_system_that_returns_only_its_top_k_was_taught_too():
    def fit(rows):
        baskets = rows.groupby("user_id").item_id.agg(set)

        def shop(query, items):
            alike = [basket for basket in baskets if basket & set(query.history)]
            counts = {item: sum(item in basket for basket in alike) for item in items.item_id}
            return best_first(unseen(query, items), counts).item_id[:1]

        return whyrec.Stages(shop=shop)

    baskets = {"ann": "a", "bob": "ax", "cy": "ax", "dee": "ax", "eve": "ay", "fay": "z"}
    rows = pd.DataFrame(
        [(user, item) for user in baskets for item in baskets[user]], columns=["user_id", "item_id"]
    )
    # With one of the three left, x ties with y, which comes first in the table.
    taught = run_of(baskets, fit(rows)).taught_by("ann", "x", fit=fit)
    assert (taught.verified, taught.size) == (True, 2)
    assert set(taught.causes) < {"bob", "cy", "dee"}


@pytest.mark.parametrize(
    "columns",
    [
        {"event": ["thumbs_down", "purchase"]},
        {"event": ["Not interested", "purchase"]},
        {"quantity": [0, 1]},
    ],
)
def test_what_they_turned_down_is_never_printed_under_a_recommendation(columns):
    run = run_of({"ann": "a", "bob": "b"}, scoring(x_follows_a), **columns)
    (reason,) = run.because(["ann"], k=1).why_no_line
    assert reason == "only items that they did not like lift it"


def test_what_an_item_rises_without_is_not_said_to_lift_it():
    def scores(query):
        return {"x": 5 + ("a" in query.history), "y": 1 + 9 * ("a" in query.history), "z": 1}

    why = run_of({"ann": "ab"}, scoring(scores), top_k=2).why("ann", "x")
    assert why.influences.set_index("cause").rank_without["a"] < why.rank
    assert "lifts it" not in str(why)


def test_a_change_that_only_wins_a_tie_is_not_given_a_rank():
    run = run_of({"ann": "a"}, scoring(lambda q: {"y": 1, "z": 1, "x": int("b" in q.history)}), 2)
    assert "At best it would tie for a place in the top 2" in str(run.why("ann", "x"))


def test_a_diff_names_the_item_whose_rating_changed():
    def scores(query):
        return {
            "x": dict(zip(query.history, query.events["rating"], strict=True)).get("a", 0),
            "y": 2,
        }

    old, new = (run_of({"ann": "ab"}, scoring(scores), rating=[stars, 4]) for stars in (5, 1))
    assert 'what they did with "a" has changed' in str(whyrec.diff(old, new).why("ann", "x"))


def test_an_audit_says_that_an_untested_context_may_be_the_cause():
    def recommender(queries, rows):
        pushed = [9 * (query.context["device"] == "app") * (rows.item_id == 0) for query in queries]
        near = [rows.item_id.isin([one % 19 + 1 for one in query.history]) for query in queries]
        return np.add(pushed, near)

    rows = pd.DataFrame({"user_id": range(38), "item_id": np.arange(38) % 19 + 1})
    items = pd.DataFrame({"item_id": range(20)})
    run = whyrec.from_frames(
        rows, items, recommender=recommender, context={"device": "app"}, top_k=2
    )
    assert "unless it is the context's device" in str(run.audit().findings[0])
