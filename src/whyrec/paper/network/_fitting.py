"""Train the network on item vectors, or on aspects for the CountER baseline."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from whyrec.data import Histories
from whyrec.models import Checkpoint
from whyrec.paper._settings import TrainingSettings
from whyrec.paper.aspects._matrices import AspectMatrices
from whyrec.paper.encoder._encoded_items import ItemVectors
from whyrec.ranking import ListRule
from whyrec.runtime import Compute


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
    from whyrec.paper.network._training import Trainer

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
    from whyrec.paper.network._training import Trainer

    # X and Y hold no validation row to refit on, and all aspects share one scale already.
    as_they_are = {"refit": False, "standardise": bool(settings.standardise)}
    recipe = settings.resolve({})[0].model_copy(update=as_they_are)
    histories = Histories(splits, matrices.item_ids)
    width, device = len(matrices.aspects), compute.torch_device()
    return Trainer(
        matrices.quality, width, histories, recipe, rule, device, matrices.users()
    ).train()
