"""The verbs about one user's list."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from whyrec import questions
from whyrec.api import _arguments as checked
from whyrec.api._workspace import Candidates, History, Values, Verbs
from whyrec.data import checked_listing
from whyrec.questions import Why, explain_why
from whyrec.ranking import Model, Ranking


class UserVerbs(Verbs):
    def recommend(
        self,
        user_id: Any = None,
        k: int | None = None,
        candidates: Candidates = "catalogue",
        *,
        history: History = None,
        profile: Values = None,
        context: Values = None,
    ) -> pd.DataFrame:
        """The user's top `k`, as `item_id`, `rank` and `score`.

        Its `attrs` hold `candidate_count`, `as_of` and, for a sampled list, the `held_out` items.

        Args:
            user_id: Who asks.
            k: How many.
            candidates: What is ranked.
            history: Stands in for the user's own.
            profile: Other values for columns of their profile.
            context: Other values for the context.

        Examples:
            >>> list(run.recommend(None, history=[1]).item_id)
            ['3', '6']
        """
        model, rule = self._model.for_lists(candidates), self._workspace.rule(candidates, k)
        top = _top_table(
            model,
            self._workspace.lists.fresh(
                model, rule, model.user(user_id, history, profile, context)
            ),
        )
        top.attrs["as_of"] = self.as_of
        return top

    def score(
        self,
        user_id: Any,
        item: Mapping[str, Any],
        candidates: Candidates = "catalogue",
        *,
        history: History = None,
        profile: Values = None,
        context: Values = None,
    ) -> float:
        """The score of any item, even one that is not in the catalogue.

        Args:
            user_id: Who asks.
            item: Field to value. Fields that are left out are empty or not stated.
            candidates: With "sampled", the score that it would have in such a list.
            history: Stands in for the user's own.
            profile: Other values for columns of their profile.
            context: Other values for the context.

        Examples:
            >>> run.score("ann", {"title": "Enamel jug", "price": 0})
            1.0
        """
        self._workspace.rule(candidates, None)
        model = self._model.for_lists(candidates)
        fields = checked.mapping("item", item, "{'title': 'Enamel jug'}")
        query, listing = (
            model.user(user_id, history, profile, context).query,
            checked_listing(model.items, fields),
        )
        return float(model.to_probability(model.score_edited([query], [(None, listing)])[0]))

    def why(
        self,
        user_id: Any,
        item_id: Any,
        candidates: Candidates = "catalogue",
        *,
        over: Any = None,
        k: int | None = None,
        history: History = None,
        profile: Values = None,
        context: Values = None,
        constraints: Mapping[str, Any] | None = None,
    ) -> Why:
        """Why the item is in the top K, or why not, by every kind of cause.

        Args:
            user_id: Who asks.
            item_id: The item.
            candidates: What is ranked. The item is added if it is absent.
            over: Another item. The question is then why it ranks above that one, or why not.
            k: The length of the top list.
            history: Stands in for the user's own.
            profile: Other values for columns of their profile.
            context: Other values for the context.
            constraints: What may change.

        Examples:
            >>> print(run.why("ann", 3))
            "Enamel bread bin" is #1 of 4 for ann in the catalogue.
            Because they chose "Enamel flour tin": without that it is #5. "Enamel flour tin" alone
            would keep it in the top 2.
            And because its listing says "Enamel": without that it is #4.
        """
        workspace, model = self._workspace, self._model.for_lists(candidates)
        rule, user = workspace.rule(candidates, k), model.user(user_id, history, profile, context)
        setup, pair = (
            workspace.setup(constraints, model),
            workspace.pair(model, rule, user, item_id),
        )
        if over is None:
            why = explain_why(setup, pair, workspace.explainer)
        else:
            other = pair.ranking.pair_with(model, model.items.position(over))
            why = questions.explain_over(setup, pair, other, workspace.explainer)
        return replace(why, as_of=self.as_of)

    def what_if(
        self,
        user_id: Any = None,
        k: int | None = None,
        candidates: Candidates = "catalogue",
        *,
        remove: Iterable[Any] = (),
        add: Iterable[Any] = (),
        skip: Iterable[str] = (),
        item: Any = None,
        without: Iterable[str] = (),
        fields: Mapping[str, Any] | None = None,
        history: History = None,
        profile: Values = None,
        context: Values = None,
    ) -> pd.DataFrame:
        """The top `k` after some changes: `recommend`'s columns, and each item's `rank_before`.

        Its `attrs` hold the items that have `dropped` out, the followed `item` and its rank
        after each of the `stages`, and the edited `history`, `values` and `fields`.

        Args:
            user_id: Who asks.
            k: How many.
            candidates: What is ranked.
            remove: Items to take out of the history, with all of their events.
            add: Items to add to the history, as its newest.
            skip: Stages to leave out.
            item: An item to follow, wherever it ends up. Only its listing can be changed.
            without: Traits to take out of its listing, as an answer names them.
            fields: New values for whole fields of its listing.
            history: Stands in for the user's own.
            profile: Other values for columns of their profile.
            context: Other values for the context.

        Examples:
            >>> run.what_if("ann", remove=[1])[["item_id", "rank", "rank_before"]]
              item_id  rank  rank_before
            0       6     1            2
            1       4     2            3
        """
        model, workspace = self._model.for_lists(candidates), self._workspace
        followed = None if item is None else model.items.position(item)
        changes = questions.Changes(
            checked.several("remove", remove, "a list of item ids"),
            checked.several("add", add, "a list of item ids"),
            list(map(str, checked.several("without", without, "a list of traits"))),
            checked.mapping("fields", {} if fields is None else fields, "{'price': 9}"),
            list(map(str, checked.several("skip", skip, "a list of stages"))),
            profile,
            context,
        )
        before = workspace.rule(candidates, k).rank(model, model.user(user_id, history), followed)
        top = questions.what_if(workspace.setup(model=model), before, followed, changes)
        top.attrs["as_of"] = self.as_of
        return top


def _top_table(model: Model, ranking: Ranking) -> pd.DataFrame:
    top, ids = ranking.top(), model.items.ids
    rows = [(ids[pair.item], pair.rank, float(model.to_probability(pair.score))) for pair in top]
    frame = pd.DataFrame(rows, columns=["item_id", "rank", "score"])
    frame.attrs["held_out"] = [ids[p.item] for p in top if p.item in ranking.user.held_out]
    frame.attrs["candidate_count"] = ranking.count
    return frame
