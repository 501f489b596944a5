"""Which column of a file is the user, the item, the time and so on, with the reason for each."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

from whyrec.core import WhyrecError
from whyrec.sources._cells import any_number, cell_text, is_blank, loose_id
from whyrec.sources._kinds import (
    MONEY_WORDS,
    PROSE_WORDS,
    header_words,
    is_saved_index,
    title_header,
    word_count,
)
from whyrec.sources._samples import Sample
from whyrec.sources._schema import item_kinds
from whyrec.sources._settings import ColumnSettings, header_key
from whyrec.sources._tables import SPLITS
from whyrec.sources._times import TimeFormat

FLAGS = {"user_id": "--user", "item_id": "--item", "timestamp": "--time"}
_USER = "user|customer|cust|client|member|visitor|buyer|shopper|reviewer|reader|listener|player"
_ITEM = "item|product|prod|article|stock|movie|film|book|track|song|game|business|listing|variant"
_ID = "id|no|nr|number|key|code|uuid"
# The first pattern that fits any header decides. If it fits several, the user does.
_HEADERS = {
    "user_id": ("userid", rf"({_USER})({_ID})|uid", _USER, rf"({_USER})?email(address)?"),
    "item_id": ("itemid", rf"({_ITEM})({_ID})|(line|parent)?({_ITEM})?(sku|asin|isbn)|iid", _ITEM),
    "rating": ("rating", rf"({_USER}|{_ITEM}|review|star)rating|stars|overall"),
    "text": ("text", "review(text|body)?"),
    "split": ("split",),
}
LIKELY_IDS = {
    "interactions": "|".join(_HEADERS["user_id"][:2]),
    "items": f"{_HEADERS['item_id'][1]}|id",
}
_TIME_WORDS = {"time", "timestamp", "date", "datetime", "ts", "day", "at", "created", "datum"}
QUANTITY_WORDS = frozenset({"quantity", "qty", "units", "menge", "anzahl"})

# A header, and why it was chosen.
Found = tuple[str, str]


def named_header(sample: Sample, role: str, name: str) -> Found:
    if header := sample.find(name):
        return header, "you named it"
    raise _asking(sample, f"has no column '{name}'", FLAGS.get(role, f"columns.{role}"), [])


def _asking(sample: Sample, problem: str, flag: str, candidates: list[str]) -> WhyrecError:
    listed = ", ".join(f"'{header}'" for header in (candidates or sample.headers)[:40])
    hint = ""
    if len(sample.headers) == 1 and sample.file.separator:
        hint = " If that is several columns, set files.separator."
    elif any(any_number(header) is not None for header in sample.headers):
        hint = ' If the file has no header, name its columns: files.header="user_id item_id ...".'
    return WhyrecError(f"{sample.file.path} {problem}. Give {flag} one of {listed}.{hint}")


def line_header(sample: Sample, role: str) -> Found | None:
    """The interactions' header that can only mean `role`. A user and an item there must be."""
    for pattern in _HEADERS[role]:
        found = [header for header in sample.headers if re.fullmatch(pattern, header_key(header))]
        if len(found) > 1 and role in FLAGS:
            problem = f"has several columns that could be the {role.removesuffix('_id')}"
            raise _asking(sample, problem, FLAGS[role], found)
        if len(found) == 1 and _suits(role, sample.stated(found[0])):
            return found[0], "its header says so"
    if role in FLAGS:
        problem = f"has no header that plainly names the {role.removesuffix('_id')}"
        raise _asking(sample, problem, FLAGS[role], [])
    return None


def _suits(role: str, values: list[Any]) -> bool:
    if role == "rating":
        return 2 * sum(any_number(value) is not None for value in values) > len(values)
    return role != "split" or any(cell_text(value).lower() in SPLITS for value in values)


def time_header(sample: Sample, taken: Collection[str], columns: ColumnSettings) -> Found | None:
    stated = {h: values for h in sample.headers if h not in taken and (values := sample.stated(h))}
    named = [header for header in stated if _TIME_WORDS & set(header_words(header))]
    tiers = {
        "its header says so": [h for h in stated if header_key(h) == "timestamp"],
        "the only column of times": [
            h for h in stated if _are_times(stated[h][:200], h in named, columns.date_format)
        ],
        "the only header that names a time": [
            h
            for h in named
            if {"date", "timestamp", "datetime"} & set(header_words(h)) or header_key(h) == "time"
        ],
    }
    for reason, found in tiers.items():
        if len(found) > 1:
            raise _asking(sample, "has several columns that could be the time", "--time", found)
        if found:
            return found[0], reason
    return None


def _are_times(values: list[Any], is_named: bool, pattern: str | None) -> bool:
    """Any number could be a time, so numbers need a header that says so, and the size of one."""
    numbers = [any_number(value) for value in values]
    if None not in numbers:
        return is_named and all(n and (n > 1e7 or 25_000 < n < 75_000) for n in numbers)
    dates = [value for value, number in zip(values, numbers, strict=True) if number is None]
    forms = (TimeFormat(pattern), TimeFormat(), TimeFormat(day_first=True))
    read = sum(any(form.reading([("", value)]) for form in forms) for value in dates)
    return read > 0.9 * len(values)


def matching_header(sample: Sample, ids: list[Any], flag: str) -> Found:
    """The header whose values are most of another file's `ids`."""
    wanted = {loose_id(cell_text(value)) for value in ids}
    scores = {}
    for header in sample.headers:
        own = {loose_id(cell_text(value)) for value in sample.stated(header)}
        is_id = re.fullmatch(rf"{_HEADERS['item_id'][1]}|{_ID}", header_key(header))
        if not is_saved_index(header):
            scores[header] = len(own & wanted), bool(is_id)
    top = max(scores.values(), default=(0, False))
    best = [header for header, score in scores.items() if score == top and top[0]]
    if len(best) != 1:
        raise _asking(sample, "has no one column with the other file's item ids", flag, best)
    return best[0], "it holds the other file's item ids"


def why_not_of_the_item(sample: Sample, header: str, item_header: str) -> str | None:
    """Why a column of order lines describes the line or the customer, if it does."""
    words = header_words(header)
    if QUANTITY_WORDS & set(words) or {"total", "subtotal"} & set(words):
        return "it belongs to the order line"
    by_item: dict[str, Counter[str]] = defaultdict(Counter)
    overall: Counter[str] = Counter()
    for _, row in sample.rows:
        if not is_blank(value := row.get(header)):
            by_item[cell_text(row.get(item_header))][str(value)] += 1
            overall[str(value)] += 1
    repeats = overall.total() - len(by_item)
    agreeing = sum(max(counts.values()) - 1 for counts in by_item.values())
    is_named = (
        (words != ["name"] and title_header([header]))
        or words[-1] in PROSE_WORDS | {"brand", "category", "genre", "genres"}
        or (words[0] in {*MONEY_WORDS, "unit", "item", "lineitem"} and MONEY_WORDS & set(words))
    )
    if not overall or (is_named and (repeats < 20 or agreeing > 0.2 * repeats)):
        return None
    if len(overall) == 1 < len(by_item):
        return "the same on every line"
    # Most customers may share a country, so agreement counts only above that by chance.
    chance = max(overall.values()) / overall.total()
    if repeats and agreeing / repeats - chance >= 0.9 * (1 - chance):
        return None
    return "it differs between an item's lines" if repeats else "it may belong to the order line"


def text_headers(cells: dict[str, list[Any]], columns: ColumnSettings) -> dict[str, str | None]:
    """The title and the description. Where no header says so, the first short text is the title."""
    texts = [header for header, (kind, _) in item_kinds(cells, columns).items() if kind == "text"]
    described = [header for header in cells if header_key(header) == "description"]
    lengths = {h: word_count(map(cell_text, filter(None, cells[h]))) for h in described + texts}
    short = [h for h, length in lengths.items() if 0 < length <= (10 if h in described else 6)]
    title = title_header(texts) or next(iter(short), None)
    return {"title": title, "description": next((h for h in described if h != title), None)}


def least_value_note(header: str, counts: Counter[str], is_rating: bool) -> str | None:
    """Points out `cleaning.at_least` for ratings, and for quantities that may be returns."""
    values = {text: n for text in counts if (n := any_number(text)) is not None}
    setting = f"cleaning.at_least.{header if header.isidentifier() else header_key(header)}"
    if is_rating and len({*values.values()}) > 1:
        low, high = min(values.values()), max(values.values())
        return (
            f"Ratings run from {low:g} to {high:g}, and even the lowest counts as a choice. To keep"
            f" only the high ones, set {setting}={round(0.8 * high, 1):g}."
        )
    if not is_rating and (returns := sum(counts[text] for text, n in values.items() if n <= 0)):
        return (
            f"{header} is 0 or less on {returns:,} of {counts.total():,} lines, which may be"
            f" returns. To drop them, set {setting}=1."
        )
    return None
