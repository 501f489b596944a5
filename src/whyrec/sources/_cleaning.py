"""From a source to cleaned tables, counting every row that is dropped."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from whyrec.core import WhyrecError, suggest
from whyrec.data import (
    REPEATED,
    ColumnSettings,
    Protocol,
    RawItems,
    Tally,
    are_liked,
    event_table,
    events_to_store,
    least_liking,
    no_choices,
    pair_numbers,
)
from whyrec.sources._ledger import Ledger, strings
from whyrec.sources._listings import checked_text, clean_listings, text_warnings
from whyrec.sources._settings import CleaningSettings
from whyrec.sources._source import Events, Mention, Source, Tip
from whyrec.sources.corpora._aspect_file import read_aspect_lines
from whyrec.sources.tables._users import read_users

NO_METADATA = "item has no metadata"
FEW_OF_USER, FEW_OF_ITEM = "user has too few rows", "item has too few rows"
_NO_ID, _NO_TIME = "no user or item id", "missing or impossible time"
_LAST_TIME = 1e11
_ROWS_A_BATCH, _REVIEWS_A_BATCH = 500_000, 20_000


@dataclass
class CleanedCorpus:
    interactions: pa.RecordBatchReader
    short_histories: pd.DataFrame
    event_log: pa.Table
    served_events: pa.Table
    user_profiles: pd.DataFrame
    listings: pd.DataFrame
    tips: pd.DataFrame
    mentions: pd.DataFrame
    schema: dict[str, Any]
    report: dict[str, Any]


def clean_corpus(
    source: Source,
    settings: CleaningSettings,
    protocol: Protocol,
    columns: ColumnSettings | None = None,
) -> CleanedCorpus:
    """Reviews are read last, and only those of kept rows, so they are never all in memory."""
    tally, columns = Tally(), columns or ColumnSettings()
    events = source.events(tally, settings.at_least, settings.keep)
    rows, ledger = events.rows, Ledger(events.rows, tally)
    pairs = pair_numbers(rows)
    _filter(events, settings, ledger, tally)
    served = ledger.kept
    # A filter that drops a refund must not bring its purchase back, so all rows are netted.
    for reason, unwanted in no_choices(rows, pairs).items():
        ledger.drop(unwanted, reason)
    by_time = np.argsort(rows.timestamp.to_numpy(), kind="stable")
    _drop_repeats(pairs, by_time, ledger)

    short, unlisted = rows[:0], list[str]()
    if protocol == "paper":
        items, short = _drop_rare(source, rows, settings, ledger, tally)
        served, kept_items = ledger.kept, set(rows.item_id[ledger.kept].unique())
        tally.drop("items", "too few interactions", len(items.table) - len(kept_items))
    else:
        items, unlisted = _with_unlisted(source, rows, tally)
        kept_items = set(items.table.item_id)
        rows = rows.assign(measured=_is_common(rows, ledger.kept, settings))
        if "rating" in rows:
            rows["liked"] = _liked(events, pairs, by_time[served[by_time]], ledger.kept, tally)
    if not ledger.kept.any():
        raise WhyrecError(_nothing_left(source, tally, settings))

    kept = rows[ledger.kept]
    as_typed = [n if n in items.table else source.field_name(n) for n in settings.as_typed]
    listings = clean_listings(items, kept_items, settings.drop_mixed_words, as_typed)
    tips = _clean_tips(source, kept_items, tally, settings)
    mentions = _kept_mentions(source, kept, tally)
    served_events = _served_events(source, events, by_time[served[by_time]], ledger, tally)
    users = pd.DataFrame({"user_id": pd.Series(dtype="str")})
    if name := source.files.users:
        known = rows.user_id[served].unique().tolist()
        users = read_users(source.folder / name, source.reading("users", tally), columns, known)
    # Where there are tips, they are the items' text, and are joined to the listings later.
    listed = listings[~listings.item_id.isin(unlisted)]
    warnings = [] if "tips" in tally.read else list(text_warnings(items, listed, as_typed))
    warnings = [*tally.warnings.values(), *warnings]
    return CleanedCorpus(
        interactions=_interactions(kept, source.review_texts(ledger.kept), settings),
        short_histories=short[["user_id", "item_id", "timestamp"]].astype(
            {"user_id": "str", "item_id": "str"}
        ),
        event_log=ledger.event_log(served),
        served_events=served_events,
        user_profiles=users,
        listings=listings,
        tips=tips,
        mentions=mentions,
        schema={
            "fields": items.kinds,
            "optional": items.optional,
            "drop_mixed_words": settings.for_edits,
            "planted": source.planted(),
            "protocol": protocol,
            "unlisted": unlisted,
            "until": float(rows.timestamp[rows.timestamp.between(0, _LAST_TIME)].max()),
        },
        report={"users": kept.user_id.nunique(), **_counts(tally)}
        | ({"warnings": warnings} if warnings else {}),
    )


def _counts(tally: Tally) -> dict[str, Any]:
    """In the report, `users` is the number of them, so their file goes by another name."""
    return {"profiles" if name == "users" else name: one for name, one in tally.report().items()}


def _served_events(
    source: Source, events: Events, served: np.ndarray, ledger: Ledger, tally: Tally
) -> pa.Table:
    """`served` are the rows that a user's own recommender gets, in time order."""
    others, roles = source.event_columns(events.rows, tally)
    scale = ColumnSettings(rating_scale=events.rating_scale)
    rows, others = events.rows.take(served), others.take(served)
    return events_to_store(
        event_table(rows, others, roles, scale, source.are_reviews), ledger.kept[served]
    )


def _filter(events: Events, settings: CleaningSettings, ledger: Ledger, tally: Tally) -> None:
    """Drops the rows that no recommender gets."""
    rows = events.rows
    ledger.drop(rows.user_id.isna() | rows.item_id.isna(), _NO_ID)
    for name, least in settings.at_least.items():
        ledger.drop(events.numbers[name].isna(), f"no {name}")
        ledger.drop(events.numbers[name] < least, f"{name} below {least:g}")
    for name, values in settings.keep.items():
        cells, wanted = events.labels[name], {value.casefold() for value in values}
        spellings = {value.casefold(): value for value in cells.dropna().unique()}
        for absent in sorted(wanted - {"", *spellings}):
            hint = suggest(absent, list(spellings.values())[:100])
            tally.warnings[f"keep {name}"] = f"cleaning.keep: no {name} is '{absent}'. {hint}"
        chosen = [value for value in cells.dropna().unique() if value.casefold() in wanted]
        is_kept = cells.isin(chosen) | (cells.isna() & ("" in wanted))
        ledger.drop(~is_kept, f"{name} is not {' or '.join(filter(None, values))}")
    ledger.drop(~rows.timestamp.between(0, _LAST_TIME), _NO_TIME)


def _drop_repeats(pairs: np.ndarray, by_time: np.ndarray, ledger: Ledger) -> None:
    kept = by_time[ledger.kept[by_time]]
    is_repeat = np.zeros(len(pairs), bool)
    is_repeat[kept] = pd.Index(pairs[kept]).duplicated()
    ledger.drop(is_repeat, REPEATED)


def _are_few(ids: pd.Series, kept: np.ndarray, least: int) -> np.ndarray:
    codes = ids.cat.codes.to_numpy(int) + 1
    return np.bincount(codes, kept)[codes] < least


def _drop_rare(
    source: Source, rows: pd.DataFrame, settings: CleaningSettings, ledger: Ledger, tally: Tally
) -> tuple[RawItems, pd.DataFrame]:
    """The paper's filter. Gives the items, and the rows that its dropped users still have."""
    items = source.items(set(rows.item_id[ledger.kept].unique()), tally)
    ledger.drop(~rows.item_id.isin(items.table.item_id), NO_METADATA)
    listed = ledger.kept
    while True:
        few_user = _are_few(rows.user_id, ledger.kept, settings.min_user_rows)
        few_item = _are_few(rows.item_id, ledger.kept, settings.min_item_rows)
        dropped = ledger.drop(few_user, FEW_OF_USER) + ledger.drop(few_item, FEW_OF_ITEM)
        if not (settings.until_stable and dropped):
            break
    is_gone = {name: _are_few(rows[name], ledger.kept, 1) for name in ("user_id", "item_id")}
    return items, rows[listed & is_gone["user_id"] & ~is_gone["item_id"]]


def _is_common(rows: pd.DataFrame, kept: np.ndarray, settings: CleaningSettings) -> np.ndarray:
    """The rows that the paper's filter would leave. In a shop, they decide who is measured."""
    while True:
        is_rare = _are_few(rows.user_id, kept, settings.min_user_rows)
        is_rare |= _are_few(rows.item_id, kept, settings.min_item_rows)
        if not (settings.until_stable and (kept & is_rare).any()):
            return kept & ~is_rare
        kept = kept & ~is_rare


def _with_unlisted(source: Source, rows: pd.DataFrame, tally: Tally) -> tuple[RawItems, list[str]]:
    """Every listed item, and an empty listing for each other one that a line names."""
    items, named = source.items(None, tally), set(rows.item_id.dropna().unique())
    unlisted = sorted(named - set(items.table.item_id))
    if not unlisted:
        return items, []
    if len(unlisted) == len(named):
        raise WhyrecError(
            " ".join(
                [
                    f"None of the {len(named):,} items of the interactions in {source.folder} has"
                    f" metadata, such as '{unlisted[0]}'. Check that the files use the same item"
                    " ids.",
                    *tally.warnings.values(),
                ]
            )
        )
    tally.warnings["unlisted items"] = (
        f"The items' file lacks {len(unlisted):,} of the items that were chosen, such as"
        f" '{unlisted[0]}'. They stay in the histories, and are recommended to nobody."
    )
    empty = pd.DataFrame({"item_id": unlisted}, dtype=object)
    return replace(items, table=pd.concat([items.table, empty], ignore_index=True)), unlisted


def _liked(
    events: Events, pairs: np.ndarray, by_time: np.ndarray, kept: np.ndarray, tally: Tally
) -> np.ndarray:
    ratings, liked = events.rows.rating, np.ones(len(pairs), bool)
    least = least_liking(ratings, events.rating_scale)
    liked[by_time] = are_liked(ratings.take(by_time), pairs[by_time], least)
    if low := int((kept & ~liked).sum()):
        tally.warnings["ratings"] = (
            f"{low:,} of the ratings are under {least:g}, the middle of columns.rating_scale."
            " Those items count as seen, but not as liked."
        )
    return liked


def _nothing_left(source: Source, tally: Tally, settings: CleaningSettings) -> str:
    dropped = tally.dropped["interactions"]
    if not dropped:
        return f"{source.folder} holds no interactions. Check that its files have rows."
    thresholds = (
        f"Lower cleaning.min_user_rows (now {settings.min_user_rows}) or"
        f" cleaning.min_item_rows (now {settings.min_item_rows})."
    )
    fixes = {
        FEW_OF_USER: thresholds,
        FEW_OF_ITEM: thresholds,
        NO_METADATA: "Check that the files use the same item ids.",
        _NO_TIME: "Check columns.timestamp, or set it to null for row order.",
        _NO_ID: "Check columns.user_id and columns.item_id.",
        "broken line": "Unset cleaning.skip_broken_lines to see what is wrong with the lines.",
    }
    filters = {"Lower cleaning.at_least.": settings.at_least, "Check cleaning.keep.": settings.keep}
    otherwise = " ".join(fix for fix, is_set in filters.items() if is_set)
    # The last step to drop rows is the one that left none.
    fix = fixes.get(list(dropped)[-1], otherwise or "Check columns.quantity and columns.event.")
    reasons = ", ".join(f"{n:,} {why}" for why, n in dropped.items())
    read = tally.read["interactions"]
    problem = f"None of the {read:,} interactions in {source.folder} is left ({reasons})."
    return " ".join([problem, fix, *tally.warnings.values()])


def _interactions(
    rows: pd.DataFrame, reviews: Iterator[str] | None, settings: CleaningSettings
) -> pa.RecordBatchReader:
    def batch(part: pd.DataFrame) -> pa.RecordBatch:
        texts: Any = pa.repeat("", len(part))
        if reviews is not None:
            owners = zip(part.user_id, part.item_id, islice(reviews, len(part)), strict=True)
            texts = [
                checked_text(text, f"{user}'s review of {item}", settings.drop_mixed_words)
                for user, item, text in owners
            ]
        absent = pa.nulls(len(part))
        columns = {
            "user_id": strings(part.user_id.array),
            "item_id": strings(part.item_id.array),
            "timestamp": pa.array(part.timestamp),
            "rating": pa.array(part.get("rating", absent)).cast(pa.float64()),
            "text": pa.array(texts, pa.string()),
            "split": pa.array(part.get("split", absent)).cast(pa.string()),
        }
        flags = {name: pa.array(part[name]) for name in ("measured", "liked") if name in part}
        return pa.RecordBatch.from_pydict(columns | flags)

    size = _ROWS_A_BATCH if reviews is None else _REVIEWS_A_BATCH
    batches = (batch(rows[start : start + size]) for start in range(0, len(rows), size))
    return pa.RecordBatchReader.from_batches(batch(rows[:0]).schema, batches)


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
