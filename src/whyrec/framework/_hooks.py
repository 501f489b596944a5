"""Before a run, refuse inputs that don't belong together. After it, say what came of it."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
from kedro.framework.hooks import hook_impl
from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node

from whyrec.core import WhyrecError
from whyrec.datasets import InputDataset, OutputDataset
from whyrec.framework._commands import command, selection_flags
from whyrec.framework._freshness import Freshness
from whyrec.framework._summary import print_summary
from whyrec.pipeline_registry import declared_lineage, register_pipelines
from whyrec.project import Origin, in_use


class RunHooks:
    def __init__(self) -> None:
        self._held = ExitStack()
        self._freshness: Freshness | None = None
        self._origins: dict[str, Origin] = {}

    @hook_impl
    def before_pipeline_run(
        self, run_params: dict[str, Any], pipeline: Pipeline, catalog: Any
    ) -> None:
        env, overrides = run_params["env"], run_params["runtime_params"]
        flags = selection_flags(run_params)
        corpus, experiment = catalog.load("params:corpus"), catalog.load("params:experiment")
        generated = " (generated)" if catalog.load("params:derived.raw")["generator"] else ""
        click.echo(f"Corpus {corpus}{generated}, experiment {experiment}.")
        with ExitStack() as held:
            held.enter_context(
                in_use(Path(run_params["project_path"], catalog.load("params:data_dir")))
            )
            for dataset in map(catalog.get, sorted(pipeline.inputs())):
                if isinstance(dataset, InputDataset):
                    dataset._prepare()
            is_users_own = not declared_lineage().keys() & {node.name for node in pipeline.nodes}
            freshness = Freshness(
                register_pipelines()["all"], catalog, run_params["load_versions"], is_users_own
            )
            running = pipeline.nodes
            if run_params.get("only_missing_outputs"):
                running = [node for node in freshness.outdated(running) if node in running]
            if obstacles := freshness.obstacles(running):
                raise WhyrecError(
                    _refusal(freshness, obstacles, command(env, overrides, "--stale", *flags))
                )
            self._freshness, self._origins = (
                freshness,
                freshness.apply(running, {"env": env, "overrides": overrides}),
            )
            self._held = held.pop_all()

    @hook_impl
    def before_node_run(self, node: Node) -> None:
        click.echo(f"  {node.name}")

    @hook_impl
    def after_node_run(self, node: Node) -> None:
        # The node may only now have downloaded its model.
        if self._freshness and node.name in self._origins:
            self._origins[node.name].fingerprints.update(
                self._freshness.recorder.model_fingerprints(node)
            )

    @hook_impl
    def after_pipeline_run(
        self, run_params: dict[str, Any], pipeline: Pipeline, catalog: Any
    ) -> None:
        with self._held:
            outputs = {name: catalog[name]._stored() for name in _our_outputs(pipeline, catalog)}
            if made := {n: s for n, s in outputs.items() if s.version == run_params["run_id"]}:
                print_summary(made)

    @hook_impl
    def on_pipeline_error(self) -> None:
        self._held.close()


def _our_outputs(pipeline: Pipeline, catalog: Any) -> list[str]:
    return [name for name in pipeline.all_outputs() if isinstance(catalog.get(name), OutputDataset)]


def _refusal(freshness: Freshness, obstacles: list[Node], fix: str) -> str:
    lines = [f"  {cause}" for cause in freshness.causes(obstacles)[:3]]
    if len(obstacles) > len(lines):
        lines.append(f"  and {len(obstacles) - len(lines)} more that it needs")
    return "\n".join(
        [
            "Nothing was run, because inputs of this run are missing or stale:",
            *lines,
            f"This makes them first, and then runs what you asked for:\n  {fix}",
            "If you meant an earlier run's outputs, repeat its --env and --params.",
        ]
    )
