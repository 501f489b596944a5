"""Stored experiments, judged by the --env and --params that each was last run with."""

from pathlib import Path
from typing import Any

import click

from whyrec.commands._project import freshness_in, open_session
from whyrec.core import WhyrecError
from whyrec.framework import command
from whyrec.project import Stored, all_versions, flattened, local_folder, outputs_of
from whyrec.wording import listed

Invocation = tuple[str | None, dict[str, Any]]
_NO_ENV = (None, "local")


def last_runs(data_dir: Path, corpus: str | None, experiment: str | None) -> list[Invocation]:
    runs: dict[tuple[str, str], Invocation] = {}
    for stored in all_versions(data_dir):
        run = stored.record["run"]
        key = run["parameters"]["corpus"], run["parameters"]["experiment"]
        if corpus in (None, key[0]) and experiment in (None, key[1]):
            runs.setdefault(key, (run["env"], run["overrides"]))
    return [(runs[key][0], found_in(data_dir, runs[key][1])) for key in sorted(runs)]


def found_in(data_dir: Path, overrides: dict[str, Any]) -> dict[str, Any]:
    """The overrides for outputs that now lie in `data_dir`, wherever they were written."""
    then = local_folder(overrides.get("data_dir", "data"))
    return (
        overrides
        if then.resolve() == data_dir.resolve()
        else overrides | {"data_dir": str(data_dir)}
    )


def warn_if_stale(stored: Stored, data_dir: Path) -> None:
    corpus, experiment = (
        stored.record["run"]["parameters"][key] for key in ("corpus", "experiment")
    )
    env, overrides = last_runs(data_dir, corpus, experiment)[0]
    subject = f"Warning: the figures of {corpus}/{experiment}"
    try:
        with open_session(env, overrides) as session:
            freshness = freshness_in(session)
    except WhyrecError as error:
        click.echo(f"{subject} may be stale, but cannot be judged from here: {error}", err=True)
        return
    nodes = [node for node in freshness.graph.nodes if node.name == stored.record["node"]]
    if causes := freshness.causes(freshness.outdated(nodes)):
        fix = command(env, overrides, "--stale")
        click.echo(f"{subject} are stale. {causes[0]}.\n  To update them: {fix}", err=True)


def note_forgotten_flags(
    env: str | None, overrides: dict[str, Any], parameters: dict[str, Any]
) -> None:
    """A rerun must repeat its flags, and without them would quietly do other work."""
    corpus, data_dir = parameters["corpus"], local_folder(parameters["data_dir"])
    if own := _latest(outputs_of(data_dir, corpus, parameters["experiment"])):
        if left_out := sorted(flattened(own["overrides"]).keys() - flattened(overrides).keys()):
            click.echo(
                f"Note: this run leaves out {listed(left_out)}. The experiment's last run was:"
                f" {command(own['env'], own['overrides'])}"
            )
    elif env in _NO_ENV and (other := _latest(all_versions(data_dir))):
        if other["env"] in _NO_ENV:
            return
        click.echo(
            f"Note: with no --env, this run reads {corpus}. The last run here was:"
            f" {command(other['env'], other['overrides'])}"
        )


def _latest(versions: list[Stored]) -> dict[str, Any] | None:
    return versions[0].record["run"] if versions else None
