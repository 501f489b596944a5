"""`improve`: the few edits that bring an item into the most users' top K."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from whyrec.core import WhyrecError, shuffled
from whyrec.explainers._context import Context
from whyrec.explainers._editable import Editable
from whyrec.explainers._edits import Edit, Edits, apply_edits, describe_all, in_order
from whyrec.explainers._explanation import LIST_NAMES, item_name
from whyrec.recommenders import ListRule, Ranker, VectorRanker

CAVEAT = "These edits describe the model. Make only those that keep the listing true."
_SHORTLIST = 8


@dataclass(frozen=True)
class Advice:
    """Edits to an item, and their effect on `users` whom the search did not see."""

    item_id: str
    candidates: str
    top_k: int
    edits: Edits
    edited_item: dict[str, Any]
    users: int
    lists_before: int
    gained: int
    lost: int
    _listing: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)

    def __str__(self) -> str:
        item = item_name(self.item_id, self._listing)
        now = (
            f"{item} is in the top {self.top_k} of {LIST_NAMES[self.candidates]} for"
            f" {self.lists_before} of {self.users} users whom the search did not see."
        )
        if not self.edits:
            return f"{now} No allowed edit brought it into more lists."
        changes = describe_all(self.edits, self._listing)
        return f"{now} The edits ({changes}) gain {self.gained} and lose {self.lost}. {CAVEAT}"

    def _repr_html_(self) -> str:
        from whyrec.reporting import result_html

        return result_html(str(self), self._listing, self.edits)

    def to_dict(self) -> dict[str, Any]:
        row = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return row | {"edits": [asdict(edit) for edit in self.edits], "caveat": CAVEAT}


class Audience:
    """A seeded sample of users, with the best of each one's list. It serves any number of items."""

    def __init__(self, ranker: Ranker, rule: ListRule, max_users: int) -> None:
        self.ranker, self.rule = ranker, rule
        self._users = shuffled(ranker.histories.all_user_ids, "audience", rule.seed)[:max_users]
        rankings = (rule.rank(ranker, user_id) for user_id in self._users)
        best = slice(rule.top_k + 1)
        self._tops = [(r.items[best].copy(), r.raw[best] + r.tolerance) for r in rankings]

    def halves(self, item: int) -> tuple["Panel", "Panel"]:
        """Users to search on, and users to measure on. Neither half already has the item."""
        bars = {}
        for user_id, (items, raw) in zip(self._users, self._tops, strict=True):
            rivals = raw[items != item]
            if len(rivals) >= self.rule.top_k and item not in self.ranker.histories.past(
                user_id, True
            ):
                bars[user_id] = rivals[self.rule.top_k - 1]
        if len(bars) < 2:
            raise WhyrecError(
                "improve needs two users who lack the item and have more than K candidates."
            )
        users, scores = list(bars), np.array(list(bars.values()))
        first, second = (Panel(self.ranker, item, users[n::2], scores[n::2]) for n in (0, 1))
        return first, second


@dataclass
class Panel:
    """`bars` are the scores to beat to be in each user's top K."""

    ranker: Ranker
    item: int
    users: list[str]
    bars: np.ndarray

    def leads(self, edit_sets: Sequence[Edits]) -> np.ndarray:
        """A row a set and a column a user: above 0, the item, encoded afresh, is in their top K."""
        listings = [(self.item, apply_edits(self.ranker.items, self.item, e)) for e in edit_sets]
        return self.ranker.raw_for_all(self.users, listings) - self.bars

    def gained_and_lost(self, edits: Edits) -> tuple[int, int, int]:
        """Also the lists that it was in before."""
        before, after = self.leads([(), edits]) > 0
        return int((after & ~before).sum()), int((before & ~after).sum()), int(before.sum())


def improve(context: Context, audience: Audience, item: int, max_edits: int) -> Advice:
    search, unseen = audience.halves(item)
    editable = Editable(context.rules, item, as_advice=True)
    options = allowed_edits(context, editable, search)
    (start,) = search.leads([()])
    # A count of lists is flat nearly everywhere, so the search climbs a smoothed one.
    softness = 0.15 * float(start.std()) or 1.0

    def soft_count(leads: np.ndarray) -> np.ndarray:
        return np.exp(-np.logaddexp(0, -leads / softness)).sum(-1)

    chosen: Edits = ()
    best, best_count, level = chosen, int((start > 0).sum()), soft_count(start)
    while len(chosen) < max_edits:
        sets = [(*chosen, edit) for edit in options if editable.fits((*chosen, edit))]
        if not sets:
            break
        leads = search.leads(sets)
        winner = int(soft_count(leads).argmax())
        if soft_count(leads[winner]) <= level:
            break
        chosen, level = sets[winner], soft_count(leads[winner])
        if (count := int((leads[winner] > 0).sum())) > best_count:
            best, best_count = chosen, count
    gained, lost, before = unseen.gained_and_lost(best)
    return Advice(
        item_id=context.items.ids[item],
        candidates=audience.rule.label,
        top_k=audience.rule.top_k,
        edits=in_order(best),
        edited_item=apply_edits(context.items, item, best),
        users=len(unseen.users),
        lists_before=before,
        gained=gained,
        lost=lost,
        _listing=editable.listing,
    )


def allowed_edits(context: Context, editable: Editable, panel: Panel) -> list[Edit]:
    """On a long item, only the words whose loss would help most are removed or replaced."""
    words = np.union1d(editable.removable, editable.replaceable).astype(int)
    ranker = context.ranker
    if len(words) > _SHORTLIST and isinstance(ranker, VectorRanker):
        item, states = context.projected(editable.item), ranker.states(panel.users[:64])
        without = item.whole + item.removal_changes(np.ones(len(item.words), bool))[words]
        means = np.array([ranker.head.raw(states, row[None]).mean() for row in without])
        words = words[np.argsort(-means.round(4), kind="stable")[:_SHORTLIST]]
    words = words[: 8 * _SHORTLIST]
    offers = context.replacements([(editable, n) for n in words if n in editable.replaceable])
    return [
        *editable.removals([n for n in words if n in editable.removable]),
        *(edit for offer in offers for edit, _ in offer),
        *editable.other_edits(),
        *editable.insertions,
    ]
