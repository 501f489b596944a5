"""The verb about the rows that a model learnt from."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import Any

import pandas as pd

from whyrec import api, questions
from whyrec.api import _arguments as checked
from whyrec.api._workspace import Candidates, Verbs
from whyrec.core import WhyrecError
from whyrec.ranking import Model


class TrainingVerbs(Verbs):
    def taught_by(
        self,
        user_id: Any,
        item_id: Any,
        fit: Callable[[pd.DataFrame], Any] | None = None,
        *,
        since: "api.Run | None" = None,
        refits: int = 40,
        candidates: Candidates = "catalogue",
        k: int | None = None,
    ) -> "questions.TaughtBy":
        """The fewest other users found without whom a refitted model drops this recommendation.

        The result is an `Explanation` whose `causes` are their ids, so mind whom you show it to.
        Its `asides` say what they share. It also has `broadly_held`, and `ring`: the ids of the
        accounts behind the link that look as if they act together.

        Args:
            user_id: Who gets the recommendation.
            item_id: An item of their top K.
            fit: Takes an `interactions` frame and returns a recommender, or a ranker if the run
                was given one. EASE, ALS and the neighbour model need none if whyrec fitted them.
            since: An earlier run. Only rows that it lacks are then taken out.
            refits: The most refits. EASE needs one, since it gives each user's exact effect.
            candidates: What is ranked.
            k: The length of the top list.

        Examples:
            >>> baskets = {"ann": [1], "bob": [1, 3], "cy": [1, 3, 6], "dee": [1, 5], "eve": [1, 3]}
            >>> rows = [(user, item) for user in baskets for item in baskets[user]]
            >>> orders = interactions.from_records(rows, columns=["user_id", "item_id"])
            >>> shop = whyrec.from_frames(orders, items, recommender={"model": "ease"}, top_k=1)
            >>> result = shop.taught_by("ann", 3)
            >>> result.verified, sorted(result.causes)
            (True, ['bob', 'eve'])
        """
        model, rule = self._model, self._workspace.rule(candidates, k)
        if rule.label == "sampled":
            raise WhyrecError(
                "taught_by is about the model that is served, which no sampled list comes from."
                " Use 'catalogue' or a list of ids."
            )
        budget = checked.whole_number("refits", refits, questions.LEAST_REFITS)
        item = model.items.position(item_id)
        pair = rule.rank(model, model.user(user_id), item).pair(item)
        old = None if since is None else checked_run("since", since)._model
        teaching = (
            self._teaching(old) if fit is None else api.teaching_of(self._workspace, fit, old)
        )
        result = questions.taught_by(self._workspace.setup(), teaching, pair, budget)
        return replace(result, _as_of=self.as_of)

    @cached_property
    def _teaching(self) -> Callable[[Model | None], "questions.Teaching"]:
        """Setting up EASE's effects takes longer than a search, so it is kept."""
        return lru_cache(maxsize=2)(partial(api.teaching_of, self._workspace, None))


def checked_run(name: str, run: Any) -> Verbs:
    if not isinstance(run, Verbs):
        raise WhyrecError(
            f"{name} is a {type(run).__name__}. Give a run, from whyrec.load or from_frames."
        )
    return run
