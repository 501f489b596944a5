"""A request's ratings and weights reach another library's model."""

import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from implicit.cpu.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender
from scipy.sparse import csr_matrix

import whyrec
from tests.adapters import world
from tests.adapters.world import ITEM_IDS, ITEMS, RATINGS, USERS, rated_by
from whyrec import WhyrecError, adapters
from whyrec.adapters import from_implicit

pytestmark = pytest.mark.filterwarnings("ignore:Method expects CSR", "ignore:OpenBLAS")
IDS = {"item_ids": ITEM_IDS, "user_ids": USERS}
REPEATED = pd.concat([RATINGS, RATINGS[::3].assign(rating=lambda rows: 6 - rows.rating)])
PLAYS = REPEATED.rename(columns={"rating": "plays"})


def run_of(rows, matrix):
    model = CosineRecommender(K=45)
    model.fit(matrix, show_progress=False)
    adapter = from_implicit(model, matrix, **IDS)
    return whyrec.from_frames(rows, ITEMS, recommender=adapter), model.similarity.toarray()


def weights_of(rows, fold, scale, shift):
    weights = rows.groupby(["user_id", "item_id"]).plays.agg(fold) * scale + shift
    return world.matrix_of(weights.reset_index(name="rating"))


def assert_scores(table, row, similarity):
    expected = pd.Series((row @ similarity).ravel(), ITEM_IDS)
    np.testing.assert_allclose(table.score, expected[table.item_id.astype(int)], rtol=1e-5)


@settings(max_examples=12)
@given(
    st.sampled_from(["sum", "last", "first", "max", "mean"]),
    st.sampled_from([(1, 0), (0.2, 0), (40, 1)]),
    st.sampled_from(["u7", None]),
    st.lists(st.tuples(st.sampled_from(ITEM_IDS[:5]), st.integers(1, 30)), min_size=1),
)
def test_a_given_history_is_weighted_as_the_matrix_was(fold, line, user, events):
    run, similarity = run_of(PLAYS, weights_of(PLAYS, fold, *line))
    history = pd.DataFrame(events, columns=["item_id", "plays"])
    row = weights_of(history.assign(user_id=USERS[0]), fold, *line)[0]
    assert_scores(run.recommend(user, history=history), row, similarity)


def test_an_added_item_has_the_rating_that_the_sentence_names():
    run, similarity = run_of(RATINGS, world.matrix_of(RATINGS))
    usual = RATINGS.rating[RATINGS.rating >= 3].mode().item()
    user = next(u for u in USERS if rated_by(u).rating.median() < 3)
    new = next(item for item in ITEM_IDS if item not in rated_by(user).item_id.values)
    rows = pd.concat([rated_by(user), pd.DataFrame([(user, new, usual)], columns=[*RATINGS])])
    assert_scores(
        run.what_if(user, add=[new]), world.matrix_of(rows)[USERS.index(user)], similarity
    )


def test_a_rating_that_is_not_stated_keeps_its_value_and_text_is_refused():
    matrix = world.matrix_of(RATINGS)
    run, similarity = run_of(RATINGS, matrix)
    history = rated_by("u7").assign(rating=np.nan)
    assert_scores(run.recommend("u7", history=history), matrix[1], similarity)
    with pytest.raises(WhyrecError, match="'rating' must hold numbers"):
        run.recommend("u7", history=history.assign(rating="good"))


@pytest.mark.parametrize(("weigh", "is_said"), [(np.log1p, True), (np.sign, False)])
def test_ratings_that_cannot_be_passed_on_are_said_to_be_unread(weigh, is_said):
    matrix = world.matrix_of(RATINGS.assign(rating=weigh(RATINGS.rating)))
    run, similarity = run_of(RATINGS, matrix)
    history = rated_by("u7").assign(rating=0.5)
    assert_scores(table := run.recommend("u7", history=history), matrix[1], similarity)
    assert "is not read" not in str(run.why("u7", table.item_id[0]))
    said = str(run.why("u7", table.item_id[0], history=history))
    assert ("this history's 'rating' is not read" in said) == is_said


@pytest.mark.parametrize("is_given", [True, False])
def test_a_negative_weight_is_a_dislike(is_given):
    # Those who dislike the first item like the third.
    tastes = [{0: 10, 1: 10}] * 5 + [{0: -10, 2: 10, 3: 10}] * 5 + [{3: 10, 4: 10, 5: 10}] * 5
    rows = [
        (user, *one) for user, own in enumerate([*tastes, {0: -10, 4: 10}]) for one in own.items()
    ]
    rows = pd.DataFrame(rows, columns=["user_id", "item_id", "weight"])
    matrix = csr_matrix((rows.weight.astype(float), (rows.user_id, rows.item_id)))
    model = AlternatingLeastSquares(2, regularization=1, iterations=50, random_state=0)
    model.fit(matrix, show_progress=False)
    run = whyrec.from_frames(rows, recommender=from_implicit(model, matrix if is_given else None))
    for weight in -10, 10:
        history = pd.DataFrame({"item_id": [0, 4], "weight": [weight, 10]})
        row = csr_matrix([[weight, 0, 0, 0, 10.0, 0]])
        _, scores = model.recommend(0, row, N=4, recalculate_user=True)
        np.testing.assert_allclose(run.recommend(15, history=history).score, scores, atol=1e-4)
    reasons = [str(run.why(15, item, k=k)) for k, item in enumerate(run.recommend(15).item_id, 1)]
    assert any("they disliked item 0" in reason for reason in reasons), reasons
    assert not any("The matrix says" in reason for reason in reasons)
    bare = whyrec.from_frames(rows.drop(columns="weight"), recommender=from_implicit(model, matrix))
    assert "The matrix says that they disliked item 0." in str(bare.why(15, 2))


def test_a_missing_library_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "rectools", None)
    with pytest.raises(WhyrecError, match=r'pip install "\.\[rectools\]"'):
        adapters.from_rectools(None, None)
