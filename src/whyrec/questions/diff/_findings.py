"""What a diff found, in sentences. None of them names a user."""

import numpy as np
import pandas as pd

from whyrec.questions.diff._movement import Movement
from whyrec.wording import Titles, item_name, listed, plural

_NAMED = 3
# A group stands out if its overlap is lower by this much, and by this many standard errors.
_LEAST_DROP, _ERRORS, _LEAST_GROUP = 0.05, 3, 5


def findings_of(movement: Movement, title_of: Titles) -> list[str]:
    items = movement.items
    found = [
        _by_part(movement),
        _moved("Gained most", items[items.gain > 0], title_of),
        _moved("Lost most", items[items.gain < 0].sort_values("gain", kind="stable"), title_of),
        *_by_group(movement),
        _one_sided(movement.users, "user"),
        _one_sided(items, "item"),
    ]
    return [sentence for sentence in found if sentence]


def _by_part(movement: Movement) -> str | None:
    if not movement.parts:
        return None
    shares = []
    for parts, share in movement.parts.items():
        name = f"{parts} together" if " and " in parts else parts
        shares.append(f"{name} {share:.0%}" if share >= 0.01 else f"{name} under 1%")
    return f"The {len(movement.changes):,} entries and exits, by cause: {'; '.join(shares)}."


def _moved(opening: str, items: pd.DataFrame, title_of: Titles) -> str | None:
    names = [
        f"{item_name(item_id, title_of(item_id))} (from {before:,} to {plural(after, 'list')})"
        for item_id, before, after in items[["item_id", "before", "after"]][:_NAMED].to_numpy()
    ]
    return f"{opening}: {listed(names)}." if names else None


def _by_group(movement: Movement) -> list[str]:
    groups, spread = movement.groups, movement.compared.overlap.std(ddof=0)
    least = np.maximum(_LEAST_DROP, _ERRORS * spread / np.sqrt(groups.users))
    low = groups[(movement.overlap - groups.overlap > least) & (groups.users >= _LEAST_GROUP)]
    return [
        f"Lists moved more where {by} is {group}: they overlap by {overlap:.3f} for those"
        f" {users:,} users."
        for by, group, users, overlap in low.nsmallest(_NAMED, "overlap").to_numpy()
    ]


def _one_sided(table: pd.DataFrame, noun: str) -> str | None:
    counts = table.only_in.value_counts()
    sides = [
        f"{plural(count, noun)} {'is' if count == 1 else 'are'} only in the {side} run"
        for side, count in counts.sort_index().items()
    ]
    return f"{listed(sides, ', and ')}." if sides else None
