"""A small recommender for the generated shop, with a cause planted in each part of a request."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from whyrec.core import Query
from whyrec.sources import material_of


def shop_model(queries: Sequence[Query], items: pd.DataFrame) -> np.ndarray:
    """Things of the materials that they rated 5 stars, the cheapest first.

    Planters rise for users with a garden, and lamps in December. It does not read their age.
    `whyrec run --env demo_profiles` explains it.

    Args:
        queries: Each with a `rating` for each event, a `home` in its profile, and a `month`.
        items: Rows of the generated shop, with `item_id`, `title` and `price`.

    Examples:
        >>> from whyrec.testing import shop_model
        >>> lamp = pd.DataFrame({"item_id": ["B00001"], "title": ["Copper Lamp"], "price": [0]})
        >>> query = whyrec.Query("ann", [], {"rating": []}, {"home": "flat"}, {"month": 12})
        >>> shop_model([query], lamp).tolist()
        [[0.3]]
    """
    materials = np.array([material_of(item_id) for item_id in items.item_id])
    is_planter, is_lamp = (
        items.title.str.contains(name).to_numpy(bool) for name in ("Planter", "Lamp")
    )
    scores = np.zeros((len(queries), 1)) - items.price.fillna(0).to_numpy(float) / 1000
    for row, query in zip(scores, queries, strict=True):
        events = zip(query.history, query.events["rating"], strict=True)
        loved = [material_of(item_id) for item_id, rating in events if rating == 5]
        row += np.isin(materials, loved)
        row += 0.3 * is_planter * (query.profile["home"] == "house with a garden")
        row += 0.3 * is_lamp * (query.context["month"] == 12)
    return scores
