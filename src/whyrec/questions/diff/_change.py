"""`Diff.why`: the part that moved one item for one user, and what it was within that part."""

from dataclasses import dataclass, field
from typing import Any

from whyrec.core import WhyrecError, as_html, id_text, known_id
from whyrec.questions.diff._causes import Move, find_causes
from whyrec.questions.diff._inside import look_inside
from whyrec.questions.diff._stages import first_differing_stage
from whyrec.questions.diff._swaps import NEW, OLD, Served, Systems
from whyrec.ranking import ListRule
from whyrec.wording import capitalised, item_name, listed, place

_NAMES = {
    "model": "model",
    "history": "history",
    "listing": "listings",
    "catalogue": "catalogue",
    "profile": "profile",
    "context": "context",
}


@dataclass(frozen=True, eq=False)
class Change:
    """Why an item's rank differs between two runs, for one user. It prints as a few sentences.

    Attributes:
        user_id: The user.
        item_id: The item.
        rank_before: Its rank in the old run, or None if it is not listed there.
        rank_after: The same in the new run.
        causes: The fewest parts whose old version, taken into the new system, undoes the change:
            some of "model", "history", "listing", "catalogue", "profile" and "context". There is
            none if the rank is the same, or if only one run has the user.
        rank_swapped: Its rank in the new system with the old version of those parts.
        alternatives: Other sets of as many parts, each of which undoes it too.
        details: By part, the fewest differences found within it that undo the change. They are
            item ids, columns, or for a listing `[item_id, field]`.
        stage: For `Stages`, the first stage after which the item's rank differs.
        notes: The sentences after the first.

    Examples:
        >>> later = whyrec.from_frames(interactions[1:], items, recommender=same_material, top_k=2)
        >>> change = whyrec.diff(later, run).why("ann", 3)
        >>> change.rank_before, change.rank_after, change.causes, change.details
        (5, 1, ('history',), {'history': ['1']})
    """

    user_id: str
    item_id: str
    rank_before: int | None
    rank_after: int | None
    causes: tuple[str, ...] = ()
    rank_swapped: int | None = None
    alternatives: tuple[tuple[str, ...], ...] = ()
    details: dict[str, list[Any]] = field(default_factory=dict)
    stage: str | None = None
    notes: list[str] = field(default_factory=list)
    _title: str = field(default="", repr=False)

    def __str__(self) -> str:
        item = capitalised(item_name(self.item_id, self._title))
        before, after = place(self.rank_before), place(self.rank_after)
        first = f"{item} was {before} for {self.user_id} and is now {after}."
        if before == after:
            first = f"{item} is {after} for {self.user_id} in both runs."
        return "\n".join([first, *self.notes])

    def _repr_html_(self) -> str:
        return as_html(str(self), {}, ())

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain JSON values, and the sentences as `text`."""
        row = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        sets = {"causes": list(self.causes), "alternatives": list(map(list, self.alternatives))}
        return row | sets | {"text": str(self)}


def explain_change(systems: Systems, user_id: Any, item_id: Any, top_k: int) -> Change:
    old, new = systems.old.model, systems.new.model
    holder = old if known_id(item_id, old.items.positions) else new
    item_id = holder.items.ids[holder.items.position(item_id)]
    item, title = systems.item_ids.index(item_id), systems.title_of(item_id)
    in_old, in_new = old.histories.find(user_id), new.histories.find(user_id)
    if not (name := in_new or in_old):
        raise WhyrecError(f"Unknown user '{id_text(user_id)}': neither run has them.")
    if in_old != in_new:
        version, side = (systems.new, "new") if in_new else (systems.old, "old")
        ranking = ListRule("catalogue", top_k, version.seed).rank(version.model, name)
        rank = ranking.served_rank(version.model.items.positions.get(item_id, -1))
        before, after = (None, rank) if in_new else (rank, None)
        note = f"Only the {side} run has this user, so there is no list of theirs to compare."
        return Change(name, item_id, before, after, notes=[note], _title=title)
    lists = next(systems.lists([name], OLD)), next(systems.lists([name], NEW))
    move = Move(name, item, lists[0].rank(item), lists[1].rank(item), top_k)
    if move.before == move.after:
        return Change(name, item_id, move.before, move.after, _title=title)
    find_causes(systems, [move])
    return _explained(systems, move, lists, title)


def _explained(systems: Systems, move: Move, lists: tuple[Served, Served], title: str) -> Change:
    causes, details = move.causes, dict[str, list[Any]]()
    notes = [_because(move) if causes else NOTHING_CHANGED]
    for part in causes:
        found, sentence = look_inside(systems, move, part, lists)
        details |= {part: found} if found else {}
        notes += [sentence] if sentence else []
    stage, sentence = first_differing_stage(systems, move)
    notes += [sentence] if sentence else []
    others = tuple(parts for parts in move.undoing if parts != causes)
    notes += [
        f"The old {_named(parts)} would undo it too: it is then {place(move.undoing[parts])}."
        for parts in others
    ]
    notes += [untested(systems, parts) for parts in move.untested if len(parts) <= len(causes)]
    return Change(
        move.user_id,
        systems.item_ids[move.item],
        move.before,
        move.after,
        causes,
        move.undoing.get(causes),
        others,
        details,
        stage,
        notes,
        title,
    )


NOTHING_CHANGED = (
    "Both runs have the same recommender and give it the same request, so it answers by chance or"
    " has changed in between. Give each run a model of its own."
)


def _named(parts: tuple[str, ...]) -> str:
    return listed([_NAMES[part] for part in parts])


def _because(move: Move) -> str:
    causes, rank = move.causes, place(move.undoing[move.causes])
    if len(causes) == 1:
        old = "ones" if causes == ("listing",) else "one"
        return f"Because of the new {_named(causes)}: with the old {old} it is {rank}."
    return f"Because of the new {_named(causes)}: only with the old of each is it back, at {rank}."


def untested(systems: Systems, parts: tuple[str, ...]) -> str:
    error = systems.failures[frozenset(parts)]
    return f"Not tested: the old {_named(parts)} in the new system, which fails with {error}."
