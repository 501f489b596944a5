"""Calling a LensKit pipeline or scorer by the numbers of its users and items."""

from inspect import signature
from typing import Any

import numpy as np

from whyrec.adapters._ids import UNKNOWN, Ids
from whyrec.adapters._interactions import Interactions
from whyrec.core import WhyrecError, as_finite, generator

_PROBES, _PROBE_LENGTH = 5, 50


class LensKitScorer:
    """`component` makes the scores. `left_out` names a pipeline's other steps that shape a list."""

    def __init__(self, model: Any, data: Any) -> None:
        from lenskit.data import Dataset
        from lenskit.pipeline import Pipeline

        if data is not None and not isinstance(data, Dataset):
            raise WhyrecError(
                f"data is a {type(data).__name__}. Give the Dataset that the model was trained on."
            )
        trained = None if data is None else data.interactions().matrix()
        self._pipeline, self.component = None, model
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

    def score(self, user: int, history: np.ndarray | None, candidates: Any) -> np.ndarray:
        """The candidates' scores. LensKit lists no item that it cannot score, so that is -inf."""
        from lenskit.data import RecQuery

        user_id, fields = None if user == UNKNOWN else self.users.own[user], {}
        if self.interactions is not None and history is not None:
            entries = self.interactions.entries(user_id, history)
            fields = {name: values[entries] for name, values in self._fields.items()}
        past = None if history is None else self.item_list(history, **fields)
        query = RecQuery(user_id=user_id, history_items=past)
        if self._pipeline is None:
            scored = self.component(**_inputs_of(self.component, query, candidates))
        else:
            scored = self._pipeline.run(self._node, query=query, items=candidates)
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
        except (AssertionError, AttributeError, RuntimeError, ValueError) as error:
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
        scores = np.stack([self.score(user, np.sort(past), everything) for past in (own, other)])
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
    return None if pipeline.node(name, missing="none") is None else pipeline.component(name)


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


def _left_out(pipeline: Any) -> list[str]:
    from lenskit.basic import TopNRanker
    from lenskit.basic.candidates import TrainingCandidateSelectorBase

    plain = {"candidate-selector": TrainingCandidateSelectorBase, "recommender": TopNRanker}
    steps = ((_component(pipeline, name), kind) for name, kind in plain.items())
    return [
        getattr(step, "__name__", type(step).__name__)
        for step, kind in steps
        if step is not None and not isinstance(step, kind)
    ]
