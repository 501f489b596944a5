"""A caller's own DataFrames, read as the `tables` source reads files."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError, id_text
from whyrec.sources._source import RawItems
from whyrec.sources._tables import TEXT_COLUMNS, ColumnSettings, typed_items

# The last word of a header under which whole numbers name things, and measure nothing.
_CODE_WORDS = frozenset(
    "id code key no sku ean upc isbn gtin barcode zip zipcode postcode type kind class group"
    " category subcategory genre brand colour color department dept aisle store shop seller vendor"
    " supplier region country cluster segment".split()
)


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
    return ids.drop_duplicates().to_frame()


def frame_items(items: pd.DataFrame, columns: ColumnSettings) -> RawItems:
    """The rows stay in their order."""
    items = _renamed(items, "items", ["item_id"], columns)
    ids, _ = _id_texts(items.item_id)
    if len(repeated := ids[ids.duplicated()]):
        raise WhyrecError(f"items has '{repeated.iloc[0]}' twice. Keep one row an item.")
    cells = {name: _plain_cells(items[name]) for name in items.columns.drop("item_id")}
    rows = {
        item_id: (f"items, row {n}", {name: column[n] for name, column in cells.items()})
        for n, item_id in enumerate(ids)
    }
    return typed_items(rows, columns, None)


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


def with_codes(
    items: pd.DataFrame, columns: ColumnSettings, quantities: Collection[str]
) -> ColumnSettings:
    """`columns`, with each column of codes as a category, unless it has a kind already.

    A code is a pandas category, or a whole number under a header such as `brand_id`.
    """
    _renamed(items, "items", ["item_id"], columns)
    settled = {"item_id", *TEXT_COLUMNS, *quantities, *map(columns.our_name, columns.kinds)}
    codes = {}
    for header, column in items.items():
        if (name := columns.our_name(str(header))) in settled:
            continue
        words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", str(header))
        is_named = bool(words) and words[-1].lower() in _CODE_WORDS
        if isinstance(column.dtype, pd.CategoricalDtype) or (is_named and _is_whole(column)):
            codes[name] = "category"
    return columns.model_copy(update={"kinds": codes | columns.kinds})


def _is_whole(column: pd.Series) -> bool:
    return all(id_text(cell).lstrip("-").isdigit() for cell in column.dropna())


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
