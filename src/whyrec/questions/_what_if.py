"""A what-if: one request ranked again after changes that a person chose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from whyrec.causes import Context, changed_fields, edited_history
from whyrec.core import (
    Edit,
    WhyrecError,
    edits_of,
    history_addition,
    history_removal,
    parse_hours,
    suggest,
)
from whyrec.data import TabularField, label_cell, labels_in
from whyrec.ranking import Model, Ranking, User

_LARGEST_NUMBER = 1e12


@dataclass(frozen=True)
class Changes:
    """`without` names traits by their causes. A value in `fields` replaces the whole field."""

    remove: Sequence[str] = ()
    add: Sequence[str] = ()
    without: Sequence[str] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)


def rank_again(
    context: Context, ranking: Ranking, item: int | None, changes: Changes
) -> tuple[Ranking, dict[str, Any]]:
    """The list as it is served after the changes, and the new value of each changed field.

    `item` has the listing edited.
    """
    model, user = context.model, ranking.user
    history = edited_history(model.items, user.history, _history_edits(model, user, changes))
    changed = _changed_listing(context, item, changes)
    if history is not None:
        ranking = _for_user(model, ranking, model.with_history(user, history), item)
    if item is not None and changed:
        pair, scores = ranking.pair(item), ranking.listed_scores.copy()
        score = model.score_edited([ranking.user.query], [(item, changed)])[0]
        scores[pair.place] = pair.score if pair.is_level(score) else score
        ranking = replace(ranking, listed_scores=scores)
    return ranking, changed


def _for_user(model: Model, ranking: Ranking, user: User, item: int | None) -> Ranking:
    try:
        return ranking.for_user(model, user, item)
    except Exception as error:
        if len(user.history):
            raise
        raise WhyrecError(
            "remove: the recommender cannot score an empty history. Keep an item, or add one."
        ) from error


def _history_edits(model: Model, user: User, changes: Changes) -> list[Edit]:
    if (changes.remove or changes.add) and not model.declares.reads_history:
        raise WhyrecError(f"remove and add cannot be used: {model.why_no_history}.")
    items, own = model.items, set(user.history.tolist())
    removed = dict.fromkeys(map(items.position, changes.remove))
    added = dict.fromkeys(map(items.position, changes.add))
    for item in removed.keys() - own:
        raise WhyrecError(f"remove: item '{items.ids[item]}' is not in the history. Leave it out.")
    for item in added.keys() & (own - removed.keys()):
        raise WhyrecError(f"add: item '{items.ids[item]}' is in the history already. Leave it out.")
    return [history_removal(items.ids[item]) for item in removed] + [
        history_addition(items.ids[item]) for item in added
    ]


def _changed_listing(context: Context, item: int | None, changes: Changes) -> dict[str, Any]:
    if not (changes.without or changes.fields):
        return {}
    if item is None:
        raise WhyrecError("without and fields change one item's listing. Name it as item.")
    traits = {trait.cause: trait for trait in context.traits(item).open}
    for cause in set(changes.without) - traits.keys():
        raise WhyrecError(f"without: the item has no trait '{cause}'. {suggest(cause, traits)}")
    edits = edits_of(trait for cause, trait in traits.items() if cause in changes.without)
    typed = {name: _checked(context.model, item, name, v) for name, v in changes.fields.items()}
    return changed_fields(context.items, item, edits) | typed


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


def _checked(model: Model, item: int, name: str, value: Any) -> Any:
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
