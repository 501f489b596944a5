"""The metrics of one list or one explanation."""

import math
from collections.abc import Collection, Hashable, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike


def ndcg(ranked: Sequence[Hashable], relevant: Collection[Hashable], k: int = 5) -> float:
    """The sum of 1 / log2(rank + 1) over relevant items in the top k, over its best possible value.

    With no relevant item it is 0.

    Args:
        ranked: Item ids, best first.
        relevant: The ids that should be at the top.
        k: The length of the top list.

    Examples:
        >>> round(metrics.ndcg(["a", "b", "c"], {"b"}, k=2), 3)
        0.631
    """
    gain = sum(1 / math.log2(i + 2) for i, item in enumerate(ranked[:k]) if item in relevant)
    best = sum(1 / math.log2(i + 2) for i in range(min(k, len(relevant))))
    return gain / best if best else 0.0


def leaves_top_k(score: float, rivals: ArrayLike, k: int = 5, tolerance: float = 0.0) -> bool:
    """PN's test: k rivals score strictly higher. A tie counts against the explanation.

    Pass the scores after the explanation's features are taken out of every item. PN is the share
    of explanations that pass.

    Args:
        score: The item's score.
        rivals: The other candidates' scores.
        k: The length of the top list.
        tolerance: Scores this close are tied.

    Examples:
        >>> metrics.leaves_top_k(1.5, [3, 2, 1], k=2)
        True
    """
    return int((np.asarray(rivals) > score + tolerance).sum()) >= k


def stays_in_top_k(score: float, rivals: ArrayLike, k: int = 5, tolerance: float = 0.0) -> bool:
    """PS's test: fewer than k rivals score as high. A tie counts against the explanation.

    Pass the scores after every item is cut down to the explanation's features. PS is the share of
    explanations that pass.

    Args:
        score: The item's score.
        rivals: The other candidates' scores.
        k: The length of the top list.
        tolerance: Scores this close are tied.

    Examples:
        >>> metrics.stays_in_top_k(2, [3, 2, 1], k=2)
        False
    """
    return int((np.asarray(rivals) >= score - tolerance).sum()) < k


def fns(pn: float, ps: float) -> float:
    """The harmonic mean 2 PN PS / (PN + PS); 0 when both are 0.

    Args:
        pn: The probability of necessity.
        ps: The probability of sufficiency.

    Examples:
        >>> metrics.fns(0.25, 1.0)
        0.4
    """
    return 2 * pn * ps / (pn + ps) if pn + ps else 0.0


def precision_recall_f1(
    explanation: Collection[str], review: Collection[str]
) -> tuple[float, float, float]:
    """Eq. 8: shared words over the explanation's, and over the review's, distinct words.

    All three are 0 when either side is empty.

    Args:
        explanation: The words that an explanation names.
        review: The words of the user's own review.

    Examples:
        >>> metrics.precision_recall_f1({"oak"}, {"oak", "tray", "heavy", "warm"})
        (1.0, 0.25, 0.4)
    """
    named, mentioned = set(explanation), set(review)
    if not (shared := len(named & mentioned)):
        return 0.0, 0.0, 0.0
    precision, recall = shared / len(named), shared / len(mentioned)
    return precision, recall, fns(precision, recall)


def soft_precision_recall_f1(
    explanation: ArrayLike, review: ArrayLike
) -> tuple[float, float, float]:
    """Eq. 8 by meaning, for a vector a word: each counts its best cosine on the other side.

    Negative cosines count as 0. All three are 0 when either side is empty.

    Args:
        explanation: A row for each of the explanation's words.
        review: A row for each of the review's words.

    Examples:
        >>> metrics.soft_precision_recall_f1([[1, 0]], [[1, 0], [0, 1]])[:2]
        (1.0, 0.5)
    """
    named, mentioned = np.asarray(explanation, float), np.asarray(review, float)
    if not len(named) or not len(mentioned):
        return 0.0, 0.0, 0.0
    lengths = np.outer(np.linalg.norm(named, axis=1), np.linalg.norm(mentioned, axis=1))
    cosines = (np.einsum("id,jd->ij", named, mentioned) / np.maximum(lengths, 1e-12)).clip(0, 1)
    precision, recall = float(cosines.max(1).mean()), float(cosines.max(0).mean())
    return precision, recall, fns(precision, recall)


def stability(runs: Sequence[Collection[Hashable]]) -> float | None:
    """The paper's Eq. 9: the mean Jaccard overlap of every two runs' features.

    A run that found nothing overlaps one that did by 0. Two such runs are left out, and with
    nothing left to compare the result is None.

    Args:
        runs: For each seed, the features that the explanation named.

    Examples:
        >>> metrics.stability([{"oak"}, {"oak", "tray"}])
        0.5
    """
    sets = combinations(map(set, runs), 2)
    overlaps = [len(a & b) / len(a | b) for a, b in sets if a or b]
    return sum(overlaps) / len(overlaps) if overlaps else None
