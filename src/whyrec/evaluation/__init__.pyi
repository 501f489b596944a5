from ._pair_scores import score_tables as score_tables
from ._reviews import Reviews as Reviews
from ._scoreboard import of_half as of_half
from ._scoreboard import scoreboard as scoreboard
