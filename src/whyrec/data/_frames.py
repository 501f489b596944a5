"""A caller's own DataFrames, typed as the `tables` source types files."""

import warnings
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError, id_text
from whyrec.data._events import ROLE_NAMES, optional_columns, role_headers
from whyrec.data._item_columns import ItemColumns, RawItems, SchemaRow, example_of
from whyrec.data._settings import ColumnSettings
from whyrec.data.cells._headers import title_header
from whyrec.data.cells._ids import lines_by_id, placeholders, rounding_of, two_spellings
from whyrec.data.cells._table import Column, Table, holds_strings, texts_of
from whyrec.data.cells._times import read_times, time_format

_BY_NAME = "its header, or `columns`, says so"


def as_pandas(frame: Any) -> Any:
    """A Polars or Arrow frame as its own `to_pandas` gives it. Anything else is left alone."""
    if hasattr(frame, "collect_schema") and not hasattr(frame, "to_pandas"):
        frame = frame.collect()
    return frame.to_pandas() if hasattr(frame, "to_pandas") else frame


def as_table(frame: pd.DataFrame, name: str) -> Table:
    if not isinstance(frame, pd.DataFrame):
        model = " A model goes by name, as recommender=." * callable(frame)
        raise WhyrecError(
            f"{name} is a {type(frame).__name__}. Give a pandas DataFrame, or one of Polars or"
            f" Arrow.{model}"
        )
    frame = frame.rename(columns=str).reset_index(drop=True)
    if frame.empty:
        raise WhyrecError(f"{name} has no rows. Give a frame that has some.")
    if len(repeated := frame.columns[frame.columns.duplicated()]):
        raise WhyrecError(f"{name} has two '{repeated[0]}' columns. Rename one.")
    return Table(frame, name)


def id_column(table: Table, headers: dict[str, str], role: str) -> Column:
    if role not in headers:
        raise WhyrecError(
            f"{table.name} has no '{role}' column. Rename yours, or name it in `columns`. If it has"
            " a column for each item, make a row of each cell with DataFrame.melt."
        )
    column = table[headers[role]]
    if (is_missing := column.cells.isna()).all():
        raise WhyrecError(
            f"{table.name}: {column.header} is empty. Name the column that has the ids, as in"
            f' columns={{"{role}": ...}}.'
        )
    if is_missing.any():
        raise WhyrecError(
            f"{table.place(is_missing.idxmax())}: {role} is missing. Fill it in, or drop the row."
        )
    if isinstance(column.cells[0], list | dict | set | np.ndarray):
        raise WhyrecError(
            f"{table.place(0)}: {role} holds several values. Make a row of each with"
            " DataFrame.explode."
        )
    return column


def id_texts(ids: pd.Series) -> pd.Series:
    if holds_strings(ids) or ids.dtype.kind in "iu":
        return texts_of(ids).astype("str")
    codes, distinct = pd.factorize(ids)
    return pd.Series(pd.Series(list(map(id_text, distinct.tolist())), dtype="str").array[codes])


def _warn_of_damage(column: Column) -> None:
    """The caller's model knows these ids as they are, so they are neither mended nor refused."""
    if column.cells.dtype.kind in "iu":
        return
    ids = column.texts.tolist()
    if problem := rounding_of(column, ids):
        warnings.warn(problem, stacklevel=4)
    if twin := two_spellings(ids):
        warnings.warn(
            f"interactions: the {column.header} '{twin}' is also written without its decimals, and"
            " counts as two ids. Spell them alike.",
            stacklevel=4,
        )


def items_of(interactions: pd.DataFrame, columns: ColumnSettings) -> pd.DataFrame:
    """An item table that holds only the ids in `interactions`."""
    table = as_table(interactions, "interactions")
    ids = id_column(table, role_headers(table, columns), "item_id").cells
    return ids.drop_duplicates().to_frame(columns.for_items().item_id)


def frame_items(
    items: pd.DataFrame, columns: ColumnSettings, quantities: Collection[str] = ()
) -> tuple[RawItems, list[SchemaRow]]:
    """The items in their order, and their schema. `quantities` are numbers in any case.

    A column that is no feature stays in the table, so that constraints may still name it.
    """
    named = ItemColumns(as_table(items, "items"), columns.for_items())
    named.refuse_unknown_kinds()
    ids = id_texts(id_column(named.table, named.headers, "item_id").cells)
    if len(repeated := ids[ids.duplicated()]):
        raise WhyrecError(f"items has '{repeated.iloc[0]}' twice. Keep one row an item.")
    schema = [SchemaRow("items", named.headers.pop("item_id"), "item_id", "item", ids[0], _BY_NAME)]
    table, kinds = {"item_id": ids}, dict[str, str]()
    for name, header in named.headers.items():
        kind, reason = named.kind(name)
        if name not in named.asked and kind != "text":
            if name in quantities:
                kind, reason = "number", "constraints.numbers names it"
            elif isinstance(named[name].cells.dtype, pd.CategoricalDtype) and kind != "labels":
                kind, reason = "category", "a pandas category"
        try:
            table[name] = named.typed(name, kind)
        except WhyrecError as error:
            if name in named.asked:
                raise
            kind, reason = "category", f"not plainly numbers ({error})"
            table[name] = named.typed(name, kind)
        kinds |= {} if kind == "ignore" else {name: kind}
        schema.append(SchemaRow("items", header, name, kind, example_of(named[name]), reason))
    features_first = dict.fromkeys(["item_id", *kinds]) | table
    raw = RawItems(pd.DataFrame(features_first, copy=False), kinds, separators=named.marks)
    # A field keeps the name that the caller's constraints know it by, even if it is the title.
    title = title_header(name for name in kinds if kinds[name] == "text")
    if title not in (None, "title", "name"):
        raw.table["shown_title"] = raw.table[title]
    return raw, schema


def _optional(table: Table, roles: dict[str, str], columns: ColumnSettings) -> dict[str, Any]:
    """A frame may have any columns, so one that does not fit its role is not used."""
    found: dict[str, Any] = {}
    for role, header in roles.items():
        with suppress(WhyrecError):
            found |= optional_columns(table, {role: header}, columns)
    return found


def interaction_schema(interactions: pd.DataFrame, columns: ColumnSettings) -> list[SchemaRow]:
    table = as_table(interactions.head(1000), "interactions")
    roles = role_headers(table, columns)
    used = {"user_id", "item_id", "timestamp", *_optional(table, roles, columns)}
    names = {header: role for role, header in roles.items() if role in used}
    rows = []
    for header in table.headers:
        name, example = names.get(header), example_of(table[header])
        kind, reason = (ROLE_NAMES[name], _BY_NAME) if name else ("ignore", "it has no role")
        name = name or columns.our_name(header)
        rows.append(SchemaRow("interactions", header, name, kind, example, reason))
    return rows


def frame_events(
    interactions: pd.DataFrame, item_ids: pd.Series, columns: ColumnSettings
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Every row in time order, labelled by its place, and the caller's own id for each user.

    `timestamp` is the time's rank. Rows with equal times, or with none, keep their order. Those of
    the users in `columns.missing_ids` are left out.
    """
    table = as_table(interactions, "interactions")
    roles = role_headers(table, columns)
    users, items = (id_column(table, roles, role) for role in ("user_id", "item_id"))
    rows = pd.DataFrame({"user_id": id_texts(users.cells), "item_id": id_texts(items.cells)})
    rows = rows.assign(timestamp=_times(table, roles, columns).rank())
    rows = rows.assign(**_optional(table, roles, columns))
    if "split" in roles and "split" not in rows:
        rows["split"] = table.cells[roles["split"]]
    for column in (users, items):
        _warn_of_damage(column)
    for nobody in set(placeholders(lines_by_id(users))) - set(columns.missing_ids):
        warnings.warn(
            f"interactions: the user '{nobody}' looks like a placeholder, but counts as one person."
            f' If it is one, give columns={{"missing_ids": ["{nobody}"]}}.',
            stacklevel=3,
        )
    rows = rows[~rows.user_id.isin(columns.missing_ids)]
    # The items come first, so any other id gets a later number.
    numbers = pd.factorize(pd.concat([item_ids, rows.item_id]))[0][len(item_ids) :]
    if len(unknown := rows.item_id[numbers >= len(item_ids)]):
        raise WhyrecError(
            f"interactions, row {unknown.index[0]}: items has no '{unknown.iloc[0]}'. Add it,"
            f" or drop the {len(unknown):,} such rows."
        )
    firsts = rows.user_id.drop_duplicates()
    user_keys = dict(zip(firsts.tolist(), users.cells[firsts.index].tolist(), strict=True))
    return rows.sort_values("timestamp", kind="stable"), user_keys


def _times(table: Table, roles: dict[str, str], columns: ColumnSettings) -> pd.Series:
    if "timestamp" not in roles:
        return table.cells.index.to_series()
    column = table[roles["timestamp"]]
    times = column.cells
    if times.dtype.kind not in "iufM":
        times = pd.Series(read_times(column, time_format(column, columns)))
    if times.isna().any():
        raise WhyrecError(
            f"{table.place(times.isna().idxmax())}: the time is missing. Fill it in, or drop the"
            " column to go by the order of the rows."
        )
    return times
