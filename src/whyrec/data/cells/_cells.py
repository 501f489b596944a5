"""What one cell holds, as people write it."""

import ast
import warnings
from decimal import Decimal
from functools import lru_cache
from typing import Any

import regex
from babel.numbers import is_currency, parse_decimal

MAX_NESTING = 64
BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}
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
        return value.strip().lower() in BLANKS
    return value is None or value != value


def cell_text(value: Any) -> str:
    """One missing number turns a column into floats, so 7.0 is "7"."""
    if isinstance(value, float):
        return "" if value != value else f"{value:.0f}" if value.is_integer() else str(value)
    return as_text(value)


def as_text(value: Any) -> str:
    """Text, with the entries of a list one a line."""
    if isinstance(value, list):
        return "\n".join(map(as_text, value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None else str(value)


def parse_literal(text: str) -> Any:
    """Parse a Python literal. Nothing in it is run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        raise ValueError(
            f"not a plain literal, or nested deeper than the limit of {MAX_NESTING}"
        ) from None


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
