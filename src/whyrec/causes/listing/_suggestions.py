"""What an item could gain: words that a seller might truly add, and what its rivals have."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from whyrec.causes._setup import Context
from whyrec.causes.listing._allowed import AllowedEdits
from whyrec.core import Edit, spelling
from whyrec.data import labels_in
from whyrec.text import Key, Terms
from whyrec.wording import cause_of

_SIMILAR_ITEMS, _LEAST_USES, _MOST_WORDS = 12, 2, 10


def words_to_add(context: Context, allowed: AllowedEdits, item: int) -> list[Edit]:
    """The seller's own words or, if they gave none, everyday words that similar items use."""
    if context.constraints.insert_words or not context.items.text_fields:
        return allowed.insertions
    return allowed.inserting(words_of_similar_items(context, item)[:_MOST_WORDS])


def words_of_similar_items(context: Context, item: int) -> list[str]:
    """The everyday words that it lacks and that several similar items use, the commonest first."""
    items = context.items
    own = {part for term in items.terms_of(item) for part in term.key}
    uses: Counter[Key] = Counter()
    written: dict[Key, str] = {}
    field = items.text_fields[0]
    for other in items.similar.nearest(item, _SIMILAR_ITEMS):
        for term in items.terms.of({field: items.listing(other)[field]}):
            is_word = len(term.key) == 1 and not term.is_measure and term.text.isalpha()
            if (
                is_word
                and term.key[0] not in own
                and context.rules.allows_new_word(term.text, True)
            ):
                uses[term.key] += 1
                written.setdefault(term.key, spelling(term.text))
    return [written[key] for key, count in uses.most_common() if count >= _LEAST_USES]


def lacked_traits(
    context: Context, item: int, rivals: Sequence[int]
) -> list[tuple[str, int, Edit]]:
    """The rivals' commonest traits that the item lacks, with a count and the edit that gives it.

    These describe the rivals, names and all, so no constraint applies.
    """
    items, listing = context.items, context.items.listing(item)
    own = {part for term in items.terms_of(item) for part in term.key}
    uses: Counter[object] = Counter()
    found: dict[object, tuple[str, Edit]] = {}
    for rival in rivals:
        theirs: dict[object, tuple[str, Edit]] = {}
        # A brand that is a category is named once, as that.
        brand = items.listing(rival)["brand"] if "brand" in items.tabular.fields else None
        for term in items.terms_of(rival):
            if not own.issuperset(term.key) and term.key != Terms.key_of(str(brand or "")):
                field = items.text_fields[0]
                end = len(listing[field])
                theirs[term.key] = (
                    f'"{term.text}"',
                    Edit("insert", field, None, term.text, end, end),
                )
        for name, value in items.listing(rival).items():
            kind = items.tabular.fields[name].kind if name in items.tabular.fields else None
            for edit in _giving(kind, name, listing[name], value):
                theirs[edit] = (
                    cause_of(replace(edit, before=edit.after, after=edit.before), {}),
                    edit,
                )
        uses.update(theirs.keys())
        found = theirs | found
    return [(found[key][0], count, found[key][1]) for key, count in uses.most_common(_MOST_WORDS)]


def _giving(kind: str | None, field: str, own: str | None, theirs: str | None) -> list[Edit]:
    if kind == "labels":
        return [
            Edit("label", field, None, one)
            for one in labels_in(theirs)
            if one not in labels_in(own)
        ]
    if theirs in (None, own) or kind not in ("category", "hours"):
        return []
    return [Edit("hours" if kind == "hours" else "category", field, own, theirs)]
