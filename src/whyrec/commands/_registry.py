"""The subcommands by name. Each is imported when used, so that `--help` is quick."""

from importlib import import_module

import click

# Each name has its module and its line in `whyrec --help`.
COMMANDS = {
    "run": ("_run", "Run the pipelines. Takes every flag of `kedro run`."),
    "init": ("_init", "Write an environment for your own files."),
    "why": ("_verbs", "Say why an item is in a user's top K, or why not."),
    "exposure": ("_verbs", "Show who gets an item, and what takes its place."),
    "recommend": ("_verbs", "Show a user's top K."),
    "explain": ("_verbs", "Explain one pair by one method."),
    "improve": ("_verbs", "Find edits that bring an item into more top-K lists."),
    "diff": ("_diff", "Show what changed between two recommenders, and why."),
    "taught-by": ("_diff", "Name the users from whom a recommendation was learnt."),
    "because": ("_catalogue", "Write the line to print under every recommendation."),
    "audit": ("_catalogue", "Measure all lists, name causes, and gate a release."),
    "serve": ("_serve", "Open the explorer on the live model, with a JSON API."),
    "status": ("_status", "Show what is fresh, stale or missing, and why."),
    "compare": ("_compare", "Join experiments into the paper's tables."),
    "sweep": ("_sweep", "Run several seeds or values of a parameter, and compare them."),
    "prune": ("_outputs", "Delete old versions that nothing kept depends on."),
}


def load_command(name: str) -> click.Command:
    return getattr(import_module(f"whyrec.commands.{COMMANDS[name][0]}"), name.replace("-", "_"))
