"""The catalog that a notebook, `kedro ipython` and kedro-viz get: it follows their parameters."""

import logging
import sys
from dataclasses import dataclass, replace
from typing import Any

from kedro.framework.context import CatalogCommandsMixin, KedroContext
from kedro.io import DataCatalog
from kedro.io.core import VersionNotFoundError
from kedro.pipeline import Pipeline

from whyrec.datasets import OutputDataset
from whyrec.framework._commands import command
from whyrec.framework._freshness import Freshness
from whyrec.paper import TrainingSettings
from whyrec.pipeline_registry import register_pipelines
from whyrec.project import Origin, Stored, with_recipe
from whyrec.runtime import concealed


class ProjectContext(KedroContext):
    """kedro-viz runs no hooks, so what it must see is done here."""

    @property
    def params(self) -> dict[str, Any]:
        values = super().params
        return values | {
            "training": with_recipe(TrainingSettings.model_validate(values["training"]))
        }

    @property
    def catalog(self) -> Any:
        # Users' own modules lie in the project's folder, and a notebook works in another.
        if str(self.project_path) not in sys.path:
            sys.path.append(str(self.project_path))
        catalog: Any = self._get_catalog(_SessionCatalog)
        catalog.run = {"env": self.env, "overrides": self._runtime_params or {}}
        return catalog


class _SessionCatalog(DataCatalog, CatalogCommandsMixin):
    run: dict[str, Any]

    def get(self, key: str, *arguments: Any, **options: Any) -> Any:
        dataset = super().get(key, *arguments, **options)
        if isinstance(dataset, OutputDataset) and dataset._session is None:
            dataset._follow(_Versions(key, self))
        return dataset


@dataclass
class _Versions:
    """Judges the versions again at each use, since a run may have ended meanwhile."""

    name: str
    catalog: _SessionCatalog

    def __deepcopy__(self, memo: Any) -> "_Versions":
        # Kedro copies a dataset to load a given version.
        return self

    def _freshness(self) -> Freshness:
        """Of the nodes that lead to this dataset. Its own node is the last, if it has one."""
        graph = register_pipelines()["all"]
        leading = graph.to_outputs(self.name) if self.name in graph.all_outputs() else Pipeline([])
        return Freshness(leading, self.catalog, for_reading=True)

    def matching(self, history: list[Stored]) -> Stored:
        freshness = self._freshness()
        if stored := _chosen(freshness, self.name, history):
            state = freshness.states.get(stored.record["node"])
            if state and state.status in ("stale", "missing"):
                logging.getLogger(__name__).warning(
                    "%s is stale, as %s.", self.name, _cause(freshness)
                )
            return stored
        corpus, experiment = (freshness.parameters[key] for key in ("corpus", "experiment"))
        place = f"corpus {corpus}, experiment {experiment}"
        fix = command(
            self.catalog.run["env"],
            self.catalog.run["overrides"],
            "--stale",
            f"--to-outputs={self.name}",
        )
        message = f"{self.name} has not been made for {place}. To make it: {fix}"
        if history:
            newest = history[0].record["run"]
            message = (
                f"No version of {self.name} fits these parameters: {_cause(freshness)}."
                f" To make one: {fix}\nThe newest, version {history[0].version}, has the --env and"
                f" --params of: {command(newest['env'], newest['overrides'])}"
            )
        raise VersionNotFoundError(message)

    def origin(self) -> tuple[str, Origin]:
        """What the user saves stands in for its node's output, and outdates what follows it."""
        freshness, run = self._freshness(), concealed(self.catalog.run) | {"saved_by_hand": True}
        if not freshness.graph.nodes:
            return self.name, Origin(
                "", {}, {}, {}, run | {"parameters": freshness.parameters}, False
            )
        node = freshness.graph.nodes[-1]
        datasets = {name: self.catalog.get(name) for name in freshness.stored_inputs(node)}
        versions = {
            name: _chosen(freshness, name, dataset._history())
            for name, dataset in datasets.items()
            if isinstance(dataset, OutputDataset)
        }
        return self.name, replace(freshness.origin(node, versions, run), is_repeatable=False)


def _chosen(freshness: Freshness, name: str, history: list[Stored]) -> Stored | None:
    """The fresh version, or else the newest with the same parameters but other files or code."""
    for state in freshness.states.values():
        if name in state.outputs and state.status == "fresh":
            return state.outputs[name]
    nodes = {node.name: node for node in freshness.graph.nodes}

    def fits(stored: Stored) -> bool:
        node = nodes.get(stored.record["node"])
        return node is None or not freshness.recorder.changed_parameters(
            node, stored.record, with_paths=True
        )

    return next((s for s in history if all(map(fits, s.with_ancestors(known=True)))), None)


def _cause(freshness: Freshness) -> str:
    causes = freshness.causes(freshness.outdated(freshness.graph.nodes[-1:]))
    return causes[0] if causes else "it was made otherwise"
