"""What became of each line of the interactions."""

import numpy as np
import pandas as pd
import pyarrow as pa

from whyrec.data import Tally


class Ledger:
    """Every row is kept until it is dropped, and has the first reason that applied to it."""

    def __init__(self, rows: pd.DataFrame, tally: Tally) -> None:
        self._rows, self._tally = rows, tally
        self._reasons: list[str] = []
        self._outcomes = np.full(len(rows), -1, np.int16)

    @property
    def kept(self) -> np.ndarray:
        return self._outcomes < 0

    def drop(self, unwanted: pd.Series | np.ndarray, reason: str) -> int:
        """Gives how many rows that drops."""
        newly = np.asarray(unwanted) & self.kept
        if count := int(newly.sum()):
            if reason not in self._reasons:
                self._reasons.append(reason)
            self._outcomes[newly] = self._reasons.index(reason)
            self._tally.drop("interactions", reason, count)
        return count

    def event_log(self, served: np.ndarray) -> pa.Table:
        """Every row with why it was dropped, if it was, and whether a user's own model gets it."""
        dropped = pd.Categorical.from_codes(self._outcomes, pd.Index(self._reasons, dtype=object))
        return pa.table(
            {
                "user_id": strings(self._rows.user_id.array),
                "item_id": strings(self._rows.item_id.array),
                "timestamp": pa.array(self._rows.timestamp),
                "dropped": strings(dropped),
                "served": served,
            }
        )


def strings(cells: pd.Categorical) -> pa.Array:
    names = pa.array(cells.categories.tolist(), pa.string())
    return names.take(pa.array(cells.codes, mask=cells.codes < 0))
