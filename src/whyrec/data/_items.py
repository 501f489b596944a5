"""Items as editable features, and the one function from those to an item's vector."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from whyrec.core import WhyrecError, id_text, known_id, spelling, suggest
from whyrec.data._label_cells import label_cell
from whyrec.data._tabular import Listing, TabularLayout
from whyrec.paper import EncodedText, sentences_of
from whyrec.runtime import Compute, Settings, progress
from whyrec.text import SimilarTexts, Term, Terms, clean_text, word_spans
from whyrec.wording import LONGEST_TITLE, short_title

# Among more, looking for a similar id would hold up the error.
_MOST_IDS_COMPARED = 20_000

_CHARACTERS_LEARNT = 3_000_000
_ROWS_A_BLOCK = 512


class FeatureSettings(Settings):
    text: bool = True
    tabular: bool = True
    brand: bool = False
    price: bool = False
    min_value_count: int = Field(5, ge=1)
    min_scale: float = Field(0.25, gt=0)


class Word(NamedTuple):
    field: str
    start: int
    end: int
    text: str

    @property
    def spelling(self) -> str:
        return spelling(self.text)


class Items:
    """Listings without vectors: all that an outside recommender needs.

    `drop_mixed_words` is None for text that whyrec did not clean, and so must not clean later.
    `read_only` holds the (item, field) of each cell that an edit could not give back in its type.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        text_fields: list[str],
        tabular: TabularLayout,
        drop_mixed_words: bool | None = None,
        read_only: Collection[tuple[int, str]] = (),
    ) -> None:
        # Cleaning is for the encoder. People are shown a title with its model numbers.
        self._shown_titles = table.get("shown_title")
        self.table = table.drop(columns="shown_title", errors="ignore")
        self.text_fields, self.tabular = text_fields, tabular
        self.drop_mixed_words, self.read_only = drop_mixed_words, read_only
        self.ids: list[str] = table.item_id.tolist()
        self.positions = dict(zip(self.ids, range(len(self.ids)), strict=True))
        self._fields = [name for name in self.table.columns if name != "item_id"]
        self._blocks: dict[int, np.ndarray] = {}
        self._titles: dict[int, str] = {}
        self.why_unknown: Callable[[str], str | None] = lambda item_id: None

    def position(self, item_id: Any) -> int:
        if (known := known_id(item_id, self.positions)) is None:
            why = self.why_unknown(id_text(item_id))
            why = why or f"it is not among the run's items.{self._id_hint(item_id)}"
            raise WhyrecError(f"Unknown item '{item_id}': {why}")
        return self.positions[known]

    def _id_hint(self, given: Any) -> str:
        """Answers show titles, so people ask by them too. Others mistype an id."""
        titles = self.table.get("title", pd.Series()).astype("string").str.casefold()
        named = np.flatnonzero((titles == str(given).casefold()).fillna(False))
        if len(named):
            return f" Give its id: {self.ids[named[0]]}."
        if len(self.ids) > _MOST_IDS_COMPARED or len(str(given)) > 100:
            return ""
        folded = {one.casefold(): one for one in self.ids}
        close = get_close_matches(str(given).casefold(), folded, n=1, cutoff=0.8)
        return f" Did you mean '{folded[close[0]]}'?" if close else ""

    @cached_property
    def cells(self) -> tuple[list[str], np.ndarray]:
        """The fields, and every item's value of each. None is not stated."""
        return self._fields, self._cells(slice(None))

    def _cells(self, rows: slice) -> np.ndarray:
        cells = self.table.iloc[rows][self._fields].astype(object).to_numpy(copy=True)
        cells[pd.isna(cells)] = None
        return cells

    def listing(self, item: int) -> Listing:
        # Rows become Python values only once one near them is asked about.
        block, row = divmod(item, _ROWS_A_BLOCK)
        if block not in self._blocks:
            self._blocks[block] = self._cells(slice(item - row, item - row + _ROWS_A_BLOCK))
        return dict(zip(self._fields, self._blocks[block][row], strict=True))

    def words(self, item: int) -> list[Word]:
        listing = self.listing(item)
        return [
            Word(field, start, end, listing[field][start:end])
            for field in self.text_fields
            for start, end in word_spans(listing[field])
        ]

    def word_counts(self, item: int) -> tuple[int, int]:
        """The number of its content words, and that of its longest sentence."""
        listing = self.listing(item)
        counts = [count for field in self.text_fields for _, count in _word_counts(listing[field])]
        return sum(counts), max(counts, default=0)

    @cached_property
    def terms(self) -> Terms:
        """The catalogue's names and phrases, learnt from an even sample if it is large."""
        characters = sum(int(self.table[field].str.len().sum()) for field in self.text_fields)
        step = 1 + characters // _CHARACTERS_LEARNT
        rows = self.table[self.text_fields][::step].to_numpy().ravel()
        brands = self.table["brand"].dropna().unique() if "brand" in self.table else ()
        return Terms(rows, map(str, brands))

    @cached_property
    def similar(self) -> SimilarTexts:
        """By the first text field, which is usually the title."""
        return SimilarTexts(self.table[self.text_fields[0]])

    def terms_of(self, item: int) -> list[Term]:
        if not self.text_fields:
            return []
        return _terms_in(self.terms, tuple((f, self.listing(item)[f]) for f in self.text_fields))

    def label(self, item: int) -> str:
        return self.title(item) or self.ids[item]

    def title(self, item: int) -> str:
        if item not in self._titles:
            shown = self._shown_titles
            listing = self.listing(item) if shown is None else {"title": shown.iloc[item]}
            self._titles[item] = short_title(listing)
        return self._titles[item]

    def titles(self, item_ids: Iterable[str]) -> dict[str, str]:
        return {item_id: self.own_title(self.positions[item_id]) for item_id in item_ids}

    def own_title(self, item: int) -> str:
        """The title, followed by the id if another item has the same one."""
        title = self.title(item)
        return f"{title} ({self.ids[item]})" if title and self._shares_title[item] else title

    def cause(self, item: int) -> str:
        """The item as the cause of a recommendation."""
        return self.own_title(item) or self.ids[item]

    @cached_property
    def _shares_title(self) -> np.ndarray:
        titles = self.table.get("title", self.table.get("name"))
        titles = (titles if self._shown_titles is None else self._shown_titles).astype("string")
        plain = titles.str.slice(0, LONGEST_TITLE - 1).str.replace(r"\s+", "", regex=True)
        return plain.str.lower().duplicated(keep=False).to_numpy()

    def clean(self, text: str) -> str:
        return text if self.drop_mixed_words is None else clean_text(text, self.drop_mixed_words)


@lru_cache(maxsize=1024)
def _terms_in(terms: Terms, texts: tuple[tuple[str, str], ...]) -> list[Term]:
    return terms.of(dict(texts))


def item_vector(
    tabular: TabularLayout, words: Sequence[np.ndarray], listing: Mapping[str, Any]
) -> np.ndarray:
    """Each text field's mean word vector (zeros when empty), then the other fields."""
    means = [field.sum(0) / max(len(field), 1) for field in words]
    return np.concatenate([*means, tabular.encode(listing)], dtype=np.float32)


@dataclass
class ItemVectors:
    """One experiment's choice of fields, and every item's vector."""

    text_fields: list[str]
    tabular: TabularLayout
    drop_mixed_words: bool
    vectors: np.ndarray

    @property
    def text_width(self) -> int:
        return max(0, self.vectors.shape[1] - self.tabular.width)


def build_vectors(
    table: pd.DataFrame, schema: dict[str, Any], encoded: EncodedText, settings: FeatureSettings
) -> ItemVectors:
    kinds = {
        name: kind
        for name, kind in schema["fields"].items()
        if (settings.text if kind == "text" else settings.tabular)
        and (name not in schema["optional"] or getattr(settings, name))
    }
    text_fields = [name for name, kind in kinds.items() if kind == "text"]
    others = {name: kind for name, kind in kinds.items() if kind != "text"}
    tabular = TabularLayout.fit(table, others, settings.min_value_count, settings.min_scale)
    if not encoded.about.get("is_read", True):
        none = np.zeros((len(table), 0), np.float32)
        return ItemVectors(text_fields, tabular, schema["drop_mixed_words"], none)
    items = Items(table, text_fields, tabular)
    with_vectors = [field for field in text_fields if field in encoded.fields]
    vectors = np.empty((len(table), len(with_vectors) * encoded.width + tabular.width), np.float32)
    for item in progress(range(len(table)), "Building item vectors", "items"):
        words = [encoded.vectors(item, field) for field in with_vectors]
        vectors[item] = item_vector(tabular, words, items.listing(item))
    return ItemVectors(text_fields, tabular, schema["drop_mixed_words"], vectors)


class EncodedItems(Items):
    """Items with their stored vectors, and the encoder that made them."""

    def __init__(
        self, table: pd.DataFrame, stored: ItemVectors, text: EncodedText | None, compute: Compute
    ) -> None:
        super().__init__(table, stored.text_fields, stored.tabular, stored.drop_mixed_words)
        self.stored, self.vectors, self.text_width = stored, stored.vectors, stored.text_width
        self.text, self.compute = text, compute
        self.encoder = text.encoder(compute) if text else None

    def columns(self, field: str) -> slice:
        width = self.text_width // len(self.text_fields)
        start = self.text_fields.index(field) * width
        return slice(start, start + width)

    @property
    def tabular_columns(self) -> slice:
        return slice(self.text_width, self.vectors.shape[1])

    def word_vectors(self, item: int) -> list[np.ndarray]:
        """For each text field, a row a word, in the order of `words`."""
        return [self.text.vectors(item, field) for field in self.text_fields] if self.text else []

    def encode_sentences(self, sentences: Sequence[str]) -> list[np.ndarray]:
        return self.encoder.vectors(sentences) if self.encoder else []

    def encode(self, listings: Sequence[tuple[int | None, Listing]]) -> np.ndarray:
        result = np.empty((len(listings), self.vectors.shape[1]), np.float32)
        for row, words in enumerate(self.encode_words(listings)):
            result[row] = item_vector(self.tabular, words, listings[row][1])
        return result

    def encode_words(
        self, listings: Sequence[tuple[int | None, Listing]]
    ) -> Iterator[list[np.ndarray]]:
        """Word vectors for cleaned listings. Only sentences that the given item lacks are new."""
        cut = cache(sentences_of)
        new: dict[str, None] = {}
        for item, listing in listings:
            for field in self.text_fields:
                old = set() if item is None else set(cut(self.listing(item)[field]))
                new |= dict.fromkeys(s for s in cut(listing[field]) if s not in old)
        fresh = dict(zip(new, self.encode_sentences(list(new)), strict=True))
        none = np.zeros((0, self.text.width if self.text else 0), np.float32)
        for item, listing in listings:
            words = [none for _ in self.text_fields] if item is None else self.word_vectors(item)
            for n, field in enumerate(self.text_fields):
                before = "" if item is None else self.listing(item)[field]
                if listing[field] != before:
                    stored = _by_sentence(before, words[n])
                    parts = (stored[s] if s in stored else fresh[s] for s in cut(listing[field]))
                    words[n] = np.concatenate([none, *parts])
            yield words


def _by_sentence(text: str, vectors: np.ndarray) -> dict[str, np.ndarray]:
    start = 0
    stored = {}
    for sentence, count in _word_counts(text):
        stored[sentence] = vectors[start : start + count]
        start += count
    return stored


@lru_cache(maxsize=1024)
def _word_counts(text: str) -> list[tuple[str, int]]:
    return [(sentence, len(word_spans(sentence))) for sentence in sentences_of(text)]


def checked_listing(items: Items, fields: Mapping[str, Any]) -> Listing:
    """A caller's own item, cleaned like any other. What it leaves out is not stated."""
    names = list(items.table.columns)
    listing: Listing = dict.fromkeys(items.text_fields, "")
    for name, value in fields.items():
        if name not in names:
            raise WhyrecError(f"Items have no field '{name}'. {suggest(name, names)}")
        field = items.tabular.fields.get(name)
        if isinstance(value, list | tuple | np.ndarray) and name != "item_id":
            is_labels = field and field.kind == "labels"
            value = label_cell(map(id_text, value)) if is_labels else "\n".join(map(str, value))
        if pd.isna(value):
            continue
        try:
            if name in items.text_fields:
                value = items.clean(str(value))
            elif field and field.kind == "number":
                value = float(value)
            elif field:
                value = ("no", "yes")[value] if isinstance(value, bool) else id_text(value)
        except ValueError as error:
            raise WhyrecError(f"The item's {name} cannot be used: {error}.") from None
        listing[name] = value
    return listing
