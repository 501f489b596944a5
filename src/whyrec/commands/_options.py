"""The options by which several commands find a run."""

import click

DATA_DIR_HELP = "The folder that the pipelines wrote to."

CORPUS = click.option(
    "--corpus", help="The name of a run's outputs. It may be left out if only one is trained."
)
EXPERIMENT = click.option(
    "--experiment", default="main", show_default=True, help="Which of the corpus's experiments."
)
DATA_DIR = click.option("--data-dir", default="data", show_default=True, help=DATA_DIR_HELP)
