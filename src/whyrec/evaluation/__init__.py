"""The scoreboard: each explanation's metrics, and each method's figures."""

from whyrec.evaluation._pair_scores import score_tables
from whyrec.evaluation._reviews import Reviews
from whyrec.evaluation._scoreboard import of_half, scoreboard

__all__ = ["Reviews", "of_half", "score_tables", "scoreboard"]
