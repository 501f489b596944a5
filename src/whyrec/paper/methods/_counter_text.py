"""CountERText: Eq. 3 without its L2 term, on the weights of a weighted mean of words."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from whyrec.core import Proposal
from whyrec.paper.methods._descent import (
    STALLED,
    DescentSettings,
    Relaxation,
    along,
    combine,
    descend,
    random_shares,
)
from whyrec.ranking import padded
from whyrec.runtime import added
from whyrec.search import Batch, Case


class CounterTextSettings(DescentSettings):
    gamma: float = Field(0.7, ge=0)
    threshold: float = Field(0.3, gt=0, lt=1)
    start: Literal["original", "random"] = added("original")


class WordWeights(Relaxation):
    """Minimises gamma * sum(1 - w) + the hinge, for weights w in [0, 1]."""

    def __init__(self, cases: Sequence[Case], settings: CounterTextSettings) -> None:
        self.settings = settings
        items = [case.vectors.item for case in cases]
        self.words = padded([item.words for item in items])
        self.rest = np.stack([item.rest for item in items])
        fields = np.unique(np.concatenate([item.fields for item in items]))
        self.member = (
            padded([item.fields[:, None] == fields for item in items]).swapaxes(1, 2).copy()
        )
        self.weights = np.ones(self.words.shape[:2], np.float32)
        self.free = np.zeros_like(self.weights)
        for row, case in zip(self.free, cases, strict=True):
            row[case.allowed.removable] = 1
        if settings.start == "random":
            self.weights -= self.free * random_shares(cases, [len(item.words) for item in items])
        self.first = self.weights

    def position(self) -> np.ndarray:
        self.inverse = _inverse_totals(self.member, self.weights)
        return self.rest + combine(self.weights * self.inverse, self.words)

    def descend(self, gradient: np.ndarray) -> None:
        # Raising a weight moves its field's mean towards that word.
        pull = along(self.words, gradient)
        mean_pull = _field_sums(self.member, pull * self.weights * self.inverse)
        slope = (pull - mean_pull) * self.inverse - self.settings.gamma
        self.weights = (self.weights - self.settings.learning_rate * slope * self.free).clip(0, 1)

    def choice(self) -> np.ndarray:
        return self.weights < self.settings.threshold

    def place(self, rows: np.ndarray, choice: np.ndarray) -> np.ndarray:
        kept = (~choice).astype(np.float32)
        shares = kept * _inverse_totals(self.member[rows], kept)
        return self.rest[rows] + combine(shares, self.words[rows])

    def travel(self) -> np.ndarray:
        return np.abs(self.weights - self.first)


def _field_sums(member: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each word, the sum over its field."""
    return np.einsum("bf,bfw->bw", np.einsum("bfw,bw->bf", member, values), member)


def _inverse_totals(member: np.ndarray, weights: np.ndarray) -> np.ndarray:
    totals = _field_sums(member, weights)
    return (totals > 1e-6) / np.maximum(totals, 1e-6)


def search(batch: Batch, settings: CounterTextSettings) -> list[Proposal]:
    proposals = [Proposal() for _ in batch]
    lengths = [len(case.allowed.words) for case in batch]
    for group in batch.groups(lengths, 12 * batch[0].vectors.head.width):
        cases = [batch[n] for n in group]
        limits = [case.allowed.max_removals for case in cases]
        best, calls = descend(cases, WordWeights(cases, settings), settings, limits)
        for n, choice, spent in zip(group, best, calls, strict=True):
            edits = () if choice is None else batch[n].allowed.removals(np.flatnonzero(choice))
            proposals[n] = Proposal(edits, STALLED, int(spent))
    return proposals
