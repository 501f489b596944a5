"""What a header says about its column."""

import re
from collections.abc import Iterable

# Words of a header. The last one says most: a `brand_name` is a name, and a `name_id` an id.
PROSE_WORDS = frozenset(
    "title subtitle headline description descr desc summary synopsis overview plot abstract blurb"
    " body html text details tagline about bullets".split()
)
GROUP_WORDS = frozenset(
    "type kind class group category subcategory genre brand colour color department dept aisle"
    " store shop seller vendor supplier manufacturer maker publisher author artist director region"
    " country city cluster segment section material collection zip zipcode postcode".split()
)
LABEL_WORDS = frozenset(
    "tag tags label labels genre genres categories keywords topics themes authors actors cast"
    " colours colors materials ingredients collections".split()
)
MONEY_WORDS = frozenset("price cost msrp rrp preis prix precio prezzo".split())
MEASURE_WORDS = MONEY_WORDS | frozenset(
    "amount weight width height length depth revenue budget sales views count".split()
)
CODE_WORDS = frozenset("id code key no nr number ref".split())
IDENTIFIER_WORDS = frozenset(
    "sku ean upc isbn issn gtin barcode asin mpn uuid guid handle slug url uri link".split()
)
_SAVED_INDEX = re.compile(r"unnamed: ?\d+(\.\d+)?|__index_level_\d+__|level_\d|index|#|")
THING = "product|prod|item|lineitem|article|listing|movie|film|book|track|song|game|business"
_TITLES = ("title", rf"({THING})(title|name)", "name|headline|titel|titre|titulo")
_KNOWN_WORDS = "|".join(
    sorted(
        PROSE_WORDS.union(GROUP_WORDS, LABEL_WORDS, MEASURE_WORDS, CODE_WORDS, IDENTIFIER_WORDS)
        | {*THING.split("|"), *"name date time day unit stock order invoice line".split()}
        | {*"list sale retail net gross total ship image short long customer user".split()},
        key=lambda word: (-len(word), word),
    )
)
# No other word ends in these, as "discount" does in "count".
_ENDING = re.compile(r"(.+)(price|description|quantity|qty|timestamp|category|url)")


def header_words(header: str) -> list[str]:
    """`UnitPrice`, `unit_price` and `UNITPRICE` have the same two."""
    runs = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", header)
    return [word for run in runs for word in _parted(run.lower())] or [""]


def _parted(run: str) -> list[str]:
    known = re.findall(_KNOWN_WORDS, run)
    if "".join(known) == run:
        return known
    return list(ending.groups()) if (ending := _ENDING.fullmatch(run)) else [run]


def is_saved_index(header: str) -> bool:
    return bool(_SAVED_INDEX.fullmatch(header.strip().lower()))


def title_header(headers: Iterable[str]) -> str | None:
    """The header that says that it holds what the items are called."""
    keys = {header: "".join(header_words(header)) for header in headers}
    named = (h for pattern in _TITLES for h, key in keys.items() if re.fullmatch(pattern, key))
    return next(named, None)
