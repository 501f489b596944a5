"""The explainers, the edits that constraints allow them, and the one verifier."""

from whyrec.explainers._advice import Advice, Audience, improve
from whyrec.explainers._batch import Job, Request, requests_for, sampled_users
from whyrec.explainers._constraints import Constraints, check_constraints
from whyrec.explainers._context import Context
from whyrec.explainers._counter import CounterSettings
from whyrec.explainers._counter_text import CounterTextSettings
from whyrec.explainers._custom import Case, CustomSettings
from whyrec.explainers._edits import (
    WORD_KINDS,
    Edit,
    Edits,
    describe,
    describe_all,
    feature,
    in_order,
)
from whyrec.explainers._explanation import LIST_NAMES, PROOFS, Explanation, from_table, to_table
from whyrec.explainers._genetic import GeneticSettings
from whyrec.explainers._gumbel import GumbelSettings
from whyrec.explainers._minimal import MinimalSettings
from whyrec.explainers._random import RandomSettings
from whyrec.explainers._registry import METHODS, explain_pairs, known_method, why_unfit

__all__ = [
    "LIST_NAMES",
    "METHODS",
    "PROOFS",
    "WORD_KINDS",
    "Advice",
    "Audience",
    "Case",
    "Constraints",
    "Context",
    "CounterSettings",
    "CounterTextSettings",
    "CustomSettings",
    "Edit",
    "Edits",
    "Explanation",
    "GeneticSettings",
    "GumbelSettings",
    "Job",
    "MinimalSettings",
    "RandomSettings",
    "Request",
    "check_constraints",
    "describe",
    "describe_all",
    "explain_pairs",
    "feature",
    "from_table",
    "improve",
    "in_order",
    "known_method",
    "requests_for",
    "sampled_users",
    "to_table",
    "why_unfit",
]
