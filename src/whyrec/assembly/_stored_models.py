"""Put a checkpoint and stored features together as a model."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import pandas as pd

from whyrec.assembly._asking import Asking
from whyrec.assembly._own_model import OwnModel
from whyrec.core import Recommender
from whyrec.data import EventLog, Histories, StoredEvents
from whyrec.models import COLLABORATIVE, Checkpoint, collaborative_model
from whyrec.paper import AspectMatrices, EncodedItems, NetworkHead, VectorRecommender
from whyrec.ranking import Model, model_for
from whyrec.runtime import Compute


def model_of(
    checkpoint: Checkpoint,
    items: EncodedItems,
    histories: Histories,
    asking: Asking,
    log: EventLog | None = None,
    unlisted: Iterable[str] = (),
) -> Model:
    """A user's own recommender is served every event, and measured on the choices alone."""
    about, whole, to_measure = checkpoint.about, histories.whole(), asking
    measured = served = _recommender(checkpoint, items)
    if about.get("model") in COLLABORATIVE:
        served = collaborative_model(checkpoint, items.ids, served=True)
    is_built_in = about["name"] in ("network", *COLLABORATIVE)
    if log and isinstance(asking.events, StoredEvents) and not is_built_in:
        whole = Histories.of_events(asking.events.rows, items.ids, histories.all_user_ids)
        to_measure = replace(asking, events=asking.events.choices())
    make: Callable[..., Model] = partial(
        model_for, about["name"], learns_from_choices=about["name"] in COLLABORATIVE
    )
    hidden = make(
        measured,
        items,
        histories,
        with_validation=about["with_validation"],
        **to_measure.for_model(),
    )
    return make(
        served, items, whole, measured=hidden, unlisted=unlisted, log=log, **asking.for_model()
    )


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
