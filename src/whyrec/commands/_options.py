"""The options by which several commands find a run."""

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
