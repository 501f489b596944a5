"""`init`: write an editable environment, with the schema of the user's own tables."""

import shutil
from pathlib import Path
from typing import Any

import click

from whyrec.commands._environment_file import (
    is_unfinished,
    literal,
    read_environment,
    write_environment,
)
from whyrec.commands._errors import plain_errors
from whyrec.commands._run import kedro_option
from whyrec.commands._schema_table import print_schema
from whyrec.core import WhyrecError
from whyrec.project import BUILT_IN_CONF, Parameters, environment_folder, merged
from whyrec.runtime import shell_command
from whyrec.sources import Survey, data_files

_FILE = click.Path(path_type=Path)
_HOW_TO_SET = "A setting goes after --params, as in --params files.encoding=cp1252."
_QUICKER = (
    "The network reads the listings, so it downloads an encoder (440 MB) and takes"
    " minutes. For a quick run with no download, add --params recommender.model=ease."
)
# EASE holds a weight for each pair of items, and its time grows with the cube of their number.
_MOST_ITEMS_FOR_EASE = 10_000
_MOST_ITEMS_FOR_FULL_SAMPLE = 1000
_SAMPLED_USERS = 10


@click.command()
@click.argument("name")
@click.option("--interactions", type=_FILE, help="Your file of orders, ratings or clicks.")
@click.option("--items", type=_FILE, help="Your file of items, if they have their own.")
@click.option("--users", type=_FILE, help="Your file of users, for a recommender that reads them.")
@click.option("--user", metavar="COL", help="The header of the user's id.")
@click.option("--item", metavar="COL", help="The header of the item's id.")
@click.option("--time", metavar="COL", help='The header of the time, or "" to go by row order.')
@click.option(
    "--from", "parent", default="tables", show_default=True, help="The environment to copy."
)
@click.option("--raw", type=_FILE, help="The folder of your files.")
@click.option(
    "--params",
    default="",
    callback=kedro_option("params").callback,
    help="Parameters to write, such as files.encoding=cp1252,top_k=10.",
)
def init(
    name: str,
    interactions: Path | None,
    items: Path | None,
    users: Path | None,
    user: str | None,
    item: str | None,
    time: str | None,
    parent: str,
    raw: Path | None,
    params: dict[str, Any],
) -> None:
    """Write conf/NAME, after which `--env NAME` is all there is to type."""
    with plain_errors():
        source, target = environment_folder(parent), Path("conf", name)
        flags = {"user_id": user, "item_id": item, "timestamp": time}
        columns = {role: header or None for role, header in flags.items() if header is not None}
        paths = {"interactions": interactions, "items": items, "users": users}
        given = merged(params, {"corpus": name} | _places(raw, paths))
        given = merged(given, {"columns": columns} if columns else {})
        inherited = read_environment(source)
        parameters = Parameters.parse(merged(inherited, given))
        if not (parameters.raw or parameters.generator.kind or parameters.download):
            wanted = "--interactions FILE, or " if parameters.source == "tables" else ""
            raise WhyrecError(f"Say where your data is: add {wanted}--raw FOLDER.")
        parameters.for_nodes()
        names_tables = bool(interactions or items or columns)
        if names_tables and parameters.source != "tables":
            raise WhyrecError(f"--from {parent} finds its own files and columns. Give only --raw.")
        is_taken = target.exists() and not is_unfinished(target)
        if is_taken or (BUILT_IN_CONF / name).exists() or name == "local":
            fix = f"Edit {target / 'parameters.yml'}, or choose" if is_taken else "Choose"
            raise WhyrecError(f"The environment '{name}' exists. {fix} another name.")
        values, problem = merged(inherited, literal(given)), None
        if parameters.source == "tables" and "raw" in given:
            try:
                values = _with_schema(values, parameters)
            except WhyrecError as error:
                problem = (
                    f"{error}\n{_HOW_TO_SET}"
                    if "files." in str(error) or "columns." in str(error)
                    else str(error)
                )
                if names_tables or users:
                    raise WhyrecError(problem) from None
                # Given only a folder, its files may still be added, or described by hand.
                values = merged({"columns": {"unlisted": "infer"}}, values)
                values = _with_model(values, "ease")
                click.echo(f"No schema yet: {problem}\nRun init again, or edit the file below.")
        shutil.copytree(source, target, dirs_exist_ok=True)
        write_environment(target, values, unfinished=bool(problem))
    if values.get("recommender", {}).get("model", "network") == "network":
        click.echo(_QUICKER)
    click.echo(f"Wrote {target / 'parameters.yml'}. Next: whyrec run --env {shell_command([name])}")


def _places(raw: Path | None, paths: dict[str, Path | None]) -> dict[str, Any]:
    """The parameters that say where the files are. Those in the folder go by their names alone."""
    files = {}
    for table, path in paths.items():
        if path:
            path = raw / path if raw and (raw / path).exists() else path.expanduser()
            if not path.exists():
                raise WhyrecError(f"--{table}: {path} does not exist.")
            files[table] = path.absolute().parent.resolve() / path.name
    if raw:
        data_files(folder := raw.expanduser().resolve())
    elif "interactions" in files:
        folder = files["interactions"].parent
    elif files:
        raise WhyrecError(
            f"--{next(iter(files))} needs --interactions, with the file of who chose what."
        )
    else:
        return {}
    names = {table: p.name if p.parent == folder else str(p) for table, p in files.items()}
    only_lines = {"items": None} if "interactions" in files else {}
    return {"raw": str(folder)} | ({"files": only_lines | names} if names else {})


def _with_model(values: dict[str, Any], model: str) -> dict[str, Any]:
    """Unless a recommender is chosen, as the paper's presets choose its network."""
    own = values.get("recommender", {})
    is_chosen = values.get("preset") or any(map(own.get, ("model", "ranker", "scorer")))
    return values if is_chosen else merged(values, {"recommender": {"model": model}})


def _with_schema(values: dict[str, Any], parameters: Parameters) -> dict[str, Any]:
    survey = Survey(Path(parameters.raw or "").expanduser(), parameters.files, parameters.columns)
    if parameters.cleaning.keep:
        survey.notes[:] = [note.partition("\nTo keep only")[0] for note in survey.notes]
    print_schema(survey)
    count = survey.item_count
    model = "ease" if count <= _MOST_ITEMS_FOR_EASE else "neighbours"
    if (chosen := _with_model(values, model)) != values:
        size = f"{'up to' if model == 'ease' else 'more than'} {_MOST_ITEMS_FOR_EASE:,}"
        click.echo(
            f"The recommender is {model}, which suits {size} items: you have {count:,}. It learns"
            " from who chose what, and downloads nothing."
        )
        if survey.has_baskets and "half_life" not in chosen["recommender"].get(model, {}):
            chosen = merged({"recommender": {model: {"half_life": 0}}}, chosen)
            click.echo(
                "Most lines share their order with others, and a line's place in an order means"
                f" nothing. So all of a history weighs alike (recommender.{model}.half_life)."
            )
        if survey.files.users:
            click.echo(
                f"{model} reads no profile. To explain yours, set recommender.model=module:name."
            )
        if set(survey.columns.kinds.values()) - {"ignore"}:
            click.echo(
                "recommender.model: network also reads the listings, but downloads an encoder"
                " (440 MB) and takes minutes."
            )
    found = {"cleaning": {"keep": survey.keep}} if survey.keep else {}
    if parameters.for_nodes()["candidates"] == "catalogue":
        found |= _sample_for(count)
    groups = {"files": survey.files, "columns": survey.columns}
    schema = {name: group.model_dump(mode="json") for name, group in groups.items()}
    return merged(literal(found), chosen) | literal(schema)


def _sample_for(item_count: int) -> dict[str, Any]:
    """Each try ranks the whole catalogue, so a large one makes a run explain less."""
    if item_count <= _MOST_ITEMS_FOR_FULL_SAMPLE:
        return {}
    click.echo(
        f"To be quick, the run explains {_SAMPLED_USERS} customers' lists (explanation.max_users),"
        " and audits a sample (evaluation.audit_users). whyrec why answers about anyone."
    )
    if item_count <= _MOST_ITEMS_FOR_EASE:
        return {"explanation": {"max_users": _SAMPLED_USERS}, "evaluation": {"audit_users": 500}}
    # At this size the controls take minutes, and the audit chooses a smaller sample by itself.
    methods = ["history", "traits", "profile", "context", "stages", "custom"]
    return {"explanation": {"max_users": _SAMPLED_USERS, "methods": methods}}
