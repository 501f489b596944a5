"""Within a part that is a cause: which purchase, which field, which rival."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whyrec.questions.diff._causes import Move
from whyrec.questions.diff._swaps import Piece, Served, Swap, Systems
from whyrec.wording import capitalised, item_names, listed, place, plural, shortened, those

# Each costs a list or two.
_MOST_PIECES = 300
_LONGEST_VALUE = 60

# What was found, as `Change.details` holds it, and a sentence.
Inside = tuple[list[Any], str | None]


class _Look(NamedTuple):
    """A move, with the user's old and new list."""

    systems: Systems
    move: Move
    part: str
    lists: tuple[Served, Served]

    def ids(self, items: list[Any]) -> list[str]:
        return [self.systems.item_ids[item] for item in items]

    def names(self, items: list[Any]) -> str:
        return item_names(self.ids(items), self.systems.title_of)

    def rank_with(self, pieces: list[Piece]) -> tuple[bool, int | None]:
        """Whether the move is undone by these and the other causes, and the item's rank."""
        swap = Swap(frozenset(self.move.causes) - {self.part}, frozenset(pieces))
        served = self.systems.serve([self.move.user_id], swap)[0]
        rank = served.rank(self.move.item) if served else None
        return served is not None and self.move.is_undone_at(rank), rank

    def fewest(self, pieces: list[Piece]) -> tuple[list[Piece], str]:
        """The strongest until they undo the move, less those that are spare; and the rank then."""
        pieces, sign = pieces[:_MOST_PIECES], -1 if self.move.has_risen else 1
        alone = {piece: self.rank_with([piece]) for piece in pieces}
        order = sorted(pieces, key=lambda p: (not alone[p][0], sign * (alone[p][1] or np.inf)))
        sizes = (size for size in range(1, len(order) + 1) if self.rank_with(order[:size])[0])
        found = order[: next(sizes, 0)]
        for piece in found[-2::-1]:
            if self.rank_with(rest := [other for other in found if other != piece])[0]:
                found = rest
        also = "too " * (len(self.move.causes) > 1)
        return found, f"{also}it is {place(self.rank_with(found)[1])}" if found else ""

    def rivals(self) -> list[int]:
        """Those ahead of the item in the list where it is lower, and not in the other."""
        ranks = (self.move.before, self.move.after)
        old, new = (
            served.top(rank - 1 if rank else self.move.top_k) if rank != 1 else []
            for served, rank in zip(self.lists, ranks, strict=True)
        )
        many, few = (old, set(new)) if self.move.has_risen else (new, set(old))
        return [item for item in many if item not in few]


def look_inside(systems: Systems, move: Move, part: str, lists: tuple[Served, Served]) -> Inside:
    return _BY_PART[part](_Look(systems, move, part, lists))


def _model(look: _Look) -> Inside:
    old, new = look.systems.old.model, look.systems.new.model
    sentences = []
    if "history" in look.systems.changed(look.move.user_id) and look.move.causes == ("model",):
        swap = Swap(frozenset(["history"]))
        if served := look.systems.serve([look.move.user_id], swap)[0]:
            rank = place(served.rank(look.move.item))
            sentences.append(f"With their old history, the new model has it at {rank}.")
    if old.name != new.name:
        sentences.append(f"It was {old.name}, and is now {new.name}.")
    elif old.learns_from_choices and new.learns_from_choices:
        before, after = (getattr(model.recommender, "values", {}) for model in (old, new))
        changes = [_from_to(n, before.get(n), v) for n, v in after.items() if before.get(n) != v]
        sentences += [f"The model's {listed(changes)}."] if changes else []
    if (look.move.after or np.inf) <= look.move.top_k < (look.move.before or np.inf):
        sentences.append("To see whose new rows taught it that, ask taught_by.")
    return [], " ".join(sentences) or None


def _history(look: _Look) -> Inside:
    systems, user_id, item = look.systems, look.move.user_id, look.move.item
    had, has = (item in one.numbers[one.user(user_id).owned] for one in (systems.old, systems.new))
    if had != has and None in (look.move.before, look.move.after):
        had_it = "It was in their old history, and so was not offered again."
        return look.ids([item]), "They have it now, so it is not offered again." if has else had_it
    added = pd.unique(systems.new.history(user_id)[systems.new_events(user_id)][::-1]).tolist()
    found, then = look.fewest([Piece("history", one) for one in added])
    if items := [piece.item for piece in found]:
        return look.ids(items), (
            f"They have since chosen {look.names(items)}: without {those(len(items))} {then}."
        )
    old, new = (set(one.history(user_id).tolist()) for one in (systems.old, systems.new))
    if lost := sorted(old - new):
        return [], f"No new event decides it. Their history no longer has {look.names(lost)}."
    if edited := systems.edited_items(user_id):
        differ = f"The record of what they did with {look.names(edited)} has changed."
        return look.ids(edited), f"No new event decides it. {differ}"
    return [], "No new event decides it. Their earlier events are in another order."


def _listing(look: _Look) -> Inside:
    systems, item = look.systems, look.move.item
    old, new = systems.old.listings, systems.new.listings
    cells = {f: set(items.tolist()) for f, items in systems.changed_cells.items()}
    if one_sided := [str(field) for field in cells if field not in old or field not in new]:
        cells = {field: items for field, items in cells.items() if field in old and field in new}
    found, then = list[Piece](), ""
    for items in ([item], [item, *look.rivals()]):
        pieces = [Piece("listing", one, f) for one in items for f in cells if one in cells[f]]
        if not found:
            found, then = look.fewest(pieces)
    if not found:
        only = f" Only one run has the field {listed(one_sided)}." if one_sided else ""
        return [], f"No changed field of its own or of the rivals that it met decides it.{only}"
    changes = []
    for _, one, field in found:
        change = _from_to(field, old.at[one, field], new.at[one, field])
        changes.append(f"its {change}" if one == item else f"for {look.names([one])}, the {change}")
    sentence = f"{capitalised(listed(shortened(changes)))}: without {those(len(found))} {then}."
    return [[*look.ids([piece.item]), piece.field] for piece in found], sentence


def _catalogue(look: _Look) -> Inside:
    old, new, item = look.systems.old.offers, look.systems.new.offers, look.move.item
    if old[item] != new[item]:
        news = "It is new in the catalogue." if new[item] else "It has left the catalogue."
        return look.ids([item]), news
    rivals = [one for one in look.rivals() if old[one] != new[one]]
    found, then = look.fewest([Piece("catalogue", one) for one in rivals])
    if not (items := [piece.item for piece in found]):
        return [], "No rival that came or went decides it. Ties fall by the catalogue's order."
    names, is_one = capitalised(look.names(items)), len(items) == 1
    if look.move.has_risen:
        gone = f"{names} {'has' if is_one else 'have'} left the catalogue"
        return look.ids(items), f"{gone}: with {those(len(items))} {then}."
    rivals_named = "a new rival" if is_one else plural(len(items), "new rival")
    return look.ids(items), (
        f"{names} {'is' if is_one else 'are'} {rivals_named}: without {those(len(items))} {then}."
    )


def _values(look: _Look) -> Inside:
    systems, user_id, part = look.systems, look.move.user_id, look.part
    columns = systems.changed_values(user_id, part)
    found, then = look.fewest([Piece(part, field=column) for column in columns])
    if not (fields := [piece.field for piece in found]):
        return [], None
    old, new = (getattr(one.user(user_id), part) for one in (systems.old, systems.new))
    changes = listed([_from_to(field, old.get(field), new.get(field)) for field in fields])
    whose = "Their" if part == "profile" else "The"
    return fields, f"{whose} {changes}: without {those(len(fields))} {then}."


def _from_to(name: Any, before: Any, after: Any) -> str:
    return f"{name} went from {_shown(before)} to {_shown(after)}"


def _shown(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "not stated"
    text = " ".join((f"{value:.12g}" if isinstance(value, float) else str(value)).split())
    text = text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"
    return f'"{text}"' if isinstance(value, str) else text


_BY_PART: dict[str, Callable[[_Look], Inside]] = {
    "model": _model,
    "history": _history,
    "listing": _listing,
    "catalogue": _catalogue,
    "profile": _values,
    "context": _values,
}
