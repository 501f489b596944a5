"""Contract checks to run on your own recommender or explainer, as in a test of yours."""

from whyrec.paper import check_scorer
from whyrec.ranking import check_ranker, check_recommender
from whyrec.testing._explainer import check_explainer
from whyrec.testing._shop_model import shop_model

__all__ = ["check_explainer", "check_ranker", "check_recommender", "check_scorer", "shop_model"]
