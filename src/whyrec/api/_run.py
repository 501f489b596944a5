"""The four verbs, on one recommender."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from whyrec.core import WhyrecError, suggest
from whyrec.explainers import (
    METHODS,
    Advice,
    Audience,
    Constraints,
    Context,
    Explanation,
    check_constraints,
    explain_pairs,
    improve,
    why_unfit,
)
from whyrec.features import checked_listing
from whyrec.project import Parameters, with_tuned
from whyrec.recommenders import ListRule, Ranker, VectorRanker

Candidates = str | Sequence[Any]


class Run:
    """A recommender to ask. Get one from `whyrec.load` or `whyrec.from_frames`.

    `candidates` is what an item is ranked among: "catalogue" (every item outside the user's
    history), "sampled" (their held-out items and seeded negatives), or a list of item ids.
    `constraints` takes the keys of the parameter group of that name, over the run's own.
    """

    def __init__(
        self,
        ranker: Ranker,
        parameters: Parameters,
        tuned: Mapping[str, dict[str, Any]] | None = None,
        baseline: Any = None,
    ) -> None:
        self._ranker, self._parameters = ranker, parameters
        self._tuned, self._baseline = tuned or {}, baseline
        self._context = self._new_context(ranker, parameters.constraints)
        self._audience: tuple[tuple[ListRule, int], Audience] | None = None

    @property
    def users(self) -> list[str]:
        """The id of every user with a history, however short."""
        return list(self._ranker.histories.all_user_ids)

    @property
    def items(self) -> pd.DataFrame:
        """The cleaned items."""
        return self._ranker.items.table.copy()

    def recommend(
        self, user_id: Any, k: int | None = None, candidates: Candidates = "catalogue"
    ) -> pd.DataFrame:
        """The user's top `k` (by default the run's `top_k`): `item_id`, `rank` and `score`."""
        top = self._rule(candidates, k).rank(self._ranker, str(user_id)).top()
        rows = [
            (self._ranker.items.ids[p.item], p.rank, float(self._ranker.shown(p.raw))) for p in top
        ]
        return pd.DataFrame(rows, columns=["item_id", "rank", "score"])

    def score(self, user_id: Any, item: Mapping[str, Any]) -> float:
        """The score of any item, given as field to value, cleaned and encoded afresh."""
        ranker = self._ranker
        ranker.histories.items(str(user_id))
        listing = checked_listing(ranker.items, item)
        return float(ranker.shown(ranker.raw_afresh([str(user_id)], [(None, listing)])[0]))

    def explain(
        self,
        user_id: Any,
        item_id: Any,
        method: str = "minimal",
        candidates: Candidates = "catalogue",
        *,
        k: int | None = None,
        constraints: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> Explanation:
        """The smallest change that takes the item out of the top K or, if outside, brings it in.

        `settings` are the method's own parameters, such as `alternatives=2` for `minimal`.
        """
        if method not in METHODS:
            raise WhyrecError(f"There is no method '{method}'. {suggest(method, METHODS)}")
        context = self._constrained(constraints)
        if METHODS[method].edits == "aspects":
            context = self._new_context(self._aspect_ranker, context.constraints)
        elif reason := why_unfit(method, self._ranker):
            raise WhyrecError(reason)
        given, _ = with_tuned(
            getattr(self._parameters.explanation, method), self._tuned.get(method, {})
        )
        chosen = given.parse(given.model_dump() | settings, f"explanation.{method}.")
        if method == "custom" and not chosen.explainer:
            raise WhyrecError("The method custom needs explainer='module:function'.")
        item = context.items.position(str(item_id))
        pair = self._rule(candidates, k).rank(context.ranker, str(user_id), item).pair(item)
        return explain_pairs(context, method, [pair], chosen)[0]

    def improve(
        self,
        item_id: Any,
        candidates: Candidates = "catalogue",
        *,
        max_edits: int = 3,
        words: Sequence[str] = (),
        max_users: int | None = None,
        k: int | None = None,
        constraints: Mapping[str, Any] | None = None,
    ) -> Advice:
        """The edits that bring the item into the most top-K lists. It may insert any of `words`.

        Half of `max_users` (1,000, or 100 for an outside ranker) guide the search, and the result
        is measured on the other half.
        """
        if max_edits < 1 or (max_users is not None and max_users < 2):
            raise WhyrecError("improve needs max_edits of at least 1, and max_users of at least 2.")
        item = self._ranker.items.position(str(item_id))
        context = self._constrained(
            {**(constraints or {}), **({"insert_words": words} if words else {})}
        )
        count = max_users or (1000 if isinstance(self._ranker, VectorRanker) else 100)
        key = self._rule(candidates, k), count
        if self._audience is None or self._audience[0] != key:
            self._audience = key, Audience(self._ranker, *key)
        return improve(context, self._audience[1], item, max_edits)

    def _rule(self, candidates: Candidates, k: int | None) -> ListRule:
        parameters = self._parameters
        among = candidates if isinstance(candidates, str) else tuple(map(str, candidates))
        rule = ListRule(among, parameters.top_k, parameters.seed, parameters.sampled_negatives)
        return rule if k is None else replace(rule, top_k=k)

    def _new_context(self, ranker: Ranker, constraints: Constraints) -> Context:
        shared = self._context.replacer if hasattr(self, "_context") else None
        return Context(
            ranker, constraints, self._parameters.seed, self._parameters.where_to_compute(), shared
        )

    def _constrained(self, changes: Mapping[str, Any] | None) -> Context:
        constraints = Constraints.parse(
            {**self._context.constraints.model_dump(), **(changes or {})}, "constraints."
        )
        check_constraints(constraints, self._ranker.items)
        return self._new_context(self._ranker, constraints) if changes else self._context

    @cached_property
    def _aspect_ranker(self) -> Ranker:
        if self._baseline is None or self._baseline.skipped:
            raise WhyrecError(
                "counter needs the aspect recommender, and this run has none. Use minimal."
            )
        return self._baseline.ranker(self._parameters.where_to_compute())
