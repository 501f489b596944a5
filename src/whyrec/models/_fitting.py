"""Fit EASE, ALS or the neighbour model, choosing on validation what the parameters leave open."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from whyrec.core import WhyrecError, shuffled
from whyrec.data import Histories
from whyrec.models._als import FoldIn, fit_als
from whyrec.models._checkpoint import Checkpoint
from whyrec.models._collaborative import Collaborative, history_matrix
from whyrec.models._ease import Ease, Neighbours, fit_ease, gram_of
from whyrec.models._settings import EaseSettings, NeighbourSettings, RecommenderSettings
from whyrec.ranking import ListRule

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

# The start of the name of each weight that was fitted with nothing held out.
SERVED = "served."
_RIDGES = (10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0, 10_000.0)
_FIRST_RIDGE = 300.0
_HALF_LIVES = (0.0, 4.0, 16.0)
_MAX_USERS = 1000
_USERS_A_BATCH = 100


def interactions_of(histories: Histories, item_count: int, with_validation: bool) -> "csr_matrix":
    """Every user's past. Those with too few items to be measured count too."""
    pasts = [histories.past(user_id, with_validation) for user_id in histories.all_user_ids]
    return history_matrix(pasts, item_count)


def collaborative_model(
    checkpoint: Checkpoint, item_ids: Sequence[str], served: bool = False
) -> Collaborative:
    """With `served`, it has the weights that were fitted on everything, where there are such."""
    weights, values = checkpoint.weights, checkpoint.about["settings"]
    if served:
        weights = weights | {n.removeprefix(SERVED): w for n, w in weights.items() if SERVED in n}
    model: Collaborative
    if checkpoint.about["name"] == "ease":
        model = Ease(item_ids, weights["weights"], values["half_life"])
    elif checkpoint.about["name"] == "neighbours":
        pasts = np.split(weights["items"], weights["ends"][1:-1])
        model = Neighbours(item_ids, history_matrix(pasts, len(item_ids)), values["half_life"])
    else:
        model = FoldIn(item_ids, weights["factors"], values["regularization"], values["alpha"])
    model.values = values
    return model


def fit_checkpoint(
    name: str, values: Mapping[str, Any], interactions: "csr_matrix", seed: int
) -> Checkpoint:
    """`name` is one of `COLLABORATIVE`, and no value is left open."""
    if name == "ease":
        weights = {"weights": fit_ease(gram_of(interactions), values["ridge"])}
    elif name == "neighbours":
        weights = {"items": interactions.indices, "ends": interactions.indptr}
    else:
        weights = {"factors": fit_als(interactions, seed, **values)}
    return Checkpoint(weights, {"name": name, "settings": values})


class Fitter:
    """Fits on training rows to choose values. The final fit may see the validation rows too."""

    def __init__(self, histories: Histories, item_ids: Sequence[str], rule: ListRule) -> None:
        self._histories, self._item_ids, self._rule = histories, item_ids, rule
        self._earlier = histories.without_test()
        chosen = shuffled(self._earlier.user_ids, "validation", rule.seed)
        self._user_ids = [u for u in chosen if len(self._earlier.held_out(u))][:_MAX_USERS]

    @cached_property
    def _training(self) -> "csr_matrix":
        return interactions_of(self._earlier, len(self._item_ids), with_validation=False)

    def fit(self, name: str, values: dict[str, Any], interactions: "csr_matrix") -> Checkpoint:
        return fit_checkpoint(name, self.filled_in(name, values), interactions, self._rule.seed)

    def filled_in(self, name: str, values: dict[str, Any]) -> dict[str, Any]:
        """The values, with each None replaced by the best on validation."""
        if name == "ease":
            return values | self._choose_for_ease(EaseSettings(**values))
        if name == "neighbours" and values["half_life"] is None:
            model = Neighbours(self._item_ids, self._training)
            return values | {"half_life": self._best_half_life(model, _HALF_LIVES)[1]}
        return values

    def trial(self, name: str, values: dict[str, Any]) -> float:
        """The validation objective of a model with these values."""
        model = collaborative_model(self.fit(name, values, self._training), self._item_ids)
        return self._objective(model, values.get("half_life", 0))

    def control(self, settings: EaseSettings, with_validation: bool) -> tuple[str, Collaborative]:
        """EASE with its values chosen on validation or, past its limit, the neighbour model."""
        ids = self._item_ids
        interactions = interactions_of(self._histories, len(ids), with_validation)
        name, values = "neighbours", NeighbourSettings().model_dump()
        if len(ids) <= settings.max_items:
            name, values = "ease", EaseSettings(max_items=settings.max_items).model_dump()
        return name, collaborative_model(self.fit(name, values, interactions), ids)

    def _choose_for_ease(self, settings: EaseSettings) -> dict[str, float]:
        if (count := len(self._item_ids)) > settings.max_items:
            raise WhyrecError(
                f"EASE holds a weight for every two items: {4 * count**2 / 1e9:.1f} GB for these"
                f" {count:,}. Its limit is {settings.max_items:,}. Set"
                " recommender.model=neighbours, or raise recommender.ease.max_items."
            )
        half_lives = _HALF_LIVES if settings.half_life is None else (settings.half_life,)
        ridges = _RIDGES if settings.ridge is None else (settings.ridge,)
        if not self._user_ids or len(ridges) == len(half_lives) == 1:
            return {"ridge": settings.ridge or _FIRST_RIDGE, "half_life": half_lives[0]}
        tried: dict[float, tuple[float, float]] = {}
        gram = gram_of(self._training)

        def objective(n: int) -> float:
            if ridges[n] not in tried:
                model = Ease(self._item_ids, fit_ease(gram.copy(), ridges[n]))
                tried[ridges[n]] = self._best_half_life(model, half_lives)
            return tried[ridges[n]][0]

        ridge = ridges[_climb(objective, ridges.index(settings.ridge or _FIRST_RIDGE), len(ridges))]
        return {"ridge": ridge, "half_life": tried[ridge][1]}

    def _best_half_life(
        self, model: Collaborative, half_lives: Sequence[float]
    ) -> tuple[float, float]:
        """The best objective, and the first half-life that reaches it."""
        objectives = [self._objective(model, half_life) for half_life in half_lives]
        return max(objectives), half_lives[int(np.argmax(objectives))]

    @cached_property
    def _lists(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
        """Each validation user's past, held-out items, sampled list and owned items."""
        histories, count = self._earlier, len(self._item_ids)
        rule = replace(self._rule, candidates="sampled")
        return [
            (
                histories.past(user_id, False),
                histories.held_out(user_id),
                rule.members(histories, user_id, count),
                histories.owned(user_id),
            )
            for user_id in self._user_ids
        ]

    def _objective(self, model: Collaborative, half_life: float) -> float:
        """The geometric mean of validation NDCG on sampled lists and in the catalogue."""
        rule, count, totals = self._rule, len(self._item_ids), np.zeros(2)
        everything = np.arange(count)
        for start in range(0, len(self._lists), _USERS_A_BATCH):
            lists = self._lists[start : start + _USERS_A_BATCH]
            rows = model.score_histories(
                history_matrix([one[0] for one in lists], count, half_life)
            )
            for (_, held_out, sampled, owned), scores in zip(lists, rows, strict=True):
                totals[0] += rule.ndcg(sampled, scores[sampled], held_out, count)
                scores[owned] = -np.inf
                totals[1] += rule.ndcg(everything, scores, held_out, count)
        return float(np.sqrt(totals.prod())) / max(1, len(self._lists))


def _climb(objective: Callable[[int], float], start: int, count: int) -> int:
    """Step along a grid while the objective rises. Each step costs the inverse of a matrix."""
    for step in (1, -1):
        best = start
        while 0 <= best + step < count and objective(best + step) > objective(best):
            best += step
        if best != start:
            return best
    objective(start)
    return start


def train_collaborative(
    choice: RecommenderSettings,
    tuned: dict[str, Any],
    histories: Histories,
    item_ids: list[str],
    rule: ListRule,
    to_measure: bool = True,
) -> Checkpoint:
    """Values are chosen on validation. It is fitted `to_measure` it, and again on everything."""
    values, sources = choice.values(tuned)
    fitter, count = Fitter(histories, item_ids, rule), len(item_ids)
    first = histories if to_measure else histories.whole()
    checkpoint = fitter.fit(choice.model, values, interactions_of(first, count, True))
    if first.target == "test" and histories.measured_ids:
        everything = interactions_of(histories.whole(), count, True)
        served = fitter.fit(choice.model, checkpoint.about["settings"], everything)
        checkpoint.weights |= {SERVED + name: array for name, array in served.weights.items()}
    sources |= {name: "chosen on validation" for name, value in values.items() if value is None}
    checkpoint.about |= {"model": choice.model, "with_validation": True, "sources": sources}
    return checkpoint
