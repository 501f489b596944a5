import pickle
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from cornac import models
from cornac.data import Dataset, SequentialDataset
from scipy.sparse import csr_matrix

import whyrec
from tests.adapters import world
from tests.adapters.world import ITEM_IDS, ITEMS, RATINGS, USERS, rated_by, run_of, top_of
from whyrec import Query, WhyrecError
from whyrec.adapters import from_cornac

QUIET = {"verbose": False, "seed": 0}
MODELS = {
    "ease": lambda: models.EASE(lamb=20, **QUIET),
    "item_knn": lambda: models.ItemKNN(k=3, **QUIET),
    "vae": lambda: models.VAECF(k=3, n_epochs=30, learning_rate=0.02, **QUIET),
    "bpr": lambda: models.BPR(k=6, learning_rate=0.05, **QUIET),
    "mf": lambda: models.MF(k=4, **QUIET),
    "user_knn": lambda: models.UserKNN(k=5, **QUIET),
}
DATA = Dataset.from_uir(list(RATINGS.itertuples(index=False)), seed=0)


def fitted(name):
    return MODELS[name]().fit(DATA)


def library_scores(model, user, ratings):
    """The library's `score`, after the user's stored row is swapped for these ratings."""
    model, row = deepcopy(model), np.zeros(DATA.num_items)
    rated = ratings.item_id.map(DATA.iid_map).to_numpy(int)
    row[rated] = ratings.rating
    if isinstance(model, models.ItemKNN):
        model.mean_arr[0] = ratings.rating.mean()
        row[rated] = (ratings.rating - model.mean_arr[0]).replace(0, 1e-8)
    model.U = model.ui_mat = model.r_mat = csr_matrix(row)
    return pd.Series(np.ravel(model.score(0)), DATA.item_ids)


@pytest.mark.parametrize("name", MODELS)
def test_the_top_k_is_the_librarys_own(name):
    model = fitted(name)
    # A copy forgets its training set, as a saved model does.
    run = run_of(pickle.loads(pickle.dumps(from_cornac(deepcopy(model)))))
    for user in USERS:
        theirs = model.recommend(user, k=5, remove_seen=True, train_set=DATA)
        scores = pd.Series(np.ravel(model.score(DATA.uid_map[user])), DATA.item_ids)
        ours = run.recommend(user, k=5)
        # Neighbour models tie, and tied items may come in either order.
        np.testing.assert_allclose(scores[ours.item_id.astype(int)], scores[theirs], atol=1e-6)
        np.testing.assert_allclose(ours.score, scores[theirs], atol=1e-6)


@pytest.mark.parametrize("name", ["ease", "item_knn", "vae"])
def test_an_edited_history_keeps_its_ratings(name):
    model, own = fitted(name), rated_by("u7")
    edits = [own.drop(row) for row in own.index]
    rows = pd.DataFrame({"item_id": DATA.item_ids})
    ours = from_cornac(model)([Query("u7", left.item_id) for left in edits], rows)
    np.testing.assert_allclose(ours, [library_scores(model, "u7", e) for e in edits], atol=1e-6)
    assert np.isfinite(from_cornac(model)([Query("u7")], rows)).all()


@pytest.mark.parametrize("name", ["ease", "item_knn"])
def test_the_library_bears_out_each_explanation(name):
    model = fitted(name)
    world.assert_explanations_hold(from_cornac(model), lambda *a: library_scores(model, *a))


def test_a_next_item_model_gets_the_history_in_order_with_its_repeats():
    sessions = [(user, user, item, time) for time, user, item, _ in RATINGS.itertuples()]
    data = SequentialDataset.build(sessions, fmt="USIT", seed=0)
    model = models.GRU4Rec(layers=[8], n_epochs=1, batch_size=16, n_sample=8, **QUIET).fit(data)
    history, rows = rated_by("u7").item_id.tolist(), pd.DataFrame({"item_id": data.item_ids})
    history.append(history[1])
    ours = from_cornac(model)([Query("u7", history), Query(None, history[::-1])], rows)
    numbers = [data.iid_map[item] for item in history]
    np.testing.assert_allclose(ours, [model.score(1, past) for past in (numbers, numbers[::-1])])
    assert not np.allclose(*ours)


def test_an_item_that_only_the_test_set_holds_is_never_recommended():
    data = deepcopy(DATA)
    data.iid_map["later"] = data.num_items
    rows = pd.DataFrame({"item_id": ["later", 100]})
    scores = from_cornac(MODELS["bpr"]().fit(data))([Query("u0")], rows)[0]
    assert scores[0] == -np.inf < scores[1]


@pytest.mark.parametrize("name", ["bpr", "mf", "user_knn"])
def test_a_model_that_knows_users_by_id_is_given_no_history(name):
    run = run_of(from_cornac(fitted(name)))
    with pytest.raises(WhyrecError, match=r"by their id.*EASE") as refusal:
        run.explain("u0", top_of(run, "u0")[0], method="history")
    assert ("fold_in=True" in str(refusal.value)) == (name != "user_knn")


def test_a_fold_in_is_labelled_with_its_agreement():
    model = fitted("bpr")
    world.assert_labelled_stand_in(
        from_cornac(deepcopy(model), DATA, fold_in=True),
        lambda user: model.recommend(user, k=10, remove_seen=True, train_set=DATA),
    )


def test_a_mistake_is_named():
    with pytest.raises(WhyrecError, match="not fitted"):
        from_cornac(models.EASE())
    with pytest.raises(WhyrecError, match="model is a DataFrame"):
        from_cornac(ITEMS)
    with pytest.raises(WhyrecError, match="UserKNN has none"):
        from_cornac(fitted("user_knn"), fold_in=True)
    with pytest.raises(WhyrecError, match="train_set has other users"):
        from_cornac(fitted("bpr"), Dataset.from_uir([("zed", 1, 1)]), fold_in=True)


@pytest.mark.parametrize("name", ["ease", "bpr"])
def test_a_model_fitted_on_a_split_gives_its_own_lists(name):
    train = Dataset.from_uir(list(RATINGS[RATINGS.index % 4 > 0].itertuples(index=False)), seed=0)
    model = MODELS[name]().fit(train)
    with pytest.warns(UserWarning, match=f"not fitted on .* of the {len(RATINGS)} rows"):
        run = run_of(from_cornac(model))
    for user in USERS:
        assert top_of(run, user) == model.recommend(user, k=3, remove_seen=True, train_set=train)


def test_interactions_that_lack_a_part_of_the_training_data_are_refused():
    refusal = pytest.raises(WhyrecError, match=r"history lacks \d of the \d+ items")
    with pytest.warns(UserWarning, match=f"lacks {len(RATINGS) // 2} of"), refusal:
        whyrec.from_frames(RATINGS[::2], ITEMS, recommender=from_cornac(fitted("ease")))


@pytest.mark.parametrize("name", ["item_knn", "user_knn"])
def test_scores_that_differ_only_by_rounding_are_refused(name):
    ones = Dataset.from_uir(list(RATINGS.assign(rating=1.0).itertuples(index=False)), seed=0)
    with pytest.raises(WhyrecError, match="differ by rounding at most"):
        run_of(from_cornac(MODELS[name]().fit(ones)))


def test_rounding_among_real_ratings_verifies_no_reason():
    # Whoever gives one rating throughout has every score at that rating, but for rounding.
    ratings = RATINGS.assign(rating=RATINGS.rating.mask(RATINGS.user_id.isin(USERS[:5]), 4.0))
    model = MODELS["item_knn"]().fit(Dataset.from_uir(list(ratings.itertuples(index=False))))
    run = run_of(from_cornac(model))
    assert not any(run.explain(u, top_of(run, u)[0], method="history").verified for u in USERS[:5])


def test_it_gets_the_ratings_of_a_given_history():
    model = models.EASE(verbose=False).fit(Dataset.from_uir(RATINGS.values))
    run = whyrec.from_frames(RATINGS, ITEMS, recommender=from_cornac(model))
    history = pd.DataFrame({"item_id": ITEM_IDS[:2], "rating": [1, 5]})
    table, (first, second) = (
        run.recommend("u7", history=history),
        history.item_id.map(model.iid_map),
    )
    expected = np.ravel(model.B[first] + 5 * model.B[second])
    np.testing.assert_allclose(
        table.score, expected[table.item_id.astype(int).map(model.iid_map)], 1e-5
    )
