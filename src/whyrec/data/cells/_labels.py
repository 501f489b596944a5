"""A user's cell that holds several labels: a list, or a string with a mark between them."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from whyrec.data.cells._cells import cell_text, is_blank, parse_literal


def as_list(cell: Any) -> list[Any] | None:
    """The entries of a list, also of one that a CSV file holds as Python or JSON wrote it."""
    if isinstance(cell, str) and cell.startswith("[") and cell.endswith("]"):
        for parse in (json.loads, parse_literal):
            with suppress(ValueError, RecursionError):
                if isinstance(entries := parse(cell), list) and ... not in entries:
                    return entries
    if isinstance(cell, set | frozenset):
        return sorted(cell, key=str)
    return list(cell) if isinstance(cell, list | tuple | np.ndarray) else None


def label_separator(cells: Iterable[Any]) -> str:
    """The mark between a column's labels, with the space after it if the column has one."""
    text = "\n".join(cell for cell in cells if isinstance(cell, str) and as_list(cell) is None)
    # The semicolon of "&amp;" parts nothing.
    text = re.sub(r"&#?\w+;", "&", text)
    mark = next((mark for mark in "|;," if mark in text), "|")
    return next((form for form in (f" {mark} ", f"{mark} ") if form in text), mark)


def _own_labels(cell: Any, separator: str) -> dict[str, Any]:
    """Each label as whyrec writes it, with the cell's own entry for it."""
    if (entries := as_list(cell)) is None:
        is_stated = isinstance(cell, str | bytes | int | float) and not is_blank(cell)
        parts = cell_text(cell).split(separator.strip() or separator) if is_stated else []
        entries = [part.strip() for part in parts]
    # Bars stand between labels in whyrec's own tables.
    labels = {" ".join(cell_text(entry).split()).replace("|", "/"): entry for entry in entries}
    return {label: entry for label, entry in labels.items() if label}


def split_labels(cell: Any, separator: str = "|") -> list[str]:
    """The cell's labels, each once and in its order."""
    return list(_own_labels(cell, separator))


def with_labels(
    like: Any, labels: Iterable[str], separator: str = "|", others: Iterable[Any] = ()
) -> Any:
    """A cell of the same form as `like` that holds `labels`.

    A label keeps the type and spelling that it has in `like`, or else in the first of the `others`
    (the column's other cells) that has it.
    """
    labels, own, others = list(labels), _own_labels(like, separator), iter(others)
    while not own.keys() >= set(labels) and (cell := next(others, others)) is not others:
        own = _own_labels(cell, separator) | own
    entries = [own.get(label, label) for label in labels]
    if isinstance(like, np.ndarray):
        return np.array(entries, str if like.dtype.kind == "U" else like.dtype)
    if isinstance(like, list | tuple | set | frozenset):
        return type(like)(entries)
    if as_list(like) is not None:
        return json.dumps(entries, ensure_ascii=False) if like[1] == '"' else repr(entries)
    return separator.join(map(str, entries))
