"""The kind of an item column, from its header and its values, with the reason for it."""

import re
from collections.abc import Iterable
from datetime import date
from statistics import fmean
from typing import Any

import numpy as np
import regex

from whyrec.data._settings import Kind
from whyrec.data.cells._cells import any_number, cell_text, is_blank
from whyrec.data.cells._headers import (
    CODE_WORDS,
    GROUP_WORDS,
    IDENTIFIER_WORDS,
    LABEL_WORDS,
    MEASURE_WORDS,
    MONEY_WORDS,
    PROSE_WORDS,
    THING,
    header_words,
    is_saved_index,
    title_header,
)
from whyrec.data.cells._labels import as_list, label_separator, split_labels
from whyrec.data.cells._table import Column

TEXT_COLUMNS = ("title", "description", "text")
_LINK = re.compile(r"(?i)(https?://|www\.\S+/)\S+|\S+\.(jpe?g|png|gif|webp|svg|pdf|html?)$")
_DATE = re.compile(r"\d{4}-\d\d-\d\d\b.*|\d\d?[./-]\d\d?[./-]\d{4}\b.*")
# Where a script has no spaces, about two characters make a word.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|\p{Thai}{1,4}|\p{L}[\p{L}\p{M}'’-]*")


def word_count(texts: Iterable[str]) -> float:
    """The mean number of words. Numbers don't count."""
    return fmean([len(_WORD.findall(text[:1000])) for text in texts] or [0])


def infer_kind(header: str, values: list[Any]) -> tuple[Kind, str]:
    words, stated = header_words(header), [value for value in values if not is_blank(value)]
    if is_saved_index(header):
        return "ignore", "a saved row number"
    if not stated:
        return "ignore", "empty"
    if words[-1] in IDENTIFIER_WORDS:
        return "ignore", "an identifier or a link, by its header"
    lists = [entries for value in stated if (entries := as_list(value)) is not None]
    is_list = 2 * len(lists) > len(stated)
    entries = [entry for one in lists for entry in one] if is_list else stated
    texts = [cell_text(entry).strip() for entry in entries]
    if _most(isinstance(entry, dict | list | tuple) for entry in entries):
        return "ignore", "nested records"
    if _most(_LINK.match(text) for text in texts):
        return "ignore", "links"
    if is_list:
        if not entries or _most(isinstance(entry, float) for entry in entries):
            return "ignore", "lists of measurements" if entries else "empty"
        if words[-1] in PROSE_WORDS or word_count(texts) > 4:
            return "text", "lists of sentences"
        return "labels", "lists of values"
    if found := _number_kind(words, stated, texts):
        return found
    return _string_kind(header, stated, texts)


def _most(facts: Iterable[Any]) -> bool:
    return fmean([bool(fact) for fact in facts] or [0]) > 0.5


def _number_kind(words: list[str], stated: list[Any], texts: list[str]) -> tuple[Kind, str] | None:
    is_measure = not MEASURE_WORDS.isdisjoint(words) and words[-1] not in GROUP_WORDS | CODE_WORDS
    # "TOP 10" and "2 CUP" would be money too, so a currency's letters need cents or a header.
    numeric = [
        any_number(value) is not None
        and (is_measure or not re.fullmatch(r"(?i)[a-z]+ ?\d+|\d+ ?[a-z]+", text))
        for value, text in zip(stated, texts, strict=True)
    ]
    if is_measure and _most(numeric):
        return "number", "money" if MONEY_WORDS & set(words) else "a measure"
    if not all(numeric):
        return None
    if not all(text.removeprefix("-").removesuffix(".0").isdigit() for text in texts):
        return "number", "numbers"
    is_unique = len(set(texts)) == len(texts) > 1
    is_group = words[-1] in GROUP_WORDS or (words[-1] in CODE_WORDS and GROUP_WORDS & set(words))
    is_padded = any(re.match(r"0\d", text) for text in texts)
    if not is_group and min(map(len, texts)) >= 8 and len(set(texts)) > 0.8 * len(texts):
        return "ignore", "long numbers that tell items apart, as barcodes do"
    if not is_group and is_unique and (words[-1] in CODE_WORDS or (is_padded and len(texts) > 20)):
        return "ignore", "an identifier: each item has its own"
    if is_group or is_padded or words[-1] in CODE_WORDS:
        return "category", "codes: they name things, and measure nothing"
    return "number", "numbers"


def _string_kind(header: str, stated: list[Any], texts: list[str]) -> tuple[Kind, str]:
    words, distinct = header_words(header), list(dict.fromkeys(texts))
    length, variety = word_count(distinct), len(distinct) / len(texts)
    is_prose_header = words[-1] in PROSE_WORDS or re.fullmatch(THING, "".join(words))
    if title_header([header]) or (is_prose_header and length >= 2):
        return "text", "prose, by its header"
    if found := _labels_kind(words, distinct):
        return found
    is_group, is_unique = not GROUP_WORDS.isdisjoint(words), variety > 0.9 and len(texts) > 20
    are_dates = _most(isinstance(cell, date) or _DATE.fullmatch(str(cell)) for cell in stated)
    if are_dates and not is_group and (len(distinct) > 20 or variety == 1):
        return "ignore", "dates"
    # The more the values repeat, the longer they must be to count as prose.
    least = 2 if is_unique else 2.5 if variety > 0.5 else 6
    if words[-1] in GROUP_WORDS | LABEL_WORDS or (is_group and words[-1] == "name"):
        least = 12
    if length >= least and _most(" " in text or not text.isascii() for text in distinct):
        return "text", f"prose of about {length:.0f} words"
    is_key = words[-1] in CODE_WORDS and variety == 1 < len(texts)
    if not is_group and (is_key or (is_unique and _most(re.search(r"[\d@]", t) for t in distinct))):
        return "ignore", "an identifier: each item has its own"
    return "category", f"{len(distinct):,} distinct value{'s' * (len(distinct) > 1)}"


def _labels_kind(words: list[str], distinct: list[str]) -> tuple[Kind, str] | None:
    mark = label_separator(distinct).strip()
    cells = [split_labels(text, mark) for text in distinct]
    labels, sizes = {label for cell in cells for label in cell}, list(map(len, cells))
    if max(sizes) < 2 or word_count(labels) > 3:
        return None
    # "Portland, OR" and "Acme, Inc." are single values, so a comma needs more than a bar does.
    are_combined = len(labels) < len(cells) and len(set(sizes)) > 1
    is_usual = 5 * sum(size > 1 for size in sizes) > len(sizes)
    if words[-1] in LABEL_WORDS or are_combined or (mark != "," and is_usual):
        return "labels", f"{len(labels):,} labels, with '{mark}' between them"
    return None


def basic_kind(name: str, column: Column) -> Kind:
    """For an environment without a schema. Only in a delimited file can a string be a number."""
    if name.startswith(("__index_level_", "unnamed:_")):
        return "ignore"
    plain = re.compile(r"(?!0\d)[\d\s.,'’eE+−$€£¥-]+")
    is_numeric = np.array(
        [
            (not isinstance(value, str) or bool(column.table.separator and plain.fullmatch(value)))
            and any_number(value) is not None
            for value in column.values
        ],
        bool,
    )
    numeric, stated = (
        column.counts @ (is_numeric & ~column.is_blank),
        column.counts @ ~column.is_blank,
    )
    is_code = any(isinstance(v, str) and re.fullmatch(r"0\d+", v) for v in column.values)
    return "number" if 2 * numeric > stated and not is_code else "category"
