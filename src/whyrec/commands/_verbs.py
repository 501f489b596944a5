"""`recommend`, `explain` and `improve` at the command line."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from whyrec.api import Run, load
from whyrec.commands._errors import plain_errors
from whyrec.core import LIST_NAMES
from whyrec.reporting import console, result_text

_OPTIONS = (
    click.option("--corpus", help="May be left out if only one is trained."),
    click.option("--experiment", default="main", show_default=True),
    click.option("--data-dir", default="data", show_default=True),
    click.option(
        "--candidates",
        default="catalogue",
        show_default=True,
        help="What is ranked: catalogue, sampled, or item ids with commas between.",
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
)
_LOCKS = (
    click.option("--lock-field", multiple=True, help="A field that must not change."),
    click.option("--lock-word", multiple=True, help="A word that must not change."),
)


def _verb(*extra: Callable[..., Any]) -> Callable[[Callable[..., None]], click.Command]:
    """A command that takes the loaded run first, and the locks as `constraints`."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def command(
            corpus: str, experiment: str, data_dir: str, candidates: str, **rest: Any
        ) -> None:
            among = candidates.split(",") if "," in candidates else candidates
            with plain_errors():
                run = load(corpus, data_dir, experiment)
                if "lock_field" in rest:
                    own = run._workspace.parameters.constraints
                    rest["constraints"] = {
                        "locked_fields": [*own.locked_fields, *rest.pop("lock_field")],
                        "locked_words": [*own.locked_words, *rest.pop("lock_word")],
                    }
                if rest.get("history") is not None:
                    rest["history"] = [item_id for item_id in rest["history"].split(",") if item_id]
                    rest["user_id"] = None if rest["user_id"] == "-" else rest["user_id"]
                function(run, candidates=among, **rest)

        for option in reversed((*extra, *_OPTIONS)):
            command = option(command)
        # Some of Yelp's ids start with a dash.
        return click.command(epilog="Put -- before an id that starts with a dash.")(command)

    return decorate


def _show(result: Any, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(result.to_dict()))
    else:
        console().print(result_text(result))


@_verb(*_USER)
def recommend(run: Run, as_json: bool, **arguments: Any) -> None:
    """Show a user's top K."""
    top, items = run.recommend(**arguments), run._model.items
    top["held_out"] = top.item_id.isin(top.attrs["held_out"])
    if as_json:
        click.echo(json.dumps(top.to_dict("records")))
        return
    among = run._workspace.rule(arguments["candidates"], None).label
    click.echo(
        f"The top {len(top)} of {LIST_NAMES[among]} for {arguments['user_id'] or 'this visitor'}:"
    )
    for row in top.itertuples():
        label = items.label(items.position(row.item_id))
        mark = "  (held out: they went on to choose it)" * row.held_out
        click.echo(f"{row.rank:3}  {row.score:.3f}  {row.item_id}  {label}{mark}")


@_verb(
    *_USER,
    click.argument("item_id", metavar="ITEM"),
    click.option("--method", default="minimal", show_default=True),
    click.option("--alternatives", type=int, help="How many other explanations minimal adds."),
    *_LOCKS,
)
def explain(run: Run, as_json: bool, alternatives: int | None, **arguments: Any) -> None:
    """Say why an item is in a user's top K, or why not."""
    settings: dict[str, Any] = {} if alternatives is None else {"alternatives": alternatives}
    _show(run.explain(**arguments, **settings), as_json)


@_verb(
    click.argument("item_id", metavar="ITEM"),
    click.option("--max-edits", default=3, show_default=True),
    click.option("--word", "words", multiple=True, help="A true word that may be inserted."),
    *_LOCKS,
)
def improve(run: Run, as_json: bool, **arguments: Any) -> None:
    """Find edits that bring an item into more top-K lists."""
    _show(run.improve(**arguments), as_json)
