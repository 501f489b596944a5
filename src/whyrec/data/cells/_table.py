"""The cells of a file or a frame. Work in Python is done once a distinct value, not once a row."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from whyrec.core import WhyrecError
from whyrec.data._settings import header_key
from whyrec.data.cells._cells import BLANKS, cell_text
from whyrec.data.cells._reading import Reading

# The kind of a longer column is inferred from about this many cells, and a quarter as many values.
SAMPLED_CELLS = 20_000


class Table:
    """`place` says where the row with some label of the index stands. A frame has no `reading`."""

    def __init__(
        self,
        cells: pd.DataFrame,
        name: str,
        place: Callable[[int], str] | None = None,
        reading: Reading | None = None,
        separator: str | None = None,
    ) -> None:
        self.cells, self.name, self.reading, self.separator = cells, name, reading, separator
        self.place = place or (lambda row: f"{name}, row {row}")
        self.headers: list[str] = list(cells.columns)
        self.is_broken = np.zeros(len(cells), bool)
        self._columns: dict[str, Column] = {}

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, header: str) -> "Column":
        if header not in self._columns:
            self._columns[header] = Column(self.cells[header], self)
        return self._columns[header]

    def find(self, name: str) -> str | None:
        """The header that `name` names, in any case and with any spacing."""
        if name in self.headers:
            return name
        alike = [header for header in self.headers if header_key(header) == header_key(name)]
        if len(alike) > 1:
            raise WhyrecError(f"{self.name}: '{name}' is both {' and '.join(alike)}. Rename one.")
        return next(iter(alike), None)

    def with_cells(self, cells: pd.DataFrame) -> "Table":
        """Other cells from the same rows, which keep their labels and so their places."""
        return Table(cells, self.name, self.place, self.reading, self.separator)

    def warn(self, topic: str, warning: str) -> None:
        if self.reading:
            self.reading.tally.warnings[f"{topic} of {self.reading.table}"] = warning


class Column:
    """Row r holds the distinct value number `codes[r]`. Those are numbered as they first come."""

    def __init__(self, cells: pd.Series, table: Table) -> None:
        self.cells, self.table, self.header = cells, table, str(cells.name)

    @cached_property
    def codes(self) -> np.ndarray:
        return pd.factorize(_keys(self.cells), use_na_sentinel=False)[0].astype(np.int32)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes)

    @cached_property
    def distinct(self) -> pd.Series:
        """The first row with each value."""
        highest = np.maximum.accumulate(self.codes)
        firsts = self.cells.iloc[np.searchsorted(highest, np.arange(len(self.counts)))]
        if isinstance(firsts.dtype, pd.CategoricalDtype) and holds_strings(firsts.dtype.categories):
            return firsts.astype(firsts.dtype.categories.dtype)
        return firsts

    @cached_property
    def values(self) -> list[Any]:
        return plain_cells(self.distinct)

    @cached_property
    def texts(self) -> pd.Series:
        """Each distinct value as it would be written. A missing one is empty."""
        texts = texts_of(self.distinct).reset_index(drop=True)
        # Those strings lack some of the others' methods.
        return texts.astype("str") if isinstance(texts.dtype, pd.ArrowDtype) else texts

    @cached_property
    def is_blank(self) -> np.ndarray:
        """For each distinct value, whether it says nothing, as `n/a` does."""
        if self.cells.dtype.kind in "iufM":
            return self.distinct.isna().to_numpy()
        return self.texts.str.strip().str.lower().isin(BLANKS).to_numpy()

    @cached_property
    def is_mixed(self) -> bool:
        """Whether a cell may hold any Python value, such as a list."""
        return self.distinct.dtype == object and not holds_strings(self.distinct)

    def place(self, value: Any) -> str:
        """Where the distinct value of that number first stands."""
        return self.table.place(self.distinct.index[value])

    def stated(self, limit: int = 200) -> list[Any]:
        """The first distinct values that are not blank."""
        return plain_cells(self.distinct[~self.is_blank].iloc[:limit])

    def spread(self, converted: Iterable[Any]) -> np.ndarray:
        """A whole column from a result for each distinct value."""
        return np.fromiter(converted, object)[self.codes]

    def categorical(self, labels: Iterable[str | None]) -> pd.Categorical:
        """Likewise from a string for each. An empty one is missing."""
        codes, names = pd.factorize(np.array([label or None for label in labels], object))
        return pd.Categorical.from_codes(codes[self.codes], pd.Index(names, dtype=object))

    def sample(self) -> tuple[list[Any], bool]:
        """Cells to infer a kind from, and whether they hold every value.

        Values are sampled with their repeats. Sampled rows would make any large group look unique.
        """
        if len(self.cells) <= SAMPLED_CELLS:
            return plain_cells(self.cells), True
        step = -(-4 * len(self.counts) // SAMPLED_CELLS)
        counts = self.counts[::step]
        repeats = np.ceil(counts * min(1, SAMPLED_CELLS / counts.sum())).astype(int).tolist()
        values = zip(plain_cells(self.distinct.iloc[::step]), repeats, strict=True)
        return [value for value, count in values for _ in range(count)], step == 1

    def refuse(self, is_wrong: np.ndarray, why: Callable[[str], str], fix: str = "Fix it") -> None:
        """The rows with those distinct values are broken. `why` says so of the first one's text."""
        if not is_wrong.any():
            return
        table, first = self.table, is_wrong.argmax()
        fault = why(self.texts[first][:40])
        if table.reading is None:
            raise WhyrecError(f"{self.place(first)}: {fault}. {fix}.")
        rows = is_wrong[self.codes] & ~table.is_broken
        table.reading.refuse(lambda: self.place(first), fault, fix, int(rows.sum()))
        table.is_broken |= rows


def holds_strings(cells: pd.Series | pd.Index) -> bool:
    """Whether every cell is a string or missing, in a column that could hold any other string."""
    is_category = isinstance(cells.dtype, pd.CategoricalDtype)
    return not is_category and pd.api.types.infer_dtype(cells) == "string"


def texts_of(cells: pd.Series) -> pd.Series:
    if holds_strings(cells):
        return cells.where(cells.notna(), "")
    if cells.dtype.kind in "iu" and not isinstance(cells.dtype, pd.SparseDtype):
        return pa.array(cells).cast(pa.large_string()).fill_null("").to_pandas()
    return pd.Series(list(map(cell_text, plain_cells(cells))), dtype=object)


def plain_cells(column: pd.Series) -> list[Any]:
    """Python's own values, with None for a missing one and a list for any sequence."""
    cells = column.astype(object).where(column.notna(), None).tolist()
    kind = getattr(column.dtype, "numpy_dtype", column.dtype)
    if kind in (np.float16, np.float32):
        # 9.99 should not become 9.989999771118164.
        return [None if cell is None else float(str(kind.type(cell))) for cell in cells]
    return [
        list(cell) if isinstance(cell, tuple | np.ndarray) else cell
        for cell in (c.item() if isinstance(c, np.number | np.bool_) else c for c in cells)
    ]


def _keys(cells: pd.Series) -> pd.Series | np.ndarray:
    """Lists can't be hashed, and 1 equals True, so mixed cells are compared as they are written."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.cat.codes
    alike = ("string", "integer", "floating", "datetime", "empty")
    if cells.dtype.kind != "O" or pd.api.types.infer_dtype(cells) in alike:
        return cells
    written = (repr(c.tolist() if isinstance(c, np.ndarray) else c) for c in cells.tolist())
    return np.fromiter(written, object)
