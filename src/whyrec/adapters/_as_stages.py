"""A library's pipeline as `Stages`, held to the library's own lists as any adapter is."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from whyrec.adapters._adapter import Adapter
from whyrec.adapters._ids import UNKNOWN, id_header
from whyrec.core import Query
from whyrec.data import EventTable
from whyrec.ranking import Stages


class Staged(Adapter):
    """A subclass gives `stages` in place of `score`."""

    _header: Any = None

    def stages(self) -> dict[str, Callable[[Query, pd.DataFrame], pd.DataFrame]]:
        raise NotImplementedError

    def header_of(self, rows: pd.DataFrame) -> Any:
        """A lone column of any name holds the ids, and still does once stages have added others."""
        if self._header not in rows:
            self._header = id_header(rows, self.item_column)
        return self._header

    def numbers_in(self, query: Query, rows: pd.DataFrame) -> np.ndarray:
        """The model's number for each row, or `UNKNOWN`."""
        ids = rows[self.header_of(rows)].tolist()
        numbers = self.items.numbers(ids)
        self._require_same_ids([query], ids, bool((numbers != UNKNOWN).any()))
        return numbers

    def rows_of(
        self, numbers: np.ndarray, columns: dict[Any, Any], given: pd.DataFrame
    ) -> pd.DataFrame:
        """Those items with the library's `columns`, for a stage that was `given` rows."""
        ids = [self.items.own[number] for number in numbers.tolist()]
        return pd.DataFrame({**columns, self.header_of(given): ids})

    def why_different(self, query: Query) -> str:
        return (
            f"{super().why_different(query)} A stage that looks at the whole list also needs every"
            " item of the model in items."
        )


class AsStages(Stages):
    """The stages of an adapter. They read an item's id, and nothing else of its row."""

    reads_listing = False

    def __init__(self, adapter: Staged) -> None:
        super().__init__(**adapter.stages())
        self._adapter, self.__name__ = adapter, adapter.__name__
        self.reads_history, self.stand_in = adapter.reads_history, adapter.stand_in
        self.why_no_history = getattr(adapter, "why_no_history", None)
        self.time_column = adapter.time_column
        # Threads take turns at the library's model, whichever run they call it through.
        self.__self__ = getattr(adapter, "__self__", adapter)

    def for_run(self, events: pd.DataFrame, top_k: int) -> tuple[Self, np.ndarray]:
        adapter, is_read = self._adapter.for_run(events, top_k)
        return type(self)(adapter), is_read

    def reading(self, table: EventTable) -> Self:
        return type(self)(self._adapter.reading(table))

    def own_lists(
        self, queries: Sequence[Query], items: pd.DataFrame, length: int
    ) -> list[pd.Series | None]:
        return self._adapter.own_lists(queries, items, length)

    def why_different(self, query: Query) -> str:
        return self._adapter.why_different(query)

    def caveat(self, query: Query) -> str | None:
        return self._adapter.caveat(query)
