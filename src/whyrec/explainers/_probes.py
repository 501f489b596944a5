"""Find out which halves of a request a recommender reads, and how much each part matters."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from whyrec.core import Edits, Explanation, Query, as_finite, generator, shuffled
from whyrec.explainers._context import Context
from whyrec.explainers._reasons import reads_listing
from whyrec.explainers._trials import Outcome, Trial, run_trials, trial_of
from whyrec.recommenders import Pair

_STRANGERS = 3


class Effect(NamedTuple):
    """Where the item stands after one change. `moves` says whether its rank or score did."""

    cause: str
    rank: int
    score: float
    moves: bool


class Probes:
    def __init__(self, context: Context, pair: Pair) -> None:
        self._context, self._model, self._pair = context, context.model, pair
        limits = pair.score + pair.ranking.tolerance * np.array([-1, 1])
        self._same_score = self._model.to_probability(limits)
        self._same_rank = pair.rank_with(pair.score)

    def _effect(self, cause: str, rank: int, score: float) -> Effect:
        low, high = self._same_score
        if rank == self._same_rank and low <= score <= high:
            # A tie counts against a goal, but nothing has moved here.
            return Effect(cause, self._pair.rank, score, False)
        return Effect(cause, rank, score, True)

    def _measured(self, cause: str, outcome: Outcome) -> Effect:
        rank, ranking = outcome.rank, self._pair.ranking
        if outcome.scores is not None:
            # With no history left all scores may tie, and the item would not really be first.
            order = ranking.rule.order(ranking.items, outcome.scores, len(self._model.items.ids))
            rank = 1 + int(np.flatnonzero(order == self._pair.rank - 1)[0])
        return self._effect(cause, rank, float(self._model.to_probability(outcome.score)))

    def of_edits(self, named: Sequence[tuple[str, Edits]]) -> list[Effect]:
        trials = [trial_of(self._model, self._pair, edits) for _, edits in named]
        outcomes = run_trials(self._model, trials)
        return [self._measured(name, one) for (name, _), one in zip(named, outcomes, strict=True)]

    def of_history(self, result: Explanation) -> list[Effect]:
        """The search has left most items out already. A locked or lone one is tried here."""
        items, history = self._model.items, self._pair.user.history
        known = {items.position(one.item_id): one for one in result.influences}
        effects = [
            self._effect(items.label(item), one.rank_without, one.score_without)
            for item, one in known.items()
        ]
        rest = [item for item in history.tolist() if item not in known]
        trials = [Trial(self._pair, {}, history[history != item]) for item in rest]
        # Not every recommender can score an empty history.
        with suppress(*[Exception] * (len(history) == 1)):
            outcomes = run_trials(self._model, trials)
            effects += map(self._measured, map(items.label, rest), outcomes)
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

    def is_for_everyone(self) -> str | None:
        """For whom else the item is in the top K, if that shows that it is there for everyone."""
        model, own = self._model, self._pair.user
        others = (u for u in model.histories.all_user_ids[:50] if u != own.id)
        strangers = [model.user(u) for u in shuffled(others, "strangers")[:_STRANGERS]]
        if not model.declares.reads_history:
            stays = self._stays([stranger.query for stranger in strangers])
            return "other users" if len(stays) and stays.all() else None
        asking = (strangers or [own]) * _STRANGERS
        queries = [
            model.query(*both) for both in zip(asking, self._random_histories(), strict=False)
        ]
        found = ["random histories"] if 2 * self._stays(queries).sum() > len(queries) else []
        # Not every recommender can score an empty history.
        with suppress(Exception):
            found = ["an empty history"] * int(self._stays([Query(None, ())])[0]) + found
        return " and for ".join(found) or None

    def _stays(self, queries: Sequence[Query]) -> np.ndarray:
        if not queries:
            return np.zeros(0, bool)
        stay = replace(self._pair.goal, kind="stay")
        return stay.list_gaps(self._lists(queries), self._pair.rank - 1) < 0

    def _lists(self, queries: Sequence[Query]) -> np.ndarray:
        items = self._pair.ranking.items
        return np.stack(list(self._model.score_lists((query, items) for query in queries)))

    def _random_histories(self) -> list[np.ndarray]:
        pair, draw = self._pair, generator("probes", self._context.seed)
        pool = np.delete(np.arange(len(self._model.items.ids)), pair.item)
        length = min(max(len(pair.user.history), 1), max(1, len(pool) // 4))
        return [draw.choice(pool, length, replace=False) for _ in range(_STRANGERS)]
