"""What each user's rows do to EASE's scores, exactly and with no refit.

With P the inverse of the ridged Gram matrix, a query q gives item j the score q_j - (qP)_j / P_jj.
Taking a user's row x out turns P into P + (Px)(Px)' / (1 - x'Px), by Sherman and Morrison.
"""

from typing import TYPE_CHECKING

import numpy as np

from whyrec.core import Query, WhyrecError
from whyrec.models._ease import Ease

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

# Weights in float32 solve their equations far better than this.
_MOST_RESIDUAL = 0.01


class EaseUsers:
    """Each user is switched between their row of `fitted` and what is `kept` of it."""

    def __init__(self, ease: Ease, ridge: float, fitted: "csr_matrix", kept: "csr_matrix") -> None:
        self._ease, self._ridge, self._fitted, self._kept = ease, ridge, fitted, kept
        weights = ease.weights
        # For each entry of `fitted`: 1 less the item's score, for the whole row and the kept one.
        errors = np.zeros((2, fitted.nnz))
        is_kept = np.zeros(fitted.nnz, bool)
        for user in range(fitted.shape[0]):
            entries = slice(*fitted.indptr[user : user + 2])
            items = fitted.indices[entries]
            among = weights[np.ix_(items, items)]
            errors[0, entries] = 1 - among.sum(0, float)
            if len(own := kept.indices[kept.indptr[user] : kept.indptr[user + 1]]):
                is_kept[entries] = stays = np.isin(items, own)
                errors[1, entries] = stays - among[stays].sum(0, float)
        # The weights are P over its diagonal, which the diagonal of (G + ridge)P = I gives back.
        self._diagonal = 1 / (ridge + np.bincount(fitted.indices, errors[0], len(weights)))
        whole, part = errors * self._diagonal[fitted.indices]
        owners = np.repeat(np.arange(fitted.shape[0]), np.diff(fitted.indptr))
        sums = (whole, part, part * is_kept)
        aa, ab, bb = (np.bincount(owners, terms, fitted.shape[0]) for terms in sums)
        self._leverages = np.moveaxis(np.array([[aa, ab], [ab, bb]]), 2, 0)

    def times_inverse(self, items: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Px, for an x with those `shares` of those `items`."""
        product = -(shares @ self._ease.weights[items].astype(float))
        product[items] += shares
        return product * self._diagonal

    def effects(self, query: Query, items: np.ndarray, users: np.ndarray) -> "EaseEffects":
        from scipy.sparse import vstack

        history = self._ease.as_row(query)
        asked = self.times_inverse(history.indices, history.data)
        self._check(history.toarray()[0], asked)
        columns = -self._ease.weights[:, items].astype(float)
        columns[items, np.arange(len(items))] = 1
        columns *= self._diagonal[items]
        rows = vstack([self._fitted[users], self._kept[users]], "csr", float)
        return EaseEffects(
            self,
            rows,
            leverages=self._leverages[users],
            to_items=rows @ columns,
            to_query=rows @ asked,
            history=history.toarray()[0, items],
            asked=asked[items],
            diagonal=self._diagonal[items],
        )

    def _check(self, history: np.ndarray, asked: np.ndarray) -> None:
        again = self._fitted.T @ (self._fitted @ asked) + self._ridge * asked
        if np.abs(again - history).max() > _MOST_RESIDUAL:
            raise WhyrecError(
                "This EASE was not fitted on all of the run's rows, as those of early releases were"
                " not. Train it again with `whyrec run --stale`."
            )


class EaseEffects:
    """Some items' scores for one query, as users are switched one by one.

    `rows` has each user's whole row, and then each user's kept row. The arrays are products
    through the present P: of a user's two rows with each other, of each row with each item and with
    the query, of the query with each item, and of each item with itself.
    """

    def __init__(
        self,
        users: EaseUsers,
        rows: "csr_matrix",
        *,
        leverages: np.ndarray,
        to_items: np.ndarray,
        to_query: np.ndarray,
        history: np.ndarray,
        asked: np.ndarray,
        diagonal: np.ndarray,
    ) -> None:
        self._users, self._rows, self._leverages = users, rows, leverages
        self._to_items, self._to_query = to_items, to_query
        self._history, self._asked, self._diagonal = history, asked, diagonal
        # 1 for a user whose whole row is in the fit, and -1 for one who is switched.
        self._signs = np.ones(len(leverages))
        self._updates: list[tuple[float, np.ndarray]] = []

    @property
    def scores(self) -> np.ndarray:
        return self._history - self._asked / self._diagonal

    def if_switched(self) -> np.ndarray:
        count, leverages = len(self._signs), self._leverages
        whole, kept = self._to_items[:count], self._to_items[count:]
        # One row leaves the fit as the other enters, so Woodbury's identity needs a 2 by 2 inverse.
        inverses = np.linalg.inv(leverages + self._signs[:, None, None] * np.diag([-1, 1]))
        by_whole, by_kept = np.moveaxis(inverses @ np.stack([whole, kept], axis=1), 1, 0)
        asked = self._to_query[:count, None] * by_whole + self._to_query[count:, None] * by_kept
        diagonal = whole * by_whole + kept * by_kept
        return self._history - (self._asked - asked) / (self._diagonal - diagonal)

    def switch(self, user: int) -> None:
        for row, sign in ((user, -self._signs[user]), (user + len(self._signs), self._signs[user])):
            self._add_row(row, sign)
        self._signs[user] *= -1

    def _add_row(self, row: int, sign: float) -> None:
        rows = self._rows
        if not len(items := rows.indices[rows.indptr[row] : rows.indptr[row + 1]]):
            return
        products = rows @ self._users.times_inverse(items, np.ones(len(items)))
        for factor, earlier in self._updates:
            products += factor * earlier[row] * earlier
        factor = -sign / (1 + sign * products[row])
        self._updates.append((factor, products))
        to_items, to_query = self._to_items[row].copy(), self._to_query[row]
        both = products.reshape(2, -1).T
        self._leverages += factor * both[:, :, None] * both[:, None, :]
        self._to_items += factor * np.outer(products, to_items)
        self._to_query += factor * products * to_query
        self._asked += factor * to_query * to_items
        self._diagonal += factor * to_items**2
