"""The `whyrec` command."""

import os
from pathlib import Path
from typing import Any

import click

from whyrec.commands import COMMANDS, load_command
from whyrec.runtime import let_idle_threads_sleep, tolerate_any_text


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        let_idle_threads_sleep()
        tolerate_any_text()
        # On Windows click would expand an id such as "A*" or "$5", however it was quoted.
        options.setdefault("windows_expand_args", False)
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return load_command(cmd_name) if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="whyrec")
def main() -> None:
    """Why was this recommended? A reason that a person would give, proven by ranking again."""


# Kedro reads both as it is imported. Its own default log is wordy.
os.environ["KEDRO_DISABLE_TELEMETRY"] = "1"
# A wheel holds conf/ inside the package, and a checkout at its top.
for _root in (Path(__file__).parent, Path(__file__).parents[2]):
    if (_root / "conf/logging.yml").is_file():
        os.environ.setdefault("KEDRO_LOGGING_CONFIG", str(_root / "conf/logging.yml"))

if __name__ == "__main__":
    main()
