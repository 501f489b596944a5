"""Ratings, quantities, profiles and the context on real data, with models made without whyrec."""

from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

import whyrec
from tests.benchmarks.stack import query_of, run_of
from tests.benchmarks.systems import collaborative_models as models
from tests.benchmarks.systems.rankers import Retail

_READ = 30


def retail(raw, users=None):
    """It needs LightGBM."""
    model = Retail(raw)
    run, everything = run_of(model, model.items, model), np.arange(len(model.index))

    def served(query):
        scores = model.of_query(query, everything)
        scores[model.index.get_indexer(list(query.history))] = -np.inf
        return scores

    same = 0
    for user in list(model.events)[:users]:
        scores, top = served(query_of(model, user)), run.recommend(user).item_id
        same += np.array_equal(scores[model.index.get_indexer(top)], -np.sort(-scores)[: len(top)])
    print(f"  the lists are the model's for {same} of {len(list(model.events)[:users])} users")
    counts, abroad = Counter(), model.users.user_id[model.users.country != "United Kingdom"]
    draw = np.random.default_rng(0)
    for user in [*draw.choice(abroad, _READ // 2), *draw.choice(list(model.events), _READ // 2)]:
        why = run.why(int(user), draw.choice(run.recommend(int(user)).item_id))
        counts.update([why.main], false=0)
        for result in filter(lambda one: one and one.verified, why.reasons.values()):
            scores = served(query_of(model, user, result.edits))
            own = scores[model.number[why.item_id]]
            counts["false"] += not (scores > own).sum() < result.rank_after <= (scores >= own).sum()
        print(why, end="\n\n", flush=True)
    print(f"  {dict(counts)}")


def read_movielens(folder):
    """MovieLens-100k, as the `recbole` wheel holds it."""
    frames = [
        pd.read_csv(Path(folder, f"ml-100k.{part}"), sep="\t") for part in ("inter", "item", "user")
    ]
    rows, items, users = (frame.rename(columns=lambda name: name.split(":")[0]) for frame in frames)
    items = items[["item_id", "movie_title"]].rename(columns={"movie_title": "title"})
    return rows.sort_values("timestamp", kind="stable"), items, users[["user_id", "age"]]


def movielens(raw):
    """EASE on ratings less 3, plus each film's standing among people of that age."""
    rows, items, users = read_movielens(raw)
    matrix = np.zeros((len(users) + 1, len(items) + 1))
    matrix[rows.user_id, rows.item_id] = rows.rating - 3
    inverse = np.linalg.inv(matrix.T @ matrix + 300 * np.eye(len(items) + 1))
    weights = -inverse / inverse.diagonal() + np.eye(len(inverse))
    ages = users.set_index("user_id").age
    by_age = {age: matrix[ages.index[abs(ages - age) <= 4]].mean(0) for age in ages.unique()}

    def scores(history, ratings, age):
        return (np.asarray(ratings) - 3) @ weights[list(history)] + 0.6 * by_age.get(age, 0)

    def recommender(queries, films):
        asked = ((q.history, q.events["rating"], q.profile["age"]) for q in queries)
        return [scores(*one)[films.item_id] for one in asked]

    run, same = whyrec.from_frames(rows, items, users=users, recommender=recommender), 0
    for user, own in rows.groupby("user_id"):
        theirs = scores(own.item_id, own.rating, ages[user])
        theirs[[0, *own.item_id]] = -np.inf
        same += list(run.recommend(user).item_id) == list(map(str, np.argsort(-theirs)[:5]))
    print(f"  the lists are the model's for {same} of {len(users)} users")
    draw, counts = np.random.default_rng(0), Counter()
    for user in draw.choice(users.user_id, _READ).tolist():
        why = run.why(user, draw.choice(run.recommend(user).item_id))
        counts.update([why.main], chose=" chose " in str(why))
        print(why, end="\n\n")
    print(f"  {dict(counts)}")


def over(raw, count=200):
    """Pairs from the top 10 of EASE. Brute force checks each proof on a history of up to 12."""
    frames = models.read_frames(raw)
    model, draw, counts = models.PlainEase(*frames), np.random.default_rng(0), Counter()
    run = whyrec.from_frames(*frames, recommender=model)
    for user in draw.permutation(list(model.histories))[:count]:
        pair = list(run.recommend(user, 10).item_id[sorted(draw.choice(10, 2, replace=False))])
        result, history = run.why(user, pair[0], over=pair[1]).history, model.histories[user]
        above, below = model.index.astype(str).get_indexer(pair)
        counts.update(pairs=1, verified=bool(result and result.verified))
        if result and result.proof == "smallest" and len(history) <= 12:
            kept = [
                k for n in range(1, result.size) for k in combinations(history, len(history) - n)
            ]
            scores = model.scores(kept or [history])
            counts.update(proofs=1, contradicted=bool((scores[:, above] < scores[:, below]).any()))
    print(f"  {dict(counts)}")
