"""The new system with some of the old one taken into it, and the lists that it then serves."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whyrec.core import ReadOnly
from whyrec.data import Items, TabularLayout
from whyrec.questions.diff._version import Version, differing, differing_keys
from whyrec.ranking import ItemRows, Model, User, best_places, model_for

PARTS = ("model", "history", "listing", "catalogue", "profile", "context")


class Piece(NamedTuple):
    """One difference within a part: an `item` by its number, a `field`, or an item's field."""

    part: str
    item: int = -1
    field: str | None = None


@dataclass(frozen=True)
class Swap:
    """The `parts` that are old, and the single `pieces` of other parts that are."""

    parts: frozenset[str] = frozenset()
    pieces: frozenset[Piece] = frozenset()

    def within(self, part: str) -> list[Piece]:
        return [piece for piece in self.pieces if piece.part == part]


OLD, NEW = Swap(frozenset(PARTS)), Swap()


@dataclass(frozen=True, eq=False)
class Served:
    """One user's candidates by number, with their scores. `ties` orders all numbers."""

    items: np.ndarray
    scores: np.ndarray
    ties: np.ndarray

    def top(self, count: int) -> list[int]:
        best = best_places(count, self.items, self.scores, self.ties)
        return self.items[best[self.scores[best] > -np.inf]].tolist()

    def rank(self, item: int) -> int | None:
        """None if the item is not listed."""
        score = self.scores[self.items == item]
        if not len(score) or score[0] == -np.inf:
            return None
        level = self.ties[self.items[self.scores == score[0]]]
        return 1 + int(np.count_nonzero(self.scores > score[0]) + (level < self.ties[item]).sum())


class _System(NamedTuple):
    """A model, the number of the item at each of its positions, and what it offers."""

    model: Model
    numbers: np.ndarray
    offered: np.ndarray
    ties: np.ndarray


class Systems:
    """Two runs, and every mix of their parts."""

    def __init__(self, old: Model, new: Model, seeds: tuple[int, int]) -> None:
        self.item_ids = list(dict.fromkeys([*new.items.ids, *old.items.ids]))
        self.old = Version(old, seeds[0], self.item_ids)
        self.new = Version(new, seeds[1], self.item_ids)
        # By the parts that were swapped, the error of a mix that could not be asked.
        self.failures: dict[frozenset[str], str] = {}
        self._system = lru_cache(maxsize=16)(self._mixed)
        self._has_same_history = lru_cache(maxsize=None)(self._are_events_equal)
        self._keys = lru_cache(maxsize=None)(self._keys_of)

    def title_of(self, item_id: str) -> str:
        items = self.new.model.items
        return (items if item_id in items.positions else self.old.model.items).title_of(item_id)

    @cached_property
    def changed_cells(self) -> dict[str, np.ndarray]:
        """By field, the items that both runs have and whose value differs."""
        if not any(one.model.declares.reads_listing for one in (self.old, self.new)):
            return {}
        old, new = self.old.listings, self.new.listings
        both = np.flatnonzero(self.old.knows & self.new.knows)
        cells: dict[str, np.ndarray] = {}
        for field in dict.fromkeys([*new, *old]).keys() - {"item_id"}:
            is_shared = field in old and field in new
            changed = both[differing(old[field][both], new[field][both])] if is_shared else both
            cells |= {field: changed} if len(changed) else {}
        return {field: cells[field] for field in [*new, *old] if field in cells}

    @cached_property
    def _changed_for_all(self) -> dict[str, bool]:
        old, new = self.old, self.new
        is_same_model = old.model.recommender is new.model.recommender and old.seed == new.seed
        # The order of the items decides ties.
        is_same_order = np.array_equal(old.numbers, new.numbers)
        return {
            "model": not is_same_model or old.model.declares != new.model.declares,
            "listing": bool(self.changed_cells),
            "catalogue": not is_same_order or not np.array_equal(old.offers, new.offers),
        }

    def changed(self, user_id: str) -> list[str]:
        """The parts that differ for this user. Two fitted models are taken to differ."""
        changes = self._changed_for_all | {"history": not self._has_same_history(user_id)}
        changes |= {part: bool(self.changed_values(user_id, part)) for part in PARTS[-2:]}
        return [part for part in PARTS if changes[part]]

    def changed_values(self, user_id: str, part: str) -> list[str]:
        """The columns of the "profile" or the "context" that differ."""
        old, new = (getattr(one.user(user_id), part) for one in (self.old, self.new))
        return differing_keys(old, new)

    def _are_events_equal(self, user_id: str) -> bool:
        return not differing_keys(self.old.events(user_id), self.new.events(user_id))

    def edited_items(self, user_id: str) -> list[int]:
        """The items of both histories whose events differ in number or values."""
        old, new = self.old.events_by_item(user_id), self.new.events_by_item(user_id)
        return [item for item in new if item in old and differing_keys(old[item], new[item])]

    def new_events(self, user_id: str) -> np.ndarray:
        """Which events of the new history the old one lacks, as a mask."""
        history = pd.Series(self.new.history(user_id))
        before = np.bincount(self.old.history(user_id), minlength=len(self.item_ids))
        return history.groupby(history).cumcount().to_numpy() >= before[history]

    def serve(self, user_ids: Sequence[str], swap: Swap) -> list[Served | None]:
        """Each user's list, or None where the parts of that mix do not work together."""
        try:
            return list(self.lists(user_ids, swap))
        except Exception as error:
            # An old model may well fail on a new item.
            if len(user_ids) > 1:
                return [self.serve([user_id], swap)[0] for user_id in user_ids]
            self.failures.setdefault(swap.parts, f"{error!r:.120}")
            return [None]

    def _side(self, swap: Swap, part: str) -> Version:
        return self.old if part in swap.parts else self.new

    def lists(
        self, user_ids: Sequence[str], swap: Swap, model: Model | None = None
    ) -> Iterator[Served]:
        """As `serve`, but an error is raised. Another `model` of the same items may score them."""
        of_items = ("model", "listing", "catalogue")
        pieces = frozenset(piece for piece in swap.pieces if piece.part in of_items)
        system = self._system(Swap(swap.parts.intersection(of_items), pieces))
        requests = []
        for user_id in user_ids:
            user, owned = self._asker(user_id, swap)
            is_candidate = system.offered.copy()
            is_candidate[owned] = False
            requests.append((user, np.flatnonzero(is_candidate[system.numbers])))
        listed = [(user.query, items) for user, items in requests if len(items)]
        scores = (model or system.model).score_lists(listed)
        for _, items in requests:
            yield Served(system.numbers[items], next(scores) if len(items) else items, system.ties)

    def _asker(self, user_id: str, swap: Swap) -> tuple[User, np.ndarray]:
        """Who asks, in ids of the types that the model knows, and by number what they own."""
        scoring = self._side(swap, "model")
        # Two kinds of model may make different histories of the same events.
        source = scoring if self._has_same_history(user_id) else self._side(swap, "history")
        user, own = source.user(user_id), scoring.user(user_id)
        if undone := [piece.item for piece in swap.within("history")]:
            is_undone = self.new_events(user_id) & np.isin(self.new.history(user_id), undone)
            user, source = self.new.user(user_id).keeping(~is_undone), self.new
        if source is not scoring:
            keys = self._keys(scoring)[source.numbers]
            user = replace(user, key=own.key, item_keys=keys, exclude_seen=own.exclude_seen)
        owned = source.numbers[user.owned]
        if source is not scoring and scoring.model.vectors:
            # whyrec's own vectors stand only for the items of their run.
            user = user.keeping(scoring.knows[source.numbers[user.history]])
        profile, context = (self._values(user_id, swap, part) for part in ("profile", "context"))
        if profile is not user.profile or context is not user.context:
            user = replace(user, profile=profile, context=context)
        return user, owned

    def _values(self, user_id: str, swap: Swap, part: str) -> Mapping[Any, Any]:
        values = getattr(self._side(swap, part).user(user_id), part)
        if not (columns := [piece.field for piece in swap.within(part)]):
            return values
        old = getattr(self.old.user(user_id), part)
        kept = {name: value for name, value in values.items() if name in old or name not in columns}
        return ReadOnly(kept | {name: old[name] for name in columns if name in old})

    def _keys_of(self, scoring: Version) -> np.ndarray:
        """By number, each item's id in the type that this run's model knows."""
        other = self.old if scoring is self.new else self.new
        keys = np.array(self.item_ids, object)
        if not isinstance(scoring.model.rows.keys[0], str):
            keys[other.numbers] = other.model.rows.keys
        keys[scoring.numbers] = scoring.model.rows.keys
        return keys

    def _mixed(self, swap: Swap) -> _System:
        scoring, catalogue = self._side(swap, "model"), self._side(swap, "catalogue")
        switched = np.array(sorted(piece.item for piece in swap.within("catalogue")), int)
        offered, ties, own = catalogue.offers.copy(), catalogue.ties(scoring.seed), scoring.model
        offered[switched] = self.old.offers[switched]
        numbers = pd.unique(np.append(catalogue.numbers, switched))
        numbers = numbers[offered[numbers] | ~np.isin(numbers, switched)]
        is_own = self._side(swap, "listing") is scoring and not swap.within("listing")
        is_read = own.declares.reads_listing and self.changed_cells
        if (is_own or not is_read) and np.array_equal(numbers, scoring.numbers):
            return _System(own, numbers, offered, ties)
        table = pd.DataFrame({"item_id": [self.item_ids[number] for number in numbers]})
        items = Items(table, [], TabularLayout.unscaled(table, {}))
        rows = ItemRows(items, self._rows(swap, numbers), scoring.headers)
        model = model_for(own.name, own.recommender, items, own.histories, rows=rows)
        return _System(model, numbers, offered, ties)

    def _rows(self, swap: Swap, numbers: np.ndarray) -> pd.DataFrame:
        """As the model takes them. An item that only one run has keeps its only listing."""
        scoring, source = self._side(swap, "model"), self._side(swap, "listing")
        rows = source.rows_of(numbers, self.old if source is self.new else self.new)
        for _, item, field in swap.within("listing"):
            cells = rows[field].astype(object)
            cells.at[item] = self.old.listings.at[item, field]
            rows[field] = cells.infer_objects()
        rows["item_id"] = pd.Series(self._keys(scoring)[numbers].tolist(), rows.index)
        return scoring.as_own(rows)
