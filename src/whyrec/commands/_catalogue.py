"""`because` and `audit` at the command line."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from whyrec.commands._choosing import load_chosen
from whyrec.commands._errors import plain_errors
from whyrec.commands._options import (
    AT_LEAST,
    AT_MOST,
    CORPUS,
    DATA_DIR,
    ENV,
    EXPERIMENT,
    number_or_word,
)
from whyrec.wording import plural

_OPTIONS = (
    click.option(
        "--workers",
        callback=lambda context, option, text: number_or_word(text),
        help="How many Dask workers to start, or the address of a Dask scheduler.",
    ),
    CORPUS,
    EXPERIMENT,
    ENV,
    DATA_DIR,
    click.option("--json", "as_json", is_flag=True, help="Print JSON instead."),
)


def _on_a_run(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@click.command()
@click.option("--user", "users", multiple=True, help="Only this user. May be repeated.")
@click.option("-k", "--k", default=10, show_default=True, help="The length of each list.")
@click.option(
    "--output",
    help="The Parquet file. With --user and no file, the lines are printed."
    "  [default: because_everyone.parquet, beside the run's explanations]",
)
@click.option("--template", help="The line, such as 'Goes with your {cause}'.")
@click.option(
    "--private-item", "private_items", multiple=True, help="An id never to name. May be repeated."
)
@click.option(
    "--private-label",
    "private_labels",
    multiple=True,
    help="A category or label whose items are never named. May be repeated.",
)
@_on_a_run
def because(
    users: tuple[str, ...],
    output: str | None,
    as_json: bool,
    env: str | None,
    corpus: str | None,
    experiment: str | None,
    data_dir: str,
    **arguments: Any,
) -> None:
    """Write the line to print under every recommendation: "Because you bought ..."."""
    with plain_errors():
        run = load_chosen(env, corpus, experiment, data_dir)
        for warning in filter(None, [*run.warnings, run.about["stand_in"]]):
            click.echo(warning, err=True)
        if users and output is None:
            table = run.because(users, **arguments)
            click.echo(table.to_json(orient="records") if as_json else _lines(table, run.titles))
            return
        own = Path(data_dir, "07_model_output", run.about["corpus"], run.about["experiment"])
        path = output or str(own / "because_everyone.parquet")
        counts = run.write_because(path, users or None, **arguments)
    if as_json:
        click.echo(json.dumps({"path": path, "rows": sum(counts.values()), "counts": counts}))
        return
    click.echo(f"Wrote {plural(sum(counts.values()), 'recommendation')} to {path}.")
    for name, count in counts.items():
        kind = f"a line that is {name}" if name.endswith("decisive") else f"no line: {name}"
        click.echo(f"{count:12,} with {kind}")


def _lines(table: Any, titles: Any) -> str:
    lines = []
    for row in table.astype(object).where(table.notna(), None).itertuples():
        without = "not listed" if row.rank_without is None else f"#{row.rank_without:,}"
        line = (
            f"No line: {row.why_no_line}"
            if row.why_no_line
            else f"{row.text} ({without} without it)"
        )
        lines.append(f"{row.user_id}  #{row.rank}  {titles[row.item_id]}\n    {line}")
    return "\n".join(lines) or "Nothing is recommended."


@click.command()
@click.option("--by", multiple=True, help="A column of the users to group by. May be repeated.")
@AT_LEAST
@AT_MOST
@click.option("-k", "--k", type=int, help="The length of each list. [default: the run's]")
@click.option("--max-users", help="The size of a seeded sample, or all. [default: by size]")
@_on_a_run
def audit(
    at_least: dict[str, float],
    at_most: dict[str, float],
    max_users: str | None,
    as_json: bool,
    env: str | None,
    corpus: str | None,
    experiment: str | None,
    data_dir: str,
    **arguments: Any,
) -> None:
    """Measure all lists together, name the causes of what stands out, and gate a release."""
    with plain_errors():
        run = load_chosen(env, corpus, experiment, data_dir)
        result = run.audit(max_users=number_or_word(max_users), **arguments)
        unmet = result.unmet(at_least, at_most)
        gate = {"passed": not unmet, "unmet": unmet}
        click.echo(json.dumps(gate | result.summary()) if as_json else str(result))
        result.require(at_least, at_most)
