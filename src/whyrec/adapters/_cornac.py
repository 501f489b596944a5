"""Models of the Cornac library, whose own `score` takes only a user's index."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from whyrec.adapters._adapter import Adapter, ByUser, OwnList
from whyrec.adapters._ids import UNKNOWN, Ids
from whyrec.adapters._interactions import Interactions, history_rows
from whyrec.adapters._libraries import require_library
from whyrec.adapters._stand_in import FOLD_IN_ADVICE, StandIn
from whyrec.core import Query, Recommender, WhyrecError
from whyrec.data import EventTable
from whyrec.models import Ease

_WOULD_WORK = "Use Cornac's EASE, ItemKNN, VAECF or a next-item model"


def from_cornac(
    model: Any, train_set: Any = None, *, fold_in: bool = False, item_column: Any = None
) -> Recommender:
    """A model of the Cornac library, as a `Recommender`.

    EASE, ItemKNN, VAECF and next-item models score any history, and the first two get its ratings.
    The others know a user by id, and cannot.

    Args:
        model: A fitted model. It holds its own ids.
        train_set: The `Dataset` that it was fitted on, which a saved model forgets. Only a
            model that knows users by id uses it.
        fold_in: For a model that knows users by id, explain a stand-in that fits the user to the
            model's item vectors. Every answer says so.
        item_column: The items' id column, if it is not `item_id`.

    Examples:
        >>> import cornac
        >>> ratings = [("ann", 1, 5), ("ann", 2, 3), ("bob", 4, 4), ("cy", 1, 4), ("cy", 3, 5)]
        >>> model = cornac.models.EASE(verbose=False).fit(cornac.data.Dataset.from_uir(ratings))
        >>> ease = whyrec.adapters.from_cornac(model)
        >>> whyrec.from_frames(interactions, items, recommender=ease).recommend("ann").item_id[0]
        '3'
    """
    require_library("cornac", "cornac")
    from cornac import models

    name = type(model).__name__
    if not isinstance(model, models.Recommender) or isinstance(model, models.NextBasketRecommender):
        raise WhyrecError(
            f"model is a {name}. Give from_cornac a Cornac model, other than a next-basket one."
        )
    if model.iid_map is None:
        raise WhyrecError(f"model is not fitted. Call {name}.fit first.")
    items, users = _ids(model.iid_map, model.num_items), _ids(model.uid_map, model.num_users)
    if isinstance(model, models.NextItemRecommender):
        return _NextItem(model, items, users, item_column)
    for kind, adapter in ((models.EASE, _Ease), (models.ItemKNN, _ItemKnn), (models.VAECF, _Vae)):
        # A subclass with a score of its own may read anything.
        if type(model).score is kind.score:
            return adapter(model, items, users, item_column)

    train_set = getattr(model, "train_set", None) if train_set is None else train_set
    if train_set is not None and getattr(train_set, "uid_map", None) != model.uid_map:
        raise WhyrecError(
            "train_set has other users than the model. Give the one it was fitted on."
        )
    real = _ByIndex(model, items, users, item_column)
    real.trained = None if train_set is None else Interactions(train_set.matrix, users)
    if not fold_in:
        return real
    if not _has_factors(model):
        raise WhyrecError(f"fold_in needs item factors, and {name} has none. {_WOULD_WORK}.")
    factors = np.asarray(model.get_item_vectors())[: model.num_items]
    return StandIn(real, factors, None if train_set is None else train_set.matrix)


def _ids(numbers: Mapping[Any, int], count: int) -> Ids:
    """Cornac also numbers the ids that only its test set holds. They come last."""
    return Ids(sorted(numbers, key=numbers.__getitem__)[:count], "The model")


def _has_factors(model: Any) -> bool:
    from cornac.models.recommender import MEASURE_DOT, ANNMixin

    return isinstance(model, ANNMixin) and model.get_vector_measure() == MEASURE_DOT


class _Cornac(Adapter):
    _model: Any
    _users: Ids

    def own_list(self, query: Query, length: int) -> OwnList | None:
        """As `recommend(remove_seen=True)`, which needs a training set and returns no scores."""
        if (user := self._users.find(query.user_id)) == UNKNOWN:
            return None
        return self._ranked(query, length, user)

    def _ranked(self, query: Query, length: int, user: int, **more: Any) -> OwnList:
        unseen = np.setdiff1d(np.arange(len(self.items.own)), self.seen(query))
        ranked, scores = self._model.rank(user, unseen, **more)
        return ranked[:length], scores[np.searchsorted(unseen, ranked[:length])]


class _Ease(_Cornac):
    additive = True

    def __init__(self, model: Any, items: Ids, users: Ids, item_column: Any) -> None:
        super().__init__(type(model).__name__, items, item_column)
        self._model, self._users = model, users
        self._ease, self.trained = Ease(items.own, model.B), Interactions(model.U, users)

    def score(self, queries: Sequence[Query], wanted: np.ndarray) -> np.ndarray:
        rows = history_rows(queries, self.items, self.trained)
        return self._ease.score_histories(rows)[:, wanted].astype(np.float32)


class _ItemKnn(_Cornac):
    """Asks the library, through a copy of the model whose one user has the query's history."""

    # What Cornac stores for a rating that equals the user's mean, since it reads 0 as unrated.
    _AT_THE_MEAN = 1e-8
    # It also adds that to each divisor, which parts scores that are equal.
    tolerance = 1e-6

    def __init__(self, model: Any, items: Ids, users: Ids, item_column: Any) -> None:
        super().__init__(type(model).__name__, items, item_column)
        ratings = model.ui_mat.copy()
        ratings.data[ratings.data == self._AT_THE_MEAN] = 0
        ratings.data += np.repeat(model.mean_arr, np.diff(ratings.indptr))
        self._model, self._users, self.trained = model, users, Interactions(ratings, users)
        self._by_neighbour = model.sim_mat.tocsc()

    def score(self, queries: Sequence[Query], wanted: np.ndarray) -> np.ndarray:
        rows = history_rows(queries, self.items, self.trained)
        return np.stack([self._score_one(row.indices, row.data)[wanted] for row in rows])

    def _score_one(self, rated: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        from scipy.sparse import csr_matrix

        model = copy(self._model)
        if not len(rated):
            return np.full(model.num_items, float(model.global_mean))
        mean = 0.0 if model.min_rating == model.max_rating else ratings.mean()
        centred = np.where(ratings == mean, self._AT_THE_MEAN, ratings - mean)
        # Cornac's time grows with the width of these matrices, and only rated columns matter.
        model.ui_mat, model.sim_mat = csr_matrix(centred), self._by_neighbour[:, rated].tocsr()
        model.mean_arr = np.array([mean])
        return model.score(0)


class _Vae(_Cornac):
    """As `VAECF.score`, for many histories at once. It reads no ratings."""

    def __init__(self, model: Any, items: Ids, users: Ids, item_column: Any) -> None:
        super().__init__(type(model).__name__, items, item_column)
        self._model, self._users, self.trained = model, users, Interactions(model.r_mat, users)

    def reading(self, table: EventTable) -> Self:
        return self

    def score(self, queries: Sequence[Query], wanted: np.ndarray) -> np.ndarray:
        import torch

        rows = history_rows(queries, self.items).astype(np.float32).toarray()
        with torch.no_grad():
            means, _ = self._model.vae.encode(torch.as_tensor(rows, device=self._model.device))
            return self._model.vae.decode(means).cpu().numpy()[:, wanted]


class _NextItem(_Cornac):
    """It gets every event in order, repeats included."""

    def __init__(self, model: Any, items: Ids, users: Ids, item_column: Any) -> None:
        super().__init__(type(model).__name__, items, item_column)
        self._model, self._users = model, users

    def score(self, queries: Sequence[Query], wanted: np.ndarray) -> np.ndarray:
        return np.stack([self._score_one(query)[wanted] for query in queries])

    def _score_one(self, query: Query) -> np.ndarray:
        history = self.items.known(query.history).tolist()
        return np.ravel(self._model.score(self._user(query), history_items=history))

    def _user(self, query: Query) -> int:
        user = self._users.of_user(query.user_id)
        # Cornac numbers a user whom it was not fitted on after those whom it was.
        return self._model.total_users if user == UNKNOWN else user

    def own_list(self, query: Query, length: int) -> OwnList:
        history = self.items.known(query.history).tolist()
        return self._ranked(query, length, self._user(query), history_items=history)


class _ByIndex(ByUser, _Cornac):
    def __init__(self, model: Any, items: Ids, users: Ids, item_column: Any) -> None:
        would_work = f"{_WOULD_WORK}, or {FOLD_IN_ADVICE}" if _has_factors(model) else _WOULD_WORK
        super().__init__(type(model).__name__, items, users, item_column, would_work)
        self._model, self._users = model, users

    def score_user(self, user: int) -> np.ndarray:
        # Some models rank by another formula than their `score`.
        return np.array(self._model.rank(user, np.arange(len(self.items.own)))[1], np.float64)
