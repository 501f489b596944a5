"""Cells as people write them. A number that could mean two things is never guessed."""

from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Any

import regex
from babel.numbers import is_currency, parse_decimal

from whyrec.core import WhyrecError
from whyrec.sources._files import as_id, as_text

# Where a cell stands, and its value.
Cell = tuple[str, Any]

DECIMAL_MARKS = {"point": ".", "comma": ","}
_BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}
_CURRENCY = (
    r"(?:(?:[A-Z]{1,2} ?)?\p{Sc}|zł|kr\.?|Kč|Ft|lei|Rs\.?|руб\.?|[円元원]|(?P<code>[A-Za-z]{3}))"
)
_AMOUNT = regex.compile(
    rf"(?P<sign>[+-]?){_CURRENCY}?\s*(?P<digits>[+-]?[.,]?\d(?:[\d.,eE+'’\s-]*\d)?)\s*{_CURRENCY}?"
)
_TYPESET = str.maketrans("−－．，０１２３４５６７８９", "--.,0123456789")
_OTHER_GROUP_MARK = regex.compile(r"['’\s]")


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return value.strip().lower() in _BLANKS
    return value is None or value != value


def cell_text(value: Any) -> str:
    """One missing number turns a column into floats, so 7.0 is "7"."""
    if isinstance(value, float):
        return "" if value != value else f"{value:.0f}" if value.is_integer() else str(value)
    return as_text(value)


def cell_id(value: Any) -> str | None:
    return as_id(cell_text(value) if isinstance(value, float | bytes) else value)


def loose_id(item_id: str) -> str:
    """What is left of an id whatever a spreadsheet did to it."""
    return item_id.lower().removesuffix(".0").lstrip("0")


def to_number(value: Any, decimal: str) -> float | None:
    if isinstance(value, str):
        return float(value) if value.isdecimal() else _parse_number(value, decimal)
    is_number = isinstance(value, int | float | Decimal) and not isinstance(value, bool)
    return float(Decimal(value)) if is_number else None


def any_number(value: Any) -> float | None:
    """With a decimal point, or failing that a decimal comma."""
    number = to_number(value, ".")
    return to_number(value, ",") if number is None else number


@lru_cache(maxsize=65_536)
def _parse_number(text: str, decimal: str) -> float | None:
    amount = len(text) < 100 and _AMOUNT.fullmatch(text.translate(_TYPESET).strip())
    if not amount or not all(is_currency(code.upper()) for code in amount.captures("code")):
        return None
    locale, group = ("en", ",") if decimal == "." else ("de", ".")
    digits = _OTHER_GROUP_MARK.sub(group, amount["sign"] + amount["digits"]).removeprefix("+")
    try:
        return float(parse_decimal(digits, locale, strict=True))
    except (ValueError, ArithmeticError):
        return None


def decimal_mark(cells: Iterable[Cell], name: str, separator: str | None) -> str | None:
    """The mark that a column's own values show, if any. `1,234` alone shows neither."""
    shown: dict[str, Cell] = {}
    doubtful = None
    for place, value in cells:
        if isinstance(value, str) and ("." in value or "," in value):
            point, comma = to_number(value, "."), to_number(value, ",")
            if (point is None) != (comma is None):
                shown.setdefault("." if comma is None else ",", (place, value))
            elif point != comma and ("," in value or separator == ";"):
                doubtful = doubtful or (place, value)
    if len(shown) == 2:
        (place, value), (other, _) = shown[","], shown["."]
        raise WhyrecError(
            f"{place}: {name} is {value!r}, but has a decimal point at {other}. Use one mark."
        )
    if doubtful and not shown:
        raise WhyrecError(
            f"{doubtful[0]}: {name} {doubtful[1]!r} could hold a decimal or a thousands mark."
            " Set columns.decimal to point or comma."
        )
    return next(iter(shown), None)
