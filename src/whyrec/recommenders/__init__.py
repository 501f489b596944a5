"""Recommenders, their training, and the lists that they rank."""

from whyrec.recommenders._als import FoldIn
from whyrec.recommenders._assembly import aspect_model, model_of
from whyrec.recommenders._by_user_id import ByUserId, Ranker
from whyrec.recommenders._check import check_ranker, check_recommender, check_scorer
from whyrec.recommenders._choice import COLLABORATIVE, EaseSettings, RecommenderSettings
from whyrec.recommenders._collaborative import Collaborative
from whyrec.recommenders._collaborative_fitting import Fitter, collaborative_model
from whyrec.recommenders._ease import Ease
from whyrec.recommenders._fitting import (
    make_checkpoint,
    train_aspect_network,
    train_collaborative,
    train_network,
)
from whyrec.recommenders._heads import NetworkHead, Scorer, scorer_head
from whyrec.recommenders._lists import Candidates, ListRule, Pair, Ranking
from whyrec.recommenders._model import Model, User
from whyrec.recommenders._quality import measure_quality
from whyrec.recommenders._recipes import Checkpoint, TrainingSettings
from whyrec.recommenders._rows import ItemRows, holds_text
from whyrec.recommenders._validation import Validation
from whyrec.recommenders._vectors import VectorRecommender, mean_of_history

__all__ = [
    "COLLABORATIVE",
    "ByUserId",
    "Candidates",
    "Checkpoint",
    "Collaborative",
    "Ease",
    "EaseSettings",
    "Fitter",
    "FoldIn",
    "ItemRows",
    "ListRule",
    "Model",
    "NetworkHead",
    "Pair",
    "Ranker",
    "Ranking",
    "RecommenderSettings",
    "Scorer",
    "TrainingSettings",
    "User",
    "Validation",
    "VectorRecommender",
    "aspect_model",
    "check_ranker",
    "check_recommender",
    "check_scorer",
    "collaborative_model",
    "holds_text",
    "make_checkpoint",
    "mean_of_history",
    "measure_quality",
    "model_of",
    "scorer_head",
    "train_aspect_network",
    "train_collaborative",
    "train_network",
]
