"""The verifier's test that some history items, alone, keep an item in the top K."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from whyrec.core import as_finite
from whyrec.ranking import LeftOut, Model, Outcome, Pair, Request, ask


def without_history(model: Model, pair: Pair) -> Outcome | None:
    """None if the recommender cannot score an empty history. Not every one can."""
    request, shared = Request(pair, pair.user.only([])), pair.ranking.shared
    if "without history" not in shared:
        shared["without history"] = None
        with suppress(Exception):
            shared["without history"] = next(ask(model, [request], plainly=True)).contender_scores
    scores = shared["without history"]
    return None if scores is None else Outcome(request, float(scores[pair.rank - 1]), scores)


def stays_without_history(model: Model, pair: Pair) -> bool:
    outcome = without_history(model, pair)
    return outcome is not None and outcome.gap_to_stay < 0


def moves_any_score(before: np.ndarray, after: Any, tolerance: float) -> bool:
    # The best rivals are nearly always enough to show it.
    parts = (slice(64), slice(None))
    return any((abs(as_finite(after[p]) - as_finite(before[p])) > tolerance).any() for p in parts)


class SufficientCheck:
    """Each item must be needed. It must also be a cause, or move a score in the real history.

    An item that is too old for the model to read does neither.
    """

    def __init__(
        self, model: Model, pair: Pair, item_ids: Sequence[str], left_out: LeftOut | None
    ) -> None:
        self._model, self._pair, self._item_ids = model, pair, tuple(item_ids)
        self._items = [model.items.positions[item_id] for item_id in item_ids]
        rows = zip(left_out.items.tolist(), left_out.table, strict=True) if left_out else ()
        self._measured = (
            {item: row for item, row in rows if item in self._items} if item_ids else {}
        )
        self._unmeasured = [item for item in self._items if item not in self._measured]

    def requests(self) -> list[Request]:
        if not self._items:
            return []
        user = self._pair.user
        alone = user.only(self._items)
        smaller = [alone.without([item]) for item in self._items if len(self._items) > 1]
        left_out = [user.without([item]) for item in self._unmeasured if len(user.items) > 1]
        return [Request(self._pair, one) for one in (alone, *left_out, *smaller)]

    def confirmed(
        self, outcomes: Sequence[Outcome], causes: Collection[str], drift: float
    ) -> tuple[str, ...]:
        """The ids if they pass, given the `outcomes` of `requests`, and else none."""
        pair = self._pair
        if not self._items or len(self._items) == len(pair.user.items):
            return ()
        alone, *others = outcomes
        without = self._measured | {
            item: one.scores for item, one in zip(self._unmeasured, others, strict=False)
        }
        each_matters = all(
            item_id in causes
            or moves_any_score(pair.ranking.scores, without[item], pair.goal.tolerance)
            for item_id, item in zip(self._item_ids, self._items, strict=True)
        )
        each_is_needed = not any(one.gap_to_stay < 0 for one in others[len(self._unmeasured) :])
        holds = alone.gap_to_stay + 2 * drift < 0 and each_matters and each_is_needed
        return self._item_ids if holds and not stays_without_history(self._model, pair) else ()
