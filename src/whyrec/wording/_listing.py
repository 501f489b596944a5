"""Traits as a person would say them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from whyrec.wording._phrases import cause_of, listed, shortened

if TYPE_CHECKING:
    from whyrec.core import Edit

# Labels under these headers say what an item is.
_KINDS_OF_THING = ("genre", "genres", "type", "types", "kind", "kinds")
_DIRECTIONS = {"latitude": ("south", "north"), "longitude": ("west", "east")}


def trait_clauses(causes: Sequence[str], edits: Sequence["Edit"]) -> str:
    """As in `it is by Acme, and its listing says "Oak" and "Tray"`."""
    fields = {cause_of(edit, {}): edit for edit in edits if edit.kind != "remove"}
    clauses = [_clause(fields[cause], cause) for cause in causes if cause in fields]
    # "It is a Comedy and a Romance".
    kinds = [clause for clause in clauses if clause.startswith(("it is a ", "it is an "))]
    if len(kinds) > 1:
        merged = f"it is {listed([clause.removeprefix('it is ') for clause in kinds])}"
        clauses = [merged, *(clause for clause in clauses if clause not in kinds)]
    if said := [f'"{cause}"' for cause in causes if cause not in fields]:
        clauses.append(f"its listing says {listed(shortened(said))}")
    return listed(clauses, ", and ")


def _clause(edit: "Edit", cause: str) -> str:
    field, value = edit.field.replace("_", " "), edit.before or ""
    if edit.kind == "hours":
        return f"it is {cause}"
    if edit.kind == "number" and field in _DIRECTIONS:
        side = _DIRECTIONS[field][float(value) > float(edit.after or 0)]
        return f"it lies to the {side} ({field} {float(value):.3f})"
    if edit.kind == "number":
        return f"its {field} is {float(value):.12g} (typically {float(edit.after or 0):.12g})"
    if edit.kind == "label" and field in _KINDS_OF_THING:
        return f"it is {'an' if value[0] in 'AEIOUaeiou' else 'a'} {value}"
    if edit.kind == "label":
        return f'it has "{value}" among its {field}'
    if field == "brand":
        return f"it is by {value}"
    return f'its {field} is "{value}"'
