"""The verbs, on one recommender."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from whyrec.api import _arguments as checked
from whyrec.api._comparison import Comparison
from whyrec.api._pairs import as_table, explained_rows, read_rows, top_table
from whyrec.api._workspace import Candidates, MethodLike, Methods, Workspace
from whyrec.core import Explanation, Recommender, WhyrecError
from whyrec.data import checked_listing
from whyrec.evaluation import to_plain_table
from whyrec.project import DataAge, Parameters, StoredRecommender
from whyrec.questions import (
    Advice,
    Exposure,
    Why,
    explain_why,
    improve,
    measure_exposure,
    usual_method,
)
from whyrec.ranking import ListRule, Model, Pair
from whyrec.search import explain_pairs

if TYPE_CHECKING:
    from whyrec.server import Server


class Run:
    """A recommender to ask. Get one from `whyrec.load` or `whyrec.from_frames`.

    The verbs share these arguments:

    - `candidates` is what an item is ranked among: "catalogue" (every item outside the user's
      history), a list of item ids, such as the one that a live system served, or "sampled". That
      is the paper's test: their last items, held out of their history, among seeded negatives.
    - `k` is the length of the top list, by default the run's `top_k`.
    - `history` is a list of item ids, oldest first, that stands in for the user's own. With it,
      `user_id` may be None, for a visitor.
    - `constraints` takes the keys of the parameter group of that name, over the run's own.

    Threads may share a run. They take turns at a recommender of your own.

    Examples:
        >>> best = run.recommend("ann").item_id[0]
        >>> run.why("ann", best).history.causes
        ('Enamel flour tin',)
    """

    def __init__(
        self,
        model: Model,
        parameters: Parameters,
        tuned: Mapping[str, dict[str, Any]] | None = None,
        baseline: StoredRecommender | None = None,
        is_generated: bool = False,
        schema: pd.DataFrame | None = None,
        age: DataAge | None = None,
    ) -> None:
        self._model, self._schema = model, schema
        self._workspace = Workspace(model, parameters, tuned or {}, baseline, is_generated, age)

    @property
    def as_of(self) -> str | None:
        """Up to when a stored run's data runs, and whether its files or a newer run outdate it."""
        age = self._workspace.age
        return age.sentence() if age else None

    @property
    def users(self) -> list[str]:
        """The id of every user, however short their history."""
        return list(self._model.histories.all_user_ids)

    @property
    def items(self) -> pd.DataFrame:
        """The items, as whyrec reads them."""
        return self._model.items.table.copy()

    @property
    def schema(self) -> pd.DataFrame:
        """How each column is read: `table`, `column`, our `name`, `kind`, `example`, `reason`."""
        if self._schema is None:
            raise WhyrecError("A stored run's schema is under `columns` in its environment.")
        return self._schema.copy()

    @property
    def recommender(self) -> Recommender:
        """The model as a callable on queries and item rows, be it yours or a built-in one."""
        return self._model.recommender

    def recommend(
        self,
        user_id: Any = None,
        k: int | None = None,
        candidates: Candidates = "catalogue",
        *,
        history: Iterable[Any] | None = None,
    ) -> pd.DataFrame:
        """The user's top `k`, as `item_id`, `rank` and `score`.

        Its `attrs` hold `candidate_count`, `as_of` and, for a sampled list, the `held_out` items.

        Args:
            user_id: Who asks.
            k: How many.
            candidates: What is ranked.
            history: Stands in for the user's own.

        Examples:
            >>> list(run.recommend(None, history=[1]).item_id)
            ['3', '6']
        """
        model, rule = self._model.for_lists(candidates), self._workspace.rule(candidates, k)
        top = top_table(
            model, self._workspace.lists.fresh(model, rule, model.user(user_id, history))
        )
        top.attrs["as_of"] = self.as_of
        return top

    def score(
        self,
        user_id: Any,
        item: Mapping[str, Any],
        candidates: Candidates = "catalogue",
        *,
        history: Iterable[Any] | None = None,
    ) -> float:
        """The score of any item, even one that is not in the catalogue.

        Args:
            user_id: Who asks.
            item: Field to value. Fields that are left out are empty or not stated.
            candidates: With "sampled", the score that it would have in such a list.
            history: Stands in for the user's own.

        Examples:
            >>> run.score("ann", {"title": "Enamel jug", "price": 0})
            1.0
        """
        model = self._model.for_lists(candidates)
        fields = checked.mapping("item", item, "{'title': 'Enamel jug'}")
        query, listing = model.user(user_id, history).query, checked_listing(model.items, fields)
        return float(model.to_probability(model.score_edited([query], [(None, listing)])[0]))

    def why(
        self,
        user_id: Any,
        item_id: Any,
        candidates: Candidates = "catalogue",
        *,
        k: int | None = None,
        history: Iterable[Any] | None = None,
        constraints: Mapping[str, Any] | None = None,
    ) -> Why:
        """Why the item is in the top K, or why not: the reason in the history and in the listing.

        Args:
            user_id: Who asks.
            item_id: The item.
            candidates: What is ranked. The item is added if it is absent.
            k: The length of the top list.
            history: Stands in for the user's own.
            constraints: What may change.

        Examples:
            >>> print(run.why("ann", 3))
            "Enamel bread bin" is #1 of 4 for ann in the catalogue.
            Because they chose "Enamel flour tin": without that it is #4. "Enamel flour tin" alone
            would keep it in the top 2.
            And because its listing says "Enamel": without that it is #4.
        """
        workspace, model = self._workspace, self._model.for_lists(candidates)
        pair = workspace.pair(model, workspace.rule(candidates, k), user_id, history, item_id)
        # To bring an item in, one purchase more reads better than many fewer.
        by_history = workspace.explainer("history", {"prefer": "additions"})
        by_traits = workspace.explainer("traits", {})
        why = explain_why(workspace.context(constraints, model), pair, by_history, by_traits)
        return replace(why, as_of=self.as_of)

    def exposure(
        self,
        item_id: Any,
        candidates: Candidates = "catalogue",
        *,
        k: int | None = None,
        max_users: int | str | None = None,
    ) -> Exposure:
        """How many users get the item, who comes closest, and what takes its place.

        Args:
            item_id: The item.
            candidates: What is ranked. The item is added if it is absent.
            k: The length of the top list.
            max_users: The size of a seeded sample, or "all". By default all, up to 20 million
                scores.

        Examples:
            >>> print(run.exposure(5))
            "Oak serving tray" is in the top 2 of the catalogue for 1 of the 2 users who could be
            given it.
            Nobody has bought it: ...
        """
        rule, item = self._workspace.rule(candidates, k), self._model.items.position(item_id)
        model, limit = self._model.for_lists(candidates), checked.user_count(max_users)
        return replace(measure_exposure(model, rule, item, limit), as_of=self.as_of)

    def explain(
        self,
        user_id: Any,
        item_id: Any,
        method: MethodLike | None = None,
        candidates: Candidates = "catalogue",
        *,
        k: int | None = None,
        history: Iterable[Any] | None = None,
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
        context = workspace.context(constraints, model)
        pair = workspace.pair(model, rule, user_id, history, item_id)
        explainer = explainer or workspace.explainer(usual_method(context, pair), settings)
        return replace(explain_pairs(context, explainer, [pair])[0], _as_of=self.as_of)

    def explain_many(
        self,
        pairs: pd.DataFrame | Iterable[tuple[Any, Any]],
        method: MethodLike | None = None,
        candidates: Candidates = "catalogue",
        *,
        k: int | None = None,
        history: Iterable[Any] | None = None,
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
        rule, table = workspace.rule(candidates, k), as_table(pairs, history is not None)
        context_of = cache(partial(workspace.context, constraints))
        context_of(workspace.model_for(explainer, candidates))

        def lists_for(own: Candidates | None) -> tuple[Model, ListRule]:
            chosen = rule if own is None else workspace.rule(own, k)
            return workspace.model_for(explainer, chosen.candidates), chosen

        def explain(model: Model, batch: list[Pair]) -> list[Explanation]:
            nonlocal explainer
            context = context_of(model)
            explainer = explainer or workspace.explainer(usual_method(context, batch[0]), settings)
            return explain_pairs(context, explainer, batch)

        history = list(history) if isinstance(history, Iterator) else history
        results = to_plain_table(explained_rows(read_rows(table, lists_for, history), explain))
        results.attrs["as_of"] = self.as_of
        return results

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
        """The edits that bring the item into the most top-K lists.

        Args:
            item_id: The item.
            candidates: What is ranked.
            max_edits: The most edits to advise.
            words: Words that are true of the item, and may be inserted. By default, everyday words
                that similar items use.
            max_users: Half guide the search, and the result is measured on the other half. By
                default 1,000, or 100 for a recommender that offers no vectors.
            k: The length of the top list.
            constraints: What may change.

        Examples:
            >>> len(run.improve(6, words=["enamel", "oak"], k=1).edits)
            1
        """
        max_edits, limit = (
            checked.whole_number("max_edits", max_edits, 1),
            checked.user_count(max_users, 2),
        )
        words = [] if words is None else checked.several("words", words, "a list of words")
        if not self._model.declares.reads_listing:
            raise WhyrecError(
                f"{self._model.name} reads no listing, so no edit to one can help. Use exposure to"
                " see who gets the item."
            )
        item = self._model.items.position(item_id)
        inserted = {"insert_words": words} if words else {}
        changes = checked.constraint_changes(constraints) | inserted
        context = self._workspace.context(changes, self._model.for_lists(candidates))
        rule = self._workspace.rule(candidates, k)
        usual = 1000 if self._model.vectors else 100
        count = len(self.users) if isinstance(limit, str) else limit or usual
        audience = self._workspace.audience(rule, count)
        return replace(improve(context, audience, item, max_edits), as_of=self.as_of)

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
        return Comparison(self._workspace, methods, rule, max_users, constraints).as_frame()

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
        Comparison(self._workspace, methods, rule, max_users, constraints).write_page(path)
        return path

    def serve(
        self,
        port: int = 8000,
        host: str = "127.0.0.1",
        *,
        allowed_hosts: Sequence[str] = (),
        wait: bool = True,
        token: str | None = None,
    ) -> "Server":
        """Serve the explorer and its JSON API on this recommender.

        Args:
            port: The port, or 0 for any free one.
            host: The address to listen on. By default, only this machine can reach it.
            allowed_hosts: Other names by which browsers may reach it.
            wait: Whether to serve until Ctrl+C. If not, the result has a `link` and `stop()`.
            token: What a request must give. Beyond this machine, one is made if you give none.

        Examples:
            >>> with run.serve(port=0, wait=False) as server:
            ...     print(server.link)
            http://127.0.0.1:...
        """
        # The server lies above this package, and brings FastAPI with it.
        from whyrec.server import serve

        names = checked.several("allowed_hosts", allowed_hosts or (), "a list of names")
        return serve(self, port, host, list(map(str, names)), wait, token=token)
