"""A new kind of cause is one class, and one line that registers it."""

import numpy as np
import pandas as pd

import whyrec
from whyrec.causes import KINDS, Kind
from whyrec.core import Cause


class Order(Kind):
    """The order of a history. Its one cause is taken away by turning the history round."""

    name, subject, edit_kinds = "order", "the order of their history", ("order",)

    @property
    def causes(self):
        return [Cause("their order", (whyrec.Edit("order", "history", "as it was", "reversed"),))]

    def apply(self, request, edits):
        user = request.asker
        return request._replace(user=user.only([]).adding(user.history[::-1]))


def run_of(reads_order):
    def recommender(queries, items):
        lifts = [query.history[-1:] == (1,) or not reads_order for query in queries]
        return np.outer(lifts, items.item_id == 2) + items.item_id.to_numpy() / 10

    rows = pd.DataFrame({"user_id": "ann", "item_id": [0, 1]})
    items = pd.DataFrame({"item_id": range(5)})
    return whyrec.from_frames(rows, items, recommender=recommender, top_k=1)


def test_why_names_a_kind_that_only_its_own_class_knows():
    KINDS.append(Order)
    try:
        why, blind = run_of(True).why("ann", 2), run_of(False).why("ann", 2)
    finally:
        KINDS.remove(Order)
    result = why.reasons["order"]
    assert (result.verified, result.causes, result.proof) == (True, ("their order",), "smallest")
    assert "because of their order: without that it is #3." in str(why).lower()
    assert why.to_dict()["order"]["rank_after"] == 3 and "order" in set(why.influences.kind)
    assert blind.reasons["order"] is None and "order" not in str(blind)
