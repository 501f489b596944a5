"""Calling a LensKit pipeline or scorer by the numbers of its users and items."""

from inspect import signature
from typing import Any

import numpy as np

from whyrec.adapters._ids import UNKNOWN, Ids
from whyrec.adapters._interactions import Interactions
from whyrec.core import WhyrecError, as_finite, generator

_PROBES, _PROBE_LENGTH = 5, 50
_SELECTOR = "candidate-selector"
_FAULTS = (AssertionError, AttributeError, RuntimeError, ValueError)


class LensKitScorer:
    """`component` makes the scores. `left_out` names a pipeline's later steps that shape a list.

    It `selects` if it has a candidate selector of the user's own, and `offers_again` if a candidate
    may be in the history.
    """

    def __init__(self, model: Any, data: Any) -> None:
        from lenskit.data import Dataset
        from lenskit.pipeline import Pipeline

        if data is not None and not isinstance(data, Dataset):
            raise WhyrecError(
                f"data is a {type(data).__name__}. Give the Dataset that the model was trained on."
            )
        trained = None if data is None else data.interactions().matrix()
        self._pipeline: Any = None
        self.component = model
        self.left_out: list[str] = []
        if isinstance(model, Pipeline):
            self._pipeline, self._node = model, _scoring_node(model)
            self.component, self.left_out = model.component(self._node), _left_out(model)
            if trained is None:
                trained = getattr(_component(model, "history-lookup"), "interactions", None)
        elif not callable(model) or isinstance(model, type):
            raise WhyrecError(
                f"model is a {type(model).__name__}. Give a trained LensKit pipeline or scorer."
            )
        self.name = getattr(self.component, "__name__", type(self.component).__name__)
        self.interactions: Interactions | None = None
        self._fields: dict[str, np.ndarray] = {}
        self._read(trained)
        selector = _component(self._pipeline, _SELECTOR)
        self.selects = selector is not None and not _is_plain_selector(selector)
        self.offers_again = selector is not None and self._offers_again()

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
            self._fields = {name: column.to_numpy() for name, column in table.items()}
            ratings = self._fields.get("rating", np.ones(len(table)))
            matrix = csr_matrix((ratings, places), (len(self.users.own), len(self.items.own)))
            self.interactions = Interactions(matrix, self.users)

    def item_list(self, numbers: np.ndarray, **fields: np.ndarray) -> Any:
        from lenskit.data import ItemList

        return ItemList(item_nums=numbers, vocabulary=self._vocabulary, **fields)

    def trained_history(self, user: int) -> np.ndarray | None:
        return None if self.interactions is None else self.interactions.matrix[user].indices

    def _query(self, user: int, history: np.ndarray | None) -> Any:
        from lenskit.data import RecQuery

        user_id, fields = None if user == UNKNOWN else self.users.own[user], {}
        if self.interactions is not None and history is not None:
            entries = self.interactions.entries(user_id, history)
            fields = {name: values[entries] for name, values in self._fields.items()}
        past = None if history is None else self.item_list(history, **fields)
        return RecQuery(user_id=user_id, history_items=past)

    def _offers_again(self) -> bool:
        """Whether any candidate is left for someone who has every item."""
        query = self._query(0 if self.users.own else UNKNOWN, np.arange(len(self.items.own)))
        try:
            return len(self._pipeline.run(_SELECTOR, query=query)) > 0
        except _FAULTS as error:
            raise self._cannot_score(f" ({type(error).__name__}: {error})") from error

    def own_list(self, user: int, length: int) -> tuple[np.ndarray, np.ndarray] | None:
        """What LensKit itself lists for a user whom it was trained on."""
        import lenskit
        from lenskit.data import RecQuery

        if self._trained is None or user == UNKNOWN:
            return None
        user_id = self.users.own[user]
        if (past := self._trained.row_items(user_id)) is None or not len(past):
            return None
        query = RecQuery(user_id=user_id, history_items=past)
        candidates = None
        if _component(self._pipeline, _SELECTOR) is None:
            candidates = self.item_list(np.setdiff1d(range(len(self.items.own)), past.numbers()))
        if self.left_out or _component(self._pipeline, "recommender") is None:
            top = self._scored(query, candidates).top_n(length)
        else:
            top = lenskit.recommend(self._pipeline, query, length, candidates)
        scores = top.scores() if len(top) else np.zeros(0)
        return top.numbers(vocabulary=self._vocabulary), scores

    def _scored(self, query: Any, candidates: Any) -> Any:
        if self._pipeline is None:
            return self.component(**_inputs_of(self.component, query, candidates))
        return self._pipeline.run(self._node, query=query, items=candidates)

    def score(
        self, user: int, history: np.ndarray | None, candidates: Any, selected: bool = True
    ) -> np.ndarray:
        """The candidates' scores. One that LensKit cannot score, or has not `selected`, is -inf."""
        # A pipeline asks its selector only if it is given no items.
        given = None if selected and self.selects else candidates
        scored = self._scored(self._query(user, history), given)
        scores = np.full(len(self.items.own), -np.inf, np.float32)
        if (found := scored.scores()) is not None:
            # A scorer may drop candidates, or reorder them.
            numbers = scored.numbers(vocabulary=self._vocabulary)
            scores[numbers] = np.where(np.isnan(found), -np.inf, found)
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
        pasts = np.sort(own), np.sort(other)
        scores = np.stack([self.score(user, past, everything, selected=False) for past in pasts])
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


def _component(pipeline: Any, name: str) -> Any:
    if pipeline is None or pipeline.node(name, missing="none") is None:
        return None
    return pipeline.component(name)


def _scoring_node(pipeline: Any) -> str:
    """What the ranker is given, which may be a later step than the one named scorer."""
    if _component(pipeline, "ranker") is not None:
        ranked = pipeline.node_input_connections("ranker").get("items")
        if ranked is not None:
            return ranked.name
    if _component(pipeline, "scorer") is None:
        raise WhyrecError(
            "The pipeline has no component named ranker or scorer. Give from_lenskit the scorer"
            " itself, with data=."
        )
    return "scorer"


def _is_plain_selector(selector: Any) -> bool:
    """Whether it leaves out nothing but the history. A subclass may leave out anything."""
    from lenskit.basic import candidates

    return type(selector).__module__ == candidates.__name__


def _left_out(pipeline: Any) -> list[str]:
    from lenskit.basic import TopNRanker

    steps = (_component(pipeline, name) for name in ("ranker", "recommender"))
    names = (
        getattr(step, "__name__", type(step).__name__)
        for step in steps
        if step is not None and type(step).__call__ is not TopNRanker.__call__
    )
    return list(dict.fromkeys(names))
