"""What becomes of a list's items without each history item, one at a time."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import cast

import numpy as np

from whyrec import ranking
from whyrec.core import EffectParts, WhyrecError, as_finite, drift_limit, typical_step
from whyrec.questions.catalogue._lists import NOT_LISTED, Lister, UserList
from whyrec.ranking import Model, User

# Ranking compares each followed item with each rival, for a few removals at a time.
_COMPARISONS_A_BLOCK = 4_000_000


class Removals:
    """Its tables have a row for each of the history's `items`, and a column for each of `places`.

    `falls` is how far the score falls, and `queries` is about how many that took.
    """

    falls: np.ndarray

    def __init__(self, listed: UserList, places: np.ndarray) -> None:
        self.listed, self.places, self.items = listed, places, listed.user.items
        self.queries = len(self.items)
        # Not if its only item was removed, and the recommender cannot serve an empty history.
        self.is_tested = True

    def ranks(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The served rank in each of those cells."""
        raise NotImplementedError

    @property
    def stays(self) -> np.ndarray:
        """Whether the item is still in the top K."""
        raise NotImplementedError

    def _blocks(self) -> Iterator[slice]:
        size = 1 + _COMPARISONS_A_BLOCK // (len(self.listed.pool) * max(1, len(self.places)))
        return (slice(start, start + size) for start in range(0, len(self.items), size))

    def _as_served(self, table: np.ndarray, removed: np.ndarray) -> np.ndarray:
        """In place. What the user has is no candidate, but the item that a row removes is."""
        listed, lister = self.listed, self.listed.lister
        if lister.is_catalogue:
            cells = np.arange(len(removed)), removed
            returned = np.where(lister.returns[removed], table[cells], -np.inf)
            table[:, listed.barred] = -np.inf
            table[cells] = returned
        return table

    def _asked(self, row: int) -> np.ndarray:
        listed, removed = self.listed, self.items[[row]]
        scores = listed.lister.model.score_list(listed.user.without(removed).query, listed.pool)
        return self._as_served(scores[None].copy(), removed)

    def _or_unchanged(self, scores: np.ndarray | None, before: np.ndarray) -> np.ndarray:
        self.is_tested &= scores is not None
        return before if scores is None else scores

    def _in_top(self, ranks: np.ndarray) -> np.ndarray:
        return (ranks != NOT_LISTED) & (ranks <= self.listed.lister.top_k)


class _Asked(Removals):
    """From one query for each history item. `answers` yields their scores, in order."""

    def __init__(
        self, listed: UserList, places: np.ndarray, answers: Iterator[np.ndarray | None]
    ) -> None:
        super().__init__(listed, places)
        shape = len(self.items), len(places)
        self.falls, self._ranks = np.empty(shape), np.empty(shape, int)
        before = as_finite(listed.scores[places])
        for block in self._blocks():
            removed = self.items[block]
            rows = [self._or_unchanged(row, listed.scores) for row in islice(answers, len(removed))]
            table = self._as_served(np.stack(rows), removed)
            self.falls[block] = before - as_finite(table[:, places])
            self._ranks[block] = listed.ranks_in(table, places)

    def ranks(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self._ranks[rows, columns]

    @property
    def stays(self) -> np.ndarray:
        return self._in_top(self._ranks)


class _Staged(_Asked):
    """Stages give no scores, so a fall is in places. The ranker's own order breaks ties."""

    def __init__(self, listed: UserList, places: np.ndarray, model: "ranking.StagedModel") -> None:
        self._model, self._followed, self._rows = model, listed.pool[places], list[np.ndarray]()
        self._before = self._standing(listed.user) if len(listed.user.items) else np.zeros((2, 0))
        super().__init__(listed, places, self._answers(listed))
        self.falls = np.reshape(self._rows, self.falls.shape)

    def _standing(self, user: User) -> np.ndarray:
        """Each item's place in the served list and in the ranker's. One that is absent is last."""
        steps = self._model.trace(user.query)
        places = np.empty((2, len(self._model.items.ids)))
        for row, step in zip(places, (steps[-1], steps[self._model.sorter]), strict=True):
            row[:] = np.inf
            row[step.items] = np.arange(len(step.items))
        return places

    def _answers(self, listed: UserList) -> Iterator[np.ndarray | None]:
        before, count = self._before[:, self._followed], self._before.shape[1]
        lengths = np.isfinite(self._before).sum(1, keepdims=True)
        for item in listed.user.items.tolist():
            user = listed.user.without([item])
            (scores,) = listed.lister.scores([(user, listed.pool)])
            places = self._before if scores is None else self._standing(user)
            after = places[:, self._followed]
            # The removed item may come back as a rival. Losing a place to it is no fall.
            returned = (places[:, [item]] < after) & (self._before[:, [item]] > before)
            if (is_unclear := returned[0] & np.isinf(after[0])).any():
                # Off the end of the list, only another query can tell how far it fell.
                own = self._model.trace(user.query)[-1].items
                without = self._model.list_without(user.query, own, np.array([item]))
                if without is not own:
                    returned[0, is_unclear] = np.isin(self._followed, without)[is_unclear]
            served, ranked = np.minimum(after, lengths) - returned - np.minimum(before, lengths)
            self._rows.append(np.where(served > 0, served + ranked / (2 * count + 2), 0))
            yield scores


class _OfFewItems(Removals):
    """Scores only the followed items without each history item, and the whole list on demand."""

    def __init__(self, listed: UserList, places: np.ndarray) -> None:
        super().__init__(listed, places)
        user, followed = listed.user, listed.pool[places]
        before = listed.scores[places]
        asked = listed.lister.scores(
            (user.without([item]), followed) for item in self.items.tolist()
        )
        after = [self._or_unchanged(scores, before) for scores in asked]
        self.falls = as_finite(before) - as_finite(after).reshape(len(self.items), len(places))

    def ranks(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        cells = zip(rows.tolist(), self.places[columns, None], strict=True)
        return np.array([self.listed.ranks_in(self._asked(row), at)[0, 0] for row, at in cells])


class _ByEffects(Removals):
    """From the effects that the recommender offers. Only the ranks that are wanted are counted."""

    def __init__(self, listed: UserList, places: np.ndarray, effects: EffectParts) -> None:
        super().__init__(listed, places)
        self._effects, self.queries = effects.take, 0
        self.falls = effects.take(slice(None), listed.pool[places])

    def _table(self, rows: np.ndarray | slice) -> np.ndarray:
        listed = self.listed
        effects = self._effects(rows, slice(None) if listed.lister.is_catalogue else listed.pool)
        table = listed.served - effects
        if listed.lister.is_catalogue:
            removed = self.items[rows]
            back = np.flatnonzero(listed.lister.returns[removed])
            cells = back, removed[back]
            table[cells] = listed.scores[cells[1]] - effects[cells]
        return table

    def ranks(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A difference rounds otherwise than the real score, so a close call is asked for real."""
        distinct = {row: n for n, row in enumerate(dict.fromkeys(rows.tolist()))}
        table, slack = self._table(np.array(list(distinct), int)), self.listed.rounding
        asked, ranks = dict[int, np.ndarray](), []
        for row, place in zip(rows.tolist(), self.places[columns].tolist(), strict=True):
            scores = table[distinct[row]]
            own = scores.item(place)
            rank = np.count_nonzero(scores >= own - slack)
            if rank != 1 + np.count_nonzero(scores > own + slack):
                asked[row] = asked[row] if row in asked else self._asked(row)
                rank = self.listed.ranks_in(asked[row], np.array([place]))[0, 0]
            ranks.append(rank)
        return np.array(ranks, int)

    @cached_property
    def stays(self) -> np.ndarray:
        listed, stays = self.listed, np.empty(self.falls.shape, bool)
        for block in self._blocks():
            table = self._table(block)
            # K items score at least this in each row, so no lower rival can take a place.
            floor = np.sort(table[:, listed.leaders])[:, -len(listed.top)].min()
            stays[block] = self._in_top(listed.ranks_in(table, self.places, floor))
        return stays

    def check(self) -> None:
        """Every line rests on the effects, so the strongest is compared with a real query."""
        row = int(self.falls.max(1).argmax())
        real, given = (
            as_finite(t[0, self.places])
            for t in (self._asked(row), self._table(slice(row, row + 1)))
        )
        before = self.listed.served[self.listed.leaders]
        limit = drift_limit(real, typical_step(before), 25 * self.listed.rounding)
        if (np.abs(real - given) > limit).any():
            model = self.listed.lister.model
            raise WhyrecError(
                f"history_effects of {model.name} does not match its scores: without item"
                f" {model.items.ids[self.items[row]]}, user {self.listed.user.id} gets other scores"
                " than it says. Mend history_effects, or take it away."
            )


def removals_of(
    model: Model, wanted: Sequence[tuple[UserList, np.ndarray]], follows_one: bool = False
) -> Iterator[Removals]:
    """For each list, with the places to follow. With `follows_one`, `stays` may be missing."""
    if model.stages:
        yield from (_Staged(*one, cast("ranking.StagedModel", model)) for one in wanted)
        return
    if model.effects is None and not follows_one:
        # The lists share calls.
        answers = _ask([listed for listed, _ in wanted])
        yield from (_Asked(listed, places, answers) for listed, places in wanted)
        return
    lists = ((*one, _effects(model, one[0].user)) for one in wanted)
    yield from _one_by_one(lists, follows_one)


def removals_for_tops(lister: Lister, users: Sequence[User]) -> Iterator[Removals]:
    """For each user's top K in the catalogue. Effects may save scoring the list itself."""
    model = lister.model
    if model.effects is None:
        return removals_of(model, [(listed, listed.top) for listed in lister.lists(users)])
    effects = ((user, _effects(model, user)) for user in users)
    lists = ((lister.quick_list(user, own), own) for user, own in effects)
    return _one_by_one(((listed, listed.top, own) for listed, own in lists))


def _effects(model: Model, user: User) -> EffectParts | None:
    return model.effect_parts(user) if len(user.items) else None


def _one_by_one(
    wanted: Iterable[tuple[UserList, np.ndarray, EffectParts | None]],
    follows_one: bool = False,
) -> Iterator[Removals]:
    is_checked = False
    for listed, places, effects in wanted:
        if effects and len(places):
            removals = _ByEffects(listed, places, effects)
            if not is_checked:
                removals.check()
                is_checked = True
            yield removals
        elif follows_one:
            yield _OfFewItems(listed, places)
        else:
            yield _Asked(listed, places, _ask([listed]))


def _ask(lists: Sequence[UserList]) -> Iterator[np.ndarray | None]:
    if lists:
        yield from lists[0].lister.scores(
            (listed.user.without([item]), listed.pool)
            for listed in lists
            for item in listed.user.items.tolist()
        )
