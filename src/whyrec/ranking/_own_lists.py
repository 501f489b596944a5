"""Compares whyrec's lists with those that an adapter's library gives by itself."""

import warnings

import numpy as np
import pandas as pd

from whyrec.core import HasOwnLists, WhyrecError, generator
from whyrec.ranking._lists import ListRule
from whyrec.ranking._model import Model
from whyrec.ranking._ranking import Ranking
from whyrec.ranking._user import User

_USERS, _MOST_USERS_TRIED, _LEAST_LENGTH = 40, 400, 10
# Where each row is costly, a few users and a part of the catalogue must do.
_COSTLY_USERS, _COSTLY_ITEMS = 4, 50
# As shares of a list's largest score: how far two sums in float32 may differ, and what is no gap.
_SAME_SCORE, _ROUNDING = 1e-4, 1e-6


def check_own_lists(model: Model, library: HasOwnLists, top_k: int, seed: int) -> None:
    """Refuse a model whose lists are not the library's, for a seeded sample of users."""
    ids, draw = model.items.ids, generator("own lists", seed)
    count, pool = _USERS, np.arange(len(ids))
    if model.declares.costly_items:
        count, pool = _COSTLY_USERS, draw.permutation(len(ids))[:_COSTLY_ITEMS]
    length = max(top_k, _LEAST_LENGTH)
    lists = _sample(model, library, model.rows.take(pool), length, count, draw)
    if not lists:
        return
    rule, differing = ListRule("catalogue", length, seed), []
    for user, theirs in lists:
        if model.declares.costly_items:
            offered = [ids[item] for item in np.setdiff1d(pool, user.owned)]
            if not offered:
                continue
            rule = ListRule(offered, length, seed)
        ranking = rule.rank(model, user)
        theirs = theirs[[item_id in model.items.positions for item_id in theirs.index]][:length]
        if not _is_same(model, ranking, theirs):
            differing.append((user, [ids[item] for item in ranking.leaders[:3]], theirs))
    if differing:
        user, ours, theirs = differing[0]
        raise WhyrecError(
            f"For {len(differing)} of {len(lists)} users, whyrec's list or its scores are not those"
            f" of {model.name} itself. For user {user.id} it starts {', '.join(ours)}, and the"
            f" library's {', '.join(theirs.index[:3])}. {library.why_different(user.query)}"
        )
    if not model.stages:
        _refuse_rounding(model, [theirs[:length] for _, theirs in lists])
    tops = (item_id for _, theirs in lists for item_id in theirs.index[:top_k])
    if absent := next((item_id for item_id in tops if item_id not in model.items.positions), None):
        warnings.warn(
            f"{model.name} also recommends items that the run lacks, such as '{absent}'. Ranks are"
            " among the run's items. For the library's own ranks, add the others to the items.",
            stacklevel=4,
        )


def _sample(
    model: Model,
    library: HasOwnLists,
    rows: pd.DataFrame,
    length: int,
    count: int,
    draw: np.random.Generator,
) -> list[tuple[User, pd.Series]]:
    """Up to `count` users for whom the library has a list, each with that list."""
    user_ids, found = model.histories.all_user_ids, list[tuple[User, pd.Series]]()
    waiting = draw.permutation(len(user_ids))[:_MOST_USERS_TRIED]
    while len(waiting) and len(found) < count:
        chosen, waiting = np.split(waiting, [count - len(found)])
        users = [model.user(user_ids[n]) for n in chosen]
        lists = library.own_lists([user.query for user in users], rows, length)
        pairs = zip(users, lists, strict=True)
        found += [(user, _listed(model, own)) for user, own in pairs if own is not None]
    return found


def _listed(model: Model, own: pd.Series) -> pd.Series:
    """A reranker may list an item that has no score."""
    return own if model.stages else own[np.isfinite(own)]


def _is_same(model: Model, ranking: Ranking, theirs: pd.Series) -> bool:
    """Tied items may come in any order, so each place and each item must have the same score."""
    if model.stages:
        # Stages run the library's own steps, which break ties as it does.
        ours = ranking.served()[: len(theirs)]
        return [model.items.ids[item] for item in ours] == theirs.index.tolist()
    scores = np.full(len(model.items.ids), -np.inf)
    scores[ranking.listed] = ranking.listed_scores
    by_item = scores[[model.items.positions[item_id] for item_id in theirs.index]]
    wanted = theirs.to_numpy(np.float64)
    limit = _SAME_SCORE * np.abs(wanted).max(initial=0) + model.declares.tolerance
    return bool(
        (np.abs(by_item - wanted) <= limit).all()
        and (np.abs(ranking.leading_scores[: len(wanted)] - wanted) <= limit).all()
    )


def _refuse_rounding(model: Model, lists: list[pd.Series]) -> None:
    """A change to such a list moves its items at random, and would pass for a reason."""
    tops = [theirs.to_numpy(np.float64) for theirs in lists if len(theirs) >= _LEAST_LENGTH]
    spreads = np.array([np.ptp(top) / (np.abs(top).max() or 1) for top in tops])
    if len(spreads) and np.mean(spreads <= _ROUNDING) >= 0.9:
        raise WhyrecError(
            f"The best scores of {model.name} differ by rounding at most, so its order has no"
            " reason. A neighbour model does that when it averages ratings that are all equal,"
            " such as 1 for a purchase. Use a model that is made for such data, as EASE is."
        )
