"""An `EventTable` as a Parquet table, and back."""

import json
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.dataset import Dataset

from whyrec.data._event_table import FACTS, EventTable

# Before each of the file's own headers, which may be the same as one of ours.
_THEIRS = "file."
_OURS = ("user_id", "item_id", "date", *FACTS)


def events_to_store(events: EventTable, is_choice: np.ndarray) -> pa.Table:
    """`is_choice` marks the rows that the splits hold."""
    ours = events.rows[[name for name in _OURS if name in events.rows]].assign(choice=is_choice)
    both = pd.concat([ours, events.columns.add_prefix(_THEIRS)], axis=1)
    about = {"roles": events.roles, "scale": events.scale, "are_reviews": events.are_reviews}
    table = pa.Table.from_pandas(both, preserve_index=False)
    return table.replace_schema_metadata({"whyrec": json.dumps(about)})


class StoredEvents(EventTable):
    """It reads our columns when a sentence needs them, and the file's when a recommender does."""

    def __init__(self, stored: Dataset, only_choices: bool = False) -> None:
        self._stored, self._wanted = stored, pc.field("choice") if only_choices else None
        about, names = json.loads(stored.schema.metadata[b"whyrec"]), stored.schema.names
        self._ours = [name for name in names if name in _OURS]
        headers = [name.removeprefix(_THEIRS) for name in names if name.startswith(_THEIRS)]
        scale = about["scale"] and tuple(about["scale"])
        self._describe(self._ours, headers, about["roles"], scale, about["are_reviews"])

    @classmethod
    def if_any(cls, stored: Dataset) -> "StoredEvents | None":
        """Formats 1 and 2 stored no events, and an empty table stands in for them."""
        return cls(stored) if stored.schema.names else None

    def choices(self) -> "StoredEvents":
        """Only the events that the splits hold: a user's first choice of each item."""
        return StoredEvents(self._stored, only_choices=True)

    def _read(self, names: list[str]) -> pd.DataFrame:
        return self._stored.to_table(names, self._wanted).to_pandas()

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self._read(self._ours)

    @cached_property
    def columns(self) -> pd.DataFrame:
        frame = self._read([_THEIRS + header for header in self.headers])
        return with_plain_text(frame.set_axis(self.headers, axis=1))


def with_plain_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Text is stored as a categorical, which could take no value that it lacks."""
    return frame.astype(dict.fromkeys(frame.select_dtypes("category").columns, object))
