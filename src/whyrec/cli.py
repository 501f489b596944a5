"""Kedro finds this file, so that `kedro run` is `whyrec run`."""

import os
from pathlib import Path

import click
import yaml
from kedro.framework.project import configure_logging

from whyrec.commands import load_command
from whyrec.project import BUILT_IN_CONF
from whyrec.runtime import let_idle_threads_sleep, tolerate_any_text

let_idle_threads_sleep()
tolerate_any_text()
# Kedro finds the project from a subfolder, but not its logging.yml, and its own default is wordy.
if "KEDRO_LOGGING_CONFIG" not in os.environ and not any(Path("conf").glob("logging.*")):
    configure_logging(yaml.safe_load((BUILT_IN_CONF / "logging.yml").read_bytes()))
cli = click.Group("whyrec", [load_command("run")])
