"""`status`: each node's state, by the environment and parameters of the last run."""

from pathlib import Path
from typing import Any

import click

from whyrec.commands._errors import plain_errors
from whyrec.commands._project import open_session, plan_for
from whyrec.commands._run import kedro_option
from whyrec.core import WhyrecError
from whyrec.framework import command
from whyrec.pipeline_registry import register_pipelines
from whyrec.project import all_versions

Invocation = tuple[str | None, dict[str, Any]]


@click.command(params=[kedro_option("env"), kedro_option("params")])
@click.option("--corpus", help="Show only this corpus.")
@click.option("--experiment", help="Show only this experiment.")
@click.option("--data-dir", default="data", show_default=True)
def status(
    env: str | None,
    params: dict[str, Any],
    corpus: str | None,
    experiment: str | None,
    data_dir: str,
) -> None:
    """Show what is fresh, stale or missing, and why.

    Each experiment is judged by today's files and configuration, with the --env and --params of
    its last run, unless you give others.
    """
    with plain_errors():
        runs = [(env, params)] if env or params else _last_runs(Path(data_dir), corpus, experiment)
        if not runs:
            click.echo(f"Nothing of the kind is stored in {data_dir}. Start with: whyrec run")
        for run_env, overrides in runs:
            elsewhere = (
                Path(overrides.get("data_dir", "data")).resolve() != Path(data_dir).resolve()
            )
            moved = {"data_dir": data_dir} if elsewhere and data_dir != "data" else {}
            try:
                _show(run_env, overrides | moved)
            except WhyrecError as error:
                if len(runs) == 1:
                    raise
                click.echo(f"{command(run_env, overrides)}\n  Cannot be judged: {error}\n")


def _last_runs(data_dir: Path, corpus: str | None, experiment: str | None) -> list[Invocation]:
    runs: dict[tuple[str, str], Invocation] = {}
    for stored in all_versions(data_dir):
        run = stored.record["run"]
        key = run["parameters"]["corpus"], run["parameters"]["experiment"]
        if corpus in (None, key[0]) and experiment in (None, key[1]):
            runs.setdefault(key, (run["env"], run["overrides"]))
    return [runs[key] for key in sorted(runs)]


def _show(env: str | None, overrides: dict[str, Any]) -> None:
    with open_session(env, overrides) as session:
        plan = plan_for(session)
    click.echo(f"Corpus {plan.parameters['corpus']}, experiment {plan.parameters['experiment']}")
    pipelines = register_pipelines()
    for name, pipeline in pipelines.items():
        states = {node.name: plan.states[node.name] for node in pipeline.nodes}
        kinds = {state.status for state in states.values()}
        if name in ("__default__", "all"):
            continue
        overall = "stale" if "stale" in kinds else "missing" if "missing" in kinds else "fresh"
        click.echo(f"  {overall:8}{name}")
        for node, state in states.items():
            if kinds not in ({"fresh"}, {"missing"}):
                click.echo(f"    {state.status:8}{node}{': ' * bool(state.why)}{state.why}")
    if plan.outdated(pipelines["__default__"].nodes):
        click.echo(f"  To bring it up to date: {command(env, overrides, '--stale')}")
    click.echo()
