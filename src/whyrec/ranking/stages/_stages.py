"""A system as named steps from rows to rows."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whyrec.core import (
    NoAnswer,
    Query,
    StageFailed,
    WhyrecError,
    before_scoring,
    id_text,
    turn_of,
    unless_refused,
)
from whyrec.data import as_pandas
from whyrec.ranking._requests import NO_BYPASS, Bypass
from whyrec.ranking._rows import own_copy

Stage = Callable[[Query, pd.DataFrame], Any]


class Stages:
    """A system that retrieves, ranks, filters or reorders. Give it as `recommender`.

    Each stage takes a `Query` and the rows that the one before kept, starting from all items. It
    returns the rows that it keeps, or their ids, best first. It may add columns, such as `score`,
    and may look at the whole list. whyrec filters nothing on top of it, not even a user's own
    items. A system that only returns its final list is one stage.

    Args:
        stages: Each step by its name, in order.

    Examples:
        >>> system = whyrec.Stages(
        ...     ranker=lambda query, rows: rows.sort_values("price"),
        ...     stock=lambda query, rows: rows[rows.item_id != 6],
        ... )
        >>> why = whyrec.from_frames(interactions, items, recommender=system).why("ann", 6)
        >>> why.rank, why.stages.causes, why.stages.rank_after
        (None, ('stock',), 1)
    """

    exclude_seen = False
    __name__ = "stages"

    def __init__(self, /, **stages: Stage) -> None:
        if not stages:
            raise WhyrecError("Stages needs a stage, as in Stages(shop=serve).")
        for name, stage in stages.items():
            if not callable(stage):
                raise WhyrecError(f"The stage {name} is a {type(stage).__name__}. Give a function.")
        self.stages, self.names = stages, tuple(stages)

    def __call__(self, queries: Sequence[Query], items: pd.DataFrame) -> np.ndarray:
        """For each query and row, minus its rank, or -inf if it is not listed."""
        header = "item_id" if "item_id" in items else items.columns[0]
        runner = StageRunner(self, items, header)
        return np.stack([runner.scores(runner.run(query)) for query in queries])

    def to_probability(self, scores: Any) -> Any:
        """A score as results show it: 1 over the rank."""
        scores = np.asarray(scores, np.float64)
        return np.where(np.isfinite(scores), -1 / scores.round(), scores)


class StageRows(NamedTuple):
    """What one stage gave: its rows, and the items that they are."""

    rows: pd.DataFrame
    items: np.ndarray

    def rank(self, item: int) -> int | None:
        places = np.flatnonzero(self.items == item)
        return int(places[0]) + 1 if len(places) else None

    def take(self, places: Any) -> "StageRows":
        return StageRows(self.rows.iloc[places], self.items[places])


class StageRunner:
    """Runs the stages on one table of items, whose ids are under `header`."""

    def __init__(self, system: Stages, rows: pd.DataFrame, header: Any) -> None:
        self.system, self._header = system, header
        self.start = StageRows(rows, np.arange(len(rows)))
        self._ids = rows[header].tolist()
        self._numbers = {item_id: n for n, item_id in enumerate(self._ids)}

    def run(
        self,
        query: Query,
        bypass: Bypass = NO_BYPASS,
        known: Sequence[StageRows] = (),
        start: StageRows | None = None,
        last: int | None = None,
    ) -> list[StageRows]:
        """What each stage gives, up to the `last`. The first few may be `known` already."""
        steps = list(known)
        for name in self.system.names[len(steps) : None if last is None else last + 1]:
            given = steps[-1] if steps else start or self.start
            step = given if name in bypass.skipped else self.step(name, query, given)
            if name in bypass.through and given.rank(bypass.item) and not step.rank(bypass.item):
                step = self._let_through(name, query, given, step, bypass.item)
            steps.append(step)
        return steps

    def step(self, name: str, query: Query, given: StageRows) -> StageRows:
        # Many stages cannot take an empty table, and only the first could fill one.
        if not len(given.items):
            return given
        before_scoring.get()()
        try:
            with turn_of(self.system):
                result = self.system.stages[name](query, own_copy(given.rows))
        except NoAnswer:
            raise
        except Exception as error:
            raise StageFailed(
                f"The stage {name} raised {type(error).__name__} for user {query.user_id}",
                str(error),
            ) from error
        if isinstance(result, pd.DataFrame) or isinstance(
            result := as_pandas(result), pd.DataFrame
        ):
            if self._header not in result:
                raise WhyrecError(
                    f"The stage {name} returned rows with no {self._header} column. Keep it."
                )
            return StageRows(result, self._positions(name, result[self._header]))
        if isinstance(result, str | bytes | Mapping | Set) or not isinstance(result, Iterable):
            raise WhyrecError(
                f"The stage {name} returned a {type(result).__name__}. Return the rows that it"
                " keeps, or their ids, best first."
            )
        items = self._positions(name, result if hasattr(result, "dtype") else list(result))
        places = np.full(len(self._ids), -1)
        places[given.items] = np.arange(len(given.items))
        # A stage may bring in an item that it was not given, as a campaign does.
        return given.take(places[items]) if (places[items] >= 0).all() else self.start.take(items)

    def _positions(self, name: str, ids: Any) -> np.ndarray:
        ids = ids.tolist() if hasattr(ids, "tolist") else ids
        try:
            items = np.fromiter(map(self._numbers.get, ids, repeat(-1)), int, len(ids))
        except TypeError:
            raise WhyrecError(
                f"The stage {name} returned {ids[0]!r:.60}. Return plain ids."
            ) from None
        for n in np.flatnonzero(items < 0):
            items[n] = self._by_text.get(id_text(ids[n]), -1)
            if items[n] < 0:
                raise WhyrecError(f"The stage {name} returned {ids[n]!r}, which is no item's id.")
        if len(repeated := np.flatnonzero(np.bincount(items) > 1)):
            raise WhyrecError(
                f"The stage {name} returned {self._ids[repeated[0]]} twice. Give each once."
            )
        return items

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return {id_text(item_id): n for n, item_id in enumerate(self._ids)}

    def alone(self, name: str, query: Query, given: StageRows, item: int) -> StageRows | None:
        """The item's row if the stage keeps it with no rival. A cap does, and a filter does not."""
        with unless_refused():
            step = self.step(name, query, given.take(np.flatnonzero(given.items == item)))
            return step.take(np.flatnonzero(step.items == item)) if step.rank(item) else None
        return None

    def _let_through(
        self, name: str, query: Query, given: StageRows, kept: StageRows, item: int
    ) -> StageRows:
        """The item keeps its place among the rows that were before it and are kept."""
        at = int(np.flatnonzero(given.items == item)[0])
        row = (self.alone(name, query, given, item) or given.take([at])).rows
        if not len(kept.items):
            return StageRows(row, np.array([item]))
        # A column that the stage adds only to what it keeps gets the last row's value.
        added = {name: kept.rows[name].array[-1:] for name in kept.rows if name not in row}
        row = pd.concat([row, pd.DataFrame(added, index=row.index)], axis=1)[kept.rows.columns]
        is_first = len(given.items) == len(self._ids) and (given.items == self.start.items).all()
        place = (
            len(kept.items)
            if is_first and not _is_in_order(kept)
            else _kept_before(given, kept, at)
        )
        rows = pd.concat([kept.rows.iloc[:place], row, kept.rows.iloc[place:]])
        rows = rows if rows.index.is_unique else rows.reset_index(drop=True)
        return StageRows(rows, np.insert(kept.items, place, item))

    def scores(self, steps: Sequence[StageRows]) -> np.ndarray:
        scores, listed = np.full(len(self._ids), -np.inf), steps[-1].items
        scores[listed] = -np.arange(1.0, len(listed) + 1)
        return scores


def _is_in_order(step: StageRows) -> bool:
    return bool((np.diff(step.items) > 0).all())


def _kept_before(given: StageRows, kept: StageRows, at: int) -> int:
    return int(np.isin(given.items[:at], kept.items).sum())
