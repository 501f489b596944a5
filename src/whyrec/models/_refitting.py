"""Fit a built-in recommender again, with its own values, on some of its rows."""

from typing import TYPE_CHECKING

import numpy as np

from whyrec.models._collaborative import Collaborative
from whyrec.models._ease import Ease
from whyrec.models._fitting import collaborative_model, fit_checkpoint, interactions_of
from whyrec.models._user_effects import EaseUsers
from whyrec.ranking import Model

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class ChoiceTraining:
    """The `Training` of a model that `learns_from_choices`. A row is one user's choice."""

    def __init__(self, model: Model) -> None:
        assert isinstance(model.recommender, Collaborative)
        self._recommender, self._name, self._item_ids = (
            model.recommender,
            model.name,
            model.items.ids,
        )
        self._choices = choices = interactions_of(model.histories, len(self._item_ids), True)
        self.users = np.repeat(np.arange(choices.shape[0]), np.diff(choices.indptr))
        self.items = choices.indices.copy()

    def _matrix(self, keep: np.ndarray) -> "csr_matrix":
        matrix = self._choices.copy()
        matrix.data[~keep] = 0
        matrix.eliminate_zeros()
        return matrix

    def refit(self, keep: np.ndarray, seed: int) -> Collaborative:
        checkpoint = fit_checkpoint(self._name, self._recommender.values, self._matrix(keep), seed)
        return collaborative_model(checkpoint, self._item_ids)

    def exact(self, keep: np.ndarray) -> EaseUsers | None:
        if not isinstance(ease := self._recommender, Ease):
            return None
        return EaseUsers(ease, ease.values["ridge"], self._choices.copy(), self._matrix(keep))
