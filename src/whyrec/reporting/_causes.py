"""Which traits, words, history items, columns and stages most often carry recommendations."""

from collections import Counter
from collections.abc import Iterable, Sequence

import pandas as pd

from whyrec.core import LISTING_KINDS, WORD_KINDS, Edit, spelling
from whyrec.wording import cause_of

# Their causes are the names of columns and stages, and never a value.
_BY_NAME = ("profile", "context", "stage")
_COLUMNS = {"method": "str", "item_id": "str", "kind": "str", "feature": "str", "pairs": "int64"}


def count_causes(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Verified explanations that name each cause, by item. A null `item_id` is all items."""
    rows = []
    for table in tables:
        counts: Counter[tuple[str, str | None, str, str]] = Counter()
        for row in table[
            table.verified & (table.rank_before <= table.top_k).fillna(False)
        ].itertuples():
            edits = [Edit(**edit) for edit in row.edits]
            named = {_named(cause, edits) for cause in row.causes}
            counts.update(
                (row.method, i, *cause) for cause in sorted(named) for i in (None, row.item_id)
            )
        rows += [(*key, count) for key, count in counts.most_common()]
    causes = pd.DataFrame(rows, columns=list(_COLUMNS))
    # pandas 2 turns a null into "None".
    return causes.astype(_COLUMNS).where(causes.notna())


def _named(cause: str, edits: Sequence[Edit]) -> tuple[str, str]:
    """A cause's kind, and the form in which it is counted. A listing's value keeps its field."""
    others = [edit for edit in edits if edit.kind not in LISTING_KINDS]
    if column := next((e for e in others if e.field == cause and e.kind in _BY_NAME), None):
        return column.kind, cause
    values = {cause_of(e): e.kind for e in edits if e.kind not in WORD_KINDS and e not in others}
    if cause in values:
        return values[cause], cause
    kind = next((edit.kind for edit in others if edit.kind not in _BY_NAME), None)
    return (kind, cause) if kind else ("word", spelling(cause))


def leading_causes(causes: pd.DataFrame, most: int) -> pd.DataFrame:
    """The first method's commonest causes, with every column and stage, each under its kind."""
    is_named = causes.kind.isin(_BY_NAME)
    first = causes[~is_named]
    named = causes[is_named].drop_duplicates(["kind", "feature"])
    named = named.assign(feature=named.kind + ": " + named.feature)
    both = pd.concat([first[first.method.isin(first.method.head(1))], named])
    return both.sort_values("pairs", ascending=False, kind="stable").head(most)
