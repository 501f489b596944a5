"""Each kind of implicit model as an adapter."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from whyrec.adapters._adapter import Adapter, ByUser, OwnList
from whyrec.adapters._ids import UNKNOWN, Ids
from whyrec.adapters._implicit_weights import (
    nearest_user,
    possible_weights,
    weights_of_als,
    weights_of_item_item,
)
from whyrec.adapters._interactions import Interactions, history_rows
from whyrec.adapters._stand_in import FOLD_IN_ADVICE
from whyrec.core import Query, WhyrecError, generator, id_text
from whyrec.wording import item_names

_USERS = 40
# A user's own items outrank half of the others by chance, and most of them in a fitted model.
_LEAST_SHARE_OUTRANKED = 0.6
_GIVE_THE_MATRIX = "Give from_implicit user_items, the matrix that you give model.recommend."


class _Implicit(Adapter):
    _model: Any
    wrong_ids = (
        "Give item_ids in the order of the matrix's columns, and user_ids in the order of its rows."
    )

    def _recommend(self, user: int, row: Any, length: int, **options: Any) -> OwnList:
        # The library fills a short list with the user's own items.
        most = min(length + row.nnz, len(self.items.own))
        numbers, scores = self._model.recommend(user, row, N=most, **options)
        unseen = ~np.isin(numbers, row.indices)
        return numbers[unseen][:length], scores[unseen][:length]


class _ByHistory(_Implicit):
    """A model that scores any row of weights. `trained` is None until a run has found them."""

    def __init__(
        self, model: Any, items: Ids, weights: Interactions | None, item_column: Any
    ) -> None:
        super().__init__(type(model).__name__, items, item_column)
        self._model, self.trained, self._was_given = model, weights, weights is not None

    def _find_weights(self, choices: list[Interactions]) -> Interactions | None:
        raise NotImplementedError

    def for_run(self, events: pd.DataFrame, top_k: int) -> tuple[Self, np.ndarray]:
        adapter, everything = self._copy(), np.ones(len(events), bool)
        if not self._was_given:
            # An id of another kind has an error of its own.
            ids = events.item_id.unique().tolist()
            self._require_same_ids([], ids, len(self.items.known(ids)) > 0)
            adapter.trained = adapter._find_weights(list(possible_weights(events, self.items)))
            return adapter, everything
        _, is_read = super().for_run(events, top_k)
        if self.trained is not None and self.trained.users.own and self._holds_counts(events):
            adapter.trained = Interactions(self.trained.matrix, self.trained.users, are_counts=True)
        return adapter, is_read

    def caveat(self, query: Query) -> str | None:
        """Also names the dislikes that only the matrix holds, which a sentence calls choices."""
        said = [super().caveat(query)]
        if self.trained and len(disliked := self.trained.unstated_dislikes(query, self.items)):
            names = item_names([id_text(self.items.own[n]) for n in disliked], lambda _: "", 3)
            said.append(f"The matrix says that they disliked {names}.")
        return " ".join(filter(None, said)) or None

    def _holds_counts(self, events: pd.DataFrame) -> bool:
        assert self.trained is not None
        counts = events.groupby(["user_id", "item_id"], observed=True).size().reset_index(name="n")
        weights, _ = self.trained.weights_of(counts, self.items)
        is_held = ~np.isnan(weights)
        return bool((weights > 1).any() and (weights == counts.n.to_numpy())[is_held].all())

    def _unknown_weights(self) -> WhyrecError:
        return WhyrecError(
            f"{self.__name__} does not match these interactions as ones, counts, ratings,"
            f" quantities or weights, so its weights are not known. {_GIVE_THE_MATRIX} Check too"
            " that item_ids is in the order of its columns."
        )

    def own_list(self, query: Query, length: int) -> OwnList | None:
        if self.trained is None:
            return None
        if self.trained.users.own:
            user = self.trained.users.find(query.user_id)
        else:
            user = self._row_without_id(self.trained, query)
        if not len(self.trained.items_of(user)):
            return None
        return self._recommend(user, self.trained.matrix[user], length, recalculate_user=True)

    def _row_without_id(self, trained: Interactions, query: Query) -> int:
        history = self.items.known(query.history)
        user = trained.row_holding(history)
        if user == UNKNOWN and len(history):
            raise WhyrecError(
                f"No row of user_items holds just the items of user {query.user_id!r}. Give"
                " item_ids in the order of its columns. If the matrix is older than interactions,"
                " give user_ids too: the id of each row."
            )
        return user

    def seen(self, query: Query) -> np.ndarray:
        if self.trained is not None and not self.trained.users.own:
            return self.items.known(query.history)
        return super().seen(query)

    def why_different(self, query: Query) -> str:
        if self._was_given:
            return super().why_different(query)
        return f"It was fitted on weights. {_GIVE_THE_MATRIX}"


class Als(_ByHistory):
    """`stored` numbers the rows of the model's user factors, if their ids are known."""

    def __init__(
        self,
        model: Any,
        items: Ids,
        weights: Interactions | None,
        item_column: Any,
        stored: Ids | None,
    ) -> None:
        super().__init__(model, items, weights, item_column)
        self._stored, self._top_k = stored, 10

    def score(self, queries: Sequence[Query], wanted: np.ndarray) -> np.ndarray:
        # The library applies its own alpha and regularization.
        rows = history_rows(queries, self.items, self.trained)
        users = self._model.recalculate_user(np.arange(len(queries)), rows)
        return users @ self._model.item_factors[wanted].T

    def _find_weights(self, choices: list[Interactions]) -> Interactions:
        if (weights := weights_of_als(self._model, choices)) is None:
            raise self._unknown_weights()
        return weights

    def for_run(self, events: pd.DataFrame, top_k: int) -> tuple[Self, np.ndarray]:
        adapter, is_read = super().for_run(events, top_k)
        adapter._top_k = top_k
        return adapter, is_read

    def _stored_user(self, query: Query, row: Any) -> int:
        """Without ids, it is the one with this history or, failing that, the most alike."""
        if self._stored is not None:
            return self._stored.find(query.user_id)
        given = self.trained if self._was_given else None
        if given is not None and (user := given.row_holding(row.indices)) != UNKNOWN:
            return user
        return nearest_user(self._model, self._model.recalculate_user(0, row))

    def caveat(self, query: Query, k: int | None = None) -> str | None:
        said = super().caveat(query), self._stored_user_differs(query, k)
        return " ".join(filter(None, said)) or None

    def _stored_user_differs(self, query: Query, k: int | None) -> str | None:
        """Says so if a plain `recommend` gives this user another top `k`, by default the run's."""
        if query.user_id is None:
            return None
        row, k = history_rows([query], self.items, self.trained), k or self._top_k
        user = self._stored_user(query, row)
        if not 0 <= user < len(self._model.user_factors):
            return None
        stored, _ = self._recommend(user, row, k)
        refitted, _ = self._recommend(user, row, k, recalculate_user=True)
        if np.array_equal(stored, refitted):
            return None
        shared = len(np.intersect1d(stored, refitted))
        has = "the same items in another order" if shared == len(stored) else f"{shared} of them"
        return (
            "This is about the items that ALS lists when it refits the user to their history, with"
            f" recalculate_user=True. The stored user's top {len(stored)} has {has}."
        )


class ItemItem(_ByHistory):
    """The library lists only the history's neighbours. Any other item scores 0."""

    def __init__(
        self, model: Any, items: Ids, weights: Interactions | None, item_column: Any
    ) -> None:
        super().__init__(model, items, weights, item_column)
        self._note_signs(weights)

    def _note_signs(self, weights: Interactions | None) -> None:
        has_dislikes = weights is not None and weights.matrix.min() < 0
        self.additive = bool(self._model.similarity.min() >= 0 and not has_dislikes)

    def score(self, queries: Sequence[Query], wanted: np.ndarray) -> np.ndarray:
        rows, similarity = history_rows(queries, self.items, self.trained), self._model.similarity
        scores = (rows @ similarity).toarray()[:, wanted]
        if not self.additive:
            # A 0 would outrank a neighbour with a negative score, which the library does list.
            scores[(abs(rows) @ abs(similarity)).toarray()[:, wanted] == 0] = -np.inf
        return scores

    def _find_weights(self, choices: list[Interactions]) -> Interactions | None:
        if (weights := weights_of_item_item(self._model, choices)) is not None:
            self._note_signs(weights)
            return weights
        # A part of the training data cannot give the model again, whatever its weights.
        chosen, fitted = choices[0].matrix.getnnz(0) > 0, self._model.similarity.getnnz(1) > 0
        if len(choices) > 1 or chosen.sum() >= fitted.sum():
            raise self._unknown_weights()
        self.stand_in = (
            "This takes every weight as 1, which could not be checked without the model's matrix."
        )
        return None


class Factors(ByUser, _Implicit):
    def __init__(
        self, model: Any, items: Ids, users: Ids, trained: Interactions | None, item_column: Any
    ) -> None:
        would_work = f"Use implicit's ALS or an item-item model, or {FOLD_IN_ADVICE}"
        super().__init__(type(model).__name__, items, users, item_column, would_work)
        self._model, self.trained = model, trained

    def score_user(self, user: int) -> np.ndarray:
        return self._model.item_factors @ self._model.user_factors[user]

    def for_run(self, events: pd.DataFrame, top_k: int) -> tuple[Self, np.ndarray]:
        if self.trained is None:
            self._require_fit(next(possible_weights(events, self.items)))
        return super().for_run(events, top_k)

    def _require_fit(self, chosen: Interactions) -> None:
        """With no matrix to compare with, only the scores can show that the ids are mixed up."""
        users = [(n, self.users.find(user_id)) for n, user_id in enumerate(chosen.users.own)]
        users = [(row, user) for row, user in users if user != UNKNOWN]
        shares = []
        for n in generator("fit", 0).permutation(len(users))[:_USERS]:
            row, user = users[n]
            places = self.score_user(user).argsort().argsort()
            shares.append(places[chosen.items_of(row)].mean() / len(places))
        if len(shares) == _USERS and np.mean(shares) < _LEAST_SHARE_OUTRANKED:
            raise WhyrecError(
                f"{self.__name__} scores these users' own items no higher than others."
                f" {self.wrong_ids} If they are, give user_items too, so that this can be checked."
            )

    def own_list(self, query: Query, length: int) -> OwnList | None:
        if (user := self.users.find(query.user_id)) == UNKNOWN:
            return None
        if self.trained is None:
            return self._recommend(user, history_rows([query], self.items), length)
        row = self.trained.matrix[user]
        return self._recommend(user, row, length) if row.nnz else None
