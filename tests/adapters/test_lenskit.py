import pickle
from functools import cache
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.adapters import world
from tests.adapters.world import ITEM_IDS, ITEMS, RATINGS, USERS, rated_by, run_of, top_of
from whyrec import Query, WhyrecError
from whyrec.adapters import from_lenskit

if find_spec("lenskit") is None:
    pytest.skip("LensKit needs pandas 2: .ci/run tests it apart", allow_module_level=True)

import lenskit
import torch
from lenskit import als, basic, flexmf, funksvd, knn
from lenskit.data import DatasetBuilder, ItemList, QueryInput, RecQuery, from_interactions_df
from lenskit.pipeline import RecPipelineBuilder
from lenskit.reranking import FAIRReranker
from lenskit.stochastic import StochasticTopNRanker
from lenskit.training import TrainingOptions

DATA = from_interactions_df(RATINGS.assign(timestamp=RATINGS.index))
READERS = {
    "item_knn": lambda: knn.ItemKNNScorer(max_nbrs=3),
    "user_knn": lambda: knn.UserKNNScorer(max_nbrs=5),
    "ease": lambda: knn.EASEScorer(regularization=10),
    "implicit_mf": lambda: als.ImplicitMFScorer(embedding_size=4, use_ratings=True, epochs=3),
    "biased_mf": lambda: als.BiasedMFScorer(embedding_size=4, epochs=3),
}
BY_ID = {
    "stored_mf": lambda: als.ImplicitMFScorer(embedding_size=4, user_embeddings="prefer"),
    "flex_mf": lambda: flexmf.FlexMFImplicitScorer(embedding_size=4, epochs=40, learning_rate=0.1),
    # These two read the history, but only for the user's bias.
    "funk_svd": lambda: funksvd.FunkSVDScorer(embedding_size=2, epochs=5),
    "bias": basic.BiasScorer,
    "popular": basic.PopScorer,
}


@cache
def trained(name):
    pipeline = lenskit.topn_pipeline((READERS | BY_ID)[name]())
    # FlexMF would spend half a minute compiling.
    with torch.compiler.set_stance("force_eager"):
        pipeline.train(DATA, TrainingOptions(rng=0))
    return pipeline


def library_scores(pipeline, user, ratings):
    history = ItemList.from_df(ratings.sort_values("item_id")[["item_id", "rating"]])
    scored = lenskit.score(pipeline, RecQuery(user_id=user, history_items=history), ITEM_IDS)
    return pd.Series(scored.scores(), scored.ids()).fillna(-np.inf)


@pytest.mark.parametrize("name", READERS | BY_ID)
def test_the_top_k_is_the_librarys_own(name):
    pipeline = trained(name)
    run = run_of(pickle.loads(pickle.dumps(from_lenskit(pipeline))))
    for user in USERS[:15]:
        theirs, ours = lenskit.recommend(pipeline, user, n=5), run.recommend(user, k=5)
        # Tied items may come in either order.
        scores = lenskit.score(pipeline, user, ours.item_id.astype(int).tolist()).scores()
        np.testing.assert_allclose(scores, theirs.scores(), atol=1e-5)
        np.testing.assert_allclose(ours.score, theirs.scores(), atol=1e-5)


@pytest.mark.parametrize("name", READERS)
def test_an_edited_history_keeps_its_ratings(name):
    pipeline, own = trained(name), rated_by("u7")
    edits = [own.drop(row) for row in own.index]
    theirs = [library_scores(pipeline, "u7", left) for left in edits]
    for recommender in from_lenskit(pipeline), from_lenskit(pipeline.component("scorer"), DATA):
        ours = recommender([Query("u7", left.item_id) for left in edits], ITEMS)
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize("name", ["item_knn", "implicit_mf"])
def test_the_library_bears_out_each_explanation(name):
    pipeline = trained(name)
    world.assert_explanations_hold(from_lenskit(pipeline), lambda *a: library_scores(pipeline, *a))


def test_an_empty_history_is_not_answered_from_the_stored_user():
    pipeline = trained("implicit_mf")
    assert np.isfinite(library_scores(pipeline, "u7", RATINGS[:0])).all()
    assert (from_lenskit(pipeline)([Query("u7")], ITEMS) == -np.inf).all()


def test_a_scorer_of_ones_own_gets_every_field():
    def near_the_newest(query, items):
        past = query.history_items
        return ItemList(
            items, scores=-abs(items.ids() - past.ids()[past.field("timestamp").argmax()])
        )

    history = rated_by("u7").item_id.tolist()
    ours = from_lenskit(near_the_newest, DATA)([Query("u7", history[:-1])], ITEMS)[0]
    np.testing.assert_array_equal(ours, -abs(ITEMS.item_id - history[-2]))


@pytest.mark.parametrize("name", BY_ID)
def test_a_scorer_that_ignores_the_history_is_given_none(name):
    run = run_of(from_lenskit(trained(name)))
    with pytest.raises(WhyrecError, match=r"by their id.*ItemKNN") as refusal:
        run.explain("u0", top_of(run, "u0")[0], method="history")
    assert ("fold_in=True" in str(refusal.value)) == (name not in ("bias", "popular"))


@pytest.mark.parametrize("name", ["stored_mf", "flex_mf"])
def test_a_fold_in_is_labelled_with_its_agreement(name):
    world.assert_labelled_stand_in(
        from_lenskit(trained(name), fold_in=True),
        lambda user: lenskit.recommend(trained(name), user, n=10).ids(),
    )


def built(scorer, data=DATA, **steps):
    builder = RecPipelineBuilder()
    builder.scorer((READERS | BY_ID)[scorer]())
    for name, step in steps.items():
        getattr(builder, name)(step)
    pipeline = builder.build()
    pipeline.train(data, TrainingOptions(rng=0))
    return pipeline


def one_of_each_digit(items: ItemList) -> ItemList:
    _, firsts = np.unique(items.ids() % 10, return_index=True)
    return items[np.sort(firsts)]


@cache
def fair_pipeline():
    builder = DatasetBuilder(from_interactions_df(RATINGS))
    builder.add_scalar_attribute("item", "protected", ITEM_IDS, np.array(ITEM_IDS) % 5 == 0)
    return built("ease", builder.build(), reranker=FAIRReranker(n=8, p=0.7))


def library_list(pipeline, user, without=(), n=None):
    ratings = rated_by(user, without).sort_values("item_id")[["item_id", "rating"]]
    query = RecQuery(user_id=user, history_items=ItemList.from_df(ratings))
    return lenskit.recommend(pipeline, query, n).ids().tolist()


WHOLE = {
    "fair": fair_pipeline,
    "both": lambda: built("item_knn", candidate_selector=EvenOnly(), reranker=one_of_each_digit),
    "by_id": lambda: built("popular", reranker=one_of_each_digit),
    "seeded": lambda: built("ease", ranker=SeededRanker()),
}


class SeededRanker(StochasticTopNRanker):
    def __call__(self, items: ItemList, n: int | None = None) -> ItemList:
        return StochasticTopNRanker(rng=0)(items, n=n)


@pytest.mark.parametrize("name", WHOLE)
@pytest.mark.parametrize("n", [None, 8])
def test_a_pipeline_with_steps_of_its_own_runs_whole(name, n):
    pipeline = WHOLE[name]()
    run = run_of(pickle.loads(pickle.dumps(from_lenskit(pipeline, n=n))))
    for user in USERS[:8]:
        assert top_of(run, user, 45) == lenskit.recommend(pipeline, user, n).ids().tolist()


def test_each_component_is_a_stage_that_answers_name():
    pipeline = built("ease", candidate_selector=EvenOnly(), reranker=one_of_each_digit)
    run, shown = run_of(from_lenskit(pipeline)), library_list(pipeline, "u7")
    ranked = lenskit.recommend(pipeline, "u7", component="ranker").ids().tolist()
    assert run.what_if("u7", 45, skip=["reranker"]).item_id.astype(int).tolist() == ranked
    capped = next(item for item in ranked if item not in shown)
    why, place = run.why("u7", capped), ranked.index(capped) + 1
    assert why.trace.stage.tolist() == ["candidate-selector", "scorer", "top-n", "reranker"]
    assert why.stages.causes == ("reranker",) and why.trace["rank"][1] == place
    odd = next(i for i in ITEM_IDS if i % 2 and i not in rated_by("u7").item_id.values)
    assert run.why("u7", odd).stages.causes[0] == "candidate-selector"
    answer = run.explain("u7", shown[0], method="history")
    left = library_list(pipeline, "u7", [edit.before for edit in answer.edits])
    assert answer.verified and shown[0] not in left[:3]


def test_a_reranker_that_shuffles_is_refused_and_a_fold_in_says_that_it_is_left_out():
    with pytest.raises(WhyrecError, match="The stage reranker gives two lists"):
        run_of(from_lenskit(built("ease", reranker=basic.RandomSelector())))
    pipeline = built("stored_mf", reranker=basic.RandomSelector())
    assert from_lenskit(pipeline, fold_in=True).stand_in.endswith("without its RandomSelector.")


def test_the_ratings_and_times_of_a_given_history_reach_the_scorer():
    seen = []

    def scorer(query, items):
        seen.append(query.history_items)
        return ItemList(items, scores=np.sin(items.ids() * len(query.history_items)))

    days = pd.Timestamp("2025-01-01") + pd.to_timedelta(RATINGS.index, "D")
    data = from_interactions_df(RATINGS.assign(timestamp=days.astype("int64") // 10**9))
    rows = RATINGS.assign(timestamp=days)
    run = whyrec.from_frames(rows, ITEMS, recommender=from_lenskit(scorer, data))
    times = pd.to_datetime([1_800_000_000, 1_900_000_000], unit="s")
    history = pd.DataFrame({"item_id": [111, 100], "rating": [0.5, 4], "timestamp": times})
    run.recommend("u7", history=history)
    assert seen[-1].to_df()[["item_id", "rating", "timestamp"]].values.tolist() == [
        [100, 4, 1_900_000_000],
        [111, 0.5, 1_800_000_000],
    ]


def test_a_bare_scorer_needs_the_data_only_for_ratings():
    ease = trained("ease")
    assert top_of(run_of(from_lenskit(ease.component("scorer"))), "u0") == [
        *lenskit.recommend(ease, "u0", n=3).ids()
    ]
    assert not from_lenskit(trained("stored_mf").component("scorer")).reads_history
    for name in ("item_knn", "user_knn", "implicit_mf", "biased_mf"):
        with pytest.raises(WhyrecError, match="give data="):
            from_lenskit(trained(name).component("scorer"))


def test_a_mistake_is_named():
    with pytest.raises(WhyrecError, match="Train it first"):
        from_lenskit(lenskit.topn_pipeline(READERS["ease"]()))
    with pytest.raises(WhyrecError, match="data is a DataFrame"):
        from_lenskit(trained("ease"), RATINGS)
    with pytest.raises(WhyrecError, match="model is a str"):
        from_lenskit("ease")
    with pytest.raises(WhyrecError, match="PopScorer has none"):
        from_lenskit(trained("popular"), fold_in=True)


class EvenOnly(basic.TrainingItemsCandidateSelector):
    def __call__(self, query: QueryInput) -> ItemList:
        items = super().__call__(query)
        return items[items.ids() % 2 == 0]


@pytest.mark.parametrize("scorer", [READERS["implicit_mf"], BY_ID["stored_mf"]])
@pytest.mark.parametrize("selector", [EvenOnly, basic.TrainingItemsCandidateSelector])
@pytest.mark.parametrize("exclude", ["query", None])
def test_the_candidates_are_the_pipelines_own(scorer, selector, exclude):
    builder = RecPipelineBuilder()
    builder.scorer(scorer())
    builder.candidate_selector(selector(exclude=exclude))
    pipeline = builder.build()
    pipeline.train(DATA, TrainingOptions(rng=0))
    run = run_of(from_lenskit(pipeline))
    for user in USERS[:10]:
        assert top_of(run, user, 5) == lenskit.recommend(pipeline, user, n=5).ids().tolist()


def test_a_repeated_item_is_in_the_history_once():
    pipeline, own = trained("ease"), rated_by("u7")
    ours = from_lenskit(pipeline)([Query("u7", [*own.item_id, *own.item_id[:2]])], ITEMS)
    np.testing.assert_allclose(ours[0], library_scores(pipeline, "u7", own), atol=1e-5)


def test_a_blend_of_scorers_runs_whole():
    builder = built("item_knn", reranker=one_of_each_digit).modify()
    inputs = {"query": builder.node("history-lookup"), "items": builder.node("candidates")}
    backup = builder.add_component("backup", basic.BiasScorer(), **inputs)
    blend = builder.add_component(
        "blend", basic.FallbackScorer(), primary=builder.node("scorer"), backup=backup
    )
    builder.connect("ranker", items=blend)
    pipeline = builder.build()
    pipeline.train(DATA)
    run = run_of(from_lenskit(pipeline))
    assert top_of(run, "u7", 45) == lenskit.recommend(pipeline, "u7").ids().tolist()
    assert len(run.recommend(None, history=[])) == 3
