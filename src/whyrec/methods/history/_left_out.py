"""What the searches of a history read from leaving each of its items out once."""

import numpy as np

from whyrec.search import Case


def by_own_effect(case: Case, table: np.ndarray) -> list[int]:
    """The rows of `table` by how far each moves the item's own score towards the goal."""
    effects = case.goal.gap(table[:, case.rank - 1], case.list_scores[case.rank - 1])
    # Batching moves the last digits, which must not decide an order.
    return np.argsort(np.round(effects / (case.goal.tolerance or 1e-12)), kind="stable").tolist()


def most_removals(case: Case) -> int:
    """The most removals that leave a part of the history."""
    return min(len(case.history_edits), len(set(case.query.history)) - 1)


def too_small(budget: int, case: Case) -> str:
    return (
        f"the budget of {budget} queries cannot leave each of the history's"
        f" {len(case.history_edits)} items out once. Raise it, or leave it unset"
    )
