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
from scipy.sparse import csr_matrix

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


def assert_lists_are_the_librarys(run, model, matrix):
    for n, user in enumerate(USERS):
        theirs = library_list(model, n, matrix[n], 3, recalculate_user=True)
        np.testing.assert_allclose(run.recommend(user).score, theirs, rtol=1e-4)


@pytest.mark.parametrize("name", ["als", "bm25"])
def test_without_a_matrix_the_weights_are_found_or_asked_for(name):
    model = fitted(name)
    recommender = from_implicit(model, item_ids=ITEM_IDS)
    assert_lists_are_the_librarys(run_of(recommender), model, MATRIX)
    with pytest.raises(WhyrecError, match=r"weights are not known\. Give from_implicit user_items"):
        whyrec.from_frames(RATINGS.drop(columns="rating"), ITEMS, recommender=recommender)
    ones = fitted(name, MATRIX.sign())
    run = run_of(from_implicit(ones, item_ids=ITEM_IDS))
    assert_lists_are_the_librarys(run, ones, MATRIX.sign())


def test_weights_that_a_few_users_cannot_confirm_are_said_to_be_assumed():
    recommender = from_implicit(fitted("cosine", MATRIX.sign()), item_ids=ITEM_IDS)
    run = whyrec.from_frames(RATINGS[["user_id", "item_id"]][:20], ITEMS, recommender=recommender)
    assert "every weight as 1" in str(run.why("u0", top_of(run, "u0")[0]))


@pytest.mark.parametrize("matrix", [MATRIX, None])
def test_a_matrix_of_counts_counts_any_history_and_one_of_ones_does_not(matrix):
    events = RATINGS.loc[RATINGS.index.repeat(RATINGS.rating), ["user_id", "item_id"]]
    history = [ITEM_IDS[0], ITEM_IDS[1], ITEM_IDS[0]]
    for weights, first in (MATRIX, 2.0), (MATRIX.sign(), 1.0):
        model = fitted("bm25", weights)
        adapter = from_implicit(model, None if matrix is None else weights, **IDS)
        run = whyrec.from_frames(events, ITEMS, recommender=adapter)
        theirs = library_list(model, 0, csr_matrix([first, 1] + [0] * 43), 5)
        theirs = theirs.drop(history, errors="ignore")
        ours = run.recommender([Query("u0", history)], theirs.index.to_frame(name="item_id"))
        np.testing.assert_allclose(ours[0], theirs)


@pytest.mark.parametrize("name", ["als", "cosine", "bpr"])
@pytest.mark.parametrize("matrix", [MATRIX, MATRIX.sign(), None])
def test_ids_in_the_wrong_order_are_refused(name, matrix):
    model = fitted(name, MATRIX.sign() if matrix is None else matrix)
    needs_users = name == "bpr" or matrix is MATRIX
    ids = {"item_ids": sorted(ITEM_IDS), "user_ids": USERS if needs_users else None}
    with pytest.raises(WhyrecError, match=r"item_ids (is )?in the order"):
        run_of(from_implicit(model, matrix, **ids))


def test_a_step_that_the_adapter_does_not_run_is_refused():
    class OddOnly(CosineRecommender):
        def recommend(self, *arguments, **options):
            return super().recommend(*arguments, filter_items=range(0, 45, 2), **options)

    model = OddOnly()
    model.fit(MATRIX, show_progress=False)
    with pytest.raises(WhyrecError, match=r"of 40 users.*a step that the adapter does not run"):
        run_of(from_implicit(model, MATRIX, **IDS))


def test_a_catalogue_that_lacks_recommended_items_is_warned_of():
    recommender = from_implicit(fitted("cosine"), MATRIX, **IDS)
    with pytest.warns(UserWarning, match="recommends items that the run lacks"):
        whyrec.from_frames(RATINGS[RATINGS.user_id.isin(USERS[:2])], recommender=recommender)


@pytest.mark.parametrize("ids", [IDS, {"item_ids": ITEM_IDS}])
def test_als_has_a_caveat_just_where_the_stored_users_list_differs(ids):
    ones = MATRIX.sign()
    model = AlternatingLeastSquares(iterations=4, **SEEDED)
    model.fit(ones, show_progress=False)
    run = run_of(from_implicit(model, ones, **ids))
    differs = [
        top_of(run, user) != library_list(model, n, ones[n], 3).index.tolist()
        for n, user in enumerate(USERS)
    ]
    caveats = [run.recommender.caveat(Query(user, rated_by(user).item_id)) for user in USERS]
    assert [caveat is not None for caveat in caveats] == differs and 0 < sum(differs) < 60
    assert "The stored user's top 3" in str(run.why(USERS[differs.index(True)], ITEM_IDS[0]))
    assert run.recommender.caveat(Query(None, ITEM_IDS[:3])) is None
