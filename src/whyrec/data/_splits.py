"""Split each user's items by time."""

import numpy as np
import pandas as pd
from pydantic import Field

from whyrec.core import WhyrecError, digest
from whyrec.data._purchases import Protocol
from whyrec.runtime import Settings
from whyrec.sources import MAX_ITEM_WORDS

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
