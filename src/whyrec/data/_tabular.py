"""Categories, labels, hours and numbers as the tail of an item's vector."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data._hours import WEEK_HOURS, open_hours
from whyrec.data.cells._label_cells import labels_in

# Field to value; None is "not stated".
Listing = dict[str, Any]

_FLAG = ("no", "yes")
# Each value is a column of every item's vector, and an edit to try on every item.
MAX_VALUES = 1000


@dataclass(frozen=True)
class TabularField:
    """`values` are the legal values or labels, or a day's usual hours. The rest is a number's."""

    name: str
    kind: str
    start: int
    values: tuple[str, ...] = ()
    mean: float = 0.0
    spread: float = 1.0
    low: float = 0.0
    high: float = 0.0
    whole: bool = False

    def column(self, value: str) -> int:
        """A value's column within the field. Rare values share the last."""
        return self._columns.get(value, len(self.values))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {value: n for n, value in enumerate(self.values)}


@dataclass
class TabularLayout:
    fields: dict[str, TabularField]
    centre: np.ndarray
    scale: np.ndarray

    @property
    def width(self) -> int:
        return len(self.centre)

    @classmethod
    def fit(
        cls, table: pd.DataFrame, kinds: Mapping[str, str], min_count: int, min_scale: float
    ) -> "TabularLayout":
        """No divisor is under `min_scale`.

        Values rarer than `min_count` share a column, as do those past the `MAX_VALUES` commonest.
        """
        plain = cls.unscaled(table, kinds, min_count)
        rows = np.stack([plain.encode(one) for one in listings_of(table, list(plain.fields))])
        scale = np.maximum(rows.std(0), min_scale).astype(np.float32)
        return cls(plain.fields, rows.mean(0), scale)

    @classmethod
    def unscaled(
        cls, table: pd.DataFrame, kinds: Mapping[str, str], min_count: int = 1
    ) -> "TabularLayout":
        """The fields and their values, which is all that editing needs."""
        width = WEEK_HOURS if "hours" in kinds.values() else 0
        fields = {}
        for name, kind in kinds.items():
            stated = table[name].dropna()
            if kind == "number" and len(stated):
                fields[name] = _number_field(name, width, stated)
                width += 1
                continue
            counts = _label_counts(stated) if kind == "labels" else stated.value_counts()
            counts = counts.sort_index().sort_values(ascending=False, kind="stable")
            counts = counts.iloc[:MAX_VALUES]
            if kind == "hours":
                fields[name] = TabularField(name, kind, 0, tuple(counts.index[:3]))
            elif kind in ("category", "labels") and len(stated):
                is_flag = kind == "category" and set(counts.index) <= set(_FLAG)
                values = _FLAG if is_flag else tuple(sorted(counts.index[counts >= min_count]))
                fields[name] = TabularField(name, kind, width, values)
                width += 1 if values == _FLAG and is_flag else len(values) + 1
        return cls(fields, np.zeros(width, np.float32), np.ones(width, np.float32))

    @classmethod
    def of_aspects(cls, aspects: list[str]) -> "TabularLayout":
        fields = {name: TabularField(name, "aspect", i) for i, name in enumerate(aspects)}
        return cls(fields, np.zeros(len(fields), np.float32), np.ones(len(fields), np.float32))

    def encode(self, listing: Mapping[str, Any]) -> np.ndarray:
        """A field that is None or absent is not stated: zeros, which for a number is its mean."""
        row = np.zeros(self.width, np.float32)
        for name, value in listing.items():
            if value is None or (field := self.fields.get(name)) is None:
                continue
            if field.kind == "hours":
                row[open_hours(name, value)] = 1
            elif field.kind == "labels":
                row[[field.start + field.column(label) for label in labels_in(value)]] = 1
            elif field.kind != "category":
                row[field.start] = (value - field.mean) / field.spread
            elif field.values == _FLAG:
                row[field.start] = {"no": -1, "yes": 1}.get(value, 0)
            else:
                row[field.start + field.column(value)] = 1
        return (row - self.centre) / self.scale

    def columns(self, name: str) -> slice:
        """Where a field lies. The days of the week share their columns."""
        field = self.fields[name]
        starts = [other.start for other in self.fields.values() if other.start > field.start]
        return slice(field.start, min(starts, default=self.width))

    def to_json(self) -> dict[str, Any]:
        fields = [asdict(field) for field in self.fields.values()]
        return {"fields": fields, "centre": self.centre.tolist(), "scale": self.scale.tolist()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "TabularLayout":
        fields = [TabularField(**f | {"values": tuple(f["values"])}) for f in stored["fields"]]
        centre, scale = (np.array(stored[name], np.float32) for name in ("centre", "scale"))
        return cls({field.name: field for field in fields}, centre, scale)


def _label_counts(cells: pd.Series) -> pd.Series:
    counts: Counter[str] = Counter()
    for cell, count in cells.value_counts().items():
        for label in labels_in(cell):
            counts[label] += count
    return pd.Series(counts, dtype=int)


def _number_field(name: str, start: int, stated: pd.Series) -> TabularField:
    return TabularField(
        name,
        "number",
        start,
        mean=float(stated.mean()),
        spread=float(stated.std(ddof=0)) or 1.0,
        low=float(stated.min()),
        high=float(stated.max()),
        whole=bool((stated % 1 == 0).all()),
    )


def listings_of(table: pd.DataFrame, fields: list[str]) -> list[Listing]:
    cells = table[fields].astype(object).where(table[fields].notna(), None)
    return [dict(zip(fields, row, strict=True)) for row in cells.to_numpy()]
