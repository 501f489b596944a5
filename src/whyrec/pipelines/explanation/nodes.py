"""The functions that `explanation` runs."""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from whyrec.assembly import METHODS, CustomSettings, why_skipped
from whyrec.causes import Constraints, check_constraints
from whyrec.core import MissingShortcut, digest
from whyrec.evaluation import (
    Job,
    Wanted,
    measure_stability,
    pairs_of,
    sampled_users,
    to_table,
    wanted_by_user,
)
from whyrec.project import StabilitySettings, StoredRecommender, with_tuned
from whyrec.questions import BecauseSettings, Pass, because
from whyrec.ranking import ListRule
from whyrec.runtime import Cache, Compute, code_fingerprint, concealed
from whyrec.search import Explainer

Notes = dict[str, Any]
_OWN_USERS_A_SHARD = 20


@dataclass
class _Inputs:
    """What every node of this pipeline is given."""

    recommender: StoredRecommender
    pairs: list[tuple[str, str]] | None
    cache: Cache
    max_users: int | str
    stability: StabilitySettings
    rule: ListRule
    constraints: Constraints
    compute: Compute

    def explain(
        self, make: Callable[[], Explainer], key: Any, shard: int, max_users: int | str = "all"
    ) -> tuple[list[dict[str, Any]], Notes]:
        """One explainer's rows and notes. `key` holds all else that decides its answers."""
        explainer = make()
        make_model = partial(self.recommender.model, shares_encoder=True)
        job = Job(make_model, make, self.rule, self.constraints, self.compute)
        if reason := self.recommender.skipped or why_skipped(explainer, job.setup.model):
            return [], {"skipped": reason}
        model = job.setup.model
        if explainer.edits != "aspects":
            check_constraints(self.constraints, model)
        users = sampled_users(model.histories, self.rule.seed, self.max_users, max_users)
        wanted: list[Wanted] = [(user_id, None) for user_id in users]
        wanted = wanted_by_user(self.pairs, model) if self.pairs else wanted
        identity = self.recommender.stored.identity
        shards = self.cache.within(
            digest(identity, explainer.name, key, astuple(self.rule), self.constraints)
        )
        try:
            rows = job.rows(wanted, shard, shards)
        except MissingShortcut as error:
            return [], {"skipped": f"{explainer.name}: {error}"}
        seeds, count = self.stability.seeds, self.stability.pairs
        first = pairs_of(model, job.rule, wanted[:count])
        stability = measure_stability(job.setup, explainer, first, seeds, count)
        shards.clear()
        return rows, {"stability": stability, "edits": explainer.edits}


@dataclass(frozen=True)
class BuiltIn:
    """The node of one built-in method. Unlike a `partial`, its code shows in kedro-viz."""

    method: str
    revision: int

    def explain(
        self,
        recommender: StoredRecommender,
        pairs: list[tuple[str, str]] | None,
        cache: Cache,
        given: dict[str, Any],
        methods: list[str],
        max_users: int | str,
        stability: StabilitySettings,
        candidates: str,
        top_k: int,
        seed: int,
        negatives: int,
        constraints: Constraints,
        compute: Compute,
        tuned: dict[str, Any] | None = None,
        use_tuned: bool = False,
    ) -> pd.DataFrame:
        """Explain the top K of a sample of users, or the chosen pairs, by one method."""
        if self.method not in methods:
            return to_table([], {"skipped": f"{self.method} is not in explanation.methods."})
        chosen, own = tuned["values"] if tuned and use_tuned else {}, METHODS[self.method]
        settings, sources = with_tuned(own.settings(**given), chosen)
        rule = ListRule(candidates, top_k, seed, negatives)
        inputs = _Inputs(
            recommender, pairs, cache, max_users, stability, rule, constraints, compute
        )
        rows, notes = inputs.explain(
            partial(own.configured, settings),
            (settings, self.revision),
            own.users_a_shard,
            given.get("max_users", "all"),
        )
        made_with = {"settings": settings.model_dump(), "sources": sources}
        return to_table(rows, notes if "skipped" in notes else made_with | notes)


def explain_custom(
    recommender: StoredRecommender,
    pairs: list[tuple[str, str]] | None,
    cache: Cache,
    settings: CustomSettings,
    methods: list[str],
    max_users: int | str,
    stability: StabilitySettings,
    candidates: str,
    top_k: int,
    seed: int,
    negatives: int,
    constraints: Constraints,
    compute: Compute,
) -> pd.DataFrame:
    """All of the user's own explainers, in one table. Its `method` column tells them apart."""
    if "custom" not in methods:
        return to_table([], {"skipped": "custom is not in explanation.methods."})
    if not settings.by_name():
        return to_table([], {"skipped": "explanation.custom names no explainer."})
    rule = ListRule(candidates, top_k, seed, negatives)
    inputs = _Inputs(recommender, pairs, cache, max_users, stability, rule, constraints, compute)
    rows, notes = [], {}
    for name, own in settings.by_name().items():
        key = own, code_fingerprint(own.explainer)
        own_rows, own_notes = inputs.explain(partial(own.load, name), key, _OWN_USERS_A_SHARD)
        values = concealed(own.model_dump())
        rows += own_rows
        notes[name] = {
            "settings": values,
            "sources": dict.fromkeys(values, "parameters"),
        } | own_notes
    return to_table(rows, notes.get("custom", {}) | {"explainers": notes})


def give_reasons(
    recommender: StoredRecommender,
    settings: BecauseSettings,
    max_users: int | str,
    top_k: int,
    seed: int,
    locked_items: list[str],
    compute: Compute,
) -> pa.RecordBatchReader:
    """The line under each recommendation in the catalogue. The rows are made as they are saved."""
    model = recommender.model(compute)
    is_everyone, histories = max_users == "all", model.histories
    users = histories.all_user_ids if is_everyone else sampled_users(histories, seed, max_users)
    ranked = Pass(model, ListRule("catalogue", top_k, seed), compute, recommender.model)
    return because(ranked, users, settings, locked_items)
