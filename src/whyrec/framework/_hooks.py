"""Before a run, refuse inputs that don't belong together. After it, say what came of it."""

import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
import yaml
from kedro.framework.hooks import hook_impl
from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node

from whyrec.core import WhyrecError
from whyrec.datasets import InputDataset
from whyrec.framework._plan import Plan
from whyrec.framework._summary import print_summary
from whyrec.pipeline_registry import register_pipelines
from whyrec.project import flattened, in_use


def command(env: str | None, overrides: dict[str, Any] | None, *flags: str) -> str:
    """The command line that repeats a run's environment and parameters."""
    words = ["whyrec", "run", *flags]
    if env not in (None, "local"):
        words += ["--env", str(env)]
    if overrides:
        words += ["--params", ",".join(f"{k}={_typed(v)}" for k, v in flattened(overrides).items())]
    return shlex.join(words)


def _typed(value: Any) -> str:
    if isinstance(value, str):
        return value
    return yaml.safe_dump(value, default_flow_style=True).splitlines()[0]


def selection_flags(run: dict[str, Any]) -> list[str]:
    options = {"pipeline_names": "pipelines", "node_names": "nodes"}
    plain = ("tags", "from_nodes", "to_nodes", "from_inputs", "to_outputs")
    options |= {key: key.replace("_", "-") for key in plain}
    flags = [
        f"--{flag}={','.join(sorted(run[key]))}" for key, flag in options.items() if run.get(key)
    ]
    pins = ",".join(
        f"{name}:{version}" for name, version in (run.get("load_versions") or {}).items()
    )
    return flags + [f"--load-versions={pins}"] * bool(pins)


class RunHooks:
    def __init__(self) -> None:
        self._held = ExitStack()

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
            for name in sorted(pipeline.inputs()):
                if isinstance(catalog[name], InputDataset):
                    catalog[name]._prepare()
            plan = Plan(register_pipelines()["all"], catalog, run_params["load_versions"])
            running = pipeline.nodes
            if run_params.get("only_missing_outputs"):
                running = [node for node in plan.outdated(running) if node in running]
            if obstacles := plan.obstacles(running):
                raise WhyrecError(
                    _refusal(plan, obstacles, command(env, overrides, "--stale", *flags))
                )
            parameters = {key: v for key, v in plan.parameters.items() if key != "derived"}
            plan.apply(running, {"env": env, "overrides": overrides, "parameters": parameters})
            self._held = held.pop_all()

    @hook_impl
    def before_node_run(self, node: Node) -> None:
        click.echo(f"  {node.name}")

    @hook_impl
    def after_pipeline_run(
        self, run_params: dict[str, Any], pipeline: Pipeline, catalog: Any
    ) -> None:
        with self._held:
            outputs = {name: catalog[name]._stored() for name in pipeline.all_outputs()}
            if made := {n: s for n, s in outputs.items() if s.version == run_params["run_id"]}:
                print_summary(made)

    @hook_impl
    def on_pipeline_error(self) -> None:
        self._held.close()


def _refusal(plan: Plan, obstacles: list[Node], fix: str) -> str:
    states = [(node.name, plan.states[node.name]) for node in obstacles]
    causes = [(name, state) for name, state in states if "is not fresh" not in state.why] or states
    lines = [f"  {name} is {state.status}: {state.why}" for name, state in causes[:3]]
    if len(states) > len(lines):
        lines.append(f"  and {len(states) - len(lines)} more that it needs")
    return "\n".join(
        [
            "Nothing was run, because inputs of this run are missing or stale:",
            *lines,
            f"This makes them first, and then runs what you asked for:\n  {fix}",
            "If you meant an earlier run's outputs, repeat its --env and --params.",
        ]
    )
