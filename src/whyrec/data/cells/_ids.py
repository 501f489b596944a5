"""A column of ids, and the ways in which exports damage one."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError
from whyrec.data.cells._cells import BLANKS, any_number, cell_text
from whyrec.data.cells._table import Column

_SCIENTIFIC = re.compile(r"\d(?:[.,](\d+))?[eE]\+(\d\d)")
_NOBODY = re.compile(
    r"(?i)\W*(guest|anon(ymous)?|unknown|unregistered|undefined|missing|not.?set|walk.?in)"
    r"(.?(user|customer|checkout))?(@.*|\W*)|0{8}(-0+)+"
)


def read_ids(column: Column, missing: Collection[str] = ()) -> pd.Categorical:
    """Ids stay as written, but `100.0` is `100` in a column that spells some id both ways."""
    ids = [text.strip() for text in column.texts.tolist()]
    ids = ["" if text in missing or text.removesuffix(".0") in missing else text for text in ids]
    is_wrong = np.array([not text.isprintable() for text in ids], bool)
    if column.is_mixed:
        is_wrong |= np.array([isinstance(value, dict | list) for value in column.values], bool)
    column.refuse(is_wrong, lambda text: f"{text!r} is not an id")
    if problem := rounding_of(column, ids):
        raise WhyrecError(problem)
    if two_spellings(ids):
        ids = [re.sub(r"^(-?\d+)\.0+$", r"\1", text) for text in ids]
    return column.categorical("" if wrong else i for i, wrong in zip(ids, is_wrong, strict=True))


def two_spellings(ids: list[str]) -> str | None:
    """An id such as `100.0` beside `100`, as two exports of one column leave them."""
    floats = [text for text in ids if text.endswith((".0", ".00"))]
    whole = {text for text in ids if text.removeprefix("-").isdigit()} if floats else set()
    return next((text for text in floats if text.rpartition(".")[0] in whole), None)


def rounding_of(column: Column, ids: list[str]) -> str | None:
    """Says so if some of the distinct `ids` have lost their last digits."""
    for n, text in enumerate(ids):
        if "+" in text and (match := _SCIENTIFIC.fullmatch(text)):
            decimals, exponent = len(match[1] or ""), int(match[2])
            # R writes 100000 as 1e+05, which loses nothing.
            if decimals < exponent and (exponent > 9 or "E" in text):
                return _rounded(column, n, f"'{text}' was rounded by a spreadsheet")
        # A float holds every whole number only up to 16 digits.
        elif len(text) > 15 and _is_large_float(column.values[n]):
            return _rounded(column, n, f"{column.values[n]!r} was rounded, being saved as a float")
    return None


def _is_large_float(value: Any) -> bool:
    return isinstance(value, float) and abs(value) > 2**53


def _rounded(column: Column, value: int, how: str) -> str:
    return (
        f"{column.place(value)}: the {column.header} {how}, so different ids have become one."
        " Export it again from its source, with that column as text."
    )


def loose_id(item_id: str) -> str:
    """What is left of an id whatever a spreadsheet did to it."""
    return item_id.lower().removesuffix(".0").lstrip("0")


def lines_by_id(column: Column) -> Counter[str]:
    lines: Counter[str] = Counter()
    for text, count in zip(column.texts.tolist(), column.counts.tolist(), strict=True):
        lines[text.strip().removesuffix(".0")] += count
    del lines[""]
    return lines


def is_empty(column: Column) -> bool:
    """Whether it holds only blanks and placeholders. A few lines may well be all of user 0."""
    stated = [cell_text(value).strip().removesuffix(".0") for value in column.stated(4)]
    nobody = ("0", "-1") if len(column.cells) >= 20 else ()
    return len(stated) < 4 and all(text in nobody or _NOBODY.fullmatch(text) for text in stated)


def placeholders(lines: Counter[str]) -> list[str]:
    """The ids that plainly stand for nobody, given each id's lines."""
    words = {text for text in lines if _NOBODY.fullmatch(text)}
    blanks = {text for text in lines if text.lower() in BLANKS}
    suspects = words | blanks | {text for text in lines if re.fullmatch("0+|-1|-?9{4,}", text)}
    others = [text for text in lines if text not in suspects] if suspects else []
    if len(others) < 5:
        return sorted(words if others or len(lines) > 1 else words | blanks)
    numbers = [number for text in others if (number := any_number(text)) is not None]
    is_numbered = len(numbers) == len(others)
    is_coded = len(others) >= 20 and all(re.search(r"[\d@]", text) for text in others)
    # Ids that count from 0 come about as close to it as to each other.
    is_from_zero = bool(numbers) and min(numbers) <= 10 * max(1, np.ptp(numbers) / len(numbers))
    too_many = max(10, 3 * max(lines[text] for text in others))

    def is_plain(text: str) -> bool:
        if text in words or lines[text] > too_many:
            return True
        if text.startswith("-") and text not in blanks:
            return min(numbers, default=0) >= 0
        is_stray_zero = text.startswith("0") and not is_from_zero
        return (is_numbered or is_coded) and (text in blanks or is_stray_zero)

    return sorted(filter(is_plain, suspects))


def list_mark(column: Column, listed: Collection[str] = ()) -> str | None:
    """What stands between the ids of a column whose cells plainly hold several.

    Its parts are then among the `listed` ids. Or they change places from cell to cell, as those of
    "shirt|red|M" do not.
    """
    cells = [cell for cell in column.stated(2000) if isinstance(cell, str)]
    for mark in "|;,\n\t +":
        lists = [[part.strip() for part in c.split(mark)] for c in cells if mark in c.strip()]
        places = defaultdict(set)
        for parts in lists:
            for place, part in enumerate(parts):
                places[part].add(place)
        if listed:
            is_unlisted = 2 * sum(cell not in listed for cell in cells if mark in cell) > len(lists)
            if is_unlisted and 2 * sum(part in listed for part in places) > len(places):
                return mark
            continue
        # Spaces also stand between the words of a name.
        are_ids = mark != " " or all(re.search(r"\d", part) for part in places)
        if are_ids and 3 * sum(len(own) > 1 for own in places.values()) > len(places):
            return mark
    return None
