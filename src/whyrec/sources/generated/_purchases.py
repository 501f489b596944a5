"""What both generated corpora share: their size, and users who each keep to one group of items."""

from collections.abc import Iterator

import numpy as np

from whyrec.sources._settings import REGULAR_ROWS, GeneratorSettings

_FIRST_DAY = 1_500_000_000
_LOYALTY = 0.92

_LEAST = 5


def purchases(
    settings: GeneratorSettings, groups: int, draw: np.random.Generator
) -> Iterator[tuple[int, int, int]]:
    """(user, item, time) rows. User n and item n belong to group n modulo `groups`.

    Everyone gets a few rows, and the rest go to regulars, as in real corpora.
    """
    total = settings.reviews or REGULAR_ROWS * settings.users
    least = min(_LEAST, total // settings.users)
    spare = total - least * settings.users
    for user in range(settings.users):
        extra = min(spare, REGULAR_ROWS - least)
        spare -= extra
        count, group = least + extra, user % groups
        members = len(range(group, settings.items, groups))
        loyal = min(members, draw.binomial(count, _LOYALTY))
        items = dict.fromkeys(
            (group + groups * draw.choice(members, loyal, replace=False)).tolist()
        )
        while len(items) < count:
            items[int(draw.integers(settings.items))] = None
        days = draw.integers(1000, size=count).tolist()
        for item, day in zip(items, days, strict=True):
            yield user, item, _FIRST_DAY + 86_400 * day


def padding(words: int) -> str:
    """Text that lengthens a review and holds no opinion."""
    sentence = "We went back and forth about it for a week or so."
    return f" {sentence}" * (words // len(sentence.split()))
