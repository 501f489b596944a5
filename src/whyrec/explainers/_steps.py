"""Run a sequential search for each case, and batch what they ask for.

A search is a generator that yields a request and is sent the answer. Each round gathers the
requests of all the cases, so calls are batched while each search stays deterministic.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from whyrec.core import Edits, Proposal
from whyrec.explainers._batch import Batch

Result = TypeVar("Result")

BUDGET_SPENT = "the budget of calls ran out. Raise the method's budget"


class OutOfBudget(Exception):
    pass


@dataclass
class Ask:
    """One of: edit sets whose gaps are wanted, or words whose replacements are."""

    gaps: Sequence[Edits] = ()
    replacements: Sequence[int] = ()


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
        gaps = iter(batch.gaps([(batch[n], edits) for n in asks for edits in asks[n].gaps]))
        offers = iter(
            batch.replacements([(batch[n], w) for n in asks for w in asks[n].replacements])
        )
        answers = {
            n: [next(gaps) for _ in ask.gaps] or [next(offers) for _ in ask.replacements]
            for n, ask in asks.items()
        }
    return [proposals[n] for n in range(len(batch))]
