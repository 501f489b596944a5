"""The explainers, the edits that constraints allow them, and the one verifier."""

from whyrec.explainers._allowed import AllowedEdits
from whyrec.explainers._batch import Batch
from whyrec.explainers._case import Case
from whyrec.explainers._constraints import Constraints, check_constraints
from whyrec.explainers._context import Context, replacer_for
from whyrec.explainers._counter import CounterSettings
from whyrec.explainers._counter_text import CounterTextSettings
from whyrec.explainers._custom import CustomSettings
from whyrec.explainers._explain import explain_pairs, propose
from whyrec.explainers._explainer import Explainer, as_explainer, name_of
from whyrec.explainers._exposure import measure_exposure
from whyrec.explainers._genetic import GeneticSettings
from whyrec.explainers._greedy import GreedySettings
from whyrec.explainers._gumbel import GumbelSettings
from whyrec.explainers._history import HistorySettings
from whyrec.explainers._history_controls import HistoryControlSettings
from whyrec.explainers._improve import Audience, improve
from whyrec.explainers._jobs import (
    Job,
    Wanted,
    measure_stability,
    pairs_of,
    sampled_users,
    wanted_by_user,
)
from whyrec.explainers._minimal import MinimalSettings
from whyrec.explainers._permits import violation_of
from whyrec.explainers._projected import ProjectedItem
from whyrec.explainers._random import RandomSettings
from whyrec.explainers._registry import METHOD_NAMES, METHODS, known_method, why_skipped, why_unfit
from whyrec.explainers._shortcut import VectorShortcut
from whyrec.explainers._table import (
    by_explainer,
    from_table,
    to_plain_table,
    to_row,
    to_table,
    with_added_columns,
)
from whyrec.explainers._traits import TraitsSettings
from whyrec.explainers._what_if import Changes, editable_fields, known_values, rank_again
from whyrec.explainers._why import explain_why

__all__ = [
    "METHODS",
    "METHOD_NAMES",
    "AllowedEdits",
    "Audience",
    "Batch",
    "Case",
    "Changes",
    "Constraints",
    "Context",
    "CounterSettings",
    "CounterTextSettings",
    "CustomSettings",
    "Explainer",
    "GeneticSettings",
    "GreedySettings",
    "GumbelSettings",
    "HistoryControlSettings",
    "HistorySettings",
    "Job",
    "MinimalSettings",
    "ProjectedItem",
    "RandomSettings",
    "TraitsSettings",
    "VectorShortcut",
    "Wanted",
    "as_explainer",
    "by_explainer",
    "check_constraints",
    "editable_fields",
    "explain_pairs",
    "explain_why",
    "from_table",
    "improve",
    "known_method",
    "known_values",
    "measure_exposure",
    "measure_stability",
    "name_of",
    "pairs_of",
    "propose",
    "rank_again",
    "replacer_for",
    "sampled_users",
    "to_plain_table",
    "to_row",
    "to_table",
    "violation_of",
    "wanted_by_user",
    "why_skipped",
    "why_unfit",
    "with_added_columns",
]
