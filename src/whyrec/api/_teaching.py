"""How a run's model is fitted again: by whyrec, or by the caller's `fit`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec import assembly, models, paper, questions
from whyrec.api._workspace import Workspace
from whyrec.core import HasOwnLists, Recommender, WhyrecError
from whyrec.ranking import ByUserId, Model

Fit = Callable[[pd.DataFrame], Any]


class OwnTraining:
    """The `Training` of a caller's `fit`, which gets the interactions as they were given."""

    def __init__(self, model: Model, fit: Fit, top_k: int) -> None:
        if not callable(fit):
            raise WhyrecError(
                f"fit is a {type(fit).__name__}. Give a function that takes an interactions frame"
                " and returns a recommender."
            )
        self._model, self._fit, self._top_k = model, fit, top_k
        table = model.events
        # Early stored formats kept no events.
        self._rows = _history_rows(model) if table.rows.empty else table.rows
        self.users, self.items = questions.numbered(model, self._rows)
        user_keys = [model.user(user_id).key for user_id in model.histories.all_user_ids]
        item_keys = model.rows.keys.tolist()
        keys = {"user_id": (user_keys, self.users), "item_id": (item_keys, self.items)}
        ids = {
            table.roles.get(role, role): pd.Series(own).take(numbers).array
            for role, (own, numbers) in keys.items()
        }
        self._frame = pd.concat([pd.DataFrame(ids), table.columns], axis=1)

    def refit(self, keep: np.ndarray, seed: int) -> Recommender:
        """The seed is the caller's own affair."""
        fitted = self._fit(self._frame[keep].reset_index(drop=True))
        if not callable(fitted):
            raise WhyrecError(f"fit returned a {type(fitted).__name__}. Return a recommender.")
        if isinstance(fitted, HasOwnLists):
            adapter, _ = fitted.for_run(self._rows[keep].reset_index(drop=True), self._top_k)
            return adapter.reading(self._model.events)
        return ByUserId(fitted) if isinstance(self._model.recommender, ByUserId) else fitted

    def exact(self, keep: np.ndarray) -> None:
        return None


def teaching_of(workspace: Workspace, fit: Fit | None, since: Model | None) -> "questions.Teaching":
    """With `since`, the rows that this earlier model had are never taken out."""
    model = workspace.model
    if fit is None and not model.learns_from_choices:
        raise WhyrecError(
            f"whyrec cannot fit {model.name} again by itself. Give fit=, a function that takes an"
            " interactions frame and returns a recommender, or --fit module:function in a command."
        )
    top_k = workspace.parameters.top_k
    training = models.ChoiceTraining(model) if fit is None else OwnTraining(model, fit, top_k)
    teaching = questions.Teaching(model, training)
    return (
        teaching if since is None else replace(teaching, old_rows=_old_rows(teaching, since, fit))
    )


def _old_rows(teaching: "questions.Teaching", old: Model, fit: Fit | None) -> np.ndarray:
    """A user's n-th row for an item is old if the old model had n of them."""
    rows = old.events.rows
    if rows.empty or (fit is None and old.learns_from_choices):
        rows = _history_rows(old)
    count = len(teaching.model.items.ids)
    users, items = questions.numbered(teaching.model, rows)
    before = pd.Series((users * count + items)[(users >= 0) & (items >= 0)]).value_counts()
    pairs = pd.Series(teaching.training.users * count + teaching.training.items)
    return (pairs.groupby(pairs).cumcount() < pairs.map(before)).to_numpy()


def _history_rows(model: Model) -> pd.DataFrame:
    user_ids = model.histories.all_user_ids
    pasts = list(map(model.histories.past, user_ids))
    users = np.repeat(np.array(user_ids, object), list(map(len, pasts)))
    items = np.array(model.items.ids, object)[np.concatenate(pasts)]
    return pd.DataFrame({"user_id": users, "item_id": items})


def refit_with_another_seed(workspace: Workspace) -> Callable[[], Recommender] | None:
    """None for a model that whyrec did not fit."""
    model, parameters = workspace.model, workspace.parameters
    seed = parameters.seed + 1

    def collaborative() -> Recommender:
        training = models.ChoiceTraining(model)
        return training.refit(np.ones(len(training.users), bool), seed)

    def network() -> Recommender:
        items = model.items
        assert isinstance(items, paper.EncodedItems)
        rule, histories = (
            replace(workspace.rule("sampled", None), seed=seed),
            model.measured.histories,
        )
        tuned, compute = workspace.tuned.get("recommender", {}), parameters.where_to_compute()
        checkpoint = paper.train_network(
            items.stored, histories, parameters.training, tuned, rule, compute
        )
        return assembly.model_of(checkpoint, items, histories, assembly.Asking()).recommender

    if model.learns_from_choices:
        return collaborative
    return network if model.vectors and model.name == "network" else None
