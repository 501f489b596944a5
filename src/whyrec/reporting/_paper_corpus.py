"""The paper's Table 1: a corpus's counts beside those of the paper's."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from whyrec.reporting._published import CORPORA
from whyrec.reporting._tables import markdown_table

_HEADERS = ("Dataset", "Users", "Items", "Reviews", "Tips", "Train", "Test")
_NEGATIVES = 5
_NOTE = (
    "The counts are after the filter. Train counts each training row with its five negatives, and"
    " Test the users who have test items. The paper does not define those two."
)


def corpus_markdown(
    corpus: str, cleaning: Mapping[str, Any], splits: pd.DataFrame, paper: str | None
) -> str:
    """`paper` names the paper's corpus to show. Without it, all three are shown."""
    ours = (
        cleaning["users"],
        *(cleaning.get(table, {}).get("kept") for table in ("items", "interactions", "tips")),
        (1 + _NEGATIVES) * int((splits.split == "train").sum()),
        splits.user_id[splits.split == "test"].nunique(),
    )
    theirs = [
        (f"the paper's {name}", counts)
        for name, counts in CORPORA.items()
        if (paper or name).startswith(name)
    ]
    rows = (
        [name, *("n/a" if count is None else f"{count:,}" for count in counts)]
        for name, counts in [(corpus, ours), *theirs]
    )
    table = markdown_table(_HEADERS, rows, 1)
    return "\n".join(["## The corpus (the paper's Table 1)", "", *table, "", _NOTE, ""])
