"""The edits that `improve` may advise: they keep what the item is, and leave whole sentences."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from whyrec.causes import AllowedEdits, Setup, words_of_similar_items
from whyrec.core import Edit, spelling
from whyrec.data import labels_in
from whyrec.text import MATERIALS, MODIFIERS, STYLES, content_words, sentence_spans

# A field with one of these words in its name says what an item is, or who made it.
_IDENTITY = re.compile(
    r"(?:\b|_)(?:categor(?:y|ies)|(?:type|kind|genre|department|material|fabric|colou?r|size|maker"
    r"|manufacturer|author|artist|publisher)s?)(?:\b|_)",
    re.IGNORECASE,
)
# A buyer needs a sentence that has a figure, a limit, a warning, or a part of the deal.
_NEEDED = re.compile(
    r"\d|n['’]t\b|\b(?:one|two|three|four|five|six|ten|twelve|no[tn]?|never|only|separately"
    r"|requir\w+|warn\w+|caution|hazard|contains?|includ\w+|batter(?:y|ies)|warranty|guarantee\w*"
    r"|returns?)\b",
    re.IGNORECASE,
)
# Shortly before one of these, a word names a version of the item, as in "Deluxe Edition".
_VERSIONS = frozenset(["edition", "version", "series", "collection", "size"])
_USE = re.compile(r"(?<= )for (?:the |your )?[^\W\d_]+(?: [^\W\d_]+)?$", re.IGNORECASE)


class Advisable:
    """Only listed words leave the title, so its head noun, its material and its names stay."""

    def __init__(self, setup: Setup, item: int) -> None:
        self._setup, self._item = setup, item
        self._allowed: AllowedEdits = setup.allowed(item, True)
        self._listing, self._terms = self._allowed.listing, setup.items.terms_of(item)
        fields = setup.items.text_fields
        self._field = next((f for f in ("title", "name", *fields) if f in fields), "")
        self._title: str = self._listing[self._field] if self._field else ""
        if self._field not in ("title", "name"):
            # Without a title, the first sentence is taken to say what the item is.
            self._title = self._title[: next(iter(sentence_spans(self._title)), (0, 0))[1]]
        self._title_words = set(content_words(self._title))

    def removals(self) -> list[Edit]:
        removable = set(self._allowed.removable.tolist())
        edits = [*self._modifiers(), *self._stated_use(), *self._sentences()]
        covered = (self._allowed.covered(edit) for edit in edits)
        return [
            e for e, own in zip(edits, covered, strict=True) if own and removable.issuperset(own)
        ]

    def _removal(self, field: str, start: int, end: int) -> Edit:
        return Edit("remove", field, self._listing[field][start:end], None, start, end)

    def _modifiers(self) -> Iterator[Edit]:
        """A word of style, praise or size that stands once, before another term."""
        starts = {a for term in self._terms for f, a, _ in term.occurrences if f == self._field}
        for term in self._terms:
            (field, start, end), *others = term.occurrences
            if others or field != self._field or spelling(term.text) not in MODIFIERS:
                continue
            is_before_term = end + 1 in starts and self._title[end : end + 1] == " "
            if is_before_term and not (term.is_name or self._may_be_in_a_name(start, end)):
                yield self._removal(field, start, end)

    def _may_be_in_a_name(self, start: int, end: int) -> bool:
        """As in "Square Shooters", "My Large Busy Box" and "Classic TV Series"."""
        before, after = self._title[:start].split(), content_words(self._title[end:])
        if not _VERSIONS.isdisjoint(after[:2]):
            return True
        if not before:
            return self._title[0].isupper()
        return before[-1].isalpha() and not content_words(before[-1])

    def _stated_use(self) -> Iterator[Edit]:
        """A title's last words, such as "for the Patio", if they name nothing."""
        use = _USE.search(self._title)
        if not use or len(content_words(self._title[: use.start()])) < 2:
            return
        for term in self._terms:
            for field, start, end in term.occurrences:
                is_kept = term.is_name or start < use.start() or not MATERIALS.isdisjoint(term.key)
                if field == self._field and end > use.start() and is_kept:
                    return
        if self._title[use.start() - 2].isalnum():
            yield self._removal(self._field, *use.span())

    def _sentences(self) -> Iterator[Edit]:
        """Whole sentences and bullets that name no material, no brand and nothing of the title."""
        brand = content_words(str(self._listing.get("brand") or ""))
        kept = MATERIALS | self._title_words | set(brand)
        for field in self._setup.items.text_fields:
            text = self._listing[field]
            for start, end in sentence_spans(text):
                sentence = text[start:end]
                is_title = field == self._field and start < len(self._title)
                # An abbreviation's full stop cuts a sentence in two, and the rest has no capital.
                is_whole = sentence[0].isupper() and re.match(r"$|\n| ?[A-Z]", text[end : end + 2])
                is_needed = _NEEDED.search(sentence) or not kept.isdisjoint(content_words(sentence))
                if is_whole and not is_title and not is_needed:
                    yield self._removal(field, start, end)

    def additions(self) -> list[Edit]:
        """The seller's own words or, for a title that has none, a style that similar items use."""
        if self._setup.constraints.insert_words or not self._field:
            return self._allowed.insertions
        if not STYLES.isdisjoint(self._title_words):
            return []
        styles = [w for w in words_of_similar_items(self._setup, self._item) if w in STYLES]
        # In brackets at the end, a word can neither split a name nor be read as the head noun.
        return [
            replace(edit, after=f"({(edit.after or '').capitalize()})")
            for edit in self._allowed.inserting(styles)
            if (edit.field, edit.start) == (self._field, len(self._title))
        ]

    def value_changes(self) -> list[Edit]:
        return [edit for edit in self._allowed.other_edits() if not self._changes_identity(edit)]

    def _changes_identity(self, edit: Edit) -> bool:
        constraints = self._setup.constraints
        if edit.kind not in ("category", "label") or edit.field in constraints.allowed_values:
            return False
        if edit.field.lower() == "brand":
            return not constraints.allow_names
        stated = [*labels_in(edit.before), *labels_in(edit.after)]
        words = {word for value in stated for word in content_words(value)}
        is_in_title = any(
            (own := content_words(value)) and self._title_words.issuperset(own)
            for value in labels_in(edit.before)
        )
        return bool(_IDENTITY.search(edit.field)) or is_in_title or not MATERIALS.isdisjoint(words)

    def fit(self, edits: Sequence[Edit]) -> bool:
        """Whether the edits may stand together. Two styles could contradict each other."""
        words = [n for edit in edits if edit.kind == "remove" for n in self._allowed.covered(edit)]
        added = sum(edit.kind == "insert" for edit in edits)
        are_few = added < 2 or bool(self._setup.constraints.insert_words)
        return are_few and len(set(words)) == len(words) and self._allowed.fits(edits)
