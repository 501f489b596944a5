"""Pipelines and scorers of the LensKit library."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from whyrec.adapters._adapter import Adapter, ByUser, OwnList
from whyrec.adapters._as_stages import AsStages
from whyrec.adapters._ids import UNKNOWN, Ids
from whyrec.adapters._lenskit_scorer import LensKitScorer
from whyrec.adapters._lenskit_stages import LensKitStages
from whyrec.adapters._libraries import require_library
from whyrec.adapters._stand_in import FOLD_IN_ADVICE, StandIn
from whyrec.core import Query, Recommender, WhyrecError

_WOULD_WORK = "Use a scorer that reads history_items, such as ItemKNN, EASE or ImplicitMF"


def from_lenskit(
    model: Any,
    data: Any = None,
    *,
    n: int | None = None,
    fold_in: bool = False,
    item_column: Any = None,
) -> Recommender:
    """A LensKit pipeline or scorer, as a `Recommender`.

    A pipeline with a selector, a ranker or a reranker of its own is run whole, as `Stages`.

    A history goes to it as `RecQuery(history_items=...)`, with its ratings and times. The
    adapter tries a few histories first, and gives none to a scorer that ignores them.

    Args:
        model: A trained `Pipeline`, or a trained scorer.
        data: The `Dataset` that it was trained on, for the ratings. A standard pipeline has it.
        n: For stages, the length that you ask `lenskit.recommend` for. By default, the pipeline's.
        fold_in: For a scorer that knows users by id, explain a stand-in that fits the user to the
            scorer's item embeddings. Every answer says so.
        item_column: The items' id column, if it is not `item_id`.

    Examples:
        >>> import lenskit, lenskit.data, lenskit.knn
        >>> bought = pd.DataFrame({"user_id": ["ann", "ann", "cy", "cy"], "item_id": [1, 2, 1, 3]})
        >>> pipeline = lenskit.topn_pipeline(lenskit.knn.ItemKNNScorer(feedback="implicit"))
        >>> pipeline.train(lenskit.data.from_interactions_df(bought))
        >>> knn = whyrec.adapters.from_lenskit(pipeline)
        >>> whyrec.from_frames(interactions, items, recommender=knn).recommend("ann").item_id[0]
        '3'
    """
    require_library("lenskit", "lenskit")
    if n is not None and (not isinstance(n, Integral) or n < 1):
        raise WhyrecError(f"n is {n!r}, but must be a whole number from 1 up.")
    scorer = LensKitScorer(model, data)
    if scorer.reads_history():
        if scorer.own_steps:
            return AsStages(LensKitStages(scorer, n, item_column))
        return _ByHistory(scorer, item_column)
    factors = _item_factors(scorer)
    by_id = _ById(scorer, item_column, has_factors=factors is not None)
    if fold_in:
        return _stand_in(by_id, scorer, factors)
    if scorer.own_steps:
        return AsStages(LensKitStages(scorer, n, item_column, by_id.why_no_history))
    return by_id


def _stand_in(real: ByUser, scorer: LensKitScorer, factors: np.ndarray | None) -> StandIn:
    if factors is None:
        raise WhyrecError(f"fold_in needs item factors, and {scorer.name} has none. {_WOULD_WORK}.")
    known = scorer.interactions
    stand_in = StandIn(real, factors, None if known is None else known.matrix)
    if left_out := ["candidate selector"] if scorer.offers_again else scorer.own_steps:
        note = f"This is about the pipeline's scores, without its {' and '.join(left_out)}."
        stand_in.stand_in = f"{stand_in.stand_in} {note}"
    return stand_in


def _item_factors(scorer: LensKitScorer) -> np.ndarray | None:
    component = scorer.component
    network: Any = getattr(component, "model", None)
    if hasattr(network, "i_embed"):
        layers = [layer for layer in (network.i_embed, network.i_bias) if layer is not None]
        factors: Any = np.hstack([layer.weight.detach().cpu().numpy() for layer in layers])
    else:
        factors = getattr(component, "item_embeddings", getattr(component, "item_components", None))
    if factors is None or not hasattr(component, "items"):
        return None
    rows = Ids(component.items.ids().tolist(), "The scorer").numbers(scorer.items.own)
    return np.where((rows == UNKNOWN)[:, None], 0, np.asarray(factors)[rows])


class _LensKit(Adapter):
    def _use(self, scorer: LensKitScorer) -> None:
        self._scorer, self.trained = scorer, scorer.interactions
        self.exclude_seen = not scorer.offers_again

    def own_list(self, query: Query, length: int) -> OwnList | None:
        return self._scorer.own_list(self._scorer.users.find(query.user_id), length)


class _ByHistory(_LensKit):
    def __init__(self, scorer: LensKitScorer, item_column: Any) -> None:
        super().__init__(scorer.name, scorer.items, item_column)
        self._use(scorer)

    def score(self, queries: Sequence[Query], wanted: np.ndarray) -> np.ndarray:
        candidates = self._scorer.item_list(wanted)
        asked = (self._scorer.query_for(query, self.trained, True) for query in queries)
        return np.stack([self._scorer.score(query, candidates) for query in asked])


class _ById(ByUser, _LensKit):
    def __init__(self, scorer: LensKitScorer, item_column: Any, has_factors: bool) -> None:
        would_work = f"{_WOULD_WORK}, or {FOLD_IN_ADVICE}" if has_factors else _WOULD_WORK
        super().__init__(scorer.name, scorer.items, scorer.users, item_column, would_work)
        self._use(scorer)

    def score_user(self, user: int) -> np.ndarray:
        everything = self._scorer.item_list(np.arange(len(self.items.own)))
        return self._scorer.score(self._scorer.stored_query(user), everything)
