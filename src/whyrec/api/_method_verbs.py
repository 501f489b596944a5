"""The verbs that run one method, or compare several."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from whyrec import api
from whyrec.api import _arguments as checked
from whyrec.api._workspace import Candidates, History, MethodLike, Methods, Values, Verbs
from whyrec.core import Explanation
from whyrec.questions import usual_method
from whyrec.ranking import ListRule, Model, Pair
from whyrec.search import explain_pairs


class MethodVerbs(Verbs):
    def explain(
        self,
        user_id: Any,
        item_id: Any,
        method: MethodLike | None = None,
        candidates: Candidates = "catalogue",
        *,
        k: int | None = None,
        history: History = None,
        profile: Values = None,
        context: Values = None,
        constraints: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> Explanation:
        """The smallest change that takes the item out of the top K or, if outside, brings it in.

        Args:
            user_id: Who asks.
            item_id: The item.
            method: A method's name, a function of a `Case`, or an `Explainer`. By default
                "minimal", or "history" for a recommender that reads no listing.
            candidates: What is ranked. The item is added if it is absent.
            k: The length of the top list.
            history: Stands in for the user's own.
            profile: Other values for columns of their profile.
            context: Other values for the context.
            constraints: What may change.
            **settings: The method's own parameters, such as `alternatives=2` or `budget=100`.

        Examples:
            >>> print(run.explain("ann", 5, constraints={"insert_words": ["enamel"]}))
            "Oak serving tray" is not recommended to ann: it is #4 of 4 in the catalogue. It rises
            to #1 after the edit (add "enamel").
        """
        workspace, rule = self._workspace, self._workspace.rule(candidates, k)
        explainer = None if method is None else workspace.fit_explainer(method, settings)
        model = workspace.model_for(explainer, candidates)
        setup = workspace.setup(constraints, model)
        pair = workspace.pair(model, rule, model.user(user_id, history, profile, context), item_id)
        explainer = explainer or workspace.explainer(usual_method(setup, pair), settings)
        return replace(explain_pairs(setup, explainer, [pair])[0], _as_of=self.as_of)

    def explain_many(
        self,
        pairs: pd.DataFrame | Iterable[tuple[Any, Any]],
        method: MethodLike | None = None,
        candidates: Candidates = "catalogue",
        *,
        k: int | None = None,
        history: History = None,
        profile: Values = None,
        context: Values = None,
        constraints: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> pd.DataFrame:
        """As `explain`, in batches. The result has a row a pair, and `Explanation`'s columns.

        If the recommender fails on a pair, its row says so in `reason`, and the others are kept.

        Args:
            pairs: A table of `user_id` and `item_id`, or such tuples. Without `item_id`, each
                user's whole top K is explained. A row may have its own `history` and `candidates`.
            method: As for `explain`.
            candidates: What is ranked, for rows that have none of their own.
            k: The length of the top list.
            history: For rows that have none of their own.
            profile: Other values for columns of every user's profile.
            context: Other values for the context.
            constraints: What may change.
            **settings: The method's own parameters.

        Examples:
            >>> pairs = pd.DataFrame({"user_id": ["ann", "bob"], "item_id": [3, 5]})
            >>> run.explain_many(pairs)[["user_id", "item_id", "verified", "causes"]]
              user_id item_id  verified    causes
            0     ann       3      True  [Enamel]
            1     bob       5      True     [Oak]
        """
        workspace = self._workspace
        explainer = None if method is None else workspace.fit_explainer(method, settings)
        rule, table = workspace.rule(candidates, k), api.pairs_table(pairs, history is not None)
        setup_of = cache(partial(workspace.setup, constraints))
        setup_of(workspace.model_for(explainer, candidates))

        def lists_for(own: Candidates | None) -> tuple[Model, ListRule]:
            chosen = rule if own is None else workspace.rule(own, k)
            return workspace.model_for(explainer, chosen.candidates), chosen

        def explain(model: Model, batch: list[Pair]) -> list[Explanation]:
            nonlocal explainer
            setup = setup_of(model)
            explainer = explainer or workspace.explainer(usual_method(setup, batch[0]), settings)
            return explain_pairs(setup, explainer, batch)

        history = list(history) if isinstance(history, Iterator) else history
        results = api.explained_table(
            api.read_rows(table, lists_for, history, profile, context), explain
        )
        results.attrs["as_of"] = self.as_of
        return results

    def scoreboard(
        self,
        methods: Methods = None,
        candidates: Candidates = "catalogue",
        *,
        max_users: int | str | None = None,
        k: int | None = None,
        constraints: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """Explain the same users' top K by each method, and give a row of figures for each.

        Its `attrs` hold the intervals and paired differences, as `metrics.json` does.

        Args:
            methods: Names, functions and `Explainer`s, or a dict from a name to each. By default,
                every method that needs only scores and fits the recommender.
            candidates: What is ranked.
            max_users: The size of a seeded sample, or "all". By default the run's, which is 100.
            k: The length of the top list.
            constraints: What may change.

        Examples:
            >>> board = run.scoreboard({"ours": "minimal", "first": lambda case: case.edits[:1]})
            >>> list(board.index), bool(board.verified_rate.is_monotonic_decreasing)
            (['ours', 'first'], True)
        """
        rule = self._workspace.rule(candidates, k)
        return api.Comparison(self._workspace, methods, rule, max_users, constraints).as_frame()

    def report(
        self,
        path: str | Path,
        methods: Methods = None,
        candidates: Candidates = "catalogue",
        *,
        max_users: int | str | None = None,
        k: int | None = None,
        constraints: Mapping[str, Any] | None = None,
    ) -> Path:
        """Write the `scoreboard` and its explanations as one page that opens offline.

        Args:
            path: The HTML file to write. It is returned.
            methods: As for `scoreboard`, like the other arguments.
            candidates: What is ranked.
            max_users: The size of a seeded sample, or "all".
            k: The length of the top list.
            constraints: What may change.

        Examples:
            >>> "Enamel bread bin" in run.report(folder / "report.html").read_text("utf-8")
            True
        """
        path, rule = checked.file_path(path), self._workspace.rule(candidates, k)
        api.Comparison(self._workspace, methods, rule, max_users, constraints).write_page(path)
        return path
