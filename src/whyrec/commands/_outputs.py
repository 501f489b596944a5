"""`prune`, and the option of each command on stored outputs."""

from pathlib import Path

import click

from whyrec.commands._errors import plain_errors
from whyrec.commands._options import DATA_DIR_HELP
from whyrec.project import alone_in, delete, local_folder, nothing_stored, prunable, size_of


def _existing(context: click.Context, parameter: click.Parameter, data_dir: str) -> Path:
    with plain_errors():
        if not (folder := local_folder(data_dir)).is_dir():
            raise click.UsageError(nothing_stored(folder))
    return folder


EXISTING_DATA_DIR = click.option(
    "--data-dir",
    callback=_existing,
    default="data",
    show_default=True,
    metavar="DIRECTORY",
    help=DATA_DIR_HELP,
)


@click.command()
@EXISTING_DATA_DIR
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
            # A run may have used one of them while we waited for the answer.
            for path in prunable(data_dir, keep, caches):
                if path in sizes:
                    delete(path)
        click.echo(f"Freed {total}.")
