"""A sound model, and five faults to plant in it. The tests and the benchmarks share them."""

import numpy as np
import pandas as pd

import whyrec

MATERIALS = ("Oak", "Glass", "Wool", "Copper", "Linen", "Slate")


def generated_shop(seed=0, users=240, items=150):
    """Each user buys mostly one material. Nobody buys the last three items."""
    draw = np.random.default_rng(seed)
    material = np.arange(items) % len(MATERIALS)
    table = pd.DataFrame({"item_id": range(items), "category": np.array(MATERIALS)[material]})
    table["title"] = table.category + " thing " + table.item_id.astype(str)
    rows = []
    for user in range(users):
        chances = (1 + 25 * (material == user % len(MATERIALS))) * (np.arange(items) < items - 3)
        bought = draw.choice(items, draw.integers(1, 14), False, chances / chances.sum())
        rows += [(user, item) for item in bought]
    countries = draw.choice(["UK", "France", "Spain"], users, p=[0.5, 0.3, 0.2])
    people = pd.DataFrame({"user_id": range(users), "country": countries})
    return pd.DataFrame(rows, columns=["user_id", "item_id"]), table, people


def adding(sound, extra):
    """The sound model's scores, plus `extra(query)`, which has a number for each of its items."""

    def recommender(queries, items):
        places = sound.index.get_indexer(items.item_id)
        return sound(queries, items) + np.stack([extra(query)[places] for query in queries])

    recommender.reads_listing = False
    return recommender


def planted(sound, rows, items, people, word):
    """By name, the interactions, the recommender, and the cause that the first finding must name.

    The filter hides the items whose title has the `word`.
    """
    draw, count = np.random.default_rng(1), len(items)
    bias = draw.normal(0, 5, count)
    by_country = {country: draw.normal(0, 5, count) for country in people.country.unique()}
    hidden = np.where(items.title.str.contains(rf"\b{word}\b", na=False), -np.inf, 0)
    first = max(sound.histories.values(), key=lambda history: -abs(len(history) - 10))
    one_history = sound.index[first].tolist()
    steerer = rows.item_id.value_counts().index[0]
    last = rows.drop_duplicates("user_id", keep="last")
    with_steerer = pd.concat([rows, last[draw.random(len(last)) < 0.7].assign(item_id=steerer)])

    def wrong(queries, items):
        return sound([whyrec.Query(query.user_id, one_history) for query in queries], items)

    return {
        "bias": (rows, adding(sound, lambda query: bias), "item bias"),
        "profile": (
            rows,
            adding(sound, lambda query: by_country[query.profile["country"]]),
            "profile: country",
        ),
        "history": (rows, wrong, "history ignored"),
        "filter": (rows, adding(sound, lambda query: hidden), "filtered out"),
        "steering": (
            with_steerer,
            adding(sound, lambda query: bias * (steerer in query.history)),
            f"history: {steerer}",
        ),
    }


def stack(sound, **rules):
    """Ranks what the user lacks by the sound model, applies the `rules`, and serves twenty."""

    def ranker(query, rows):
        scores = sound([query], rows)[0]
        order = np.argsort(-scores, kind="stable")
        return rows.assign(score=scores).iloc[
            order[~rows.item_id.isin(query.history).to_numpy()[order]]
        ]

    return whyrec.Stages(ranker=ranker, **rules, page=lambda query, rows: rows.head(20))
