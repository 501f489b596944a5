"""Users' own code, named in a parameter as `module:name`."""

import importlib
import importlib.util
import sys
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
    """A hash of the module's file, so that editing it makes its results stale."""
    try:
        spec = importlib.util.find_spec(_module_of(path))
    except (ImportError, ValueError):
        return None
    if spec is None or not spec.has_location or not spec.origin:
        return None
    return digest(Path(spec.origin).read_bytes().hex())
