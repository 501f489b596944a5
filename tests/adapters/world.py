"""A small rated shop with three tastes, and what the adapters' tests ask of each model."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

import whyrec

# No id is its own position, and sorting them gives another order.
USERS = [f"u{n * 7 % 61}" for n in range(60)]
ITEM_IDS = [100 + n * 11 % 47 for n in range(45)]
ITEMS = pd.DataFrame({"item_id": ITEM_IDS})


def _ratings():
    draw, rows = np.random.default_rng(0), []
    for n, user in enumerate(USERS):
        liking = np.where(np.arange(45) % 3 == n % 3, 12.0, 1.0)
        chosen = draw.choice(45, draw.integers(5, 11), replace=False, p=liking / liking.sum())
        rows += [(user, ITEM_IDS[item], float(draw.integers(1, 6))) for item in chosen]
    return pd.DataFrame(rows, columns=["user_id", "item_id", "rating"])


RATINGS = _ratings()


def matrix_of(ratings):
    places = ratings.user_id.map(USERS.index), ratings.item_id.map(ITEM_IDS.index)
    return csr_matrix((ratings.rating, places), (len(USERS), len(ITEM_IDS)))


def rated_by(user, without=()):
    own = RATINGS[RATINGS.user_id == user]
    return own[~own.item_id.isin([int(item) for item in without])]


def run_of(recommender):
    return whyrec.from_frames(RATINGS, ITEMS, recommender=recommender, top_k=3)


def top_of(run, user, k=3):
    return run.recommend(user, k=k, candidates="catalogue").item_id.astype(int).tolist()


def assert_explanations_hold(recommender, library_scores, users=USERS[:6]):
    """`library_scores(user, ratings)` gives a Series by item id, from the library alone."""
    run, verified = run_of(recommender), 0
    for user in users:
        item = top_of(run, user)[0]
        answer = run.explain(user, item, method="history")
        assert "stand-in" not in (answer.stand_in or "")
        if answer.verified:
            verified += 1
            left = rated_by(user, without=[edit.before for edit in answer.edits])
            scores = library_scores(user, left).reindex(ITEM_IDS).fillna(-np.inf)
            rivals = scores.drop([item, *rated_by(user).item_id])
            assert (rivals > scores[item]).sum() >= 3
    assert verified >= len(users) - 1


def assert_labelled_stand_in(recommender, library_top_ten):
    """The sentence is on the answer, and its figure is near that of the library's own lists."""
    run = run_of(recommender)
    answer = run.explain(USERS[0], top_of(run, USERS[0])[0], method="history")
    assert answer.verified
    assert "stand-in" in answer.stand_in and answer.stand_in in str(answer)
    shared = np.mean([len({*top_of(run, u, 10)} & {*library_top_ten(u)}) / 10 for u in USERS])
    # Two lists drawn at random would share about 0.27.
    assert shared > 0.5 and abs(shared - recommender.agreement) < 0.07
    assert f"{recommender.agreement:.0%}" in answer.stand_in
