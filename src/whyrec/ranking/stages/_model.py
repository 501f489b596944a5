"""A chain of stages as a model. It always runs on the whole catalogue."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
from cachetools import LRUCache

from whyrec.core import Query, WhyrecError, unless_refused
from whyrec.ranking._model import Model
from whyrec.ranking._requests import Request
from whyrec.ranking._rows import EditedItem
from whyrec.ranking._user import User
from whyrec.ranking.stages._stages import StageRows, StageRunner, Stages

_KEPT_TRACES = 8
_RANKER = re.compile(r"(?<!re)(?<!re_)rank|scor|model", re.IGNORECASE)
_USERS_CHECKED = 3


class StagedModel(Model):
    """A listed item scores minus its rank, and any other -inf."""

    stages: Stages

    def __init__(self, name: str, recommender: Stages, *others: Any, **more: Any) -> None:
        more["exclude_seen"] = False
        super().__init__(name, recommender, *others, **more)
        self.stages = recommender
        self.runner = StageRunner(recommender, self.rows.whole(), self.rows.header("item_id"))
        self._traces: LRUCache[Query, list[StageRows]] = LRUCache(_KEPT_TRACES)
        self._lock = Lock()
        # One user at a time, so that a user's trace is still at hand once they are ranked.
        self.scores_a_call = 0

    def _run_unedited(self, query: Query) -> list[StageRows]:
        steps = self.runner.run(query)
        with self._lock:
            self._traces[query] = steps
        return steps

    def trace(self, query: Query) -> list[StageRows]:
        """What each stage gave when the query was last ranked."""
        with self._lock:
            steps = self._traces.get(query)
        return steps or self._run_unedited(query)

    def dropped_at(self, user: User, item: int) -> int | None:
        """The number of the stage that drops the item for good, or None if it is listed."""
        is_in = [True, *(step.rank(item) is not None for step in self.trace(user.query))]
        return None if is_in[-1] else max(n for n, was_in in enumerate(is_in) if was_in)

    def steps_after(self, request: Request, plainly: bool = False) -> list[StageRows]:
        """Unless `plainly`, the stages before the first that is bypassed are not run again."""
        query, bypass, runner = request.asker.query, request.bypass, self.runner
        if request.changes:
            return runner.run(
                query, bypass, start=self._with_row(request.pair.item, request.changes)
            )
        if plainly or request.user or not bypass:
            return runner.run(query, bypass)
        first = min(map(self.stages.names.index, bypass.skipped | bypass.through))
        return runner.run(query, bypass, self.trace(query)[:first])

    def _with_row(self, item: int, changes: Mapping[str, Any]) -> StageRows:
        rows = self.rows.whole_with(item, changes)
        return StageRows(rows, self.runner.start.items)

    def whole_list(self, request: Request, plainly: bool = False) -> np.ndarray:
        return self.runner.scores(self.steps_after(request, plainly))

    def list_without(self, query: Query, served: np.ndarray, items: np.ndarray) -> np.ndarray:
        """The `served` list as it would be if the `items` were not in the catalogue.

        A system may ignore its rows, or need them all. Then it is `served` itself.
        """
        start = self.runner.start.take(np.flatnonzero(~np.isin(self.runner.start.items, items)))
        rest = served[~np.isin(served, items)]
        with unless_refused():
            listed = self.runner.run(query, start=start)[-1].items
            if np.array_equal(listed[: len(rest)], rest) and not np.isin(items, listed).any():
                return listed
        return served

    def score_list(self, query: Query, items: np.ndarray) -> np.ndarray:
        return self.runner.scores(self._run_unedited(query))[items]

    def score_lists(
        self, requests: Iterable[tuple[Query, np.ndarray]], plainly: bool = False
    ) -> Iterator[np.ndarray]:
        return (self.score_list(query, items) for query, items in requests)

    def score_grid(self, queries: Sequence[Query], edited: Sequence[EditedItem]) -> np.ndarray:
        return np.array([self.score_edited([query] * len(edited), edited) for query in queries])

    def score_edited(self, queries: Sequence[Query], edited: Sequence[EditedItem]) -> np.ndarray:
        """An item that moves scores just past the rival whose place it takes, to avoid a tie."""
        scores = []
        for query, (item, changes) in zip(queries, edited, strict=True):
            if item is None:
                raise WhyrecError(
                    "Stages give no scores, so only a listed item has one. Use what_if."
                )
            before = self.runner.scores(self.trace(query))[item]
            after = self.runner.scores(self.runner.run(query, start=self._with_row(item, changes)))[
                item
            ]
            scores.append(after + 0.25 * ((after > before) * 1 - (after < before)))
        return np.array(scores)

    @cached_property
    def ranker(self) -> int:
        """The stage that gives the list its order: by its name, or else by what it does.

        That is the first to reorder, unless it only retrieves for the next, which orders anew.
        """
        names = self.stages.names
        if named := [n for n, name in enumerate(names) if _RANKER.search(name)]:
            return named[0]
        steps = [self.runner.start, *self.trace(_users_to_try(self)[0].query)]
        ordering = [n for n in range(len(names)) if _disorder(steps[n], steps[n + 1]) > 0]
        if len(ordering) < 2:
            return ordering[0] if ordering else 0
        first, second = ordering[:2]
        is_retrieval = 2 * len(steps[first + 1].items) < len(steps[first].items)
        return second if is_retrieval and _orders_anew(steps[second], steps[second + 1]) else first

    @cached_property
    def sorter(self) -> int:
        """The stage from which rows are in the ranker's order. A ranker may only add scores."""
        steps = [self.runner.start, *self.trace(_users_to_try(self)[0].query)]
        given, kept = steps[self.ranker : self.ranker + 2]
        if (
            _disorder(given, kept) > 0
            or not (added := kept.rows.columns.difference(given.rows.columns)).size
        ):
            return self.ranker
        later = range(self.ranker + 1, len(steps) - 1)
        sorting = (n for n in later if _sorts_by(added, steps[n], steps[n + 1]))
        return next(sorting, self.ranker)

    @property
    def rules(self) -> list[str]:
        """The stages that can be skipped. Without the ranker and the sorter there is no order."""
        names = self.stages.names
        return [name for n, name in enumerate(names) if n not in (self.ranker, self.sorter)]


def _sorts_by(columns: pd.Index, given: StageRows, kept: StageRows) -> bool:
    """Whether a stage reorders the rows, so that one of those columns of numbers falls."""
    numbers = given.rows.select_dtypes("number").set_axis(given.items)
    in_new_order = numbers[columns.intersection(numbers.columns)].reindex(kept.items)
    is_sorted = any(column.is_monotonic_decreasing for _, column in in_new_order.items())
    return is_sorted and _disorder(given, kept) > 0


def _disorder(given: StageRows, kept: StageRows) -> float:
    """The share of neighbours among the kept rows that were the other way round."""
    places = pd.Index(given.items).get_indexer(kept.items)
    return float((np.diff(places) < 0).mean()) if len(places) > 1 else 0.0


def _orders_anew(given: StageRows, kept: StageRows) -> bool:
    if "score" not in kept.rows:
        return _disorder(given, kept) > 0.25
    if "score" not in given.rows:
        return True
    before = pd.Series(given.rows["score"].to_numpy(), given.items).reindex(kept.items)
    return bool((before.to_numpy() != kept.rows["score"].to_numpy()).mean() > 0.9)


def _users_to_try(model: Model) -> list[User]:
    users = map(model.user, model.histories.all_user_ids[:50])
    return sorted(users, key=lambda user: abs(len(user.history) - 10))[:_USERS_CHECKED]


def check_stages(model: Model) -> None:
    """Refuse a system that gives two lists for one request."""
    assert isinstance(model, StagedModel)
    for user in _users_to_try(model):
        first, *others = (model.runner.run(user.query) for _ in range(3))
        for n, name in enumerate(model.stages.names):
            if any(not np.array_equal(first[n].items, other[n].items) for other in others):
                raise WhyrecError(
                    f"The stage {name} gives two lists for one request, so no reason could be"
                    " proven. If it explores or shuffles, seed it by the user inside the stage, as"
                    " in np.random.default_rng(zlib.crc32(str(query.user_id).encode()))."
                )
