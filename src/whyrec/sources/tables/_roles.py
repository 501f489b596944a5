"""Which column of a file is the user, the item, the time and so on, with the reason for each."""

import re
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError
from whyrec.data import (
    MONEY_WORDS,
    PROSE_WORDS,
    SPLITS,
    Column,
    ItemColumns,
    Table,
    TimeFormat,
    any_number,
    cell_text,
    header_key,
    header_words,
    holds_numbers,
    is_empty,
    is_saved_index,
    loose_id,
    title_header,
    word_count,
)
from whyrec.sources.tables._shapes import SEARCHED_COLUMNS, listed_records, matrix_value

FLAGS = {"user_id": "--user", "item_id": "--item", "timestamp": "--time"}
_USER = (
    "user|customer|cust|client|member|visitor|buyer|shopper|reviewer|reader|listener|player"
    "|household"
)
_ITEM = "item|product|prod|article|stock|movie|film|book|track|song|game|business|listing|variant"
_ID = "id|no|nr|number|key|code|uuid"
# The first pattern that fits any header decides. If it fits several, the user does.
_HEADERS = {
    "user_id": (
        "userid",
        rf"({_USER})({_ID})|uid",
        _USER,
        rf"({_USER})?email(address)?",
        rf"(user)?(pseudo|anonymous|anon|device|cookie|fullvisitor)({_ID})",
        rf"(user|ga)?(session|visit)({_ID})?",
    ),
    "item_id": (
        "itemid",
        rf"({_ITEM})({_ID})|(line|parent)?({_ITEM})?(sku|asin|isbn)|iid",
        _ITEM,
        rf"(line)?({_ITEM}|sku)(s|list|s?ids?)",
    ),
    "rating": ("rating", rf"({_USER}|{_ITEM}|review|star)rating|stars|overall"),
    "text": ("text", "review(text|body)?"),
    "split": ("split",),
}
LIKELY_IDS = {
    "interactions": "|".join(_HEADERS["user_id"][:2]),
    "items": f"{_HEADERS['item_id'][1]}|id",
    "users": "|".join([*_HEADERS["user_id"][:2], "id"]),
}
_TIME_WORDS = {"time", "timestamp", "date", "datetime", "ts", "day", "at", "created", "datum"}
_LINE_WORDS = {"quantity", "qty", "units", "menge", "anzahl", "total", "subtotal"}
# These say who made a thing or how it looks, and not what it is.
_NO_NAME_WORDS = set(
    "brand maker manufacturer vendor seller supplier publisher author artist director store shop"
    " colour color size material country region city status".split()
)
_NAME = re.compile(r"(?i)(?!(true|false|yes)$)\W*[^\W\d]{3}")
_SAMPLED_LINES = 50_000

# A header, and why it was chosen.
Found = tuple[str, str]


def named_header(table: Table, role: str, name: str) -> Found:
    if header := table.find(name):
        return header, "you named it"
    raise _asking(table, f"has no column '{name}'", FLAGS.get(role, f"columns.{role}"), [])


def _asking(table: Table, problem: str, flag: str, candidates: list[str]) -> WhyrecError:
    listed = ", ".join(f"'{header}'" for header in (candidates or table.headers)[:40])
    hints = []
    if len(table.headers) == 1 and table.separator:
        hints.append("If that is several columns, set files.separator.")
    elif any(any_number(header) is not None for header in table.headers):
        hints.append('If the file has no header, name its columns: files.header="user item ...".')
    if not candidates and flag != "columns.profile_id":
        hints += _other_shapes(table, is_of_items=flag not in FLAGS.values())
    return WhyrecError(" ".join([f"{table.name} {problem}. Give {flag} one of {listed}.", *hints]))


def _other_shapes(table: Table, is_of_items: bool) -> Iterator[str]:
    setting = "files.records.items" if is_of_items else "files.records"
    for header in listed_records(table):
        yield f"If the items are the records in {header}, set {setting}={header}."
    if is_of_items:
        return
    if _is_matrix(table):
        yield (
            "If it has a row for each user and a column for each item, set files.wide to what its"
            " cells hold: rating, or quantity for counts and ticks."
        )
    numbered = [h for h in table.headers if headers_for("item_id", [h.rstrip("0123456789")])]
    if len(numbered) > 1:
        yield f"If {numbered[0]}, {numbered[1]} and so on each hold an id, set files.wide=item_id."


def _is_matrix(table: Table) -> bool:
    values = [table[header].stated(20) for header in table.headers[1:50]]
    numeric = sum(all(matrix_value(value) is not None for value in own) for own in values)
    return numeric >= max(2, 0.8 * len(values))


def headers_for(role: str, headers: Collection[str]) -> list[list[str]]:
    """Those that could mean `role`, the plainest first."""
    tiers = [[h for h in headers if re.fullmatch(p, header_key(h))] for p in _HEADERS[role]]
    return [tier for tier in tiers if tier]


def line_header(table: Table, role: str) -> Found | None:
    """The interactions' header that can only mean `role`. A user and an item there must be."""
    what, empty = role.removesuffix("_id"), []
    for tier in headers_for(role, table.headers):
        found = [header for header in tier if _suits(role, table[header])]
        empty += [header for header in tier if role in FLAGS and is_empty(table[header])]
        if len(found) > 1 and role in FLAGS:
            raise _asking(
                table, f"has several columns that could be the {what}", FLAGS[role], found
            )
        if len(found) == 1:
            return found[0], f"{empty[0]} is empty" if empty else "its header says so"
    if empty:
        raise empty_column(table, empty[0], role)
    if role in FLAGS:
        raise _asking(table, f"has no header that plainly names the {what}", FLAGS[role], [])
    return None


def empty_column(table: Table, header: str, role: str) -> WhyrecError:
    filled = [other for other in table.headers if not is_empty(table[other])]
    likely = [other for tier in headers_for(role, filled) for other in tier]
    return _asking(table, f"has no ids in {header}, which is empty", FLAGS[role], likely or filled)


def _suits(role: str, column: Column) -> bool:
    # In a matrix of items, one may be called "book".
    is_thing = re.fullmatch("stock|film|book|track|game", header_key(column.header))
    if is_thing and len(column.counts) <= 12 and len(column.table.headers) > 4:
        return not _is_matrix(column.table)
    if role in FLAGS:
        return not is_empty(column) and not isinstance(column.stated(1)[0], dict)
    if role == "rating":
        return holds_numbers(column)
    return role != "split" or any(cell_text(value).lower() in SPLITS for value in column.stated())


def time_header(table: Table, taken: Collection[str], pattern: str | None) -> Found | None:
    stated = [h for h in table.headers[:SEARCHED_COLUMNS] if h not in taken and table[h].stated(1)]
    named = [header for header in stated if _TIME_WORDS & set(header_words(header))]
    times = {h: _first_times(table[h], h in named, pattern) for h in stated}
    of_times = [header for header in stated if np.isfinite(times[header]).mean() > 0.9]
    # A column of days may only repeat the day of another.
    finer = [header for header in of_times if np.nansum(times[header] % 86_400)]
    if len(finer) == 1:
        gaps = [np.nan_to_num(abs(times[header] - times[finer[0]])).max() for header in of_times]
        of_times = finer if max(gaps) < 2 * 86_400 else of_times
    tiers = {
        "its header says so": [h for h in stated if header_key(h) == "timestamp"],
        "it holds the times": of_times,
        "the only header that names a time": [
            h
            for h in named
            if {"date", "timestamp", "datetime"} & set(header_words(h)) or header_key(h) == "time"
        ],
    }
    for reason, found in tiers.items():
        if len(found) > 1:
            raise _asking(table, "has several columns that could be the time", "--time", found)
        if found:
            return found[0], reason
    return None


def _first_times(column: Column, is_named: bool, pattern: str | None) -> np.ndarray:
    """Any number could be a time, so numbers need a header that says so, and the size of one."""
    written = [cell_text(value).strip() for value in column.stated()]
    numbers = np.array([any_number(text) for text in written], float)
    if np.isnan(numbers).any():
        written = [text if np.isnan(n) else "" for text, n in zip(written, numbers, strict=True)]
        forms = [TimeFormat(pattern or "iso"), TimeFormat(), TimeFormat(day_first=True)]
        could_be = any(re.search(r"\d\D+\d", text) for text in written)
    else:
        forms = [TimeFormat("%Y%m%d" if numbers.max() < 3e7 else "epoch"), TimeFormat("epoch")]
        could_be = is_named and bool(((numbers > 1e7) | (abs(numbers - 50_000) < 25_000)).all())
    times = np.full(len(written), np.nan)
    for form in forms:
        if could_be and (rest := np.isnan(times)).any():
            times[rest] = form.read(pd.Series(written, dtype=object)[rest])
    # The first rows that have a value, so that two columns can be compared.
    codes = np.resize(column.codes[~column.is_blank[column.codes]][:200], 200)
    return times[np.cumsum(~column.is_blank)[codes] - 1]


def matching_header(table: Table, ids: Collection[str], flag: str, of: str = "item") -> Found:
    """The header whose values are most of another file's `ids`, `of` items or of users."""
    wanted, scores = set(map(loose_id, ids)), {}
    for header in table.headers:
        own = {loose_id(cell_text(value)) for value in table[header].stated(_SAMPLED_LINES)}
        is_id = re.fullmatch(rf"{_HEADERS[f'{of}_id'][1]}|{_ID}", header_key(header))
        if not is_saved_index(header):
            scores[header] = len(own & wanted), bool(is_id)
    top = max(scores.values(), default=(0, False))
    best = [header for header, score in scores.items() if score == top and top[0]]
    if len(best) != 1:
        raise _asking(table, f"has no one column with the other file's {of} ids", flag, best)
    if best[0] in ids and table.reading and table.reading.setting("header") is None:
        example = "item title" if of == "item" else "user country"
        raise WhyrecError(
            f"{table.name} has no header: its first line holds the {of} '{best[0]}'. Name its"
            f' columns, as in files.header.{table.reading.table}="{example} ...".'
        )
    return best[0], f"it holds the other file's {of} ids"


def why_not_of_the_item(lines: Table, header: str, item_header: str) -> str | None:
    """Why a column of order lines describes the line or the customer, if it does."""
    words, column = header_words(header), lines[header]
    if _LINE_WORDS & set(words):
        return "it belongs to the order line"
    rows = np.flatnonzero(~column.is_blank[column.codes])[:_SAMPLED_LINES]
    pairs = pd.DataFrame({"item": lines[item_header].codes[rows], "value": column.codes[rows]})
    overall, best = pairs.value.value_counts(), pairs.value_counts().groupby("item").max()
    repeats, agreeing = len(rows) - len(best), (best - 1).sum()
    is_named = (
        (words != ["name"] and title_header([header]))
        or words[-1] in PROSE_WORDS | {"brand", "category", "genre", "genres"}
        or (words[0] in {*MONEY_WORDS, "unit", "item", "lineitem"} and MONEY_WORDS & set(words))
    )
    if overall.empty or (is_named and (repeats < 20 or agreeing > 0.2 * repeats)):
        return None
    if len(overall) == 1 < len(best):
        return "the same on every line"
    # Most customers may share a country, so agreement counts only above that by chance.
    chance = overall.max() / len(rows)
    if repeats and agreeing / repeats - chance >= 0.9 * (1 - chance):
        return None
    return "it differs between an item's lines" if repeats else "it may belong to the order line"


def text_headers(named: ItemColumns) -> dict[str, str | None]:
    """The title and the description. If no header says so, the first short text is the title."""
    kinds = {header: named.kind(name)[0] for name, header in named.headers.items()}
    described = [header for header in kinds if header_key(header) == "description"]
    texts = [header for header, kind in kinds.items() if kind == "text"]
    lengths = {
        h: word_count(map(cell_text, named.table[h].stated(2000))) for h in described + texts
    }
    short = [h for h, length in lengths.items() if 0 < length <= (10 if h in described else 6)]
    groups = [
        h for n, h in named.headers.items() if kinds[h] == "category" and n not in named.asked
    ]
    others = [*(header for header in texts if lengths[header] <= 20), *groups]
    title = title_header(texts) or next(iter(short), None) or _most_telling(named.table, others)
    return {"title": title, "description": next((h for h in described if h != title), None)}


def _most_telling(items: Table, headers: list[str]) -> str | None:
    """The one with the most names. "22 LB" is no name, and a few for many items tell none apart."""
    counts = {}
    for header in headers:
        are_names = [bool(_NAME.match(cell_text(value))) for value in items[header].stated(2000)]
        if sum(are_names) > 0.7 * len(are_names) and _NO_NAME_WORDS.isdisjoint(
            header_words(header)
        ):
            counts[header] = (~items[header].is_blank).sum()
    best = max(counts, key=counts.__getitem__, default=None)
    return best if best and counts[best] >= max(2, len(items) ** 0.5 / 2) else None
