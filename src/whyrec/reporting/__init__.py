"""Results for people to read: terminal text, tables, charts and the explorer's page."""

from whyrec.reporting._causes import count_causes
from whyrec.reporting._charts import (
    commonest_causes,
    size_against_verified,
    training_curve,
    tuning_history,
    tuning_importances,
    verified_by_edits,
)
from whyrec.reporting._explorer import api_page, explorer_page, live_page, without_scripts
from whyrec.reporting._repeat import Repeat
from whyrec.reporting._sample import explorer_sample
from whyrec.reporting._tables import format_figure, paper_markdown, paper_rows, to_csv
from whyrec.reporting._terminal import console, result_text, why_text
from whyrec.reporting._verdict import verdict_lines
from whyrec.reporting._views import why_view

__all__ = [
    "Repeat",
    "api_page",
    "commonest_causes",
    "console",
    "count_causes",
    "explorer_page",
    "explorer_sample",
    "format_figure",
    "live_page",
    "paper_markdown",
    "paper_rows",
    "result_text",
    "size_against_verified",
    "to_csv",
    "training_curve",
    "tuning_history",
    "tuning_importances",
    "verdict_lines",
    "verified_by_edits",
    "why_text",
    "why_view",
    "without_scripts",
]
