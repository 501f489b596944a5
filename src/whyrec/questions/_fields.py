"""The fields of a listing that a person may change, and the values that they may give."""

from typing import Any

from whyrec.causes import Setup
from whyrec.core import WhyrecError, parse_hours, suggest
from whyrec.data import TabularField, label_cell, labels_in
from whyrec.ranking import Model

_LARGEST_NUMBER = 1e12
_MOST_CHOICES = 200


def editable_fields(model: Model, item: int) -> list[str]:
    """The fields of an item's listing that the recommender may read, texts first."""
    items = model.items
    texts = [name for name in items.text_fields if (item, name) not in items.read_only]
    return [*texts, *items.tabular.fields] if model.declares.reads_listing else []


def known_values(model: Model, name: str) -> list[str]:
    """The values of a category, or the labels, that some item has. A flag has both of its own."""
    field, stated = model.items.tabular.fields[name], model.items.table[name].dropna().unique()
    if field.kind == "labels":
        return sorted({label for cell in stated for label in labels_in(cell)})
    return sorted({*stated, *field.values})


def checked_field(model: Model, item: int, name: str, value: Any) -> Any:
    """A typed value as a listing holds it. A recommender need not cope with any other."""
    if name not in (editable := editable_fields(model, item)):
        fix = suggest(name, editable) if editable else "This recommender reads no listing."
        raise WhyrecError(f"fields: '{name}' cannot be changed. {fix}")
    if name in model.items.text_fields:
        return model.items.clean("" if value is None else str(value))
    try:
        return _checked_value(model, model.items.tabular.fields[name], value)
    except WhyrecError as error:
        raise WhyrecError(f"fields.{name}: {error}") from None


def _checked_value(model: Model, field: TabularField, value: Any) -> Any:
    if field.kind == "number":
        try:
            if abs(number := float(value)) <= _LARGEST_NUMBER:
                return number
        except (TypeError, ValueError):
            pass
        raise WhyrecError(f"Give a number within ±{_LARGEST_NUMBER:g}, not {value!r}.")
    if value in (None, "") or (field.kind, value) == ("hours", "closed"):
        if field.kind == "category" and not model.takes_unstated(field.name):
            raise WhyrecError("The recommender cannot score an item without it. Give a value.")
        return None
    if field.kind == "hours":
        parse_hours(str(value))
        return value
    given = [one.strip() for one in labels_in(str(value))] if field.kind == "labels" else [value]
    known = known_values(model, field.name)
    for unknown in set(given) - {*known, ""}:
        raise WhyrecError(f"No item has '{unknown}'. {suggest(str(unknown), known)}")
    return label_cell(given) if field.kind == "labels" else value


def describe_item(setup: Setup, item: int) -> dict[str, Any]:
    model, items = setup.model, setup.items
    listing, fields = items.listing(item), []
    for name in editable_fields(model, item):
        kind = "text" if name in items.text_fields else items.tabular.fields[name].kind
        choices = known_values(model, name) if kind == "category" else []
        choices = choices if len(choices) <= _MOST_CHOICES else []
        fields.append({"name": name, "kind": kind, "value": listing[name], "choices": choices})
    traits = [
        {"cause": trait.cause, "fields": sorted({edit.field for edit in trait.edits})}
        for trait in (setup.traits(item).open if fields else ())
    ]
    return {"id": items.ids[item], "title": items.label(item), "fields": fields, "traits": traits}
