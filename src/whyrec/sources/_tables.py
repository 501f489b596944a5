"""A user's own `interactions.*` and `items.*` tables."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from whyrec.core import WhyrecError, suggest
from whyrec.runtime import Settings
from whyrec.sources._cells import (
    Cell,
    decimal_mark,
    is_blank,
    is_day_first,
    to_number,
    to_timestamp,
)
from whyrec.sources._files import as_id, as_text, find_file, suffix
from whyrec.sources._source import Interaction, RawItems, Source, Tally, is_wanted
from whyrec.sources._table_files import SUFFIXES, Row, TableFile, header_key

TEXT_COLUMNS = ("title", "description", "text")
_SPLITS = {"train": "train", "test": "test"} | dict.fromkeys(
    ("validation", "valid", "val"), "validation"
)


class ColumnSettings(Settings):
    """Your header for each of our columns, the kinds of item columns, and two conventions."""

    user_id: str = "user_id"
    item_id: str = "item_id"
    timestamp: str = "timestamp"
    rating: str = "rating"
    text: str = "text"
    split: str = "split"
    title: str = "title"
    description: str = "description"
    kinds: dict[str, Literal["text", "category", "number", "ignore"]] = {}
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["day_first", "month_first"] | None = None

    def our_name(self, header: str) -> str:
        ours = [*Interaction._fields, "title", "description"]
        known = {header_key(name): name for name in ours}
        known |= {header_key(getattr(self, name)): name for name in ours}
        return known.get(header_key(header)) or re.sub(r"[\s-]+", "_", header.strip().lower())


class TablesSource(Source):
    def __init__(self, folder: Path, skip_broken: bool, columns: ColumnSettings) -> None:
        super().__init__(folder, skip_broken)
        self._columns = columns
        self._interactions = self._open("interactions", [columns.user_id, "user_id"])
        self._items = self._open("items", [columns.item_id, "item_id"])

    def _open(self, name: str, id_headers: list[str]) -> TableFile:
        def matches(path: Path) -> bool:
            return path.name.lower().startswith(f"{name}.") and suffix(path) in SUFFIXES

        path = find_file(self.folder, f"{name}.csv, .jsonl or .parquet", matches)
        return TableFile(path, name, id_headers, self.skip_broken)

    def interactions(self, tally: Tally) -> Iterator[Interaction]:
        required = ["user_id", "item_id", "timestamp"]
        decimal, day_first = self._time_conventions
        has_split = None
        for place, row in named_rows(self._interactions, self._columns, required, tally):
            try:
                split = as_text(row.get("split")).strip().lower()
                has_split = bool(split) if has_split is None else has_split
                if bool(split) != has_split or (split and split not in _SPLITS):
                    raise ValueError(
                        f"split is {split!r}, but should be train, validation or test on every"
                        " row, or on none"
                    )
                yield Interaction(
                    _id(row.get("user_id")),
                    _id(row.get("item_id")),
                    to_timestamp(row.get("timestamp"), decimal, day_first),
                    _rating(row.get("rating")),
                    as_text(row.get("text")),
                    _SPLITS.get(split),
                )
            except ValueError as error:
                self._refuse(f"{place}: {error}", "interactions", tally)

    def items(self, wanted: set[str], tally: Tally) -> RawItems:
        rows: dict[str, tuple[str, Row]] = {}
        for place, row in named_rows(self._items, self._columns, ["item_id"], tally):
            if "user_id" in row and "timestamp" in row:
                raise WhyrecError(f"{place}: expected an item, not an interaction. Swap the files.")
            try:
                item_id = _id(row.pop("item_id", None))
            except ValueError as error:
                self._refuse(f"{place}: {error}", "items", tally)
                continue
            if item_id is None:
                tally.drop("items", "no item id")
            elif is_wanted(item_id, wanted, rows, tally):
                rows[item_id] = place, row
        return typed_items(rows, self._columns, self._items.delimiter)

    def _refuse(self, problem: str, table: str, tally: Tally) -> None:
        if not self.skip_broken:
            raise WhyrecError(
                f"{problem}. Fix it, or set cleaning.skip_broken_lines=true to skip and count"
                " such lines."
            )
        tally.drop(table, "broken line")

    @cached_property
    def _time_conventions(self) -> tuple[str, bool]:
        def times() -> Iterator[Cell]:
            rows = named_rows(self._interactions, self._columns, [], Tally())
            return ((place, row.get("timestamp")) for place, row in rows)

        order = self._columns.date_order
        return (
            _decimal(self._columns, times(), "timestamp", None),
            order == "day_first" if order else is_day_first(times()),
        )


def named_rows(
    file: TableFile, columns: ColumnSettings, required: list[str], tally: Tally
) -> Iterator[tuple[str, Row]]:
    """A file's rows under our column names."""
    names: dict[str, str] = {}
    for place, row in file.rows(tally):
        if not row.keys() <= names.keys():
            is_first = not names
            names |= {header: columns.our_name(header) for header in row}
            if is_first and (absent := [n for n in required if n not in names.values()]):
                raise WhyrecError(
                    f"{file.path} has no '{getattr(columns, absent[0])}' column; it has"
                    f" {', '.join(row)}. Set columns.{absent[0]} to your column's name, or check"
                    " that the files are not swapped."
                )
        renamed = {names[header]: cell for header, cell in row.items()}
        if len(renamed) < len(row):
            raise WhyrecError(f"{place}: two of {', '.join(row)} name one column. Rename one.")
        yield place, renamed


def typed_items(
    rows: dict[str, tuple[str, Row]], columns: ColumnSettings, delimiter: str | None
) -> RawItems:
    """Give each column its kind. Only in a delimited file can a string be a number unasked."""
    names = list(dict.fromkeys(name for _, row in rows.values() for name in row))
    asked = {columns.our_name(name): kind for name, kind in columns.kinds.items()}
    if rows and (unknown := sorted(asked.keys() - set(names))):
        raise WhyrecError(
            f"columns.kinds: no item column '{unknown[0]}'. {suggest(unknown[0], names)}"
        )
    table: dict[str, list[Any]] = {"item_id": list(rows)}
    kinds: dict[str, str] = {}
    for name in names:
        cells = [(place, row.get(name)) for place, row in rows.values()]
        kind = asked.get(name) or _kind_of(name, cells, delimiter)
        if kind == "number":
            table[name] = _numbers(name, cells, _decimal(columns, iter(cells), name, delimiter))
        elif kind == "text":
            table[name] = [_label(value) for _, value in cells]
        elif kind == "category":
            table[name] = [_flag(_label(value)) for _, value in cells]
        else:
            continue
        kinds[name] = kind
    return RawItems(pd.DataFrame(table, dtype=object), kinds)


def _kind_of(name: str, cells: list[Cell], delimiter: str | None) -> str:
    if name in TEXT_COLUMNS:
        return "text"
    stated = [value for _, value in cells if not is_blank(value)]
    numeric = sum(
        (to_number(value, ".") is not None or to_number(value, ",") is not None)
        and not (isinstance(value, str) and (delimiter is None or re.match(r"0\d", value)))
        for value in stated
    )
    is_code = any(isinstance(value, str) and re.fullmatch(r"0\d+", value) for value in stated)
    return "number" if 2 * numeric > len(stated) and not is_code else "category"


def _numbers(name: str, cells: list[Cell], decimal: str) -> list[float | None]:
    numbers = [None if is_blank(value) else to_number(value, decimal) for _, value in cells]
    for (place, value), number in zip(cells, numbers, strict=True):
        if number is None and not is_blank(value):
            raise WhyrecError(
                f"{place}: {name} holds numbers, but here it is {str(value)[:40]!r}. Fix it, or"
                f" set columns.kinds.{name}=category."
            )
    return numbers


def _decimal(
    columns: ColumnSettings, cells: Iterator[Cell], name: str, delimiter: str | None
) -> str:
    if columns.decimal:
        return "," if columns.decimal == "comma" else "."
    return decimal_mark(cells, name, delimiter)


def _rating(value: Any) -> float | None:
    rating = to_number(value.replace(",", ".") if isinstance(value, str) else value, ".")
    if rating is None and not is_blank(value):
        raise ValueError(f"the rating should be a number, not {str(value)[:40]!r}")
    return rating


def _label(value: Any) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:.0f}" if value.is_integer() else str(value)
    return as_text(value)


def _flag(label: str) -> str:
    return {"true": "yes", "false": "no", "yes": "yes", "no": "no"}.get(label.lower(), label)


def _id(value: Any) -> str | None:
    return as_id(_label(value) if isinstance(value, float) else value)


def read_pairs(path: Path) -> list[tuple[str, str]]:
    """The distinct rows of a table with `user_id` and `item_id` columns."""
    file = TableFile(path, "pairs", ["user_id"], skip_broken=False)
    pairs = {}
    for place, row in named_rows(file, ColumnSettings(), ["user_id", "item_id"], Tally()):
        try:
            user_id, item_id = _id(row.get("user_id")), _id(row.get("item_id"))
        except ValueError as error:
            raise WhyrecError(f"{place}: {error}. Fix it.") from None
        if user_id is None or item_id is None:
            raise WhyrecError(f"{place}: a pair needs both a user_id and an item_id.")
        pairs[user_id, item_id] = place
    if not pairs:
        raise WhyrecError(f"{path} has no pairs. Add rows, or unset explanation.pairs.")
    return list(pairs)
