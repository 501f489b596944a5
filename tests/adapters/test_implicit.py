import pickle

import numpy as np
import pandas as pd
import pytest
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.bpr import BayesianPersonalizedRanking
from implicit.cpu.lmf import LogisticMatrixFactorization
from implicit.nearest_neighbours import (
    BM25Recommender,
    CosineRecommender,
    TFIDFRecommender,
    bm25_weight,
)

import whyrec
from tests.adapters import world
from tests.adapters.world import ITEM_IDS, ITEMS, RATINGS, USERS, rated_by, run_of, top_of
from whyrec import Query, WhyrecError
from whyrec.adapters import from_implicit

pytestmark = pytest.mark.filterwarnings("ignore:Method expects CSR", "ignore:OpenBLAS")
MATRIX, IDS = world.matrix_of(RATINGS), {"item_ids": ITEM_IDS, "user_ids": USERS}
SEEDED = {"factors": 6, "random_state": 0, "num_threads": 1}
READERS = {
    "als": lambda: AlternatingLeastSquares(alpha=4, regularization=0.3, **SEEDED),
    "cosine": CosineRecommender,
    "tfidf": TFIDFRecommender,
    "bm25": BM25Recommender,
}
BY_ID = {
    "bpr": lambda: BayesianPersonalizedRanking(learning_rate=0.05, **SEEDED),
    "lmf": lambda: LogisticMatrixFactorization(**SEEDED),
}


def fitted(name, matrix=MATRIX):
    model = (READERS | BY_ID)[name]()
    model.fit(matrix, show_progress=False)
    return model


def library_list(model, user, row, length=45, **options):
    numbers, scores = model.recommend(user, row, N=length, **options)
    return pd.Series(scores, np.take(ITEM_IDS, numbers))


@pytest.mark.parametrize("name", READERS | BY_ID)
def test_the_top_k_is_the_librarys_own(name):
    matrix = bm25_weight(MATRIX.T).T.tocsr() if name == "als" else MATRIX
    model = fitted(name, matrix)
    run = run_of(pickle.loads(pickle.dumps(from_implicit(model, matrix, **IDS))))
    for n, user in enumerate(USERS):
        theirs = library_list(model, n, matrix[n], 5, recalculate_user=name == "als")
        ours = run.recommend(user, k=5)
        assert ours.item_id.astype(int).tolist() == theirs.index.tolist()
        np.testing.assert_allclose(ours.score, theirs, rtol=1e-4)


@pytest.mark.parametrize("name", ["als", "bm25"])
def test_the_library_bears_out_each_explanation(name):
    model = fitted(name)

    def library_scores(user, ratings):
        row = world.matrix_of(ratings)[USERS.index(user)]
        return library_list(model, 0, row, recalculate_user=True)

    world.assert_explanations_hold(from_implicit(model, MATRIX, **IDS), library_scores)


@pytest.mark.parametrize("name", READERS)
def test_kept_items_keep_their_weights_and_a_new_one_gets_the_median(name):
    model, own = fitted(name), rated_by("u7")
    new = next(item for item in ITEM_IDS if item not in own.item_id.values)
    added = pd.DataFrame([("u7", new, own.rating.quantile(interpolation="higher"))], columns=[*own])
    edited = pd.concat([own[2:], added])
    theirs = library_list(model, 0, world.matrix_of(edited)[1], 20, recalculate_user=True)
    query = Query("u7", [*map(float, edited.item_id), "never seen"])
    rows = pd.DataFrame({"item_id": [*map(str, theirs.index), "never seen"]})
    ours = from_implicit(model, MATRIX, **IDS)([query], rows)[0]
    np.testing.assert_allclose(ours, [*theirs, -np.inf], atol=1e-5)


def test_a_disliked_items_neighbours_still_outrank_items_that_are_not_listed():
    model, dislikes = CosineRecommender(K=4), -MATRIX
    model.fit(MATRIX, show_progress=False)
    assert from_implicit(model, MATRIX, **IDS).additive
    recommender = from_implicit(model, dislikes, **IDS)
    theirs = library_list(model, 0, dislikes[0], filter_already_liked_items=False)
    theirs = theirs.drop(rated_by("u0").item_id)
    assert top_of(run_of(recommender), "u0", 45) == theirs.index.tolist()
    assert not recommender.additive


def test_ids_default_to_the_matrix_positions():
    model, places = fitted("als"), MATRIX.tocoo()
    interactions = pd.DataFrame({"user_id": places.row, "item_id": places.col})
    run = whyrec.from_frames(interactions, recommender=from_implicit(model, MATRIX))
    assert top_of(run, 4) == model.recommend(4, MATRIX[4], N=3, recalculate_user=True)[0].tolist()
    assert run.explain(4, top_of(run, 4)[0], method="history").recommender == type(model).__name__


def test_the_id_column_may_have_another_name():
    model = fitted("cosine")
    frames = [f.rename(columns={"item_id": "sku"}).assign(size=1) for f in (RATINGS, ITEMS)]
    named = from_implicit(model, MATRIX, **IDS, item_column="sku")
    run = whyrec.from_frames(*frames, recommender=named, columns={"item_id": "sku"})
    assert top_of(run, "u0") == library_list(model, 0, MATRIX[0], 3).index.tolist()
    with pytest.raises(WhyrecError, match="item_column=, which is one of: sku, size"):
        from_implicit(model, MATRIX, **IDS)([Query("u0")], frames[1])


@pytest.mark.parametrize("name", BY_ID)
def test_a_model_that_knows_users_by_id_is_given_no_history(name):
    recommender = from_implicit(fitted(name), **IDS)
    run = run_of(recommender)
    with pytest.raises(WhyrecError, match=r"by their id.*ALS.*fold_in=True"):
        run.explain("u0", top_of(run, "u0")[0], method="history")
    with pytest.raises(WhyrecError, match="not fitted on user 'zed'"):
        recommender([Query("zed")], ITEMS)


def test_a_fold_in_is_labelled_with_its_agreement():
    model = fitted("bpr")
    world.assert_labelled_stand_in(
        from_implicit(model, MATRIX, item_ids=ITEM_IDS, fold_in=True),
        lambda user: library_list(model, USERS.index(user), MATRIX[USERS.index(user)], 10).index,
    )
    unmeasured = from_implicit(model, item_ids=ITEM_IDS, fold_in=True)
    assert "stand-in" in unmeasured.stand_in and "%" not in unmeasured.stand_in


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "als"}, "model is a str"),
        ({"model": CosineRecommender()}, "not fitted"),
        ({"user_items": ITEM_IDS}, "user_items is a list"),
        ({"user_items": MATRIX.T}, "60 columns, and the model 45 items"),
        ({"user_items": MATRIX * np.nan}, "NaN"),
        ({"item_ids": ITEM_IDS[1:]}, "item_ids has 44 ids for 45 columns"),
        ({"item_ids": [1, 1.0, *ITEM_IDS[2:]]}, "item_ids holds an id twice"),
        ({"item_ids": dict(enumerate(ITEM_IDS))}, "item_ids is a dict"),
        ({"item_ids": [f"x{n}" for n in ITEM_IDS]}, "knows none of these items.*like 'x100'"),
        ({"item_ids": None}, "from 0 to 44. Give item_ids="),
        ({"user_ids": None}, "Give user_ids= too"),
        ({"item_column": "item"}, "item_column.*Did you mean 'item_id'"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(WhyrecError, match=message):
        run_of(from_implicit(**{"model": fitted("cosine"), "user_items": MATRIX} | IDS | arguments))
