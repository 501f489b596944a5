"""A text's terms: its names, fixed phrases, measures and other words, each with every occurrence.

Names and phrases come from the catalogue itself: its brands, and the words that keep company.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from whyrec.core import importing
from whyrec.text._lexicon import is_common_word
from whyrec.text._text import sentence_spans
from whyrec.text._units import Unit, are_adjacent, units_of, with_model_number

Key = tuple[str, ...]
# A field, and where in it.
Occurrence = tuple[str, int, int]

# Each pass joins two neighbours, so three reach the longest phrase.
_PASSES, _LONGEST_PHRASE = 3, 5
# By Dice's coefficient: nearly always together, usually together, and often together.
_ALWAYS, _USUALLY, _OFTEN = 0.9, 0.5, 0.25
# Two everyday words need less, since each has many other uses.
_OFTEN_IF_EVERYDAY = 0.15
# The share of a word's uses that must be in a phrase, if the other word is an everyday one.
_DEPENDENT = 0.6
# The log-likelihood ratio that chance passes about once in a hundred tests.
_SIGNIFICANT = 6.6
_LEAST_COUNT = 3


@dataclass
class Term:
    """`text` is the term as the listing first writes it."""

    key: Key
    text: str
    is_name: bool
    is_measure: bool
    occurrences: list[Occurrence] = field(default_factory=list)


class Terms:
    """Learns names and phrases from `texts`, and finds them and `brands` in any listing."""

    def __init__(self, texts: Iterable[str], brands: Iterable[str]) -> None:
        self._brands = {key for brand in brands if (key := self.key_of(brand))}
        self._brand_starts = {key[:n] for key in self._brands for n in range(1, len(key) + 1)}
        # A sentence that many listings share counts once, or boilerplate would be one phrase.
        distinct = dict.fromkeys(text[a:b] for text in texts for a, b in sentence_spans(text))
        sentences = [(text, self._with_brands(text, units_of(text))) for text in distinct]
        self._counts = Counter(key for _, units in sentences for key in {u.key for u in units})
        self._joins: list[dict[tuple[Key, Key], float]] = []
        for _ in range(_PASSES):
            self._joins.append(self._collocations(sentences))
            sentences = [(s, _joined(s, units, self._joins[-1])) for s, units in sentences]
        self._firm = {
            a + b for joins in self._joins for (a, b), dice in joins.items() if dice >= _USUALLY
        }

    @staticmethod
    def key_of(text: str) -> Key:
        return tuple(part for unit in units_of(text) if not unit.is_filler for part in unit.key)

    def _with_brands(self, sentence: str, units: list[Unit]) -> list[Unit]:
        fillers = [unit for unit in units if unit.is_filler]
        units = [unit for unit in units if not unit.is_filler]
        result, first = [], 0
        while first < len(units):
            key, last, best = units[first].key, first, (units[first].key, first)
            while key in self._brand_starts and last + 1 < len(units):
                if units[last + 1].start - units[last].end > len(" of the "):
                    break
                last += 1
                key += units[last].key
                best = (key, last) if key in self._brands else best
            result.append(units[first]._replace(end=units[best[1]].end, key=best[0]))
            first = best[1] + 1
        starts = [unit.start for unit in result]
        before = ((f, bisect_left(starts, f.start)) for f in fillers)
        apart = (f for f, count in before if not count or result[count - 1].end <= f.start)
        return sorted([*result, *apart])

    def _collocations(
        self, sentences: Sequence[tuple[str, list[Unit]]]
    ) -> dict[tuple[Key, Key], float]:
        """The neighbours that belong together, each with Dice's coefficient over sentences."""
        with importing:
            from nltk.metrics import BigramAssocMeasures

        counts = Counter(key for _, units in sentences for key in {unit.key for unit in units})
        pairs = Counter(
            pair
            for text, units in sentences
            for pair in {(a.key, b.key) for a, b in pairwise(units) if are_adjacent(text, a, b)}
        )
        # The more pairs are tested, the higher chance reaches.
        joins, significant = {}, _SIGNIFICANT + 2 * math.log(1 + len(pairs))
        for (a, b), together in pairs.items():
            if together < 2 or a == b or len(a + b) > _LONGEST_PHRASE or {a, b} & self._brands:
                continue
            table = together, (counts[a], counts[b]), max(len(sentences), counts[a] + counts[b])
            dice = BigramAssocMeasures.dice(*table)
            leans = any(
                len(one) == 1 and together >= _DEPENDENT * counts[one] and self._is_everyday(other)
                for one, other in ((a, b), (b, a))
            )
            often = _OFTEN_IF_EVERYDAY if self._is_everyday(a) and self._is_everyday(b) else _OFTEN
            if dice >= _ALWAYS or (
                together >= _LEAST_COUNT
                and (dice >= often or leans)
                and BigramAssocMeasures.pmi(*table) > 1
                and BigramAssocMeasures.likelihood_ratio(*table) >= significant
            ):
                joins[a, b] = dice
        return joins

    def _is_everyday(self, key: Key) -> bool:
        return len(key) == 1 and not self._is_name(key)

    def _is_name(self, key: Key) -> bool:
        return key in self._brands or not all(map(is_common_word, key))

    def _cut(self, sentence: str) -> list[Unit]:
        units = self._with_brands(sentence, units_of(sentence))
        for joins in self._joins:
            units = _joined(sentence, units, joins)
        # A name that is too rare to count still shows, as capitalised words of no dictionary.
        rare = {
            unit.key
            for unit in units
            if sentence[unit.start].isupper()
            and self._counts[unit.key] <= _LEAST_COUNT
            and unit.key not in self._brands
            and not any(map(is_common_word, unit.key))
        }
        pairs = ((a.key, b.key) for a, b in pairwise(units))
        units = _joined(sentence, units, {pair: 1 for pair in pairs if rare.issuperset(pair)})
        return [
            unit if unit.key in self._brands else with_model_number(sentence, unit)
            for unit in units
        ]

    def _units(self, texts: Mapping[str, str]) -> Iterator[tuple[str, Unit]]:
        for name, text in texts.items():
            for start, end in sentence_spans(text):
                for unit in (unit for unit in self._cut(text[start:end]) if not unit.is_filler):
                    yield name, unit._replace(start=start + unit.start, end=start + unit.end)

    def of(self, texts: Mapping[str, str]) -> list[Term]:
        """The terms of a listing's text fields, in the order in which they first occur."""
        units = list(self._units(texts))
        counts = Counter(unit.key for _, unit in units)
        terms: dict[Key, Term] = {}
        for name, whole in units:
            for unit in self._parts(texts[name], whole, counts):
                written = texts[name][unit.start : unit.end]
                is_name = not unit.is_measure and self._is_name(unit.key)
                term = terms.setdefault(unit.key, Term(unit.key, written, is_name, unit.is_measure))
                term.occurrences.append((name, unit.start, unit.end))
        return self._with_parts_absorbed(terms)

    def _parts(self, text: str, unit: Unit, counts: Counter[Key]) -> list[Unit]:
        """A loose phrase falls into its words where the listing mostly uses one of them alone."""
        key = unit.key
        is_loose = len(key) > 1 and key not in self._firm and not self._is_name(key)
        if not is_loose or max(counts[word,] for word in key) <= counts[key]:
            return [unit]
        words = (
            w for w in units_of(text[unit.start : unit.end].replace("-", " ")) if not w.is_filler
        )
        return [w._replace(start=unit.start + w.start, end=unit.start + w.end) for w in words]

    def _with_parts_absorbed(self, terms: dict[Key, Term]) -> list[Term]:
        """A part of a phrase that also stands alone goes with the phrase, so that none is left."""
        for term in sorted(terms.values(), key=lambda t: (-len(t.key), -len(t.occurrences))):
            key = term.key
            spans = ((a, b) for a in range(len(key)) for b in range(a + 1, len(key) + 1))
            parts = (key[a:b] for a, b in spans if b - a < min(len(key), _LONGEST_PHRASE + 1))
            for part in parts if key in terms and len(key) <= 2 * _LONGEST_PHRASE else ():
                # Paper is not Paper Mate.
                if part in terms and not (key in self._brands and self._is_everyday(part)):
                    term.occurrences += terms.pop(part).occurrences
        return list(terms.values())


def _joined(sentence: str, units: list[Unit], joins: Mapping[tuple[Key, Key], float]) -> list[Unit]:
    """Where a word could join either neighbour, the stronger bond wins."""
    bonds = [
        (-joins[a.key, b.key], n)
        for n, (a, b) in enumerate(pairwise(units))
        if (a.key, b.key) in joins and are_adjacent(sentence, a, b)
    ]
    result, taken = dict(enumerate(units)), set[int]()
    for _, n in sorted(bonds):
        if taken.isdisjoint((n, n + 1)):
            taken |= {n, n + 1}
            a, b = units[n], result.pop(n + 1)
            result[n] = Unit(a.start, b.end, a.key + b.key, is_filler=a.is_filler and b.is_filler)
    return list(result.values())
