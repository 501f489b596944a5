"""`taught_by`, against refits in plain NumPy and planted rings."""

import json
import warnings
from itertools import count

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

import whyrec
from whyrec import WhyrecError
from whyrec.models import ChoiceTraining

ITEMS, USERS, RIDGE, K = 40, 120, 20, 3
PUSHED, ANCHOR = ITEMS - 1, 0
CATALOGUE = pd.DataFrame({"item_id": range(ITEMS)})


def orders(seed):
    """Five tastes of eight items each. Hardly anyone buys the last item."""
    draw, start = np.random.default_rng(seed), pd.Timestamp("2025-01-01")
    chances = np.where(np.arange(ITEMS) // 8 == np.arange(USERS)[:, None] % 5, 0.5, 0.04)
    chances[:, PUSHED] = 0.03
    users, items = np.nonzero(draw.random(chances.shape) < chances)
    days = start + pd.to_timedelta(draw.integers(0, 200, len(users)), "D")
    rows = pd.DataFrame({"user_id": users, "item_id": items, "timestamp": days})
    return rows.sort_values("timestamp", kind="stable")


def with_ring(rows, is_dated=True):
    """User 999 has only the anchor, which 25 accounts buy together with the pushed item."""
    lines = [(999, ANCHOR)] + [(1000 + n, item) for n in range(25) for item in (ANCHOR, PUSHED)]
    ring = pd.DataFrame(lines, columns=["user_id", "item_id"])
    rows = pd.concat([rows, ring.assign(timestamp=pd.Timestamp("2025-08-01"))], ignore_index=True)
    return rows if is_dated else rows.drop(columns="timestamp")


def matrix_of(rows):
    return pd.crosstab(rows.user_id, rows.item_id).reindex(columns=range(ITEMS), fill_value=0) > 0


def ease_weights(rows):
    matrix = matrix_of(rows).to_numpy(float)
    inverse = np.linalg.inv(matrix.T @ matrix + RIDGE * np.eye(ITEMS))
    return np.eye(ITEMS) - inverse / inverse.diagonal()


def cosines(rows):
    matrix = matrix_of(rows).to_numpy(float)
    matrix = matrix / np.sqrt(np.maximum(matrix.sum(0), 1))
    return matrix.T @ matrix


def summing(weights):
    return lambda queries, items: [weights[list(q.history)].sum(0)[items.item_id] for q in queries]


def fit_knn(rows):
    return summing(cosines(rows))


def rank_by(weights, rows, user, item, half_life=0):
    history = rows.item_id[rows.user_id == user].to_numpy()
    shares = (
        0.5 ** (np.arange(len(history))[::-1] / half_life) if half_life else np.ones(len(history))
    )
    scores = shares @ weights[history]
    return 1 + int((np.delete(scores, history) > scores[item]).sum())


def ease_run(rows, half_life=0):
    choice = {"model": "ease", "ease": {"ridge": RIDGE, "half_life": half_life}}
    return whyrec.from_frames(rows, CATALOGUE, recommender=choice, top_k=K)


def without(rows, user_ids):
    return rows[~rows.user_id.isin(map(int, user_ids))]


@pytest.mark.parametrize(("seed", "half_life"), [(0, 0), (1, 0), (2, 4), (3, 4)])
def test_ease_drops_the_item_without_those_users_and_needs_each_of_them(seed, half_life):
    rows = orders(seed)
    run, user = ease_run(rows, half_life), rows.user_id.iloc[0]
    item = int(run.recommend(user).item_id[0])
    result = run.taught_by(user, item)

    def rank_without(user_ids):
        return rank_by(ease_weights(without(rows, user_ids)), rows, user, item, half_life)

    assert (result.verified, result.calls, result.ring) == (True, 1, ())
    assert str(user) not in result.causes
    assert rank_without(result.causes) == result.rank_after > K
    assert all(rank_without({*result.causes} - {one}) <= K for one in result.causes)
    assert json.loads(json.dumps(result.to_dict()))["causes"] == list(result.causes)


def test_each_users_effect_is_that_of_a_refit_also_when_some_of_their_rows_stay():
    rows = orders(0)
    model = ease_run(rows)._model
    training, ids = ChoiceTraining(model), np.array(model.histories.all_user_ids, int)
    stays = np.random.default_rng(0).random(len(training.users)) < 0.4
    choices = pd.DataFrame({"user_id": ids[training.users], "item_id": training.items})
    query = model.user(ids[-1]).query
    effects = training.exact(stays).effects(query, np.arange(ITEMS), np.arange(6))
    for user in (1, 4, 2, 4):
        effects.switch(user)
    for user, scores in enumerate(effects.if_switched()):
        left = choices[stays | ~np.isin(training.users, list({1, 2} ^ {user}))]
        assert scores == pytest.approx(
            ease_weights(left)[list(map(int, query.history))].sum(0), abs=1e-5
        )


@pytest.mark.parametrize("is_dated", [True, False])
@pytest.mark.parametrize("model", ["ease", "neighbours", "own"])
def test_a_planted_ring_is_named(model, is_dated):
    rows, fit = with_ring(orders(1), is_dated), fit_knn if model == "own" else None
    recommender = fit(rows) if fit else {"model": model, "ease": {"ridge": RIDGE}}
    run = whyrec.from_frames(rows, CATALOGUE, recommender=recommender, top_k=K)
    result = run.taught_by(999, PUSHED, fit)
    weights = (ease_weights if model == "ease" else cosines)(without(rows, result.causes))
    assert rank_by(weights, rows, 999, PUSHED) == result.rank_after > K
    assert np.mean([int(user_id) >= 1000 for user_id in result.causes]) >= 0.8
    assert set(result.ring) == {str(1000 + n) for n in range(25)}
    assert ("1 August 2025" in str(result)) == is_dated
    assert not result.broadly_held


def test_a_link_that_many_hold_is_no_ring():
    rows = pd.concat(
        [orders(n).assign(user_id=lambda r, n=n: r.user_id + 200 * n) for n in range(8)]
    )
    rows = pd.concat([rows, rows[:1].assign(user_id=9999, item_id=ANCHOR)])
    run = whyrec.from_frames(rows, CATALOGUE, recommender={"model": "ease"}, top_k=8)
    result = run.taught_by(9999, run.recommend(9999).item_id[0])
    assert (result.verified, result.broadly_held, result.ring) == (True, True, ())
    assert f"broadly held: the fewest found are {result.size} other users" in str(result)


@pytest.mark.parametrize("fit", [None, fit_knn])
def test_in_a_diff_only_new_rows_are_taken_out(fit):
    old = pd.concat([orders(1), orders(1)[:1].assign(user_id=999, item_id=ANCHOR)])
    # Old accounts are taken over, and keep their honest rows.
    taken = np.setdiff1d(old.user_id, old.user_id[old.item_id.isin([ANCHOR, PUSHED])])[:40]
    added = pd.DataFrame({"user_id": taken.repeat(2), "item_id": [ANCHOR, PUSHED] * 40})
    added = added.assign(timestamp=pd.Timestamp("2025-08-01"))
    new = pd.concat([old, added])
    runs = [
        whyrec.from_frames(rows, CATALOGUE, recommender=fit(rows), top_k=K)
        if fit
        else ease_run(rows)
        for rows in (old, new)
    ]
    diff = whyrec.diff(*runs)
    assert diff.why(999, PUSHED).causes == ("model",)
    result = diff.taught_by(999, PUSHED, fit)
    assert set(map(int, result.causes)) <= set(taken)
    weights = (cosines if fit else ease_weights)(pd.concat([old, without(added, result.causes)]))
    assert rank_by(weights, new, 999, PUSHED) == result.rank_after > K


@pytest.mark.parametrize("seeded_by", ["call", "rows"])
def test_refits_that_differ_by_more_than_the_effect_verify_nothing(seeded_by):
    rows, calls = with_ring(orders(1)), count()

    def fit(rows):
        draw = np.random.default_rng(next(calls) if seeded_by == "call" else len(rows))
        return summing(cosines(rows) + draw.normal(size=(ITEMS, ITEMS)))

    run = whyrec.from_frames(rows, CATALOGUE, recommender=fit(rows), top_k=K)
    result = run.taught_by(999, run.recommend(999).item_id[0], fit)
    assert (result.verified, result.causes) == (False, ())
    assert "refits differ among themselves" in result.reason


def test_a_little_noise_does_not_hide_a_ring():
    rows, draw = with_ring(orders(1)), np.random.default_rng(0)

    def fit(rows):
        return summing(cosines(rows) + draw.normal(0, 0.01, (ITEMS, ITEMS)))

    run = whyrec.from_frames(rows, CATALOGUE, recommender=fit(rows), top_k=K)
    result = run.taught_by(999, PUSHED, fit)
    assert result.ring
    assert rank_by(cosines(without(rows, result.causes)), rows, 999, PUSHED) > K


def test_fit_gets_the_rows_as_they_were_given_and_no_more_refits_than_the_budget():
    rows, frames = with_ring(orders(1)).assign(shop="web"), []
    given = rows.rename(columns={"user_id": "customer"})

    def fit(frame):
        frames.append(frame)
        return fit_knn(frame.rename(columns={"customer": "user_id"}))

    columns = {"user_id": "customer"}
    run = whyrec.from_frames(given, CATALOGUE, recommender=fit_knn(rows), columns=columns, top_k=K)
    result = run.taught_by(999, PUSHED, fit, refits=9)
    pd.testing.assert_frame_equal(frames[0], given)
    assert result.verified
    assert result.calls == len(frames) <= 9


def test_what_cannot_be_answered_says_why():
    rows = with_ring(orders(1))
    run = whyrec.from_frames(rows, CATALOGUE, recommender=fit_knn(rows), top_k=K)
    assert (
        "does not give this model"
        in run.taught_by(999, PUSHED, lambda _: fit_knn(orders(1))).reason
    )
    assert "from elsewhere" in run.taught_by(999, PUSHED, lambda _: fit_knn(rows)).reason
    assert "only a recommendation" in run.taught_by(999, 20, fit_knn).reason
    with pytest.raises(WhyrecError, match="Give fit="):
        run.taught_by(999, PUSHED)
    with pytest.raises(WhyrecError, match="fit returned a ndarray"):
        run.taught_by(999, PUSHED, cosines)


def test_fit_may_return_another_librarys_model():
    neighbours = pytest.importorskip("implicit.nearest_neighbours")

    def fit(rows):
        table, model = matrix_of(rows), neighbours.CosineRecommender(K=ITEMS)
        matrix = csr_matrix(table.to_numpy(np.float32))
        with warnings.catch_warnings(action="ignore"):
            model.fit(matrix, show_progress=False)
        ids = {"item_ids": list(table.columns), "user_ids": list(table.index)}
        return whyrec.adapters.from_implicit(model, matrix, **ids)

    rows = with_ring(orders(1))
    run = whyrec.from_frames(rows, CATALOGUE, recommender=fit(rows), top_k=K)
    result = run.taught_by(999, PUSHED, fit, refits=12)
    assert (
        rank_by(cosines(without(rows, result.causes)), rows, 999, PUSHED) == result.rank_after > K
    )
