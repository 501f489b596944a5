"""`improve`: the few edits that bring an item into the most users' top K."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whyrec.causes import Setup, apply_edits, changed_fields, listing_too_long
from whyrec.core import Edit, Edits, WhyrecError, as_finite, in_order, shuffled
from whyrec.questions._advice import Advice
from whyrec.questions._advisable import Advisable
from whyrec.ranking import ListRule, Model, User

_SHORTLIST = 8
# How often edits with no effect may pass for advice.
_LEVEL = 0.05


class Audience:
    """A seeded sample of users, with the best of each one's list. It serves any number of items."""

    def __init__(self, model: Model, rule: ListRule, max_users: int) -> None:
        self.model, self.rule = model, rule
        user_ids = shuffled(model.histories.all_user_ids, "audience", rule.seed)[:max_users]
        rankings = (rule.rank(model, user_id) for user_id in user_ids)
        self._tops = [
            (r.user, r.leaders, as_finite(r.leading_scores) + r.tolerance) for r in rankings
        ]

    def halves(self, item: int) -> tuple["UserSample", "UserSample"]:
        """Users to search on, and users to measure on. Neither half already has the item."""
        margins = {}
        for user, items, scores in self._tops:
            rivals = scores[items != item]
            if len(rivals) >= self.rule.top_k and item not in user.owned:
                margins[user] = rivals[self.rule.top_k - 1]
        if len(margins) < 2:
            raise WhyrecError(
                "improve needs two users who lack the item and have more than K candidates."
            )
        users, scores = list(margins), np.array(list(margins.values()))
        first, second = (UserSample(self.model, item, users[n::2], scores[n::2]) for n in (0, 1))
        return first, second


@dataclass
class UserSample:
    """`margins` are the scores that the item must beat to be in each user's top K."""

    model: Model
    item: int
    users: list[User]
    margins: np.ndarray

    def leads(self, edit_sets: Sequence[Edits]) -> np.ndarray:
        """The edited item's score minus the margin: a row for each set, a column for each user."""
        model, item = self.model, self.item
        edited = [(item, changed_fields(model.items, item, edits)) for edits in edit_sets]
        scores = model.score_grid([user.query for user in self.users], edited)
        return as_finite(scores).T - self.margins

    def effect(self, edits: Edits) -> "Effect":
        old, new = self.leads([(), edits])
        gained = np.flatnonzero((new > 0) & (old <= 0))
        gained = gained[np.argsort(-new[gained], kind="stable")]
        lost = int(((old > 0) & (new <= 0)).sum())
        return Effect(tuple(str(self.users[n].id) for n in gained), lost, int((old > 0).sum()))


class Effect(NamedTuple):
    """The users whom edits gain, the safest first. The lists that they lose, of those `before`."""

    gained: tuple[str, ...]
    lost: int
    before: int


def is_beyond_chance(gained: int, lost: int) -> bool:
    """A one-sided sign test on the users whose list changed, which is McNemar's test.

    It takes the mid-p value, since on a few users the exact one is far stricter than its level.
    """
    changed = gained + lost
    fewer_lost = sum(math.comb(changed, count) for count in range(lost))
    return bool((2 * fewer_lost + math.comb(changed, lost)) / 2 ** (changed + 1) < _LEVEL)


def improve(setup: Setup, audience: Audience, item: int, max_edits: int) -> Advice:
    if too_long := listing_too_long(setup, item):
        raise WhyrecError(f"improve cannot search: {too_long}.")
    search, unseen = audience.halves(item)
    advisable = Advisable(setup, item)
    edits = _best_edits(search, advisable, edits_to_try(setup, advisable, search), max_edits)
    # Only this one set meets the unseen users, so the test needs no correction for the search.
    effect = unseen.effect(edits)
    if not is_beyond_chance(len(effect.gained), effect.lost):
        edits, effect = (), Effect((), 0, effect.before)
    return Advice(
        item_id=setup.items.ids[item],
        candidates=audience.rule.label,
        top_k=audience.rule.top_k,
        edits=in_order(edits),
        edited_item=apply_edits(setup.items, item, edits),
        users=len(unseen.users),
        lists_before=effect.before,
        gained=len(effect.gained),
        lost=effect.lost,
        encoder_precision=setup.model.encoder_precision,
        gained_users=effect.gained,
        _listing=setup.items.listing(item),
        _title=setup.items.own_title(item),
    )


def _best_edits(
    search: UserSample, advisable: Advisable, options: Sequence[Edit], max_edits: int
) -> Edits:
    (start,) = search.leads([()])
    # A count of lists is flat nearly everywhere, so the search climbs a smoothed one.
    # Leads far beyond the usual one come from masks, and would flatten it again.
    usual = start[np.abs(start) <= 50 * np.quantile(np.abs(start), 0.25, method="higher")]
    softness = 0.15 * float(usual.std()) or 1.0

    def soft_count(leads: np.ndarray) -> np.ndarray:
        return np.exp(-np.logaddexp(0, -leads / softness)).sum(-1)

    chosen: Edits = ()
    best, best_count, level = chosen, int((start > 0).sum()), soft_count(start)
    while len(chosen) < max_edits:
        sets = [(*chosen, edit) for edit in options if advisable.fit((*chosen, edit))]
        if not sets:
            break
        leads = search.leads(sets)
        winner = int(soft_count(leads).argmax())
        if soft_count(leads[winner]) <= level:
            break
        chosen, level = sets[winner], soft_count(leads[winner])
        if (count := int((leads[winner] > 0).sum())) > best_count:
            best, best_count = chosen, count
    return best


def edits_to_try(setup: Setup, advisable: Advisable, sample: UserSample) -> list[Edit]:
    """On a long item, only the removals that would help most are tried."""
    removals, allowed = advisable.removals(), setup.allowed(sample.item, True)
    if len(removals) > _SHORTLIST and (vectors := setup.model.vectors):
        item = setup.projected(sample.item)
        states = vectors.states([user.query for user in sample.users[:64]])
        moves = item.removal_moves(np.ones(len(item.words), bool))
        without = (item.whole + moves[allowed.covered(edit)].sum(0) for edit in removals)
        means = np.array([vectors.head.logits(states, row[None]).mean() for row in without])
        removals = [removals[n] for n in np.argsort(-means.round(4), kind="stable")[:_SHORTLIST]]
    return [*removals[: 8 * _SHORTLIST], *advisable.value_changes(), *advisable.additions()]
