"""`status`: each node's state, by the environment and parameters of the last run."""

from typing import Any

import click

from whyrec.commands._errors import plain_errors
from whyrec.commands._last_runs import found_in, last_runs
from whyrec.commands._options import DATA_DIR
from whyrec.commands._project import freshness_in, open_session
from whyrec.commands._run import kedro_option
from whyrec.core import WhyrecError
from whyrec.framework import command
from whyrec.pipeline_registry import register_pipelines
from whyrec.project import local_folder, nothing_stored


@click.command(params=[kedro_option("env"), kedro_option("params")])
@click.option("--corpus", help="Show only this corpus.")
@click.option("--experiment", help="Show only this experiment.")
@DATA_DIR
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
        folder = local_folder(data_dir)
        given = params if data_dir == "data" else found_in(folder, params)
        runs = [(env, given)] if env or params else last_runs(folder, corpus, experiment)
        if not runs:
            is_empty = not last_runs(folder, None, None)
            click.echo(
                nothing_stored(folder)
                if is_empty
                else f"{folder} has no such run. Leave out --corpus and --experiment to see all."
            )
        for run_env, overrides in runs:
            try:
                _show(run_env, overrides)
            except WhyrecError as error:
                if len(runs) == 1:
                    raise
                click.echo(f"{command(run_env, overrides)}\n  Cannot be judged: {error}\n")


def _show(env: str | None, overrides: dict[str, Any]) -> None:
    with open_session(env, overrides) as session:
        freshness = freshness_in(session)
    click.echo(
        f"Corpus {freshness.parameters['corpus']}, experiment {freshness.parameters['experiment']}"
    )
    pipelines = register_pipelines()
    for name, pipeline in pipelines.items():
        states = {node.name: freshness.states[node.name] for node in pipeline.nodes}
        kinds = {state.status for state in states.values()}
        if name in ("__default__", "all") or not states:
            continue
        overall = next(kind for kind in ("stale", "missing", "untracked", "fresh") if kind in kinds)
        click.echo(f"  {overall:7} {name}")
        for node, state in states.items():
            if kinds not in ({"fresh"}, {"missing"}, {"untracked"}):
                why = f": {state.why}" if state.why else ""
                click.echo(f"    {state.status:7} {node}{why}")
    outdated = freshness.outdated(pipelines["__default__"].nodes)
    if any(freshness.states[node.name].status != "untracked" for node in outdated):
        click.echo(f"  To bring it up to date: {command(env, overrides, '--stale')}")
    click.echo()
