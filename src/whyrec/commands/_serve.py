"""`whyrec serve`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from whyrec.commands._choosing import load_chosen
from whyrec.commands._diff import two_runs
from whyrec.commands._errors import plain_errors
from whyrec.commands._options import CORPUS, DATA_DIR, ENV, EXPERIMENT
from whyrec.project import Stored, outputs_of


@click.command()
@click.argument("old", required=False)
@click.argument("new", required=False)
@CORPUS
@EXPERIMENT
@ENV
@DATA_DIR
@click.option("--port", default=8000, show_default=True, help="0 takes any free one.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--allow-host", multiple=True, help="Another name by which browsers may reach it.")
@click.option(
    "--token",
    help="What every request must bring. Default: WHYREC_TOKEN, or a new one if other machines"
    " can reach it.",
)
def serve(
    old: str | None,
    new: str | None,
    port: int,
    host: str,
    allow_host: tuple[str, ...],
    token: str | None,
    **where: Any,
) -> None:
    """Open the explorer on the live model: ask why, change something, and see the list move.

    With OLD, it also shows what has changed since that recommender. OLD and NEW are named as for
    diff, and OLD may be `last` for the one before NEW.
    """
    from whyrec import server

    with plain_errors():
        data_dir, since, served = where["data_dir"], None, None
        if old:
            served, (since, run) = two_runs(old, new, where)
        else:
            run = load_chosen(**where)
        own = run.parameters
        outputs = outputs_of(Path(data_dir), str(own.corpus), own.experiment)
        newest = next(stored for stored in outputs if stored.name == "recommender")
        if served and served.version != newest.version:
            # The commands that the page offers would load the newest, so they ask this server.
            data_dir = None
        metrics = _scoreboard(outputs, (served or newest).identity)
        server.serve(run, port, host, allow_host, True, data_dir, metrics, token=token, since=since)


def _scoreboard(outputs: Sequence[Stored], served: Any) -> dict[str, Any] | None:
    """The newest metrics, if they are about the recommender that is `served`."""
    for stored in outputs:
        if stored.name == "metrics" and served in {s.identity for s in stored.with_ancestors()}:
            return stored.load()
    return None
