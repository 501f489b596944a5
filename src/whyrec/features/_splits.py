"""Split each user's items by time, and hold them as histories."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pydantic import Field

from whyrec.core import WhyrecError, digest, known_id
from whyrec.features._listings import MAX_ITEM_WORDS
from whyrec.features._purchases import Protocol
from whyrec.runtime import Settings

HELD_OUT = ("validation", "test")
LABELS = ("unused", "train", *HELD_OUT, "seen")


class SplitSettings(Settings):
    min_history: int = Field(15, ge=0)
    held_out: int = Field(5, ge=1)


def split_by_time(
    rows: pd.DataFrame, settings: SplitSettings, seed: int, protocol: Protocol = "paper"
) -> pd.DataFrame:
    """Label rows train, validation or test, in each user's time order. A given `split` is kept.

    By the paper's protocol, ties break by a seeded hash, because ids follow age, and a user with
    too few items is `unused`: served, but not trained on. In a shop, ties keep their order, such
    a user's rows are all `train`, and an item that is not `liked` is only `seen`.
    """
    users = pd.factorize(rows.user_id, sort=True)[0]
    ties = [_seeded_ties(rows, seed)] if protocol == "paper" else []
    order = np.lexsort([*ties, rows.timestamp.to_numpy(float), users])
    rows, users = rows.take(order).reset_index(drop=True), users[order]
    everything = pd.Series(True, rows.index)
    liked = rows.get("liked", everything).to_numpy(bool)
    if "split" in rows and rows.split.notna().any():
        labels = pd.Index(LABELS).get_indexer(rows.split)
    else:
        later = np.cumsum(np.bincount(users, liked))[users] - np.cumsum(liked)
        by_age = np.array([LABELS.index(label) for label in ("test", "validation", "train")])
        labels = by_age[np.minimum(later // settings.held_out, 2).astype(int)]
    sizes = np.bincount(users, liked & rows.get("measured", everything).to_numpy(bool))
    training_rows = np.bincount(users, liked & (labels == LABELS.index("train")))
    is_measured = (sizes > settings.min_history) & (training_rows > 0)
    labels[~is_measured[users]] = LABELS.index("unused" if protocol == "paper" else "train")
    labels[~liked] = LABELS.index("seen")
    split = pd.Series(LABELS, dtype="str").array.take(labels)
    return rows[["user_id", "item_id", "timestamp"]].assign(split=split)


def _seeded_ties(rows: pd.DataFrame, seed: int) -> np.ndarray:
    pairs = (rows.user_id + "\t" + rows.item_id).to_numpy(dtype=object)
    return pd.util.hash_array(pairs, hash_key=digest("split", seed)[:16], categorize=False)


def attach_tips(listings: pd.DataFrame, tips: pd.DataFrame, splits: pd.DataFrame) -> pd.DataFrame:
    """Give each business its tips, one a line, without those of users it is held out for."""
    if tips.empty:
        return listings
    kept = tips[~is_in_splits(tips, splits, HELD_OUT)]
    joined = kept.groupby("item_id").text.agg("\n".join)
    if len(long := joined[joined.str.count(r"\s") >= MAX_ITEM_WORDS]):
        raise WhyrecError(
            f"The tips of {long.index[0]} pass the limit of {MAX_ITEM_WORDS:,} words an item."
            " Remove some from the raw file."
        )
    return listings.assign(tips=listings.item_id.map(joined).fillna("").astype("str"))


def is_in_splits(rows: pd.DataFrame, splits: pd.DataFrame, names: tuple[str, ...]) -> np.ndarray:
    keys = ["user_id", "item_id"]
    chosen = pd.MultiIndex.from_frame(splits.loc[splits.split.isin(names), keys])
    return pd.MultiIndex.from_frame(rows[keys]).isin(chosen)


def require_users(splits: pd.DataFrame) -> None:
    counts = splits.split.value_counts()
    if counts.get("train", 0) and counts.get("validation", 0) and counts.get("test", 0):
        return
    sizes = splits.groupby("user_id").size()
    raise WhyrecError(
        f"Too few users to train on: none of the {len(sizes):,} has train, validation and test"
        f" items (the longest history has {sizes.max()}). A user needs more items than"
        " split.min_history and than twice split.held_out. Lower those, or cleaning.min_item_rows."
    )


def _positions(cells: pd.Series, among: Sequence[str]) -> np.ndarray:
    """Where each cell stands, or -1. Each distinct one is looked up once."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return pd.Index(among, dtype=object).get_indexer(distinct.astype(object))[codes]


class Histories:
    """Each user's items, as positions in time order. `target` is the split being predicted."""

    def __init__(self, splits: pd.DataFrame, item_ids: list[str], target: str = "test") -> None:
        self._splits, self._item_ids, self.target = splits, item_ids, target
        codes, users = pd.factorize(splits.user_id, sort=True)
        order = np.argsort(codes, kind="stable")
        self.all_user_ids: list[str] = users.tolist()
        self._users = {user_id: code for code, user_id in enumerate(self.all_user_ids)}
        self._offsets = np.searchsorted(codes[order], np.arange(len(users) + 1))
        self._items = _positions(splits.item_id, item_ids)[order]
        labels = _positions(splits.split, LABELS).astype(np.int8)
        self._labels = labels[order]
        self.user_ids: list[str] = users[np.unique(codes[labels == LABELS.index("train")])].tolist()

    def without_test(self) -> "Histories":
        """What tuning sees. Not even the choice of negatives can depend on a test item."""
        return Histories(self._splits[self._splits.split != "test"], self._item_ids, "validation")

    def find(self, user_id: object) -> str | None:
        """The user's id as results hold it, or None if they have no interaction."""
        return known_id(user_id, self._users)

    def items(self, user_id: str, *splits: str) -> np.ndarray:
        """The user's items in the given splits, or in all."""
        if (code := self._users.get(user_id)) is None:
            swapped = " An item has that id: the user comes first." * (user_id in self._item_ids)
            raise WhyrecError(
                f"Unknown user '{user_id}': they have no interaction.{swapped} For a visitor, give"
                " a history and no user: None and history= in Python, or - and --history in a"
                " command."
            )
        rows = slice(self._offsets[code], self._offsets[code + 1])
        wanted = np.array([not splits or label in splits for label in LABELS])
        return self._items[rows][wanted[self._labels[rows]]]

    def past(self, user_id: str, with_validation: bool) -> np.ndarray:
        extra = ["validation"] if with_validation and self.target == "test" else []
        return self.items(user_id, "unused", "train", *extra)

    def held_out(self, user_id: str) -> np.ndarray:
        return self.items(user_id, self.target)
