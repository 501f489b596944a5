"""A caller's own DataFrames, read as the `tables` source reads files."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whyrec.core import WhyrecError, id_text
from whyrec.sources._frame_column import FrameColumn, holds_strings, plain_cells
from whyrec.sources._item_table import (
    asked_kinds,
    by_our_name,
    category_cells,
    label_cells,
    numbers_of,
)
from whyrec.sources._kinds import TEXT_COLUMNS, title_header
from whyrec.sources._labels import label_separator
from whyrec.sources._schema import SchemaRow, example_of, item_kinds
from whyrec.sources._settings import ROLE_NAMES, ColumnSettings
from whyrec.sources._source import RawItems

_BY_NAME = "its header, or `columns`, says so"


def _renamed(
    frame: pd.DataFrame, name: str, required: list[str], columns: ColumnSettings
) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        model = " A model goes by name, as recommender=." * callable(frame)
        raise WhyrecError(f"{name} is a {type(frame).__name__}. Give a pandas DataFrame.{model}")
    frame = frame.rename(columns=lambda header: columns.our_name(str(header)))
    frame = frame.reset_index(drop=True)
    if frame.empty or frame.columns.has_duplicates:
        raise WhyrecError(f"{name} has no rows, or two columns of one name. Fix it.")
    for column in required:
        if column not in frame:
            raise WhyrecError(
                f"{name} has no '{column}' column. Rename yours, or name it in `columns`."
            )
        if frame[column].isna().any():
            row = frame[column].isna().idxmax()
            raise WhyrecError(
                f"{name}, row {row}: {column} is missing. Fill it in, or drop the row."
            )
    return frame


def _id_texts(ids: pd.Series) -> pd.Series:
    if holds_strings(ids):
        return ids.astype("str")
    if ids.dtype.kind in "iu":
        return pc.cast(pa.array(ids), pa.large_string()).to_pandas().astype("str")
    codes, distinct = pd.factorize(ids)
    return pd.Series(pd.Series(list(map(id_text, distinct.tolist())), dtype="str").array[codes])


def items_of(interactions: pd.DataFrame, columns: ColumnSettings) -> pd.DataFrame:
    """An item table that holds only the ids in `interactions`."""
    ids = _renamed(interactions, "interactions", ["item_id"], columns).item_id
    return ids.drop_duplicates().to_frame(columns.for_items().item_id)


def frame_items(
    items: pd.DataFrame, columns: ColumnSettings, quantities: Collection[str] = ()
) -> tuple[RawItems, list[SchemaRow]]:
    """The items in their order, and their schema. `quantities` are numbers in any case.

    A column that is no feature stays in the table, so that constraints may still name it.
    """
    columns = columns.for_items()
    renamed = _renamed(items, "items", ["item_id"], columns)
    ids = _id_texts(renamed.item_id)
    if len(repeated := ids[ids.duplicated()]):
        raise WhyrecError(f"items has '{repeated.iloc[0]}' twice. Keep one row an item.")
    headers = dict(zip(renamed.columns, map(str, items.columns), strict=True))
    schema = [SchemaRow("items", headers.pop("item_id"), "item_id", "item", ids[0], _BY_NAME)]
    asked, marks = (
        asked_kinds(columns, headers),
        by_our_name(columns.label_separators, columns, headers),
    )
    table, kinds = {"item_id": ids}, dict[str, str]()
    for name, header in headers.items():
        column = FrameColumn(renamed[name])
        is_known = name in asked or name in TEXT_COLUMNS
        sample, is_whole = (column.head(), True) if is_known else column.sample()
        kind, reason = item_kinds({header: sample}, columns)[header]
        reason += " in a sample" * (not is_whole and kind == "category" and "distinct" in reason)
        if name not in asked and kind != "text":
            if name in quantities:
                kind, reason = "number", "constraints.numbers names it"
            elif isinstance(renamed[name].dtype, pd.CategoricalDtype) and kind != "labels":
                kind, reason = "category", "a pandas category"
        try:
            table[name] = _typed(name, kind, column, columns, marks)
        except WhyrecError as error:
            if name in asked:
                raise
            kind, reason = "category", f"not plainly numbers ({error})"
            table[name] = _typed(name, kind, column, columns, marks)
        kinds |= {} if kind == "ignore" else {name: kind}
        schema.append(SchemaRow("items", header, name, kind, example_of(sample), reason))
    features_first = dict.fromkeys(["item_id", *kinds]) | table
    raw = RawItems(pd.DataFrame(features_first, copy=False), kinds, separators=marks)
    # A field keeps the name that the caller's constraints know it by, even if it is the title.
    title = title_header(name for name in kinds if kinds[name] == "text")
    if title not in (None, "title", "name"):
        raw.table["shown_title"] = raw.table[title]
    return raw, schema


def _typed(
    name: str, kind: str, column: FrameColumn, columns: ColumnSettings, marks: dict[str, str]
) -> pd.Series:
    if kind == "text":
        return column.texts()
    if kind == "ignore":
        texts = column.texts()
        return texts.where(texts != "", None)
    if kind == "number":
        if (numbers := column.plain_numbers()) is not None:
            return numbers
        return column.spread(numbers_of(name, column.cells, columns, None)).astype(float)
    if kind == "labels":
        mark = marks.setdefault(name, label_separator(column.values))
        return column.spread(label_cells(column.values, mark))
    return column.spread([cell or None for cell in category_cells(column.values)])


def interaction_schema(interactions: pd.DataFrame, columns: ColumnSettings) -> list[SchemaRow]:
    rows = []
    for header, column in interactions.head(100).items():
        name, example = columns.our_name(str(header)), example_of(plain_cells(column))
        is_read = name in ("user_id", "item_id", "timestamp", "split")
        kind, reason = (ROLE_NAMES[name], _BY_NAME) if is_read else ("ignore", "it has no role")
        rows.append(SchemaRow("interactions", str(header), name, kind, example, reason))
    return rows


def frame_interactions(
    interactions: pd.DataFrame, item_ids: pd.Series, columns: ColumnSettings
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Each user's first row of each item, in time order, and the caller's own id for each user.

    Rows with equal times, or with none, keep their order.
    """
    rows = _renamed(interactions, "interactions", ["user_id", "item_id"], columns)
    times = rows.get("timestamp", rows.index.to_series())
    if times.isna().any() or times.dtype.kind not in "iufM":
        raise WhyrecError(
            "interactions: timestamp should hold numbers or datetimes, on every row. Convert it"
            " with pd.to_datetime, or drop the column to go by the order of the rows."
        )
    user_ids, firsts = _id_texts(rows.user_id), ~rows.user_id.duplicated()
    user_keys = dict(zip(user_ids[firsts].tolist(), rows.user_id[firsts].tolist(), strict=True))
    rows = rows[["split"] * ("split" in rows)].assign(
        user_id=user_ids, item_id=_id_texts(rows.item_id), timestamp=times.rank()
    )
    # The items come first, so any other id gets a later number.
    numbers = pd.factorize(pd.concat([item_ids, rows.item_id]))[0][len(item_ids) :]
    if len(unknown := rows.item_id[numbers >= len(item_ids)]):
        raise WhyrecError(
            f"interactions, row {unknown.index[0]}: items has no '{unknown.iloc[0]}'. Add it,"
            f" or drop the {len(unknown):,} such rows."
        )
    order = np.argsort(rows.timestamp.to_numpy(float), kind="stable")
    pairs = pd.Index((pd.factorize(user_ids)[0] * len(item_ids) + numbers)[order])
    return rows.take(order[~pairs.duplicated()]), user_keys
