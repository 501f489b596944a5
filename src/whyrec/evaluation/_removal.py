"""PN and PS: take features out of every item in a list, or keep only those, and rank again."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from whyrec.data import WEEK_HOURS, open_hours
from whyrec.metrics import leaves_top_k, stays_in_top_k
from whyrec.ranking import Pair, ScoresVectors
from whyrec.text import content_words


class Features(NamedTuple):
    """Words by spelling, and other fields by name."""

    words: Collection[str]
    fields: Collection[str]


class Removal:
    """Works on stored vectors, and scores again only the items that hold one of the features."""

    def __init__(self, recommender: ScoresVectors) -> None:
        self._recommender, self._items = recommender, recommender.catalogue
        self._blank = np.zeros(self._items.vectors.shape[1], np.float32)
        self._blank[self._items.tabular_columns] = self._items.tabular.encode({})
        self._projected_blank = recommender.project(self._blank[None])

    def outcomes(self, pair: Pair, features: Features) -> tuple[bool, bool, bool]:
        """PN, PS, and PN with the features taken out of the recommended item alone."""
        ranking, at = pair.ranking, pair.rank - 1
        without = ranking.scores.astype(np.float64)
        only = np.full(len(without), self._scores(pair, self._projected_blank)[0], np.float64)
        for start in range(0, len(without), 4096):
            rows, cut, kept = self.edited(ranking.items[start : start + 4096], features)
            if len(rows):
                items = ranking.items[start + rows]
                cut = self._projected(
                    cut, self._items.vectors[items], self._recommender.projected[items]
                )
                kept = self._projected(kept, self._blank, self._projected_blank)
                scores = self._scores(pair, np.concatenate([cut, kept]))
                without[start + rows], only[start + rows] = np.split(scores, 2)
        k, tolerance = ranking.rule.top_k, ranking.tolerance
        return (
            leaves_top_k(without[at], np.delete(without, at), k, tolerance),
            stays_in_top_k(only[at], np.delete(only, at), k, tolerance),
            leaves_top_k(without[at], np.delete(ranking.scores, at), k, tolerance),
        )

    def _scores(self, pair: Pair, projected: np.ndarray) -> np.ndarray:
        states = self._recommender.states([pair.user.query])
        return self._recommender.head.logits(states, projected)

    def _projected(self, vectors: np.ndarray, before: np.ndarray, known: np.ndarray) -> np.ndarray:
        """`known` is the projection of `before`, so only the fields that differ need projecting."""
        items, head, moves = self._items, self._recommender.head, vectors - before
        projected = np.broadcast_to(known, (len(vectors), known.shape[1])).copy()
        for columns in (*map(items.columns, items.text_fields), items.tabular_columns):
            if len(rows := np.flatnonzero(moves[:, columns].any(1))):
                projected[rows] += head.project(moves[rows, columns], columns)
        return projected

    def edited(
        self, members: np.ndarray, features: Features
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The members that change, their vectors without the features, and with only those."""
        items = self._items
        owners, counts, totals, sums = self._occurrences(members, features.words)
        item_of, field_of = np.divmod(owners, max(1, len(items.text_fields)))
        changed = np.isin(members, item_of)
        for name in features.fields:
            changed |= items.table[name].notna().to_numpy()[members]
        rows = np.flatnonzero(changed)
        cut, kept = items.vectors[members[rows]], np.tile(self._blank, (len(rows), 1))
        row_of = pd.Index(members[rows]).get_indexer(item_of)
        for number, field in enumerate(items.text_fields):
            here, columns = field_of == number, items.columns(field)
            count, total, at = counts[here, None], totals[here, None], row_of[here]
            if len(at):
                rest = (cut[at, columns] * total - sums[here]) / np.maximum(total - count, 1)
                cut[at, columns], kept[at, columns] = rest * (total > count), sums[here] / count
        for name in features.fields:
            own = items.tabular.columns(name)
            columns = slice(items.text_width + own.start, items.text_width + own.stop)
            if name in self._days:
                named = self._days.keys() & set(features.fields)
                cut[:, columns] = self._week(members[rows], self._days.keys() - named)
                kept[:, columns] = self._week(members[rows], named)
            else:
                kept[:, columns], cut[:, columns] = cut[:, columns].copy(), self._blank[columns]
        return rows, cut, kept

    def _occurrences(self, members: np.ndarray, words: Collection[str]) -> tuple[np.ndarray, ...]:
        """For each field that has the words: its number, how many, of how many, and their sum."""
        text, none = self._items.text, np.zeros(0, int)
        if not words or text is None:
            return none, none, none, none
        rows = np.sort(np.concatenate([self._rows_by_word.get(word, none) for word in words]))
        owners = np.searchsorted(text.offsets, rows, side="right") - 1
        listed = np.isin(owners // len(text.fields), members)
        if not listed.any():
            return none, none, none, none
        owners, starts, counts = np.unique(owners[listed], return_index=True, return_counts=True)
        totals = text.offsets[owners + 1] - text.offsets[owners]
        return owners, counts, totals, np.add.reduceat(text.rows(rows[listed]), starts)

    @cached_property
    def _rows_by_word(self) -> dict[str, np.ndarray]:
        texts = self._items.table[self._items.text_fields].to_numpy().ravel()
        numbers: dict[str, int] = {}
        words = (word for text in texts for word in content_words(text))
        codes = np.fromiter((numbers.setdefault(word, len(numbers)) for word in words), int)
        groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum())
        return dict(zip(numbers, groups, strict=False))

    @cached_property
    def _days(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each day, every item's row in a table of open hours. The last row is closed."""
        days = {}
        for name, field in self._items.tabular.fields.items():
            if field.kind == "hours":
                codes, spans = pd.factorize(self._items.table[name])
                table = np.zeros((len(spans) + 1, WEEK_HOURS), bool)
                for row, span in zip(table, spans, strict=False):
                    row[open_hours(name, span)] = True
                days[name] = codes, table
        return days

    def _week(self, items: np.ndarray, days: Collection[str]) -> np.ndarray:
        is_open = np.zeros((len(items), WEEK_HOURS), bool)
        for codes, table in map(self._days.__getitem__, days):
            is_open |= table[codes[items]]
        tabular = self._items.tabular
        return (is_open - tabular.centre[:WEEK_HOURS]) / tabular.scale[:WEEK_HOURS]
