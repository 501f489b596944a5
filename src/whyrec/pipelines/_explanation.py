"""A node a method. One that does not apply writes an empty table that says why."""

from functools import partial, update_wrapper
from typing import Any

import pandas as pd
from kedro.pipeline import Node, Pipeline

from whyrec._cache import Cache
from whyrec._imports import code_fingerprint
from whyrec._parameters import Lists, Selection, with_tuned
from whyrec._seeds import digest
from whyrec._settings import Compute
from whyrec.explainers._batch import Job, Request, requests_for, sampled_users
from whyrec.explainers._constraints import Constraints, check_constraints
from whyrec.explainers._explanation import to_table
from whyrec.explainers._registry import METHODS, why_unfit
from whyrec.storage._recommender import StoredRecommender
from whyrec.tuning._spaces import EXPLAINER_SPACES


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


def _node(method: str) -> Node:
    inputs = [
        "aspect_recommender" if METHODS[method].edits == "aspects" else "recommender",
        "chosen_pairs",
        "work_cache",
        f"params:explanation.{method}",
        f"params:derived.{method}",
        "params:derived.lists",
        "params:constraints",
        "params:compute",
    ]
    if method in EXPLAINER_SPACES:
        inputs += [f"tuned_{method}", "params:use_tuned"]
    function = update_wrapper(partial(explain, method=method), explain)
    return Node(function, inputs, f"explanations_{method}", name=f"explain_{method}", tags=method)


def create_pipeline() -> Pipeline:
    return Pipeline(map(_node, METHODS))
