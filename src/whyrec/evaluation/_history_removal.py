"""Whether an item is still in the top K as ever more of the history is removed."""

import math

import numpy as np

from whyrec.core import Explanation, generator
from whyrec.ranking import Model, Pair

PERCENTS = range(10, 100, 10)


def still_in_top_k(model: Model, pair: Pair, explanation: Explanation) -> list[bool]:
    """For each of `PERCENTS`. A tie stays, and so does one item of the history."""
    order, history = _removal_order(model, pair, explanation), pair.user.history
    counts = (min(math.ceil(len(order) * percent / 100), len(order) - 1) for percent in PERCENTS)
    turn = {item: n for n, item in enumerate(order)}
    turns = np.array([turn.get(item, len(order)) for item in history.tolist()])
    queries = (model.query(pair.user, history[turns >= n]) for n in counts)
    lists = np.stack(list(model.score_lists((query, pair.ranking.items) for query in queries)))
    return (~(pair.goal.list_gaps(lists, pair.rank - 1) < 0)).tolist()


def _removal_order(model: Model, pair: Pair, explanation: Explanation) -> list[int]:
    """The explanation's items, then the rest by their effect on the score, or else at random."""
    effects = sorted(explanation.influences, key=lambda influence: influence.score_without)
    named = [edit.before for edit in explanation.edits if edit.kind == "history" and edit.before]
    known = map(model.items.position, [*named, *(influence.item_id for influence in effects)])
    draw = generator("removal", pair.ranking.rule.seed, pair.user.id, explanation.item_id)
    return list(dict.fromkeys([*known, *draw.permutation(pair.user.items).tolist()]))
