"""Contract checks to run on your own recommender or explainer, as in a test of yours."""

from whyrec.ranking import check_ranker, check_recommender, check_scorer
from whyrec.testing._explainer import check_explainer

__all__ = ["check_explainer", "check_ranker", "check_recommender", "check_scorer"]
