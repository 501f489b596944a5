"""`compare`: experiments side by side."""

from pathlib import Path

import click
import pandas as pd

from whyrec.commands._errors import plain_errors
from whyrec.commands._last_runs import warn_if_stale
from whyrec.commands._outputs import DATA_DIR
from whyrec.core import WhyrecError
from whyrec.project import outputs_of, trained_experiments
from whyrec.reporting import paper_markdown, paper_rows, to_csv


@click.command()
@click.argument("names", metavar="[CORPUS[/EXPERIMENT]]...", nargs=-1)
@DATA_DIR
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV instead of Markdown.")
def compare(names: tuple[str, ...], data_dir: Path, as_csv: bool) -> None:
    """Join experiments into the paper's tables: those named, or all."""
    with plain_errors():
        newest = {}
        for corpus, experiment in trained_experiments(data_dir):
            outputs = outputs_of(data_dir, corpus, experiment)
            if metrics := next((stored for stored in outputs if stored.name == "metrics"), None):
                newest[f"{corpus}/{experiment}"] = metrics
        chosen = []
        for name in names or list(newest) or ["any experiment"]:
            if not (matches := [key for key in newest if name in (key, key.partition("/")[0])]):
                known = ", ".join(newest) or "none; run the evaluation pipeline"
                raise WhyrecError(f"{data_dir} has no metrics for {name}. It has: {known}.")
            chosen += matches
        for key in dict.fromkeys(chosen):
            warn_if_stale(newest[key], data_dir)
        rows = pd.concat(paper_rows(newest[key].load()) for key in dict.fromkeys(chosen))
    click.echo(to_csv(rows) if as_csv else paper_markdown(rows), nl=False)
