"""The items' columns, each in the form of its kind."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError, suggest
from whyrec.data._settings import ColumnSettings, Kind
from whyrec.data.cells._cells import cell_text
from whyrec.data.cells._kinds import TEXT_COLUMNS, infer_kind
from whyrec.data.cells._labels import label_separator, split_labels
from whyrec.data.cells._numbers import distinct_numbers
from whyrec.data.cells._table import Column, Table, texts_of

_FLAGS = {"true": "yes", "false": "no", "yes": "yes", "no": "no"}

Value = TypeVar("Value")


@dataclass
class RawItems:
    """The wanted items, uncleaned. `kinds` maps each feature column to its kind.

    `separators` has what stood between the labels of each column of that kind.
    """

    table: pd.DataFrame
    kinds: dict[str, str]
    optional: list[str] = field(default_factory=list)
    separators: dict[str, str] = field(default_factory=dict)


class SchemaRow(NamedTuple):
    """A column as people read about it. `kind` is an item column's kind, or else its role."""

    table: str
    column: str
    name: str
    kind: str
    example: str
    reason: str


def example_of(column: Column) -> str:
    stated = column.cells.dropna().iloc[:1000].to_frame()
    values = Table(stated, "")[stated.columns[0]].stated(1)
    first = values[0] if values else ""
    text = " ".join((str(first) if isinstance(first, list) else cell_text(first))[:200].split())
    text = "".join(filter(str.isprintable, text))
    return text if len(text) <= 28 else text[:27] + "…"


class ItemColumns:
    """A table's columns by our names, with what `columns` says of each."""

    def __init__(self, table: Table, columns: ColumnSettings) -> None:
        self.table, self._columns = table, columns
        self.headers: dict[str, str] = {}
        for header in table.headers:
            if (other := self.headers.setdefault(columns.our_name(header), header)) != header:
                raise WhyrecError(
                    f"{table.name}: '{other}' and '{header}' name one column. Rename one."
                )
        self.asked = self._by_our_name(columns.kinds)
        self.marks = self._by_our_name(columns.label_separators)

    def refuse_unknown_kinds(self) -> None:
        columns = self._columns
        for name, kind in self.asked.items():
            # A schema lists what it passes over, and a later export need not hold those columns.
            if name not in self.headers and not (columns.is_written and kind == "ignore"):
                hint = suggest(name, self.headers)
                raise WhyrecError(f"columns.kinds: no item column '{name}'. {hint}")

    def __getitem__(self, name: str) -> Column:
        return self.table[self.headers[name]]

    def _by_our_name(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """A setting for each column may be given under your header or under our name."""
        ours, names = {key: self._columns.our_name(key) for key in values}, self.headers
        return {k if ours[k] not in names and k in names else ours[k]: values[k] for k in ours}

    def kind(self, name: str) -> tuple[Kind, str]:
        """With the reason for it."""
        if name in self.asked:
            return self.asked[name], "you set its kind"
        if name in TEXT_COLUMNS:
            return "text", "what people see" if name == "title" else "prose, by its header"
        sample, is_whole = self[name].sample()
        kind, reason = infer_kind(self.headers[name], sample)
        return kind, reason + " in a sample" * (not is_whole and "distinct" in reason)

    def typed(self, name: str, kind: str) -> pd.Series:
        column = self[name]
        if kind == "number":
            return pd.Series(self._numbers(name))
        if kind in ("text", "ignore"):
            texts = texts_of(column.cells).reset_index(drop=True)
            return texts if kind == "text" else texts.where(texts != "", None)
        if kind == "labels":
            mark = self.marks.setdefault(name, label_separator(column.values))
            labels = ["|".join(split_labels(value, mark)) for value in column.values]
        else:
            labels = [_FLAGS.get(text.lower(), text) for text in column.texts.tolist()]
        return pd.Series(column.spread(label or None for label in labels), dtype=object)

    def _numbers(self, name: str) -> np.ndarray:
        column, decimal = self[name], self._columns.decimal
        numbers, is_wrong = distinct_numbers(column, decimal)
        if is_wrong.any():
            check = f"check columns.decimal (now {decimal}), " if decimal else ""
            raise WhyrecError(
                f"{column.place(is_wrong.argmax())}: {name} holds numbers, but here it is"
                f" {column.texts[is_wrong.argmax()][:40]!r}. Fix it, {check}or set"
                f" columns.kinds.{name}=category."
            )
        return numbers[column.codes]
