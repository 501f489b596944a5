"""Kedro finds this file, so that `kedro run` is `whyrec run`."""

import click

from whyrec.commands._run import run

cli = click.Group("whyrec", [run])
