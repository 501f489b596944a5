"""The search for any model: fit it again without some users, within a budget."""

from contextlib import suppress
from typing import Any

import numpy as np

from whyrec.core import WhyrecError, as_finite, generator
from whyrec.questions.teaching._training import Found, Teaching, scored_by
from whyrec.ranking import Model, Pair
from whyrec.search import Allowance, OutOfBudget
from whyrec.wording import listed, place

# How many refits show the spread among refits, and how many more confirm a set despite it.
_CONTROLS, _CONFIRMATIONS = 3, 2
# One more is kept back, for a ring that is found beside the answer.
LEAST_REFITS = _CONTROLS + _CONFIRMATIONS + 2


class Refits:
    """The pair as each refitted model serves it. No refit is paid for twice."""

    def __init__(self, teaching: Teaching, pair: Pair, budget: int, bar: Any) -> None:
        self.teaching, self.pair, self.allowance = teaching, pair, Allowance(budget)
        self._bar, self._pairs = bar, dict[tuple[frozenset[int], int], Pair]()
        # How far the gap differs between refits that should be alike.
        self.spread = 0.0

    @property
    def count(self) -> int:
        return len(self._pairs)

    def without(self, users: list[int], attempt: int = 0) -> Pair:
        if (key := (frozenset(users), attempt)) not in self._pairs:
            self.allowance.spend(1)
            self._pairs[key] = self._refitted(users, self.pair.ranking.rule.seed + attempt)
            self._bar.update()
        return self._pairs[key]

    def gap(self, users: list[int], attempt: int = 0) -> float:
        after = self.without(users, attempt)
        return float(as_finite(np.array(self.pair.goal.gap(after.score, after.margin))))

    def works(self, users: list[int]) -> bool:
        return self.gap(users) < -self.spread

    def is_irreducible(self, users: list[int]) -> bool:
        """Whether a refit has shown, of each of the users, that the others are not enough."""
        rests = [users[:n] + users[n + 1 :] for n in range(len(users))]
        return all((frozenset(r), 0) in self._pairs and self.gap(r) >= 0 for r in rests)

    def _refitted(self, users: list[int], seed: int) -> Pair:
        teaching, pair = self.teaching, self.pair
        model = scored_by(teaching.model, teaching.training.refit(teaching.without(users), seed))
        try:
            return pair.ranking.rule.rank(model, pair.user, pair.item).pair(pair.item)
        except LookupError as error:
            raise WhyrecError(
                f"The recommender that fit returned cannot rank the run's items: {error!r:.100}."
                " Without some users, an item may have no row left. Give such an item a low score."
            ) from error


def search_by_refits(refits: Refits) -> Found:
    """Double a set of the likeliest users until it works, halve the step, and put back the rest."""
    order, bystanders = _likeliest_first(refits.teaching, refits.pair)
    if reason := _check_controls(refits, bystanders):
        return Found([], reason)
    is_noisy = refits.spread > 0
    refits.allowance.reserved = 1 + _CONFIRMATIONS * is_noisy
    best: list[int] = []
    try:
        failing, size = 0, 1
        while failing < len(order) and not refits.works(order[:size]):
            failing, size = size, min(4 * size, len(order))
        best = order[:size] if failing < len(order) else []
        while best and len(best) - failing > 1:
            middle = (failing + len(best)) // 2
            if refits.works(order[:middle]):
                best = order[:middle]
            else:
                failing = middle
    except OutOfBudget:
        if not best:
            return Found([], "the budget of refits ran out. Raise refits")
    if not best:
        return Found([], _why_none(refits, order))
    best = _pruned(refits, best)
    refits.allowance.reserved = 0
    for attempt in range(1, 1 + _CONFIRMATIONS * is_noisy):
        if refits.gap(best + bystanders[attempt - 1 : attempt], attempt) >= 0:
            return Found([], _too_noisy("a set that worked once failed in another refit"))
    return Found(best)


def _likeliest_first(teaching: Teaching, pair: Pair) -> tuple[list[int], list[int]]:
    """Those who chose the item, by how much of its reason they share. Then a few bystanders.

    A short basket ties its items closely, so it counts for more.
    """
    users, items = teaching.choices
    count, weights = len(teaching.sizes), np.zeros(len(teaching.model.items.ids))
    weights[pair.user.items] = _lifts(teaching.model, pair)
    shares = np.bincount(users, weights[items], count) / np.sqrt(np.maximum(teaching.sizes, 1))
    ties = generator("teachers", pair.ranking.rule.seed).permutation(count)
    chose_it = teaching.removable(pair.user.id, pair.item)
    order = chose_it[np.lexsort((ties[chose_it], teaching.sizes[chose_it], -shares[chose_it]))]
    related = users[np.isin(items, np.append(pair.user.items, pair.ranking.leaders))]
    others = np.setdiff1d(teaching.removable(pair.user.id), related)
    bystanders = others[np.lexsort((ties[others], teaching.sizes[others]))[: _CONTROLS - 1]]
    return order.tolist(), bystanders.tolist()


def _lifts(model: Model, pair: Pair) -> np.ndarray:
    """How far each history item lifts the item, squared so that the main reason leads."""
    items = pair.user.items
    if len(items) < 2 or not model.declares.reads_history:
        return np.ones(len(items))
    asked = np.array([pair.item])
    requests = ((pair.user.without([item]).query, asked) for item in items.tolist())
    scores = np.concatenate(list(model.score_lists(requests)))
    lifts = np.clip(pair.score - scores.astype(float), 0, 1e100) ** 2
    return lifts if lifts.any() else np.ones(len(items))


def _check_controls(refits: Refits, bystanders: list[int]) -> str | None:
    """Refit on all rows, and without a user who has nothing to do with the pair.

    A fit with a fixed seed repeats itself on the same rows, but draws anew once any is gone.
    """
    controls = [([], 0), *((bystanders[n : n + 1], n + 1) for n in range(_CONTROLS - 1))]
    pairs = [refits.without(*control) for control in controls]
    gaps = np.array([refits.gap(*control) for control in controls])
    ranks = listed([place(pair.shown(pair.rank, pair.score)) for pair in pairs])
    spread = float(np.ptp(gaps))
    refits.spread = spread if spread > refits.pair.goal.tolerance else 0.0
    if all(pair.goal.kind == "leave" for pair in pairs):
        return None
    if not refits.spread:
        return (
            f"fitted on all the rows it is {place(pairs[0].shown(pairs[0].rank, pairs[0].score))},"
            " so the fit does not give this model. Give the function that made it, and all its rows"
        )
    return _too_noisy(f"with nobody of note taken out, it is {ranks}")


def _too_noisy(evidence: str) -> str:
    return (
        f"refits differ among themselves by more than the effect: {evidence}. Make the fit"
        " steadier, for example with more iterations or the mean of several models"
    )


def _why_none(refits: Refits, order: list[int]) -> str:
    if not order:
        return "no other user has a row of it to take out, so the model has it from elsewhere"
    after = refits.without(order)
    rank = place(after.shown(after.rank, after.score))
    evidence = f"without all {len(order):,} other users who chose it, it is {rank}"
    if refits.gap(order) < 0:
        return _too_noisy(f"{evidence}, which chance could give")
    return f"{evidence}, so the model has it from elsewhere"


def _pruned(refits: Refits, users: list[int]) -> list[int]:
    """Put back each user who is not needed, the least likely first, while the budget lasts."""
    with suppress(OutOfBudget):
        for user in users[::-1]:
            if (rest := [other for other in users if other != user]) and refits.works(rest):
                users = rest
    return users
