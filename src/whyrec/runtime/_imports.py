"""Users' own code, named in a parameter as `module:name`."""

import ast
import importlib
import importlib.util
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

from whyrec.core import WhyrecError, digest


def code_path(path: str) -> str:
    module, _, name = path.partition(":")
    if not all(part.isidentifier() for part in [*module.split("."), name]):
        raise ValueError("should read like my_module:my_function")
    return path


CodePath = Annotated[str, AfterValidator(code_path)]


def _module_of(path: str) -> str:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    return path.partition(":")[0]


def import_object(path: str) -> Any:
    try:
        found = getattr(importlib.import_module(_module_of(path)), path.partition(":")[2])
    except (ImportError, AttributeError) as error:
        raise WhyrecError(
            f"Cannot import {path}: {error}. Put the module in the current folder, or install it."
        ) from None
    if not callable(found):
        raise WhyrecError(f"{path} is a {type(found).__name__}. Name a function or a torch module.")
    return found


def code_fingerprint(path: str) -> str | None:
    """A hash of the module and of the user's modules that it imports, found without running any.

    Installed libraries are left out, unless the module is itself part of one.
    """
    name = _module_of(path)
    if (start := _find(name)) is None:
        return None
    package = "whyrec.pipelines." if name.startswith("whyrec.") else f"{name.partition('.')[0]}."
    sources, waiting = {name: Path(str(start.origin)).read_bytes()}, [start]
    for spec in waiting:
        for imported in sorted(_imported_by(spec) - sources.keys()):
            found = _find(imported)
            if found and (f"{imported}.".startswith(package) or _is_own(found)):
                sources[imported] = Path(str(found.origin)).read_bytes()
                waiting.append(found)
    return digest(*(source.hex() for source in sources.values()))


def _find(name: str) -> ModuleSpec | None:
    """Where a module's file lies. `find_spec` alone would import the packages above it."""
    top, *rest = [name] if name in sys.modules else name.split(".")
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return None
    for part in rest:
        if spec is None or not spec.submodule_search_locations:
            return None
        # A bare name, since a dotted one makes a namespace package look for its imported parent.
        spec = PathFinder.find_spec(part, list(spec.submodule_search_locations))
    if spec is None or not spec.has_location:
        return None
    located = ModuleSpec(name, None, origin=spec.origin)
    located.submodule_search_locations = spec.submodule_search_locations
    return located


def _is_own(spec: ModuleSpec) -> bool:
    top, file = spec.name.partition(".")[0], Path(str(spec.origin))
    installed = {"site-packages", "dist-packages"} & set(file.parts)
    return not (installed or top == "whyrec" or top in sys.stdlib_module_names)


def _imported_by(spec: ModuleSpec) -> set[str]:
    """Every name in its import statements that could be a module, and the packages above those."""
    try:
        tree = ast.parse(Path(str(spec.origin)).read_bytes())
    except (SyntaxError, ValueError):
        return set()
    names = {spec.name}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                relative = "." * node.level + (node.module or "")
                base = importlib.util.resolve_name(relative, spec.parent)
                names |= {f"{base}.{alias.name}" for alias in node.names}
    return {name.rsplit(".", cut)[0] for name in names for cut in range(name.count(".") + 1)}
