"""An audit's figures, for everyone and for each group of users."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whyrec import metrics
from whyrec.causes import value_text
from whyrec.core import WhyrecError, suggest
from whyrec.questions.audit._survey import LEAST_HISTORY, NO_ITEM, ONE_ITEM, SWAP, Survey
from whyrec.ranking import Model

Interval = tuple[float, float]

_BEST_SELLERS = 0.01
# A number with more values than this is grouped by its quartiles.
_MOST_VALUES = 12
NOT_STATED = "not stated"


class Figures:
    """Most figures are the mean of a table with a row a user, in which NaN does not count."""

    def __init__(self, model: Model, survey: Survey, user_ids: Sequence[str], seed: int) -> None:
        self.model, self.survey, self.user_ids, self._seed = model, survey, user_ids, seed
        self.item_count = len(model.items.ids) - len(model.unlisted)
        self.is_sample = len(user_ids) < len(model.histories.all_user_ids)

    def shown(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """For each item, how many of those users are shown it."""
        top = self.survey.top[rows]
        return np.bincount(top[top != NO_ITEM], minlength=len(self.model.items.ids))

    @cached_property
    def best_sellers(self) -> np.ndarray:
        """The hundredth of the items that has the most buyers, and at least a list's length."""
        count = max(self.survey.top.shape[1], round(_BEST_SELLERS * self.item_count))
        buyers = self.model.popularity.copy()
        buyers[self.model.unlisted] = 0
        best = np.argsort(-buyers, kind="stable")[:count]
        return best[buyers[best] > 0]

    @cached_property
    def fragile(self) -> np.ndarray:
        """For each user, 1 if they lose over half of their list without one item."""
        lost = self.survey.lost[ONE_ITEM]
        tested = (~np.isnan(lost)).sum(1)
        counts = (tested > 0) & (self.survey.of_users["history"] >= LEAST_HISTORY)
        return np.where(counts, 2 * (lost == 1).sum(1) > tested, np.nan)

    @cached_property
    def names(self) -> dict[str, str]:
        """The figure of each test of a column or a stage."""
        names: dict[str, str] = {}
        for test in (test for test in self.survey.lost if test not in (SWAP, ONE_ITEM)):
            kind, _, name = test.partition(": ")
            figure = f"stage.{name}" if kind == "stage" else f"decided_by.{name}"
            # The profile and the context may each have a column of one name.
            names[test] = f"decided_by.{kind}.{name}" if figure in names.values() else figure
        return names

    def tables(self, rows: np.ndarray | slice = slice(None)) -> Iterator[tuple[str, np.ndarray]]:
        top, lost = self.survey.top[rows], self.survey.lost

        def among(items: np.ndarray) -> np.ndarray:
            return np.where(top == NO_ITEM, np.float16(np.nan), np.isin(top, items))

        yield "concentration", among(np.argsort(-self.shown(rows), kind="stable")[: top.shape[1]])
        yield "best_sellers", among(self.best_sellers)
        yield "impersonal", 1 - lost[SWAP][rows]
        yield "fragile", self.fragile[rows, None]
        yield from ((figure, lost[test][rows]) for test, figure in self.names.items())

    def of(
        self, rows: np.ndarray | slice = slice(None), *, is_deep_sample: bool
    ) -> tuple[dict[str, float | None], dict[str, Interval]]:
        """The figures of those users, and an interval for each that rests on a sample."""
        shown = self.shown(rows)
        coverage = np.count_nonzero(shown) / max(1, self.item_count)
        figures: dict[str, float | None] = {"coverage": float(coverage)}
        intervals = {"coverage": self._coverage_range(shown)} if self.is_sample else {}
        for name, table in self.tables(rows):
            users, _ = counted = np.nonzero(~np.isnan(table))
            values = table[counted].astype(float)
            figures[name] = float(values.mean()) if len(values) else None
            if self.is_sample or (name == "fragile" and is_deep_sample):
                interval = metrics.bootstrap_interval(
                    values, users.astype(str).tolist(), seed=self._seed
                )
                intervals |= {name: interval} if interval else {}
        return figures, intervals

    def _coverage_range(self, shown: np.ndarray) -> Interval:
        """More users can only add items, and no faster than the last ones did (Good, 1953)."""
        others = len(self.model.histories.all_user_ids) / len(self.user_ids) - 1
        seen, once = np.count_nonzero(shown), np.count_nonzero(shown == 1)
        most = seen + others * (once + 2 * np.sqrt(once + 1))
        return float(seen / self.item_count), float(min(1, most / self.item_count))

    def groups(self, column: Any) -> dict[str, np.ndarray]:
        """The rows of the users who have each value of a profile's column, the largest first."""
        values = self.model.profiles.users[column].reindex(self.user_ids).reset_index(drop=True)
        if values.dtype.kind in "iuf" and values.nunique() > _MOST_VALUES:
            quarters = values.groupby(pd.qcut(values, 4, duplicates="drop", labels=False))
            ends = (
                quarters.transform("min").map(value_text),
                quarters.transform("max").map(value_text),
            )
            labels = ends[0] + " to " + ends[1]
        else:
            labels = values.astype(object).map(value_text)
        rows = values.groupby(labels.where(values.notna(), NOT_STATED)).indices
        return dict(sorted(rows.items(), key=lambda group: -len(group[1])))


def checked_columns(model: Model, by: Sequence[Any]) -> list[Any]:
    """The columns of `users` that those names mean."""
    known = {str(name): name for name in model.profiles.users.columns}
    for name in map(str, by):
        if name not in known:
            fix = (
                suggest(name, known)
                if known
                else "Give a table of users: init --users FILE, or users=."
            )
            raise WhyrecError(f"by: the users have no column '{name}'. {fix}")
    return list(dict.fromkeys(known[str(name)] for name in by))
