"""Explain pairs: search, then verify."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from whyrec.causes import Context
from whyrec.core import Explanation, Proposal
from whyrec.ranking import Pair
from whyrec.search._batch import Batch
from whyrec.search._case import Case
from whyrec.search._explainer import Explainer
from whyrec.search._obstacles import obstacle
from whyrec.search._verifier import unexplained, verify


def propose(context: Context, explainer: Explainer, pairs: Sequence[Pair]) -> list[Proposal]:
    """The search alone, with nothing verified."""
    cases, reasons = _cases(context, explainer, pairs)
    proposals = iter(_search(context, explainer, cases))
    return [Proposal(reason=reason) if reason else next(proposals) for reason in reasons]


def explain_pairs(
    context: Context, explainer: Explainer, pairs: Sequence[Pair]
) -> list[Explanation]:
    """A batch's time is shared evenly among its pairs."""
    results: list[Explanation] = []
    for batch in _batches(context, explainer, pairs):
        started = time.perf_counter()
        cases, reasons = _cases(context, explainer, batch)
        verified = iter(verify(context, explainer, cases, _search(context, explainer, cases)))
        answers = [
            unexplained(context, explainer.name, pair, reason) if reason else next(verified)
            for pair, reason in zip(batch, reasons, strict=True)
        ]
        seconds = (time.perf_counter() - started) / len(batch)
        results += [replace(answer, seconds=seconds) for answer in answers]
    return results


def _cases(
    context: Context, explainer: Explainer, pairs: Sequence[Pair]
) -> tuple[list[Case], list[str | None]]:
    """The cases that are worth a search, and for each pair why it is not."""
    cases = [Case(context, pair, explainer.name) for pair in pairs]
    reasons = [obstacle(context, explainer, case) for case in cases]
    return [case for case, reason in zip(cases, reasons, strict=True) if not reason], reasons


def _search(context: Context, explainer: Explainer, cases: Sequence[Case]) -> list[Proposal]:
    return explainer(Batch(context, cases)) if cases else []


def _batches(context: Context, explainer: Explainer, pairs: Sequence[Pair]) -> Iterator[list[Pair]]:
    """A search of the history holds a score for each history item and candidate of its batch."""
    batch: list[Pair] = []
    held = 0
    for pair in pairs:
        if explainer.edits in ("any", "history") and not (
            batch and batch[-1].ranking is pair.ranking
        ):
            size = 16 * len(pair.user.items) * pair.ranking.count
            if batch and held + size > context.compute.memory_mb * 2**20:
                yield batch
                batch, held = [], 0
            held += size
        batch.append(pair)
    if batch:
        yield batch
