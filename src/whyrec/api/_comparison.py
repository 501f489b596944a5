"""Several explainers on the same pairs: a `Run`'s scoreboard and report."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from whyrec import evaluation, reporting
from whyrec.api._arguments import several, user_count, write_page
from whyrec.api._workspace import Methods, Workspace
from whyrec.assembly import METHODS
from whyrec.core import MissingShortcut, WhyrecError
from whyrec.evaluation import Wanted, measure_stability, pairs_of, sampled_users, to_row, to_table
from whyrec.ranking import ListRule
from whyrec.runtime import progress
from whyrec.search import Explainer, explain_pairs

_FIGURES = (
    *("pairs", "found_rate", "verified_rate", "size", "verified_size", "median_size"),
    *("pn", "ps", "fns", "stability", "calls", "seconds"),
    *("still_in_top_k", "splits_name_rate", "leaves_occurrence_rate"),
)
_USERS_A_BATCH = 20


class Comparison:
    def __init__(
        self,
        workspace: Workspace,
        methods: Methods,
        rule: ListRule,
        max_users: int | str | None,
        constraints: Mapping[str, Any] | None,
    ) -> None:
        self._workspace, self._rule, self._constraints = workspace, rule, constraints
        model, parameters = workspace.model.for_lists(rule.candidates), workspace.parameters
        limit = user_count(max_users) or parameters.explanation.max_users
        users = sampled_users(model.histories, rule.seed, limit)
        self._wanted: list[Wanted] = [(user_id, None) for user_id in users]
        self._tables = {one.name: self._table(one) for one in self._explainers(methods)}
        self._reviews = evaluation.Reviews({}, {}, None)
        has_baseline = "counter" in self._tables and workspace.has_aspect_model
        baseline = workspace.aspect_model if has_baseline else None
        scores = evaluation.score_tables(
            self._tables, model, baseline, rule, self._reviews, {}, False
        )
        notes = {name: table.attrs for name, table in self._tables.items()}
        self._board = evaluation.scoreboard(
            scores, notes, parameters.evaluation.resamples, rule.seed
        )

    def _explainers(self, methods: Methods) -> list[Explainer]:
        workspace = self._workspace
        if methods is None:
            # The methods that need only scores are also the quick ones.
            plain = [n for n, method in METHODS.items() if method.needs == "scores"]
            names = [*plain, *workspace.parameters.explanation.custom.by_name()]
            every = (workspace.explainer(name, {}) for name in names)
            return [one for one in every if not workspace.why_skipped(one)]
        if not isinstance(methods, Mapping):
            wanted = "names or functions, in a list or a dict"
            methods = [methods] if callable(methods) else several("methods", methods, wanted)
        if not methods:
            raise WhyrecError("methods is empty. Name one, or leave it out for all that fit.")
        named = methods.items() if isinstance(methods, Mapping) else ((None, m) for m in methods)
        explainers: dict[str, Explainer] = {}
        for name, method in named:
            explainer = workspace.explainer(method, {})
            name = str(name or explainer.name)
            if name in explainers or (name in METHODS and method != name):
                raise WhyrecError(
                    f"The name '{name}' is taken. Give methods as a dict, from a new name to each."
                )
            explainers[name] = replace(explainer, name=name)
        return list(explainers.values())

    def _table(self, explainer: Explainer) -> pd.DataFrame:
        if reason := self._workspace.why_skipped(explainer):
            return to_table([], {"skipped": reason})
        setup = self._workspace.setup(
            self._constraints, self._workspace.model_for(explainer, self._rule.candidates)
        )
        wanted = self._wanted
        rows: list[dict[str, Any]] = []
        try:
            for start in progress(range(0, len(wanted), _USERS_A_BATCH), explainer.name, "batches"):
                pairs = pairs_of(setup.model, self._rule, wanted[start : start + _USERS_A_BATCH])
                rows += map(to_row, explain_pairs(setup, explainer, pairs))
        except MissingShortcut as error:
            return to_table([], {"skipped": f"{explainer.name}: {error}"})
        settings = self._workspace.parameters.explanation.stability
        first = pairs_of(setup.model, self._rule, wanted[: settings.pairs])
        stability = measure_stability(setup, explainer, first, settings.seeds, settings.pairs)
        return to_table(rows, {"stability": stability, "edits": explainer.edits})

    def as_frame(self) -> pd.DataFrame:
        board = self._board
        rows = [
            {name: board["explainers"].get(method, {}).get(name) for name in _FIGURES}
            for method in self._tables
        ]
        index = pd.Index(list(self._tables), name="method")
        frame = pd.DataFrame(rows, index, _FIGURES, dtype=float).fillna({"pairs": 0})
        halves = [board["explainers"].get(method, {}).get("half") for method in index]
        skipped = list(map(board["skipped"].get, index))
        frame = frame.astype({"pairs": int}).assign(half=halves, skipped=skipped)
        frame.attrs = board
        return frame

    def write_page(self, path: Path) -> None:
        write_page(path, self._page())

    def _page(self) -> str:
        workspace, parameters = self._workspace, self._workspace.parameters
        model = workspace.model.for_lists(self._rule.candidates)
        quality = evaluation.measure_quality(model, self._rule, parameters.recommender.ease)
        if model.measured.histories.target is None:
            # Nothing was held out, however large the data.
            del quality["users"]
        metrics = self._board | {
            "corpus": parameters.corpus or "your frames",
            "experiment": parameters.experiment,
            "generated": self._workspace.is_generated,
            "candidates": self._rule.label,
            "top_k": self._rule.top_k,
            "recommender": quality,
        }
        causes = reporting.count_causes(self._tables.values())
        users = parameters.evaluation.report_users
        sample = reporting.explorer_sample(
            model,
            self._tables,
            self._reviews,
            causes,
            users,
            reporting.Repeat(self._rule.candidates, self._rule.top_k),
            parameters.report.user_ids
            or (workspace.age is not None and parameters.source != "tables"),
            workspace.age.sentence() if workspace.age else None,
        )
        charts = [
            reporting.size_against_verified(metrics),
            reporting.verified_by_edits(metrics),
            reporting.commonest_causes(causes),
        ]
        values = parameters.model_dump(include={"seed", "encoder", "constraints"})
        return reporting.explorer_page(metrics, sample, charts, values)
