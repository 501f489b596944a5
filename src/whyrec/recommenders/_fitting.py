"""The three ways to a checkpoint: train on features, train on aspects, or adopt a user's model."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from whyrec.features import AspectMatrices, Histories, ItemVectors
from whyrec.recommenders._check import check_ranker, check_scorer
from whyrec.recommenders._lists import ListRule
from whyrec.recommenders._recipes import Checkpoint, OwnRecommender, TrainingSettings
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
    from whyrec.recommenders._training import Trainer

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
    from whyrec.recommenders._training import Trainer

    if not (matrices.quality != matrices.quality[0]).any():
        why = "counter needs aspects: from an aspects.* file, or from review text."
        return Checkpoint(about={"skipped": why})
    # X and Y hold no validation row to refit on, and all aspects share one scale already.
    as_they_are = {"refit": False, "standardise": bool(settings.standardise)}
    recipe = settings.resolve({})[0].model_copy(update=as_they_are)
    histories = Histories(splits, matrices.item_ids)
    width, device = len(matrices.aspects), compute.torch_device()
    return Trainer(
        matrices.quality, width, histories, recipe, rule, device, matrices.users()
    ).train()


def adopt(
    own: OwnRecommender, vectors: ItemVectors, items: pd.DataFrame, histories: Histories
) -> Checkpoint:
    name = own.scorer or own.ranker or ""
    if own.scorer:
        check_scorer(import_object(name), vectors.vectors.shape[1])
    else:
        check_ranker(import_object(name), histories.user_ids[0], items)
    about = {"name": name, "with_validation": True, "half_life": None}
    return Checkpoint(about=about | own.model_dump())
