"""`diff` and `taught-by`: what changed since an earlier recommender, and who taught it that."""

import json
from pathlib import Path
from typing import Any

import click

from whyrec import api
from whyrec.commands._choosing import chosen_experiment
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
from whyrec.core import WhyrecError
from whyrec.project import (
    Stored,
    experiment_of,
    stored_recommender,
    trained_experiments,
    versions_of,
)
from whyrec.runtime import import_object

_K = click.option("-k", "--k", type=int, help="The length of the top list. [default: the run's]")
_JSON = click.option("--json", "as_json", is_flag=True, help="Print JSON instead.")


@click.command()
@click.argument("old", required=False)
@click.argument("new", required=False)
@click.option("--why", nargs=2, metavar="USER ITEM", help="Explain one item's move for one user.")
@AT_LEAST
@AT_MOST
@click.option("--by", multiple=True, help="A column of the users to group by. May be repeated.")
@click.option("--max-users", help="The size of a seeded sample, or all. [default: by size]")
@click.option(
    "--refit/--no-refit",
    default=True,
    help="Whether to show how far another seed alone moves the lists. It trains once more.",
)
@click.option("--page", help="Where to write the page. [default: diff.html, beside the reports]")
@_K
@CORPUS
@EXPERIMENT
@ENV
@DATA_DIR
@_JSON
def diff(
    old: str | None,
    new: str | None,
    why: tuple[str, str] | None,
    at_least: dict[str, float],
    at_most: dict[str, float],
    by: tuple[str, ...],
    max_users: str | None,
    refit: bool,
    page: str | None,
    k: int | None,
    as_json: bool,
    **where: Any,
) -> None:
    """Show how the lists differ between two stored recommenders, and what caused it.

    By default they are the last two. OLD and NEW each name a version, by the start of its time, or
    else [CORPUS/]EXPERIMENT[@VERSION]. With OLD alone, NEW is the newest.
    """
    with plain_errors():
        data_dir = where["data_dir"]
        if why and (at_least or at_most):
            raise WhyrecError(
                "--why compares one list, so no limit could be checked. Leave it out."
            )
        later = _named(new, where)
        both = _named(old, where) if old else _the_one_before(later), later
        runs = [_load(stored, data_dir) for stored in both]
        _say_which(both, runs)
        if why:
            _show(api.diff(*runs, k=k, max_users=1, refit=False).why(*why), as_json)
            return
        limit = number_or_word(max_users)
        result = api.diff(*runs, k=k, by=by or None, max_users=limit, refit=refit)
        _show(result, as_json)
        _write_page(
            result, page, Path(data_dir, "08_reporting", *experiment_of(later), "diff.html")
        )
        result.require(at_least, at_most)


@click.command(epilog="Put -- before an id that starts with a dash.")
@click.argument("user_id", metavar="USER")
@click.argument("item_id", metavar="ITEM")
@click.option(
    "--since",
    metavar="OLD",
    help="Look only among the rows that this recommender lacks. It is named as for diff, or is"
    " `last` for the one before the newest.",
)
@click.option(
    "--fit",
    metavar="MODULE:FUNCTION",
    help="For a model of your own: it takes an interactions frame and returns a recommender.",
)
@click.option("--refits", default=40, show_default=True, help="The most refits.")
@_K
@CORPUS
@EXPERIMENT
@ENV
@DATA_DIR
@_JSON
def taught_by(
    user_id: str,
    item_id: str,
    since: str | None,
    fit: str | None,
    refits: int,
    k: int | None,
    as_json: bool,
    **where: Any,
) -> None:
    """Name the other users from whom the model learnt a recommendation."""
    with plain_errors():
        data_dir, newest, old = where["data_dir"], _named(None, where), None
        if since:
            earlier = _the_one_before(newest) if since == "last" else _named(since, where)
            old = _load(earlier, data_dir)
        run, function = _load(newest, data_dir), import_object(fit) if fit else None
        _show(run.taught_by(user_id, item_id, function, since=old, refits=refits, k=k), as_json)
        for warning in run.warnings if as_json else ():
            click.echo(warning, err=True)


def _named(text: str | None, where: dict[str, Any]) -> Stored:
    """What the `text` leaves open is filled in by the flags, as for any command."""
    path, is_pinned, version = (text or "").partition("@")
    corpus, _, experiment = path.rpartition("/")
    known = {name for _, name in trained_experiments(Path(where["data_dir"]))}
    if not (is_pinned or corpus or experiment in known):
        experiment, version = "", experiment
    flags = where | {"corpus": corpus or where["corpus"]}
    flags |= {"experiment": experiment or where["experiment"]}
    return stored_recommender(where["data_dir"], *chosen_experiment(**flags), version or None)


def _the_one_before(newest: Stored) -> Stored:
    versions = versions_of(newest.folder.parent)
    if len(versions) < 2:
        raise WhyrecError(
            f"{'/'.join(experiment_of(newest))} has only one stored recommender. Run it again on"
            " newer data, or name another experiment. `whyrec prune` removes the earlier ones,"
            " unless it is given --keep 2."
        )
    return versions[1]


def _load(stored: Stored, data_dir: str) -> "api.Run":
    corpus, experiment = experiment_of(stored)
    return api.load(corpus, data_dir, experiment, version=stored.version)


def _say_which(both: tuple[Stored, Stored], runs: list["api.Run"]) -> None:
    for label, stored, run in zip(("Old", "New"), both, runs, strict=True):
        name = f"{'/'.join(experiment_of(stored))}@{stored.version}"
        click.echo(f"{label}: {name}. {run.about['as_of']}", err=True)
    own = {run.parameters.recommender.own_code for run in runs}
    if len(own) == 1 and (code := own.pop()):
        click.echo(
            f"Both call {code} as it is today, so a change to files that it reads is not seen.",
            err=True,
        )


def _show(result: Any, as_json: bool) -> None:
    click.echo(json.dumps(result.to_dict()) if as_json else str(result))


def _write_page(result: "api.Diff", path: str | None, usual: Path) -> None:
    try:
        click.echo(f"Wrote {result.report(path or usual)}", err=True)
    except WhyrecError as error:
        if path:
            raise
        # Outputs that are read-only can still be compared.
        click.echo(f"Warning: {error}", err=True)
