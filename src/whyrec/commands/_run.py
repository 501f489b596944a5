"""`kedro run` with every flag that it has, and `--stale`."""

import copy
import json
from typing import Any

import click
from kedro.framework.cli import project
from kedro.pipeline import Pipeline
from kedro.utils import load_obj

from whyrec.commands._errors import plain_errors
from whyrec.core import WhyrecError, suggest

# Kedro would read the name 007 as the number 7.
_NAMES = ("corpus", "experiment", "raw", "data_dir", "explanation.pairs")
# And YAML cannot start a value with % or |, unless it is quoted.
_MARKS = ("columns.date_format", "files.separator", "columns.label_separators")
_FILTERS = ("tags", "node_names", "from_nodes", "to_nodes", "from_inputs", "to_outputs")
# Kedro's own help for --params offers colons, which it does not read.
_HELP = {
    "env": "The folder of conf/ whose parameters go over the defaults.  [default: local]",
    "params": "Parameters that go over the environment's, such as top_k=10,training.epochs=5.",
}


def kedro_option(name: str) -> click.Parameter:
    option = copy.copy(next(option for option in project.run.params if option.name == name))
    if isinstance(option, click.Option):
        option.help = _HELP.get(name, option.help)
    if name == "params" and (parse := option.callback):

        def keep_names(context: click.Context, parameter: click.Parameter, text: Any) -> Any:
            if isinstance(text, str):
                pairs = [item.partition("=") for item in text.split(",")]
                text = ",".join(
                    f"{key}={json.dumps(value.strip(), ensure_ascii=False)}"
                    if (
                        key.strip() in _NAMES
                        or (key.strip().startswith(_MARKS) and value[:1] not in "'\"")
                    )
                    and value.strip() not in ("", "null")
                    else key + sign + value
                    for key, sign, value in pairs
                )
            return parse(context, parameter, text)

        option.callback = keep_names
    return option


def _pipeline_names(pipelines: dict[str, Pipeline], options: dict[str, Any]) -> list[str]:
    """kedro-viz's Run Command names a node or an output of tuning, but not its pipeline."""
    names = [name for name in (options["pipeline"], *options["pipelines"]) if name]
    of_tuning = {node.name for node in pipelines["tuning"].nodes} | pipelines[
        "tuning"
    ].all_outputs()
    asked = {*options["node_names"], *options["to_nodes"], *options["to_outputs"]}
    return ["all"] if asked & of_tuning and not names else names


def _selected(
    pipelines: dict[str, Pipeline], names: list[str], options: dict[str, Any]
) -> Pipeline:
    if unknown := [name for name in names if name not in pipelines]:
        raise WhyrecError(f"There is no pipeline '{unknown[0]}'. {suggest(unknown[0], pipelines)}")
    chosen = Pipeline(pipelines[name] for name in names or ["__default__"])
    known = [node.name for node in pipelines["all"].nodes]
    for name in (*options["node_names"], *options["from_nodes"], *options["to_nodes"]):
        if name not in known:
            raise WhyrecError(f"There is no node '{name}'. {suggest(name, known)}")
    try:
        filters = {name: options[name] for name in _FILTERS}
        return chosen.filter(**filters, node_namespaces=options["namespaces"])
    except ValueError as error:
        raise WhyrecError(f"{error} Check --pipeline.") from None


class _Run(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            name = error.option_name.lstrip("-").replace("-", "_")
            if name not in _NAMES:
                raise
            fix = f"Give it as a parameter, --params {name}=VALUE, or name an --env that sets it."
            raise click.UsageError(f"`run` has no {error.option_name}. {fix}", ctx) from None
        except click.UsageError as error:
            if "extra argument" not in error.message:
                raise
            fix = (
                "An environment goes after --env, and --params are joined by commas, with no space."
            )
            raise click.UsageError(f"{error.message}. {fix}", ctx) from None


@click.command(cls=_Run, params=[kedro_option(option.name or "") for option in project.run.params])
@click.option("--stale", is_flag=True, help="Run only what is stale or missing, inputs included.")
@click.pass_obj
def run(metadata: Any, /, stale: bool, **options: Any) -> None:
    """Run the pipelines. Takes every flag of `kedro run`."""
    with plain_errors():
        from whyrec.commands._last_runs import note_forgotten_flags
        from whyrec.commands._project import freshness_in, open_session
        from whyrec.framework import command, selection_flags
        from whyrec.pipeline_registry import register_pipelines

        names = _pipeline_names(register_pipelines(), options)
        selected = _selected(register_pipelines(), names, options)
        selection = {name: options[name] for name in _FILTERS} | {"pipeline_names": names}
        root = metadata.project_path if metadata else None
        with open_session(
            options["env"], options["params"], options["conf_source"], root
        ) as session:
            # A bad parameter is reported before a command that would repeat it.
            context = session.load_context()
            parameters = context.config_loader["parameters"]
            flags = ["--stale"] * stale + selection_flags(options | selection)
            flags += [f"--conf-source={source}" for source in [options["conf_source"]] if source]
            click.echo(f"To repeat this run: {command(context.env, options['params'], *flags)}")
            note_forgotten_flags(context.env, options["params"] or {}, parameters)
            if stale:
                nodes = freshness_in(session, options["load_versions"]).outdated(selected.nodes)
                if not nodes:
                    click.echo("Everything is fresh.")
                    return
                selection = {"pipeline_names": ["all"], "node_names": [node.name for node in nodes]}
            runner = load_obj(options["runner"] or "SequentialRunner", "kedro.runner")
            session.run(
                runner=runner(**{"is_async": options["is_async"]} | options["runner_params"]),
                **{
                    name: options[name]
                    for name in ("load_versions", "namespaces", "only_missing_outputs")
                },
                **selection,
            )
