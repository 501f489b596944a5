"""How the network is trained, and where each value came from."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from pydantic import Field

from whyrec.runtime import Settings


class Recipe(Settings):
    standardise: bool = True
    components: int = Field(254, ge=0)
    similarity_start: bool = True
    optimiser: Literal["adamw", "sgd"] = "adamw"
    learning_rate: float = Field(0.0003, gt=0)
    weight_decay: float = Field(0.01, ge=0)
    negatives: int = Field(5, ge=1)
    popularity_power: float = Field(1.0, ge=0)
    user_items: Literal["all", "others", "earlier"] = "earlier"
    half_life: float = Field(4.0, ge=0)
    batch_size: int = Field(256, ge=1)
    epochs: int = Field(20, ge=1)
    patience: int = Field(5, ge=1)
    stop_on: Literal["objective", "ndcg"] = "objective"
    refit: bool = True


RECIPES = {
    "default": Recipe(),
    "paper": Recipe(
        standardise=False,
        components=0,
        similarity_start=False,
        optimiser="sgd",
        learning_rate=0.01,
        weight_decay=0,
        popularity_power=0,
        user_items="all",
        half_life=0,
        batch_size=32,
        patience=20,
        stop_on="ndcg",
        refit=False,
    ),
}


class TrainingSettings(Settings):
    """A named recipe. Any value that is set here overrides the recipe's, and a tuned one."""

    recipe: Literal["default", "paper"] = "default"
    standardise: bool | None = None
    components: int | None = Field(None, ge=0)
    similarity_start: bool | None = None
    optimiser: Literal["adamw", "sgd"] | None = None
    learning_rate: float | None = Field(None, gt=0)
    weight_decay: float | None = Field(None, ge=0)
    negatives: int | None = Field(None, ge=1)
    popularity_power: float | None = Field(None, ge=0)
    user_items: Literal["all", "others", "earlier"] | None = None
    half_life: float | None = Field(None, ge=0)
    batch_size: int | None = Field(None, ge=1)
    epochs: int | None = Field(None, ge=1)
    patience: int | None = Field(None, ge=1)
    stop_on: Literal["objective", "ndcg"] | None = None
    refit: bool | None = None

    def resolve(self, tuned: dict[str, Any]) -> tuple[Recipe, dict[str, str]]:
        given = self.model_dump(exclude={"recipe"}, exclude_none=True)
        sources = dict.fromkeys(Recipe.model_fields, f"{self.recipe} recipe")
        sources |= dict.fromkeys(tuned, "tuned") | dict.fromkeys(given, "parameters")
        return Recipe(**RECIPES[self.recipe].model_dump() | tuned | given), sources


@dataclass
class Checkpoint:
    """A model's weights, or none for a user's own recommender, and how it was made."""

    weights: dict[str, np.ndarray] = field(default_factory=dict)
    about: dict[str, Any] = field(default_factory=dict)
