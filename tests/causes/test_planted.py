"""Causes planted in each part of the request, under the noise of an item-to-item model."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import whyrec

COUNT, TARGET, K = 40, 39, 5
DRAW = np.random.default_rng(0)
WEIGHTS = DRAW.normal(0, 0.02, (COUNT, COUNT))
USERS = pd.DataFrame(
    {
        "user_id": range(200),
        "country": DRAW.choice(["France", "UK", "Spain", "Italy"], 200, p=[0.25, 0.45, 0.2, 0.1]),
        "age": DRAW.integers(18, 80, 200),
    }
)
ROWS = pd.DataFrame(
    [
        (user, item, DRAW.integers(1, 6), DRAW.integers(1, 24), DRAW.integers(1, 13))
        for user in USERS.user_id
        for item in DRAW.permutation([0, *DRAW.choice(range(1, TARGET), 7, replace=False)])
    ],
    columns=["user_id", "item_id", "rating", "quantity", "month"],
)


def of_item_0(query, column):
    return sum(v for item, v in zip(query.history, query.events[column], strict=True) if item == 0)


PLANTED = {
    "rating": (lambda q: of_item_0(q, "rating") == 1, ["history"]),
    "quantity": (lambda q: of_item_0(q, "quantity") > 11, ["history"]),
    "profile": (lambda q: q.profile["country"] == "France", ["profile"]),
    "context": (lambda q: q.context["month"] == 12, ["context"]),
    "pair": (
        lambda q: q.profile["country"] == "France" and q.context["month"] == 12,
        ["profile", "context"],
    ),
}
CAUSES = {"history": "0", "profile": "country", "context": "month"}


def request_of(user, edits=()):
    """Built from the frames, with no code of whyrec's."""
    removed = [int(edit.before) for edit in edits if edit.kind == "history"]
    rows = ROWS[(ROWS.user_id == user) & ~ROWS.item_id.isin(removed)]
    values = {"profile": USERS.iloc[user].to_dict(), "context": {"month": 12}}
    for edit in (edit for edit in edits if edit.kind in values):
        values[edit.kind][edit.field] = edit.after if edit.field == "country" else float(edit.after)
    return SimpleNamespace(history=list(rows.item_id), events=rows, **values)


@pytest.mark.parametrize("name", PLANTED)
def test_every_answer_leads_with_the_planted_cause_and_holds_on_replay(name):
    is_lifted, kinds = PLANTED[name]

    def scores(query):
        noise = np.asarray(query.events["rating"], float) @ WEIGHTS[list(query.history)]
        return noise + (np.arange(COUNT) == TARGET) * (5 if is_lifted(query) else -5)

    run = whyrec.from_frames(
        ROWS,
        pd.DataFrame({"item_id": range(COUNT)}),
        users=USERS,
        context={"month": 12},
        recommender=lambda queries, items: [scores(query)[items.item_id] for query in queries],
        top_k=K,
    )
    users = [user for user in USERS.user_id if is_lifted(request_of(user))][:30]
    assert len(users) == 30
    for user in users:
        why = run.why(user, TARGET)
        assert why.main in kinds
        assert [why.reasons[kind].causes for kind in kinds] == [(CAUSES[kind],) for kind in kinds]
        for result in (one for one in why.reasons.values() if one and one.verified):
            edited = request_of(user, result.edits)
            after = scores(edited)
            assert (
                result.rank_after
                == 1 + (np.delete(after, edited.history) > after[TARGET]).sum()
                > K
            )
        if name == "rating":
            assert "1 star" in why.history.sentence
