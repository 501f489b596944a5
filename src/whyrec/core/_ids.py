"""How ids are compared, and how commands spell them."""

import csv
from collections.abc import Container, Iterable
from datetime import datetime
from decimal import Decimal
from typing import Any

import numpy as np

_MIDNIGHT = " 00:00:00"


def id_text(value: Any) -> str:
    """An id as results hold it. One missing id turns a column into floats, so 1.0 is "1"."""
    if type(value) in (str, int):
        return str(value)
    value = _plain(value)
    if isinstance(value, float | Decimal) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, float) and len(str(value)) > 15 and abs(value) < 1e38:
        # A float32 column gives its 0.1 as 0.10000000149011612.
        return str(np.float32(value) if float(np.float32(value)) == value else value)
    if isinstance(value, bytes):
        text = value.decode(errors="surrogateescape")
        return text if text.isprintable() else value.hex()
    # A column of dates gives them as midnights.
    return str(value).removesuffix(_MIDNIGHT) if isinstance(value, datetime) else str(value)


def _plain(value: Any) -> Any:
    """Python's own value for a scalar of NumPy, Arrow or torch."""
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    if hasattr(value, "as_py"):
        return value.as_py()
    return value.item() if getattr(value, "ndim", None) == 0 else value


def known_id(value: Any, known: Container[str]) -> str | None:
    """The one of the `known` ids that `value` names, if any."""
    text = id_text(value)
    # One missing id makes pandas write a whole column as "1.0", and people still say 1.
    forms = (text, text.removesuffix(".0"), f"{text}.0", text.removesuffix(_MIDNIGHT))
    return next((form for form in forms if form in known), None)


def joined_ids(ids: Iterable[str]) -> str:
    """Ids as a command takes them: one line of CSV."""
    # A lone id that is also the name of a list needs its quotes too.
    return ",".join(
        '"{}"'.format(one.replace('"', '""'))
        if set(one) & set(',"\r\n') or one in ("catalogue", "sampled")
        else one
        for one in ids
    )


def split_ids(text: str, known: Container[str]) -> list[str]:
    """The ids in a line of CSV. One of the `known` ids may also stand alone with no quotes."""
    try:
        ids = [one for one in next(csv.reader([text])) if one]
    except csv.Error:
        return [text]
    return [text] if text in known and not all(one in known for one in ids) else ids
