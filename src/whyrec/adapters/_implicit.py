"""Models of the implicit library."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from whyrec.adapters._ids import Ids
from whyrec.adapters._implicit_models import Als, Factors, ItemItem
from whyrec.adapters._interactions import Interactions
from whyrec.adapters._libraries import require_library
from whyrec.adapters._stand_in import StandIn
from whyrec.core import Recommender, WhyrecError


def from_implicit(
    model: Any,
    user_items: Any = None,
    *,
    item_ids: Iterable[Any] | None = None,
    user_ids: Iterable[Any] | None = None,
    fold_in: bool = False,
    item_column: Any = None,
) -> Recommender:
    """A model of the implicit library, as a `Recommender`.

    ALS scores as `model.recommend(..., recalculate_user=True)` does. It and the item-item models
    score any history. BPR and LMF know a user by id, and cannot.

    Args:
        model: A fitted ALS, Cosine, TFIDF, BM25, BPR or LMF model.
        user_items: The sparse matrix that you give `model.recommend`, a row a user. Without
            it, a run looks for the values in its interactions.
        item_ids: The id of each of its columns. By default 0, 1, 2 and so on.
        user_ids: The id of each of its rows, with the same default.
        fold_in: For BPR and LMF, explain a stand-in that fits the user to the model's item
            factors. Every answer says so.
        item_column: The items' id column, if it is not `item_id`.

    Examples:
        >>> from implicit.nearest_neighbours import CosineRecommender
        >>> from scipy.sparse import csr_matrix
        >>> bought = csr_matrix([[1.0, 1, 0, 0, 0, 0], [0, 0, 0, 1, 0, 0], [1, 0, 1, 0, 0, 0]])
        >>> model = CosineRecommender()
        >>> model.fit(bought, show_progress=False)
        >>> cosine = whyrec.adapters.from_implicit(model, bought, item_ids=items.item_id)
        >>> whyrec.from_frames(interactions, items, recommender=cosine).recommend("ann", k=1)
          item_id  rank     score
        0       3     1  0.707107
    """
    require_library("implicit", "implicit")
    from implicit.cpu.als import AlternatingLeastSquares
    from implicit.cpu.matrix_factorization_base import MatrixFactorizationBase
    from implicit.nearest_neighbours import ItemItemRecommender

    name = type(model).__name__
    model = model.to_cpu() if hasattr(model, "to_cpu") else model
    if not isinstance(model, ItemItemRecommender | MatrixFactorizationBase):
        raise WhyrecError(
            f"model is a {name}. Give from_implicit an ALS, BPR, LMF or item-item model."
        )
    is_item_item = isinstance(model, ItemItemRecommender)
    by_item = model.similarity if is_item_item else model.item_factors
    if by_item is None:
        raise WhyrecError(f"model is not fitted. Call {name}.fit first.")
    items = _ids("item_ids", item_ids, by_item.shape[0], "column")
    matrix = None if user_items is None else _checked_matrix(user_items, len(items.own))

    def users(count: int) -> Ids:
        # Ids from 1 would pass for row numbers, and each user would get their neighbour's row.
        if user_ids is None and item_ids is not None:
            raise WhyrecError(
                "Give user_ids= too: the id of each row of user_items. If the ids are the rows'"
                f" numbers, give range({count})."
            )
        return _ids("user_ids", user_ids, count, "row")

    def trained(needs_ids: bool) -> Interactions | None:
        if matrix is None or not matrix.nnz:
            return None
        has_ids = needs_ids or user_ids is not None
        return Interactions(matrix, users(matrix.shape[0]) if has_ids else Ids([], "user_ids"))

    user_ids = list(user_ids) if isinstance(user_ids, Iterator) else user_ids
    # With equal weights it does not matter whose row is whose.
    has_weights = matrix is not None and bool((matrix.data != matrix.data[:1]).any())
    if is_item_item:
        return ItemItem(model, items, trained(has_weights), item_column)
    count = len(model.user_factors)
    if isinstance(model, AlternatingLeastSquares):
        weights = trained(has_weights)
        stored = weights.users if weights else None if user_ids is None else users(count)
        return Als(model, items, weights, item_column, stored or None)

    if matrix is not None and matrix.shape[0] != count:
        raise WhyrecError(
            f"user_items has {matrix.shape[0]:,} rows, and the model {count:,} users. Give the"
            " matrix that it was fitted on."
        )
    if not fold_in:
        return Factors(model, items, users(count), trained(True), item_column)
    real = Factors(model, items, Ids(range(count), "user_ids"), trained(False), item_column)
    return StandIn(real, model.item_factors, matrix)


def _ids(name: str, given: Iterable[Any] | None, count: int, axis: str) -> Ids:
    if given is None:
        fix = f"Its own run from 0 to {count - 1}. Give {name}=, the id of each {axis}."
        return Ids(range(count), name, fix)
    ids = Ids(given, name)
    if len(ids.own) != count:
        raise WhyrecError(
            f"{name} has {len(ids.own):,} ids for {count:,} {axis}s. Give one for each {axis} of"
            " the matrix that the model was fitted on."
        )
    return ids


def _checked_matrix(user_items: Any, item_count: int) -> Any:
    from scipy.sparse import csr_matrix, issparse

    if not issparse(user_items):
        raise WhyrecError(
            f"user_items is a {type(user_items).__name__}. Give the sparse matrix that the model"
            " was fitted on, and give ids as item_ids= and user_ids=."
        )
    if user_items.shape[1] != item_count:
        raise WhyrecError(
            f"user_items has {user_items.shape[1]:,} columns, and the model {item_count:,} items."
            " Give a row for each user and a column for each item."
        )
    matrix = csr_matrix(user_items)
    if not np.isfinite(matrix.data).all():
        raise WhyrecError("user_items holds NaN or infinity. Give finite weights.")
    return matrix
