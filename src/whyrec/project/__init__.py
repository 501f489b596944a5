"""What a run on disk needs: parameters, environments, stored formats and lineage."""

from whyrec.project._environments import BUILT_IN_CONF, environment_folder
from whyrec.project._formats import file_digest
from whyrec.project._parameters import (
    EvaluationSettings,
    Lists,
    Parameters,
    Selection,
    flattened,
    with_tuned,
)
from whyrec.project._pruning import alone_in, delete, in_use, prunable, size_of
from whyrec.project._recommender import StoredRecommender
from whyrec.project._versions import (
    Origin,
    Stored,
    all_versions,
    outputs_of,
    recipe,
    save,
    trained_experiments,
    versions_of,
)

__all__ = [
    "BUILT_IN_CONF",
    "EvaluationSettings",
    "Lists",
    "Origin",
    "Parameters",
    "Selection",
    "Stored",
    "StoredRecommender",
    "all_versions",
    "alone_in",
    "delete",
    "environment_folder",
    "file_digest",
    "flattened",
    "in_use",
    "outputs_of",
    "prunable",
    "recipe",
    "save",
    "size_of",
    "trained_experiments",
    "versions_of",
    "with_tuned",
]
