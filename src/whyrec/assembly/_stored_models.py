"""Put a checkpoint and stored features together as a model."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import pandas as pd

from whyrec.assembly._own_model import OwnModel
from whyrec.core import Recommender
from whyrec.data import EventLog, Histories
from whyrec.models import COLLABORATIVE, Checkpoint, collaborative_model
from whyrec.paper import AspectMatrices, EncodedItems, NetworkHead, VectorRecommender
from whyrec.ranking import Model, model_for
from whyrec.runtime import Compute


def model_of(
    checkpoint: Checkpoint,
    items: EncodedItems,
    histories: Histories,
    log: EventLog | None = None,
    unlisted: Iterable[str] = (),
    **asking: Any,
) -> Model:
    """A user's own recommender is served every row of the `log`, and not only the choices.

    `asking` are `Model`'s events, profiles and `exclude_seen`.
    """
    about = checkpoint.about
    is_built_in = about["name"] in ("network", *COLLABORATIVE)
    measured = served = _recommender(checkpoint, items)
    if about.get("model") in COLLABORATIVE:
        served = collaborative_model(checkpoint, items.ids, served=True)
    whole = histories.whole()
    if log and not is_built_in:
        whole = Histories.of_events(log.served(), items.ids, histories.all_user_ids)
    make: Callable[..., Model] = partial(
        model_for, about["name"], learns_from_choices=about["name"] in COLLABORATIVE, **asking
    )
    hidden = make(measured, items, histories, with_validation=about["with_validation"])
    return make(served, items, whole, measured=hidden, unlisted=unlisted, log=log)


def _recommender(checkpoint: Checkpoint, items: EncodedItems) -> Recommender:
    about = checkpoint.about
    if about.get("model") in COLLABORATIVE:
        return collaborative_model(checkpoint, items.ids)
    if own := OwnModel.named(about):
        return own.recommender(items)
    return VectorRecommender(items, NetworkHead(checkpoint.weights), about["half_life"])


def aspect_model(
    checkpoint: Checkpoint, aspects: AspectMatrices, splits: pd.DataFrame, compute: Compute
) -> Model:
    items, head = aspects.as_items(compute), NetworkHead(checkpoint.weights)
    recommender = VectorRecommender(items, head, fixed_users=aspects.users())
    histories = Histories(splits, items.ids)
    measured = Model("aspect_network", recommender, items, histories, with_validation=False)
    return Model(measured.name, recommender, items, histories.whole(), measured=measured)
