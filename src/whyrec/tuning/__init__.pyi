from ._searches import collaborative_search as collaborative_search
from ._searches import explainer_search as explainer_search
from ._searches import recommender_search as recommender_search
from ._settings import TuningSettings as TuningSettings
from ._spaces import EXPLAINER_SPACES as EXPLAINER_SPACES
