"""A `Run`'s verbs at the command line."""

import atexit
import gc
import json
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from typing import Any

import click

# Each package's names are imported on first use, so a verb pays only for its own.
from whyrec import api, reporting
from whyrec.commands._choosing import load_chosen
from whyrec.commands._errors import plain_errors
from whyrec.commands._options import CORPUS, DATA_DIR, ENV, EXPERIMENT
from whyrec.core import known_id, split_ids
from whyrec.wording import LIST_NAMES


def _named_values(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    if not all("=" in one for one in given):
        raise click.BadParameter("give it as NAME=VALUE.", param=option)
    return dict(one.split("=", 1) for one in given) or None


_OPTIONS = (
    CORPUS,
    EXPERIMENT,
    ENV,
    DATA_DIR,
    click.option(
        "--candidates",
        default="catalogue",
        show_default=True,
        help="What is ranked: catalogue, sampled, or item ids with commas between. Put an id that"
        " holds a comma in double quotes.",
    ),
    click.option("-k", "--k", type=int, help="The length of the top list. [default: the run's]"),
    click.option("--json", "as_json", is_flag=True, help="Print JSON instead."),
)
_USER = (
    click.argument("user_id", metavar="USER"),
    click.option(
        "--history",
        help="Item ids with commas between, oldest first, in place of the user's own. For a"
        " visitor, give - as USER.",
    ),
    *(
        click.option(
            f"--{part}",
            multiple=True,
            metavar="NAME=VALUE",
            callback=_named_values,
            help=f"Another value for a column of the {part}. May be repeated.",
        )
        for part in ("profile", "context")
    ),
)
_LOCKS = (
    click.option(
        "--lock-field", multiple=True, help="A field that must not change. May be repeated."
    ),
    click.option(
        "--lock-word", multiple=True, help="A word that must not change. May be repeated."
    ),
)


def _verb(*extra: Callable[..., Any]) -> Callable[[Callable[..., None]], click.Command]:
    """A command that takes the loaded run first, and the locks as `constraints`."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def command(
            env: str, corpus: str, experiment: str, data_dir: str, candidates: str, **rest: Any
        ) -> None:
            with plain_errors(), _rare_collections():
                run = load_chosen(env, corpus, experiment, data_dir)
                known = run.titles
                among = _candidates(candidates, known)
                if "lock_field" in rest:
                    own = run.parameters.constraints
                    rest["constraints"] = {
                        "locked_fields": [*own.locked_fields, *rest.pop("lock_field")],
                        "locked_words": [*own.locked_words, *rest.pop("lock_word")],
                    }
                if rest.get("history") is not None:
                    rest["history"] = split_ids(rest["history"], known)
                    rest["user_id"] = None if rest["user_id"] == "-" else rest["user_id"]
                function(run, candidates=among, **rest)
                if rest["as_json"]:
                    for warning in run.warnings:
                        click.echo(warning, err=True)
                elif function.__name__ != "improve":
                    click.echo(
                        f"To repeat: {_repeated(run, function.__name__, among, rest, data_dir)}"
                    )

        for option in reversed((*extra, *_OPTIONS)):
            command = option(command)
        # Some of Yelp's ids start with a dash.
        return click.command(epilog="Put -- before an id that starts with a dash.")(command)

    return decorate


def _candidates(text: str, known: Container[str]) -> str | list[str]:
    """One word that is no item's id is the name of a list, though it may be misspelt."""
    ids = split_ids(text, known)
    is_name = text in ("catalogue", "sampled") or (ids == [text] and not known_id(text, known))
    return text if is_name else ids


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Most of a verb's time is imports, whose objects the collector would scan again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _repeated(run: "api.Run", verb: str, among: Any, given: dict[str, Any], data_dir: str) -> str:
    """The command with its list spelt out, since another list gives another rank."""
    own = run.parameters
    ids = [given["user_id"] or "-"] if "user_id" in given else []
    ids += [given["item_id"]] if given.get("item_id") else []
    flags = reporting.flags_of(given)
    for name in ("method", "alternatives", "max_users"):
        flags += [f"--{name.replace('_', '-')}", str(given[name])] if given.get(name) else []
    for kind in ("field", "word"):
        for locked in given.get("constraints", {}).get(f"locked_{kind}s", ()):
            flags += [f"--lock-{kind}", locked]
    repeat = reporting.Repeat(among, given["k"] or own.top_k, own.corpus, own.experiment, data_dir)
    return repeat.command(verb, ids, *flags)


def _show(result: Any, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(result.to_dict()))
    else:
        reporting.console().print(reporting.result_text(result))


@_verb(
    *_USER,
    click.argument("item_id", metavar="[ITEM]", required=False),
    click.option("--over", metavar="ITEM", help="Say why it ranks above this item, or why not."),
    *_LOCKS,
)
def why(
    run: "api.Run",
    as_json: bool,
    item_id: str | None,
    constraints: Any,
    over: str | None,
    **arguments: Any,
) -> None:
    """Say why an item is in a user's top K, or why not. With no ITEM, explain the whole top K."""
    item_ids = run.recommend(**arguments).item_id if item_id is None else [item_id]
    answers = (
        run.why(item_id=one, over=over, constraints=constraints, **arguments) for one in item_ids
    )
    if as_json:
        rows = [answer.to_dict() for answer in answers]
        click.echo(json.dumps(rows if item_id is None else rows[0]))
        return
    if not len(item_ids):
        click.echo(
            "Nothing is recommended: no candidate is left after the history and the filters."
        )
    for answer in answers:
        reporting.console().print(reporting.why_text(replace(answer, as_of=None)), end="\n\n")
    click.echo(run.as_of)


@_verb(
    click.argument("item_id", metavar="ITEM"),
    click.option("--max-users", help="The size of a seeded sample, or all. [default: by size]"),
)
def exposure(run: "api.Run", as_json: bool, max_users: str | None, **arguments: Any) -> None:
    """Show how many users get an item, who comes closest, and what takes its place."""
    limit = int(max_users) if max_users and max_users.isdecimal() else max_users
    result = run.exposure(max_users=limit, **arguments)
    click.echo(json.dumps(result.to_dict()) if as_json else str(result))


@_verb(*_USER)
def recommend(run: "api.Run", as_json: bool, **arguments: Any) -> None:
    """Show a user's top K."""
    api.without_torch(run)
    top = run.recommend(**arguments)
    top["held_out"] = top.item_id.isin(top.attrs["held_out"])
    if as_json:
        click.echo(json.dumps(top.to_dict("records")))
        return
    among = arguments["candidates"] if isinstance(arguments["candidates"], str) else "given"
    whom, count = arguments["user_id"] or "this visitor", top.attrs["candidate_count"]
    click.echo(f"The top {len(top)} of {count:,} for {whom} in {LIST_NAMES[among]}:")
    for row in top.itertuples():
        label = run.titles[row.item_id]
        mark = "  (held out: they went on to choose it)" if row.held_out else ""
        click.echo(f"{row.rank:3}  {row.score:.3f}  {row.item_id}  {label}{mark}")
    click.echo(run.as_of)


@_verb(
    *_USER,
    click.argument("item_id", metavar="ITEM"),
    click.option(
        "--method",
        help="Such as traits or gumbel. [default: minimal, or history if no listing is read]",
    ),
    click.option("--alternatives", type=int, help="How many other explanations to add."),
    *_LOCKS,
)
def explain(run: "api.Run", as_json: bool, alternatives: int | None, **arguments: Any) -> None:
    """Find the smallest change of one kind that takes an item out of the top K, or brings it in."""
    settings: dict[str, Any] = {} if alternatives is None else {"alternatives": alternatives}
    _show(run.explain(**arguments, **settings), as_json)


@_verb(
    click.argument("item_id", metavar="ITEM"),
    click.option("--max-edits", default=3, show_default=True, help="The most edits to advise."),
    click.option(
        "--word", "words", multiple=True, help="A true word that may be inserted. May be repeated."
    ),
    *_LOCKS,
)
def improve(run: "api.Run", as_json: bool, **arguments: Any) -> None:
    """Find edits that bring an item into more top-K lists."""
    _show(run.improve(**arguments), as_json)
