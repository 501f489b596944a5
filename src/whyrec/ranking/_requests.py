"""Score edited requests for real."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from whyrec.causes import changed_fields, edited_history
from whyrec.core import Edit, Goal
from whyrec.ranking._lists import Pair
from whyrec.ranking._model import Model


class Trial(NamedTuple):
    """A pair with some fields changed, and with another history unless that is None."""

    pair: Pair
    changes: Mapping[str, Any]
    history: np.ndarray | None
    adds_items: bool = False


def trial_of(model: Model, pair: Pair, edits: Sequence[Edit]) -> Trial:
    to_listing = [edit for edit in edits if edit.kind != "history"]
    changes = changed_fields(model.items, pair.item, to_listing) if to_listing else {}
    history = edited_history(model.items, pair.user.history, edits)
    return Trial(pair, changes, history, any(e.kind == "history" and e.after for e in edits))


@dataclass(frozen=True)
class Outcome:
    """What a trial gave. `contender_scores` is set where another history has moved them all.

    A goal must be met twice: among the original candidates, so that it is not bought with new
    rivals, and as the edited request is served, where a removed item is a rival again.
    """

    trial: Trial
    score: float
    contender_scores: np.ndarray | None = None

    @property
    def pair(self) -> Pair:
        return self.trial.pair

    @property
    def scores(self) -> np.ndarray | None:
        """Those of the original candidates, in their old order."""
        moved = self.contender_scores
        return None if moved is None else moved[: self.pair.ranking.count]

    @cached_property
    def margin(self) -> float:
        if self.scores is None:
            return self.pair.margin
        return float(self.pair.goal.margin(np.delete(self.scores, self.pair.rank - 1)))

    @cached_property
    def _served_rivals(self) -> tuple[np.ndarray, np.ndarray]:
        """The other items of the list that is served for the edited history, and their scores."""
        assert self.contender_scores is not None and self.trial.history is not None
        ranking = self.pair.ranking
        is_candidate = np.ones(ranking.item_count, bool)
        is_candidate[self.trial.history] = not ranking.follows_history
        is_candidate[self.pair.item] = False
        served = is_candidate[ranking.contenders]
        return ranking.contenders[served], self.contender_scores[served]

    def _gap_to(self, goal: Goal) -> float:
        gap = goal.gap(self.score, self.margin)
        # Removals only add rivals, which cannot bring an item back that has left.
        if self.scores is None or (goal.kind == "leave" and not self.trial.adds_items):
            return float(gap)
        return float(np.fmax(gap, goal.gap(self.score, goal.margin(self._served_rivals[1]))))

    @cached_property
    def gap(self) -> float:
        return self._gap_to(self.pair.goal)

    @property
    def gap_to_stay(self) -> float:
        return self._gap_to(replace(self.pair.goal, kind="stay"))

    @property
    def all_tie(self) -> bool:
        """Whether every item that is served has one score."""
        if self.scores is None or self.score == -np.inf:
            return False
        rivals = self._served_rivals[1]
        distances = np.abs(rivals[rivals > -np.inf] - self.score)
        return bool(len(distances) and distances.max() <= self.pair.goal.tolerance)

    @property
    def rank(self) -> int | None:
        """Where the item is served after the edits, or None if it is not listed."""
        pair = self.pair
        if self.scores is None:
            return pair.shown(pair.rank_with(self.score), self.score)
        ahead = pair.ranking.are_ahead(*self._served_rivals, pair.item, self.score)
        return pair.shown(1 + int(ahead.sum()), self.score)


def without_history(model: Model, pair: Pair) -> Outcome | None:
    """None if the recommender cannot score an empty history. Not every one can."""
    with suppress(Exception):
        return next(run_trials(model, [Trial(pair, {}, pair.user.history[:0])], plainly=True))
    return None


def run_trials(model: Model, trials: Iterable[Trial], plainly: bool = False) -> Iterator[Outcome]:
    """With `plainly`, the recommender is called on rows of its table, and no shortcut is taken."""
    asked = [
        (t, t.pair.user.query if t.history is None else model.query(t.pair.user, t.history))
        for t in trials
    ]
    own = [(trial, query) for trial, query in asked if trial.changes or trial.history is None]
    score = model.score_edited if plainly else model.score_changed
    scores = iter(score([q for _, q in own], [(t.pair.item, t.changes) for t, _ in own]).tolist())
    moved = ((q, t.pair.ranking.contenders) for t, q in asked if t.history is not None)
    lists = model.score_lists(moved, plainly)
    for trial, _ in asked:
        if trial.history is None:
            yield Outcome(trial, next(scores))
        else:
            listed = next(lists)
            own_score = next(scores) if trial.changes else float(listed[trial.pair.rank - 1])
            yield Outcome(trial, own_score, listed)
