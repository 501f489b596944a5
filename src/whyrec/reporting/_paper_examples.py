"""The paper's Tables 6 to 11: each method's answer for one pair, beside the user's own review."""

from collections import Counter
from collections.abc import Mapping
from textwrap import shorten

import pandas as pd
import pyarrow.compute as pc
from pyarrow.dataset import Dataset

from whyrec.core import Explanation
from whyrec.data import Items
from whyrec.evaluation import Reviews, from_table
from whyrec.reporting._tables import markdown_table

Key = tuple[str, str]
_EXAMPLES, _REVIEW_LENGTH = 2, 600
_CHOICE = (
    "The pairs are those that the most methods were asked about, and of those, ones that the user"
    " went on to choose and review. How the methods did plays no part."
)


def examples_markdown(
    tables: Mapping[str, pd.DataFrame], items: Items, interactions: Dataset, mentions: pd.DataFrame
) -> str:
    tables = {n: t for n, t in tables.items() if len(t) and t.attrs.get("edits") != "history"}
    if not tables:
        return "No method that edits listings has run, so there is no example.\n"
    users = {user_id for table in tables.values() for user_id in table.user_id}
    lines = ["# Worked examples (the paper's Tables 6 to 11)", "", _CHOICE, ""]
    for number, key in enumerate(_chosen(tables, Reviews.read(interactions, mentions, users)), 1):
        rows = [
            ("user_id", key[0]),
            ("item_id", key[1]),
            ("item", items.label(items.position(key[1]))),
            *((name, _answer(name, from_table(_of(t, key), items))) for name, t in tables.items()),
            *_review(key, interactions, mentions),
        ]
        lines += [*markdown_table([f"Example {number}", ""], rows, 2), ""]
    return "\n".join(lines)


def _of(table: pd.DataFrame, key: Key) -> pd.DataFrame:
    return table[(table.user_id == key[0]) & (table.item_id == key[1])]


def _chosen(tables: Mapping[str, pd.DataFrame], reviews: Reviews) -> list[Key]:
    """Each is another user's. Ties fall in the seeded order of the users."""
    rows = pd.concat(table[["user_id", "item_id", "held_out"]] for table in tables.values())
    keys = list(zip(rows.user_id, rows.item_id, strict=True))
    asked = Counter(keys)
    later = {key for key, held in zip(keys, rows.held_out.fillna(False), strict=True) if held}
    by_user: dict[str, Key] = {}
    for key in sorted(asked, key=lambda k: (-asked[k], k not in reviews.words, k not in later)):
        by_user.setdefault(key[0], key)
    return list(by_user.values())[:_EXAMPLES]


def _answer(method: str, results: list[Explanation]) -> str:
    if not results:
        return "not in its own recommender's top K" if method == "counter" else "not asked"
    result = results[0]
    if not result.found:
        return "no explanation found"
    ranks = f"rank {result.rank_before or 'none'} to {result.rank_after or 'none'}"
    edits = "; ".join(dict.fromkeys(map(str, result.edits)))
    return f"{edits} ({'verified' if result.verified else 'not verified'}: {ranks})"


def _review(key: Key, interactions: Dataset, mentions: pd.DataFrame) -> list[tuple[str, str]]:
    own = (pc.field("user_id") == key[0]) & (pc.field("item_id") == key[1])
    text = " ".join(filter(None, interactions.to_table(["text"], own)["text"].to_pylist()))
    said = _of(mentions, key)
    parts = {
        "user's review": shorten(text, _REVIEW_LENGTH),
        "its aspects": "; ".join(dict.fromkeys(said.aspect + ": " + said.opinion)),
    }
    return [part for part in parts.items() if part[1]] or [("user's review", "none")]
