"""Calling a LensKit pipeline or scorer by the numbers of its users and items."""

from inspect import signature
from typing import Any

import numpy as np

from whyrec.adapters._ids import UNKNOWN, Ids
from whyrec.adapters._interactions import Interactions
from whyrec.core import Query, WhyrecError, as_finite, generator

_PROBES, _PROBE_LENGTH = 5, 50
SELECTOR = "candidate-selector"
_FAULTS = (AssertionError, AttributeError, RuntimeError, ValueError)


class LensKitScorer:
    """`component` makes the scores. `own_steps` names a pipeline's other steps that shape a list.

    It `offers_again` if a candidate may be in the history.
    """

    def __init__(self, model: Any, data: Any) -> None:
        from lenskit.data import Dataset
        from lenskit.pipeline import Pipeline

        if data is not None and not isinstance(data, Dataset):
            raise WhyrecError(
                f"data is a {type(data).__name__}. Give the Dataset that the model was trained on."
            )
        trained = None if data is None else data.interactions().matrix()
        self.pipeline: Any = None
        self.component = model
        self.own_steps: list[str] = []
        if isinstance(model, Pipeline):
            self.pipeline, self._node = model, _scoring_node(model)
            self.component, self.own_steps = model.component(self._node), _own_steps(model)
            if trained is None:
                trained = getattr(component_of(model, "history-lookup"), "interactions", None)
        elif not callable(model) or isinstance(model, type):
            raise WhyrecError(
                f"model is a {type(model).__name__}. Give a trained LensKit pipeline or scorer."
            )
        self.name = getattr(self.component, "__name__", type(self.component).__name__)
        self.interactions: Interactions | None = None
        self._read(trained)
        selector = component_of(self.pipeline, SELECTOR)
        self.offers_again = selector is not None and not self.own_steps and self._offers_again()

    def _read(self, trained: Any) -> None:
        from scipy.sparse import csr_matrix

        if trained is None:
            users, items = (getattr(self.component, name, None) for name in ("users", "items"))
        else:
            users, items = trained.row_vocabulary, trained.col_vocabulary
        if items is None or not hasattr(items, "ids"):
            raise WhyrecError(
                f"{self.name} lists no items. Train it first, and give data=, the Dataset that it"
                " was trained on."
            )
        self._trained = trained
        self._vocabulary, self.items = items, Ids(items.ids().tolist(), "The model")
        self.users = Ids([] if users is None else users.ids().tolist(), "The model")
        if trained is not None:
            # In this order, a row of the table is an entry of the matrix.
            table = trained.pandas().sort_values(["user_num", "item_num"])
            places = table.pop("user_num"), table.pop("item_num")
            fields = {name: column.to_numpy() for name, column in table.items()}
            ratings = fields.get("rating", np.ones(len(table)))
            matrix = csr_matrix((ratings, places), (len(self.users.own), len(self.items.own)))
            self.interactions = Interactions(matrix, self.users, fields=fields)

    def item_list(self, numbers: np.ndarray, **fields: Any) -> Any:
        from lenskit.data import ItemList

        return ItemList(item_nums=numbers, vocabulary=self._vocabulary, **fields)

    def numbers_of(self, listed: Any) -> np.ndarray:
        return listed.numbers(vocabulary=self._vocabulary)

    def unseen(self, past: Any) -> Any:
        """The candidates, where no selector gives any."""
        seen = np.zeros(0, int) if past is None else self.numbers_of(past)
        return self.item_list(np.setdiff1d(range(len(self.items.own)), seen))

    def query_for(self, query: Query, weights: Interactions | None, reads_history: bool) -> Any:
        """The `RecQuery` of a request. LensKit's history holds each item once."""
        from lenskit.data import RecQuery

        history, fields = np.unique(self.items.known(query.history)), dict[str, np.ndarray]()
        if weights is not None:
            history, fields = weights.of_query(query, self.items)
        # Given an id and no history, ALS answers from the embedding that the whole history made.
        user = self.users.of_user(query.user_id) if len(history) or not reads_history else UNKNOWN
        user_id = None if user == UNKNOWN else self.users.own[user]
        return RecQuery(user_id=user_id, history_items=self.item_list(history, **fields))

    def stored_query(self, user: int, history: np.ndarray | None = None) -> Any:
        """The `RecQuery` of a user, with the stored fields of `history`, by default their own."""
        from lenskit.data import RecQuery

        user_id, fields = None if user == UNKNOWN else self.users.own[user], {}
        if (stored := self.interactions) is not None:
            history = stored.items_of(user) if history is None else history
            entries = stored.entries(user_id, history)
            fields = {name: values[entries] for name, values in stored.fields.items()}
        past = None if history is None else self.item_list(history, **fields)
        return RecQuery(user_id=user_id, history_items=past)

    def _offers_again(self) -> bool:
        """Whether any candidate is left for someone who has every item."""
        query = self.stored_query(0 if self.users.own else UNKNOWN, np.arange(len(self.items.own)))
        try:
            return len(self.pipeline.run(SELECTOR, query=query)) > 0
        except _FAULTS as error:
            raise self._cannot_score(f" ({type(error).__name__}: {error})") from error

    def own_list(
        self, user: int, length: int | None, node: str = "recommender"
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """What LensKit itself lists for a user whom it was trained on."""
        import lenskit
        from lenskit.data import RecQuery

        if self._trained is None or user == UNKNOWN:
            return None
        user_id = self.users.own[user]
        if (past := self._trained.row_items(user_id)) is None or not len(past):
            return None
        query = RecQuery(user_id=user_id, history_items=past)
        candidates = self.unseen(past) if component_of(self.pipeline, SELECTOR) is None else None
        if component_of(self.pipeline, node) is None:
            top = self._scored(query, candidates).top_n(length)
        else:
            top = lenskit.recommend(self.pipeline, query, length, candidates, component=node)
        scores = top.scores()
        return self.numbers_of(top), np.zeros(len(top)) if scores is None else scores

    def _scored(self, query: Any, candidates: Any) -> Any:
        if self.pipeline is None:
            return self.component(**_inputs_of(self.component, query, candidates))
        return self.pipeline.run(self._node, query=query, items=candidates)

    def score(self, query: Any, candidates: Any) -> np.ndarray:
        """The candidates' scores for a `RecQuery`. One that LensKit cannot score is -inf."""
        scored = self._scored(query, candidates)
        scores = np.full(len(self.items.own), -np.inf, np.float32)
        if (found := scored.scores()) is not None:
            # A scorer may drop candidates, or reorder them.
            scores[self.numbers_of(scored)] = np.where(np.isnan(found), -np.inf, found)
        return scores[candidates.numbers()]

    def reads_history(self) -> bool:
        """Whether a known user's other items move against each other when the history changes.

        Some scorers take only the user's bias from it, which moves all the scores alike.
        """
        try:
            trials = [self._try_two_histories(probe) for probe in range(_PROBES)]
        except _FAULTS as error:
            raise self._cannot_score(f" ({type(error).__name__}: {error})") from error
        if not any(np.isfinite(scores).any() for scores in trials):
            raise self._cannot_score("")
        return any(_move_apart(*scores) for scores in trials if np.isfinite(scores).any())

    def _cannot_score(self, cause: str) -> WhyrecError:
        return WhyrecError(
            f"{self.name} could not score a history{cause}. Train it first and, if it reads"
            " ratings, give data=, the Dataset that it was trained on."
        )

    def _try_two_histories(self, probe: int) -> np.ndarray:
        """One user's scores under each, without the items that either holds."""
        draw, count = generator("probe", probe), len(self.items.own)
        if self.interactions is None:
            user = int(draw.integers(len(self.users.own))) if self.users.own else UNKNOWN
            own = draw.permutation(count)[: min(_PROBE_LENGTH, max(1, count // 3))]
        else:
            # Users with long histories are drawn more often, and a scorer knows them best.
            matrix = self.interactions.matrix
            user = int(np.searchsorted(matrix.indptr, draw.integers(matrix.nnz), "right")) - 1
            own = matrix[user].indices
        other = draw.permutation(own)[: len(own) // 2] if len(own) > 1 else (own + 1) % count
        everything = self.item_list(np.arange(count))
        queries = (self.stored_query(user, np.sort(past)) for past in (own, other))
        scores = np.stack([self.score(query, everything) for query in queries])
        return np.delete(scores, np.union1d(own, other), axis=1)


def _move_apart(before: np.ndarray, after: np.ndarray) -> bool:
    scored = np.isfinite(before)
    if (scored != np.isfinite(after)).any():
        return True
    changes = as_finite(after[scored]) - as_finite(before[scored])
    rounding = 1e-5 * max(np.abs(before[scored]).max(), np.abs(after[scored]).max())
    # A single item has no other to move against.
    return bool((np.ptp(changes) if len(changes) > 1 else abs(changes[0])) > rounding)


def _inputs_of(component: Any, query: Any, candidates: Any) -> dict[str, Any]:
    """A scorer such as PopScorer takes no query."""
    takes_query = "query" in signature(component).parameters
    return {"items": candidates} | ({"query": query} if takes_query else {})


def component_of(pipeline: Any, name: str) -> Any:
    if pipeline is None or pipeline.node(name, missing="none") is None:
        return None
    return pipeline.component(name)


def _scoring_node(pipeline: Any) -> str:
    """What the ranker is given, which may be a later step than the one named scorer."""
    if component_of(pipeline, "ranker") is not None:
        ranked = pipeline.node_input_connections("ranker").get("items")
        if ranked is not None:
            return ranked.name
    if component_of(pipeline, "scorer") is None:
        raise WhyrecError(
            "The pipeline has no component named ranker or scorer. Give from_lenskit the scorer"
            " itself, with data=."
        )
    return "scorer"


def _is_plain_selector(selector: Any) -> bool:
    """Whether it leaves out nothing but the history. A subclass may leave out anything."""
    from lenskit.basic import candidates

    return type(selector).__module__ == candidates.__name__


def is_top_n(ranker: Any) -> bool:
    from lenskit.basic import TopNRanker

    return type(ranker).__call__ is TopNRanker.__call__


def _own_steps(pipeline: Any) -> list[str]:
    selector, *rankers = (component_of(pipeline, n) for n in (SELECTOR, "ranker", "recommender"))
    steps = [ranker for ranker in rankers if ranker is not None and not is_top_n(ranker)]
    if selector is not None and not _is_plain_selector(selector):
        steps.insert(0, selector)
    return list(dict.fromkeys(getattr(step, "__name__", type(step).__name__) for step in steps))
