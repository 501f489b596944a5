"""The functions that `explanation` runs."""

from typing import Any

import pandas as pd

from whyrec.core import digest
from whyrec.explainers import (
    METHODS,
    Constraints,
    Job,
    Request,
    check_constraints,
    requests_for,
    sampled_users,
    to_table,
    why_unfit,
)
from whyrec.project import Lists, Selection, StoredRecommender, with_tuned
from whyrec.runtime import Cache, Compute, code_fingerprint


def explain(
    recommender: StoredRecommender,
    pairs: list[tuple[str, str]] | None,
    cache: Cache,
    given: dict[str, Any],
    selection: Selection,
    lists: Lists,
    constraints: Constraints,
    compute: Compute,
    tuned: dict[str, Any] | None = None,
    use_tuned: bool = False,
    *,
    method: str,
) -> pd.DataFrame:
    chosen = tuned["values"] if tuned and use_tuned else {}
    settings, sources = with_tuned(METHODS[method].settings(**given), chosen)
    job = Job(recommender.ranker, method, settings, lists.rule(), constraints, compute)
    if not selection.enabled:
        return to_table([], {"skipped": f"{method} is not in explanation.methods."})
    if method == "custom" and not settings.explainer:
        return to_table([], {"skipped": "explanation.custom.explainer names no function."})
    if reason := recommender.skipped or why_unfit(method, job.context.ranker):
        return to_table([], {"skipped": reason})

    ranker = job.context.ranker
    if METHODS[method].edits != "aspects":
        check_constraints(constraints, ranker.items)
    limits = selection.max_users, given.get("max_users", "all")
    requests: list[Request] = [
        (u, None) for u in sampled_users(ranker.histories, lists.seed, *limits)
    ]
    requests = requests_for(pairs, ranker) if pairs else requests
    code = code_fingerprint(settings.explainer) if method == "custom" else None
    shelf = cache.within(
        digest(recommender.stored.identity, method, settings, lists, constraints, code)
    )
    rows = job.rows(requests, shelf)
    stability = job.stability(requests, selection.stability.seeds, selection.stability.pairs)
    shelf.clear()
    notes = {"settings": settings.model_dump(), "sources": sources, "stability": stability}
    return to_table(rows, notes)
