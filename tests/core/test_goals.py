import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from whyrec import Goal

SCORES = st.sampled_from([-np.inf, -1e9, -1.0, 0.0, 0.5, 2.0])


@given(SCORES, st.lists(SCORES, min_size=3, max_size=8), st.integers(1, 3))
def test_a_goal_is_met_exactly_when_counting_rivals_says_so(score, rivals, k):
    above, level = sum(rival > score for rival in rivals), rivals.count(score)
    for kind, rank in (
        # An item that is filtered out has left, whatever its rivals score.
        ("leave", 1 + (len(rivals) if score == -np.inf else above)),
        ("enter", 1 + above + level),
        ("stay", 1 + above + level),
    ):
        goal, scores = Goal(kind, k), np.array(rivals)
        assert goal.rank(score, scores) == rank
        assert (goal.gap(score, goal.margin(scores)) < 0) == ((rank > k) == (kind == "leave"))
