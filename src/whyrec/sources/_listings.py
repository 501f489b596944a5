"""Clean the items' text for the encoder, and keep what people see as it was written."""

import html
import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError, suggest
from whyrec.data import MAX_ITEM_WORDS, RawItems
from whyrec.text import clean_raw_text, clean_text, first_tag, visible_text

_ENTITY = re.compile(r"&#?\w{1,30};")
# Closing tags and line breaks are never meant as text, so they go without a warning.
_SURELY_MARKUP = re.compile(r"</[a-z]|<(?:br|p|li|img)\b", re.IGNORECASE)


def checked_text(text: Any, owner: str, drop_mixed_words: bool | None) -> str:
    """Cleaned within the limits. With None for `drop_mixed_words`, it stays as typed."""
    if not isinstance(text, str):
        return ""
    try:
        if len(text) > MAX_ITEM_WORDS and len(text.split()) > MAX_ITEM_WORDS:
            raise ValueError(f"it has more than the limit of {MAX_ITEM_WORDS:,} words")
        if drop_mixed_words is None:
            return visible_text(text)
        return clean_raw_text(text, drop_mixed_words)
    except ValueError as error:
        raise WhyrecError(f"{owner}: {error}. Shorten that text in the raw file.") from None


def clean_listings(
    items: RawItems, kept: set[str], drop_mixed_words: bool, as_typed: Collection[str] = ()
) -> pd.DataFrame:
    """Only text is cleaned. Where that changes a title, `shown_title` has it as written."""
    table = items.table[items.table.item_id.isin(kept)].sort_values("item_id")
    for name in set(as_typed) - set(table.columns):
        raise WhyrecError(f"cleaning.as_typed: no item column '{name}'. {suggest(name, table)}")
    ids = table.item_id.tolist()
    columns = {"item_id": _strings(ids)}
    for name in table.columns.drop("item_id"):
        kind = items.kinds.get(name)
        if kind == "number":
            numbers = pd.Series(table[name].tolist(), dtype="float64")
            columns[name] = numbers.where(np.isfinite(numbers))
            continue
        drop = drop_mixed_words if kind == "text" and name not in as_typed else None
        # Many items share a brand or a type, so each distinct value is cleaned once.
        texts = [value if isinstance(value, str) else "" for value in table[name].tolist()]
        owners = dict(zip(reversed(texts), reversed(ids), strict=True))
        cleaned: dict[str, str | None] = {}
        for text, item_id in owners.items():
            checked = checked_text(text, f"Item {item_id}, {name}", drop)
            cleaned[text] = checked if kind == "text" else _plain_value(checked)
        columns[name] = _strings([cleaned[text] for text in texts])
    title = next((name for name in ("shown_title", "title", "name") if name in columns), "")
    if title == "shown_title" or (items.kinds.get(title) == "text" and title not in as_typed):
        titles = [value if isinstance(value, str) else "" for value in table[title].tolist()]
        plain = {text: clean_text(text, False, drop_urls=False) for text in set(titles)}
        shown = [plain[text] for text in titles]
        if title == "shown_title" or shown != columns[title].tolist():
            columns["shown_title"] = _strings(shown)
    return pd.DataFrame(columns)


def _plain_value(text: str) -> str | None:
    """On one line, and with whole entities such as `&amp;` spelt out. Nothing is dropped."""
    # Feeds often escape a value that was escaped already.
    for _ in range(3):
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return " ".join(visible_text(text).split()) or None


def _strings(values: list[Any]) -> pd.Series:
    """Under pandas 2, the dtype would make "None" of a missing value."""
    column = pd.Series(values, dtype=object)
    return column.astype("str").where(column.notna())


def text_warnings(items: RawItems, listings: pd.DataFrame, as_typed: list[str]) -> Iterator[str]:
    fields = [name for name, kind in items.kinds.items() if kind == "text"]
    if fields and len(empty := listings.item_id[listings[fields].eq("").all(axis=1)]):
        yield (
            f"{len(empty):,} of {len(listings):,} items {'has' if len(empty) == 1 else 'have'} no"
            f" text, such as {empty.iloc[0]}. No word can explain those."
        )
    table = items.table[items.table.item_id.isin(listings.item_id)]
    tags = [
        (item_id, name, tag)
        for name in fields
        for item_id, text in zip(table.item_id.tolist(), table[name].tolist(), strict=True)
        if name not in as_typed and isinstance(text, str) and (tag := first_tag(text))
        if not _SURELY_MARKUP.search(text)
    ]
    if tags:
        item_id, name, tag = tags[0]
        yield (
            f"{len(tags):,} item text{'s' * (len(tags) > 1)} lost markup, such as {tag!r} in the"
            f" {name} of {item_id}. If it is no markup, set cleaning.as_typed={name}."
        )
