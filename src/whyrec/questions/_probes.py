"""Find out which halves of a request a recommender reads, and how much each part matters."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from whyrec.causes import Context
from whyrec.core import Edits, Explanation, Query, as_finite, generator, shuffled
from whyrec.ranking import Outcome, Pair, Trial, User, run_trials, trial_of
from whyrec.search import reads_listing
from whyrec.wording import place

_STRANGERS = 3


def usual_method(context: Context, pair: Pair) -> str:
    """The method for what the recommender reads: the listing if it reads that, else the history."""
    declares = context.model.declares
    if not declares.reads_history:
        return "minimal"
    if not declares.reads_listing or len(context.items.table.columns) == 1:
        return "history"
    # A filter may hide that the listing is read, so the best item is tried as well.
    pairs = [pair, *(best for best in pair.ranking.top()[:1] if best.item != pair.item)]
    return "minimal" if any(Probes(context, one).reads_listing() for one in pairs) else "history"


class Effect(NamedTuple):
    """Where the item stands after one change. `moves` says whether its own score did."""

    cause: str
    rank: int | None
    score: float
    moves: bool


class Probes:
    def __init__(self, context: Context, pair: Pair) -> None:
        self._context, self._model, self._pair = context, context.model, pair
        limits = pair.score + pair.ranking.tolerance * np.array([-1, 1])
        self._same_score = self._model.to_probability(limits)

    def _effect(self, cause: str, rank: int | None, score: float) -> Effect:
        low, high = self._same_score
        return Effect(cause, rank, score, not low <= score <= high)

    def _measured(self, cause: str, outcome: Outcome) -> Effect:
        return self._effect(cause, outcome.rank, float(self._model.to_probability(outcome.score)))

    def of_edits(self, named: Sequence[tuple[str, Edits]]) -> list[Effect]:
        trials = [trial_of(self._model, self._pair, edits) for _, edits in named]
        outcomes = run_trials(self._model, trials)
        return [self._measured(name, one) for (name, _), one in zip(named, outcomes, strict=True)]

    def of_history(self, result: Explanation) -> list[Effect]:
        """The search has left most items out already. A locked or lone one is tried here."""
        items, user = self._model.items, self._pair.user
        known = {items.position(one.item_id): one for one in result.influences}
        effects = [
            self._effect(items.cause(item), one.rank_without, one.score_without)
            for item, one in known.items()
        ]
        rest = [item for item in user.items.tolist() if item not in known]
        trials = [Trial(self._pair, {}, user.history[user.history != item]) for item in rest]
        # Not every recommender can score an empty history.
        with suppress(*[Exception] * (len(user.items) == 1)):
            outcomes = run_trials(self._model, trials)
            effects += map(self._measured, map(items.cause, rest), outcomes)
        return effects

    def reads_listing(self) -> bool:
        if self._model.vectors is not None:
            return True
        pair = self._pair
        return pair.ranking.count > 1 and reads_listing(self._context, pair, pair.ranking.tolerance)

    def reads_history(self) -> bool:
        """Whether another history moves any score of the list."""
        ranking = self._pair.ranking
        queries = [self._model.query(ranking.user, other) for other in self._random_histories()]
        changes = as_finite(self._lists(queries)) - as_finite(ranking.scores)
        return bool(
            (np.abs(changes) > ranking.tolerance + 1e-6 * np.abs(as_finite(ranking.scores))).any()
        )

    def for_everyone(self) -> str | None:
        """Who else gets the item, if that shows that it is there for everyone."""
        model, own, top_k = self._model, self._pair.user, self._pair.goal.top_k
        if not model.declares.reads_history:
            strangers = [u for u in self._strangers() if self._pair.item not in u.owned]
            return (
                f"it is also in the top {top_k} for other users"
                if self._all_get(strangers)
                else None
            )
        nobody = User(None, Query(), own.history[:0], own.history[:0], own.history[:0])
        try:
            rank = self._sure_rank(nobody)
        except Exception:
            # Not every recommender can serve a visitor with no history.
            asking = zip(cycle(self._strangers() or [own]), self._random_histories())
            others = [model.with_history(user, history) for user, history in asking]
            return (
                f"it is also in the top {top_k} for random histories"
                if self._all_get(others)
                else None
            )
        return f"a visitor with no history gets it too, at {place(rank)}" if rank else None

    def _strangers(self) -> list[User]:
        others = (u for u in self._model.histories.all_user_ids[:50] if u != self._pair.user.id)
        return [self._model.user(u) for u in shuffled(others, "strangers")[:_STRANGERS]]

    def _all_get(self, users: Sequence[User]) -> bool:
        return bool(users) and all(map(self._sure_rank, users))

    def _sure_rank(self, user: User) -> int | None:
        """The item's rank for another user, if it is in their top K and not by a tie."""
        item = self._pair.item
        pair = self._pair.ranking.for_user(self._model, user, item).pair(item)
        stay = replace(pair.goal, kind="stay")
        return pair.rank if stay.gap(pair.score, pair.margin) < 0 else None

    def _lists(self, queries: Sequence[Query]) -> np.ndarray:
        items = self._pair.ranking.items
        return np.stack(list(self._model.score_lists((query, items) for query in queries)))

    def _random_histories(self) -> list[np.ndarray]:
        pair, draw = self._pair, generator("probes", self._context.seed)
        pool = np.delete(np.arange(len(self._model.items.ids)), pair.item)
        length = min(max(len(pair.user.items), 1), max(1, len(pool) // 4))
        return [draw.choice(pool, length, replace=False) for _ in range(_STRANGERS)]
