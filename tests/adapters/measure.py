"""The figures in docs/adapters.md: python tests/adapters/measure.py LIBRARY ratings.csv"""

import sys
import time

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

import whyrec
from whyrec import adapters

# Each yields a function of the adapter's options, and one that gives the library's own top 5.


def implicit_models(ratings):
    from implicit.cpu.als import AlternatingLeastSquares
    from implicit.cpu.bpr import BayesianPersonalizedRanking
    from implicit.cpu.lmf import LogisticMatrixFactorization
    from implicit.nearest_neighbours import BM25Recommender

    (rows, users), (columns, items) = pd.factorize(ratings.user_id), pd.factorize(ratings.item_id)
    matrix, seeded = csr_matrix((ratings.rating, (rows, columns))), {"random_state": 0}
    als = AlternatingLeastSquares(64, regularization=0.05, alpha=2, **seeded)
    bpr = BayesianPersonalizedRanking(64, num_threads=1, **seeded)
    for model in als, BM25Recommender(), bpr, LogisticMatrixFactorization(num_threads=1, **seeded):
        model.fit(matrix, show_progress=False)

        def adapt(model=model, **options):
            return adapters.from_implicit(model, matrix, item_ids=items, user_ids=users, **options)

        def top(user, model=model):
            row = users.get_loc(user)
            return items[model.recommend(row, matrix[row], N=5, recalculate_user=model is als)[0]]

        yield adapt, top


def cornac_models(ratings):
    from cornac import data, models

    train = data.Dataset.from_uir(ratings[["user_id", "item_id", "rating"]].to_records(index=False))
    bpr, knn = models.BPR(k=64, learning_rate=0.01, seed=0), models.ItemKNN(verbose=False, seed=0)
    for model in models.EASE(), knn, bpr, models.MF(seed=0):
        model.fit(train)
        yield (
            lambda model=model, **options: adapters.from_cornac(model, **options),
            lambda user, model=model: model.recommend(user, 5, remove_seen=True, train_set=train),
        )


def lenskit_models(ratings):
    import lenskit
    import torch
    from lenskit import als, data, flexmf, knn, training

    torch.compiler.set_stance("force_eager")
    neighbours = knn.ItemKNNScorer(feedback="implicit", save_nbrs=200)
    for scorer in neighbours, als.ImplicitMFScorer(), flexmf.FlexMFImplicitScorer():
        pipeline = lenskit.topn_pipeline(scorer)
        pipeline.train(data.from_interactions_df(ratings), training.TrainingOptions(rng=0))
        yield (
            lambda pipeline=pipeline, **options: adapters.from_lenskit(pipeline, **options),
            lambda user, pipeline=pipeline: lenskit.recommend(pipeline, user, n=5).ids(),
        )


def main(library, path):
    ratings = pd.read_csv(path).rename(columns={"userId": "user_id", "movieId": "item_id"})
    ratings = ratings[ratings.groupby("item_id").rating.transform("size") >= 5]
    users = np.random.default_rng(0).choice(ratings.user_id.unique(), 20, replace=False).tolist()
    models = {"implicit": implicit_models, "cornac": cornac_models, "lenskit": lenskit_models}
    for adapt, top in models[library](ratings):
        recommender = adapt()
        run = whyrec.from_frames(ratings, recommender=recommender)
        lists = {user: run.recommend(user).item_id.astype(int).tolist() for user in users}
        same = sum(lists[user] == list(top(user)) for user in users)
        print(f"{recommender.__name__}: the same top 5 for {same} of {len(users)}", end=". ")
        if not getattr(recommender, "reads_history", True):
            print(adapt(fold_in=True).stand_in)
            continue
        start = time.perf_counter()
        verified = sum(run.explain(u, lists[u][0], method="history").verified for u in users)
        print(f"{verified} verified, {(time.perf_counter() - start) / len(users):.2f} s a pair")


if __name__ == "__main__":
    main(*sys.argv[1:])
