"""The sequence models and the two-stage model of the RecTools library."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from whyrec.adapters._adapter import Adapter, OwnList
from whyrec.adapters._as_stages import AsStages, Staged
from whyrec.adapters._ids import UNKNOWN, Ids
from whyrec.adapters._interactions import Interactions
from whyrec.adapters._libraries import require_library
from whyrec.core import Query, Recommender, WhyrecError

_USER, _ITEM, _WEIGHT, _TIME = "user_id", "item_id", "weight", "datetime"
# The item that a row's features were made for. They are another's if it was let through.
_MADE_FOR = "features made for"


def from_rectools(
    model: Any, dataset: Any, *, filter_viewed: bool = True, item_column: Any = None
) -> Recommender:
    """A RecTools sequence model as a `Recommender`, or a `CandidateRankingModel` as `Stages`.

    The model is asked with the user's events in place of their rows of the dataset. It is not
    fitted again. The two stages are `candidates` and `ranker`.

    Args:
        model: A fitted `SASRecModel`, `BERT4RecModel`, `HSTUModel` or `CandidateRankingModel`.
        dataset: The `Dataset` that you give `model.recommend`.
        filter_viewed: As you give it to `model.recommend`.
        item_column: The items' id column, if it is not `item_id`.

    Examples:
        >>> from rectools.dataset import Dataset
        >>> from rectools.models import SASRecModel
        >>> bought = {"user_id": ["ann", "ann", "cy", "cy"], "item_id": [1, 2, 1, 3]}
        >>> events = pd.DataFrame(bought).assign(weight=1, datetime=pd.Timestamp("2025-05-04"))
        >>> dataset = Dataset.construct(events)
        >>> model = SASRecModel(n_blocks=1, n_factors=8, epochs=1).fit(dataset)
        >>> sasrec = whyrec.adapters.from_rectools(model, dataset)
        >>> whyrec.from_frames(events, items, recommender=sasrec).recommend("ann").item_id[0]
        '3'
    """
    require_library("rectools", "rectools")
    from rectools.dataset import Dataset
    from rectools.models.ranking import CandidateRankingModel

    name = type(model).__name__
    is_two_stage = isinstance(model, CandidateRankingModel)
    # The sequence models' base class cannot be imported without PyTorch Lightning.
    if not is_two_stage and not _is_sequence_model(model):
        raise WhyrecError(
            f"model is a {name}. Give from_rectools a SASRec, BERT4Rec or HSTU model, or a"
            " CandidateRankingModel. For any other, give whyrec a function that calls it."
        )
    if not model.is_fitted:
        raise WhyrecError(f"model is not fitted. Call {name}.fit first.")
    if not isinstance(dataset, Dataset):
        raise WhyrecError(
            f"dataset is a {type(dataset).__name__}. Give the Dataset that you give"
            " model.recommend."
        )
    if is_two_stage:
        return AsStages(_TwoStages(model, dataset, filter_viewed, item_column))
    return _Sequences(model, dataset, filter_viewed, item_column)


def _is_sequence_model(model: Any) -> bool:
    return any(base.__name__ == "TransformerModelBase" for base in type(model).__mro__)


class _RecTools(Adapter):
    trained: Interactions
    time_column = _TIME
    wrong_ids = "Check that interactions has the ids of the dataset."

    def __init__(self, model: Any, dataset: Any, filter_viewed: bool, item_column: Any) -> None:
        from scipy.sparse import csr_matrix

        items = Ids(dataset.item_id_map.external_ids.tolist(), "dataset")
        super().__init__(type(model).__name__, items, item_column)
        self._model, self._dataset, self.exclude_seen = model, dataset, bool(filter_viewed)
        self._users = Ids(dataset.user_id_map.external_ids.tolist(), "dataset")
        # In this order, a pair's last event is an entry of the matrix.
        pairs = dataset.interactions.df.sort_values([_USER, _ITEM, _TIME], kind="stable")
        pairs = pairs.drop_duplicates([_USER, _ITEM], keep="last")
        places, shape = (pairs.pop(_USER), pairs.pop(_ITEM)), (len(self._users.own), len(items.own))
        fields = {name: column.to_numpy() for name, column in pairs.items()}
        matrix = csr_matrix((fields[_WEIGHT], places), shape)
        self.trained = Interactions(matrix, self._users, fields=fields)

    def _events(self, query: Query, user: int) -> dict[str, np.ndarray]:
        """The query's events as columns of a dataset, under that number of a user."""
        numbers, fields = self.trained.of_query(query, self.items, each_event=True)
        # The library sorts by time, and must find the history's order.
        fields[_TIME] = np.maximum.accumulate(fields[_TIME])
        return {_USER: np.full(len(numbers), user), _ITEM: numbers, **fields}

    def _context(self, queries: Sequence[Query], user_ids: Any) -> pd.DataFrame | None:
        if not self._model.require_recommend_context:
            return None
        if any(_TIME not in query.context for query in queries):
            raise WhyrecError(
                f"{self.__name__} reads the time of the request. Give from_frames"
                f' context={{"{_TIME}": ...}}.'
            )
        times = pd.to_datetime([query.context[_TIME] for query in queries], utc=True)
        return pd.DataFrame({_USER: user_ids, _TIME: times.tz_localize(None), _WEIGHT: 1.0})

    def own_list(self, query: Query, length: int) -> OwnList | None:
        if not len(self.trained.items_of(user := self._users.find(query.user_id))):
            return None
        users = [self._users.own[user]]
        with warnings.catch_warnings(action="ignore"):
            top = self._model.recommend(
                users,
                self._dataset,
                length,
                self.exclude_seen,
                on_unsupported_targets="ignore",
                context=self._context([query], users),
            )
        return self.items.numbers(top[_ITEM].tolist()), top["score"].to_numpy()

    def why_different(self, query: Query) -> str:
        return (
            f"{super().why_different(query)} Check too that interactions has the dataset's weights"
            " and times."
        )


class _Sequences(_RecTools):
    """The model reads no user's id, so each query is a user of one small dataset."""

    # Its sums in float32 depend on the size of the batch.
    tolerance = 1e-5

    def __init__(self, model: Any, dataset: Any, filter_viewed: bool, item_column: Any) -> None:
        super().__init__(model, dataset, filter_viewed, item_column)
        self._is_fitted_on = _fitted_items(model, self.items)

    def score(self, queries: Sequence[Query], wanted: np.ndarray) -> np.ndarray:
        from rectools import dataset

        scores = np.full((len(queries), len(self.items.own)), -np.inf, np.float32)
        events = [self._events(query, n) for n, query in enumerate(queries)]
        # The library lists nothing for a user who has no item that the model knows.
        users = [n for n, own in enumerate(events) if self._is_fitted_on[own[_ITEM]].any()]
        offered = wanted[self._is_fitted_on[wanted]]
        if not users or not len(offered):
            return scores[:, wanted]
        rows = pd.DataFrame({c: np.concatenate([events[n][c] for n in users]) for c in events[0]})
        item_map = self._dataset.item_id_map
        user_map = dataset.IdMap(np.arange(len(queries)))
        asked = dataset.Dataset(user_map, item_map, dataset.Interactions(rows))
        listed = self._model.recommend(
            users,
            asked,
            len(offered),
            filter_viewed=False,
            items_to_recommend=item_map.external_ids[offered],
            add_rank_col=False,
            context=self._context([queries[n] for n in users], users),
        )
        scores[listed[_USER], item_map.convert_to_internal(listed[_ITEM])] = listed["score"]
        return scores[:, wanted]


def _fitted_items(model: Any, items: Ids) -> np.ndarray:
    """Which items a sequence model knows. It is fitted on the end of each history only."""
    is_known = np.zeros(len(items.own), bool)
    is_known[items.known(model.data_preparator.get_known_item_ids().tolist())] = True
    return is_known


class _TwoStages(_RecTools, Staged):
    """The steps of `CandidateRankingModel.recommend`."""

    def __init__(self, model: Any, dataset: Any, filter_viewed: bool, item_column: Any) -> None:
        super().__init__(model, dataset, filter_viewed, item_column)
        generators = model.cand_gen_dict
        if not all(one.is_fitted_for_recommend for one in generators.values()):
            raise WhyrecError(
                "The model's candidate generators are fitted on its training split only. Call"
                " model.recommend once, which fits them on the dataset."
            )
        self._by_id = [name for name, one in generators.items() if _is_by_id(one.model)]
        if self._by_id:
            self.stand_in = (
                f"This leaves the user's stored factors in {' and '.join(self._by_id)} as they"
                " are, whatever their history."
            )
        ids = dataset.user_id_map.external_ids
        self._stranger = ids.max() + 1 if ids.dtype.kind in "iuf" else f"{max(map(str, ids))}+"

    def stages(self) -> dict[str, Callable[[Query, pd.DataFrame], pd.DataFrame]]:
        return {"candidates": self._candidates, "ranker": self._rank}

    def _dataset_for(self, query: Query) -> tuple[Any, Any]:
        """The whole dataset with the query's events as the user's, and their id in it."""
        from rectools import dataset

        user_map, user = self._dataset.user_id_map, self._users.find(query.user_id)
        is_new = user == UNKNOWN
        events = pd.DataFrame(self._events(query, user_map.size if is_new else user))
        if is_new and len(events):
            if self._by_id:
                raise WhyrecError(f"{self._by_id[0]} knows only the users of the dataset.")
            user_map = dataset.IdMap(np.append(user_map.external_ids, self._stranger))
        rows = self._dataset.interactions.df
        rows = rows[rows[_USER] != user]
        rows = pd.concat([rows, events], ignore_index=True) if len(events) else rows.copy()
        whole = self._dataset
        features = whole.user_features, whole.item_features
        edited = dataset.Dataset(user_map, whole.item_id_map, dataset.Interactions(rows), *features)
        return edited, self._stranger if is_new else self._users.own[user]

    def _candidates(self, query: Query, rows: pd.DataFrame) -> pd.DataFrame:
        dataset, user_id = self._dataset_for(query)
        # Someone with no events is a cold user, whom only some generators serve.
        user_id = user_id if len(self.items.known(query.history)) else self._stranger
        with warnings.catch_warnings(action="ignore"):
            found = self._model._get_candidates_from_first_stage(
                [user_id], dataset, self.exclude_seen, False, on_unsupported_targets="ignore"
            )
        numbers = self.items.numbers(found[_ITEM].tolist())
        features = {name: found[name].to_numpy() for name in found.columns.drop([_USER, _ITEM])}
        kept = self.rows_of(numbers, features | {_MADE_FOR: numbers}, rows)
        return kept[np.isin(numbers, self.numbers_in(query, rows))]

    def _rank(self, query: Query, rows: pd.DataFrame) -> pd.DataFrame:
        model, numbers = self._model, self.numbers_in(query, rows)
        rows, numbers = rows[numbers != UNKNOWN], numbers[numbers != UNKNOWN]
        if _MADE_FOR not in rows:
            raise WhyrecError("It reads the generators' ranks and scores, so it needs candidates.")
        dataset, user_id = self._dataset_for(query)
        pairs = pd.DataFrame({_USER: user_id, _ITEM: dataset.item_id_map.external_ids[numbers]})
        features = rows.drop(columns=[self.header_of(rows), _MADE_FOR])
        is_proposed = rows[_MADE_FOR].to_numpy() == numbers
        features = self._filled(features.reset_index(drop=True), is_proposed)
        table = model.feature_collector.collect_features(pairs.join(features), dataset, None)
        scored = pairs.assign(score=model.reranker.predict_scores(table))
        top = model.reranker.recommend(scored, k=len(scored), add_rank_col=False)
        numbers = self.items.numbers(top[_ITEM].tolist())
        return self.rows_of(numbers, {"score": top["score"].to_numpy()}, rows)

    def _filled(self, features: pd.DataFrame, is_proposed: np.ndarray) -> pd.DataFrame:
        """An item that is let through has the values of one that no generator proposed.

        Where the ranker has never met a missing value, it gets the worst candidate's.
        """
        if is_proposed.all():
            return features
        proposed, features = features[is_proposed], features.astype(float)
        features[~is_proposed] = np.nan
        features = self._model._process_ranks_and_scores(features)
        for name, column in proposed.items():
            if column.notna().all():
                worst = column.max() if str(name).endswith("_rank") else column.min()
                features[name] = features[name].fillna(worst)
        return features


def _is_by_id(model: Any) -> bool:
    """Whether a generator scores from the factors that it fitted for the user."""
    kinds = ("ImplicitALSWrapperModel", "ImplicitBPRWrapperModel", "LightFMWrapperModel")
    return any(base.__name__ in (*kinds, "PureSVDModel") for base in type(model).__mro__)
