"""Run a sequential search for each case, and batch what they ask for.

A search is a generator that yields a request and is sent the answer. Each round gathers the
requests of all the cases, so calls are batched while each search stays deterministic.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from whyrec.core import Edits, Proposal
from whyrec.search._batch import Batch

Result = TypeVar("Result")

BUDGET_SPENT = "the budget of calls ran out. Raise the method's budget"


class OutOfBudget(Exception):
    pass


@dataclass
class Ask:
    """What a search waits for. It sets one of the four sequences, and gets an answer for each.

    `gaps` and `lists` hold sets of edits. For a list, it gets the gap and the scores in `columns`.
    `replacements` holds words, and `alone` sets of history items.
    """

    gaps: Sequence[Edits] = ()
    replacements: Sequence[int] = ()
    lists: Sequence[Edits] = ()
    columns: np.ndarray | None = None
    alone: Sequence[Sequence[str]] = ()


Steps = Generator[Ask, Any, Result]


def run_together(batch: Batch, searches: Sequence[Steps[Proposal]]) -> list[Proposal]:
    answers: dict[int, Any] = dict.fromkeys(range(len(batch)))
    proposals: dict[int, Proposal] = {}
    while answers:
        asks = {}
        for n, answer in answers.items():
            try:
                asks[n] = searches[n].send(answer)
            except StopIteration as stop:
                proposals[n] = stop.value
        answers = _answer(batch, asks)
    return [proposals[n] for n in range(len(batch))]


def _answer(batch: Batch, asks: dict[int, Ask]) -> dict[int, list[Any]]:
    answers: dict[int, list[Any]] = {n: [] for n in asks}
    calls: dict[str, Callable[[Any], Iterable[Any]]] = {
        "gaps": batch.gaps,
        "replacements": batch.replacements,
        "lists": batch.list_scores,
        "alone": batch.stays_with,
    }
    for kind, call in calls.items():
        if asked := [(n, one) for n, ask in asks.items() for one in getattr(ask, kind)]:
            results = call([(batch[n], one) for n, one in asked])
            for (n, _), result in zip(asked, results, strict=True):
                columns = asks[n].columns
                answers[n].append(result if columns is None else (result[0], result[1][columns]))
    return answers
