"""Seeds derived from names, so that order, batching and workers never change a draw."""

import hashlib
import json
from collections.abc import Iterable

import numpy as np


def digest(*parts: object) -> str:
    """A stable hash of JSON values."""
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def generator(*parts: object) -> np.random.Generator:
    return np.random.default_rng(int(digest(*parts), 16))


def shuffled(ids: Iterable[str], *parts: object) -> list[str]:
    """A seeded order in which adding or removing an id leaves the others' order alone."""
    return sorted(ids, key=lambda name: digest(*parts, name))
