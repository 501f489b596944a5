"""Explain pairs: search, then verify."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from whyrec.causes import HistoryKind, Setup, kind_for, worded
from whyrec.core import Explanation, Proposal
from whyrec.ranking import Pair
from whyrec.search._batch import Batch
from whyrec.search._case import Case
from whyrec.search._explainer import Explainer, kinds_for
from whyrec.search._obstacles import obstacle
from whyrec.search._verifier import unexplained, verify


def propose(setup: Setup, explainer: Explainer, pairs: Sequence[Pair]) -> list[Proposal]:
    """The search alone, with nothing verified."""
    cases, reasons = _cases(setup, explainer, pairs)
    proposals = iter(_search(setup, explainer, cases))
    return [Proposal(reason=reason) if reason else next(proposals) for reason in reasons]


def explain_pairs(setup: Setup, explainer: Explainer, pairs: Sequence[Pair]) -> list[Explanation]:
    """A batch's time is shared evenly among its pairs."""
    results: list[Explanation] = []
    for batch in _batches(setup, explainer, pairs):
        started = time.perf_counter()
        cases, reasons = _cases(setup, explainer, batch)
        verified = iter(verify(setup, explainer, cases, _search(setup, explainer, cases)))
        answers = [
            worded(unexplained(setup, explainer.name, pair, reason), setup.items, pair.user)
            if reason
            else next(verified)
            for pair, reason in zip(batch, reasons, strict=True)
        ]
        seconds = (time.perf_counter() - started) / len(batch)
        results += [replace(answer, seconds=seconds) for answer in answers]
    return results


def _cases(
    setup: Setup, explainer: Explainer, pairs: Sequence[Pair]
) -> tuple[list[Case], list[str | None]]:
    """The cases that are worth a search, and for each pair why it is not."""
    cases = [Case(setup, pair, explainer.name, kinds_for(setup, explainer, pair)) for pair in pairs]
    reasons = [obstacle(setup.model, case._pair, explainer, case._kinds) for case in cases]
    return [case for case, reason in zip(cases, reasons, strict=True) if not reason], reasons


def _search(setup: Setup, explainer: Explainer, cases: Sequence[Case]) -> list[Proposal]:
    return explainer(Batch(setup, cases)) if cases else []


def _batches(setup: Setup, explainer: Explainer, pairs: Sequence[Pair]) -> Iterator[list[Pair]]:
    """A search of the history holds a score for each history item and candidate of its batch."""
    batch: list[Pair] = []
    held, holds_lists = 0, kind_for(explainer.edits) in (None, HistoryKind)
    for pair in pairs:
        if holds_lists and not (batch and batch[-1].ranking is pair.ranking):
            size = 16 * len(pair.user.items) * pair.ranking.count
            if batch and held + size > setup.compute.memory_mb * 2**20:
                yield batch
                batch, held = [], 0
            held += size
        batch.append(pair)
    if batch:
        yield batch
