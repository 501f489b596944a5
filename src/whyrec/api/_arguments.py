"""Checks of the verbs' arguments. Each refusal names the argument and what it should be."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from whyrec.core import WhyrecError, id_text
from whyrec.ranking import Model


def _refusal(name: str, value: Any, wanted: str) -> WhyrecError:
    is_plain = value is None or isinstance(value, str | int | float)
    shown = repr(value)[:60] if is_plain else f"a {type(value).__name__}"
    return WhyrecError(f"{name} is {shown}. Give {wanted}.")


def whole_number(name: str, value: Any, least: int, other: str = "") -> int:
    is_whole = isinstance(value, int | np.integer) or (
        isinstance(value, float) and value.is_integer()
    )
    if not is_whole or value < least:
        raise _refusal(name, value, f"a whole number from {least} up{other}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise _refusal(name, value, "True or False")
    return bool(value)


def user_count(value: Any, least: int = 1) -> int | str | None:
    """`max_users`, which may also be "all" or left out."""
    if value is None or (isinstance(value, str) and value == "all"):
        return value
    return whole_number("max_users", value, least, ", or 'all'")


def mapping(name: str, value: Any, example: str) -> dict[str, Any]:
    """A row of a frame will do too."""
    if not hasattr(value, "items") or getattr(value, "ndim", 1) != 1:
        raise _refusal(name, value, f"a dict, such as {example}")
    return {str(key): entry for key, entry in value.items()}


def constraint_changes(value: Any) -> dict[str, Any]:
    return {} if value is None else mapping("constraints", value, "{'locked_fields': ['brand']}")


def several(name: str, value: Any, wanted: str) -> list[Any]:
    is_flat = getattr(value, "ndim", 1) == 1
    if isinstance(value, bytes | Mapping) or not isinstance(value, Iterable) or not is_flat:
        raise _refusal(name, value, wanted)
    return [value] if isinstance(value, str) else list(value)


def file_path(value: Any) -> Path:
    if not isinstance(value, str | PathLike) or "\0" in str(value):
        raise _refusal("path", value, "a file's name, such as 'report.html'")
    if (path := Path(value).expanduser()).is_dir():
        raise WhyrecError(f"{path} is a folder. Name a file, such as {path / 'report.html'}.")
    return path


def write_page(path: Path, page: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise WhyrecError(f"Cannot write {path}: {error.strerror}. Give another path.") from None


def user_ids(users: Any, model: Model) -> list[str]:
    """Each of them once, as results hold it. None is everyone."""
    histories = model.histories
    if users is None:
        return histories.all_user_ids
    given = several("users", users, "a list of user ids")
    found = [histories.find(user_id) or id_text(user_id) for user_id in given]
    # An unknown one is refused before any work is done.
    for user_id in found:
        histories.items(user_id)
    return list(dict.fromkeys(found))
