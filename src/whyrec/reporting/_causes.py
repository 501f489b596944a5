"""Which words and attributes most often carry recommendations."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd

from whyrec.core import WORD_KINDS, Edit, feature

_COLUMNS = {"method": "str", "item_id": "str", "kind": "str", "feature": "str", "pairs": "int64"}


def count_causes(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Verified explanations that name each feature, by item. A null `item_id` is all items."""
    rows = []
    for table in tables:
        counts: Counter[tuple[str, str | None, str, str]] = Counter()
        for row in table[table.verified & (table.rank_before <= table.top_k)].itertuples():
            edits = [Edit(**edit) for edit in row.edits]
            named = {
                (
                    "word" if e.kind in WORD_KINDS else e.kind,
                    c if e.kind == "history" else feature(e),
                )
                for e, c in zip(edits, row.causes, strict=True)
            }
            counts.update(
                (row.method, i, *cause) for cause in sorted(named) for i in (None, row.item_id)
            )
        rows += [(*key, count) for key, count in counts.most_common()]
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
