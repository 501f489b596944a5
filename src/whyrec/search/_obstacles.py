"""Why a pair has no explanation, whatever the kind of cause, and what to do next."""

import math

from whyrec.causes import Evidence, Kinds
from whyrec.ranking import Model, Pair
from whyrec.search._explainer import Explainer
from whyrec.search._too_little import too_little_data
from whyrec.wording import FILTERED


def obstacle(model: Model, pair: Pair, explainer: Explainer, kinds: Kinds) -> str | None:
    """Why no search could succeed, if that is plain beforehand."""
    entering = pair.goal.kind == "enter"
    if pair.is_owned:
        return (
            "the user already has this item, so it is no candidate. If your system offers items"
            " again, set exclude_seen=False"
        )
    if reason := too_little_data(model, pair):
        return reason
    top_k = pair.ranking.rule.top_k
    if math.isnan(pair.margin) and not model.stages:
        short = f"the list is so short that no item can leave the top {top_k}. Lower k"
        return FILTERED if entering else f"{short}, or give more candidates"
    if pair.margin == -math.inf and not (entering or model.stages):
        return "too few items pass the recommender's filter for one to take its place. Lower k"
    if entering and not explainer.why_not:
        return f"the item is not in the top {top_k}; minimal says what would bring it in"
    return kinds.searched.obstacle() if kinds.searched else None


def diagnose(model: Model, pair: Pair, kinds: Kinds, evidence: Evidence) -> str | None:
    """Why a search found nothing, where the recommender and not the search is the cause."""
    if model.stages:
        return None
    if pair.is_masked:
        return FILTERED
    tried = [kind for kind, _ in kinds.of(edit for edits in evidence.gaps for edit in edits)]
    suspects = [kinds.searched] if kinds.searched else tried
    return next(filter(None, (kind.diagnose(evidence) for kind in suspects)), None)
