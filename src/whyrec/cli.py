"""Kedro finds this file, so that `kedro run` is `whyrec run`."""

import click

from whyrec.commands import load_command
from whyrec.runtime import tolerate_any_text

tolerate_any_text()
cli = click.Group("whyrec", [load_command("run")])
