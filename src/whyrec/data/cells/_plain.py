"""A column that has no role, as a recommender wants it: numbers, times, flags or text."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError
from whyrec.data._settings import ColumnSettings
from whyrec.data.cells._cells import any_number, cell_text
from whyrec.data.cells._numbers import distinct_numbers
from whyrec.data.cells._table import Column, Table
from whyrec.data.cells._times import read_times, time_format

# A leading zero marks a code, and a float cannot hold more than 15 digits.
_CODE = r"0\d+|\+?\d{16,}"
_PLAIN_NUMBER = r"-?[0-9]+(\.[0-9]+)?"
_DATE = re.compile(
    r"\d{4}[./-]\d\d?[./-]\d\d?(?!\d)|\d\d?[./-]\d\d?[./-](\d{4}|\d\d)(?![\d.])"
    r"|\d\d?[ -][A-Za-z]{3,9}\.?[ -]\d{2,4}|[A-Za-z]{3,9}\.? \d\d?,? \d{4}"
)
_FLAGS = {"true": True, "false": False}


def plain_column(column: Column, columns: ColumnSettings, is_strict: bool = False) -> pd.Series:
    """Text is a categorical, and only an empty cell of it is missing. Parquet's types stay.

    A column that could be read in two ways stays text, with a warning. So does, if `is_strict`,
    one that is numbers but for a few cells.
    """
    if column.cells.dtype.kind in "iufbMm":
        return column.cells.reset_index(drop=True)
    first = column.stated()
    try:
        for read in (_flags, _numbers, _times, _lists) if first else ():
            if (cells := read(column, columns, first)) is not None:
                return pd.Series(cells)
        if is_strict and 2 * sum(_is_number(value, column) for value in first) > len(first):
            _refuse_words(column)
    except WhyrecError as error:
        column.table.warn(column.header, f"{error} Until then, {column.header} is read as text.")
    texts = map(_text, column.values) if column.is_mixed else column.texts.str.strip().tolist()
    return pd.Series(column.categorical(texts))


def whole_if_possible(numbers: np.ndarray) -> np.ndarray:
    is_whole = (np.abs(numbers) < 2**53) & (numbers == np.round(numbers))
    return numbers.astype(np.int64) if is_whole.all() else numbers


def as_moments(seconds: np.ndarray) -> np.ndarray:
    """Times in UTC, from epoch seconds. An impossible one is missing."""
    return (
        (np.where(np.abs(seconds) < 1e12, seconds, np.nan) * 1e6).round().astype("datetime64[us]")
    )


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return cell_text(value).strip()


def _flags(column: Column, columns: ColumnSettings, first: list[Any]) -> Any:
    if not all(str(value).strip().lower() in _FLAGS for value in first):
        return None
    return pd.Series(
        column.spread(_FLAGS.get(t.strip().lower()) for t in column.texts)
    ).infer_objects()


def _is_number(value: Any, column: Column) -> bool:
    """Only in a delimited file can a string be a number."""
    is_quoted = isinstance(value, str) and not column.table.separator
    return not is_quoted and any_number(value) is not None


def _numbers(column: Column, columns: ColumnSettings, first: list[Any]) -> np.ndarray | None:
    if not all(_is_number(value, column) for value in first):
        return None
    texts = column.texts.str.strip()
    if texts.str.fullmatch(_CODE).any():
        return None
    has_point = columns.decimal == "point" or (
        not columns.decimal and column.table.separator != ";"
    )
    if has_point and texts[~column.is_blank].str.fullmatch(_PLAIN_NUMBER).all():
        # A million prices would take minutes, read one at a time.
        numbers = texts.where(~column.is_blank, "nan").astype(float).to_numpy()
    else:
        numbers, is_wrong = distinct_numbers(column, columns.decimal)
        if is_wrong.any():
            return None
    return whole_if_possible(numbers)[column.codes]


def _refuse_words(column: Column) -> None:
    stated = np.flatnonzero(~column.is_blank)
    words = (n for n in stated if not _is_number(column.values[n], column))
    if (at := next(words, None)) is not None:
        raise WhyrecError(
            f"{column.place(at)}: {column.header} holds numbers, but here it is"
            f" {column.texts[at][:40]!r}. If it is a measure, fix that cell or leave it empty."
        )


def _times(column: Column, columns: ColumnSettings, first: list[Any]) -> np.ndarray | None:
    if not all(_DATE.match(cell_text(value).strip()) for value in first):
        return None
    # A table with no `reading` raises, where the file's own would drop the whole line.
    table = column.table
    alone = Table(column.cells.to_frame(), table.name, table.place)[column.header]
    # `date_format` is that of the interactions' time, but its order of day and month holds here.
    order = columns.date_order
    if not order and (start := re.match(r"%([dm])", columns.date_format or "")):
        order = "day_first" if start[1] == "d" else "month_first"
    return as_moments(read_times(alone, time_format(alone, ColumnSettings(date_order=order))))


def _lists(column: Column, columns: ColumnSettings, first: list[Any]) -> np.ndarray | None:
    """Lists of strings stay lists. Any other nested value becomes its JSON."""
    if not isinstance(first[0], list):
        return None
    lists = [value for value in column.values if value is not None]
    are_strings = (isinstance(one, list) and all(type(v) is str for v in one) for one in lists)
    return column.spread(column.values) if all(are_strings) else None
