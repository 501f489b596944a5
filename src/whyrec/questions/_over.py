"""`why(over=)`: why one item ranks above another, or why not.

That is `why` for a list of just those two, with K = 1. The ranks are then put back among the
real candidates.
"""

from dataclasses import replace

from whyrec.causes import Kinds, Setup, worded
from whyrec.core import Explanation, WhyrecError, listing_edits
from whyrec.questions._why import Inquiry, MethodMaker, explain_why
from whyrec.questions._why_answer import Why
from whyrec.ranking import ListRule, Pair, ask
from whyrec.search import unexplained
from whyrec.wording import Note, answer_lines, capitalised, item_name, place

_SHARED = "Both items have at least part of that, so it is not how they differ."


def explain_over(setup: Setup, pair: Pair, other: Pair, method: MethodMaker) -> Why:
    """Both pairs are of one user and rule."""
    if pair.item == other.item:
        raise WhyrecError("over is the item itself. Name another item to compare it with.")
    ids, real = setup.items.ids, Inquiry(setup, pair, method).as_why([], None)
    own, theirs = (item_name(ids[p.item], setup.items.own_title(p.item)) for p in (pair, other))
    ranks = [one.shown(one.rank, one.score) for one in (pair, other)]
    if None in ranks:
        # With no order to explain, the question is why one of them is missing.
        missing = explain_why(setup, pair if ranks[0] is None else other, method)
        first = f"{capitalised(own)} is {place(ranks[0])}, and {theirs} is {place(ranks[1])}."
        lines = [first, *missing._lines[ranks[0] is None :]]
        return replace(missing if ranks[0] is None else real, over=ids[other.item], _lines=lines)
    rule = ListRule([ids[pair.item], ids[other.item]], 1, pair.ranking.rule.seed)
    duel = rule.rank(setup.model, pair.user)
    inquiry = Inquiry(setup, duel.pair(pair.item), method)
    inquiry.search()
    rival = Inquiry(setup, duel.pair(other.item), method).listing_alone()
    rival = _apart_from(pair.item, setup, duel.pair(other.item), rival, method)
    traits = _apart_from(other.item, setup, inquiry.pair, inquiry.reasons["traits"], method)
    inquiry.reasons["traits"] = traits
    results = {
        id(one): _among_all(setup, pair, other, one) for one in inquiry.reasons.values() if one
    }
    reasons = {name: one and results[id(one)] for name, one in inquiry.reasons.items()}
    rival = rival and _among_all(setup, other, pair, rival)

    side, whom = "above" if inquiry.plain.recommended else "below", pair.user.id or "this visitor"
    first = (
        f"{capitalised(own)} ({place(ranks[0])}) is {side} {theirs} ({place(ranks[1])}) for {whom}."
    )
    plain = replace(unexplained(setup, "why", pair, None), _standing=first)
    tie = ["They tie, and ties fall in a seeded order."] * bool(pair.is_level(other.score))
    notes = [Note(text, "always") for kind in inquiry.kinds for text in kind.not_tried()]
    if rival and rival.verified:
        shared = f" {_SHARED}" * _is_shared(pair.item, setup, other, rival)
        notes.insert(0, Note(f"As for {theirs}: {rival.sentence}{shared}", "always"))
    elif inquiry.main is None and not tie:
        notes.insert(0, Note("No change that was tried turns their order round.", "always"))
    if inquiry.main == "traits" and traits and _is_shared(other.item, setup, pair, traits):
        notes.insert(0, Note(_SHARED, "always"))
    notes += [Note(plain.stand_in, "always")] if plain.stand_in else []
    return replace(
        real,
        main=inquiry.main or ("traits" if rival and rival.verified else None),
        reasons=reasons,
        notes=[*tie, *(note.text for note in notes)],
        over=ids[other.item],
        other_traits=rival,
        _lines=answer_lines(plain, tie, reasons, inquiry.main, notes),
    )


def _apart_from(
    rival: int, setup: Setup, pair: Pair, result: Explanation | None, method: MethodMaker
) -> Explanation | None:
    """A trait that both items have can decide their order, but a difference is a better reason."""
    if not (result and _is_shared(rival, setup, pair, result)):
        return result
    other = Inquiry(setup.beside(rival), pair, method).listing_alone()
    if not (other and other.verified):
        return result
    # A smaller set with a shared trait may work too.
    is_unproven = other.proof == "smallest" and other.size > 1
    return replace(other, proof="irreducible") if is_unproven else other


def _is_shared(rival: int, setup: Setup, pair: Pair, result: Explanation) -> bool:
    """Whether it is a verified reason in the listing alone, and the rival has some of it too."""
    if not (result.verified and listing_edits(result.edits) == result.edits):
        return False
    own, apart = (one.traits(pair.item) for one in (setup, setup.beside(rival)))
    return len(apart.among(result.edits)) < len(own.among(result.edits))


def _among_all(setup: Setup, pair: Pair, other: Pair, result: Explanation) -> Explanation:
    """The same edits, with the ranks that are served."""
    after = None
    if result.found:
        request = Kinds(setup, pair).request(result.edits)
        after = next(ask(setup.model, [request], plainly=True)).rank
    result = replace(
        result,
        candidates=pair.ranking.rule.label,
        candidate_count=pair.ranking.count,
        top_k=pair.goal.top_k,
        rank_before=pair.rank,
        rank_after=after,
        over=setup.items.ids[other.item],
        # These were measured between the two items alone.
        sufficient=(),
        influences=(),
        other_values=(),
        nearest=(),
        nearest_rank=None,
        _is_above=result.recommended,
    )
    return worded(result, setup.items, pair.user)
