"""Figures and users' text as the cells of a table, in Markdown and CSV."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd


def format_figure(name: str, value: float | None) -> str:
    if value is None or pd.isna(value):
        return "n/a"
    if name.endswith("rate"):
        return f"{value:.1%}"
    return f"{value:.2f}" if name.endswith("size") else f"{value:.3f}"


def markdown_text(text: str) -> str:
    """Text that stays text, on one line. An underscore within a word is no markup."""
    return re.sub(r"([\\`*|<>\[\]&~$]|\b_|_\b)", r"\\\1", " ".join(text.split()))


def markdown_table(headers: Sequence[str], rows: Iterable[Sequence[str]], labels: int) -> list[str]:
    """The table's lines. The first `labels` columns hold text, and the rest figures."""
    rule = "|" + "---|" * labels + "---:|" * (len(headers) - labels)
    head, *body = (f"| {' | '.join(map(markdown_text, row))} |" for row in (headers, *rows))
    return [head, rule, *body]


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which a spreadsheet takes no text for a formula."""

    def as_text(cell: Any) -> Any:
        return (
            f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell
        )

    return table.map(as_text).to_csv(index=False, lineterminator="\n")
