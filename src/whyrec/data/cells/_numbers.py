"""A column of numbers. One that could mean two things is never guessed."""

import re
from typing import Any

import numpy as np

from whyrec.core import WhyrecError
from whyrec.data.cells._cells import any_number, to_number
from whyrec.data.cells._table import Column

DECIMAL_MARKS = {"point": ".", "comma": ","}


def holds_numbers(column: Column) -> bool:
    """Whether most of its first values are numbers."""
    values = column.stated()
    return 2 * sum(any_number(_signed(value)) is not None for value in values) > len(values)


def distinct_numbers(column: Column, decimal: str | None) -> tuple[np.ndarray, np.ndarray]:
    """A float for each distinct value, and whether the value is neither a number nor blank.

    `decimal` is as `columns.decimal`, or "either" for numbers too small to have thousands.
    """
    if column.cells.dtype.kind in "iu" or column.cells.dtype == np.float64:
        numbers = column.distinct.to_numpy(float, na_value=np.nan)
    elif decimal == "either":
        marks = ("," if "," in str(value) else "." for value in column.values)
        numbers = np.array(list(map(to_number, column.values, marks)), float)
    else:
        mark = DECIMAL_MARKS.get(decimal or "") or decimal_mark(column) or "."
        numbers = np.array([to_number(_signed(value), mark) for value in column.values], float)
    return numbers, np.isnan(numbers) & ~column.is_blank


def _signed(value: Any) -> Any:
    """Accounts write -6 as `(6)` or `6-`."""
    return re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", value) if isinstance(value, str) else value


def decimal_mark(column: Column) -> str | None:
    """The mark that a column's own values show, if any. `1,234` alone shows neither."""
    shown: dict[str, int] = {}
    doubtful = []
    for n, value in enumerate(column.values):
        if isinstance(value, str) and ("." in value or "," in value):
            point, comma = to_number(value, "."), to_number(value, ",")
            if (point is None) != (comma is None):
                shown.setdefault("." if comma is None else ",", n)
            elif point != comma and ("," in value or column.table.separator == ";"):
                doubtful.append(n)
    if len(shown) == 2:
        raise WhyrecError(
            f"{column.place(shown[','])}: {column.header} is {column.values[shown[',']]!r}, but has"
            f" a decimal point at {column.place(shown['.'])}. Use one mark."
        )
    if doubtful and not shown:
        raise WhyrecError(
            f"{column.place(doubtful[0])}: {column.header} {column.values[doubtful[0]]!r} could"
            " hold a decimal or a thousands mark. Set columns.decimal to point or comma."
        )
    return next(iter(shown), None)
