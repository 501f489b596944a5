"""What `init` says of a shop's lines: which count as a choice, and which do not."""

from collections.abc import Iterator

import pandas as pd

from whyrec.data import Column, Table, event_meaning, header_key, header_words
from whyrec.sources.tables._roles import headers_for

_COUNTS = {
    "purchase": "counts",
    "interest": "counts",
    "return": "netted against purchases",
    "removal": "never counts",
}
_MARK_NAMES = {"|": "|", ";": "semicolon", ",": "comma", " ": "space"}
_MOST_TYPES_SHOWN = 20


def returns_note(header: str, quantities: pd.Series) -> str | None:
    if not (returns := int((quantities < 0).sum())):
        return None
    are = "is a return" if returns == 1 else "are returns"
    return (
        f"{returns:,} of {len(quantities):,} lines {are} ({header} is below 0). Returns are netted"
        " against purchases, so what was sent back does not count."
    )


def ratings_note(ratings: pd.Series, low: float, high: float) -> str:
    middle = (low + high) / 2
    return (
        f"Ratings are on a scale from {low:g} to {high:g} (columns.rating_scale). Those under"
        f" {middle:g} count as seen but not liked: {(ratings < middle).sum():,} of"
        f" {ratings.count():,}."
    )


def event_types_note(header: str, events: pd.Series) -> str:
    counts = events.value_counts()
    shown = counts[counts > 0].iloc[:_MOST_TYPES_SHOWN]
    width = max(map(len, shown.index), default=0)
    lines = [f"{header} says what happened on each line:"]
    lines += [
        f"  {name:<{width}}  {count:>9,}  {_COUNTS[event_meaning(name)]}"
        for name, count in shown.items()
    ]
    if len(counts) > _MOST_TYPES_SHOWN:
        lines.append(f"  and {len(counts) - _MOST_TYPES_SHOWN} rarer types")
    setting = f"cleaning.keep.{header if header.isidentifier() else header_key(header)}"
    if any(event_meaning(name) == "interest" for name in counts.index):
        if bought := [name for name in counts.index if event_meaning(name) == "purchase"]:
            value = bought[0] if len(bought) == 1 else f"[{', '.join(bought)}]"
            lines.append(f"To keep only the purchases, set {setting}={value}.")
        elif len(counts) > 1:
            lines.append(f"To keep only one type, set {setting}=TYPE.")
    return "\n".join(lines)


def undone_statuses(column: Column) -> list[str]:
    """A status such as "cancelled" is written on the sale's own line, and not on one beside it."""
    if header_words(column.header)[-1] != "status" or len(column.counts) > _MOST_TYPES_SHOWN:
        return []
    statuses = [text.strip() for text in column.texts]
    undone = [s for s in statuses if event_meaning(s) == "return" and "partial" not in s.lower()]
    return undone if len(undone) < len(statuses) else []


def user_notes(lines: Table, header: str, users: pd.Series) -> Iterator[str]:
    """Of lines without a user, and of a user who may have too many lines to be a person."""
    if without := int(users.isna().sum()):
        yield f"{without:,} of {len(users):,} lines have no {header}, and are in nobody's history."
    if 2 * without > len(users):
        others = [h for tier in headers_for("user_id", lines.headers) for h in tier if h != header]
        filled = {h: (~lines[h].is_blank[lines[h].codes]).sum() for h in others}
        if fuller := [other for other in others if filled[other] > len(users) - without / 2]:
            yield f"More lines have a {fuller[0]}. To go by that, give init --user {fuller[0]}."
    if len(counts := users.value_counts()) > 5:
        (name, most), (_, next_most) = counts.iloc[:2].items()
        if most > (1.5 * next_most if name == "0" else max(5 * next_most, len(users) / 20)):
            yield (
                f"The user '{name}' has {most:,} lines, and no other more than {next_most:,}. If"
                " that id stands for guests, add it to columns.missing_ids."
            )


def possible_lists_note(items: Column) -> str | None:
    """Words in a cell may be one item's name, but names come again more often than lists do."""
    if len(items.counts) < max(5, len(items.cells) / 2):
        return None
    for mark in "|;, ":
        if items.texts.str.contains(mark, regex=False).mean() > 0.5:
            return (
                f"Each cell of {items.header} is taken as one id, though few come twice and"
                f" most hold {mark!r}. If they are lists, give init --params"
                f" 'files.item_separator={_MARK_NAMES[mark]}'."
            )
    return None


def repeated_items_note(items: Table, id_header: str) -> str | None:
    """Of items with several rows that differ."""
    ids = items[id_header]
    codes = pd.DataFrame({header: items[header].codes for header in items.headers})
    codes = codes[~ids.is_blank[ids.codes] & (ids.counts[ids.codes] > 1)]
    varying = (codes.groupby(id_header).nunique() > 1).sum()
    if not varying.any():
        return None
    headers = list(varying.index[varying > 0])
    note = (
        f"{varying.max():,} items have several rows that differ in {', '.join(headers[:5])}, and"
        f" the first is read. To gather a column's values, set columns.kinds.{headers[0]}=labels."
    )
    if len(headers) > 1:
        note += (
            " If each row holds one property's name and value, give init those two headers, as in"
            f' --params files.properties="{" ".join(headers[-2:])}".'
        )
    return note
