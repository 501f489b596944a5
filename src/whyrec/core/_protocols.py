"""What a recommender is, and the optional things that it may declare or offer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from whyrec.core._query import Query

if TYPE_CHECKING:
    import pandas as pd


class Recommender(Protocol):
    """Any callable that scores item rows for queries. Higher is better, and -inf filters out.

    A score must not depend on the other rows or queries of the call. These attributes are optional:

    - `reads_history = False` if it looks the user up by id, and cannot score another history.
    - `reads_listing = False` if it reads only the items' ids. Methods that edit them are skipped.
    - `additive = True` if a score is exactly a constant plus a term for each history item.
    - `exclude_seen = False` if it may recommend an item of the user's history.
    - `tolerance`, the most by which a score differs between equal calls.
    - `costly_items = True` if a row costs far more than a query. Users then share a call.
    - `thread_safe = True` if threads may call it at once. Otherwise they take turns.
    - `stand_in`, a sentence, if it only stands in for the real model. Every answer repeats it.
    - `caveat(query)`, a sentence that answers for this query must add, or None.
    - `history_effects(query, items)`: for each distinct history item, in order, how far each
      score falls without it. That saves a query an item, and the verifier does not rely on it.
    - `to_probability(scores)`, an increasing function that turns scores into what results show.

    It takes a sequence of `Query`, and rows of your item table, in which an id may occur more than
    once, with different edits. It returns an array with a row for each query and a column for each
    item.

    Examples:
        >>> def cheapest(queries, items):
        ...     return np.tile(-items.price, (len(queries), 1))
        >>> whyrec.from_frames(interactions, items, recommender=cheapest).recommend("ann", k=1)
          item_id  rank  score
        0       6     1   -4.5
    """

    def __call__(self, queries: Sequence[Query], items: "pd.DataFrame", /) -> Any: ...


@dataclass(frozen=True)
class Declarations:
    """A recommender's optional attributes, with the defaults for those that it lacks."""

    reads_history: bool = True
    reads_listing: bool = True
    additive: bool = False
    tolerance: float = 0.0
    costly_items: bool = False
    stand_in: str | None = None
    thread_safe: bool = False
    exclude_seen: bool = True

    @classmethod
    def of(cls, recommender: Recommender) -> "Declarations":
        return cls(**{name: getattr(recommender, name, v) for name, v in vars(cls()).items()})


@runtime_checkable
class ScoresByPosition(Protocol):
    """A shortcut for ranking: score unedited items of `catalogue` without building their rows.

    With `history_effects`, it may also give `EffectParts` from `effects_by_position(query)`.
    """

    catalogue: Any

    def score_positions(self, queries: Sequence[Query], positions: np.ndarray) -> np.ndarray: ...


class Head(Protocol):
    """A shortcut for searches: a linear projection of the item's vector, then the rest.

    A text field is the mean of its words, so an edit moves the projected item by a sum of
    projected words, and a step of a search passes through the rest of the model only.
    """

    width: int

    def project(self, vectors: np.ndarray, columns: slice) -> np.ndarray:
        """Project rows that hold the given columns of an item vector."""

    def user_states(self, user_vectors: np.ndarray) -> np.ndarray:
        """What `logits` needs to know of each user."""

    def logits(self, states: np.ndarray, projected: np.ndarray) -> np.ndarray:
        """A score for each row, before any sigmoid. Either argument may be a single row."""

    def to_probability(self, logits: Any) -> Any:
        """The scores that results show. Without a sigmoid, they are the logits themselves."""


@runtime_checkable
class DifferentiableHead(Head, Protocol):
    """A head that also gives gradients."""

    def logits_and_gradient(
        self, states: np.ndarray, projected: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's logit, and its gradient with respect to the projected item."""

    def probability_slope(self, logits: np.ndarray) -> np.ndarray:
        """The derivative of `to_probability`."""


class EffectParts(NamedTuple):
    """`take` gives the chosen rows and columns of a query's `history_effects` on the catalogue.

    `rough_scores` gives the query's own scores, as a sum over the history in single precision.
    """

    take: Callable[[np.ndarray | slice, np.ndarray | slice], np.ndarray]
    rough_scores: Callable[[], np.ndarray] | None = None


@runtime_checkable
class HistoryEffects(Protocol):
    """A shortcut for searches of the history, which otherwise ask once for each of its items."""

    def history_effects(self, query: Query, items: "pd.DataFrame") -> np.ndarray | None:
        """How far each score falls without each history item, or None if it cannot say.

        It has a row for each distinct item, in the order of their first events.
        """


@runtime_checkable
class HasOwnLists(Protocol):
    """A recommender made from another library's model, which can rank without whyrec."""

    def __call__(self, queries: Sequence[Query], items: "pd.DataFrame", /) -> Any: ...

    def for_run(self, events: "pd.DataFrame", top_k: int) -> tuple[Self, np.ndarray]:
        """The recommender for a run of these events, and which of them its library reads."""

    def reading(self, table: Any) -> Self:
        """The recommender that takes its weights and times from events like the `EventTable`'s."""

    def own_lists(
        self, queries: Sequence[Query], items: "pd.DataFrame", length: int
    ) -> "list[pd.Series | None]":
        """For each user the library's best scores by id, in order, or None if it has no list.

        A list that the library can fill holds `length` of the `items`, and may hold others.
        Of a system of stages, only the order is compared.
        """

    def why_different(self, query: Query) -> str:
        """The likely cause of a list that is not the library's, and the fix."""
