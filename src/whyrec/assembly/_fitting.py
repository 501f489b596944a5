"""The checkpoint of the recommender that the parameters choose."""

from dataclasses import replace
from typing import Any

import pandas as pd

from whyrec.assembly._asking import Asking
from whyrec.assembly._own_model import OwnModel
from whyrec.core import HasOwnLists
from whyrec.data import Histories, Items, TabularLayout
from whyrec.models import COLLABORATIVE, Checkpoint, RecommenderSettings, train_collaborative
from whyrec.paper import ItemVectors, TrainingSettings, check_scorer, train_network
from whyrec.ranking import ListRule, check_own_lists, model_for
from whyrec.runtime import Compute


def make_checkpoint(
    choice: RecommenderSettings,
    vectors: ItemVectors,
    items: pd.DataFrame,
    histories: Histories,
    asking: Asking,
    training: TrainingSettings,
    tuned: dict[str, Any],
    rule: ListRule,
    compute: Compute,
) -> Checkpoint:
    """A user's own model is checked, and only its name is stored."""
    if own := OwnModel.named(choice.own_paths):
        _check(own, str(choice.own_code), items, histories, asking, vectors.vectors.shape[1], rule)
        about = {"name": choice.own_code, "with_validation": True, "half_life": None}
        checkpoint = Checkpoint(about=about | choice.own_paths)
    elif choice.model in COLLABORATIVE:
        checkpoint = train_collaborative(choice, tuned, histories, list(items.item_id), rule)
    else:
        checkpoint = train_network(vectors, histories, training, tuned, rule, compute)
    return replace(checkpoint, about=checkpoint.about | asking.to_store())


def _check(
    own: OwnModel,
    name: str,
    items: pd.DataFrame,
    histories: Histories,
    asking: Asking,
    width: int,
    rule: ListRule,
) -> None:
    """On requests as they will be served. A run loads the model by name, so nothing is mended."""
    if own.needs_vectors:
        check_scorer(own.code, width)
        return
    events = asking.events.rows if asking.events else histories.rows
    events = events[["user_id", "item_id"]].astype("str")
    library = own.code.for_run(events, rule.top_k)[0] if isinstance(own.code, HasOwnLists) else None
    catalogue = Items(items, [], TabularLayout.unscaled(items, {}))
    served = Histories.of_events(events, catalogue.ids)
    model = model_for(name, own.recommender(catalogue), catalogue, served, **asking.for_model())
    own.check(model, items.drop(columns="shown_title", errors="ignore"))
    if library:
        check_own_lists(model, library, rule.top_k, rule.seed)
