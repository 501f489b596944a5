"""The paper's Tables 2 to 5, laid out in Markdown, CSV and LaTeX."""

from collections.abc import Sequence

import pandas as pd

from whyrec.reporting._latex import latex_document, latex_table, latex_text
from whyrec.reporting._paper_rows import Figure, Row
from whyrec.reporting._tables import format_figure, markdown_table, markdown_text, to_csv

_TABLES = {
    "User-based and model-based measures (the paper's Tables 2 and 4)": {
        "Pre": "precision",
        "Rec": "recall",
        "F1": "f1",
        "PN": "pn",
        "PS": "ps",
        "FNS": "fns",
    },
    "Other measures (the paper's Tables 3 and 5)": {
        "NDCG": "ndcg",
        "Features Avg": "size",
        "Exp Found Rate": "stored_found_rate",
        "Stability": "stability",
        "Verified": "verified_rate",
    },
}


def paper_markdown(rows: Sequence[Row]) -> str:
    def cell(name: str, figure: Figure) -> str:
        value, interval = _texts(name, figure)
        return f"{value} ({interval})" if interval else value

    lines = []
    for title, columns in _TABLES.items():
        cells = (
            [_label(row), row.method, *(cell(n, row.figures[n]) for n in columns.values())]
            for row in rows
        )
        lines += [f"## {title}", "", *markdown_table(["Dataset", "Method", *columns], cells, 2), ""]
    return "\n".join([*lines, *map(markdown_text, _notes(rows)), ""])


def paper_latex(rows: Sequence[Row]) -> str:
    """A whole document, which compiles as it is."""

    def cell(name: str, figure: Figure) -> str:
        value, interval = map(latex_text, _texts(name, figure))
        return rf"\stacked{{{value}}}{{({interval})}}" if interval else value

    blocks = []
    for title, columns in _TABLES.items():
        cells = [
            [
                *map(latex_text, (_label(row), row.method)),
                *(cell(name, row.figures[name]) for name in columns.values()),
            ]
            for row in rows
        ]
        blocks.append(latex_table(title, ["Dataset", "Method", *columns], cells, 2))
    return latex_document([*blocks, latex_text(" ".join(_notes(rows)))])


def paper_csv(rows: Sequence[Row]) -> str:
    """The means come first, then each one's spread and interval."""
    columns = {header: name for table in _TABLES.values() for header, name in table.items()}
    extras = [f"{header} {part}" for header in columns for part in ("sd", "low", "high")]
    records = []
    for row in rows:
        figures = [row.figures[name] for name in columns.values()]
        means = [figure.mean for figure in figures]
        more = [value for f in figures for value in (f.spread, *(f.interval or (None, None)))]
        records.append([row.dataset, row.method, *means, str(row.seeds or ""), *more])
    return to_csv(pd.DataFrame(records, columns=["Dataset", "Method", *columns, "Seeds", *extras]))


def _label(row: Row) -> str:
    return f"{row.dataset}, {row.seeds} seeds" if (row.seeds or 1) > 1 else row.dataset


def _texts(name: str, figure: Figure) -> tuple[str, str]:
    """The mean with its spread, and the interval if it says anything."""
    value = format_figure(name, figure.mean)
    if figure.spread is not None:
        value += f" ± {format_figure(name, figure.spread)}"
    low, high = (format_figure(name, end) for end in figure.interval or (None, None))
    return value, "" if low == high else f"{low} to {high}"


def _notes(rows: Sequence[Row]) -> list[str]:
    seeds = {row.seeds for row in rows}
    notes = [
        "Exp Found Rate is the paper's test, on stored word vectors. Verified is on the edited"
        " item, encoded again."
    ]
    if others := dict.fromkeys(row.dataset for row in rows if not row.on_stored_vectors):
        notes.append(
            f"For {', '.join(others)} that test was not made for every method, and the rate is then"
            " that of explanations found in either way."
        )
    if 1 in seeds:
        notes.append("For one seed, brackets hold a 95% interval over users.")
    if seeds - {None, 1}:
        notes.append(
            "For several seeds, a figure is their mean ± their standard deviation, and brackets"
            " hold Student's 95% interval for that mean."
        )
    if None in seeds:
        notes.append(
            "The paper states neither its K nor its list length, so the NDCGs don't compare."
        )
    return notes
