"""A caller's own DataFrames, read as the `tables` source reads files."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError, id_text
from whyrec.sources._cells import cell_text
from whyrec.sources._item_table import numbers_of, typed_items
from whyrec.sources._kinds import title_header
from whyrec.sources._schema import SchemaRow, example_of, item_kinds
from whyrec.sources._settings import ROLE_NAMES, ColumnSettings
from whyrec.sources._source import RawItems, Tally

_BY_NAME = "its header, or `columns`, says so"


def _renamed(
    frame: pd.DataFrame, name: str, required: list[str], columns: ColumnSettings
) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise WhyrecError(f"{name} is a {type(frame).__name__}. Give a pandas DataFrame.")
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


def _id_texts(ids: pd.Series) -> tuple[pd.Series, dict[str, Any]]:
    """The ids as strings, and the caller's own id for each string."""
    codes, distinct = pd.factorize(ids)
    own = distinct.tolist()
    texts = np.array([id_text(key) for key in own], object)
    return pd.Series(texts[codes], dtype="str"), dict(zip(texts, own, strict=True))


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
    ids, _ = _id_texts(renamed.item_id)
    if len(repeated := ids[ids.duplicated()]):
        raise WhyrecError(f"items has '{repeated.iloc[0]}' twice. Keep one row an item.")
    headers = dict(zip(renamed.columns, map(str, items.columns), strict=True))
    schema = [SchemaRow("items", headers.pop("item_id"), "item_id", "item", ids[0], _BY_NAME)]
    cells = {name: _plain_cells(renamed[name]) for name in headers}
    places = [f"items, row {n}" for n in range(len(ids))]
    found = item_kinds({headers[name]: column for name, column in cells.items()}, columns)
    asked = {*map(columns.our_name, columns.kinds)}
    kinds, no_features = {}, {}
    for name, column in cells.items():
        kind, reason = found[headers[name]]
        if name not in asked and kind != "text":
            if name in quantities:
                kind, reason = "number", "constraints.numbers names it"
            elif isinstance(renamed[name].dtype, pd.CategoricalDtype) and kind != "labels":
                kind, reason = "category", "a pandas category"
            if kind == "number" and any(isinstance(cell, str) for cell in column):
                try:
                    numbers_of(name, list(zip(places, column, strict=True)), columns, None)
                except WhyrecError as error:
                    kind, reason = "category", f"not plainly numbers ({error})"
            if kind == "ignore":
                no_features[name] = [cell_text(cell) or None for cell in column]
        kinds[name] = kind
        schema.append(SchemaRow("items", headers[name], name, kind, example_of(column), reason))
    rows = {
        item_id: (places[n], {name: column[n] for name, column in cells.items()})
        for n, item_id in enumerate(ids)
    }
    columns = columns.model_copy(update={"kinds": columns.kinds | kinds, "unlisted": None})
    raw = typed_items(rows, columns, None, Tally())
    for name, column in no_features.items():
        raw.table[name] = pd.Series(column, dtype=object)
    # A field keeps the name that the caller's constraints know it by, even if it is the title.
    title = title_header(name for name in kinds if kinds[name] == "text")
    if title not in (None, "title", "name"):
        raw.table["shown_title"] = raw.table[title]
    return raw, schema


def interaction_schema(interactions: pd.DataFrame, columns: ColumnSettings) -> list[SchemaRow]:
    rows = []
    for header, column in interactions.head(100).items():
        name, example = columns.our_name(str(header)), example_of(_plain_cells(column))
        is_read = name in ("user_id", "item_id", "timestamp", "split")
        kind, reason = (ROLE_NAMES[name], _BY_NAME) if is_read else ("ignore", "it has no role")
        rows.append(SchemaRow("interactions", str(header), name, kind, example, reason))
    return rows


def _plain_cells(column: pd.Series) -> list[Any]:
    """Python's own values, with None for a missing one and a list for any sequence."""
    cells = column.astype(object).where(column.notna(), None).tolist()
    kind = getattr(column.dtype, "numpy_dtype", column.dtype)
    if kind in (np.float16, np.float32):
        # 9.99 should not become 9.989999771118164.
        return [None if cell is None else float(str(kind.type(cell))) for cell in cells]
    return [
        list(cell) if isinstance(cell, tuple | np.ndarray) else cell
        for cell in (c.item() if isinstance(c, np.number | np.bool_) else c for c in cells)
    ]


def frame_interactions(
    interactions: pd.DataFrame, item_ids: set[str], columns: ColumnSettings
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
    user_ids, user_keys = _id_texts(rows.user_id)
    rows = rows.assign(user_id=user_ids, item_id=_id_texts(rows.item_id)[0], timestamp=times.rank())
    if len(unknown := rows.item_id[~rows.item_id.isin(item_ids)]):
        raise WhyrecError(
            f"interactions, row {unknown.index[0]}: items has no '{unknown.iloc[0]}'. Add it,"
            f" or drop the {len(unknown):,} such rows."
        )
    rows = rows.sort_values("timestamp", kind="stable")
    return rows.drop_duplicates(["user_id", "item_id"]), user_keys
