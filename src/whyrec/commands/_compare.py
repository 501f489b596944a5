"""`compare`: experiments side by side, with those that differ only by seed joined."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from whyrec.commands._choosing import experiments_of
from whyrec.commands._errors import plain_errors
from whyrec.commands._last_runs import warn_if_stale
from whyrec.commands._options import ENV
from whyrec.commands._outputs import EXISTING_DATA_DIR
from whyrec.core import WhyrecError
from whyrec.project import Stored, outputs_of
from whyrec.reporting import paper_csv, paper_latex, paper_markdown, paper_rows

_SEED_SUFFIX = re.compile(r"-seed-\d+$")
# These say where a run was made and stored, and change no figure.
_INCIDENTAL = ("experiment", "data_dir", "device", "compute")
TEX = click.option(
    "--tex",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to write the LaTeX.  [default: DATA_DIR/08_reporting/paper_tables.tex]",
)


@click.command()
@click.argument("names", metavar="[CORPUS[/EXPERIMENT]]...", nargs=-1)
@ENV
@EXISTING_DATA_DIR
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV instead of Markdown.")
@click.option("--each", is_flag=True, help="Give each seed its own rows.")
@TEX
def compare(
    names: tuple[str, ...],
    env: str | None,
    data_dir: Path,
    as_csv: bool,
    each: bool,
    tex: Path | None,
) -> None:
    """Join experiments into the paper's tables: those named, or all.

    Experiments that differ only by seed become one row, with a mean and a spread. A name also
    stands for its NAME-seed-N, which `whyrec sweep` makes.
    """
    with plain_errors():
        newest = newest_metrics(data_dir, env)
        chosen: dict[str, Stored] = {}
        for name in names or list(newest) or ["any experiment"]:
            matches = {
                key: stored
                for key, stored in newest.items()
                if name in (key, key.partition("/")[0], _SEED_SUFFIX.sub("", key))
            }
            if not matches:
                known = ", ".join(newest) or "none; run the evaluation pipeline"
                raise WhyrecError(f"{data_dir} has no metrics for {name}. It has: {known}.")
            chosen |= matches
        for stored in chosen.values():
            warn_if_stale(stored, data_dir)
        show_tables(chosen, data_dir, tex, as_csv, each)


def newest_metrics(data_dir: Path, env: str | None = None) -> dict[str, Stored]:
    """By `corpus/experiment`."""
    newest = {}
    for corpus, experiment in experiments_of(env, data_dir):
        outputs = outputs_of(data_dir, corpus, experiment)
        if metrics := next((stored for stored in outputs if stored.name == "metrics"), None):
            newest[f"{corpus}/{experiment}"] = metrics
    return newest


def show_tables(
    metrics: Mapping[str, Stored],
    data_dir: Path,
    tex: Path | None,
    as_csv: bool = False,
    each: bool = False,
) -> None:
    parameters = {key: stored.record["run"]["parameters"] for key, stored in metrics.items()}
    groups = [[key] for key in metrics] if each else by_seed(parameters)
    rows = [
        row
        for keys in groups
        for row in paper_rows(_label(keys), [metrics[key].load() for key in keys])
    ]
    click.echo(paper_csv(rows) if as_csv else paper_markdown(rows), nl=False)
    path = tex or data_dir / "08_reporting" / "paper_tables.tex"
    try:
        path.write_text(paper_latex(rows), encoding="utf-8")
    except OSError as error:
        problem = f"Cannot write {path}: {error.strerror}. Name another file with --tex."
        if tex:
            raise WhyrecError(problem) from None
        # Outputs that are read-only can still be compared.
        click.echo(f"Warning: {problem}", err=True)
    else:
        click.echo(f"Wrote {path}", err=True)


def by_seed(parameters: Mapping[str, Mapping[str, Any]]) -> list[list[str]]:
    """The experiments, in groups that differ by seed alone. No group has a seed twice."""
    groups: list[tuple[dict[str, Any], dict[int, str]]] = []
    for key, own in parameters.items():
        rest = {name: value for name, value in own.items() if name not in _INCIDENTAL}
        seed = rest.pop("seed")
        members = next((m for same, m in groups if same == rest and seed not in m), None)
        if members is None:
            groups.append((rest, members := {}))
        members[seed] = key
    return [list(members.values()) for _, members in groups]


def _label(keys: Sequence[str]) -> str:
    if len(keys) == 1:
        return keys[0]
    names = dict.fromkeys(_SEED_SUFFIX.sub("", key).partition("/")[2] for key in keys)
    return f"{keys[0].partition('/')[0]}/{'+'.join(names)}"
