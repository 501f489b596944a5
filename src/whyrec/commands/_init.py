"""`init`: write an editable environment."""

import shutil
from pathlib import Path

import click
import yaml

from whyrec.commands._errors import plain_errors
from whyrec.core import WhyrecError
from whyrec.project import BUILT_IN_CONF, Parameters, environment_folder
from whyrec.sources import data_files


@click.command()
@click.argument("name")
@click.option(
    "--from", "parent", default="tables", show_default=True, help="The environment to copy."
)
@click.option("--raw", type=click.Path(path_type=Path), help="The folder of your files.")
def init(name: str, parent: str, raw: Path | None) -> None:
    """Write conf/NAME, after which `--env NAME` is all there is to type."""
    with plain_errors():
        source, target = environment_folder(parent), Path("conf", name)
        values = yaml.safe_load((source / "parameters.yml").read_bytes()) | {"corpus": name}
        if raw:
            data_files(raw)
            values["raw"] = str(raw.resolve())
        Parameters.parse(values).for_nodes()
        if target.exists() or (BUILT_IN_CONF / name).exists() or name == "local":
            raise WhyrecError(f"The environment '{name}' exists. Edit it, or choose another name.")
        shutil.copytree(source, target)
        defaults = yaml.safe_dump(Parameters().model_dump(exclude=set(values)), sort_keys=False)
        text = (
            f"# Run with: whyrec run --env {name}\n{yaml.safe_dump(values, allow_unicode=True)}\n"
            "# The other parameters, with their defaults. Uncomment what you change.\n"
        ) + "".join(f"# {line}\n" for line in defaults.splitlines())
        (target / "parameters.yml").write_text(text, encoding="utf-8")
    click.echo(f"Wrote {target / 'parameters.yml'}. Next: whyrec run --env {name}")
