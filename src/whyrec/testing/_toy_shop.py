"""A generated shop small enough to check an explainer on, with no encoder."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from whyrec.api import Run, from_frames
from whyrec.core import Query

_WORDS = (("Small", "Large"), ("Oak", "Wool", "Glass", "Copper"), ("Tray", "Lamp", "Stool"))


def toy_run() -> Run:
    draw, titles = np.random.default_rng(0), [" ".join(words) for words in product(*_WORDS)]
    items = pd.DataFrame({"item_id": range(len(titles)), "title": titles})
    items["brand"] = draw.choice(["Harbor", "Meadow", "Summit"], len(items))
    items["price"] = draw.uniform(5, 50, len(items)).round(2)
    owned = [draw.choice(len(items), 4, replace=False) for _ in range(8)]
    rows = pd.DataFrame({"user_id": np.repeat(range(8), 4), "item_id": np.concatenate(owned)})

    def traits(listings: pd.DataFrame) -> np.ndarray:
        words = [listings.title.str.contains(word) for group in _WORDS for word in group]
        return np.column_stack([*words, listings.brand == "Harbor"]).astype(float)

    known = traits(items)

    def shared_traits(queries: Sequence[Query], listings: pd.DataFrame) -> np.ndarray:
        tastes = np.array([known[list(query.history)].sum(0) for query in queries])
        return tastes @ traits(listings).T - listings.price.to_numpy() / 100

    return from_frames(rows, items, recommender=shared_traits, top_k=3)
