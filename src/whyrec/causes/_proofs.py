"""What the real scores that a search asked for prove about its answer."""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from whyrec.causes._kinds import Permits
from whyrec.causes.history._bounds import rounding_of, with_at_most
from whyrec.causes.listing._traits import ItemTraits
from whyrec.core import Edit, Edits, Trait, as_finite, edits_of
from whyrec.ranking import Outcome
from whyrec.search import Case


def proof_of(
    case: Case, permits: Permits, edits: Edits, outcome: Outcome, drift: float
) -> str | None:
    """`edits` are verified. "Smallest" is among the edits to the same half of the request."""
    allowed, history = permits.listing, permits.history
    if permits.traits:
        return _proof_of_traits(case, permits.traits, edits, drift)
    if len(edits) == 1:
        return "smallest"
    gaps, smaller = case._evidence.gaps, range(1, len(edits))
    # A set that crosses the margin by less than the tolerance might work, so it proves nothing.
    clear = case.goal.tolerance + drift

    def all_fail(pool: Sequence[Edit], sizes: Iterable[int]) -> bool:
        return all(
            math.comb(len(pool), size) < 50_000
            and all(
                gaps.get(frozenset(subset), -math.inf) >= clear
                for subset in combinations(pool, size)
                if allowed.fits(subset)
            )
            for size in sizes
        )

    kinds = {edit.kind == "history" for edit in edits}
    removals: Sequence[Edit] = []
    if kinds == {True}:
        removals = history.removals
        # An addition to the history is allowed too, but only a why-not looks for one.
        only_removes = case.goal.kind == "leave" and all(edit.before for edit in edits)
        if only_removes and (
            all_fail(removals, smaller) or _is_at_bound(case, removals, edits, outcome)
        ):
            return "smallest"
    elif kinds == {False}:
        removals, offers = allowed.removals(allowed.removable), case._evidence.offers
        # A number can take values that were never tried.
        if not allowed.ranges and offers.keys() >= set(allowed.replaceable.tolist()):
            new_words = [edit for offer in offers.values() for edit, _ in offer]
            if all_fail(
                [*removals, *allowed.other_edits(), *allowed.insertions, *new_words], smaller
            ):
                return "smallest"
    if not all_fail(edits, [len(edits) - 1]):
        return None
    return "fewest_removals" if removals and all_fail(removals, smaller) else "irreducible"


def _proof_of_traits(case: Case, traits: ItemTraits, edits: Edits, drift: float) -> str | None:
    gaps, clear, own = case._evidence.gaps, case.goal.tolerance + drift, traits.among(edits)

    def all_fail(pool: Sequence[Trait], sizes: Sequence[int]) -> bool:
        if sum(math.comb(len(pool), size) for size in sizes) > len(gaps):
            return False
        sets = (edits_of(s) for size in sizes for s in combinations(pool, size) if traits.fit(s))
        return all(gaps.get(frozenset(one), -math.inf) >= clear for one in sets)

    if all_fail(traits.open, range(1, len(own))):
        return "smallest"
    return "irreducible" if all_fail(own, [len(own) - 1]) else None


def _is_at_bound(case: Case, removals: Sequence[Edit], edits: Edits, outcome: Outcome) -> bool:
    """Whether single effects rule out a smaller set, for a recommender that says they add up."""
    left_out, scores, at = case._evidence.left_out, case._pair.ranking.scores, case.rank - 1
    if left_out is None or outcome.scores is None or not case.is_additive:
        return False
    table = left_out.table
    # The declaration is not taken on trust: the answer's own scores must bear it out.
    rows = table[[removals.index(edit) for edit in edits]]
    summed = as_finite(scores) + (as_finite(rows) - as_finite(scores)).sum(0)
    errors = np.abs(summed - as_finite(outcome.scores))
    limit = (len(edits) + 1) * rounding_of(scores, at, case._pair.goal)
    if (errors > limit + 1e-6 * np.abs(summed)).any():
        return False
    return with_at_most(len(edits) - 1, scores, table, at, case._pair.goal).impossible
