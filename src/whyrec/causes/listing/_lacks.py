"""For an item outside the top K: what its rivals have, and which word would lift it."""

from collections.abc import Callable, Sequence

from whyrec.causes._influences import CauseInfluence, Influences
from whyrec.causes._setup import Setup
from whyrec.causes.listing._suggestions import lacked_traits, words_to_add
from whyrec.core import Cause
from whyrec.ranking import Pair
from whyrec.wording import listed, place

_NAMED = 3


def what_it_lacks(
    setup: Setup, pair: Pair, measure: Callable[[Sequence[Cause]], list[CauseInfluence]]
) -> list[str]:
    """`measure` gives where the item stands after each cause's edits."""
    top_k, strongest = pair.goal.top_k, Influences(setup.model, pair).strongest
    lacked = lacked_traits(setup, pair.item, pair.ranking.leaders[:top_k].tolist())
    counts = {cause: count for cause, count, _ in lacked}
    # A trait of the rivals says something only if it would lift this item too.
    lifting = [
        one
        for one in strongest(measure([Cause(cause, (edit,)) for cause, _, edit in lacked]))
        if one.depth < pair.rank and (counts[one.cause] > 1 or one.depth <= top_k)
    ]
    notes = []
    if shared := sorted(lifting, key=lambda one: -counts[one.cause])[:_NAMED]:
        named = [f"{one.cause} ({counts[one.cause]} of the top {top_k})" for one in shared]
        notes.append(f"Items above it have what it lacks: {listed(named)}.")
    edits = words_to_add(setup, setup.allowed(pair.item, True), pair.item)
    words = strongest(measure([Cause(edit.after or "", (edit,)) for edit in edits]))
    are_own = bool(setup.constraints.insert_words)
    # A word of whyrec's own finding must halve the distance to be worth a mention.
    if words and words[0].depth <= (pair.rank - 1 if are_own else (pair.rank + top_k) // 2):
        source = "from your list" if are_own else "that similar items use"
        notes.append(
            f'If it is true of the item, adding "{words[0].cause}", a word {source}, would make it'
            f" {place(words[0].rank)}."
        )
    return notes
