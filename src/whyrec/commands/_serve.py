"""`whyrec serve`."""

from pathlib import Path
from typing import Any

import click

from whyrec.commands._choosing import load_chosen
from whyrec.commands._errors import plain_errors
from whyrec.commands._options import CORPUS, DATA_DIR, ENV, EXPERIMENT
from whyrec.project import outputs_of


@click.command()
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
    corpus: str | None,
    experiment: str | None,
    env: str | None,
    data_dir: str,
    port: int,
    host: str,
    allow_host: tuple[str, ...],
    token: str | None,
) -> None:
    """Open the explorer on the live model: ask why, change something, and see the list move."""
    from whyrec import server

    with plain_errors():
        run = load_chosen(env, corpus, experiment, data_dir)
        own = run.parameters
        metrics = _scoreboard(Path(data_dir), str(own.corpus), own.experiment)
        server.serve(run, port, host, allow_host, True, data_dir, metrics, token=token)


def _scoreboard(data_dir: Path, corpus: str, experiment: str) -> dict[str, Any] | None:
    """The newest metrics, if they are about the recommender that is served."""
    outputs = outputs_of(data_dir, corpus, experiment)
    served = next(stored.identity for stored in outputs if stored.name == "recommender")
    for stored in outputs:
        if stored.name == "metrics" and served in {s.identity for s in stored.with_ancestors()}:
            return stored.load()
    return None
