"""Sentences about a column of the profile or the context."""

import calendar
import math
import re

from whyrec.core import Edit, Edits, Explanation
from whyrec.wording._phrases import Titles, listed
from whyrec.wording._sentences import place_after


def _value(column: str, value: str | None) -> str:
    if value is None:
        return "not stated"
    if column.lower() == "month" and value in map(str, range(1, 13)):
        return calendar.month_name[int(value)]
    return value if re.fullmatch(r"-?[\d.]+", value) else f'"{value}"'


def _column(edit: Edit) -> str:
    owner = "their" if edit.kind == "profile" else "the"
    return f"{owner} {edit.field.replace('_', ' ')}"


def value_clauses(edits: Edits) -> tuple[str, str]:
    """As in `their country is "France"`, and `with "Spain" instead`."""
    facts = [f"{_column(edit)} is {_value(edit.field, edit.before)}" for edit in edits]
    tried = listed([_value(edit.field, edit.after) for edit in edits])
    return listed(facts), f"with {tried} instead"


def values_reason(result: Explanation, title_of: Titles) -> str:
    then = place_after(result, title_of)
    if not result.recommended:
        supposed = (f"{_column(e)} were {_value(e.field, e.after)}" for e in result.edits)
        own = listed([_value(edit.field, edit.before) for edit in result.edits])
        return f"It would be {then} if {listed(list(supposed))}, instead of {own}."
    facts, tried = value_clauses(result.edits)
    return f"Because {facts}: {tried} it is {then}{_other_values(result)}."


def _other_values(result: Explanation) -> str:
    count = len(result.other_values)
    if count < 2 or result.over:
        return ""
    leaving = [one.share for one in result.other_values if (one.rank or math.inf) > result.top_k]
    every = "both" if count == 2 else f"all {count}"
    some = every if len(leaving) == count else f"{len(leaving)} of the {count}"
    said = f", and it leaves the top {result.top_k} with {some} other values tried"
    # A few common values may outweigh many rare ones.
    return (
        said if 2 * len(leaving) > count else f"{said}, which are {sum(leaving):.0%} of the cases"
    )
