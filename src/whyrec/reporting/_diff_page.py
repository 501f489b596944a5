"""The page of a diff."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pandas as pd

from whyrec.questions import Movement
from whyrec.reporting._charts import Figure, bars
from whyrec.reporting._explorer import TEMPLATES
from whyrec.reporting._sample import as_script_json

_BARS, _ROWS = 10, 20
_LONGEST_LABEL = 36


def diff_page(diff: Movement, about: Mapping[str, Any], shows_ids: bool) -> str:
    """`about` describes the new run."""
    from plotly.offline import get_plotlyjs

    items, users = diff.items, diff.compared
    kept = Counter(f"{overlap:.0%}" for overlap in users.overlap.round(1))
    parts = {name: round(100 * share, 1) for name, share in diff.parts.items()}
    charts = [
        bars("How much of their list users kept", kept, "Users"),
        bars("What caused the entries and exits", parts, "Per cent"),
        _movers("Items that gained most", items[items.gain > 0], "Lists gained"),
        _movers("Items that lost most", items[items.gain < 0][::-1], "Lists lost"),
    ]
    return TEMPLATES.get_template("diff.html").render(
        diff=diff,
        about=about,
        groups=diff.groups.to_dict("records"),
        users=users[users.overlap < 1].head(_ROWS).to_dict("records") if shows_ids else None,
        data=as_script_json({"charts": [chart for chart in charts if chart["data"][0]["x"]]}),
        plotly=get_plotlyjs(),
    )


def _movers(title: str, items: pd.DataFrame, unit: str) -> Figure:
    rows = items.head(_BARS)[["item_id", "title", "gain"]].to_numpy()
    # With its id, no two items share a bar.
    return bars(title, {f"{name[:_LONGEST_LABEL]} ({id_})": abs(n) for id_, name, n in rows}, unit)
