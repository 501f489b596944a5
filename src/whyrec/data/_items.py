"""The catalogue: each item's id, title and listing."""

from collections.abc import Callable, Collection, Iterator, Mapping
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whyrec import text
from whyrec.core import WhyrecError, id_text, known_id, spelling, suggest
from whyrec.data._tabular import Listing, TabularLayout
from whyrec.data.cells._label_cells import label_cell
from whyrec.wording import LONGEST_TITLE, short_title

# Among more, looking for a similar id would hold up the error.
_MOST_IDS_COMPARED = 20_000

_CHARACTERS_LEARNT = 3_000_000
_ROWS_A_BLOCK = 512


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
        self._typical: dict[str, Any] = {}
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
            for start, end in text.word_spans(listing[field])
        ]

    def word_counts(self, item: int) -> tuple[int, int]:
        """The number of its content words, and that of its longest sentence."""
        listing = self.listing(item)
        counts = [
            count
            for field in self.text_fields
            for _, count in text.sentence_lengths(listing[field])
        ]
        return sum(counts), max(counts, default=0)

    @cached_property
    def terms(self) -> "text.Terms":
        """The catalogue's names and phrases, learnt from an even sample if it is large."""
        characters = sum(int(self.table[field].str.len().sum()) for field in self.text_fields)
        step = 1 + characters // _CHARACTERS_LEARNT
        rows = self.table[self.text_fields][::step].to_numpy().ravel()
        brands = self.table["brand"].dropna().unique() if "brand" in self.table else ()
        return text.Terms(rows, map(str, brands))

    @cached_property
    def similar(self) -> "text.SimilarTexts":
        """By the first text field, which is usually the title."""
        return text.SimilarTexts(self.table[self.text_fields[0]])

    def terms_of(self, item: int) -> list["text.Term"]:
        if not self.text_fields:
            return []
        return _terms_in(self.terms, tuple((f, self.listing(item)[f]) for f in self.text_fields))

    def typical(self, field: str) -> Any:
        """A number's median, as a value that some item has, or a day's commonest hours."""
        if field not in self._typical:
            column = self.table[field]
            if self.tabular.fields[field].kind == "hours":
                self._typical[field] = column.fillna("").mode()[0] or None
            else:
                self._typical[field] = float(column.quantile(0.5, interpolation="lower"))
        return self._typical[field]

    def majority(self, field: str) -> str | None:
        """The value of a category that over half of the items have, if there is one."""
        if field not in self._typical:
            counts = self.table[field].value_counts()
            self._typical[field] = next(iter(counts.index[2 * counts > len(self.ids)]), None)
        return self._typical[field]

    def label(self, item: int) -> str:
        return self.title(item) or self.ids[item]

    def title(self, item: int) -> str:
        if item not in self._titles:
            shown = self._shown_titles
            listing = self.listing(item) if shown is None else {"title": shown.iloc[item]}
            self._titles[item] = short_title(listing)
        return self._titles[item]

    def title_of(self, item_id: str) -> str:
        return self.own_title(self.positions[item_id])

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

    def clean(self, raw: str) -> str:
        return raw if self.drop_mixed_words is None else text.clean_text(raw, self.drop_mixed_words)


@lru_cache(maxsize=1024)
def _terms_in(terms: "text.Terms", texts: tuple[tuple[str, str], ...]) -> list["text.Term"]:
    return terms.of(dict(texts))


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


class Labels(Mapping[str, str]):
    """Each item's label by its id. Only those that are asked for are worked out."""

    def __init__(self, items: Items) -> None:
        self._items = items

    def __getitem__(self, item_id: str) -> str:
        return self._items.label(self._items.positions[item_id])

    def __iter__(self) -> Iterator[str]:
        return iter(self._items.ids)

    def __len__(self) -> int:
        return len(self._items.ids)
