"""Two ways in which a true edit is still no reason: it splits a name, or leaves its word behind."""

from collections import Counter

from whyrec.core import Edits
from whyrec.data import Items, Word


def readability(items: Items, item: int, edits: Edits) -> dict[str, bool]:
    """A name is any term of several words: a brand, a fixed phrase or a measure."""
    spans = [(e.field, e.start or 0, e.end or 0) for e in edits if e.kind in ("remove", "replace")]
    if not items.text_fields:
        return {}
    words = items.words(item)
    gone = {word for word in words if any(_lies_in(word, span) for span in spans)}
    places = [place for term in items.terms_of(item) for place in term.occurrences] if gone else []
    touched = [place for place in places if any(_lies_in(word, place) for word in gone)]
    left = Counter(word.spelling for word in words if word not in gone)
    return {
        "splits_name_rate": any(w not in gone and _lies_in(w, p) for p in touched for w in words),
        "leaves_occurrence_rate": any(word.spelling in left for word in gone),
    }


def _lies_in(word: Word, span: tuple[str, int, int]) -> bool:
    field, start, end = span
    return word.field == field and start <= word.start < end
