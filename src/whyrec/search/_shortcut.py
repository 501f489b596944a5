"""The vector shortcut for one pair: estimate an edit's effect without encoding the item again."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from whyrec.causes import AllowedEdits, Context, apply_edits, changed_fields
from whyrec.core import WORD_KINDS, DifferentiableHead, Edit, MissingShortcut
from whyrec.ranking import Pair, ProjectedItem, project_item


class VectorShortcut:
    """The item as a point, which edits move and the recommender scores. Get it from `Case.vectors`.

    Its scores are estimates, since a real edit also shifts the vectors of the words around it.

    Attributes:
        head: The model after its linear part, for a whole batch: `logits(states, points)`,
            `project(vectors, columns)`, `to_probability(logits)` and `width`.
        logit: The item's score, before any sigmoid.
        margin: The K-th best logit among the other items.

    Examples:
        >>> vectors = vector_case.vectors
        >>> effects = vectors.moves(vector_case.edits) @ vectors.gradient()
        >>> isinstance(vector_case.edits[effects.argmin()], whyrec.Edit)
        True
    """

    def __init__(self, context: Context, pair: Pair, allowed: AllowedEdits) -> None:
        self._context, self._pair, self._allowed = context, pair, allowed
        self._recommender = context.vectors
        self._items = self._recommender.catalogue
        self._moves: dict[Edit, np.ndarray] = {}
        self.head, self.logit, self.margin = self._recommender.head, pair.score, pair.margin

    @property
    def item(self) -> ProjectedItem:
        """The item, word by word."""
        return self._context.projected(self._pair.item)

    @property
    def point(self) -> np.ndarray:
        """The unedited item."""
        return self._recommender.projected[self._pair.item].copy()

    @cached_property
    def state(self) -> np.ndarray:
        """The user, as `head` takes them."""
        return self._recommender.states([self._pair.user.query])[0]

    @property
    def user_vector(self) -> np.ndarray:
        """The user, before the linear part."""
        return self._recommender.user_vector(self._pair.user.query).copy()

    @property
    def item_vector(self) -> np.ndarray:
        """The item, before the linear part."""
        return self._items.vectors[self._pair.item].copy()

    @cached_property
    def differentiable_head(self) -> DifferentiableHead:
        """`head`, with `logits_and_gradient(states, points)` and `probability_slope(logits)`."""
        if not isinstance(self.head, DifferentiableHead):
            raise MissingShortcut(
                "This scorer is a plain function, and gives no gradients. Make it a torch module."
            )
        return self.head

    def gaps(self, points: np.ndarray) -> np.ndarray:
        """As `Case.gaps`, for the item at each row of `points`."""
        return self._pair.gap(self.head.logits(self.state[None], np.atleast_2d(points)))

    def gradient(self, points: np.ndarray | None = None) -> np.ndarray:
        """The logit's gradient at one point or at each row of `points`; by default, at the item."""
        at = self.point if points is None else points
        head = self.differentiable_head
        return head.logits_and_gradient(self.state[None], np.atleast_2d(at))[1].reshape(at.shape)

    def moves(self, edits: Sequence[Edit]) -> np.ndarray:
        """How each of the `edits`, alone, moves the point. New words are encoded for this."""
        new = [edit for edit in dict.fromkeys(edits) if edit not in self._moves]
        if removals := [edit for edit in new if edit.kind == "remove"]:
            moves = self.item.removal_moves(np.ones(len(self.item.words), bool))
            self._moves |= {e: moves[self._allowed.positions[e.field, e.start]] for e in removals}
        if words := [edit for edit in new if edit.kind in ("replace", "insert")]:
            item = self._pair.item
            listings = [(item, apply_edits(self._items, item, [edit])) for edit in words]
            moved = self._recommender.project(self._items.encode(listings))
            self._moves |= zip(words, moved - self.item.whole, strict=True)
        if others := [edit for edit in new if edit.kind not in WORD_KINDS]:
            item = self._pair.item
            values = [(e.field, changed_fields(self._items, item, [e])[e.field]) for e in others]
            self._moves |= zip(others, self.field_moves(values), strict=True)
        return np.reshape([self._moves[edit] for edit in edits], (-1, self.head.width))

    def field_moves(self, values: Sequence[tuple[str, Any]]) -> np.ndarray:
        """How the point moves if each (category, day or number, new value) is set alone."""
        tabular, listing = self._items.tabular, self._allowed.listing
        rows = np.zeros((len(values), tabular.width), np.float32)
        days = {name: value for name, value in listing.items() if name.startswith("hours.")}
        for row, (field, value) in zip(rows, values, strict=True):
            # Only days overlap, so other fields need not be encoded along.
            before = days if field in days else {field: listing[field]}
            row += tabular.encode(before | {field: value}) - tabular.encode(before)
        return self.head.project(rows, self._items.tabular_columns)

    def word_rows(self, field: str, vectors: np.ndarray) -> np.ndarray:
        """The encoder's word `vectors` as rows of `item.words`, for words of that `field`."""
        return self.head.project(vectors, self._items.columns(field))

    def encoded(self, edits: Sequence[Edit]) -> ProjectedItem:
        """The item after the `edits`, with the sentences that they touch encoded again."""
        listing = apply_edits(self._items, self._pair.item, edits)
        (words,) = self._items.encode_words([(self._pair.item, listing)])
        return project_item(self._recommender, words, listing)
