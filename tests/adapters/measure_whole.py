"""The figures in docs/adapters.md: python tests/adapters/measure_whole.py LIBRARY ratings.csv

Each list is compared with the one that the library's own call gives, and each reason is replayed.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd

import whyrec
from whyrec import adapters

USERS, EXPLAINED, K = 40, 2, 10

# Each yields a name, the adapter, and the library's top K for a user who has only some rows.


def lenskit_systems(ratings):
    import lenskit
    from lenskit import als, basic, data, pipeline, reranking, training

    counts = ratings.item_id.value_counts()

    class WellKnown(basic.TrainingItemsCandidateSelector):
        def __call__(self, query: data.QueryInput) -> data.ItemList:
            items = super().__call__(query)
            return items[counts[items.ids()].to_numpy() >= 10]

    dataset = data.DatasetBuilder(data.from_interactions_df(ratings))
    dataset.add_scalar_attribute("item", "protected", counts.index.to_numpy(), counts.values < 40)
    builder = pipeline.RecPipelineBuilder()
    builder.candidate_selector(WellKnown())
    builder.scorer(als.ImplicitMFScorer(embedding_size=16, epochs=3, use_ratings=True))
    builder.reranker(reranking.FAIRReranker(n=K, p=0.6))
    whole = builder.build()
    whole.train(dataset.build(), training.TrainingOptions(rng=0))

    def top(user, rows=None):
        if rows is not None:
            past = data.ItemList.from_df(rows.drop(columns="user_id").sort_values("item_id"))
            user = data.RecQuery(user_id=user, history_items=past)
        return lenskit.recommend(whole, user).ids().tolist()

    yield "LensKit selector, ImplicitMF and FA*IR", adapters.from_lenskit(whole), top


def rectools_systems(ratings):
    from pytorch_lightning import Trainer, seed_everything
    from rectools import dataset, model_selection, models
    from rectools.models import ranking
    from sklearn.ensemble import HistGradientBoostingClassifier

    def events(rows):
        times = pd.to_datetime(rows.timestamp, unit="s")
        return rows[["user_id", "item_id"]].assign(weight=rows.rating, datetime=times)

    def trainer():
        off = ("logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary")
        return Trainer(max_epochs=5, **dict.fromkeys(off, False))

    seed_everything(0)
    whole = dataset.Dataset.construct(events(ratings))
    ids = whole.user_id_map, whole.item_id_map
    tiny = {"n_blocks": 1, "n_factors": 16, "session_max_len": 20, "get_trainer_func": trainer}
    tiny["lr"] = 0.03
    generators = models.SASRecModel(**tiny), models.PopularModel()
    two_stages = ranking.CandidateRankingModel(
        [ranking.CandidateGenerator(model, 30, True, True) for model in generators],
        model_selection.LastNSplitter(5),
        ranking.Reranker(HistGradientBoostingClassifier(max_iter=20, random_state=0)),
        ranking.PerUserNegativeSampler(random_state=0),
    ).fit(whole)
    for model in generators[0], models.BERT4RecModel(**tiny).fit(whole), two_stages:

        def top(user, rows=None, model=model):
            asked = whole
            if rows is not None:
                asked = dataset.Dataset(*ids, dataset.Interactions.from_raw(events(rows), *ids))
            listed = model.recommend([user], asked, K, True, on_unsupported_targets="ignore")
            return listed.item_id.tolist()

        yield f"RecTools {type(model).__name__}", adapters.from_rectools(model, whole), top


def main(library, path):
    warnings.simplefilter("ignore")
    ratings = pd.read_csv(path).rename(columns={"userId": "user_id", "movieId": "item_id"})
    users = np.random.default_rng(0).choice(ratings.user_id.unique(), USERS, replace=False).tolist()
    systems = {"lenskit": lenskit_systems, "rectools": rectools_systems}[library]
    for name, recommender, top in systems(ratings):
        run = whyrec.from_frames(ratings, recommender=recommender, top_k=K)
        lists = {user: run.recommend(user).item_id.astype(int).tolist() for user in users}
        same = sum(lists[user] == top(user) for user in users)
        print(f"{name}: the same top {K} for {same} of {USERS}")
        for user in users[:EXPLAINED]:
            start, item = time.process_time(), lists[user][-1]
            why, own = run.why(user, item), ratings[ratings.user_id == user]
            print(f"{why}\n({len(own)} ratings, {time.process_time() - start:.1f} CPU seconds)")
            if why.history and why.history.verified:
                left = own[~own.item_id.isin([int(edit.before) for edit in why.history.edits])]
                assert left.empty or item not in top(user, left)


if __name__ == "__main__":
    main(*sys.argv[1:])
