"""Bring a table of another shape to a row an event, or a row an item."""

from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError, suggest
from whyrec.data import (
    Column,
    ColumnSettings,
    FileSettings,
    Table,
    any_number,
    as_list,
    cell_text,
    header_key,
    is_saved_index,
    role_headers,
)

# A matrix may have thousands of columns, and the few that are no items come first.
SEARCHED_COLUMNS = 300
_TICKS = dict.fromkeys(["x", "y", "yes", "t", "true", "✓", "✔"], 1.0)
_TICKS |= dict.fromkeys(["n", "no", "f", "false", "?"], 0.0)


def _header(table: Table, name: str, setting: str) -> str:
    if (header := table.find(name)) is None:
        hint = suggest(name, table.headers)
        raise WhyrecError(f"files.{setting}: {table.name} has no column '{name}'. {hint}")
    return header


def unnested(table: Table, records: str | None) -> Table:
    """A row for each record in that column's lists. The unnamed column of a saved index goes."""
    cells = table.cells.drop(columns="", errors="ignore")
    if records:
        header = _header(table, records, "records")
        lists = table[header].spread(as_list(value) or [value] for value in table[header].values)
        cells = cells.assign(**{header: lists}).explode(header)
        inner = _opened(cells[header])
        # The order's own `name` keeps its header, and an `id` alone would not say whose it is.
        taken = {"id", *map(header_key, table.headers)}
        inner = inner.rename(columns=lambda k: f"{header}.{k}" if header_key(k) in taken else k)
        cells = pd.concat([cells.drop(columns=header), inner], axis=1)
    return table.with_cells(cells)


def flattened(table: Table) -> Table:
    """`{"customer": {"id": 7}}` also gives a column `customer.id`."""
    inner = [
        _opened(cells).add_prefix(f"{header}.")
        for header, cells in table.cells.items()
        if cells.dtype == object and any(isinstance(c, dict) for c in cells.dropna().iloc[:1])
    ]
    if not inner:
        return table
    cells = pd.concat([table.cells, *inner], axis=1)
    return table.with_cells(cells.loc[:, ~cells.columns.duplicated()])


def _opened(cells: pd.Series) -> pd.DataFrame:
    records = [cell if isinstance(cell, dict) else {} for cell in cells.tolist()]
    return pd.DataFrame(records, cells.index, dtype=object).rename(columns=str)


def listed_records(table: Table) -> dict[str, list[str]]:
    """The columns whose cells are lists of records, each with the keys of its first ones."""
    found = {}
    for header in table.headers[:SEARCHED_COLUMNS]:
        first = (as_list(cell) or [] for cell in table[header].stated(20))
        if keys := [str(k) for one in first for r in one if isinstance(r, dict) for k in r]:
            found[header] = keys
    return found


def one_item_a_row(table: Table, header: str, mark: str | None) -> Table:
    """A row for each id in that column's lists. Lists of the same lengths are parted alike."""
    if not (lists := _lists(table[header], mark)):
        return table
    sizes = np.array([len(one) for one in lists])[table[header].codes]
    parted = {header: table[header].spread(lists)}
    # A date and its time of day look like a list of two.
    others_mark = mark if mark != " " or sizes.min() < sizes.max() else None
    for other in set(table.headers) - {header}:
        own = _lists(table[other], others_mark)
        if own and np.array_equal(np.array([len(one) for one in own])[table[other].codes], sizes):
            parted[other] = table[other].spread(own)
    return table.with_cells(table.cells.assign(**parted).explode(list(parted)))


def _lists(column: Column, mark: str | None) -> list[list[Any]]:
    """Each distinct cell's entries, or nothing if no cell is a list."""
    if column.cells.dtype.kind != "O":
        return []
    if not (mark or column.is_mixed or column.texts.str.startswith("[").any()):
        return []
    lists = [as_list(value) for value in column.values]
    if not mark and all(one is None for one in lists):
        return []

    def entries(value: Any) -> list[Any]:
        if not (mark and isinstance(value, str)):
            return [value]
        return [part.strip() for part in value.strip("[]{}()").split(mark) if part.strip()]

    pairs = zip(column.values, lists, strict=True)
    return [(entries(value) if one is None else one) or [None] for value, one in pairs]


def matrix_value(value: Any) -> float | None:
    """A number, 1 for a tick and 0 for a blank. None is anything else."""
    text = cell_text(value).strip().lower()
    return _TICKS.get(text, any_number(value)) if text else 0.0


def melted(table: Table, cell_role: str, columns: ColumnSettings) -> Table:
    """A row for each cell that is filled in. The table has a row a user, or else a row an item."""
    roles = role_headers(table, columns.model_copy(update={"quantity": None, "event": None}))
    own = roles.get("user_id") or roles.get("item_id") or table.headers[0]
    names = [columns.user_id, columns.item_id]
    own_name, other_name = reversed(names) if own == roles.get("item_id") else names
    kept = {own: own_name} | {roles[role]: roles[role] for role in {"timestamp"} & roles.keys()}
    headers = [h for h in table.headers if h not in kept and not is_saved_index(h)]
    headers = [header for header in headers if header_key(header) not in ("total", "sum")]
    if cell_role == "item_id":
        headers = [header for header in headers if header[-1].isdigit()] or headers
    found = {}
    for header in headers:
        column = table[header]
        is_filled = ~column.is_blank
        cells = column.values
        if cell_role != "item_id":
            values = [matrix_value(value) for value in cells]
            if is_filled.any() and all(values[n] is None for n in np.flatnonzero(is_filled)):
                table.warn("cells", f"'{header}' holds no numbers, so it is taken for no item.")
                continue
            is_filled &= np.array([value != 0 for value in values])
            cells = [cell if v is None else v for v, cell in zip(values, cells, strict=True)]
        rows = np.flatnonzero(is_filled[column.codes])
        found[header] = pd.Series(column.spread(cells)[rows], rows, dtype=object)
    if not found:
        raise WhyrecError(f"files.wide: {table.name} has no column for each item. Unset it.")
    long = pd.concat(found).swaplevel().sort_index(level=0, sort_remaining=False, kind="stable")
    result = table.cells[list(kept)].iloc[long.index.get_level_values(0)].rename(columns=kept)
    if cell_role == "item_id":
        return table.with_cells(result.assign(**{other_name: long.to_numpy()}))
    added = {other_name: long.index.get_level_values(1), cell_role: long.to_numpy()}
    return table.with_cells(result.assign(**added))


def pivoted(table: Table, id_header: str, properties: list[str]) -> Table:
    """From a row for each item and property, a column for each property. The last value holds."""
    name, value = (_header(table, header, "properties") for header in properties)
    cells = table.cells[[id_header, name, value]].astype(object)
    cells = cells.drop_duplicates([id_header, name], keep="last")
    wide = cells.pivot(index=id_header, columns=name, values=value).rename(columns=cell_text)
    firsts = table.cells.drop(columns=[name, value]).drop_duplicates(id_header)
    wide = wide.rename(columns={header: f"{header}.{value}" for header in firsts.columns})
    return table.with_cells(firsts.join(wide, on=id_header))


def as_events(table: Table, files: FileSettings, columns: ColumnSettings) -> Table:
    """But for its lists of ids, which need the item's header."""
    if files.wide:
        return melted(table, files.wide, columns)
    return flattened(unnested(flattened(table), files.of("interactions", "records")))
