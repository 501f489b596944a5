"""A caller's own DataFrames, read as the `tables` source reads files."""

from typing import Any

import pandas as pd

from whyrec.core import WhyrecError
from whyrec.sources._source import RawItems
from whyrec.sources._tables import ColumnSettings, typed_items


def _renamed(
    frame: pd.DataFrame, name: str, required: list[str], columns: ColumnSettings
) -> pd.DataFrame:
    frame = frame.rename(columns=lambda header: columns.our_name(str(header))).reset_index(
        drop=True
    )
    if frame.empty or frame.columns.has_duplicates:
        raise WhyrecError(f"{name} has no rows, or two columns of one name. Mend it.")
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


def frame_items(items: pd.DataFrame, columns: ColumnSettings) -> RawItems:
    """The rows stay in their order."""
    items = _renamed(items, "items", ["item_id"], columns)
    ids = items.item_id.astype(str)
    if len(repeated := ids[ids.duplicated()]):
        raise WhyrecError(f"items has '{repeated.iloc[0]}' twice. Keep one row an item.")
    cells = items.drop(columns="item_id").astype(object)
    records = cells.where(cells.notna(), None).to_dict("index")
    rows = {ids[n]: (f"items, row {n}", record) for n, record in records.items()}
    return typed_items(rows, columns, None)


def frame_interactions(
    interactions: pd.DataFrame, item_ids: set[str], columns: ColumnSettings
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Each user's first row of each item, and the caller's own id for each user."""
    rows = _renamed(interactions, "interactions", ["user_id", "item_id"], columns)
    times = rows.get("timestamp", rows.index.to_series())
    if times.isna().any() or times.dtype.kind not in "iufM":
        raise WhyrecError("interactions: timestamp should hold numbers or datetimes, on every row.")
    user_keys = {str(user): user for user in rows.user_id.drop_duplicates().tolist()}
    rows = rows.assign(
        user_id=rows.user_id.astype(str), item_id=rows.item_id.astype(str), timestamp=times.rank()
    )
    if len(unknown := rows.item_id[~rows.item_id.isin(item_ids)]):
        raise WhyrecError(
            f"interactions, row {unknown.index[0]}: items has no '{unknown.iloc[0]}'. Add it,"
            f" or drop the {len(unknown):,} such rows."
        )
    return rows.sort_values("timestamp").drop_duplicates(["user_id", "item_id"]), user_keys
