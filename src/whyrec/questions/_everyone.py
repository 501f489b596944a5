"""Whether an item is there for everyone."""

from contextlib import suppress
from dataclasses import replace

from whyrec.causes import Setup, with_random_histories
from whyrec.core import shuffled
from whyrec.ranking import Model, Pair, User
from whyrec.wording import place

_STRANGERS = 3


def for_everyone(setup: Setup, pair: Pair) -> str | None:
    """Who else gets the item, if that shows that it is there for everyone."""
    model, top_k = setup.model, pair.goal.top_k
    if not model.declares.reads_history:
        others = [user for user in _strangers(model, pair) if pair.item not in user.owned]
        whom = "other users"
    else:
        # Not every recommender can serve a visitor with no history.
        with suppress(Exception):
            rank = _sure_rank(model, pair, model.visitor(pair.user))
            return f"a visitor with no history gets it too, at {place(rank)}" if rank else None
        others = with_random_histories(setup, pair, _strangers(model, pair) or [pair.user])
        whom = "random histories"
    all_get_it = bool(others) and all(_sure_rank(model, pair, user) for user in others)
    return f"it is also in the top {top_k} for {whom}" if all_get_it else None


def _strangers(model: Model, pair: Pair) -> list[User]:
    others = (one for one in model.histories.all_user_ids[:50] if one != pair.user.id)
    chosen = shuffled(others, "strangers")[:_STRANGERS]
    return [replace(model.user(user_id), context=pair.user.context) for user_id in chosen]


def _sure_rank(model: Model, pair: Pair, user: User) -> int | None:
    """The item's rank for another user, if it is in their top K and not by a tie."""
    theirs = pair.ranking.for_user(model, user, pair.item).pair(pair.item)
    stay = replace(theirs.goal, kind="stay")
    return theirs.rank if stay.gap(theirs.score, theirs.margin) < 0 else None
