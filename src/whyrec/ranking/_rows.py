"""Item rows as the recommender knows them, edited or not."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import known_id
from whyrec.data import Items, labels_in, with_labels

# The item that a row is made from, or None for a new one, and the new value of some fields.
EditedItem = tuple[int | None, Mapping[str, Any]]

_SEQUENCES = list | tuple | np.ndarray
_DIGITS = re.compile(r"[+-]?[\d.,]*\d")


class ItemRows:
    """Rows of `frame`, whose row n is item n. `headers` has its name for each of our fields.

    `separators` has the mark between the labels of each field that holds several.

    An unedited cell is the frame's own. An edited one keeps its type, and its column its dtype.
    """

    def __init__(
        self,
        items: Items,
        frame: pd.DataFrame | None = None,
        headers: Mapping[str, Any] | None = None,
        separators: Mapping[str, str] | None = None,
    ) -> None:
        self._items, self._separators = items, separators or {}
        self._frame = items.table if frame is None else frame
        self._headers = headers or {name: name for name in items.table.columns}
        self._own_values: dict[str, dict[Any, Any]] = {}

    @cached_property
    def keys(self) -> np.ndarray:
        """Each item's id, in the frame's own type."""
        return np.fromiter(self._column("item_id").tolist(), object)

    def take(self, positions: Sequence[int] | np.ndarray) -> pd.DataFrame:
        return self._frame.take(positions).reset_index(drop=True)

    def whole(self) -> pd.DataFrame:
        rows = own_copy(self._frame)
        rows.index = pd.RangeIndex(len(rows))
        return rows

    def header(self, field: str) -> Any:
        return self._headers.get(field)

    def whole_with(self, item: int, changes: Mapping[str, Any]) -> pd.DataFrame:
        """Every row, with one item edited."""
        rows = self.whole()
        for field, value in changes.items():
            header = self._headers[field]
            rows[header] = _with_cells(rows[header], {item: self._cell(item, field, value)})
        return rows

    def under_id_of(self, item: int, others: Sequence[int]) -> pd.DataFrame:
        """The rows of `others`, each with the id of `item`."""
        rows, header = self.take(others), self._headers["item_id"]
        rows[header] = self.take([item] * len(others))[header]
        return rows

    def edited(self, edited: Sequence[EditedItem]) -> pd.DataFrame:
        rows = self.take([item or 0 for item, _ in edited])
        new_cells: dict[Any, dict[int, Any]] = {}
        for row, (item, changes) in enumerate(edited):
            cells = dict.fromkeys(self._frame.columns) if item is None else {}
            cells |= {self._headers[f]: self._cell(item, f, value) for f, value in changes.items()}
            for header, cell in cells.items():
                new_cells.setdefault(header, {})[row] = cell
        for header, by_row in new_cells.items():
            rows[header] = _with_cells(rows[header], by_row)
        return rows

    def _column(self, field: str) -> pd.Series:
        return self._columns[self._headers[field]]

    @cached_property
    def _columns(self) -> dict[Any, pd.Series]:
        return dict(self._frame.items())

    def _cell(self, item: int | None, field: str, value: Any) -> Any:
        """One of our values, as the frame would hold it."""
        items = self._items
        if field == "item_id":
            known = known_id(value, items.positions)
            return value if known is None else self.keys[items.positions[known]]
        if self._frame is items.table:
            return value
        kind = items.tabular.fields[field].kind if field in items.tabular.fields else None
        if kind in ("category", "hours") and (item is None or items.listing(item)[field] != value):
            return self._own_value(field, value)
        column = self._column(field)
        old = None if item is None else column.iloc[item]
        if field in items.text_fields:
            if item is not None and not value and _is_missing(old):
                return old
            return _text_like(self._example(field) if _is_missing(old) else old, value)
        if kind is None:
            return value
        if kind == "number":
            return _number_like(self._example(field) if _is_missing(old) else old, value)
        if item is not None and items.listing(item)[field] == value:
            return old
        like = self._example(field) if _is_missing(old) else old
        return with_labels(like, labels_in(value), self._separators.get(field, "|"), column)

    def _example(self, field: str) -> Any:
        """The column's first stated cell, whose type a cell takes if it had none."""
        return next((cell for cell in self._column(field) if not _is_missing(cell)), "")

    def _own_value(self, field: str, value: str | None) -> Any:
        """A category's value, as the first item that has it holds it."""
        if field not in self._own_values:
            firsts = self._items.table[field].reset_index(drop=True).drop_duplicates()
            values = firsts.astype(object).where(firsts.notna(), None)
            cells = self._column(field).array.take(firsts.index)
            self._own_values[field] = {one: cells[n] for n, one in enumerate(values)}
        known = self._own_values[field]
        return known[value] if value in known else _flag_like(self._example(field), value)


def own_copy(frame: pd.DataFrame) -> pd.DataFrame:
    """A frame that a recommender may change. From pandas 3 on, a write copies what it touches."""
    return frame.copy(deep=pd.__version__.startswith("2."))


def holds_text(cell: Any) -> bool:
    """Whether an edit to the cell's words can be given back in the cell's own type."""
    if isinstance(cell, _SEQUENCES):
        return all(isinstance(part, str) for part in cell)
    return isinstance(cell, str) or _is_missing(cell)


def _is_missing(cell: Any) -> bool:
    return pd.api.types.is_scalar(cell) and bool(pd.isna(cell))


def _text_like(old: Any, text: str) -> Any:
    if not isinstance(old, _SEQUENCES):
        return type(old)(text) if isinstance(old, np.str_) else text
    # The parts were joined by line breaks, which no edit adds or removes.
    lines = text.split("\n") if text or len(old) else []
    ends = np.cumsum([str(part).count("\n") + 1 for part in old])
    if len(ends) and ends[-1] == len(lines):
        lines = ["\n".join(lines[a:b]) for a, b in zip([0, *ends], ends, strict=False)]
    if isinstance(old, np.ndarray):
        return np.array(lines, object if old.dtype == object else str)
    return type(old)(lines)


def _number_like(old: Any, value: float) -> Any:
    if isinstance(old, str):
        # Text that `columns.kinds` calls a number keeps its currency sign and decimal comma.
        digits = f"{value:.15g}"
        digits = digits.replace(".", ",") if re.search(r",\d\d?\D*$", old) else digits
        return _DIGITS.sub(digits, old, count=1) if _DIGITS.search(old) else digits
    if isinstance(old, Decimal):
        exact = Decimal(f"{value:.15g}")
        return exact.quantize(old) if exact == exact.quantize(old) else exact
    if isinstance(old, int | np.integer):
        limits = np.iinfo(type(old) if isinstance(old, np.integer) else np.int64)
        return (
            type(old)(value) if value.is_integer() and limits.min <= value <= limits.max else value
        )
    return type(old)(value) if isinstance(old, np.floating) else value


def _flag_like(example: Any, value: str | None) -> Any:
    """A value that no item has. A column of True alone can still be switched to False."""
    if value not in ("yes", "no"):
        return value
    if isinstance(example, bool | np.bool_):
        return type(example)(value == "yes")
    word = str(value == "yes") if str(example).lower() in ("true", "false") else str(value)
    cases = {True: word.upper(), False: word.title() if str(example).istitle() else word.lower()}
    return cases[str(example).isupper()]


def _with_cells(column: pd.Series, new: Mapping[int, Any]) -> pd.Series:
    dtype, cells = column.dtype, column.astype(object).to_numpy(copy=True)
    for row, cell in new.items():
        cells[row] = cell
    if isinstance(dtype, pd.CategoricalDtype):
        # New categories go last, so that the others keep their codes.
        stated = (cell for cell in new.values() if not _is_missing(cell))
        added = [cell for cell in dict.fromkeys(stated) if cell not in dtype.categories]
        dtype = column.cat.add_categories(added).dtype if added else dtype
    elif dtype.kind in "iub":
        # These dtypes would round a fraction, and NumPy's would fill in a missing cell.
        whole = int | np.integer | np.bool_
        can_miss = not isinstance(dtype, np.dtype)
        if not all(isinstance(c, whole) or (can_miss and _is_missing(c)) for c in new.values()):
            return pd.Series(cells.tolist())
    try:
        return pd.Series(cells, dtype=dtype)
    except (TypeError, ValueError):
        # The dtype has no room for a value that the caller asked for, such as a new id.
        return pd.Series(cells)
