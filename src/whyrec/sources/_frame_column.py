"""A column of a caller's frame. Work in Python is done once a distinct value, not once a row."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whyrec.sources._cells import Cell, cell_text

# The kind of a longer column is inferred from about this many cells, and a quarter as many values.
SAMPLED_CELLS = 20_000


class FrameColumn:
    def __init__(self, column: pd.Series) -> None:
        self._column = column

    @cached_property
    def _factors(self) -> tuple[np.ndarray, pd.Series]:
        """Each row's number among the distinct values, and the first row with each."""
        column = self._column
        keys = column if column.dtype.kind != "O" or holds_strings(column) else _keys(column)
        codes = pd.factorize(keys, use_na_sentinel=False)[0]
        return codes, column[~pd.Series(codes).duplicated().to_numpy()]

    @cached_property
    def values(self) -> list[Any]:
        """The distinct values."""
        return plain_cells(self._factors[1])

    @property
    def cells(self) -> list[Cell]:
        """The distinct values, each after the place where it first stands."""
        rows = self._factors[1].index
        return [(f"items, row {n}", value) for n, value in zip(rows, self.values, strict=True)]

    def spread(self, converted: Sequence[Any]) -> pd.Series:
        """A whole column from a result for each of `values`."""
        return pd.Series(np.fromiter(converted, object)[self._factors[0]], dtype=object)

    def head(self) -> list[Any]:
        return plain_cells(self._column.dropna().iloc[:1000])

    def sample(self) -> tuple[list[Any], bool]:
        """Cells to infer a kind from, and whether they hold every value.

        Values are sampled with their repeats. Sampled rows would make any large group look unique.
        """
        if len(self._column) <= SAMPLED_CELLS:
            return plain_cells(self._column), True
        codes, firsts = self._factors
        step = -(-4 * len(firsts) // SAMPLED_CELLS)
        counts = np.bincount(codes)[::step]
        repeats = np.ceil(counts * min(1, SAMPLED_CELLS / counts.sum())).astype(int).tolist()
        values = zip(plain_cells(firsts.iloc[::step]), repeats, strict=True)
        return [value for value, count in values for _ in range(count)], step == 1

    def texts(self) -> pd.Series:
        if holds_strings(self._column):
            return self._column.fillna("")
        return pd.Series(list(map(cell_text, plain_cells(self._column))), dtype=object)

    def plain_numbers(self) -> pd.Series | None:
        """The column as floats, if its dtype leaves nothing to be parsed."""
        dtype = self._column.dtype
        if dtype.kind not in "iuf":
            return None
        if dtype.kind == "f" and dtype.itemsize < 8:
            return self.spread(self.values).astype(float)
        return pd.Series(self._column.to_numpy(float, na_value=np.nan))


def holds_strings(column: pd.Series) -> bool:
    """Whether every cell is a string or missing, in a column that could hold any other string."""
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    return not is_category and pd.api.types.infer_dtype(column) == "string"


def _keys(column: pd.Series) -> np.ndarray:
    """Lists can't be hashed, and 1 equals True, so other cells are compared as they are written."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy()
    cells = column.tolist()
    return np.fromiter(
        (repr(c.tolist() if isinstance(c, np.ndarray) else c) for c in cells), object
    )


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
