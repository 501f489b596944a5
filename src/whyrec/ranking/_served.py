"""Holds whyrec's lists to those that people were really shown."""

from collections.abc import Callable
from functools import cache
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError, shuffled
from whyrec.data import ColumnSettings
from whyrec.ranking._lists import ListRule
from whyrec.ranking._model import Model

_USERS, _EXAMPLES = 100, 3
# A few lists differ in any live system, through stock and timing. Answers about those say so.
_MOST_DIFFERING = 0.1


def hold_to_served(model: Model, served: pd.DataFrame, columns: ColumnSettings, seed: int) -> None:
    """Refuse a model whose lists are not the served ones, for a seeded sample of users."""
    lists = _lists(model, served, columns)

    @cache
    def ours_if_different(user_id: str) -> list[int] | None:
        theirs = lists[user_id]
        ranking = ListRule("catalogue", len(theirs), seed).rank(model, user_id)
        scores = np.full(len(model.items.ids), -np.inf)
        scores[ranking.listed] = ranking.listed_scores
        ours = ranking.served()
        # Tied items may come in any order.
        is_same = len(ours) == len(theirs) and np.allclose(
            scores[ours], scores[theirs], 0, ranking.tolerance
        )
        return None if is_same else ours

    sample = shuffled(lists, "served", seed)[:_USERS]
    differing = {u: ours for u in sample if (ours := ours_if_different(u)) is not None}
    if len(differing) > _MOST_DIFFERING * len(sample):
        examples = (
            _example(model, u, lists[u], differing[u]) for u in islice(differing, _EXAMPLES)
        )
        raise WhyrecError(
            f"For {len(differing)} of {len(sample)} users, whyrec's list is not the one that was"
            f" served. {' '.join(examples)} {_likely_cause(model, lists, differing)}"
        )

    def differs(user_id: str) -> str | None:
        if user_id not in lists or (ours := ours_if_different(user_id)) is None:
            return None
        example = _example(model, user_id, lists[user_id], ours)
        return f"This list differs from the one that was served. {example}"

    model.differs_from_served = differs


def _lists(model: Model, served: Any, columns: ColumnSettings) -> dict[str, list[int]]:
    if not isinstance(served, pd.DataFrame) or served.empty:
        raise WhyrecError("served should be a frame with rows of user_id, item_id and rank.")
    served = served.rename(columns={columns.user_id: "user_id", columns.item_id: "item_id"})
    if missing := [name for name in ("user_id", "item_id", "rank") if name not in served]:
        raise WhyrecError(f"served has no {missing[0]} column. Give user_id, item_id and rank.")
    if served["rank"].dtype.kind not in "iuf" or served.duplicated(["user_id", "rank"]).any():
        raise WhyrecError("served needs one number in rank for each place. Keep one list a user.")
    lists: dict[str, list[int]] = {}
    rows = served.sort_values("rank")
    try:
        for user_id, item_id in zip(rows.user_id.tolist(), rows.item_id.tolist(), strict=True):
            known = model.histories.find(user_id) or model.user(user_id).id or ""
            lists.setdefault(known, []).append(model.items.position(item_id))
    except WhyrecError as error:
        raise WhyrecError(
            f"served: {str(error).partition(':')[0]}. Add it to the run, or drop its lists."
        ) from None
    return lists


def _example(model: Model, user_id: str, theirs: list[int], ours: list[int]) -> str:
    at = next(n for n, both in enumerate(zip_longest(theirs, ours)) if both[0] != both[1])
    shown, own = (
        model.items.ids[items[at]] if at < len(items) else "nothing" for items in (theirs, ours)
    )
    return f"At #{at + 1}, {user_id} was shown {shown} where whyrec has {own}."


def _likely_cause(
    model: Model, lists: dict[str, list[int]], differing: dict[str, list[int]]
) -> str:
    def share(test: Callable[[str, list[int]], Any]) -> float:
        return float(np.mean([bool(test(user_id, ours)) for user_id, ours in differing.items()]))

    def has_seen(user_id: str, items: list[int]) -> bool:
        return bool(np.isin(items, model.user(user_id).history).any())

    if model.declares.exclude_seen and share(lambda u, _: has_seen(u, lists[u])) > 0.5:
        return (
            "They were shown items that they have seen. If the system offers items again, set"
            " exclude_seen=False. If they chose those later, give the older data that it had."
        )
    if (
        not model.declares.exclude_seen
        and share(lambda u, ours: has_seen(u, ours) > has_seen(u, lists[u])) > 0.5
    ):
        return "whyrec's lists hold seen items, which the served ones lack. Filter those out."
    if share(lambda u, ours: _keeps_order(lists[u], ours)) > 0.5:
        return (
            "The order agrees, but items are left out or put in, so a rule is probably missing,"
            " such as stock, a cap or a boost. Give the system with its rules as whyrec.Stages."
        )
    return (
        "The order itself differs. The model or the data may be older or newer than what served"
        " those lists, or a rule that reorders is missing."
    )


def _keeps_order(theirs: list[int], ours: list[int]) -> bool:
    shared = [item for item in theirs if item in ours]
    return bool(shared) and shared == [item for item in ours if item in theirs]
