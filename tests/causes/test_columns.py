"""The profile and the context as causes, planted in plain functions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whyrec

USERS = pd.DataFrame(
    {
        "user_id": range(8),
        "country": ["France", "UK", "UK", "UK", "UK", "Spain", "Spain", "Italy"],
        "age": [30, 20, 40, 50, 60, 25, 35, 45],
    }
)
ROWS = pd.DataFrame({"user_id": np.repeat(range(8), 2), "item_id": [0, 1] * 8})
ROWS["month"] = np.arange(16) % 12 + 1
ITEMS = pd.DataFrame({"item_id": range(6)})
PLANTED = {
    "profile": lambda q: q.profile["country"] == "France",
    "context": lambda q: q.context["month"] == 12,
    "history": lambda q: 0 in q.history,
}


def run_of(is_lifted, users=USERS, context=(("month", 12),), **more):
    """Item 2 is first if it `is_lifted`, and else last."""
    calls = []

    def recommender(queries, items):
        calls.append(len(queries))
        lifts = np.outer([float(is_lifted(query)) for query in queries], items.item_id == 2)
        return lifts + items.item_id.to_numpy() / 10

    given = {"users": users, "context": dict(context), "recommender": recommender, "top_k": 1}
    run = whyrec.from_frames(ROWS, ITEMS, **given | more)
    calls.clear()
    return run, calls


@pytest.mark.parametrize(("kind", "cause"), [("profile", "country"), ("context", "month")])
def test_a_planted_column_leads_and_no_purchase_is_blamed(kind, cause):
    why = run_of(PLANTED[kind])[0].why(0, 2)
    result = getattr(why, kind)
    assert (why.main, result.causes, result.rank_after, why.history) == (kind, (cause,), 4, None)
    assert {one.rank for one in result.other_values} == {4}
    assert sum(one.share for one in result.other_values) == pytest.approx(1)
    assert (
        str(why)
        .splitlines()[1]
        .startswith(
            {
                "profile": 'Because their country is "France": with "UK" instead it is #4',
                "context": "Because the month is December: with January instead it is #4",
            }[kind]
        )
    )


def test_a_column_is_no_reason_if_most_other_values_keep_the_item():
    why = run_of(lambda q: q.profile["country"] != "Spain")[0].why(0, 2)
    assert why.main is None and "country" not in str(why)


@settings(max_examples=20)
@given(st.permutations(list(PLANTED)), st.sampled_from([all, any]))
def test_two_kinds_together_are_both_named_and_true_on_replay(kinds, joined):
    def is_lifted(query):
        return joined(PLANTED[kind](query) for kind in kinds[:2])

    why = run_of(is_lifted)[0].why(0, 2)
    assert {name for name, one in why.reasons.items() if one and one.verified} == set(kinds[:2])
    assert why.main == min(kinds[:2], key=["context", "profile", "history"].index)
    for kind in kinds[:2]:
        result = why.reasons[kind]
        after = {edit.field: edit.after for edit in result.edits}
        history = [1] if "history" in after else [0, 1]
        profile, month = {"country": after.get("country", "France")}, int(after.get("month", 12))
        assert not is_lifted(whyrec.Query(0, history, {}, profile, {"month": month}))
        assert (result.size, result.rank_after) == (1 if joined is all else 2, 4)
    assert len(str(why).split(". ")) <= 5


def test_why_not_names_the_value_that_would_bring_it_in():
    why = run_of(PLANTED["profile"])[0].why(1, 2)
    assert 'It would be #1 if their country were "France", instead of "UK".' in str(why)


def test_a_kind_that_is_not_read_costs_a_call_and_no_sentence():
    (run, calls), (bare, bare_calls) = (
        run_of(PLANTED["history"], *given) for given in ((), (None, ()))
    )
    assert str(run.why(0, 2)) == str(bare.why(0, 2))
    assert len(calls) == len(bare_calls) + 2


def test_the_verbs_take_other_values():
    run, _ = run_of(lambda q: PLANTED["profile"](q) and PLANTED["context"](q))
    assert run.recommend(1, profile={"country": "France"}).item_id[0] == "2"
    assert not run.why(0, 2, context={"month": "6"}).recommended
    assert run.explain(1, 2, "profile", profile={"country": "France"}).recommended
    moved = run.what_if(1, profile={"country": "France"})
    assert (moved.item_id[0], moved.rank_before[0]) == ("2", 4)
    assert run.scoreboard(["profile", "context"], max_users=8).verified_rate.min() > 0


def test_constraints_lock_and_bound_a_column():
    run, _ = run_of(lambda q: q.profile["age"] < 33)
    assert run.why(0, 2).profile.causes == ("age",)
    assert run.why(0, 2, constraints={"numbers": {"age": {"max": 32}}}).main is None
    allowed = run.why(0, 2, constraints={"allowed_values": {"age": [99]}})
    assert allowed.profile.edits == (whyrec.Edit("profile", "age", "30", "99"),)
    locked = run.why(0, 2, constraints={"locked_fields": ["age"]})
    assert locked.main is None and "lock age, so that was not tested" in str(locked)


def test_bad_input_is_refused_or_gets_a_stated_default():
    with pytest.raises(whyrec.WhyrecError, match="users has '0' twice"):
        run_of(PLANTED["profile"], pd.concat([USERS, USERS[:1]]))
    with pytest.warns(UserWarning, match="users lacks 1 of the users, such as '0'"):
        run, _ = run_of(PLANTED["profile"], USERS[1:])
    assert "no value of their profile is stated" in str(run.why(0, 2))
    with pytest.raises(whyrec.WhyrecError, match=r"profile has no 'contry'.*country"):
        run.why(1, 2, profile={"contry": "France"})
    run, _ = run_of(lambda q: q.context["device"] == "phone", context={"device": "phone"})
    assert "No other value of device is known, so that was not tested" in str(run.why(0, 2))
    assert run.why(0, 2, constraints={"allowed_values": {"device": ["tv"]}}).main == "context"
