"""The parameters of the paper's features, its network and its methods."""

from typing import Any, Literal

from pydantic import Field

from whyrec.runtime import Settings, UserCount

DEFAULT_MODEL = "google-bert/bert-base-uncased"


class EncoderSettings(Settings):
    model: str = DEFAULT_MODEL
    precision: Literal["auto", "float32", "bfloat16", "int8"] = "auto"
    language_model: str | None = "auto"


class FeatureSettings(Settings):
    text: bool = True
    tabular: bool = True
    brand: bool = False
    price: bool = False
    min_value_count: int = Field(5, ge=1)
    min_scale: float = Field(0.25, gt=0)


class AspectSettings(Settings):
    max_aspects: int = Field(500, ge=1)
    min_mentions: int = Field(5, ge=1)
    rating_scale: int = Field(5, ge=2)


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


class DescentSettings(Settings):
    alpha: float = Field(0.2, ge=0)
    hinge_weight: float = Field(100, gt=0)
    hinge_on: Literal["logit", "score"] = "score"
    learning_rate: float = Field(0.01, gt=0)
    steps: int = Field(1000, ge=1)
    patience: int = Field(100, ge=0)


class CounterSettings(DescentSettings):
    gamma: float = Field(1.0, ge=0)
    threshold: float = Field(0.1, gt=0)
    patience: int = Field(50, ge=0)
    start: Literal["original", "random"] = "original"
    retry: bool = True


class CounterTextSettings(DescentSettings):
    gamma: float = Field(0.7, ge=0)
    threshold: float = Field(0.3, gt=0, lt=1)
    start: Literal["original", "random"] = "original"


class GeneticSettings(Settings):
    population: int = Field(200, ge=2)
    alpha: float = Field(1.0, gt=0)
    score_weight: float = Field(10, gt=0)
    beta: float = Field(10, ge=0)
    gene_on: float = Field(0.9, ge=0, le=1)
    crossover: float = Field(0.99, ge=0, le=1)
    mutation: float = Field(0.1, ge=0, le=1)
    mutated_population: float = Field(0.5, ge=0, le=1)
    mutated_genes: float = Field(0.1, ge=0, le=1)
    good_fitness: float = 1.0
    generations: int = Field(10, ge=1)
    max_generations: int = Field(50, ge=1)


class GumbelSettings(DescentSettings):
    max_users: UserCount = 20
    temperature: float = Field(2.0, gt=0)
    learning_rate: float = Field(0.5, gt=0)
    beta: float = Field(1000, ge=0)
    gamma: float = Field(1.0, ge=0)
    steps: int = Field(200, ge=1)
    patience: int = Field(0, ge=0)
    original_logit: float = 3.0
    hinge_on: Literal["logit", "score"] = "logit"
    number_learning_rate: float = Field(0.01, gt=0)
    shortlist: int = Field(4, ge=0, description="0 is the paper's way: every word")
    max_shortlist: int = Field(16, ge=1)
    matrix: Literal["narrow", "whole"] = "narrow"
    min_shift: float = Field(0.1, ge=0)
