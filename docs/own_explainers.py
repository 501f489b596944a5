"""Two explainers that use whyrec's public names alone."""

import numpy as np


def saliency(case, most=10):
    """Take edits in the order of their first-order effect on the score, until they work."""
    effects = case.vectors.moves(case.edits) @ case.vectors.gradient()
    effects *= 1 if case.goal.kind == "leave" else -1
    chosen = []
    for n in np.argsort(effects.round(4), kind="stable"):
        if effects[n] >= 0 or len(chosen) == most:
            break
        if case.allowed.fits([*chosen, case.edits[n]]):
            chosen.append(case.edits[n])
            if case.gaps([chosen])[0] < 0:
                return chosen
    return None


def best_single_edit(case):
    """Score each edit alone, and take the strongest if it works."""
    edits = [edit for edit in case.edits if case.allowed.fits([edit])]
    gaps = case.gaps([[edit] for edit in edits])
    return [edits[gaps.argmin()]] if edits and gaps.min() < 0 else None
