"""Items' cells as a table, each column in the form of its kind."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

import pandas as pd

from whyrec.core import WhyrecError, suggest
from whyrec.sources._cells import DECIMAL_MARKS, Cell, cell_text, decimal_mark, is_blank, to_number
from whyrec.sources._kinds import TEXT_COLUMNS, basic_kind, infer_kind
from whyrec.sources._labels import as_list, label_separator, split_labels
from whyrec.sources._record_files import Row
from whyrec.sources._settings import ColumnSettings
from whyrec.sources._source import RawItems, Tally

# Each item's row, after the place where it stands.
ItemRows = dict[str, tuple[str, Row]]
Value = TypeVar("Value")


def by_our_name(
    values: Mapping[str, Value], columns: ColumnSettings, names: Collection[str]
) -> dict[str, Value]:
    """A setting for each column, which may be given under your header or under our name."""
    ours = {key: columns.our_name(key) for key in values}
    return {
        key if ours[key] not in names and key in names else ours[key]: values[key] for key in ours
    }


def asked_kinds(columns: ColumnSettings, names: Collection[str]) -> Mapping[str, str]:
    """The kinds that `columns` sets, by our names."""
    asked = by_our_name(columns.kinds, columns, names)
    # A schema lists what it passes over, and a later export need not hold those columns.
    needed = [name for name in asked if not (columns.is_written and asked[name] == "ignore")]
    if unknown := [name for name in needed if name not in names]:
        raise WhyrecError(
            f"columns.kinds: no item column '{unknown[0]}'. {suggest(unknown[0], names)}"
        )
    return asked


def typed_items(
    rows: ItemRows, columns: ColumnSettings, separator: str | None, tally: Tally
) -> RawItems:
    """`separator` is the file's, if it is a delimited one."""
    names = list(dict.fromkeys(name for _, row in rows.values() for name in row))
    asked = asked_kinds(columns, names) if rows else {}
    if columns.is_written and (new := [n for n in names if n not in (*asked, *TEXT_COLUMNS)]):
        tally.warnings["unlisted"] = f"Passed over, as columns.kinds lacks them: {', '.join(new)}."
    marks = by_our_name(columns.label_separators, columns, names)
    table: dict[str, list[Any]] = {"item_id": list(rows)}
    kinds: dict[str, str] = {}
    for name in names:
        cells = [(place, row.get(name)) for place, row in rows.values()]
        values = [value for _, value in cells]
        kind = asked.get(name) or _unlisted_kind(name, values, columns, separator)
        if kind == "ignore":
            continue
        if kind == "number":
            table[name] = numbers_of(name, cells, columns, separator)
        elif kind == "labels":
            table[name] = label_cells(values, marks.setdefault(name, label_separator(values)))
        elif kind == "text":
            table[name] = _texts(values, lists=columns.unlisted is not None)
        else:
            table[name] = category_cells(values)
        kinds[name] = kind
    return RawItems(pd.DataFrame(table, dtype=object), kinds, separators=marks)


def _unlisted_kind(
    name: str, values: list[Any], columns: ColumnSettings, separator: str | None
) -> str:
    if columns.unlisted is None or name in TEXT_COLUMNS:
        return basic_kind(name, values, separator is not None)
    return "ignore" if columns.is_written else infer_kind(name, values)[0]


def numbers_of(
    name: str, cells: list[Cell], columns: ColumnSettings, separator: str | None
) -> list[float | None]:
    mark = DECIMAL_MARKS.get(columns.decimal or "") or decimal_mark(cells, name, separator) or "."
    numbers = [None if is_blank(value) else to_number(value, mark) for _, value in cells]
    for (place, value), number in zip(cells, numbers, strict=True):
        if number is None and not is_blank(value):
            check = f"check columns.decimal (now {columns.decimal}), " * bool(columns.decimal)
            raise WhyrecError(
                f"{place}: {name} holds numbers, but here it is {str(value)[:40]!r}. Fix it,"
                f" {check}or set columns.kinds.{name}=category."
            )
    return numbers


def _texts(values: list[Any], lists: bool) -> list[str]:
    """With `lists`, a column in which every cell spells out a list is read as those lists."""
    if lists and all(is_blank(value) or as_list(value) is not None for value in values):
        values = list(map(as_list, values))
    return list(map(cell_text, values))


def label_cells(values: Iterable[Any], mark: str) -> list[str | None]:
    return ["|".join(split_labels(value, mark)) or None for value in values]


def category_cells(values: Iterable[Any]) -> list[str]:
    return [_flag(cell_text(value)) for value in values]


def _flag(label: str) -> str:
    return {"true": "yes", "false": "no", "yes": "yes", "no": "no"}.get(label.lower(), label)


def commonest_rows(lines: Iterable[tuple[str, str, Row]], names: Collection[str]) -> ItemRows:
    """From (item id, place, row), each item's commonest value of each column, or its first."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    values: dict[tuple[str, str], Any] = {}
    items: ItemRows = {}
    for item_id, place, row in lines:
        if item_id not in items:
            items[item_id] = place, {}
        for name in names:
            if name in row:
                items[item_id][1][name] = None
            if not is_blank(value := row.get(name)):
                values.setdefault((name, text := str(value)), value)
                counts[item_id, name][text] += 1
    for (item_id, name), texts in counts.items():
        items[item_id][1][name] = values[name, texts.most_common(1)[0][0]]
    return items
