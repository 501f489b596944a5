"""`compare` and `prune`: commands on stored outputs."""

from pathlib import Path

import click
import pandas as pd

from whyrec.commands._errors import plain_errors
from whyrec.core import WhyrecError
from whyrec.project import alone_in, delete, outputs_of, prunable, size_of, trained_experiments
from whyrec.reporting import paper_markdown, paper_rows, to_csv

_DATA_DIR = click.option(
    "--data-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default="data",
    show_default=True,
)


@click.command()
@click.argument("names", metavar="[CORPUS[/EXPERIMENT]]...", nargs=-1)
@_DATA_DIR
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
        rows = pd.concat(paper_rows(newest[key].load()) for key in dict.fromkeys(chosen))
    click.echo(to_csv(rows) if as_csv else paper_markdown(rows), nl=False)


@click.command()
@_DATA_DIR
@click.option(
    "--keep",
    type=click.IntRange(1),
    default=1,
    show_default=True,
    help="Newest versions to keep of each output.",
)
@click.option("--caches", is_flag=True, help="Also delete the caches of encoded sentences.")
@click.option("--yes", is_flag=True, help="Delete without asking.")
def prune(data_dir: Path, keep: int, caches: bool, yes: bool) -> None:
    """Delete old versions that nothing kept depends on, after showing them."""
    with plain_errors():
        sizes = {path: size_of(path) for path in prunable(data_dir, keep, caches)}
        for path, size in sizes.items():
            click.echo(f"{size / 2**20:9.1f} MB  {path}")
        if not sizes:
            click.echo("Nothing to prune.")
            return
        total = f"{sum(sizes.values()) / 2**20:.1f} MB"
        try:
            agreed = yes or click.confirm(f"Delete these, and free {total}?")
        except click.Abort:
            agreed = False
        if not agreed:
            click.echo("\nNothing was deleted. Add --yes to delete without asking.")
            return
        with alone_in(data_dir):
            # A run may have come to depend on one of them while the question stood.
            for path in prunable(data_dir, keep, caches):
                if path in sizes:
                    delete(path)
        click.echo(f"Freed {total}.")
