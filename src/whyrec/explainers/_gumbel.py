"""The Gumbel-softmax method (Eq. 5 and 7): replace words, switch categories, shift numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from pydantic import Field

from whyrec.explainers._context import REPLACEMENTS_A_WORD, Context, padded
from whyrec.explainers._descent import DescentSettings, Relaxation, along, combine, descend
from whyrec.explainers._editable import Editable
from whyrec.explainers._edits import Edit, Edits
from whyrec.explainers._explanation import Proposal
from whyrec.recommenders import Pair
from whyrec.runtime import UserCount

OPTIONS = 1 + REPLACEMENTS_A_WORD
_NEVER = -1e4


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


def gumbel_softmax(logits: np.ndarray, noise: np.ndarray, temperature: float) -> np.ndarray:
    """Eq. 5, over the last axis."""
    scaled = (logits + noise) / temperature
    weights = np.exp(scaled - scaled.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


@dataclass
class Menu:
    """One pair's slots. In each, option 0 is the original and moves the item by nothing."""

    editable: Editable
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
        context: Context,
        pairs: Sequence[Pair],
        menus: Sequence[Menu],
        settings: GumbelSettings,
    ) -> None:
        self.settings, self.menus = settings, list(menus)
        self.draws = [context.draw(pair, "gumbel") for pair in pairs]
        width = context.vector_ranker.head.width
        self.start = np.stack([context.projected(pair.item).whole for pair in pairs])
        self.changes = padded([np.reshape(menu.changes, (-1, width)) for menu in menus])
        self.fluency = padded([np.reshape(menu.fluency, (-1, OPTIONS)) for menu in menus])
        self.other_fluency = np.array([menu.other_fluency for menu in menus], np.float32)
        self.logits: np.ndarray = np.full(self.fluency.shape, _NEVER, np.float32)
        self.logits[:, :, 0] = settings.original_logit
        for logits, menu in zip(self.logits, menus, strict=True):
            for slot, edits in zip(logits, menu.edits, strict=False):
                slot[1 : 1 + len(edits)] = 0
        numbers = [_numbers(context, menu.editable) for menu in menus]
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
        # |pi - pi_main|_1 is twice the weight off the original.
        slope[:, :, 0] -= 2 * settings.gamma
        centred = slope - (sample * slope).sum(2, keepdims=True)
        self.logits -= settings.learning_rate / settings.temperature * sample * centred

        rate = settings.number_learning_rate
        shifts = self.shifts - rate * (along(self.units, gradient) + 2 * self.shifts)
        shrunk = np.sign(shifts) * np.maximum(np.abs(shifts) - rate * settings.gamma, 0)
        self.shifts = shrunk.clip(np.minimum(self.low, 0), np.maximum(self.high, 0))

    def choice(self) -> np.ndarray:
        """Each slot's noise-free best option, then each number's shift as it will be written."""
        shifts = np.zeros(self.shifts.shape)
        for row, column in zip(*np.nonzero(np.abs(self.shifts) > 0.1), strict=True):
            editable = self.menus[row].editable
            name = list(editable.ranges)[column]
            if edit := _shift(editable, name, float(self.shifts[row, column])):
                spread = editable.rules.items.tabular.fields[name].spread
                shifts[row, column] = (float(edit.after or 0) - editable.listing[name]) / spread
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

    def edits(self, menu: Menu, choice: np.ndarray) -> Edits:
        options, shifts = np.split(choice, [self.logits.shape[1]])
        chosen = [edits[int(n) - 1] for edits, n in zip(menu.edits, options, strict=False) if n]
        moves = zip(menu.editable.ranges, shifts, strict=False)
        return (*chosen, *filter(None, (_shift(menu.editable, name, s) for name, s in moves if s)))


def _shift(editable: Editable, name: str, spreads: float) -> Edit | None:
    spread = editable.rules.items.tabular.fields[name].spread
    return editable.shift(name, editable.listing[name] + float(spreads) * spread)


def _numbers(context: Context, editable: Editable) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each number's projected move for one standard deviation, and its range in those."""
    values = np.array([editable.listing[name] for name in editable.ranges])
    spreads = np.array([context.items.tabular.fields[name].spread for name in editable.ranges])
    units = context.field_changes(
        editable.listing, list(zip(editable.ranges, values + spreads, strict=True))
    )
    low, high = (np.reshape(list(editable.ranges.values()), (-1, 2)).T - values) / spreads
    return units, low, high


def search(context: Context, pairs: Sequence[Pair], settings: GumbelSettings) -> list[Proposal]:
    """Make candidates for the words that matter most, and for twice as many after a failure."""
    proposals = [Proposal() for _ in pairs]
    orders = [words_by_weight(context, pair) for pair in pairs]
    widest = max(settings.shortlist, settings.max_shortlist)
    size = settings.shortlist or max(map(len, orders))
    waiting = list(range(len(pairs)))
    while waiting:
        lengths = [
            min(size, len(orders[n])) + len(context.editable(pairs[n]).switches) for n in waiting
        ]
        for bucket in context.buckets(lengths, 16 * OPTIONS * context.vector_ranker.head.width):
            group = [waiting[n] for n in bucket]
            batch = [pairs[n] for n in group]
            menus = make_menus(context, batch, [np.sort(orders[n][:size]) for n in group])
            soft = SoftEdits(context, batch, menus, settings)
            limits = [context.rules.max_size] * len(batch)
            best, calls = descend(context, batch, soft, settings, limits)
            for n, menu, choice, spent in zip(group, menus, best, calls, strict=True):
                edits = () if choice is None else soft.edits(menu, choice)
                proposals[n] = Proposal(edits, calls=proposals[n].calls + int(spent))
        waiting = [
            n for n in waiting if not proposals[n].edits and size < min(len(orders[n]), widest)
        ]
        size = min(2 * size, widest)
    return proposals


def words_by_weight(context: Context, pair: Pair) -> np.ndarray:
    """The replaceable words, those whose loss would do most for the goal first."""
    ranker, item = context.vector_ranker, context.projected(pair.item)
    positions = context.editable(pair).replaceable
    if not len(positions):
        return positions
    without = item.whole + item.removal_changes(np.ones(len(item.words), bool))[positions]
    gaps = pair.gap(ranker.head.raw(ranker.states([pair.user_id]), without))
    return positions[np.argsort(gaps.round(4), kind="stable")]


def make_menus(context: Context, pairs: Sequence[Pair], words: Sequence[np.ndarray]) -> list[Menu]:
    ranker = context.vector_ranker
    menus = [Menu(context.editable(pair)) for pair in pairs]
    wanted = [(menu, n) for menu, chosen in zip(menus, words, strict=True) for n in chosen]
    offers = context.replacements([(menu.editable, n) for menu, n in wanted])
    swaps = [
        (menu.editable, e)
        for (menu, _), offer in zip(wanted, offers, strict=True)
        for e, _ in offer
    ]
    vectors = iter(context.replacement_vectors(swaps))
    for (menu, n), offer in zip(wanted, offers, strict=True):
        if offer:
            edits, logits = map(list, zip(*offer, strict=True))
            item = context.projected(menu.editable.item)
            new = np.stack([next(vectors) for _ in offer])
            projected = ranker.head.project(new, ranker.items.columns(edits[0].field))
            menu.add(edits, (projected - item.words[n]) / item.counts[n], logits)
    for pair, menu in zip(pairs, menus, strict=True):
        if menu.edits:
            left_out = len(menu.editable.words) - len(menu.edits)
            menu.other_fluency = left_out * float(np.mean([row[0] for row in menu.fluency]))
        _add_switches(context, pair, menu)
    return menus


def _add_switches(context: Context, pair: Pair, menu: Menu) -> None:
    """A field with more than five other values offers the five that lower the score most."""
    ranker = context.vector_ranker
    for name, edits in menu.editable.switches.items():
        changes = context.field_changes(menu.editable.listing, [(name, e.after) for e in edits])
        best = np.arange(len(edits))
        if len(edits) > REPLACEMENTS_A_WORD:
            moved = context.projected(pair.item).whole + changes
            scores = ranker.head.raw(ranker.states([pair.user_id]), moved)
            best = np.sort(np.argsort(scores.round(4), kind="stable")[:REPLACEMENTS_A_WORD])
        menu.add([edits[n] for n in best], changes[best])
