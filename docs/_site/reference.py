"""The reference pages' contents, from the code and conf/base."""

import inspect
import json
import re
from dataclasses import fields
from functools import reduce

import click
import griffe
import yaml
from mkdocs.exceptions import PluginError

import whyrec
from whyrec import adapters, datasets, metrics
from whyrec.commands import COMMANDS, load_command
from whyrec.evaluation import to_plain_table
from whyrec.pipeline_registry import register_pipelines
from whyrec.project import BUILT_IN_CONF, Parameters, with_recipe

LIMITS = {"ge": "from", "gt": "above", "le": "up to", "lt": "below"}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + "\n"


def python():
    parts = []
    for module in (whyrec, adapters, metrics, datasets):
        names = [n for n in sorted(module.__all__) if not inspect.ismodule(getattr(module, n))]
        parts += [f"## {module.__name__}", *(f"::: {module.__name__}.{name}" for name in names)]
    return "\n\n".join(parts)


def commands():
    parts = []
    for name in COMMANDS:
        command = load_command(name)
        usage = command.get_help(
            click.Context(command, info_name=f"whyrec {name}", terminal_width=90)
        )
        parts.append(f"## whyrec {name}\n\n```text\n{usage}\n```\n")
    return "\n".join(parts)


def comments(path):
    """The comment beside each key of a parameter file, by dotted name."""
    found, parents = {}, []
    for line in path.read_text(encoding="utf-8").splitlines():
        if key := re.match(r"( *)(\w+):[^#]*(?:# (.*))?", line):
            parents[len(key[1]) // 2 :] = [key[2]]
            found[".".join(parents)] = key[3] or ""
    return found


def parameters():
    known, defaults, groups = Parameters.dotted_fields(), Parameters().model_dump(), {}
    defaults["training"] = with_recipe(Parameters().training).model_dump()
    said = {}
    for path in BUILT_IN_CONF.glob("base/parameters*.yml"):
        said |= comments(path)
    if unexplained := [name for name in known if not said.get(name)]:
        raise PluginError(f"Give these a comment in conf/base: {', '.join(unexplained)}")
    for name, field in known.items():
        default = json.dumps(reduce(dict.get, name.split("."), defaults)).replace(",", ", ")
        limits = [
            f"{word} {getattr(limit, key):g}"
            for limit in field.metadata
            for key, word in LIMITS.items()
            if hasattr(limit, key)
        ]
        meaning = said[name].replace("|", "&#124;").replace("<", "&lt;")
        row = [f"`{name}`", f"`{default}`", ", ".join(limits), meaning]
        groups.setdefault(name.rpartition(".")[0], []).append(row)
    header = ["Parameter", "Default", "Range", "Meaning"]
    return "".join(
        f"## {group or 'General'}\n\n{said.get(group, '')}\n\n{table(header, rows)}"
        for group, rows in groups.items()
    )


def outputs():
    sections = griffe.Docstring(whyrec.Explanation.__doc__).parse("google", warnings=False)
    (attributes,) = (section.value for section in sections if section.kind.value == "attributes")
    said = {attribute.name: " ".join(attribute.description.split()) for attribute in attributes}
    public = [
        field.name for field in fields(whyrec.Explanation) if field.name in to_plain_table([])
    ]
    columns = table(["Column", "Meaning"], [[f"`{name}`", said[name]] for name in public])
    catalog = yaml.safe_load((BUILT_IN_CONF / "base/catalog.yml").read_text(encoding="utf-8"))
    rows = [
        [f"`{name}`", f"`{node.name}`", f"`{_path(catalog, name)}`"]
        for node in register_pipelines()["all"].nodes
        for name in node.outputs
    ]
    files = table(["Dataset", "Made by", "Under `data_dir`"], rows)
    return f"## explanations_METHOD.parquet\n\n{columns}## Every dataset\n\n{files}"


def _path(catalog, name):
    for pattern in sorted(catalog, key=lambda key: key != name):
        if match := re.fullmatch(re.sub(r"\{\w+\}", "(.+)", pattern), name):
            path = catalog[pattern]["filepath"].removeprefix("${_data}/")
            path = path.replace("${_corpus}", "CORPUS").replace(
                "${_experiment}", "CORPUS/EXPERIMENT"
            )
            return re.sub(r"\{\w+\}", lambda _: match[1], path)
    raise KeyError(name)


PAGES = {
    "reference/python.md": python,
    "reference/commands.md": commands,
    "reference/parameters.md": parameters,
    "reference/outputs.md": outputs,
}
