"""For two systems of stages, where an item's way through them first differs."""

from typing import NamedTuple

from whyrec import ranking
from whyrec.questions.diff._causes import Move
from whyrec.questions.diff._swaps import Systems
from whyrec.questions.diff._version import Version
from whyrec.wording import place


class _Fate(NamedTuple):
    """An item's place after a stage. Before the ranker, that is only its place in the table."""

    rank: int | None
    has_order: bool

    def __str__(self) -> str:
        return place(self.rank) if self.has_order or self.rank is None else "kept"


def first_differing_stage(systems: Systems, move: Move) -> tuple[str | None, str | None]:
    """The stage's name and a sentence, or None for both if a run has no stages."""
    if not (systems.old.model.stages and systems.new.model.stages):
        return None, None
    old, new = (_fates(systems, version, move) for version in (systems.old, systems.new))
    names = list(new)
    for n, name in enumerate(old):
        if name not in new:
            names.insert(names.index(list(old)[n - 1]) + 1 if n else 0, name)
    before = after = _Fate(0, False)
    for name in names:
        # A run that lacks the stage hands on what it had.
        before, after = old.get(name, before), new.get(name, after)
        are_ranks = before.has_order and after.has_order
        if before.rank != after.rank and (are_ranks or None in (before.rank, after.rank)):
            sides = [side for side, own in (("old", old), ("new", new)) if name in own]
            only = f", which only the {sides[0]} run has" if len(sides) == 1 else ""
            return name, (
                f'The first stage that treats it differently is "{name}"{only}. At that point it'
                f" was {before}, and is now {after}."
            )
    return None, None


def _fates(systems: Systems, version: Version, move: Move) -> dict[str, _Fate]:
    model = version.model
    assert isinstance(model, ranking.StagedModel)
    item = model.items.positions.get(systems.item_ids[move.item], -1)
    steps = model.trace(version.user(move.user_id).query)
    return {
        name: _Fate(step.rank(item), n >= model.sorter)
        for n, (name, step) in enumerate(zip(model.stages.names, steps, strict=True))
    }
