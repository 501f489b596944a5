"""The aspect baseline's user and item matrices (the paper's Eq. 1)."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from pydantic import Field

from whyrec.data import HELD_OUT, EncodedItems, ItemVectors, TabularLayout, is_in_splits
from whyrec.runtime import Compute, Settings


class AspectSettings(Settings):
    max_aspects: int = Field(500, ge=1)
    min_mentions: int = Field(5, ge=1)
    rating_scale: int = Field(5, ge=2)


def user_attention(count: np.ndarray, scale: int) -> np.ndarray:
    return 1 + (scale - 1) * (2 / (1 + np.exp(-count)) - 1)


def item_quality(count: np.ndarray, sentiment: np.ndarray, scale: int) -> np.ndarray:
    return 1 + (scale - 1) * np.exp(-np.logaddexp(0, -count * sentiment))


@dataclass
class AspectMatrices:
    """X (`attention`) and Y (`quality`). With no aspects, `counter` does not apply."""

    aspects: list[str]
    user_ids: list[str]
    item_ids: list[str]
    attention: np.ndarray
    quality: np.ndarray

    def users(self) -> dict[str, np.ndarray]:
        """A user who was not trained on has mentioned nothing."""
        nothing = partial(np.zeros, len(self.aspects), np.float32)
        return defaultdict(nothing, zip(self.user_ids, self.attention, strict=True))

    def as_items(self, compute: Compute) -> EncodedItems:
        """Aspects as an item's numbers, so that ranking and verifying need nothing new."""
        # The prefix keeps an aspect called "name" or "title" apart from those fields.
        names = [f"aspect.{aspect}" for aspect in self.aspects]
        table = pd.DataFrame(np.where(self.quality > 0, self.quality, np.nan), columns=names)
        table = table.astype("float64").copy().assign(item_id=self.item_ids)
        vectors = ItemVectors([], TabularLayout.of_aspects(names), False, self.quality)
        return EncodedItems(table, vectors, None, compute)


def build_matrices(
    mentions: pd.DataFrame, splits: pd.DataFrame, item_ids: list[str], settings: AspectSettings
) -> AspectMatrices:
    """No mention from a validation or test interaction counts, not even to choose the aspects."""
    seen = mentions[~is_in_splits(mentions, splits, HELD_OUT)]
    counts = seen.aspect.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    aspects = list(counts.index[counts >= settings.min_mentions][: settings.max_aspects])
    seen = seen[seen.aspect.isin(aspects)]
    user_ids = sorted(splits.user_id[splits.split == "train"].unique())

    def matrix(owner: str, ids: list[str]) -> np.ndarray:
        cells = (
            seen[seen[owner].isin(ids)].groupby([owner, "aspect"]).polarity.agg(["size", "mean"])
        )
        count, sentiment = cells["size"].to_numpy(float), cells["mean"].to_numpy(float)
        result = np.zeros((len(ids), len(aspects)), np.float32)
        rows = pd.Index(ids).get_indexer(cells.index.get_level_values(0))
        columns = pd.Index(aspects).get_indexer(cells.index.get_level_values(1))
        if owner == "user_id":
            result[rows, columns] = user_attention(count, settings.rating_scale)
        else:
            result[rows, columns] = item_quality(count, sentiment, settings.rating_scale)
        return result

    return AspectMatrices(
        aspects, user_ids, item_ids, matrix("user_id", user_ids), matrix("item_id", item_ids)
    )
