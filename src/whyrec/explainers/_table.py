"""Explanations as the rows of a Parquet file, and back."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

import pandas as pd
import pyarrow as pa

from whyrec.core import Edit, Edits, Explanation, Influence, cause_of, history_ids
from whyrec.features import Items

_EDIT = pa.struct(
    [(name, pa.string()) for name in ("kind", "field", "before", "after")]
    + [("start", pa.int64()), ("end", pa.int64())]
)
_INFLUENCE = pa.struct(
    [("item_id", pa.string()), ("rank_without", pa.int64()), ("score_without", pa.float64())]
)
_WHOLE = ("size", "rank_before", "rank_after", "top_k", "calls", "candidate_count")
_TYPES = {
    **dict.fromkeys(("found", "verified", "held_out", "found_on_stored"), pa.bool_()),
    **dict.fromkeys(_WHOLE, pa.int64()),
    **dict.fromkeys(("score_before", "score_after", "margin_score", "seconds"), pa.float64()),
    **dict.fromkeys(("causes", "sufficient"), pa.list_(pa.string())),
    "alternative_causes": pa.list_(pa.list_(pa.string())),
    "edits": pa.list_(_EDIT),
    "alternatives": pa.list_(pa.list_(_EDIT)),
    "influences": pa.list_(_INFLUENCE),
}
SCHEMA = pa.schema(
    (f.name, _TYPES.get(f.name, pa.string())) for f in fields(Explanation) if f.name[0] != "_"
)


def to_row(explanation: Explanation) -> dict[str, Any]:
    row = explanation.to_dict()
    if row["edited_item"] is not None:
        row["edited_item"] = json.dumps(row["edited_item"], ensure_ascii=False, default=str)
    # Parquet, unlike JSON, can hold the -inf of a masked item.
    scores = ("score_before", "score_after", "margin_score")
    return row | {name: getattr(explanation, name) for name in scores}


def to_table(rows: list[dict[str, Any]], notes: dict[str, Any]) -> pd.DataFrame:
    """`notes` are about the whole table: its settings, its stability, or why it is empty."""
    table = pa.Table.from_pylist(rows, SCHEMA).to_pandas(types_mapper=pd.ArrowDtype)
    table.attrs = notes
    return table


def to_plain_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """As `pd.read_parquet` would give the stored table."""
    return pa.Table.from_pylist(rows, SCHEMA).to_pandas()


def with_added_columns(stored: pa.Table) -> pa.Table:
    """A table of format 1 in today's columns. What it did not record is null."""
    if stored.column_names == SCHEMA.names:
        return stored
    rows = stored.to_pylist()
    for row in rows:
        own, *others = (
            [cause_of(edit, {}) for edit in _edits(e)] for e in (row["edits"], *row["alternatives"])
        )
        added = {"causes": own, "alternative_causes": others, "sufficient": [], "influences": []}
        row |= {name: value for name, value in added.items() if name not in row}
    return pa.Table.from_pylist(rows, SCHEMA)


def from_table(table: pd.DataFrame, items: Items) -> list[Explanation]:
    return [_from_row(row, items) for row in pa.Table.from_pandas(table, SCHEMA).to_pylist()]


def _from_row(row: Mapping[str, Any], items: Items) -> Explanation:
    edits, others = _edits(row["edits"]), tuple(map(_edits, row["alternatives"]))
    named = [item_id for one in (edits, *others) for item_id in history_ids(one)]
    return Explanation(
        **{
            **row,
            "edits": edits,
            "alternatives": others,
            "edited_item": json.loads(row["edited_item"] or "null"),
            "causes": tuple(row["causes"]),
            "alternative_causes": tuple(map(tuple, row["alternative_causes"])),
            "sufficient": tuple(row["sufficient"]),
            "influences": tuple(map(_influence, row["influences"])),
            "_listing": items.listing(items.position(row["item_id"])),
            "_titles": items.titles([row["item_id"], *named, *row["sufficient"]]),
        }
    )


def _edits(stored: Iterable[Mapping[str, Any]]) -> Edits:
    return tuple(Edit(**edit) for edit in stored)


def _influence(stored: Mapping[str, Any]) -> Influence:
    score = stored["score_without"]
    return Influence(
        stored["item_id"], stored["rank_without"], -math.inf if score is None else score
    )


def by_explainer(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """A table for each explainer, with its own notes. The table `custom` may hold several."""
    result = {}
    for name, table in tables.items():
        for own, notes in table.attrs.get("explainers", {name: table.attrs}).items():
            result[own] = table[table.method == own].reset_index(drop=True)
            result[own].attrs = notes
    return result
