"""Outputs as kedro-viz shows them."""

import html
from typing import Any

import pyarrow.parquet as pq
from selectolax.lexbor import LexborHTMLParser

from whyrec.core import Edit
from whyrec.project import Stored

# Cells wrap, so a long one makes its whole row tall.
_LONGEST, _LONGEST_ANSWER = 80, 240
# The side panel is narrow.
_ANSWER = ["answer", "user_id", "item_id", "verified", "rank_before", "rank_after"]


def table_preview(stored: Stored, nrows: int, note: str | None) -> dict[str, Any]:
    """A `note` goes in a first column of its own, since a table preview has no caption."""
    file = pq.ParquetFile(stored.path)
    rows: list[dict[str, Any]] = next((batch.to_pylist() for batch in file.iter_batches(nrows)), [])
    columns, longest = file.schema_arrow.names, _LONGEST
    if stored.record["format"] == "explanations":
        columns, rows, longest = _ANSWER, list(map(_answer, rows)), _LONGEST_ANSWER
        if not rows and (why := stored.load().attrs.get("skipped")):
            columns, rows = ["Skipped"], [{"Skipped": why}]
    cells = [[_short(_text(row[name]), longest) for name in columns] for row in rows]
    if note:
        first, *others = cells or [[""] * len(columns)]
        columns, cells = ["Stale", *columns], [[note, *first], *(["", *row] for row in others)]
    return {"index": list(range(len(cells))), "columns": columns, "data": cells}


def table_size(stored: Stored) -> dict[str, int]:
    """In the form of kedro-viz's statistics. It is empty for what is not a whole table."""
    if stored.path.suffix != ".parquet" or not stored.is_whole():
        return {}
    file = pq.ParquetFile(stored.path)
    return {
        "rows": file.metadata.num_rows,
        "columns": len(file.schema_arrow),
        "file_size": stored.path.stat().st_size,
    }


def _answer(row: dict[str, Any]) -> dict[str, Any]:
    # Formats 1 and 2 stored no sentence.
    return row | {"answer": row.get("sentence") or _text(row["edits"]) or row["reason"]}


def _text(value: Any) -> str:
    if isinstance(value, list):
        nested = any(isinstance(inner, list) for inner in value)
        return (" | " if nested else "; ").join(dict.fromkeys(map(_text, value)))
    if isinstance(value, dict) and value.keys() == Edit.__dataclass_fields__.keys():
        return str(Edit(**value))
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def _short(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest] + "…"


def page_preview(page: str, note: str | None) -> str:
    """The scoreboard alone. kedro-viz drops styles and scripts, and reads the rest as Markdown."""
    tree = LexborHTMLParser(page)
    for node in tree.css("#verdict .swipe, #verdict .track"):
        node.decompose()
    for interval in tree.css("#verdict small"):
        interval.insert_before(" ")
    shown = ((tree.css_first("#verdict") or tree).html or "").replace(' colspan="2"', "")
    shown = f"<p><b>{html.escape(note)}</b></p>{shown}" if note else shown
    # Markdown would make each line's end a break, and leave_one_out an emphasis.
    return " ".join(shown.replace("_", " ").split())
