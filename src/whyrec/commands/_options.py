"""The options by which several commands find a run."""

from typing import Any

import click

DATA_DIR_HELP = "The folder that the pipelines wrote to."

CORPUS = click.option(
    "--corpus", help="The name of a run's outputs. It may be left out if only one is trained."
)
EXPERIMENT = click.option(
    "--experiment", help="Which of the corpus's experiments.  [default: main, or the only one]"
)
ENV = click.option("--env", help="Only the runs that were made with this environment.")
DATA_DIR = click.option("--data-dir", default="data", show_default=True, help=DATA_DIR_HELP)


def number_or_word(text: str | None) -> int | str | None:
    return int(text) if text and text.removeprefix("-").isdecimal() else text


def _limits(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    limits = {}
    for text in given:
        name, _, limit = text.rpartition("=")
        try:
            limits[name or text] = float(limit if name else "")
        except ValueError:
            raise click.BadParameter(f"'{text}' is not like coverage=0.3 or overlap=0.8.") from None
    return limits


AT_LEAST, AT_MOST = (
    click.option(
        flag,
        multiple=True,
        callback=_limits,
        metavar="FIGURE=SHARE",
        help=f"Exit with 1 if the figure is {side}. May be repeated.",
    )
    for flag, side in (("--at-least", "lower"), ("--at-most", "higher"))
)
