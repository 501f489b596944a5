"""Score edited requests for real."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from whyrec.core import Edit
from whyrec.explainers._editing import changed_fields, edited_history
from whyrec.recommenders import Model, Pair


class Trial(NamedTuple):
    """A pair with some fields changed, and with another history unless that is None."""

    pair: Pair
    changes: Mapping[str, Any]
    history: np.ndarray | None


def trial_of(model: Model, pair: Pair, edits: Sequence[Edit]) -> Trial:
    to_listing = [edit for edit in edits if edit.kind != "history"]
    changes = changed_fields(model.items, pair.item, to_listing) if to_listing else {}
    return Trial(pair, changes, edited_history(model.items, pair.user.history, edits))


@dataclass(frozen=True)
class Outcome:
    """`scores` is the whole list's, in its old order, where another history has moved them all."""

    pair: Pair
    score: float
    scores: np.ndarray | None = None

    @property
    def rivals(self) -> np.ndarray:
        return (
            self.pair.rivals if self.scores is None else np.delete(self.scores, self.pair.rank - 1)
        )

    @property
    def margin(self) -> float:
        return (
            self.pair.margin if self.scores is None else float(self.pair.goal.margin(self.rivals))
        )

    @cached_property
    def gap(self) -> float:
        return float(self.pair.goal.gap(self.score, self.margin))

    @property
    def gap_to_stay(self) -> float:
        return float(replace(self.pair.goal, kind="stay").gap(self.score, self.margin))

    @property
    def rank(self) -> int:
        if self.scores is None:
            return self.pair.rank_with(self.score)
        return int(self.pair.goal.rank(self.score, self.rivals))


def run_trials(model: Model, trials: Iterable[Trial], plainly: bool = False) -> Iterator[Outcome]:
    """The candidates stay those of the original request, whatever becomes of the history.

    With `plainly`, the recommender is called on rows of its table, and no shortcut is taken.
    """
    asked = [
        (t, t.pair.user.query if t.history is None else model.query(t.pair.user, t.history))
        for t in trials
    ]
    own = [(trial, query) for trial, query in asked if trial.changes or trial.history is None]
    score = model.score_edited if plainly else model.score_changed
    scores = iter(score([q for _, q in own], [(t.pair.item, t.changes) for t, _ in own]).tolist())
    moved = ((q, t.pair.ranking.items) for t, q in asked if t.history is not None)
    lists = model.score_lists(moved, plainly)
    for (pair, changes, history), _ in asked:
        if history is None:
            yield Outcome(pair, next(scores))
        else:
            listed = next(lists)
            yield Outcome(pair, next(scores) if changes else float(listed[pair.rank - 1]), listed)
