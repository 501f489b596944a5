"""An environment's parameters.yml, written so that OmegaConf reads back what was meant."""

import re
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf

from whyrec.core import digest
from whyrec.project import Parameters

_UNFINISHED = "# No schema yet. While this file is unedited, init may write it again: "


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # OmegaConf reads some texts as numbers that PyYAML does not, such as 1e3.
        is_plain = re.fullmatch(r"[A-Za-z/][\w ./-]*", data)
        return self.represent_scalar("tag:yaml.org,2002:str", data, None if is_plain else '"')


_Dumper.add_representer(str, _Dumper.represent_str)


def literal(value: Any) -> Any:
    """The value with each `${` escaped, which OmegaConf would take for a reference."""
    if isinstance(value, dict):
        return {key: literal(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(literal, value))
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def read_environment(folder: Path) -> Any:
    return OmegaConf.to_container(OmegaConf.load(folder / "parameters.yml"))


def write_environment(folder: Path, values: dict[str, Any], unfinished: bool) -> None:
    own = yaml.dump(values, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=10**6)
    defaults = yaml.safe_dump(Parameters().model_dump(exclude=set(values)), sort_keys=False)
    text = (
        f"# Run with: whyrec run --env {folder.name}\n{own}\n"
        "# The other parameters, with their defaults. Uncomment what you change.\n"
    ) + "".join(f"# {line}\n" for line in defaults.splitlines())
    mark = f"{_UNFINISHED}{digest(text)}\n" if unfinished else ""
    (folder / "parameters.yml").write_text(mark + text, encoding="utf-8")


def is_unfinished(folder: Path) -> bool:
    """Whether `init` could write no schema there, and nothing has been changed since."""
    path = folder / "parameters.yml"
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    mark, _, rest = text.partition("\n")
    return mark == f"{_UNFINISHED}{digest(rest)}" and [*folder.iterdir()] == [path]
