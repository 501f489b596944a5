"""From a source to cleaned tables, counting every row that is dropped."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, islice
from typing import Annotated, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import BeforeValidator, Field

from whyrec.core import WhyrecError
from whyrec.features._listings import checked_text, clean_listings, text_warnings
from whyrec.runtime import Settings, added
from whyrec.sources import Interaction, Mention, Source, Tally, Tip, read_aspect_lines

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
    at_least: dict[str, float] = added({})
    # --params cannot hold a comma, so one value may stand for a list.
    as_typed: Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = (
        added([])
    )

    @property
    def for_edits(self) -> bool | None:
        """`drop_mixed_words` for edited text. None leaves it uncleaned, as typed text must be."""
        return None if self.as_typed else self.drop_mixed_words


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
    rows, measures = _read_ids(source, tally, list(settings.at_least))
    total = len(rows)

    def drop(unwanted: pd.Series | np.ndarray, reason: str) -> pd.DataFrame:
        tally.drop("interactions", reason, unwanted.sum())
        return rows[~unwanted]

    rows = drop(rows.user_id.isna() | rows.item_id.isna(), "no user or item id")
    for (name, least), values in zip(settings.at_least.items(), measures, strict=True):
        rows = drop(np.isnan(values[rows.index]), f"no {name}")
        rows = drop(values[rows.index] < least, f"{name} below {least:g}")
    rows = drop(~rows.timestamp.between(0, 1e11), "missing or impossible time")
    rows = rows.sort_values("timestamp", kind="stable")
    rows = drop(rows.duplicated(["user_id", "item_id"]), "repeated user and item")
    items = source.items(set(rows.item_id.unique()), tally)
    rows = listed = drop(~rows.item_id.isin(items.table.item_id), "item has no metadata")
    while True:
        few_user = _row_counts(rows, "user_id") < settings.min_user_rows
        few_item = _row_counts(rows, "item_id") < settings.min_item_rows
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
    as_typed = [n if n in items.table else source.field_name(n) for n in settings.as_typed]
    listings = clean_listings(items, kept_items, settings.drop_mixed_words, as_typed)
    tips = _clean_tips(source, kept_items, tally, settings)
    mentions = _kept_mentions(source, rows, tally)
    # Where there are tips, they are the items' text, and are joined to the listings later.
    warnings = [] if "tips" in tally.read else list(text_warnings(items, listings, as_typed))
    warnings = [*tally.warnings.values(), *warnings]
    return CleanedCorpus(
        interactions=pa.RecordBatchReader.from_batches(_INTERACTIONS, batches),
        short_histories=short.astype({"user_id": "str", "item_id": "str"}),
        listings=listings,
        tips=tips,
        mentions=mentions,
        schema={
            "fields": items.kinds,
            "optional": items.optional,
            "drop_mixed_words": settings.for_edits,
            "planted": source.planted(),
        },
        report={"users": rows.user_id.nunique(), **tally.report()}
        | ({"warnings": warnings} if warnings else {}),
    )


def _row_counts(rows: pd.DataFrame, column: str) -> pd.Series:
    return rows.groupby(column, observed=True).timestamp.transform("size")


def _read_ids(source: Source, tally: Tally, measured: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
    """Each row's ids and time, and an array with a row for each of the `measured` columns."""
    users: dict[str, int] = {}
    items: dict[str, int] = {}
    user_codes, item_codes, times, measures = array("i"), array("i"), array("d"), array("d")
    for (user, item, time, *_), values in source.measured(tally, measured):
        user_codes.append(-1 if user is None else users.setdefault(user, len(users)))
        item_codes.append(-1 if item is None else items.setdefault(item, len(items)))
        times.append(np.nan if time is None else time)
        for value in values:
            measures.append(np.nan if value is None else value)
    rows = pd.DataFrame(
        {
            "user_id": pd.Categorical.from_codes(np.asarray(user_codes), list(users)),
            "item_id": pd.Categorical.from_codes(np.asarray(item_codes), list(items)),
            "timestamp": np.asarray(times),
        }
    )
    return rows, np.asarray(measures).reshape(len(rows), len(measured)).T


def _nothing_left(source: Source, tally: Tally, settings: CleaningSettings) -> str:
    reasons = ", ".join(f"{n:,} {why}" for why, n in tally.dropped["interactions"].items())
    if not reasons:
        return f"{source.folder} holds no interactions. Check that its files have rows."
    dropped = tally.dropped["interactions"]
    fixes = {
        "user has too few rows": f"Lower cleaning.min_user_rows (now {settings.min_user_rows}) or"
        f" cleaning.min_item_rows (now {settings.min_item_rows}).",
        "item has no metadata": "Check that the files use the same item ids.",
        "missing or impossible time": "Check columns.timestamp, or set it to null for row order.",
        "no user or item id": "Check columns.user_id and columns.item_id.",
        "broken line": "Unset cleaning.skip_broken_lines to see what is wrong with the lines.",
    }
    fixes["item has too few rows"] = fixes["user has too few rows"]
    # The last step to drop rows is the one that left none.
    fix = " ".join(
        [fixes.get(list(dropped)[-1], "Lower cleaning.at_least."), *tally.warnings.values()]
    )
    read = tally.read["interactions"]
    return f"None of the {read:,} interactions in {source.folder} is left ({reasons}). {fix}"


def _kept_batches(
    source: Source, kept: np.ndarray, settings: CleaningSettings
) -> Iterator[pa.RecordBatch]:
    rows: Iterator[Interaction] = compress(source.interactions(Tally()), kept)
    while chunk := list(islice(rows, 20_000)):
        columns = dict(zip(Interaction._fields, zip(*chunk, strict=True), strict=True))
        columns["text"] = tuple(
            checked_text(
                row.text, f"{row.user_id}'s review of {row.item_id}", settings.drop_mixed_words
            )
            for row in chunk
        )
        yield pa.RecordBatch.from_pydict(columns, _INTERACTIONS)


def _clean_tips(
    source: Source, kept_items: set[str], tally: Tally, settings: CleaningSettings
) -> pd.DataFrame:
    tips = []
    for user, item, raw in source.tips(tally):
        if item not in kept_items:
            tally.drop("tips", "item not kept")
        elif text := checked_text(raw, f"{user}'s tip on {item}", settings.drop_mixed_words):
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
