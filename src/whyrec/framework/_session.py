"""The catalog that a notebook, `kedro ipython` and kedro-viz get: it follows their parameters."""

import json
import logging
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kedro.framework.context import CatalogCommandsMixin, KedroContext
from kedro.io import DataCatalog
from kedro.io.core import VersionNotFoundError
from kedro.pipeline import Pipeline

from whyrec.datasets import OutputDataset, table_size
from whyrec.framework._commands import command
from whyrec.framework._freshness import Freshness
from whyrec.paper import TrainingSettings
from whyrec.pipeline_registry import register_pipelines
from whyrec.project import Origin, Stored, with_recipe
from whyrec.runtime import concealed

# Only a process that draws the project imports it.
_VIZ_READER = "kedro_viz.integrations.kedro.data_loader"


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
        if _VIZ_READER in sys.modules:
            _recount_for_viz(self.project_path, catalog)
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
            if why := _why_stale(freshness, stored):
                logging.getLogger(__name__).warning("%s is stale, as %s.", self.name, why)
            return stored
        corpus, experiment = (freshness.parameters[key] for key in ("corpus", "experiment"))
        place = f"corpus {corpus}, experiment {experiment}"
        fix = command(
            self.catalog.run["env"],
            self.catalog.run["overrides"],
            "--stale",
            f"--to-outputs={self.name}",
        )
        if not history:
            raise VersionNotFoundError(
                f"{self.name} has not been made for {place}. To make it: {fix}"
            )
        newest, run = history[0], history[0].record["run"]
        raise VersionNotFoundError(
            f"{'; '.join(freshness.other_parameters(newest)[:3])}, so no version of {self.name}"
            f" fits these parameters. To see the newest, version {newest.version}, give the --env"
            f" and --params of: {command(run['env'], run['overrides'])}\n"
            f"To make another with these parameters instead: {fix}"
        )

    def why_stale(self, stored: Stored) -> str | None:
        return _why_stale(self._freshness(), stored)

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
    return next((stored for stored in history if not freshness.other_parameters(stored)), None)


def _why_stale(freshness: Freshness, stored: Stored) -> str | None:
    state = freshness.states.get(stored.record["node"])
    if not state or state.status not in ("stale", "missing"):
        return None
    return freshness.causes(freshness.outdated(freshness.graph.nodes[-1:]))[0]


def _recount_for_viz(project: Path, catalog: _SessionCatalog) -> None:
    """kedro-viz shows the row counts of the last run, whatever its parameters. Give it these."""
    path = project / ".viz" / "stats.json"
    counts = json.loads(path.read_text()) if path.exists() else {}
    freshness = Freshness(register_pipelines()["all"], catalog, for_reading=True)
    for name in freshness.graph.all_outputs():
        if isinstance(dataset := catalog.get(name), OutputDataset):
            stored = _chosen(freshness, name, dataset._history())
            counts[name] = table_size(stored) if stored else {}
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(counts))
