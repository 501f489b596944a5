"""The `whyrec` command. Each subcommand is imported when used, so that `--help` is quick."""

import os
from importlib import import_module

import click

from whyrec._environments import BUILT_IN_CONF

_COMMANDS = {
    "run": ("_run", "Run the pipelines. Takes every flag of `kedro run`."),
    "init": ("_init", "Write an environment for your own files."),
    "recommend": ("_verbs", "Show a user's top K."),
    "explain": ("_verbs", "Say why an item is in a user's top K, or why not."),
    "improve": ("_verbs", "Find edits that bring an item into more top-K lists."),
    "status": ("_status", "Show what is fresh, stale or missing, and why."),
    "compare": ("_outputs", "Join experiments into the paper's tables."),
    "prune": ("_outputs", "Delete old versions that nothing kept depends on."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return getattr(import_module(f"whyrec.commands.{_COMMANDS[cmd_name][0]}"), cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="whyrec")
def main() -> None:
    """Why was this recommended? The smallest change to an item that alters a top K."""


# Kedro reads both as it is imported. Its own default log is wordy.
os.environ["KEDRO_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("KEDRO_LOGGING_CONFIG", str(BUILT_IN_CONF / "logging.yml"))

if __name__ == "__main__":
    main()
