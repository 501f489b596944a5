from ._effects import best_leads as best_leads
from ._greedy import GreedySettings as GreedySettings
from ._history import HistorySettings as HistorySettings
from ._history_controls import HistoryControlSettings as HistoryControlSettings
from ._minimal import MinimalSettings as MinimalSettings
from ._random import RandomSettings as RandomSettings
from ._sufficient import is_sufficient as is_sufficient
from ._traits import TraitsSettings as TraitsSettings
