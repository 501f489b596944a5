"""Put a checkpoint and stored features together as a model."""

from collections.abc import Iterable

import pandas as pd

from whyrec.core import Recommender
from whyrec.data import EncodedItems, EventLog, Histories
from whyrec.models import COLLABORATIVE, collaborative_model
from whyrec.paper import AspectMatrices, Checkpoint, NetworkHead, VectorRecommender, scorer_head
from whyrec.ranking import ByUserId, Model
from whyrec.runtime import Compute, import_object


def model_of(
    checkpoint: Checkpoint,
    items: EncodedItems,
    histories: Histories,
    log: EventLog | None = None,
    unlisted: Iterable[str] = (),
) -> Model:
    """A user's own recommender is served every row of the `log`, and not only the choices."""
    about = checkpoint.about
    is_built_in = about["name"] in ("network", *COLLABORATIVE)
    measured = served = _recommender(checkpoint, items)
    if about.get("model") in COLLABORATIVE:
        served = collaborative_model(checkpoint, items.ids, served=True)
    whole = histories.whole()
    if log and not is_built_in:
        whole = Histories.of_events(log.served(), items.ids, histories.all_user_ids)
    hidden = Model(
        about["name"], measured, items, histories, with_validation=about["with_validation"]
    )
    return Model(about["name"], served, items, whole, measured=hidden, unlisted=unlisted, log=log)


def _recommender(checkpoint: Checkpoint, items: EncodedItems) -> Recommender:
    about = checkpoint.about
    if about.get("model") in COLLABORATIVE:
        return collaborative_model(checkpoint, items.ids)
    if about.get("model"):
        return import_object(about["model"])
    if about.get("ranker"):
        return ByUserId(import_object(about["ranker"]))
    if about.get("scorer"):
        head = scorer_head(import_object(about["scorer"]), items.vectors.shape[1])
        return VectorRecommender(items, head)
    return VectorRecommender(items, NetworkHead(checkpoint.weights), about["half_life"])


def aspect_model(
    checkpoint: Checkpoint, aspects: AspectMatrices, splits: pd.DataFrame, compute: Compute
) -> Model:
    items, head = aspects.as_items(compute), NetworkHead(checkpoint.weights)
    recommender = VectorRecommender(items, head, fixed_users=aspects.users())
    histories = Histories(splits, items.ids)
    measured = Model("aspect_network", recommender, items, histories, with_validation=False)
    return Model(measured.name, recommender, items, histories.whole(), measured=measured)
