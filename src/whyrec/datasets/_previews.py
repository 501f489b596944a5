"""Outputs as kedro-viz shows them."""

from typing import Any

import pyarrow.parquet as pq
from selectolax.lexbor import LexborHTMLParser

from whyrec.core import Edit
from whyrec.project import Stored

# Cells wrap, so a long one makes its whole row tall.
_LONGEST = 80
# The side panel shows only the first few columns.
_FIRST = ("user_id", "item_id", "causes", "edits", "verified", "rank_before", "rank_after")


def table_preview(stored: Stored, nrows: int) -> dict[str, Any]:
    file = pq.ParquetFile(stored.path)
    rows: list[dict[str, Any]] = next((batch.to_pylist() for batch in file.iter_batches(nrows)), [])
    columns = file.schema_arrow.names
    if stored.record["format"] == "explanations":
        if not rows and (why := stored.load().attrs.get("skipped")):
            return {"index": [0], "columns": ["Skipped"], "data": [[why]]}
        columns = list(dict.fromkeys([*(name for name in _FIRST if name in columns), *columns]))
    cells = [[_short(_text(row[name])) for name in columns] for row in rows]
    return {"index": list(range(len(rows))), "columns": columns, "data": cells}


def _text(value: Any) -> str:
    if isinstance(value, list):
        nested = any(isinstance(inner, list) for inner in value)
        return (" | " if nested else "; ").join(dict.fromkeys(map(_text, value)))
    if isinstance(value, dict) and value.keys() == Edit.__dataclass_fields__.keys():
        return str(Edit(**value))
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "…"


def page_preview(page: str) -> str:
    """The scoreboard alone. kedro-viz drops styles and scripts, and reads the rest as Markdown."""
    tree = LexborHTMLParser(page)
    for node in tree.css("#verdict .swipe, #verdict .track"):
        node.decompose()
    for interval in tree.css("#verdict small"):
        interval.insert_before(" ")
    shown = ((tree.css_first("#verdict") or tree).html or "").replace(' colspan="2"', "")
    # Markdown would make each line's end a break, and leave_one_out an emphasis.
    return " ".join(shown.replace("_", " ").split())
