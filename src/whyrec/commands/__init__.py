"""The subcommands of `whyrec`."""

from whyrec.commands._registry import COMMANDS, load_command

__all__ = ["COMMANDS", "load_command"]
