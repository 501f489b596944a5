"""Put stored parts together as a ranker."""

import pandas as pd

from whyrec.features import AspectMatrices, EncodedItems, EncodedText, Histories, ItemVectors
from whyrec.recommenders._heads import Head, NetworkHead, ScorerHead
from whyrec.recommenders._rankers import Ranker, TableRanker, VectorRanker
from whyrec.recommenders._recipes import Checkpoint
from whyrec.runtime import Compute, import_object


def ranker_of(checkpoint: Checkpoint, items: EncodedItems, histories: Histories) -> Ranker:
    about = checkpoint.about
    if about.get("ranker"):
        return TableRanker(about["name"], items, histories, import_object(about["ranker"]))
    head: Head
    if about.get("scorer"):
        head = ScorerHead(import_object(about["scorer"]), items.vectors.shape[1])
    else:
        head = NetworkHead(checkpoint.weights)
    return VectorRanker(
        about["name"], items, histories, head, about["with_validation"], about["half_life"]
    )


def stored_ranker(
    checkpoint: Checkpoint,
    table: pd.DataFrame,
    vectors: ItemVectors,
    text: EncodedText,
    splits: pd.DataFrame,
    compute: Compute,
) -> Ranker:
    items = EncodedItems(table, vectors, text, compute)
    return ranker_of(checkpoint, items, Histories(splits, items.ids))


def aspect_ranker(
    checkpoint: Checkpoint, aspects: AspectMatrices, splits: pd.DataFrame, compute: Compute
) -> VectorRanker:
    items = aspects.as_items(compute)
    return VectorRanker(
        "aspect_network",
        items,
        Histories(splits, items.ids),
        NetworkHead(checkpoint.weights),
        fixed_users=aspects.users(),
    )
