"""Which traits, words and history items most often carry recommendations."""

from collections import Counter
from collections.abc import Iterable, Mapping

import pandas as pd

from whyrec.core import WORD_KINDS, Edit, spelling
from whyrec.wording import cause_of

_COLUMNS = {"method": "str", "item_id": "str", "kind": "str", "feature": "str", "pairs": "int64"}


def count_causes(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Verified explanations that name each cause, by item. A null `item_id` is all items."""
    rows = []
    for table in tables:
        counts: Counter[tuple[str, str | None, str, str]] = Counter()
        for row in table[
            table.verified & (table.rank_before <= table.top_k).fillna(False)
        ].itertuples():
            edits = (Edit(**edit) for edit in row.edits)
            kinds = {cause_of(e, {}): e.kind for e in edits if e.kind not in WORD_KINDS}
            named = {_named(cause, kinds) for cause in row.causes}
            counts.update(
                (row.method, i, *cause) for cause in sorted(named) for i in (None, row.item_id)
            )
        rows += [(*key, count) for key, count in counts.most_common()]
    causes = pd.DataFrame(rows, columns=list(_COLUMNS))
    # pandas 2 turns a null into "None".
    return causes.astype(_COLUMNS).where(causes.notna())


def _named(cause: str, kinds: Mapping[str, str]) -> tuple[str, str]:
    """A cause's kind, and the form in which it is counted. A value keeps its field."""
    if "history" in kinds.values():
        return "history", cause
    return (kinds[cause], cause) if cause in kinds else ("word", spelling(cause))
