"""Sentences about an item's listing."""

from collections.abc import Mapping, Sequence
from math import isclose
from typing import Any

from whyrec.core import Edit, Explanation, day_of, describe, hours_as_cause
from whyrec.wording._phrases import Titles, listed, shortened, those
from whyrec.wording._sentences import place_after

# Labels under these headers say what an item is.
_KINDS_OF_THING = ("genre", "genres", "type", "types", "kind", "kinds")
_DIRECTIONS = {"latitude": ("south", "north"), "longitude": ("west", "east")}


def trait_clauses(causes: Sequence[str], edits: Sequence[Edit]) -> str:
    """As in `it is by Acme, and its listing says "Oak" and "Tray"`."""
    fields = {cause_of(edit): edit for edit in edits if edit.kind != "remove"}
    clauses = [_clause(fields[cause], cause) for cause in causes if cause in fields]
    # "It is a Comedy and a Romance".
    kinds = [clause for clause in clauses if clause.startswith(("it is a ", "it is an "))]
    if len(kinds) > 1:
        merged = f"it is {listed([clause.removeprefix('it is ') for clause in kinds])}"
        clauses = [merged, *(clause for clause in clauses if clause not in kinds)]
    if said := [f'"{cause}"' for cause in causes if cause not in fields]:
        clauses.append(f"its listing says {listed(shortened(said))}")
    return listed(clauses, ", and ")


def _clause(edit: Edit, cause: str) -> str:
    field, value = edit.field.replace("_", " "), edit.before or ""
    if edit.kind == "hours":
        return f"it is {cause}"
    if edit.kind == "number" and field in _DIRECTIONS:
        side = _DIRECTIONS[field][float(value) > float(edit.after or 0)]
        return f"it lies to the {side} ({field} {float(value):.3f})"
    if edit.kind == "number":
        own, typical = _rounded(float(value), float(edit.after or 0))
        return f"its {field} is {own} (typically {typical})"
    if edit.kind == "label" and field in _KINDS_OF_THING:
        return f"it is {'an' if value[0] in 'AEIOUaeiou' else 'a'} {value}"
    if edit.kind == "label":
        return f'it has "{value}" among its {field}'
    if field == "brand":
        return f"it is by {value}"
    return f'its {field} is "{value}"'


def _rounded(*numbers: float) -> list[str]:
    """To two decimals, or to as many more as keep three digits of each and tell them apart."""
    for decimals in range(2, 12):
        shown = [round(number, decimals) for number in numbers]
        is_near = all(isclose(a, b, rel_tol=0.005) for a, b in zip(shown, numbers, strict=True))
        if is_near and len(set(shown)) == len(numbers):
            return [f"{number:.12g}" for number in shown]
    return [repr(number) for number in numbers]


def cause_of(edit: Edit) -> str:
    """The word or value that an edit is about, as a person would name it."""
    value = edit.before or edit.after or ""
    match edit.kind:
        case "category":
            return f"{edit.field}: {edit.before or 'not stated'}"
        case "label":
            return f"{edit.field}: {edit.before or f'not {edit.after}'}"
        case "hours":
            return hours_as_cause(day_of(edit.field), edit.before, edit.after)
        case "number":
            return f"{edit.field}: {float(value):.12g}"
        case "aspect":
            return edit.field.removeprefix("aspect.")
    return value


def listing_changes(edits: Sequence[Edit], listing: Mapping[str, Any]) -> str:
    """As in `remove "Oak", "Tray"; price: 18 -> 12`."""
    words = [f'"{edit.before}"' for edit in edits if edit.kind == "remove"]
    phrases = [f"remove {', '.join(words)}"] if words else []
    return "; ".join([*phrases, *(describe(e, listing) for e in edits if e.kind != "remove")])


def traits_reason(result: Explanation, title_of: Titles) -> str:
    clauses, rank = trait_clauses(result.causes, result.edits), place_after(result, title_of)
    if not result.verified:
        return f"Not verified: {clauses}, but without {those(result.size)} the real item is {rank}."
    if result.recommended:
        return f"Because {clauses}: without {those(result.size)} it is {rank}."
    return f"It is held back because {clauses}: without {those(result.size)} it would be {rank}."


def other_traits(result: Explanation) -> list[str]:
    """Longer sets mostly differ by one trait, and would bury the answer."""
    others = zip(result.alternative_causes, result.alternatives, strict=True)
    return [f"Or because {trait_clauses(*one)}." for one in others if len(one[0]) < 3]
