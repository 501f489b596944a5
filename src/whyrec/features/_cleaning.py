"""From a source to cleaned tables, counting every row that is dropped."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import Field

from whyrec.core import WhyrecError
from whyrec.features._text import clean_text
from whyrec.runtime import Settings
from whyrec.sources import Interaction, Mention, RawItems, Source, Tally, Tip, read_aspect_lines

MAX_ITEM_WORDS = 200_000

_INTERACTIONS = pa.schema(
    [
        ("user_id", pa.string()),
        ("item_id", pa.string()),
        ("timestamp", pa.float64()),
        ("rating", pa.float64()),
        ("text", pa.string()),
        ("split", pa.string()),
    ]
)


class CleaningSettings(Settings):
    min_user_rows: int = Field(5, ge=1)
    min_item_rows: int = Field(10, ge=1)
    until_stable: bool = False
    drop_mixed_words: bool = True
    skip_broken_lines: bool = False


@dataclass
class CleanedCorpus:
    interactions: pa.RecordBatchReader
    short_histories: pd.DataFrame
    listings: pd.DataFrame
    tips: pd.DataFrame
    mentions: pd.DataFrame
    schema: dict[str, Any]
    report: dict[str, Any]


def clean_corpus(source: Source, settings: CleaningSettings) -> CleanedCorpus:
    """Filter on ids alone, then read the kept rows again, so review text is never all in memory."""
    tally = Tally()
    rows = _read_ids(source, tally)
    total = len(rows)

    def drop(unwanted: pd.Series, reason: str) -> pd.DataFrame:
        tally.drop("interactions", reason, unwanted.sum())
        return rows[~unwanted]

    rows = drop(rows.user_id.isna() | rows.item_id.isna(), "no user or item id")
    rows = drop(~rows.timestamp.between(0, 1e11), "missing or impossible time")
    rows = rows.sort_values("timestamp", kind="stable")
    rows = drop(rows.duplicated(["user_id", "item_id"]), "repeated user and item")
    items = source.items(set(rows.item_id.unique()), tally)
    rows = listed = drop(~rows.item_id.isin(items.table.item_id), "item has no metadata")
    while True:
        few_user = rows.groupby("user_id").timestamp.transform("size") < settings.min_user_rows
        few_item = rows.groupby("item_id").timestamp.transform("size") < settings.min_item_rows
        tally.drop("interactions", "user has too few rows", few_user.sum())
        tally.drop("interactions", "item has too few rows", (few_item & ~few_user).sum())
        rows = rows[~(few_user | few_item)]
        if not settings.until_stable or not (few_user | few_item).any():
            break
    if rows.empty:
        raise WhyrecError(_nothing_left(source, tally, settings))

    kept_items = set(rows.item_id.unique())
    tally.drop("items", "too few interactions", len(items.table) - len(kept_items))
    short = listed[listed.item_id.isin(kept_items) & ~listed.user_id.isin(rows.user_id.unique())]
    kept = np.zeros(total, dtype=bool)
    kept[rows.index] = True
    batches = _kept_batches(source, kept, settings)
    return CleanedCorpus(
        interactions=pa.RecordBatchReader.from_batches(_INTERACTIONS, batches),
        short_histories=short.astype({"user_id": "str", "item_id": "str"}),
        listings=clean_listings(items, kept_items, settings.drop_mixed_words),
        tips=_clean_tips(source, kept_items, tally, settings),
        mentions=_kept_mentions(source, rows, tally),
        schema={
            "fields": items.kinds,
            "optional": items.optional,
            "drop_mixed_words": settings.drop_mixed_words,
            "planted": source.planted(),
        },
        report={"users": rows.user_id.nunique(), **tally.report()},
    )


def _read_ids(source: Source, tally: Tally) -> pd.DataFrame:
    users: dict[str, int] = {}
    items: dict[str, int] = {}
    user_codes, item_codes, times = array("i"), array("i"), array("d")
    for user, item, time, *_ in source.interactions(tally):
        user_codes.append(-1 if user is None else users.setdefault(user, len(users)))
        item_codes.append(-1 if item is None else items.setdefault(item, len(items)))
        times.append(np.nan if time is None else time)
    return pd.DataFrame(
        {
            "user_id": pd.Categorical.from_codes(np.asarray(user_codes), list(users)),
            "item_id": pd.Categorical.from_codes(np.asarray(item_codes), list(items)),
            "timestamp": np.asarray(times),
        }
    )


def _nothing_left(source: Source, tally: Tally, settings: CleaningSettings) -> str:
    reasons = ", ".join(f"{n:,} {why}" for why, n in tally.dropped["interactions"].items())
    if not reasons:
        return f"{source.folder} holds no interactions. Check that its files have rows."
    if "too few" in reasons:
        fix = (
            f"Lower cleaning.min_user_rows (now {settings.min_user_rows}) or"
            f" cleaning.min_item_rows (now {settings.min_item_rows})."
        )
    else:
        fix = "Check that the files have rows and use the same item ids."
    read = tally.read["interactions"]
    return f"None of the {read:,} interactions in {source.folder} is left ({reasons}). {fix}"


def _clean(text: Any, owner: str, drop_mixed_words: bool) -> str:
    if not isinstance(text, str):
        return ""
    try:
        if len(text) > MAX_ITEM_WORDS and len(text.split()) > MAX_ITEM_WORDS:
            raise ValueError(f"it has more than the limit of {MAX_ITEM_WORDS:,} words")
        return clean_text(text, drop_mixed_words)
    except ValueError as error:
        raise WhyrecError(f"{owner}: {error}. Shorten that text in the raw file.") from None


def _kept_batches(
    source: Source, kept: np.ndarray, settings: CleaningSettings
) -> Iterator[pa.RecordBatch]:
    rows: Iterator[Interaction] = compress(source.interactions(Tally()), kept)
    while chunk := list(islice(rows, 20_000)):
        columns = dict(zip(Interaction._fields, zip(*chunk, strict=True), strict=True))
        columns["text"] = tuple(
            _clean(row.text, f"{row.user_id}'s review of {row.item_id}", settings.drop_mixed_words)
            for row in chunk
        )
        yield pa.RecordBatch.from_pydict(columns, _INTERACTIONS)


def clean_listings(items: RawItems, kept: set[str], drop_mixed_words: bool) -> pd.DataFrame:
    table = items.table[items.table.item_id.isin(kept)].sort_values("item_id")
    columns = {"item_id": pd.Series(list(table.item_id), dtype="str")}
    for name in table.columns.drop("item_id"):
        kind = items.kinds.get(name)
        if kind == "number":
            numbers = pd.Series(list(table[name]), dtype="float64")
            columns[name] = numbers.where(np.isfinite(numbers))
            continue
        cleaned: list[Any] = [
            _clean(value, f"Item {item_id}, {name}", drop_mixed_words and kind == "text")
            for item_id, value in zip(table.item_id, table[name], strict=True)
        ]
        if kind != "text":
            cleaned = [value.replace("\n", " ") or None for value in cleaned]
        columns[name] = pd.Series(cleaned, dtype="str")
    return pd.DataFrame(columns)


def _clean_tips(
    source: Source, kept_items: set[str], tally: Tally, settings: CleaningSettings
) -> pd.DataFrame:
    tips = []
    for user, item, raw in source.tips(tally):
        if item not in kept_items:
            tally.drop("tips", "item not kept")
        elif text := _clean(raw, f"{user}'s tip on {item}", settings.drop_mixed_words):
            tips.append(Tip(user, item, text.replace("\n", " ")))
        else:
            tally.drop("tips", "no text")
    return pd.DataFrame(tips, columns=Tip._fields).astype("str")


def _kept_mentions(source: Source, rows: pd.DataFrame, tally: Tally) -> pd.DataFrame:
    mentions: list[Mention] = []
    if lines := list(read_aspect_lines(source, tally)):
        pairs = set(zip(rows.user_id, rows.item_id, strict=True))
        kept = [line for line in lines if line[0][:2] in pairs]
        tally.drop("aspects", "interaction not kept", len(lines) - len(kept))
        mentions = [mention for line in kept for mention in line]
    return mention_table(mentions)


def mention_table(mentions: list[Mention]) -> pd.DataFrame:
    types = dict.fromkeys(Mention._fields, "str") | {"polarity": "float64"}
    return pd.DataFrame(mentions, columns=Mention._fields).astype(types)
