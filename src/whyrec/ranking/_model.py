"""A recommender together with the items and the histories that it serves."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import groupby, islice
from typing import Any, cast

import numpy as np
import pandas as pd

from whyrec import data, ranking
from whyrec.core import (
    Declarations,
    EffectParts,
    HasOwnLists,
    HistoryEffects,
    Query,
    Recommender,
    ScoresByPosition,
    WhyrecError,
    before_scoring,
    id_text,
    turn_of,
)
from whyrec.data import GIVEN, EventTable, Histories, Items, Past, Profiles
from whyrec.ranking._rows import EditedItem, ItemRows
from whyrec.ranking._scores import checked_scores
from whyrec.ranking._shortcuts import ScoresVectors
from whyrec.ranking._user import User

# A neural model may hold a hidden vector for every score of a call, so calls stay modest.
_SCORES_A_CALL = 1_000_000
_ROWS_A_CALL = 2048
_USERS_SHARING_A_CALL = 32
_HISTORY_ITEMS_A_CALL = 2_000_000
# From this many rows on, copying nearly all of them costs more than scoring the few others too.
_MANY_ROWS = 20_000


class Model:
    """Turns our positions and strings into the rows and ids that `recommender` knows.

    It is the system as it is served. `measured` is the same with each user's last items held out
    of their history and of the fit. `unlisted` items are in histories, but in no catalogue. A
    model `learns_from_choices` if whyrec fitted it on these histories, and on nothing else.
    """

    # Set where the system is a chain of stages, which gives an order and no scores.
    stages: "ranking.Stages | None" = None

    def __init__(
        self,
        name: str,
        recommender: Recommender,
        items: Items,
        histories: Histories,
        *,
        rows: ItemRows | None = None,
        user_keys: Mapping[str, Any] | None = None,
        with_validation: bool = True,
        measured: "Model | None" = None,
        unlisted: Iterable[str] = (),
        log: "data.EventLog | None" = None,
        learns_from_choices: bool = False,
        events: EventTable | None = None,
        profiles: Profiles | None = None,
        exclude_seen: bool | None = None,
    ) -> None:
        self.measured, self.log = measured or self, log
        self.unlisted = np.array([items.positions[item_id] for item_id in unlisted], int)
        self.name, self.recommender = name, recommender
        self.items, self.histories = items, histories
        self.rows, self._user_keys = rows or ItemRows(items), user_keys or {}
        self.with_validation, self.learns_from_choices = with_validation, learns_from_choices
        self.declares = Declarations.of(recommender)
        if exclude_seen is not None:
            self.declares = replace(self.declares, exclude_seen=exclude_seen)
        no_rows = pd.DataFrame(columns=["user_id", "item_id"])
        self.events = events or EventTable(no_rows, pd.DataFrame(), {})
        self.profiles = profiles or Profiles()
        # For a user, a sentence if what they were really shown differs from their list.
        self.differs_from_served: Callable[[str], str | None] = lambda user_id: None
        self.scores_a_call = _SCORES_A_CALL
        self._takes_unstated: dict[str, bool] = {}
        # A shortcut's positions mean nothing for another table of items.
        catalogue = recommender.catalogue if isinstance(recommender, ScoresByPosition) else None
        is_own = catalogue is items or catalogue is items.ids
        self._by_position: Any = recommender if is_own else None
        self.vectors = (
            cast(ScoresVectors, recommender) if is_own and _has_vectors(recommender) else None
        )
        self.effects = recommender if isinstance(recommender, HistoryEffects) else None

    def __getstate__(self) -> dict[str, Any]:
        """A Dask worker gets a copy, and keeps its own caveats."""
        return {name: value for name, value in vars(self).items() if name != "_caveat"}

    @cached_property
    def _caveat(self) -> Callable[[Query], str | None]:
        caveat = getattr(self.recommender, "caveat", None)
        return lru_cache(maxsize=64)(caveat) if caveat else lambda query: None

    def for_lists(self, candidates: object) -> "Model":
        """Only sampled lists hold items out."""
        return self.measured if isinstance(candidates, str) and candidates == "sampled" else self

    @cached_property
    def popularity(self) -> np.ndarray:
        """For each item, how many users have chosen it."""
        return self.histories.counts()

    @property
    def encoder_precision(self) -> str | None:
        return self.vectors.precision if self.vectors else None

    def user(
        self,
        user_id: Any,
        history: Any = None,
        profile: Mapping[Any, Any] | None = None,
        context: Mapping[Any, Any] | None = None,
    ) -> User:
        """A known user, or with `history` anyone. What is given stands in for their own."""
        histories, table = self.histories, self.events
        known = None if user_id is None else histories.find(user_id)
        name = owner = known or (None if user_id is None else id_text(user_id))
        if history is None:
            if name is None:
                raise WhyrecError("Give a user_id or, for a visitor, history=.")
            past, held_out = histories.past(name, self.with_validation), histories.held_out(name)
            seen = histories.owned(name)
            seen = seen[len(past) :] if self.with_validation else np.setdiff1d(seen, past)
        else:
            if isinstance(history := data.as_pandas(history), pd.DataFrame):
                table = data.given_events(
                    history, table, lambda i: self.items.ids[self.items.position(i)]
                )
                history, owner = table.item_ids, GIVEN
            past, none = self._given_history(history), np.zeros(0, int)
            seen = histories.items(known, "seen") if known else none
            later = histories.held_out(known) if known else none
            held_out = later[~np.isin(later, past)]
        return User(
            name,
            user_id if known is None else self._user_keys.get(known, known),
            *(past, seen, held_out, self.rows.keys, self.items.ids),
            Past(table, owner, map(self.items.ids.__getitem__, past), self.events),
            np.arange(len(past)),
            self.profiles.changed("profile", self.profiles.profile(name), profile),
            self.profiles.changed("context", self.profiles.context, context),
            self.declares.exclude_seen,
        )

    def visitor(self, like: User) -> User:
        """Someone with no id, history or profile, who asks in the same context."""
        return replace(self.user(None, []), context=like.context)

    def _given_history(self, history: Any) -> np.ndarray:
        if not self.declares.reads_history:
            raise WhyrecError(f"history= cannot be used: {self.why_no_history}.")
        is_flat = isinstance(history, Iterable) and getattr(history, "ndim", 1) == 1
        if isinstance(history, str | bytes | Mapping) or not is_flat:
            raise WhyrecError(
                f"history is {history!r:.80}. Give a list of item ids, oldest first, or a frame of"
                " events."
            )
        return np.array(list(map(self.items.position, history)), int)

    def caveats(self, user: User) -> str | None:
        """What every answer about this user must add, if anything."""
        said = [self.declares.stand_in, self._caveat(user.query)]
        said.append(self.differs_from_served(user.id) if user.id else None)
        if self.profiles.lacks(user.id) and all(map(pd.isna, user.profile.values())):
            said.append("They have no row in users, so no value of their profile is stated.")
        return " ".join(filter(None, said)) or None

    @property
    def why_no_history(self) -> str:
        return getattr(self.recommender, "why_no_history", None) or (
            f"{self.name} knows a user by id, and cannot score another history."
            " Give a recommender that reads query.history"
        )

    def to_probability(self, scores: Any) -> Any:
        """The scores as results show them."""
        convert = getattr(self.recommender, "to_probability", None)
        return scores if convert is None else convert(scores)

    def call(self, queries: Sequence[Query], rows: pd.DataFrame) -> np.ndarray:
        before_scoring.get()()
        shape = len(queries), len(rows)
        if not len(rows):
            return np.zeros(shape)
        if self.declares.thread_safe:
            return checked_scores(self.recommender(queries, rows), shape)
        with turn_of(self.recommender):
            # A recommender may hand back a buffer that its next call overwrites.
            return checked_scores(self.recommender(queries, rows), shape).copy()

    def _score_positions(self, queries: Sequence[Query], items: np.ndarray) -> np.ndarray:
        before_scoring.get()()
        return self._by_position.score_positions(queries, items)

    def takes_unstated(self, field: str) -> bool:
        """Whether the recommender can score an item that lacks a category. Not every one can."""
        if field not in self._takes_unstated:
            query = self.user(self.histories.all_user_ids[0]).query
            try:
                if self.vectors is None and not self.items.table[field].hasnans:
                    self.score_edited([query], [(0, {field: None})])
                self._takes_unstated[field] = True
            except Exception:
                self._takes_unstated[field] = False
        return self._takes_unstated[field]

    def score_list(self, query: Query, items: np.ndarray) -> np.ndarray:
        """The scores of unedited items, by the recommender's shortcut if it has one."""
        if self._by_position is not None and len(items):
            return self._score_positions([query], items)[0]
        if len(items) >= _MANY_ROWS and self._is_most(items):
            return self.call([query], self.rows.whole())[0][items]
        return self.call([query], self.rows.take(items))[0]

    def _is_most(self, items: np.ndarray) -> bool:
        return 4 * len(items) > 3 * len(self.items.ids)

    def score_lists(
        self, requests: Iterable[tuple[Query, np.ndarray]], plainly: bool = False
    ) -> Iterator[np.ndarray]:
        """As `score_list` for many queries, in batches. With `plainly`, no shortcut is taken.

        Lists that hold most of the catalogue share calls, whoever's they are.
        """
        everything = self._everything

        def sent(request: tuple[Query, np.ndarray]) -> np.ndarray:
            return everything if self._is_most(request[1]) else request[1]

        for _, group in groupby(requests, lambda request: id(sent(request))):
            waiting = iter(group)
            for first in waiting:
                items = sent(first)
                most = _HISTORY_ITEMS_A_CALL // (1 + len(first[0].history))
                most = min(most, self.scores_a_call // len(items))
                chunk = [first, *islice(waiting, max(0, most - 1))]
                queries = [query for query, _ in chunk]
                if plainly or self._by_position is None:
                    rows = self.rows.whole() if items is everything else self.rows.take(items)
                    scores = self.call(queries, rows)
                else:
                    scores = self._score_positions(queries, items)
                for row, (_, wanted) in zip(scores, chunk, strict=True):
                    yield row[wanted] if items is everything else row.copy()

    def history_effects(self, user: User) -> np.ndarray | None:
        """How far every item's score falls without each of `user.items`, if it can say unasked."""
        if self.effects is None:
            return None
        before_scoring.get()()
        with nullcontext() if self.declares.thread_safe else turn_of(self.recommender):
            effects = self.effects.history_effects(user.query, self.rows.whole())
        shape = len(user.items), len(self.items.ids)
        return None if effects is None else checked_scores(effects, shape)

    def effect_parts(self, user: User) -> EffectParts | None:
        """As `history_effects`, for a caller that needs only some of its rows or columns."""
        if hasattr(self._by_position, "effects_by_position"):
            before_scoring.get()()
            return self._by_position.effects_by_position(user.query)
        effects = self.history_effects(user)
        return None if effects is None else EffectParts(lambda rows, items: effects[rows][:, items])

    @cached_property
    def _everything(self) -> np.ndarray:
        return np.arange(len(self.items.ids))

    def score_changed(
        self, queries: Sequence[Query], edited: Sequence[tuple[int, Mapping[str, Any]]]
    ) -> np.ndarray:
        """As `score_edited`, by the recommender's shortcut if it has one."""
        if self.vectors is None or not edited:
            return self.score_edited(queries, edited)
        before_scoring.get()()
        parts = (slice(n, n + _ROWS_A_CALL) for n in range(0, len(edited), _ROWS_A_CALL))
        return np.concatenate([self.vectors.score_changed(queries[p], edited[p]) for p in parts])

    def score_grid(self, queries: Sequence[Query], edited: Sequence[EditedItem]) -> np.ndarray:
        """Each edited item's score for every query, a row a query."""
        return self.call(queries, self.rows.edited(edited))

    def score_edited(self, queries: Sequence[Query], edited: Sequence[EditedItem]) -> np.ndarray:
        """Each edited item's score for the query beside it, by plain calls alone."""
        by_query: dict[Query, list[int]] = {}
        for n, query in enumerate(queries):
            by_query.setdefault(query, []).append(n)
        groups, result = list(by_query.values()), np.empty(len(edited))
        sharing = _USERS_SHARING_A_CALL if self.declares.costly_items else 1
        for first in range(0, len(groups), sharing):
            members = [n for group in groups[first : first + sharing] for n in group]
            for start in range(0, len(members), _ROWS_A_CALL):
                chunk = members[start : start + _ROWS_A_CALL]
                asking: dict[Query, int] = {}
                owners = [asking.setdefault(queries[n], len(asking)) for n in chunk]
                scores = self.call(list(asking), self.rows.edited([edited[n] for n in chunk]))
                result[chunk] = scores[owners, np.arange(len(chunk))]
        return result


def _has_vectors(recommender: Recommender) -> bool:
    # isinstance would compute `projected`, a product over the whole catalogue.
    return all(hasattr(type(recommender), name) for name in ("user_vector", "projected"))


def is_staged(recommender: Any) -> bool:
    """Asked without loading the code of stages, which most systems don't need."""
    return hasattr(recommender, "stages") and isinstance(recommender, ranking.Stages)


def model_for(name: str, recommender: Any, /, *others: Any, **more: Any) -> Model:
    """Takes `Model`'s arguments."""
    if more.get("events") and isinstance(recommender, HasOwnLists):
        recommender = recommender.reading(more["events"])
    make = ranking.StagedModel if is_staged(recommender) else Model
    return make(name, recommender, *others, **more)
