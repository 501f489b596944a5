"""The next why, for an item that a stage drops: a field, its rivals, or the history."""

from typing import Any, cast

import numpy as np
import pandas as pd

from whyrec.causes._setup import Setup
from whyrec.causes.history._kind import HistoryKind
from whyrec.core import unless_refused
from whyrec.ranking import Pair, Request, StagedModel, StageRows, User, ask, own_copy
from whyrec.wording import (
    capitalised,
    item_name,
    item_names,
    listed,
    place,
    shortened,
    what_they_did,
)

_NAMED = 3
# The most rivals, and the most changes to a history, that are tried.
_RIVALS, _CHANGES = 30, 20


def why_dropped(setup: Setup, pair: Pair, at: int) -> list[str]:
    """`at` is the number of the stage."""
    drop = _Drop(setup, pair, at)
    is_retrieval = at < drop.model.ranker
    if drop.model.runner.alone(drop.name, pair.user.query, drop.given, pair.item) is None:
        found = drop.by_field() or drop.by_own_events() or (is_retrieval and drop.by_history())
    else:
        found = drop.by_history() if is_retrieval else drop.by_rivals()
    return [found] if found else []


class _Drop:
    def __init__(self, setup: Setup, pair: Pair, at: int) -> None:
        self.model, self.pair, self.at = cast(StagedModel, setup.model), pair, at
        self.setup, self.name = setup, self.model.stages.names[at]
        steps = self.model.trace(pair.user.query)
        self.given, self.kept = steps[at - 1] if at else self.model.runner.start, steps[at]
        self.place = int(np.flatnonzero(self.given.items == pair.item)[0])

    def _stays(self, given: StageRows) -> bool:
        with unless_refused():
            return bool(
                self.model.runner.step(self.name, self.pair.user.query, given).rank(self.pair.item)
            )
        return False

    def by_field(self) -> str | None:
        """The field that a filter reads: with a kept item's value of it, the item stays."""
        if not self.model.declares.reads_listing:
            return None
        items, rows = self.model.items, self.given.rows
        kept = np.flatnonzero(np.isin(self.given.items, self.kept.items))[:_NAMED]
        for field in (name for name in items.table.columns if name != "item_id"):
            header = self.model.rows.header(field)
            for other in kept if header in rows else ():
                order = np.arange(len(rows))
                order[self.place] = other
                changed = own_copy(rows)
                changed[header] = rows[header].array.take(order)
                if self._stays(StageRows(changed, self.given.items)):
                    own, theirs = (_cell(rows[header].iloc[n]) for n in (self.place, other))
                    return (
                        f'"{self.name}" reads its {header}, which is {own}: with {theirs} it stays.'
                    )
        return None

    def _is_kept_for(self, user: User) -> bool:
        with unless_refused():
            return bool(self.model.runner.run(user.query, last=self.at)[-1].rank(self.pair.item))
        return False

    def by_own_events(self) -> str | None:
        user, item = self.pair.user, self.pair.item
        if item in user.items:
            rest = user.without([item]).query
            if self.model.runner.alone(self.name, rest, self.given, item):
                return f'"{self.name}" hides it because it is in their history.'
        return None

    def by_rivals(self) -> str | None:
        """The kept items that took its place."""
        given, title_of, ids = self.given, self.model.items.title_of, self.model.items.ids
        ahead = np.flatnonzero(np.isin(given.items[: self.place], self.kept.items))[-_RIVALS:]
        everything = np.arange(len(given.items))
        takers = [n for n in ahead if self._stays(given.take(np.delete(everything, n)))]
        if 0 < len(takers) < max(len(ahead), _NAMED + 1):
            names = [item_name(ids[item], title_of(ids[item])) for item in given.items[takers]]
            return f"It would stay if {listed(shortened(names, _NAMED), ' or ')} were gone."
        # Others may be waiting for the same places, so each kept item is tried alone against them.
        others = np.flatnonzero(~np.isin(given.items[: self.place], self.kept.items))
        rest = np.delete(everything, others)
        takers = (
            [n for n in ahead if self._stays(given.take(rest[rest != n]))] if len(others) else []
        )
        if 0 < len(takers) < len(ahead):
            names_ = item_names([ids[item] for item in given.items[takers]], title_of, _NAMED)
            return f"{capitalised(names_)} took the places that it could have had."
        counts = f"{len(self.kept.items):,} of the {len(given.items):,} items"
        return f'"{self.name}" keeps {counts} that reach it.'

    def by_history(self) -> str | None:
        """The items that its own history retrieves are the likeliest to retrieve it."""
        pair, user, kind = self.pair, self.pair.user, HistoryKind(self.setup, self.pair)
        if not kind.is_open or pair.item in user.items:
            return None
        near: list[int] = []
        with unless_refused():
            alone = user.only([]).adding([pair.item])
            near = self.model.runner.run(alone.query, last=self.at)[-1].items.tolist()
        near = list(filter(kind.may_add, near))[:_CHANGES]
        for added in (*([item] for item in near), near[1::-1], near[2::-1], near[4::-1]):
            if added and self._is_kept_for(changed := user.adding(added)):
                rank = next(ask(self.model, [Request(pair, changed)])).rank
                ids = self.model.items.ids
                deeds = {ids[item]: user.past.usual_deeds for item in added}
                had = what_they_did(deeds, self.model.items.title_of, participle=True)
                then = f"be {place(rank)}" if rank else "still not be listed"
                return f'If they had also {had}, "{self.name}" would keep it, and it would {then}.'
        tried = (
            f'Adding the items most like it to their history does not get it past "{self.name}".'
        )
        return tried if near else None


def _cell(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "not stated"
    return f'"{value:.60}"' if isinstance(value, str) else f"{value!s:.60}"
