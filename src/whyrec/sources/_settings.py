"""The parameters of cleaning, and of the generated corpora."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from whyrec.runtime import Settings

# --params cannot hold a comma, so one value may stand for a list.
_Values = Annotated[list[str], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [v])]


class CleaningSettings(Settings):
    min_user_rows: int = Field(5, ge=1)
    min_item_rows: int = Field(10, ge=1)
    until_stable: bool = False
    drop_mixed_words: bool = True
    skip_broken_lines: bool = False
    at_least: dict[str, float] = {}
    keep: dict[str, _Values] = {}
    as_typed: _Values = []

    @property
    def for_edits(self) -> bool | None:
        """`drop_mixed_words` for edited text. None leaves it uncleaned, as typed text must be."""
        return None if self.as_typed else self.drop_mixed_words


REGULAR_ROWS = 20


class GeneratorSettings(Settings):
    kind: Literal["shop", "venues"] | None = "shop"
    users: int = Field(240, ge=1)
    items: int = Field(300, ge=48)
    reviews: int | None = Field(None, ge=1)
    tips: int | None = Field(None, ge=0)
    review_words: int = Field(0, ge=0)
    seed: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _reviews_fit(self) -> Self:
        if self.reviews and not self.users <= self.reviews <= REGULAR_ROWS * self.users:
            raise ValueError(f"reviews should be from 1 to {REGULAR_ROWS} times users")
        return self
