"""Put a checkpoint and stored features together as a model."""

import pandas as pd

from whyrec.core import Recommender
from whyrec.features import AspectMatrices, EncodedItems, Histories
from whyrec.recommenders._by_user_id import ByUserId
from whyrec.recommenders._choice import COLLABORATIVE
from whyrec.recommenders._collaborative_fitting import collaborative_model
from whyrec.recommenders._heads import NetworkHead, scorer_head
from whyrec.recommenders._model import Model
from whyrec.recommenders._recipes import Checkpoint
from whyrec.recommenders._vectors import VectorRecommender
from whyrec.runtime import Compute, import_object


def model_of(checkpoint: Checkpoint, items: EncodedItems, histories: Histories) -> Model:
    about = checkpoint.about
    recommender: Recommender
    if about.get("model") in COLLABORATIVE:
        recommender = collaborative_model(checkpoint, items.ids)
    elif about.get("model"):
        recommender = import_object(about["model"])
    elif about.get("ranker"):
        recommender = ByUserId(import_object(about["ranker"]))
    elif about.get("scorer"):
        head = scorer_head(import_object(about["scorer"]), items.vectors.shape[1])
        recommender = VectorRecommender(items, head)
    else:
        recommender = VectorRecommender(items, NetworkHead(checkpoint.weights), about["half_life"])
    return Model(
        about["name"], recommender, items, histories, with_validation=about["with_validation"]
    )


def aspect_model(
    checkpoint: Checkpoint, aspects: AspectMatrices, splits: pd.DataFrame, compute: Compute
) -> Model:
    items, head = aspects.as_items(compute), NetworkHead(checkpoint.weights)
    recommender = VectorRecommender(items, head, fixed_users=aspects.users())
    histories = Histories(splits, items.ids)
    return Model("aspect_network", recommender, items, histories, with_validation=False)
