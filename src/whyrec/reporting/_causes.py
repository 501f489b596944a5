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
            named = _named(row.causes, [Edit(**edit) for edit in row.edits])
            counts.update(
                (row.method, i, *cause) for cause in sorted(named) for i in (None, row.item_id)
            )
        rows += [(*key, count) for key, count in counts.most_common()]
    causes = pd.DataFrame(rows, columns=list(_COLUMNS))
    # pandas 2 turns a null into "None".
    return causes.astype(_COLUMNS).where(causes.notna())


def _named(causes: Iterable[str], edits: Sequence[Edit]) -> set[tuple[str, str]]:
    """Each cause's kind, and the form in which it is counted. A listing's value keeps its field."""
    kinds = {
        edit.field if edit.kind in _BY_NAME else cause_of(edit): edit.kind
        for edit in edits
        if edit.kind in (*_BY_NAME, *LISTING_KINDS) and edit.kind not in WORD_KINDS
    }
    # What is left are words, or else the causes of a kind such as the history.
    rest = next((e.kind for e in edits if e.kind not in (*_BY_NAME, *LISTING_KINDS)), None)
    named = ((kinds.get(cause, rest), cause) for cause in causes)
    return {(kind, cause) if kind else ("word", spelling(cause)) for kind, cause in named}


def leading_causes(causes: pd.DataFrame, most: int) -> pd.DataFrame:
    """The first method's commonest causes, with every column and stage, each under its kind."""
    is_named = causes.kind.isin(_BY_NAME)
    first = causes[~is_named]
    named = causes[is_named].drop_duplicates(["kind", "feature"])
    named = named.assign(feature=named.kind + ": " + named.feature)
    both = pd.concat([first[first.method.isin(first.method.head(1))], named])
    return both.sort_values("pairs", ascending=False, kind="stable").head(most)
