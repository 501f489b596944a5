"""The interactions' columns: which has what role, and their typed form."""

import re
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError
from whyrec.data._settings import ColumnSettings, header_key
from whyrec.data.cells._ids import read_ids
from whyrec.data.cells._numbers import distinct_numbers, holds_numbers
from whyrec.data.cells._table import Column, Table
from whyrec.data.cells._times import read_times, time_format

# Our columns of the interactions, and what people call each.
ROLE_NAMES = {
    "user_id": "user",
    "item_id": "item",
    "timestamp": "time",
    "rating": "rating",
    "quantity": "quantity",
    "event": "event",
    "text": "review",
    "split": "split",
}
SPLITS = {"train": "train", "test": "test"} | dict.fromkeys(
    ("validation", "valid", "val"), "validation"
)
_PLAIN_HEADERS = {
    "quantity": r"(line)?(item|product|order(ed)?|net|sales?)?(quantity|qty|units)"
    r"(ordered|sold|purchased|bought)?|menge|anzahl",
    "event": r"(event|action|behaviou?r|interaction|activity)(type|name)?|(transaction|line)type",
}
_MOST_EVENT_TYPES = 200


def role_headers(table: Table, columns: ColumnSettings) -> dict[str, str]:
    """The header of each role that the table has. Without a schema, our own name serves too."""
    found: dict[str, str] = {}
    for role in ROLE_NAMES:
        if name := getattr(columns, role):
            header = table.find(name) or (None if columns.is_written else table.find(role))
            found |= {role: header} if header else {}
    # Of two roles of one header, the one that was set stays.
    named = {header for role, header in found.items() if getattr(columns, role) != role}
    found = {r: h for r, h in found.items() if getattr(columns, r) != r or h not in named}
    for role in _PLAIN_HEADERS:
        if getattr(columns, role) == role:
            found.pop(role, None)
            fitting = plain_headers(table, role, columns, [*found.values()])
            found |= {role: fitting[0]} if len(fitting) == 1 else {}
    return found


def plain_headers(table: Table, role: str, columns: ColumnSettings, taken: list[str]) -> list[str]:
    """Those that could hold the quantity or the event's type. The role's own name comes alone."""
    of_items = [name for name, kind in columns.kinds.items() if kind == "text"]
    others = {header_key(name) for name in (*taken, *of_items, columns.title or "")}
    headers = [h for h in table.headers if re.fullmatch(_PLAIN_HEADERS[role], header_key(h))]
    headers = [header for header in headers if header_key(header) not in others]
    if role == "quantity":
        headers = [header for header in headers if holds_numbers(table[header])]
    else:
        headers = [header for header in headers if _holds_types(table, header, taken)]
    return [header for header in headers if header_key(header) == role] or headers


def _holds_types(table: Table, header: str, taken: list[str]) -> bool:
    """A shop of tickets has an `event_name` too, which goes with the item's id."""
    column = table[header]
    count = (~column.is_blank).sum()
    if count > 3 and header_key(header).endswith("name"):
        is_name = any(np.array_equal(column.codes, table[other].codes) for other in taken)
        return count <= _MOST_EVENT_TYPES and not is_name
    return 0 < count <= _MOST_EVENT_TYPES


def require(table: Table, roles: dict[str, str], columns: ColumnSettings, *required: str) -> None:
    for role in required:
        if role not in roles:
            raise WhyrecError(
                f"{table.name} has no '{getattr(columns, role)}' column; it has"
                f" {', '.join(table.headers[:40])}. Set columns.{role} to your column's name, or"
                " check that the files are not swapped."
            )


def typed_events(table: Table, roles: dict[str, str], columns: ColumnSettings) -> pd.DataFrame:
    """As `Events.rows`, but with the rows that `table.is_broken` marks."""
    rows: dict[str, Any] = {
        role: read_ids(table[roles[role]], columns.missing(role)) for role in ("user_id", "item_id")
    }
    if header := roles.get("timestamp"):
        rows["timestamp"] = read_times(table[header], time_format(table[header], columns))
    else:
        rows["timestamp"] = np.arange(len(table), dtype=float)
    return pd.DataFrame(rows | optional_columns(table, roles, columns), copy=False)


def optional_columns(
    table: Table, roles: dict[str, str], columns: ColumnSettings
) -> dict[str, Any]:
    readers = {
        "rating": lambda column: read_numbers(column, "either"),
        "quantity": lambda column: read_numbers(column, columns.decimal),
        "event": read_labels,
        "split": _splits,
    }
    stated = (role for role in readers if role in roles and not table[roles[role]].is_blank.all())
    return {role: readers[role](table[roles[role]]) for role in stated}


def read_numbers(column: Column, decimal: str | None) -> np.ndarray:
    numbers, is_wrong = distinct_numbers(column, decimal)
    column.refuse(is_wrong, lambda text: f"{column.header} should be a number, not {text!r}")
    return numbers[column.codes]


def read_labels(column: Column) -> pd.Categorical:
    return column.categorical(text.strip() for text in column.texts)


def _splits(column: Column) -> pd.Categorical:
    splits = [SPLITS.get(text.strip().lower()) for text in column.texts]
    expected = "train, validation or test on every row, or on none"
    is_wrong = np.array([split is None for split in splits], bool)
    column.refuse(is_wrong, lambda text: f"split is {text!r}, but should be {expected}")
    return column.categorical(splits)
