"""A schema as people read it: a row for each column, with an example and a reason."""

from typing import Any, NamedTuple

from whyrec.sources._cells import cell_text, is_blank
from whyrec.sources._item_table import by_our_name
from whyrec.sources._kinds import TEXT_COLUMNS, infer_kind
from whyrec.sources._settings import ColumnSettings, Kind


class SchemaRow(NamedTuple):
    """`kind` is an item column's kind, or else the role of the column."""

    table: str
    column: str
    name: str
    kind: str
    example: str
    reason: str


def example_of(values: list[Any]) -> str:
    first = next((value for value in values if not is_blank(value)), None)
    text = " ".join((str(first) if isinstance(first, list) else cell_text(first))[:200].split())
    text = "".join(filter(str.isprintable, text))
    return text if len(text) <= 28 else text[:27] + "…"


def item_kinds(cells: dict[str, list[Any]], columns: ColumnSettings) -> dict[str, tuple[Kind, str]]:
    """The kind of each header's `cells` and the reason, for `init` and `from_frames` alike."""
    names = {header: columns.our_name(header) for header in cells}
    asked = by_our_name(columns.kinds, columns, set(names.values()))
    kinds: dict[str, tuple[Kind, str]] = {}
    for header, name in names.items():
        if name in asked:
            kinds[header] = asked[name], "you set its kind"
        elif name in TEXT_COLUMNS:
            kinds[header] = "text", "what people see" if name == "title" else "prose, by its header"
        else:
            kinds[header] = infer_kind(header, cells[header])
    return kinds
