"""The histories past which a search is refused, since its work grows with their square."""

from whyrec.ranking import Pair

# Each history item is left out once, in a query that holds all the others.
HISTORY_ITEMS = 5000


# Each of those queries keeps a score for every candidate.
HISTORY_SCORES = 200_000_000


def history_too_long(pair: Pair) -> str | None:
    length, count = len(pair.user.items), pair.ranking.count
    if length > HISTORY_ITEMS:
        return (
            f"the history has {length:,} items, past the limit of {HISTORY_ITEMS:,}. Pass its"
            " newest ones as history="
        )
    if length * (events := len(pair.user.history)) > HISTORY_SCORES:
        return (
            f"leaving each of {length:,} history items out of {events:,} events passes the limit"
            f" of {HISTORY_SCORES:,} events. Pass the newest ones as history="
        )
    if length * count > HISTORY_SCORES:
        return (
            f"leaving each of {length:,} history items out of a list of {count:,} passes the limit"
            f" of {HISTORY_SCORES:,} scores. Give fewer candidates, or the newest items as history="
        )
    return None
