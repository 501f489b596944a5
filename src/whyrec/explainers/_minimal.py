"""`minimal`: the fewest edits that are verified.

Each pair's search is a generator that asks for real scores. The driver gathers every pair's
requests, so encoding is batched while each search stays sequential and deterministic.
"""

import math
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypeVar

import numpy as np
from pydantic import Field

from whyrec.explainers._context import Context
from whyrec.explainers._edits import WORD_KINDS, Edit, Edits, slot
from whyrec.explainers._explanation import Proposal
from whyrec.explainers._guide import Guide, VectorGuide
from whyrec.features import is_readable
from whyrec.recommenders import Pair, VectorRanker
from whyrec.runtime import Settings

Result = TypeVar("Result")
_LONGEST_PLAN = 40


class MinimalSettings(Settings):
    budget: int = Field(400, ge=1, description="Edited items scored a pair")
    exhaustive_words: int = Field(7, ge=0, le=16)
    width: int = Field(2, ge=1)
    replace_above: int = Field(4, ge=0)
    shortlist: int = Field(4, ge=1)
    alternatives: int = Field(0, ge=0)


@dataclass
class _Request:
    """Edit sets to score, or words to find replacements for."""

    sets: Sequence[Edits] = ()
    words: Sequence[int] = ()


Steps = Generator[_Request, Any, Result]


class _OutOfBudget(Exception):
    pass


def search(context: Context, pairs: Sequence[Pair], settings: MinimalSettings) -> list[Proposal]:
    searches = {n: _Search(context, pair, settings).run() for n, pair in enumerate(pairs)}
    answers: dict[int, Any] = dict.fromkeys(searches)
    proposals: dict[int, Proposal] = {}
    while answers:
        requests = {}
        for n, answer in answers.items():
            try:
                requests[n] = searches[n].send(answer)
            except StopIteration as stop:
                proposals[n] = stop.value
        sets = [(pairs[n], edits) for n, request in requests.items() for edits in request.sets]
        words = [(context.editable(pairs[n]), w) for n, r in requests.items() for w in r.words]
        gaps, offers = iter(context.real_gaps(sets)), iter(context.replacements(words))
        answers = {
            n: [next(gaps) for _ in request.sets] or [next(offers) for _ in request.words]
            for n, request in requests.items()
        }
    return [proposals[n] for n in range(len(pairs))]


def _awkward(edits: Iterable[Edit]) -> int:
    return sum(e.kind in WORD_KINDS and not is_readable(e.before or e.after or "") for e in edits)


class _Search:
    def __init__(self, context: Context, pair: Pair, settings: MinimalSettings) -> None:
        self.settings, self.editable = settings, context.editable(pair)
        self.gaps: dict[frozenset[Edit], float] = {frozenset(): float(pair.gap(pair.raw))}
        self.has_vectors = isinstance(context.ranker, VectorRanker)
        self.guide = (VectorGuide if self.has_vectors else Guide)(context, pair, self.gaps)
        self.removals = list(self.editable.removals(self.editable.removable))
        self.plain = [*self.removals, *self.editable.other_edits(), *self.editable.insertions]
        self.replacements: dict[int, list[Edit]] = {}
        self.banned: set[tuple[Any, ...]] = set()
        self.best: Edits = ()
        self.allowance = 0

    def run(self) -> Steps[Proposal]:
        found: list[Edits] = []
        reason = "no allowed edits that were tried cross the margin"
        for _ in range(1 + self.settings.alternatives):
            self.best, self.allowance = (), len(self.gaps) + self.settings.budget
            try:
                yield from self._find()
            except _OutOfBudget:
                reason = "the budget of calls ran out"
            if not self.best:
                break
            found.append(self.best)
            # Without one of its edits, the next explanation is neither this one nor a superset.
            self.banned.add(slot(self.best[0]))
        if not found:
            return Proposal(reason=reason, calls=len(self.gaps) - 1)
        first, *others = sorted(found, key=len)
        return Proposal(first, None, len(self.gaps) - 1, self._proof(first), tuple(others))

    def _find(self) -> Steps[None]:
        settings = self.settings
        is_short = len(self.editable.words) <= settings.exhaustive_words
        plain, removals = self._open(self.plain), self._open(self.removals)
        if len(plain) > len(removals) or not is_short:
            yield from self._greedy(plain)
        if is_short:
            yield from self._subsets(removals, range(1, settings.replace_above + 1))
        if not self.best or len(self.best) > settings.replace_above:
            yield from self._with_replacements(plain)
        if is_short:
            yield from self._subsets(removals, range(1, len(removals) + 1))
        if self.best:
            yield from self._prune(self.best)
            yield from self._soften_numbers()

    def _open(self, edits: Iterable[Edit]) -> list[Edit]:
        return [e for e in edits if slot(e) not in self.banned and self.editable.fits([e])]

    def _measure(self, sets: Sequence[Edits]) -> Steps[np.ndarray]:
        """Real gaps. Every set that crosses is offered as the best."""
        new = list({frozenset(s): s for s in sets if frozenset(s) not in self.gaps}.values())
        room = self.allowance - len(self.gaps)
        if new[:room]:
            gaps = yield _Request(sets=new[:room])
            self.gaps.update(zip(map(frozenset, new), gaps, strict=False))
        for edits in sets:
            crosses = self.gaps.get(frozenset(edits), 0) < 0
            if crosses and (not self.best or _cost(edits) < _cost(self.best)):
                self.best = edits
        if len(new) > room:
            raise _OutOfBudget
        return np.array([self.gaps[frozenset(edits)] for edits in sets])

    def _subsets(self, edits: Sequence[Edit], sizes: range) -> Steps[None]:
        """Encode the subsets themselves, smallest and most promising first."""
        for size in sizes:
            sets = [s for s in combinations(edits, size) if self.editable.fits(s)]
            if not sets or (self.best and size >= len(self.best)):
                return
            guesses = self.guide.set_gaps(sets).round(4)
            order = sorted(range(len(sets)), key=lambda n: (_awkward(sets[n]), guesses[n]))
            start = 0
            while start < len(order):
                chunk = [sets[n] for n in order[start : start + 1 + start // 2]]
                if ((yield from self._measure(chunk)) < 0).any():
                    return
                start += len(chunk)

    def _greedy(self, edits: Sequence[Edit]) -> Steps[None]:
        """Plan on guesses, take a step for real, and plan again from the edited item."""
        unknown = [(edit,) for edit in edits if self.guide.needs_measuring(edit)]
        # Half of what is left stays for the steps that follow.
        yield from self._measure(unknown[: max(1, (self.allowance - len(self.gaps)) // 2)])
        edits = [
            e for e in edits if not self.guide.needs_measuring(e) or frozenset([e]) in self.gaps
        ]
        width = self.settings.width * (1 if self.has_vectors else 4)
        chosen: Edits = ()
        setbacks = 0
        while setbacks < 3 and not (
            self.best and len(chosen) + 1 >= len(self.best) + (len(self.best) > 2)
        ):
            taken = set(map(slot, chosen))
            options = [
                e for e in edits if slot(e) not in taken and self.editable.fits((*chosen, e))
            ]
            if not options:
                return
            guesses = self.guide.next_gaps(chosen, options).round(4)
            gap = self.gaps[frozenset(chosen)]
            order = sorted(
                range(len(options)), key=lambda n: _preference(options[n], guesses[n], gap)
            )
            room = min(_LONGEST_PLAN, self.editable.rules.max_size - len(chosen))
            plan, _ = self.guide.plan(chosen, [options[n] for n in order], room)
            if len(plan) > 4:
                steps = [(*chosen, *plan[: len(plan) // 2])]
            else:
                steps = [(*chosen, options[n]) for n in order[:width]]
            gaps = yield from self._measure(steps[:1])
            if gaps[0] >= 0:
                gaps = yield from self._measure(steps)
            chosen = steps[int(gaps.round(4).argmin())]
            if gaps.min() < 0:
                yield from self._prune(chosen)
                return
            setbacks += gaps.min() >= gap

    def _with_replacements(self, plain: Sequence[Edit]) -> Steps[None]:
        """Add replacements for the words that matter most, and for as many more while it fails."""
        words = [
            n
            for n in self.editable.replaceable
            if slot(self.editable.removals([n])[0]) not in self.banned
        ]
        if not words:
            return
        guesses = self.guide.next_gaps((), self.editable.removals(words)).round(4)
        words = [words[n] for n in np.argsort(guesses, kind="stable")]
        step = self.settings.shortlist
        for end in range(step, min(len(words), 6 * step) + step, step):
            if new := [n for n in words[:end] if n not in self.replacements]:
                offers = yield _Request(words=new)
                self.replacements |= {
                    n: [e for e, _ in o] for n, o in zip(new, offers, strict=True)
                }
            for n in words[:end]:
                yield from self._measure([(edit,) for edit in self.replacements[n]])
                if len(self.best) == 1:
                    return
            yield from self._greedy(
                [*plain, *(e for n in words[:end] for e in self.replacements[n])]
            )
            if self.best:
                return

    def _prune(self, edits: Edits) -> Steps[None]:
        """Drop edits one at a time until each that is left is needed."""
        while len(edits) > 1:
            smaller = list(combinations(edits, len(edits) - 1))
            for n in np.argsort(self.guide.set_gaps(smaller).round(4), kind="stable"):
                if (yield from self._measure([smaller[n]]))[0] < 0:
                    edits = smaller[n]
                    break
            else:
                return

    def _soften_numbers(self) -> Steps[None]:
        """Bisect each shift down to about the least that still works."""
        for name in [edit.field for edit in self.best if edit.kind == "number"]:
            others = tuple(edit for edit in self.best if edit.field != name)
            near = self.editable.listing[name]
            far = next(float(edit.after or 0) for edit in self.best if edit.field == name)
            for _ in range(5):
                if (edit := self.editable.shift(name, (near + far) / 2)) is None:
                    break
                if (yield from self._measure([(*others, edit)]))[0] < 0:
                    self.best, far = (*others, edit), float(edit.after or 0)
                else:
                    near = float(edit.after or 0)
        yield from self._prune(self.best)

    def _proof(self, edits: Edits) -> str | None:
        """Read off the real scores alone, so no guess can enter a claim."""

        def all_fail(pool: Sequence[Edit], sizes: Iterable[int]) -> bool:
            return all(
                math.comb(len(pool), size) < 50_000
                and all(
                    self.gaps.get(frozenset(subset), -1) >= 0
                    for subset in combinations(pool, size)
                    if self.editable.fits(subset)
                )
                for size in sizes
            )

        smaller = range(1, len(edits))
        everything = [*self.plain, *(e for offer in self.replacements.values() for e in offer)]
        # A number can take values that were never tried.
        listed = not self.editable.ranges and len(self.replacements) == len(
            self.editable.replaceable
        )
        if not smaller or (listed and all_fail(everything, smaller)):
            return "smallest"
        if not all_fail(edits, [len(edits) - 1]):
            return None
        return (
            "fewest_removals"
            if self.removals and all_fail(self.removals, smaller)
            else "irreducible"
        )


def _cost(edits: Edits) -> tuple[int, int]:
    return len(edits), _awkward(edits)


def _preference(edit: Edit, guess: float, gap: float) -> tuple[bool, bool, bool, float]:
    """Edits that help before those that don't, readable ones first, then by the guess."""
    return guess >= 0, guess >= gap, bool(_awkward([edit])), guess
