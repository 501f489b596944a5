"""What a stored run knows of the lines that its tables leave out."""

from dataclasses import dataclass

import pyarrow.compute as pc
from pyarrow.dataset import Dataset

from whyrec.wording import listed


@dataclass(frozen=True)
class EventLog:
    """A row for each line of the interactions, as `Ledger` wrote it."""

    rows: Dataset

    def user_ids(self) -> list[str]:
        return self.rows.to_table(["user_id"])["user_id"].unique().drop_null().to_pylist()

    def dropped(self, column: str, value: str) -> str | None:
        """The lines of that user or item that were dropped, by reason, if any were."""
        reasons = self.rows.to_table(["dropped"], pc.field(column) == value)["dropped"]
        counts = reasons.to_pandas().value_counts()
        named = [f"{reason} ({count:,})" for reason, count in counts.items()]
        return listed(named) if named else None
