"""How far one cause alone moves an item."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from whyrec.ranking import Model, Pair, Request, ask


class CauseInfluence(NamedTuple):
    """Where the item stands without one cause. `moves` says whether its own score changed."""

    cause: str
    rank: int | None
    score: float
    moves: bool

    @property
    def depth(self) -> float:
        """The rank, with an item that is not listed below all others."""
        return self.rank or math.inf


class Influences:
    """Measures and orders the influences on one pair. Scores are as results show them."""

    def __init__(self, model: Model, pair: Pair) -> None:
        self._model, self._pair = model, pair
        scores = pair.score + pair.ranking.tolerance * np.array([-1, 0, 1])
        self._low, self._own, self._high = model.to_probability(scores)

    def known(self, cause: str, rank: int | None, score: float) -> CauseInfluence:
        return CauseInfluence(cause, rank, score, not self._low <= score <= self._high)

    def measured(self, causes: Sequence[str], requests: Iterable[Request]) -> list[CauseInfluence]:
        shown = self._model.to_probability
        both = zip(causes, ask(self._model, requests), strict=True)
        return [self.known(cause, one.rank, float(shown(one.score))) for cause, one in both]

    def strongest(self, influences: Sequence[CauseInfluence]) -> list[CauseInfluence]:
        """Those whose loss moves the item's own score towards the goal, the strongest first."""
        sign = 1 if self._pair.goal.kind == "leave" else -1
        helping = [one for one in influences if one.moves and sign * one.score < sign * self._own]
        return sorted(helping, key=lambda one: (-sign * one.depth, sign * one.score, one.cause))
