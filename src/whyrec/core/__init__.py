"""What every part of whyrec speaks: queries, edits, goals, results and the protocols."""

from whyrec.core._advice import Advice
from whyrec.core._edits import (
    WORD_KINDS,
    Edit,
    Edits,
    Kind,
    Trait,
    edits_of,
    feature,
    history_addition,
    history_ids,
    history_removal,
    in_order,
    number_edit,
    slot,
    spelling,
)
from whyrec.core._errors import MissingShortcut, WhyrecError, suggest
from whyrec.core._explanation import Explanation, Influence, Proposal
from whyrec.core._exposure import Exposure
from whyrec.core._goals import Goal, as_finite, drift_limit, typical_step
from whyrec.core._hours import day_of, parse_hours
from whyrec.core._markup import marked, other_changes
from whyrec.core._phrases import (
    LIST_NAMES,
    LONGEST_TITLE,
    capitalised,
    cause_of,
    describe_all,
    item_name,
    item_names,
    listed,
    place,
    plural,
    short_title,
)
from whyrec.core._protocols import (
    Declarations,
    DifferentiableHead,
    Head,
    Recommender,
    ScoresByPosition,
)
from whyrec.core._query import Query, id_text, known_id
from whyrec.core._seeds import digest, generator, shuffled
from whyrec.core._sentences import asides, outcome, proof_sentence
from whyrec.core._threads import before_scoring, importing, turn_of
from whyrec.core._why import Why

__all__ = [
    "LIST_NAMES",
    "LONGEST_TITLE",
    "WORD_KINDS",
    "Advice",
    "Declarations",
    "DifferentiableHead",
    "Edit",
    "Edits",
    "Explanation",
    "Exposure",
    "Goal",
    "Head",
    "Influence",
    "Kind",
    "MissingShortcut",
    "Proposal",
    "Query",
    "Recommender",
    "ScoresByPosition",
    "Trait",
    "Why",
    "WhyrecError",
    "as_finite",
    "asides",
    "before_scoring",
    "capitalised",
    "cause_of",
    "day_of",
    "describe_all",
    "digest",
    "drift_limit",
    "edits_of",
    "feature",
    "generator",
    "history_addition",
    "history_ids",
    "history_removal",
    "id_text",
    "importing",
    "in_order",
    "item_name",
    "item_names",
    "known_id",
    "listed",
    "marked",
    "number_edit",
    "other_changes",
    "outcome",
    "parse_hours",
    "place",
    "plural",
    "proof_sentence",
    "short_title",
    "shuffled",
    "slot",
    "spelling",
    "suggest",
    "turn_of",
    "typical_step",
]
