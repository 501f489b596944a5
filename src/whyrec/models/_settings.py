"""Which recommender a run explains."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from whyrec.core import suggest
from whyrec.runtime import CodePath, Settings, code_path

COLLABORATIVE = ("ease", "als", "neighbours")
_BUILT_IN = ("network", *COLLABORATIVE)


def _model_name(name: str) -> str:
    if name in _BUILT_IN:
        return name
    if ":" not in name:
        raise ValueError(f"no such model. {suggest(name, [*_BUILT_IN, 'my_module:my_model'])}")
    return code_path(name)


class EaseSettings(Settings):
    """A value that is None is chosen on validation."""

    ridge: float | None = Field(None, gt=0)
    half_life: float | None = Field(None, ge=0)
    max_items: int = Field(15_000, ge=2)


class AlsSettings(Settings):
    factors: int = Field(64, ge=1)
    regularization: float = Field(10.0, gt=0)
    alpha: float = Field(4.0, gt=0)
    iterations: int = Field(15, ge=1)


class NeighbourSettings(Settings):
    """A value that is None is chosen on validation."""

    half_life: float | None = Field(None, ge=0)


class RecommenderSettings(Settings):
    model: Annotated[str, AfterValidator(_model_name)] = "network"
    ease: EaseSettings = EaseSettings()
    als: AlsSettings = AlsSettings()
    neighbours: NeighbourSettings = NeighbourSettings()
    scorer: CodePath | None = None
    ranker: CodePath | None = None

    @model_validator(mode="after")
    def _only_one(self) -> "RecommenderSettings":
        chosen = [
            n for n in ("model", "scorer", "ranker") if getattr(self, n) not in (None, "network")
        ]
        if len(chosen) > 1:
            raise ValueError(f"set {' or '.join(chosen)}, not both")
        return self

    @property
    def own_code(self) -> str | None:
        """The user's own recommender as `module:name`, if they name one."""
        return self.scorer or self.ranker or (None if self.model in _BUILT_IN else self.model)

    @property
    def own_paths(self) -> dict[str, str | None]:
        """The user's own code, under the key that names it."""
        own = {} if self.model in _BUILT_IN else {"model": self.model}
        return {**own, "scorer": self.scorer, "ranker": self.ranker}

    @property
    def reads_vectors(self) -> bool:
        return self.model == "network" and self.ranker is None

    def values(self, tuned: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
        """A collaborative model's values, and each one's source. One that the user set stays."""
        given: Settings = getattr(self, self.model)
        moved = given.model_dump(exclude_defaults=True)
        sources = dict.fromkeys(type(given).model_fields, "default")
        sources |= dict.fromkeys(tuned, "tuned") | dict.fromkeys(moved, "parameters")
        return given.model_dump() | tuned | moved, sources
