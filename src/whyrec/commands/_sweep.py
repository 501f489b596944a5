"""`sweep`: an experiment for each seed and each value of one parameter, then their tables."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import click

from whyrec.commands._compare import TEX, newest_metrics, show_tables
from whyrec.commands._errors import plain_errors
from whyrec.commands._project import open_session
from whyrec.commands._run import kedro_option, run
from whyrec.core import WhyrecError
from whyrec.project import local_folder

_NOT_VARIED = {
    "seed": "Use --seeds.",
    "experiment": "The sweep names its own experiments.",
    "data_dir": "One table needs one folder.",
}


class Variant(NamedTuple):
    """`overrides` are written as for --params."""

    experiment: str
    overrides: list[str]


def variants(experiment: str, first_seed: int, seeds: int, vary: str | None) -> list[Variant]:
    """The first seed keeps the plain name, so that a run which is already made counts as it."""
    settings = [Variant(experiment, [])]
    if vary is not None:
        name, _, listed = (part.strip() for part in vary.partition("="))
        values = list(dict.fromkeys(filter(None, map(str.strip, listed.split(",")))))
        if not name or not values:
            raise WhyrecError(f"--vary is '{vary}'. Write it as in --vary top_k=3,5,10.")
        if name in _NOT_VARIED:
            raise WhyrecError(f"--vary cannot take {name}. {_NOT_VARIED[name]}")
        labels = [re.sub(r"[^\w.+-]+", "_", value).rstrip(".") for value in values]
        # Some file systems do not tell upper from lower case.
        if len({label.lower() for label in labels}) < len(labels):
            labels = [f"{n}-{label}" for n, label in enumerate(labels, 1)]
        settings = [
            Variant(
                f"{experiment}-{name.removeprefix('explanation.')}-{label}", [f"{name}={value}"]
            )
            for label, value in zip(labels, values, strict=True)
        ]
    return [
        Variant(f"{name}-seed-{seed}" if seed > first_seed else name, [*overrides, f"seed={seed}"])
        for name, overrides in settings
        for seed in range(first_seed, first_seed + seeds)
    ]


@click.command(params=[kedro_option("env")])
@click.option("--params", default="", help="As for `whyrec run`. Every experiment has them.")
@click.option("--seeds", type=click.IntRange(1), help="How many seeds, counting up from `seed`.")
@click.option("--vary", metavar="NAME=A,B,C", multiple=True, help="A parameter and its values.")
@TEX
@click.pass_context
def sweep(
    context: click.Context,
    env: str | None,
    params: str,
    seeds: int | None,
    vary: tuple[str, ...],
    tex: Path | None,
) -> None:
    """Run several seeds or values of a parameter, and compare them.

    Each is an experiment of its own. Only what is stale runs, so a sweep that was stopped goes on.
    """

    def resolved(text: str) -> dict[str, Any]:
        overrides = kedro_option("params").process_value(context, text)
        root = context.obj.project_path if context.obj else None
        with open_session(env, overrides, None, root) as session:
            return session.load_context().config_loader["parameters"]

    with plain_errors():
        if not (seeds or vary) or len(vary) > 1:
            raise WhyrecError("Give --seeds N, one --vary NAME=A,B,C, or both.")
        base = resolved(params)
        texts = [
            ",".join(filter(None, [params, *overrides, f"experiment={experiment}"]))
            for experiment, overrides in variants(
                base["experiment"], base["seed"], seeds or 1, vary[0] if vary else None
            )
        ]
        # A bad value is refused before the first of many long runs.
        keys = ["{corpus}/{experiment}".format_map(resolved(text)) for text in texts]
        for number, (key, text) in enumerate(zip(keys, texts, strict=True), 1):
            click.echo(f"Experiment {number} of {len(keys)}: {key}")
            arguments = ["--stale", "--params", text, *(["--env", env] if env else [])]
            with run.make_context("run", arguments, parent=context) as inner:
                run.invoke(inner)
            click.echo()
        data_dir = local_folder(base["data_dir"])
        newest = newest_metrics(data_dir)
        show_tables({key: newest[key] for key in keys}, data_dir, tex)
