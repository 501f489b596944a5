"""The ways to a checkpoint: train on features, aspects or interactions, or adopt a user's model."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from whyrec.core import Query
from whyrec.data import Histories, ItemVectors
from whyrec.models import COLLABORATIVE, SERVED, Fitter, RecommenderSettings, interactions_of
from whyrec.paper import AspectMatrices, Checkpoint, TrainingSettings
from whyrec.ranking import ListRule, check_ranker, check_recommender, check_scorer
from whyrec.runtime import Compute, import_object


def train_network(
    vectors: ItemVectors,
    histories: Histories,
    settings: TrainingSettings,
    tuned: dict[str, Any],
    rule: ListRule,
    compute: Compute,
    on_epoch: Callable[[int, float], None] | None = None,
) -> Checkpoint:
    # Imported here because torch takes seconds, and most commands never train.
    from whyrec.paper import Trainer

    recipe, sources = settings.resolve(tuned)
    device = compute.torch_device()
    checkpoint = Trainer(
        vectors.vectors, vectors.text_width, histories, recipe, rule, device
    ).train(on_epoch)
    checkpoint.about["sources"] = sources
    return checkpoint


def train_aspect_network(
    matrices: AspectMatrices,
    splits: pd.DataFrame,
    settings: TrainingSettings,
    rule: ListRule,
    compute: Compute,
) -> Checkpoint:
    if not (matrices.quality != matrices.quality[0]).any():
        why = "counter needs aspects: from an aspects.* file, or from review text."
        return Checkpoint(about={"skipped": why})
    from whyrec.paper import Trainer

    # X and Y hold no validation row to refit on, and all aspects share one scale already.
    as_they_are = {"refit": False, "standardise": bool(settings.standardise)}
    recipe = settings.resolve({})[0].model_copy(update=as_they_are)
    histories = Histories(splits, matrices.item_ids)
    width, device = len(matrices.aspects), compute.torch_device()
    return Trainer(
        matrices.quality, width, histories, recipe, rule, device, matrices.users()
    ).train()


def train_collaborative(
    choice: RecommenderSettings,
    tuned: dict[str, Any],
    histories: Histories,
    item_ids: list[str],
    rule: ListRule,
    to_measure: bool = True,
) -> Checkpoint:
    """Values are chosen on validation. It is fitted `to_measure` it, and again on everything."""
    values, sources = choice.values(tuned)
    fitter, count = Fitter(histories, item_ids, rule), len(item_ids)
    first = histories if to_measure else histories.whole()
    checkpoint = fitter.fit(choice.model, values, interactions_of(first, count, True))
    if first.target == "test" and histories.measured_ids:
        everything = interactions_of(histories.whole(), count, True)
        served = fitter.fit(choice.model, checkpoint.about["settings"], everything)
        checkpoint.weights |= {SERVED + name: array for name, array in served.weights.items()}
    sources |= {name: "chosen on validation" for name, value in values.items() if value is None}
    checkpoint.about |= {"model": choice.model, "with_validation": True, "sources": sources}
    return checkpoint


def adopt(
    choice: RecommenderSettings, vectors: ItemVectors, items: pd.DataFrame, histories: Histories
) -> Checkpoint:
    name, user_id = choice.own_code or "", (histories.measured_ids or histories.all_user_ids)[0]
    items = items.drop(columns="shown_title", errors="ignore")
    about = {"name": name, "with_validation": True, "half_life": None}
    if choice.scorer:
        check_scorer(import_object(name), vectors.vectors.shape[1])
    elif choice.ranker:
        check_ranker(import_object(name), user_id, items)
    else:
        history = items.item_id.to_numpy()[histories.past(user_id)]
        check_recommender(import_object(name), Query(user_id, tuple(history)), items)
        about["model"] = name
    return Checkpoint(about=about | {"scorer": choice.scorer, "ranker": choice.ranker})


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
    """The checkpoint of whichever recommender the parameters choose."""
    if choice.own_code:
        return adopt(choice, vectors, items, histories)
    if choice.model in COLLABORATIVE:
        return train_collaborative(choice, tuned, histories, list(items.item_id), rule)
    return train_network(vectors, histories, training, tuned, rule, compute)
