"""Findings on what decides lists: one history item, or a column."""

from collections.abc import Sequence

import numpy as np

from whyrec.questions.audit._answer import Finding
from whyrec.questions.audit._changes import Column
from whyrec.questions.audit._evidence import LEAST_USERS, Seen, percent
from whyrec.questions.audit._survey import LEAST_HISTORY, NO_ITEM, ONE_ITEM
from whyrec.wording import listed, plural

_MOST = 0.5
# An item that steers this share of all lists is named, as is a column that decides as much.
_NOTABLE = 0.05
_NAMED = 3


def steering_items(seen: Seen) -> list[Finding]:
    """It is a warning if the item steers most of the lists of those who have it, as few do."""
    survey, tested = seen.survey, int(np.sum(~np.isnan(seen.figures.fragile)))
    steers, holders = survey.counts("steers"), survey.counts("removed")
    findings = []
    for item in np.argsort(-steers, kind="stable")[:_NAMED].tolist():
        if steers[item] < max(LEAST_USERS, _NOTABLE * tested):
            break
        theirs = (survey.of_users["strongest"] == item) & (seen.figures.fragile == 1)
        places = theirs[:, None] & (survey.lost[ONE_ITEM] == 1)
        finding = seen.finding(
            "steers",
            f"history: {seen.model.items.ids[item]}",
            steers[item] / tested,
            f"One history item, {seen.names(np.array([item]))}, steers"
            f" {percent(steers[item] / tested)} of the lists.",
            f"Ranked again without it, {steers[item]:,} of the {holders[item]:,} tested users who"
            " have it lose over half of their list.",
            is_warning=steers[item] > _MOST * holders[item],
            items=[item],
            pair=seen.pair_at(places) if places.any() else None,
        )
        findings.append(finding)
    return findings


def fragile_users(seen: Seen) -> list[Finding]:
    survey, fragile = seen.survey, seen.figures.fragile
    count, tested = int(np.sum(fragile == 1)), int(np.sum(~np.isnan(fragile)))
    if not count:
        return []
    finding = seen.finding(
        "fragile",
        "one history item",
        count / tested,
        f"For {percent(count / tested)} of the users, the list hangs on one item of their history."
        " In Python, audit.users.hangs_on names it.",
        f"Ranked again without each item in turn, {count:,} of {plural(tested, 'user')} with"
        f" {LEAST_HISTORY} items or more lose over half of their list.",
        is_warning=False,
        pair=seen.pair_at((fragile == 1)[:, None] & (survey.lost[ONE_ITEM] == 1)),
    )
    return [finding]


def users_without_history(seen: Seen) -> list[Finding]:
    has_none = seen.survey.of_users["history"] == 0
    places = has_none[:, None] & (seen.survey.top != NO_ITEM)
    if not (seen.model.declares.reads_history and places.any()):
        return []
    count, items = int(has_none.sum()), np.unique(seen.survey.top[places])
    finding = seen.finding(
        "history",
        "no history",
        count / len(has_none),
        f"{plural(count, 'user')} {'has' if count == 1 else 'have'} no history that counts, so none"
        " decides their list.",
        f"Together they are shown only {plural(len(items), 'item')}.",
        is_warning=False,
        pair=seen.pair_at(places),
    )
    return [finding]


def deciding_columns(seen: Seen, columns: Sequence[Column]) -> list[Finding]:
    """A column may decide little overall, and much for one group."""
    findings = []
    for column in columns:
        share, lost = seen.survey.share_lost(column.cause) or 0, seen.survey.lost[column.cause]
        by_group = _by_group(seen, column) if column.part == "profile" and share else {}
        if share < _NOTABLE and max(by_group.values(), default=0) <= _MOST:
            continue
        whom = [f"{value} ({percent(own)})" for value, own in list(by_group.items())[:_NAMED]]
        tested = int(np.sum(~np.isnan(lost).all(1)))
        text = f"The {column.part}'s {column.name} decides {percent(share)} of all places."
        finding = seen.finding(
            column.part,
            column.cause,
            share,
            f"{text} It decides most for {listed(whom)}." if len(whom) > 1 else text,
            f"Each of {plural(tested, 'user')} was ranked again with another value, drawn by how"
            " common it is.",
            is_warning=share > _MOST and tested >= LEAST_USERS,
            pair=seen.pair_at(lost == 1),
        )
        findings.append(finding)
    return findings


def _by_group(seen: Seen, column: Column) -> dict[str, float]:
    """The share that the column decides for each of its own values, the highest first."""
    shares = {
        value: seen.survey.share_lost(column.cause, rows) or 0
        for value, rows in seen.figures.groups(column.name).items()
        if len(rows) >= LEAST_USERS
    }
    return dict(sorted(shares.items(), key=lambda group: -group[1]))
