"""What users allow an explanation to change."""

import math
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from pydantic import Field, field_validator, model_validator

from whyrec import text
from whyrec.core import WhyrecError, id_text, suggest
from whyrec.ranking import Model
from whyrec.runtime import Settings

EditKind = Literal[
    "remove",
    "replace",
    "insert",
    "category",
    "hours",
    "number",
    "aspect",
    "history",
    "label",
    "profile",
    "context",
    "stage",
]


def value_text(value: Any) -> str:
    """A value as edits and constraints hold it. YAML reads yes as True."""
    return ("no", "yes")[bool(value)] if isinstance(value, bool | np.bool_) else id_text(value)


class NumberRule(Settings):
    min: float | None = None
    max: float | None = None
    direction: Literal["up", "down"] | None = None
    max_shift: float | None = Field(None, gt=0)

    @model_validator(mode="after")
    def _in_order(self) -> "NumberRule":
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max")
        return self

    def permits(self, before: float, after: float) -> bool:
        return (
            (self.min is None or after >= self.min)
            and (self.max is None or after <= self.max)
            and self.direction in (None, "up" if after > before else "down")
            and abs(after - before) <= (self.max_shift or math.inf)
        )


class Constraints(Settings):
    """Limits that every explainer, and `improve`, keeps. See docs/constraints.md."""

    locked_fields: list[str] = []
    locked_words: list[str] = []
    locked_items: list[str] = []
    allowed_values: dict[str, list[str]] = {}
    numbers: dict[str, NumberRule] = {}
    max_size: int | None = Field(None, ge=1)
    kinds: list[EditKind] | None = None
    insert_words: list[str] = []
    allow_names: bool = False
    nouns_only: bool = False
    typical_attributes: bool = False

    @property
    def most_causes(self) -> int:
        return self.max_size or 10**9

    def allows(self, kind: str, field: str) -> bool:
        """Whether that kind of edit may be made to the field."""
        return not is_locked(self, field) and (self.kinds is None or kind in self.kinds)

    @field_validator("locked_fields", "locked_words", "kinds", "insert_words", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        # --params cannot hold a comma, so one value may stand for a list.
        return [value] if isinstance(value, str) else value

    @field_validator("locked_items", mode="before")
    @classmethod
    def _ids_of_any_type(cls, value: Any) -> list[str]:
        many = isinstance(value, Iterable) and not isinstance(value, str)
        return [id_text(item_id) for item_id in (value if many else [value])]

    @field_validator("allowed_values", mode="before")
    @classmethod
    def _values_of_any_type(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {
            field: list(map(value_text, values))
            if isinstance(values, list | tuple | range)
            else values
            for field, values in value.items()
        }


def is_locked(constraints: Constraints, field: str) -> bool:
    """`hours` locks `hours.Monday` too, and `location` both coordinates."""
    names = {field, field.partition(".")[0]}
    if field in ("latitude", "longitude"):
        names.add("location")
    return not names.isdisjoint(constraints.locked_fields)


def check_constraints(constraints: Constraints, model: Model) -> None:
    """A misspelt field would otherwise constrain nothing, without a word."""
    items, profiles = model.items, model.profiles
    asked = (*profiles.users.columns, *profiles.context, *model.events.headers)
    columns = {*items.table.columns, *map(str, asked)}
    groups = {column.partition(".")[0] for column in columns}
    groups |= {
        "aspect",
        "history",
        "profile",
        "context",
        *(model.stages.names if model.stages else ()),
    }
    groups |= {"location"} if "latitude" in columns else set()
    fields = items.tabular.fields
    choices = {
        "locked_fields": columns
        | groups
        | {f for f in constraints.locked_fields if f.startswith("aspect.")},
        "allowed_values": {c for c in columns if c not in fields or fields[c].kind != "number"},
        "numbers": {c for c in columns if c not in fields or fields[c].kind == "number"},
    }
    for option, known in choices.items():
        for name in getattr(constraints, option):
            if name not in known:
                raise WhyrecError(
                    f"constraints.{option}: '{name}' does not fit. {suggest(name, known)}"
                )
    for name, values in constraints.allowed_values.items():
        if name in fields and fields[name].kind == "category":
            known = {*items.table[name].dropna().unique(), *fields[name].values}
            for value in set(values) - known:
                raise WhyrecError(
                    f"constraints.allowed_values: no item has {name} '{value}'."
                    f" {suggest(value, known)}"
                )
    for item_id in (one for one in constraints.locked_items if one not in items.positions):
        raise WhyrecError(f"constraints.locked_items: there is no item '{item_id}'. Give item ids.")
    for word in constraints.insert_words:
        if items.clean(word) != word or not _is_one_word(word):
            raise WhyrecError(
                f"constraints.insert_words: '{word}' is not one word that a listing would keep."
                ' Give words such as "oak" or "eco-friendly", and none such as "the" or "x200".'
            )


def _is_one_word(word: str) -> bool:
    """Hyphens may join its parts, as in "eco-friendly" and "built-in"."""
    parts = word.split("-")
    counts = [len(text.content_words(part)) for part in parts]
    return all(parts) and " " not in word and max(counts) == 1
