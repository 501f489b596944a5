"""Find the users, verify them by a real refit, and put that into words."""

import math
import time
from dataclasses import replace

from whyrec.causes import Setup
from whyrec.core import Edit, Edits
from whyrec.questions.teaching._answer import TaughtBy
from whyrec.questions.teaching._by_effects import search_by_effects
from whyrec.questions.teaching._by_refits import Refits, search_by_refits
from whyrec.questions.teaching._in_common import in_common, ring_behind
from whyrec.questions.teaching._training import Found, Teaching
from whyrec.ranking import Model, Pair
from whyrec.runtime import progress
from whyrec.search import unexplained
from whyrec.wording import listed, place, plural, shortened, standing

# With more users than this, no one of them matters much.
_MANY = 20
_MOST_NAMED = 10


def taught_by(setup: Setup, teaching: Teaching, pair: Pair, budget: int) -> TaughtBy:
    """`budget` is the most refits."""
    start = time.perf_counter()
    result = TaughtBy(**vars(unexplained(setup, "taught_by", pair, None)))
    with progress(None, "Refitting", "refits", budget) as bar:
        refits = Refits(teaching, pair, budget, bar)
        users, reason = _search(refits, result)
        if users and not refits.works(users):
            users, reason = [], "the users that were found do not decide it in a real refit"
        result = _verified(result, refits, users) if users else replace(result, reason=reason)
    outcome = _outcome(result, teaching) if users else f"No users were found: {reason}."
    return replace(
        result,
        calls=refits.count,
        seconds=time.perf_counter() - start,
        sentence=outcome,
        _standing=standing(result, setup.items.title_of),
    )


def _search(refits: Refits, result: TaughtBy) -> Found:
    teaching, pair = refits.teaching, refits.pair
    if not result.recommended:
        fix = f"Ask about an item of their top {result.top_k}"
        return Found([], f"only a recommendation was taught. {fix}")
    if not (math.isfinite(pair.margin) or teaching.model.stages):
        return Found([], f"too few other items are listed for it to leave the top {result.top_k}")
    if teaching.exact:
        return search_by_effects(teaching, teaching.exact, pair)
    return search_by_refits(refits)


def _verified(result: TaughtBy, refits: Refits, users: list[int]) -> TaughtBy:
    model, after = refits.teaching.model, refits.without(users)
    ids, others = _ids(model, users), list[tuple[str, ...]]()
    sentences, ring = in_common(refits.teaching, refits.pair, users)
    if not ring and (ring := ring_behind(refits.teaching, refits.pair)):
        # The asker's own rows are never taken out.
        rest = [user for user in ring if model.histories.all_user_ids[user] != result.user_id]
        without = refits.without(rest)
        rank = place(without.shown(without.rank, without.score))
        others += [_ids(model, rest)] if refits.works(rest) else []
        sentences.append(
            f"Besides, {len(rest):,} accounts that chose it look like a ring acting together."
            f" Fitted again without them alone, it is {rank}."
        )
    proof = "irreducible" if refits.is_irreducible(users) else None
    return replace(
        result,
        found=True,
        verified=True,
        size=len(ids),
        causes=ids,
        edits=_edits(ids),
        alternatives=tuple(map(_edits, others)),
        alternative_causes=tuple(others),
        score_after=float(model.to_probability(after.score)),
        rank_after=after.shown(after.rank, after.score),
        proof="smallest" if len(ids) == 1 else proof,
        broadly_held=len(ids) > _MANY and not ring,
        asides=tuple(sentences),
        ring=_ids(model, ring),
    )


def _ids(model: Model, users: list[int]) -> tuple[str, ...]:
    return tuple(model.histories.all_user_ids[user] for user in users)


def _edits(user_ids: tuple[str, ...]) -> Edits:
    return tuple(Edit("user", "interactions", user_id, None) for user_id in user_ids)


def _outcome(result: TaughtBy, teaching: Teaching) -> str:
    rows = "rows" if teaching.old_rows is None else "new rows"
    users, then = plural(result.size, "other user"), f"it is {place(result.rank_after)}"
    if result.broadly_held:
        return (
            f"The link is broadly held: the fewest found are {users}. Fitted again without their"
            f" {rows}, {then}."
        )
    names = listed(shortened(list(result.causes), _MOST_NAMED))
    return (
        f"The model learnt that from {users}: {names}. Fitted again without their {rows}, {then}."
    )
