"""Which history items a line may name, and the line's words."""

from collections.abc import Callable, Iterable
from functools import cache
from string import Formatter
from typing import Any

import numpy as np
from pydantic import field_validator

from whyrec.core import WhyrecError, id_text, suggest
from whyrec.data import Items, labels_in
from whyrec.runtime import Settings
from whyrec.wording import item_name

_FIELDS = ("deed", "cause", "cause_id", "item", "item_id")


class BecauseSettings(Settings):
    """The wording of `because`, and what it must not name. See docs/catalogue.md."""

    template: str = "Because you {deed}"
    private_items: list[str] = []
    private_labels: list[str] = []

    @field_validator("private_items", "private_labels", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> list[str]:
        is_many = isinstance(value, Iterable) and not isinstance(value, str)
        return [id_text(one) for one in (value if is_many else [value])]

    @field_validator("template")
    @classmethod
    def _has_plain_fields(cls, template: str) -> str:
        for _, name, form, conversion in Formatter().parse(template):
            if name is not None and (name not in _FIELDS or form or conversion):
                fields = ", ".join(f"{{{field}}}" for field in _FIELDS)
                raise ValueError(f"a template may hold only {fields}")
        return template


def line_maker(items: Items, template: str) -> Callable[[int, int, str], str]:
    """Gives the line for an item, its cause, and the verb for what the user did with the cause."""

    def about(cause: int, verb: str) -> dict[str, str]:
        name = item_name(items.ids[cause], items.title(cause))
        deed = verb.replace("their", "your").replace("{}", name)
        return {"deed": deed, "cause": items.label(cause), "cause_id": items.ids[cause]}

    @cache
    def line(item: int | None, cause: int, verb: str) -> str:
        own = {} if item is None else {"item": items.label(item), "item_id": items.ids[item]}
        return template.format(**own, **about(cause, verb))

    names_item = any(name in ("item", "item_id") for _, name, _, _ in Formatter().parse(template))
    return line if names_item else lambda item, cause, verb: line(None, cause, verb)


def private_items(items: Items, settings: BecauseSettings) -> np.ndarray:
    """For each item, whether no line may name it. A misspelt name would bar none, so it fails."""
    is_private = np.zeros(len(items.ids), bool)
    try:
        is_private[list(map(items.position, settings.private_items))] = True
    except WhyrecError as error:
        raise WhyrecError(f"private_items: {error}") from None
    by_label = items_by_label(items) if settings.private_labels else {}
    for label in settings.private_labels:
        holders = [
            found for (_, one), found in by_label.items() if one.casefold() == label.casefold()
        ]
        if not holders:
            known = {one for _, one in by_label}
            fix = suggest(label, known) if known else "The items have none: give private_items."
            raise WhyrecError(f"private_labels: no item has the category or label '{label}'. {fix}")
        is_private[np.concatenate(holders)] = True
    return is_private


def items_by_label(items: Items) -> dict[tuple[str, str], np.ndarray]:
    """The positions of the items that have each category or label, by its column and value."""
    parts: dict[tuple[str, str], list[np.ndarray]] = {}
    table = items.table.reset_index(drop=True).select_dtypes(exclude="number")
    for column in table.columns.difference(["item_id", "title", "description", *items.text_fields]):
        for cell, positions in table.groupby(column, observed=True).indices.items():
            for label in labels_in(str(cell)):
                parts.setdefault((column, label), []).append(positions)
    return {name: np.concatenate(found) for name, found in parts.items()}
