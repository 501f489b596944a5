"""Metrics as tables of text: the scoreboard, and the layout of the paper's Tables 2 to 5."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from whyrec.evaluation import of_half

_QUALITY = {"Pre": "precision", "Rec": "recall", "F1": "f1", "PN": "pn", "PS": "ps", "FNS": "fns"}
_OTHER = {
    "NDCG": "ndcg",
    "Features Avg": "size",
    "Exp Found Rate": "found_rate",
    "Stability": "stability",
}
_TITLES = (
    "User-based and model-based measures (the paper's Tables 2 and 4)",
    "Other measures (the paper's Tables 3 and 5)",
)
# From Ranjbar, Momtazi and Homayoonpour, in the order of the columns above.
_PAPER: dict[str, dict[str, tuple[float | None, ...]]] = {
    "cell_phones": {
        "counter": (0.273, 0.298, 0.250, 0.950, 0.918, 0.934, 0.3561, 2.97, 0.78, 0.862),
        "counter_text": (0.1075, 0.0497, 0.057, 0.915, 0.971, 0.9426, 0.4047, 6.05, 0.989, 0.862),
        "genetic": (0.085, 0.092, 0.072, 0.890, 0.995, 0.940, 0.4047, 15.94, 0.98, 0.175),
        "gumbel": (0.110, 0.068, 0.073, 0.970, 0.990, 0.980, 0.4047, 9.61, 0.99, 0.51),
    },
    "cds": {
        "counter": (0.223, 0.329, 0.228, 0.778, 0.679, 0.725, 0.481, 5.09, 0.72, 0.68),
        "counter_text": (0.177, 0.016, 0.025, 0.820, 0.997, 0.90, 0.712, 2.567, 0.98, 0.65),
        "genetic": (0.121, 0.034, 0.038, 0.957, 0.997, 0.97, 0.712, 7.32, 0.95, 0.47),
        "gumbel": (0.117, 0.024, 0.028, 0.796, 0.998, 0.886, 0.712, 6.97, 0.74, 0.54),
    },
    "yelp": {"gumbel": (0.101, 0.059, 0.044, 0.607, 0.609, 0.608, 0.8499, 7.6, 0.983, 0.59)},
    "yelp_text": {
        "counter": (0.080, 0.1661, 0.0909, 0.9544, 0.9619, 0.9582, 0.515, 7.51, 0.68, 0.74),
        "counter_text": (0.092, 0.058, 0.051, 0.8966, 0.9385, 0.9171, 0.6172, 13.819, 0.934, 0.58),
        "genetic": (0.099, 0.101, 0.072, 0.9712, 0.956, 0.9638, 0.6172, 17.24, 0.7376, 0.21),
        "gumbel": (0.072, 0.040, 0.041, 0.75, 0.918, 0.826, 0.6172, 11.39, 0.592, 0.51),
    },
    "yelp_tabular": {"gumbel": (None, None, None, 0.647, 0.495, 0.555, 0.8434, 2.73, 0.899, 0.77)},
}


def format_figure(name: str, value: float | None) -> str:
    if value is None or pd.isna(value):
        return "n/a"
    if name.endswith("rate"):
        return f"{value:.1%}"
    return f"{value:.2f}" if name.endswith("size") else f"{value:.3f}"


def paper_rows(metrics: Mapping[str, Any]) -> pd.DataFrame:
    """A row for each method that edits listings, then the paper's own row if it has one."""
    columns, published = _QUALITY | _OTHER, _PAPER.get(metrics["paper"], {})
    dataset, rows = f"{metrics['corpus']}/{metrics['experiment']}", []
    for method, figures in of_half(metrics, "listing").items():
        recommender = metrics["aspect_recommender" if method == "counter" else "recommender"]
        ours = figures | {"ndcg": recommender["ndcg"]}
        rows.append([dataset, method, *(ours[name] for name in columns.values())])
        if method in published:
            rows.append([f"the paper's {metrics['paper']}", method, *published[method]])
    return pd.DataFrame(rows, columns=["Dataset", "Method", *columns])


def paper_markdown(rows: pd.DataFrame) -> str:
    lines = []
    for title, columns in zip(_TITLES, (_QUALITY, _OTHER), strict=True):
        lines += [f"## {title}", "", f"| Dataset | Method | {' | '.join(columns)} |"]
        lines.append("|---|---|" + "---:|" * len(columns))
        for row in rows.to_dict("records"):
            dataset = re.sub(r"([\\`*|<>\[\]&])", r"\\\1", row["Dataset"])
            cells = [format_figure(name, row[header]) for header, name in columns.items()]
            lines.append(f"| {dataset} | {row['Method']} | {' | '.join(cells)} |")
        lines.append("")
    if rows.Dataset.str.startswith("the paper's").any():
        lines += [
            "The paper states neither its K nor its list length, so the NDCGs don't compare.",
            "",
        ]
    return "\n".join(lines)


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which a spreadsheet takes no text for a formula."""

    def as_text(cell: Any) -> Any:
        return (
            f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell
        )

    return table.map(as_text).to_csv(index=False, lineterminator="\n")
