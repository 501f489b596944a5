"""Recommenders, their training, and the lists that they rank."""

from whyrec.recommenders._assembly import aspect_ranker, ranker_of, stored_ranker
from whyrec.recommenders._check import check_ranker, check_scorer
from whyrec.recommenders._fitting import adopt, train_aspect_network, train_network
from whyrec.recommenders._heads import NetworkHead, Scorer, ScorerHead
from whyrec.recommenders._lists import Candidates, ListRule, Pair, Ranking
from whyrec.recommenders._quality import measure_quality
from whyrec.recommenders._rankers import Ranker, TableRanker, VectorRanker, mean_of_history
from whyrec.recommenders._recipes import Checkpoint, OwnRecommender, TrainingSettings
from whyrec.recommenders._validation import Validation

__all__ = [
    "Candidates",
    "Checkpoint",
    "ListRule",
    "NetworkHead",
    "OwnRecommender",
    "Pair",
    "Ranker",
    "Ranking",
    "Scorer",
    "ScorerHead",
    "TableRanker",
    "TrainingSettings",
    "Validation",
    "VectorRanker",
    "adopt",
    "aspect_ranker",
    "check_ranker",
    "check_scorer",
    "mean_of_history",
    "measure_quality",
    "ranker_of",
    "stored_ranker",
    "train_aspect_network",
    "train_network",
]
