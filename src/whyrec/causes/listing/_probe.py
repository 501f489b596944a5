"""Whether a recommender reads the listing, found without cutting any text into words."""

from collections.abc import Iterator
from typing import Any

from whyrec.core import NoAnswer
from whyrec.ranking import Model, Pair, Request, ask


def reads_listing(model: Model, pair: Pair) -> bool:
    """Whether the score moves with a rival's listing under the item's id, or with a field gone."""
    if model.vectors is not None:
        return True
    if pair.ranking.count < 2:
        return False
    if not model.stages:
        ends = pair.ranking.leaders, pair.ranking.last(2)
        rows = model.rows.under_id_of(pair.item, [end[end != pair.item][0] for end in ends])
        if not all(map(pair.is_level, model.call([pair.user.query], rows)[0])):
            return True
    usual = usual_values(model, pair)
    requests = [
        Request(pair, None, {name: value})
        for name, value in _absences(model, pair.item)
        if name not in usual
    ]
    try:
        return not all(pair.is_level(one.score) for one in ask(model, requests, plainly=True))
    except NoAnswer:
        raise
    except Exception:
        # A recommender that needs the field reads it.
        return True


def _absences(model: Model, item: int) -> Iterator[tuple[str, Any]]:
    items, listing = model.items, model.items.listing(item)
    for name in items.text_fields:
        if listing[name] and (item, name) not in items.read_only:
            yield name, ""
    for name, field in items.tabular.fields.items():
        if listing[name] is not None:
            yield name, items.typical(name) if field.kind in ("number", "hours") else None


def usual_values(model: Model, pair: Pair) -> set[str]:
    """For stages, the categories in which a shown item is like most, such as being in stock.

    A filter drops it without them, but they are no reason why it is shown.
    """
    if not model.stages or pair.goal.kind != "leave":
        return set()
    items, listing = model.items, model.items.listing(pair.item)
    categories = (name for name, field in items.tabular.fields.items() if field.kind == "category")
    return {name for name in categories if listing[name] and items.majority(name) == listing[name]}
