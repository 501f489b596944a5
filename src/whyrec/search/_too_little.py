"""When a user or an item has too little data for any reason, that is the answer."""

import numpy as np

from whyrec.ranking import Model, Pair

# An item of fewer users has weights that are mostly chance.
_FEW_USERS = 5


def too_little_data(model: Model, pair: Pair) -> str | None:
    """Why the recommender cannot tell this user, or this item, from any other."""
    if pair.is_owned:
        return None
    if pair.is_unlisted:
        return "the items' file does not list it, so it is recommended to nobody"
    return _about_user(model, pair) or _about_item(model, pair)


def _about_item(model: Model, pair: Pair) -> str | None:
    if model.learns_from_choices and not model.popularity[pair.item]:
        lines = dropped_lines(model, "item_id", model.items.ids[pair.item])
        return (
            f"there is too little data on this item: no user has chosen it, and {model.name} knows"
            f" an item only by who chose it{lines}"
        )
    return None


def _about_user(model: Model, pair: Pair) -> str | None:
    scores = pair.ranking.listed_scores
    if not model.declares.reads_history or scores.min() < scores.max():
        return None
    if scores.max() == -np.inf:
        return None
    tie = "so all items tie, and their order is chance"
    if not len(pair.user.history):
        lines = dropped_lines(model, "user_id", pair.user.id)
        return (
            f"there is too little data on this user: they have no choice that counts, {tie}{lines}"
        )
    if model.learns_from_choices and np.all(model.popularity[pair.user.history] <= 1):
        return f"there is too little data on this user: nobody else chose any of their items, {tie}"
    return None


def dropped_lines(model: Model, column: str, name: str | None) -> str:
    """A sentence to add, without its full stop, if the files have lines that don't count."""
    reasons = model.log.dropped(column, name) if model.log and name else None
    return f". Lines that don't count: {reasons}" if reasons else ""


def few_choices(model: Model, item: int) -> list[str]:
    count = model.popularity[item] if model.learns_from_choices else 0
    if not 0 < count < _FEW_USERS:
        return []
    users = "1 user has" if count == 1 else f"{count} users have"
    return [f"Only {users} chosen it, which is too little data for {model.name} to know it well."]
