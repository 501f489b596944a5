"""Uncertainty, by resampling users."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike


def bootstrap_interval(
    values: ArrayLike, users: Sequence[str], *, resamples: int = 1000, seed: int = 0
) -> tuple[float, float] | None:
    """A 95% percentile interval for the mean of `values`, each of which belongs to a user.

    Whole users are resampled, since one user's pairs are not independent. For a paired
    difference, pass the differences. NaN values are left out; under two users give None.

    Args:
        values: A number for each pair.
        users: The user of each value.
        resamples: How many times the users are drawn.
        seed: Of those draws.

    Examples:
        >>> metrics.bootstrap_interval([0, 0, 1, 1], ["ann", "ann", "bob", "bob"])
        (0.0, 1.0)
    """
    numbers = np.asarray(values, float)
    stated = ~np.isnan(numbers)
    _, owners = np.unique(np.asarray(users, str)[stated], return_inverse=True)
    counts = np.bincount(owners)
    if len(counts) < 2:
        return None
    sums = np.bincount(owners, numbers[stated])
    draw = np.random.default_rng(seed)
    means = []
    for block in np.array_split(np.arange(resamples), max(1, resamples * len(counts) // 2**20)):
        picks = draw.integers(len(counts), size=(len(block), len(counts)))
        means.append(sums[picks].sum(1) / counts[picks].sum(1))
    low, high = np.percentile(np.concatenate(means), [2.5, 97.5])
    return float(low), float(high)
