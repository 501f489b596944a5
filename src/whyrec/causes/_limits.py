"""The sizes past which a search is refused, since its work would grow with their square."""

from whyrec.causes._setup import Context
from whyrec.ranking import Pair

# Each history item is left out once, in a query that holds all the others.
HISTORY_ITEMS = 5000
# Each of those queries keeps a score for every candidate.
HISTORY_SCORES = 200_000_000
# Each word is a thing to try, and each try scores the whole text.
ITEM_WORDS = 20_000
# Each try encodes its whole sentence again.
SENTENCE_WORDS = 1000
# A greedy search weighs every word again for each edit that it adds.
GREEDY_EDITS = 500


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


def listing_too_long(context: Context, item: int) -> str | None:
    words, longest = context.items.word_counts(item)
    if words > ITEM_WORDS:
        return f"the item has {words:,} words, past the limit of {ITEM_WORDS:,}. Shorten its text"
    if longest > SENTENCE_WORDS and context.model.vectors is not None:
        return (
            f"the item has a sentence of {longest:,} words, past the limit of {SENTENCE_WORDS:,}."
            " Part it with full stops or line breaks"
        )
    return None
