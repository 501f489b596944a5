"""Kedro finds this file, so that `kedro run` is `whyrec run`."""

import click

from whyrec.commands import load_command

cli = click.Group("whyrec", [load_command("run")])
