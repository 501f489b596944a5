"""Why a pair has no explanation, and what to do next."""

import math

import numpy as np

from whyrec.causes import Context, history_too_long, listing_too_long
from whyrec.core import as_finite
from whyrec.ranking import Pair
from whyrec.search._case import Case
from whyrec.search._explainer import Explainer
from whyrec.search._too_little import too_little_data

_FILTERED = (
    "the recommender filters this item out, and no edit that was tried lifts the filter."
    " Look at its rules, such as stock, region or a block list"
)


def obstacle(context: Context, explainer: Explainer, case: Case) -> str | None:
    """Why no search could succeed, if that is plain beforehand."""
    pair, entering = case._pair, case.goal.kind == "enter"
    if pair.is_owned:
        return (
            "the user already has this item, so it is no candidate. If your system offers items"
            " again, pass the list that it served as candidates"
        )
    if reason := too_little_data(context.model, pair):
        return reason
    if math.isnan(pair.margin):
        short = "the list has no more than K items, so none can leave the top K. Lower k"
        return _FILTERED if entering else f"{short}, or give more candidates"
    if pair.margin == -math.inf and not entering:
        return "at most K items pass the recommender's filter, so none can take its place. Lower k"
    if entering and not explainer.why_not:
        return "the item is not in the top K; minimal says what would bring it in"
    if explainer.edits == "history":
        return _history_obstacle(case, explainer) or history_too_long(pair)
    is_read = context.model.declares.reads_listing and explainer.edits != "any"
    if is_read and (too_long := listing_too_long(context, pair.item)):
        return too_long
    if explainer.edits == "traits":
        return None if explainer._may_empty else _traits_obstacle(context, case)
    if explainer.edits in ("listing", "removals"):
        return _listing_obstacle(context, case, explainer.edits == "removals")
    return None


def _history_obstacle(case: Case, explainer: Explainer) -> str | None:
    if not case._history.is_open:
        return "the constraints lock the history. Unlock it in locked_fields or kinds"
    if case.history_edits or case.goal.kind == "enter":
        return None
    if not case.query.history:
        return "the history is empty, so the item is there for everyone who has none"
    if case._history.whole:
        return (
            None if explainer._may_empty else "the history has one item, and so no part to remove"
        )
    return "the constraints lock every item of the history. Unlock some in locked_items"


def _traits_obstacle(context: Context, case: Case) -> str | None:
    if not context.model.declares.reads_listing or not (case.allowed.words or case.allowed.fields):
        return _listing_obstacle(context, case, removals_only=False)
    if any(case.traits_fit([trait]) for trait in case.traits):
        return None
    if case._pair.is_masked:
        return _FILTERED
    if case.traits:
        return "all that it says is one trait, and emptying it explains nothing"
    if context.traits(case._pair.item).locked and _has_locks(context):
        return f"the constraints lock every trait of the item. Unlock some in {_locks(context)}"
    return "the item has no trait that can be taken away. minimal also switches values"


def _listing_obstacle(context: Context, case: Case, removals_only: bool) -> str | None:
    if not context.model.declares.reads_listing:
        return f"the recommender reads no listing, only ids. {_other_half(context)}"
    allowed = case.allowed
    if len(allowed.removable) and len(allowed.words) > 1:
        return None
    if not removals_only and (
        len(allowed.replaceable) or allowed.insertions or allowed.switches or allowed.ranges
    ):
        return None
    if case._pair.is_masked:
        return _FILTERED
    if not context.items.text_fields and not allowed.fields:
        return f"the items have only ids, so there is no listing to edit. {_other_half(context)}"
    if len(allowed.words) < 2 and (removals_only or not _has_locks(context)):
        return "the item has fewer than two words, and emptying it explains nothing"
    if not _has_locks(context):
        return (
            "the item's text is not held as strings, so whyrec cannot edit it. Convert that column"
        )
    what = "every word of the item" if removals_only else "every word and field of the item"
    return f"the constraints lock {what}. Unlock some in {_locks(context)}"


def diagnose(context: Context, case: Case) -> str | None:
    """Why a search found nothing, where the recommender and not the search is the cause."""
    pair, tried = case._pair, case._evidence.gaps
    if pair.is_masked:
        return _FILTERED
    limit = pair.ranking.tolerance
    if not tried or any(abs(gap - case.gap) > limit for gap in tried.values()):
        return None
    if any(edit.kind == "history" for edits in tried for edit in edits):
        return (
            "no change to the history moves the item. If the recommender looks the user up by id,"
            " make it read query.history; if it reads the listing, use method='minimal'"
        )
    if not reads_listing(context, pair, limit):
        return (
            "the recommender gives this id the same score whatever its listing says."
            f" {_other_half(context)}"
        )
    if _has_locks(context):
        return (
            "none of the edits that the constraints leave open moves the score, though the listing"
            f" does. Unlock more in {_locks(context)}"
        )
    return None


def reads_listing(context: Context, pair: Pair, limit: float) -> bool:
    """Whether the item's score moves when it is given the best or the worst rival's listing."""
    ends = pair.ranking.leaders, pair.ranking.last(2)
    rows = context.model.rows.under_id_of(pair.item, [end[end != pair.item][0] for end in ends])
    scores = context.model.call([pair.user.query], rows)
    return bool((np.abs(as_finite(scores) - as_finite(pair.score)) > limit).any())


def _other_half(context: Context) -> str:
    if context.model.declares.reads_history:
        return "Use method='history' (--method history), which finds the reason in the user's past"
    return "Pass it as recommender=, reading query.history, and use method='history'"


def _set_locks(context: Context) -> list[str]:
    names = ("locked_words", "locked_fields", "kinds", "nouns_only", "allowed_values", "numbers")
    return [name for name in names if name in context.constraints.model_dump(exclude_defaults=True)]


def _has_locks(context: Context) -> bool:
    return bool(_set_locks(context))


def _locks(context: Context) -> str:
    return " or ".join(f"constraints.{name}" for name in _set_locks(context))
