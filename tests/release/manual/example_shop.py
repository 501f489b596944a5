"""The made-up shop that the examples in whyrec's docstrings use."""

import numpy as np
import pandas as pd

import whyrec

items = pd.DataFrame(
    [
        (1, "Enamel flour tin", "Harbor", 12.0),
        (2, "Glass tea caddy", "Meadow", 7.5),
        (3, "Enamel bread bin", "Harbor", 18.0),
        (4, "Oak chopping board", "Summit", 9.0),
        (5, "Oak serving tray", "Summit", 14.0),
        (6, "Cotton tea towel", "Juniper", 4.5),
    ],
    columns=["item_id", "title", "brand", "price"],
)
interactions = pd.DataFrame({"user_id": ["ann", "ann", "bob"], "item_id": [1, 2, 4]})
material = dict(zip(items.item_id, items.title.str.split().str[0], strict=True))


def same_material(queries, rows):
    """A point for each past item of the same material, and a little for being cheap."""
    scores = np.zeros((len(queries), 1)) - rows.price.to_numpy() / 100
    for row, query in zip(scores, queries, strict=True):
        for item_id in query.history:
            row += rows.title.str.contains(material[item_id], case=False).to_numpy()
    return scores


run = whyrec.from_frames(interactions, items, recommender=same_material, top_k=2)


def case_of(run, user_id, item_id):
    """The `Case` that an explainer would be given."""
    seen = []
    run.explain(user_id, item_id, method=seen.append)
    return seen[0]


case = case_of(run, "ann", 3)
