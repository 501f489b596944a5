"""A user's own tables: interactions and items, or one file of order lines."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from whyrec.core import WhyrecError, suggest
from whyrec.sources._cells import (
    DECIMAL_MARKS,
    cell_id,
    decimal_mark,
    is_blank,
    loose_id,
    to_number,
)
from whyrec.sources._files import SUFFIXES, as_text, find_file, suffix
from whyrec.sources._item_table import ItemRows, commonest_rows, typed_items
from whyrec.sources._record_files import Row
from whyrec.sources._settings import ColumnSettings, FileSettings, header_key
from whyrec.sources._source import Interaction, Measured, RawItems, Source, Tally, is_wanted
from whyrec.sources._table_files import TableFile
from whyrec.sources._times import TimeFormat, time_examples, time_format

SPLITS = {"train": "train", "test": "test"} | dict.fromkeys(
    ("validation", "valid", "val"), "validation"
)
# A JSON row may leave a key out, so a column is missed only once this many rows lack it.
_ROWS_TO_SHOW_A_COLUMN = 50_000


def find_table(folder: Path, name: str) -> Path:
    def matches(path: Path) -> bool:
        return path.name.lower().startswith(f"{name}.") and suffix(path) in SUFFIXES

    return find_file(folder, f"{name}.csv, .xlsx, .jsonl or .parquet", matches)


class TablesSource(Source):
    def __init__(
        self,
        folder: Path,
        skip_broken: bool,
        columns: ColumnSettings,
        files: FileSettings | None = None,
    ) -> None:
        super().__init__(folder, skip_broken, files)
        self._columns, self._item_columns = columns, columns.for_items()
        named, items = self.files.interactions, self.files.items
        path = folder / named if named else find_table(folder, "interactions")
        self._lines = TableFile(self, path, "interactions", [columns.user_id, "user_id"])
        self._items = None
        if items or not named:
            path = folder / items if items else find_table(folder, "items")

            self._items = TableFile(self, path, "items", [self._item_columns.item_id, "item_id"])

    def field_name(self, header: str) -> str:
        return self._item_columns.our_name(header)

    def _line_rows(self, tally: Tally) -> Iterator[tuple[str, Row]]:
        columns, required = self._columns, ["user_id", "item_id"]
        if columns.timestamp and (columns.is_written or columns.timestamp != "timestamp"):
            required.append("timestamp")
        return named_rows(self._lines, columns, required, tally)

    def interactions(self, tally: Tally) -> Iterator[Interaction]:
        return (row for row, _ in self.measured(tally, []))

    def measured(self, tally: Tally, columns: list[str]) -> Iterator[Measured]:
        times, has_split, marks = self._times, None, [self._measure(name) for name in columns]
        missing = set(self._columns.missing_ids)
        if times is None:
            tally.warnings["times"] = (
                f"{self._lines.path.name} has no times, so its row order stands for them. If it"
                " does have some, set columns.timestamp to their header."
            )
        for number, (place, row) in enumerate(self._line_rows(tally)):
            try:
                split = as_text(row.get("split")).strip().lower()
                has_split = bool(split) if has_split is None else has_split
                if bool(split) != has_split or (split and split not in SPLITS):
                    raise ValueError(
                        f"split is {split!r}, but should be train, validation or test on every"
                        " row, or on none"
                    )
                user_id, item_id = cell_id(row.get("user_id")), cell_id(row.get("item_id"))
                rating = row.get("rating")
                interaction = Interaction(
                    None if user_id in missing else user_id,
                    None if item_id in missing else self._respelt(item_id),
                    float(number) if times is None else times.read(row.get("timestamp")),
                    _number(rating, "the rating", "," if "," in str(rating) else "."),
                    as_text(row.get("text")),
                    SPLITS.get(split),
                )
                yield interaction, [_number(row.get(name), name, mark) for name, mark in marks]
            except ValueError as error:
                self.refuse(f"{place}: {error}", "interactions", tally)

    @cached_property
    def _times(self) -> TimeFormat | None:
        """None if the file has no column of times."""
        columns = self._columns
        if columns.timestamp is None:
            return None
        if columns.is_written and columns.date_format:
            return TimeFormat(columns.date_format)
        if not any("timestamp" in row for _, row in self._line_rows(Tally())):
            return None
        cells = ((place, row.get("timestamp")) for place, row in self._line_rows(Tally()))
        return time_format(time_examples(cells), columns)

    def _measure(self, header: str) -> tuple[str, str]:
        """Our name for a column of numbers, and its decimal mark."""
        names: dict[str, str] = {}
        wanted = [header_key(self._columns.our_name(header)), header_key(header)]
        for _, row in self._line_rows(Tally()):
            names |= {header_key(name): name for name in row}
            if name := next((names[key] for key in wanted if key in names), None):
                cells = ((place, row.get(name)) for place, row in self._line_rows(Tally()))
                given = DECIMAL_MARKS.get(self._columns.decimal or "")
                return name, given or decimal_mark(cells, header, self._lines.separator) or "."
            if self._lines.separator:
                break
        raise WhyrecError(
            f"cleaning.at_least: {self._lines.path} has no column '{header}'."
            f" {suggest(header.lower(), names.values())}"
        )

    def items(self, wanted: set[str] | None, tally: Tally) -> RawItems:
        rows: ItemRows = {}
        others = set()
        for item_id, place, row in self._item_rows(tally):
            if is_wanted(item_id, wanted, rows, tally):
                rows[item_id] = place, row
            elif wanted is not None and item_id not in wanted:
                others.add(item_id)
        wanted = wanted or {row.item_id for row in self.interactions(Tally()) if row.item_id}
        _warn_of_near_ids(wanted - rows.keys(), others | rows.keys(), tally)
        return typed_items(rows, self._item_columns, (self._items or self._lines).separator, tally)

    def _item_rows(self, tally: Tally) -> Iterator[tuple[str, str, Row]]:
        columns = self._item_columns
        if self._items:
            yield from self._with_ids(named_rows(self._items, columns, ["item_id"], tally), tally)
            return
        kept = [columns.our_name(name) for name, kind in columns.kinds.items() if kind != "ignore"]
        lines = self._with_ids(named_rows(self._lines, columns, [], Tally()), Tally())
        items = commonest_rows(lines, dict.fromkeys(["title", *kept, "description"]))
        tally.read["items"] += len(items)
        yield from ((item_id, place, row) for item_id, (place, row) in items.items())

    def _with_ids(
        self, rows: Iterator[tuple[str, Row]], tally: Tally
    ) -> Iterator[tuple[str, str, Row]]:
        may_be_swapped = self._items and not self._columns.is_written
        for place, row in rows:
            if may_be_swapped and "user_id" in row and "timestamp" in row:
                raise WhyrecError(f"{place}: expected an item, not an interaction. Swap the files.")
            try:
                item_id = cell_id(row.pop("item_id", None))
            except ValueError as error:
                self.refuse(f"{place}: {error}", "items", tally)
                continue
            if item_id is None:
                tally.drop("items", "no item id")
            else:
                yield item_id, place, row

    def _respelt(self, item_id: str | None) -> str | None:
        if not (item_id and self._columns.loose_ids):
            return item_id
        return self._listed_ids.get(loose_id(item_id), item_id)

    @cached_property
    def _listed_ids(self) -> dict[str, str]:
        """The items' own spelling of each loose id that only one of them has."""
        ids = {item_id for item_id, _, _ in self._item_rows(Tally())}
        counts = Counter(map(loose_id, ids))
        return {loose_id(item_id): item_id for item_id in ids if counts[loose_id(item_id)] == 1}


def _warn_of_near_ids(unlisted: set[str], listed: set[str], tally: Tally) -> None:
    spellings = {loose_id(item_id): item_id for item_id in sorted(listed)} if unlisted else {}
    if near := sorted(item_id for item_id in unlisted if loose_id(item_id) in spellings):
        one, other = near[0], spellings[loose_id(near[0])]
        how = "a leading zero" if one.startswith("0") or other.startswith("0") else "a final .0"
        tally.warnings["near ids"] = (
            f"The two files spell {len(near):,} of the item ids differently, so those have no"
            f" metadata: '{one}' and '{other}' differ only by"
            f" {'case' if one.lower() == other.lower() else how}. If they are the same items, set"
            " columns.loose_ids=true."
        )


def _number(value: Any, name: str, decimal: str) -> float | None:
    if is_blank(value):
        return None
    if (number := to_number(value, decimal)) is None:
        raise ValueError(f"{name} should be a number, not {str(value)[:40]!r}")
    return number


def named_rows(
    file: TableFile, columns: ColumnSettings, required: list[str], tally: Tally
) -> Iterator[tuple[str, Row]]:
    """A file's rows under our column names."""
    names: dict[str, str] = {}
    absent = required
    for count, (place, row) in enumerate(file.rows(tally)):
        if not row.keys() <= names.keys():
            names |= {header: columns.our_name(header) for header in row}
            absent = [name for name in required if name not in names.values()]
        if absent and (file.separator or count > _ROWS_TO_SHOW_A_COLUMN):
            break
        renamed = {names[header]: cell for header, cell in row.items()}
        if len(renamed) < len(row):
            raise WhyrecError(f"{place}: two of {', '.join(row)} name one column. Rename one.")
        yield place, renamed
    if absent and names:
        setting = "catalogue_id" if file.table == "items" else absent[0]
        raise WhyrecError(
            f"{file.path} has no '{getattr(columns, absent[0])}' column; it has"
            f" {', '.join(names)}. Set columns.{setting} to your column's name, or check that the"
            " files are not swapped."
        )


def read_pairs(path: Path) -> list[tuple[str, str]]:
    """The distinct rows of a table with `user_id` and `item_id` columns."""
    file = TableFile(Source(path.parent, skip_broken=False), path, "pairs", ["user_id"])
    pairs = {}
    for place, row in named_rows(file, ColumnSettings(), ["user_id", "item_id"], Tally()):
        try:
            user_id, item_id = cell_id(row.get("user_id")), cell_id(row.get("item_id"))
        except ValueError as error:
            raise WhyrecError(f"{place}: {error}. Fix it.") from None
        if user_id is None or item_id is None:
            raise WhyrecError(f"{place}: a pair needs both a user_id and an item_id.")
        pairs[user_id, item_id] = place
    if not pairs:
        raise WhyrecError(f"{path} has no pairs. Add rows, or unset explanation.pairs.")
    return list(pairs)
