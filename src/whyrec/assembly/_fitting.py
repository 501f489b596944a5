"""The checkpoint of the recommender that the parameters choose."""

from typing import Any

import pandas as pd

from whyrec.assembly._own_model import OwnModel
from whyrec.core import Query
from whyrec.data import Histories
from whyrec.models import COLLABORATIVE, Checkpoint, RecommenderSettings, train_collaborative
from whyrec.paper import ItemVectors, TrainingSettings, train_network
from whyrec.ranking import ListRule
from whyrec.runtime import Compute


def make_checkpoint(
    choice: RecommenderSettings,
    vectors: ItemVectors,
    items: pd.DataFrame,
    histories: Histories,
    training: TrainingSettings,
    tuned: dict[str, Any],
    rule: ListRule,
    compute: Compute,
) -> Checkpoint:
    """A user's own model is checked, and only its name is stored."""
    if own := OwnModel.named(choice.own_paths):
        user_id = (histories.measured_ids or histories.all_user_ids)[0]
        query = Query(user_id, items.item_id.to_numpy()[histories.past(user_id)])
        own.check(
            query, items.drop(columns="shown_title", errors="ignore"), vectors.vectors.shape[1]
        )
        about = {"name": choice.own_code, "with_validation": True, "half_life": None}
        return Checkpoint(about=about | choice.own_paths)
    if choice.model in COLLABORATIVE:
        return train_collaborative(choice, tuned, histories, list(items.item_id), rule)
    return train_network(vectors, histories, training, tuned, rule, compute)
