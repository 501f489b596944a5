"""Findings on what is there for everyone, and on a history that makes no difference."""

from collections import Counter

import numpy as np

from whyrec.questions.audit._answer import Finding
from whyrec.questions.audit._evidence import LEAST_USERS, Seen, percent
from whyrec.questions.audit._survey import NO_ITEM, ONE_ITEM, SWAP
from whyrec.wording import listed, plural

BIAS, IGNORED, ALIKE, UNTESTED = "item bias", "history ignored", "alike histories", "not tested"
_MOST = 0.5
# A system may still read a few histories, such as those of users whom it has not stored.
_FEW_MOVED = 0.05
# By chance, a user's newest item ranks higher for them than for a stranger half of the time.
_CHANCE, _LEAST_COMPARED = 0.55, 200


def ignores_history(seen: Seen) -> bool:
    moves = seen.survey.of_users["moves"]
    tested = moves[~np.isnan(moves)]
    return len(tested) >= LEAST_USERS and bool(tested.mean() <= _FEW_MOVED)


def causes_for_everyone(seen: Seen) -> dict[int, str]:
    """The cause of each item that most users are shown, the most shown first."""
    # In a tiny catalogue, most users are shown every item.
    least = max(_MOST, 2 * seen.survey.top.shape[1] / max(1, seen.figures.item_count))
    common = np.flatnonzero((seen.shown >= least * seen.able) & (seen.shown >= LEAST_USERS))
    common = common[np.argsort(-seen.shown[common], kind="stable")]
    return {item: _cause(seen, seen.survey.top == item) for item in common.tolist()}


def _cause(seen: Seen, places: np.ndarray) -> str:
    """The test that takes the item from most of its users. If none does, the item itself is it."""
    survey = seen.survey
    lost = {test: survey.share_lost(test, places) or 0 for test in seen.figures.names}
    # A filter of seen items, or of stock, only makes room for an item that was nearly there.
    columns = {test: share for test, share in lost.items() if not test.startswith("stage")}
    for shares in (columns, lost):
        if shares and max(shares.values()) > _MOST:
            return max(shares, key=shares.__getitem__)
    steerer, share = _steerer(seen, places)
    if share > _MOST:
        return f"history: {seen.model.items.ids[steerer]}"
    if (swapped := survey.share_lost(SWAP, places)) is None:
        return UNTESTED
    return ALIKE if swapped > _MOST else IGNORED if ignores_history(seen) else BIAS


def _steerer(seen: Seen, places: np.ndarray) -> tuple[int, float]:
    """The history item without which most of the places are lost, and that share."""
    lost = seen.survey.lost[ONE_ITEM]
    rows = np.nonzero(places & (lost == 1))[0]
    counts = Counter(seen.survey.of_users["strongest"][rows].tolist()).most_common(1)
    return (counts[0][0], counts[0][1] / np.sum(places & ~np.isnan(lost))) if counts else (0, 0)


def for_everyone(seen: Seen, causes: dict[int, str]) -> list[Finding]:
    findings, top = [], seen.survey.top
    for cause in dict.fromkeys(cause for cause in causes.values() if cause != IGNORED):
        items = np.array([item for item, own in causes.items() if own == cause])
        places = np.isin(top, items)
        share = places.sum() / np.sum(top != NO_ITEM)
        reach = percent(seen.shown[items[0]] / seen.able[items[0]])
        because, test = _explained(seen, cause, places)
        text = (
            f"Most users are shown the same {plural(len(items), 'item')}, in {percent(share)} of"
            f" all places. {seen.names(items[:1])} goes to {reach} of those who could get it."
            f" {because}"
        )
        pair = seen.pair_at(top == items[0])
        findings.append(
            seen.finding(
                "for everyone",
                cause,
                share,
                text,
                test,
                is_warning=cause != ALIKE,
                items=items,
                pair=pair,
            )
        )
    return findings


def _explained(seen: Seen, cause: str, places: np.ndarray) -> tuple[str, str]:
    """The cause in words, and its test."""
    survey, (kind, _, name) = seen.survey, cause.partition(": ")
    if cause in survey.lost:
        change = "without that stage" if kind == "stage" else f"with another value of {name}"
        subject = f'The stage "{name}"' if kind == "stage" else f"The {kind}'s {name}"
        lost = percent(survey.share_lost(cause, places))
        return f"{subject} is the cause.", f"Ranked again {change}, {lost} of those places go."
    if kind == "history":
        steerer, share = _steerer(seen, places)
        return (
            f"The cause is {seen.names(np.array([steerer]))} in their histories.",
            f"Ranked again without that one item, {percent(share)} of those places go.",
        )
    if cause == UNTESTED:
        return "No test found the cause.", "The recommender cannot be given another history."
    stay = percent(1 - (survey.share_lost(SWAP, places) or 0))
    test = f"With another user's history, {stay} of those places stay."
    if cause == ALIKE:
        return "Their histories are alike in what leads to it.", test
    bias = "the items' own bias, which swamps what a history adds to their scores"
    test += " No one history item, column or stage that was tested takes most of them away."
    names = (name for name in seen.figures.names if survey.share_lost(name) is None)
    if untested := [
        "the {}'s {}".format(*name.split(": ", 1)) for name in names if not name.startswith("stage")
    ]:
        others = listed(untested, " or ")
        return (
            f"The cause is {bias}, unless it is {others}, of which no other value is known.",
            test,
        )
    return f"The cause is {bias}.", test


def unread_history(seen: Seen, causes: dict[int, str]) -> list[Finding]:
    if not ignores_history(seen):
        return []
    survey, moves = seen.survey, seen.survey.of_users["moves"]
    same = [item for item, cause in causes.items() if cause == IGNORED]
    places = (survey.top != NO_ITEM) & (moves == 0)[:, None]
    if not places.any():
        return []
    how = (
        "Users get the same items, so it is given one wrong history for every user, or reads none."
        if same
        else "Lists do differ, so they follow the user's id or profile. If it looks a history up,"
        " that may be the wrong user's."
    )
    # A system that goes by the profile alone is not broken.
    by_column = max(
        (
            survey.share_lost(test) or 0
            for test in seen.figures.names
            if not test.startswith("stage")
        ),
        default=0,
    )
    finding = seen.finding(
        "history",
        IGNORED,
        1,
        f"The history that the recommender is passed makes no difference. {how} Check that"
        " query.history is what reaches the model.",
        f"With another user's history, no score moves for {np.sum(moves == 0):,} of"
        f" {plural(int(np.sum(~np.isnan(moves))), 'user')}.",
        is_warning=by_column <= _MOST,
        items=same,
        pair=seen.pair_at(places),
    )
    return [finding]


def wrong_history(seen: Seen) -> list[Finding]:
    """Lists that follow a history, but no more the user's own than a stranger's."""
    fits = seen.survey.of_users["fits"]
    tested = fits[~np.isnan(fits)]
    places = (seen.survey.top != NO_ITEM) & (fits == 0)[:, None]
    if len(tested) < _LEAST_COMPARED or tested.mean() > _CHANCE or not places.any():
        return []
    finding = seen.finding(
        "history",
        "wrong history",
        1,
        "Lists change with the history, but suit a user no better than a stranger's would. The"
        " model may get the wrong history: check that its ids mean the same items and users as"
        " those of the interactions.",
        f"A user's newest item ranks higher from their earlier ones than from a stranger's for"
        f" {percent(tested.mean())} of {len(tested):,} users. Chance gives 50%.",
        is_warning=True,
        pair=seen.pair_at(places),
    )
    return [finding]
