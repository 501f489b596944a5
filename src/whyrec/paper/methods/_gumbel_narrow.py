"""Eq. 5 and 7 on a narrow matrix: each word or category chooses among itself and five others."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from pydantic import Field

from whyrec.causes import REPLACEMENTS_A_WORD, AllowedEdits
from whyrec.core import Edit, Edits
from whyrec.paper.methods._descent import DescentSettings, Relaxation, along, combine
from whyrec.ranking import padded
from whyrec.runtime import UserCount, added
from whyrec.search import Batch, Case

OPTIONS = 1 + REPLACEMENTS_A_WORD
NEVER = -1e4


class GumbelSettings(DescentSettings):
    max_users: UserCount = 20
    temperature: float = Field(2.0, gt=0)
    learning_rate: float = Field(0.5, gt=0)
    beta: float = Field(1000, ge=0)
    gamma: float = Field(1.0, ge=0)
    steps: int = Field(200, ge=1)
    patience: int = Field(0, ge=0)
    original_logit: float = 3.0
    hinge_on: Literal["logit", "score"] = "logit"
    number_learning_rate: float = Field(0.01, gt=0)
    shortlist: int = Field(4, ge=0, description="0 is the paper's way: every word")
    max_shortlist: int = Field(16, ge=1)
    matrix: Literal["narrow", "whole"] = added("narrow")
    min_shift: float = added(0.1, ge=0)


def gumbel_softmax(logits: np.ndarray, noise: np.ndarray, temperature: float) -> np.ndarray:
    """Eq. 5, over the last axis."""
    scaled = (logits + noise) / temperature
    weights = np.exp(scaled - scaled.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def logit_step(sample: np.ndarray, slope: np.ndarray, settings: GumbelSettings) -> np.ndarray:
    """One step of the logits, given the hinge and beta terms' `slope` at their `sample`."""
    # |pi - pi_main|_1 is twice the weight off the original.
    slope[..., 0] -= 2 * settings.gamma
    centred = slope - (sample * slope).sum(-1, keepdims=True)
    return -settings.learning_rate / settings.temperature * sample * centred


@dataclass
class Menu:
    """One pair's slots. In each, option 0 is the original and moves the item by nothing."""

    case: Case
    edits: list[list[Edit]] = field(default_factory=list)
    changes: list[np.ndarray] = field(default_factory=list)
    fluency: list[np.ndarray] = field(default_factory=list)
    # The share of pi . L that words without candidates would add.
    other_fluency: float = 0.0

    def add(self, edits: list[Edit], changes: np.ndarray, logits: Sequence[float] = ()) -> None:
        moves = np.zeros((OPTIONS, changes.shape[1]), np.float32)
        moves[1 : 1 + len(edits)] = changes
        fluency = np.zeros(OPTIONS, np.float32)
        if logits:
            fluency[: 1 + len(logits)] = np.maximum([max(logits), *logits], 0.01)
        self.edits.append(edits)
        self.changes.append(moves)
        self.fluency.append(fluency)


class SoftEdits(Relaxation):
    """Minimises hinge + beta / (pi . L) + gamma |pi - pi_main|_1, plus Eq. 3's for numbers."""

    def __init__(
        self,
        menus: Sequence[Menu],
        settings: GumbelSettings,
    ) -> None:
        self.settings, self.menus = settings, list(menus)
        self._first_menus = list(menus)
        # Copies, so that a second try with a longer shortlist starts from the same seed.
        self.draws = [copy.deepcopy(menu.case.rng) for menu in menus]
        width = menus[0].case.vectors.head.width
        self.start = np.stack([menu.case.vectors.item.whole for menu in menus])
        self.changes = padded([np.reshape(menu.changes, (-1, width)) for menu in menus])
        self.fluency = padded([np.reshape(menu.fluency, (-1, OPTIONS)) for menu in menus])
        self.other_fluency = np.array([menu.other_fluency for menu in menus], np.float32)
        self.logits: np.ndarray = np.full(self.fluency.shape, NEVER, np.float32)
        self.logits[:, :, 0] = settings.original_logit
        for logits, menu in zip(self.logits, menus, strict=True):
            for slot, edits in zip(logits, menu.edits, strict=False):
                slot[1 : 1 + len(edits)] = 0
        numbers = [_numbers(menu.case) for menu in menus]
        self.units, self.low, self.high = (padded(part) for part in zip(*numbers, strict=True))
        self.shifts = np.zeros_like(self.low)

    def keep(self, rows: np.ndarray) -> None:
        super().keep(rows)
        self.menus, self.draws = [self.menus[n] for n in rows], [self.draws[n] for n in rows]

    def position(self) -> np.ndarray:
        noise = np.zeros_like(self.logits)
        for row, draw, menu in zip(noise, self.draws, self.menus, strict=True):
            row[: len(menu.edits)] = draw.gumbel(size=(len(menu.edits), OPTIONS))
        self.sample = gumbel_softmax(self.logits, noise, self.settings.temperature)
        moved = combine(self.sample.reshape(len(noise), -1), self.changes)
        return self.start + moved + combine(self.shifts, self.units)

    def descend(self, gradient: np.ndarray) -> None:
        settings, sample = self.settings, self.sample
        slope = along(self.changes, gradient).reshape(sample.shape)
        fluency = np.maximum((sample * self.fluency).sum((1, 2)) + self.other_fluency, 1e-3)
        slope -= settings.beta * self.fluency / fluency[:, None, None] ** 2
        self.logits += logit_step(sample, slope, settings)

        rate = settings.number_learning_rate
        shifts = self.shifts - rate * (along(self.units, gradient) + 2 * self.shifts)
        shrunk = np.sign(shifts) * np.maximum(np.abs(shifts) - rate * settings.gamma, 0)
        self.shifts = shrunk.clip(np.minimum(self.low, 0), np.maximum(self.high, 0))

    def choice(self) -> np.ndarray:
        """Each slot's noise-free best option, then each number's shift as it will be written."""
        shifts = np.zeros(self.shifts.shape)
        for row, column in zip(
            *np.nonzero(np.abs(self.shifts) > self.settings.min_shift), strict=True
        ):
            allowed = self.menus[row].case.allowed
            name = list(allowed.ranges)[column]
            if edit := _shift(allowed, name, float(self.shifts[row, column])):
                spread = allowed.fields[name].spread
                shifts[row, column] = (float(edit.after or 0) - allowed.listing[name]) / spread
        return np.hstack([self.logits.argmax(2), shifts])

    def place(self, rows: np.ndarray, choice: np.ndarray) -> np.ndarray:
        options, shifts = np.hsplit(choice, [self.logits.shape[1]])
        picks = OPTIONS * np.arange(options.shape[1]) + options.astype(int)
        moved = self.changes[rows[:, None], picks].sum(1)
        return self.start[rows] + moved + combine(shifts, self.units[rows])

    def travel(self) -> np.ndarray:
        return np.hstack(
            [1 - gumbel_softmax(self.logits, np.zeros(1), 1)[:, :, 0], np.abs(self.shifts)]
        )

    def edits(self, pair: int, choice: np.ndarray) -> Edits:
        """`pair` counts among those that the descent began with."""
        menu = self._first_menus[pair]
        options, shifts = np.split(choice, [self.logits.shape[1]])
        chosen = [edits[int(n) - 1] for edits, n in zip(menu.edits, options, strict=False) if n]
        moves = zip(menu.case.allowed.ranges, shifts, strict=False)
        return (
            *chosen,
            *filter(None, (_shift(menu.case.allowed, name, s) for name, s in moves if s)),
        )


def _shift(allowed: AllowedEdits, name: str, spreads: float) -> Edit | None:
    spread = allowed.fields[name].spread
    return allowed.shift(name, allowed.listing[name] + float(spreads) * spread)


def _numbers(case: Case) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each number's projected move for one standard deviation, and its range in those."""
    allowed = case.allowed
    values = np.array([allowed.listing[name] for name in allowed.ranges])
    spreads = np.array([allowed.fields[name].spread for name in allowed.ranges])
    units = case.vectors.field_moves(list(zip(allowed.ranges, values + spreads, strict=True)))
    low, high = (np.reshape(list(allowed.ranges.values()), (-1, 2)).T - values) / spreads
    return units, low, high


def make_menus(batch: Batch, cases: Sequence[Case], words: Sequence[np.ndarray]) -> list[Menu]:
    menus = [Menu(case) for case in cases]
    wanted = [(menu, n) for menu, chosen in zip(menus, words, strict=True) for n in chosen]
    offers = batch.replacements([(menu.case, n) for menu, n in wanted])
    swaps = [
        (menu.case, e) for (menu, _), offer in zip(wanted, offers, strict=True) for e, _ in offer
    ]
    rows = iter(batch.replacement_rows(swaps))
    for (menu, n), offer in zip(wanted, offers, strict=True):
        if offer:
            edits, logits = map(list, zip(*offer, strict=True))
            item, new = menu.case.vectors.item, np.stack([next(rows) for _ in offer])
            menu.add(edits, (new - item.words[n]) / item.counts[n], logits)
    for menu in menus:
        if menu.edits:
            left_out = len(menu.case.allowed.words) - len(menu.edits)
            menu.other_fluency = left_out * float(np.mean([row[0] for row in menu.fluency]))
        _add_switches(menu)
    return menus


def _add_switches(menu: Menu) -> None:
    """A field with more than five other values offers the five that lower the score most."""
    vectors = menu.case.vectors
    for edits in menu.case.allowed.switches.values():
        moves = vectors.moves(edits)
        best = np.arange(len(edits))
        if len(edits) > REPLACEMENTS_A_WORD:
            scores = vectors.head.logits(vectors.state[None], vectors.item.whole + moves)
            best = np.sort(np.argsort(scores.round(4), kind="stable")[:REPLACEMENTS_A_WORD])
        menu.add([edits[n] for n in best], moves[best])
