"""The paper's genetic search (Eq. 4): a gene a word, off where the word is removed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from whyrec.core import Proposal
from whyrec.paper.methods._descent import batch_arrays
from whyrec.runtime import Settings
from whyrec.search import Batch, Case

# The ones in each byte. NumPy 1, which pandas 2.2.0 needs, has no bitwise_count.
_ONES = np.array([byte.bit_count() for byte in range(256)], np.uint8)


class GeneticSettings(Settings):
    population: int = Field(200, ge=2)
    alpha: float = Field(1.0, gt=0)
    score_weight: float = Field(10, gt=0)
    beta: float = Field(10, ge=0)
    gene_on: float = Field(0.9, ge=0, le=1)
    crossover: float = Field(0.99, ge=0, le=1)
    mutation: float = Field(0.1, ge=0, le=1)
    mutated_population: float = Field(0.5, ge=0, le=1)
    mutated_genes: float = Field(0.1, ge=0, le=1)
    good_fitness: float = 1.0
    generations: int = Field(10, ge=1)
    max_generations: int = Field(50, ge=1)


def fitness(gap: Any, kept_share: Any, settings: GeneticSettings) -> Any:
    """Eq. 4, where `gap` is the score less the margin."""
    count_score = np.where(gap > 0, 0.5 * (1 - kept_share), settings.beta * kept_share)
    # Scores that are not probabilities could otherwise make the divisor negative.
    return 1 / (settings.score_weight * np.maximum(settings.alpha + gap, 0.01)) + count_score


def search(batch: Batch, settings: GeneticSettings) -> list[Proposal]:
    proposals = [Proposal() for _ in batch]
    width = batch[0].vectors.head.width
    lengths = [len(case.allowed.words) for case in batch]
    at_once = max(1, batch.memory_mb * 2**20 // (12 * width * settings.population))
    for members in batch.groups(lengths, 8 * settings.population + 4 * width):
        for start in range(0, len(members), at_once):
            group = members[start : start + at_once]
            found = _Populations([batch[n] for n in group], settings).evolve()
            for n, proposal in zip(group, found, strict=True):
                proposals[n] = proposal
    return proposals


class _Populations:
    """A population a pair. A chromosome holds its genes that are off, packed in 64-bit words."""

    def __init__(self, cases: Sequence[Case], settings: GeneticSettings) -> None:
        self.settings, self.head = settings, cases[0].vectors.head
        self.states, self.margins, self.goals = batch_arrays(cases)
        self.items = [case.vectors.item for case in cases]
        self.allowed = [case.allowed for case in cases]
        self.draws = [case.rng for case in cases]
        self.genes = np.array([len(allowed.removable) for allowed in self.allowed])
        self.length = -(-int(self.genes.max()) // 64)
        self.seen_keys = np.array([np.iinfo(np.uint64).max], np.uint64)
        self.seen_scores = np.zeros(1)
        self.calls = np.zeros(len(cases), int)

    def evolve(self) -> list[Proposal]:
        settings, count = self.settings, len(self.items)
        goal, margin = self.goals, self.head.to_probability(self.margins)
        words = np.array([len(allowed.words) for allowed in self.allowed])
        limit = np.array([allowed.max_removals + 1 for allowed in self.allowed])
        best = np.zeros((count, self.length), np.uint64)
        best_fitness = np.zeros(count)
        live, off = np.arange(count), self._first_generation()
        for generation in range(1, max(settings.max_generations, settings.generations) + 1):
            logits = self._scores(live, off)
            sizes = _ONES[off.view(np.uint8)].sum(2, dtype=int)
            crossing = np.where((logits < goal[live, None]) & (sizes > 0), sizes, 10**9)
            winner = crossing.argmin(1)
            rows = np.flatnonzero(crossing.min(1) < limit[live])
            best[live[rows]], limit[live[rows]] = off[rows, winner[rows]], sizes[rows, winner[rows]]
            gap = self.head.to_probability(logits) - margin[live, None]
            fit = fitness(gap, 1 - sizes / words[live, None], settings)
            best_fitness[live] = np.maximum(best_fitness[live], fit.max(1))
            done = (generation >= settings.generations) & (
                best_fitness[live] > settings.good_fitness
            )
            # One edit cannot be beaten, so stopping there changes no answer.
            going = ~done & (limit[live] > 1)
            if not going.any():
                break
            live = live[going]
            off = self._breed(live, off[going], fit[going])
        return [
            Proposal(
                allowed.removals(allowed.removable[np.flatnonzero(_bits(row))]), calls=int(calls)
            )
            for allowed, row, calls in zip(self.allowed, best, self.calls, strict=True)
        ]

    def _first_generation(self) -> np.ndarray:
        size = self.settings.population
        off = np.zeros((len(self.items), size, 8 * self.length), np.uint8)
        for rows, draw, genes in zip(off, self.draws, self.genes, strict=True):
            bits = draw.random((size, genes), np.float32) >= self.settings.gene_on
            rows[:, : -(-genes // 8)] = np.packbits(bits, axis=1, bitorder="little")
        return off.view(np.uint64)

    def _scores(self, live: np.ndarray, off: np.ndarray) -> np.ndarray:
        """Each chromosome's logit. One that a pair has met before is not scored again."""
        keys = _mix(np.broadcast_to(live[:, None].astype(np.uint64) + np.uint64(1), off.shape[:2]))
        for column in range(self.length):
            keys = _mix(keys ^ off[:, :, column])
        distinct, first, inverse = np.unique(keys.ravel(), return_index=True, return_inverse=True)
        places = np.searchsorted(self.seen_keys, distinct)
        new = np.flatnonzero(self.seen_keys[places] != distinct)
        scores = self.seen_scores[places]
        if len(new):
            by_pair = new[np.argsort(first[new])]
            scores[by_pair] = self._compute(live, off, first[by_pair])
            self.seen_keys = np.insert(self.seen_keys, places[new], distinct[new])
            self.seen_scores = np.insert(self.seen_scores, places[new], scores[new])
        return scores[inverse].reshape(off.shape[:2])

    def _compute(self, live: np.ndarray, off: np.ndarray, flat: np.ndarray) -> np.ndarray:
        owners = live[flat // off.shape[1]]
        removed = _bits(off.reshape(-1, self.length)[flat])
        projected = np.empty((len(flat), self.head.width), np.float32)
        numbers, starts, counts = np.unique(owners, return_index=True, return_counts=True)
        for n, start, count in zip(numbers, starts, counts, strict=True):
            weights = np.ones((count, len(self.allowed[n].words)), np.float32)
            weights[:, self.allowed[n].removable] = (
                1 - removed[start : start + count, : self.genes[n]]
            )
            projected[start : start + count] = self.items[n].weighted(weights)
        self.calls[numbers] += counts
        blocks = [slice(start, start + 1024) for start in range(0, len(flat), 1024)]
        return np.concatenate(
            [self.head.logits(self.states[owners[b]], projected[b]) for b in blocks]
        )

    def _breed(self, live: np.ndarray, off: np.ndarray, fit: np.ndarray) -> np.ndarray:
        settings, (count, size) = self.settings, fit.shape
        half, genes, rows = size // 2, self.genes[live, None], np.arange(count)[:, None]
        pick, cross, mutate, flips = np.stack(
            [self.draws[n].random((4, size)) for n in live], axis=1
        )

        wheel = fit.cumsum(1)
        wheel /= wheel[:, -1:]
        parents = np.stack([np.searchsorted(*row) for row in zip(wheel, pick, strict=True)])
        off = off[rows, parents]

        point = 1 + (cross[:, :half] * (genes - 1)).astype(int)
        point[cross[:, half : 2 * half] >= settings.crossover] = 0
        low = (point[:, :, None] - 64 * np.arange(self.length)).clip(0, 64).astype(np.uint64)
        swapped = (off[:, :half] ^ off[:, half : 2 * half]) & ((np.uint64(1) << low) - np.uint64(1))
        off[:, :half] ^= swapped
        off[:, half : 2 * half] ^= swapped

        mutant = mutate < settings.mutation
        mutant &= mutant.cumsum(1) <= settings.mutated_population * size
        most = np.maximum(1, (settings.mutated_genes * genes).astype(int))
        changes = mutant * (1 + (flips * most).astype(int))
        owner, member = np.divmod(np.repeat(np.arange(count * size), changes.ravel()), size)
        spots = [self.draws[n].random(total) for n, total in zip(live, changes.sum(1), strict=True)]
        word, bit = np.divmod((np.concatenate(spots) * genes[owner, 0]).astype(int), 64)
        np.bitwise_xor.at(off, (owner, member, word), np.uint64(1) << bit.astype(np.uint64))
        return off


def _bits(packed: np.ndarray) -> np.ndarray:
    return np.unpackbits(np.ascontiguousarray(packed).view(np.uint8), axis=-1, bitorder="little")


def _mix(keys: np.ndarray) -> np.ndarray:
    """Scrambles 64-bit keys one to one, so that two chromosomes hardly ever share a key."""
    keys = (keys ^ (keys >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return (keys ^ (keys >> np.uint64(29))) * np.uint64(0xD1342543DE82EF95)
