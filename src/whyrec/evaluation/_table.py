"""Explanations as the rows of a Parquet file, and back."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from whyrec.causes import worded
from whyrec.core import Edit, Edits, Explanation, Influence, ValueTried
from whyrec.data import Items
from whyrec.wording import cause_of

_EDIT = pa.struct(
    [(name, pa.string()) for name in ("kind", "field", "before", "after")]
    + [("start", pa.int64()), ("end", pa.int64())]
)
_INFLUENCE = pa.struct(
    [("item_id", pa.string()), ("rank_without", pa.int64()), ("score_without", pa.float64())]
)
_FLAGS = ("found", "verified", "held_out", "found_on_stored", "whole_history", "all_tie")
_RANKS = ("rank_before", "rank_after", "nearest_rank")
_COUNTS = ("size", "top_k", "calls", "candidate_count", "tied_with")
_NAMES = ("causes", "sufficient", "holding_back", "held_back", "asides")
_TYPES = {
    **dict.fromkeys(_FLAGS, pa.bool_()),
    **dict.fromkeys((*_RANKS, *_COUNTS), pa.int64()),
    **dict.fromkeys(("score_before", "score_after", "margin_score", "seconds"), pa.float64()),
    **dict.fromkeys(_NAMES, pa.list_(pa.string())),
    **dict.fromkeys(("edits", "nearest"), pa.list_(_EDIT)),
    "alternative_causes": pa.list_(pa.list_(pa.string())),
    "alternatives": pa.list_(pa.list_(_EDIT)),
    "influences": pa.list_(_INFLUENCE),
    "other_values": pa.list_(
        pa.struct([("value", pa.string()), ("share", pa.float64()), ("rank", pa.int64())])
    ),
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
    """A table of an earlier format in today's columns. What it did not record is null."""
    if stored.column_names == SCHEMA.names:
        return stored
    rows = stored.to_pylist()
    for row in rows:
        own, *others = (
            [cause_of(edit) for edit in _edits(e)] for e in (row["edits"], *row["alternatives"])
        )
        added: dict[str, Any] = {
            name: [] for name in (*_NAMES, "influences", "nearest", "other_values")
        }
        added |= {"causes": own, "alternative_causes": others}
        row |= {name: value for name, value in added.items() if name not in row}
    return pa.Table.from_pylist(rows, SCHEMA)


def from_table(table: pd.DataFrame, items: Items) -> list[Explanation]:
    return [_from_row(row, items) for row in pa.Table.from_pandas(table, SCHEMA).to_pylist()]


def _from_row(row: Mapping[str, Any], items: Items) -> Explanation:
    edits, others = _edits(row["edits"]), tuple(map(_edits, row["alternatives"]))
    result = Explanation(
        **{
            **row,
            "edits": edits,
            "alternatives": others,
            "edited_item": json.loads(row["edited_item"] or "null"),
            "nearest": _edits(row["nearest"]),
            "other_values": tuple(ValueTried(**one) for one in row["other_values"]),
            **{name: tuple(row[name]) for name in _NAMES},
            "alternative_causes": tuple(map(tuple, row["alternative_causes"])),
            "influences": tuple(map(_influence, row["influences"])),
            "_listing": items.listing(items.position(row["item_id"])),
        }
    )
    said = worded(result, items, None)
    # Its own sentences were made with the user's events at hand. Formats 1 and 2 stored none.
    return (
        replace(said, sentence=result.sentence, asides=result.asides) if row["sentence"] else said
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
