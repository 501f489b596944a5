"""Compare every user's old and new list, and lay each entry and exit on its parts."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from whyrec.core import Recommender, WhyrecError, shuffled, suggest
from whyrec.questions.diff._causes import Move, find_causes
from whyrec.questions.diff._change import NOTHING_CHANGED, untested
from whyrec.questions.diff._findings import findings_of
from whyrec.questions.diff._movement import Movement
from whyrec.questions.diff._swaps import NEW, OLD, Systems
from whyrec.questions.teaching._training import scored_by
from whyrec.runtime import progress
from whyrec.wording import listed

# Beyond this many scores a mix, a seeded sample of the users is compared.
_MAX_SCORES, _LEAST_USERS = 20_000_000, 200
_SCORES_A_BLOCK = 2_000_000
_MOST_GROUPS = 50
_HISTORY_EDGES = (0, 1, 3, 10, 30, 100, 300)

Tops = dict[str, list[int]]


def compare_runs(
    systems: Systems,
    top_k: int,
    by: Sequence[str] | None,
    max_users: int | str | None,
    refit: Callable[[], Recommender] | None,
) -> Movement:
    """`refit` fits the new model again with another seed."""
    old, new = (set(one.model.histories.all_user_ids) for one in (systems.old, systems.new))
    if not (shared := old & new):
        raise WhyrecError(
            f"The runs have no user in common: the old one has ids such as '{min(old)}', and the"
            f" new one '{min(new)}'. Compare runs of one shop, with ids that are spelt alike."
        )
    limit = max_users or max(_LEAST_USERS, _MAX_SCORES // len(systems.item_ids))
    user_ids = sorted(shuffled(shared, "diff")[:limit] if isinstance(limit, int) else shared)
    labels = _labels(systems, user_ids, by)
    before, after, moves = _moves(systems, user_ids, top_k)
    users = _users(before, after, old - new, new - old)
    overlaps, refit_overlap = users.set_index("user_id").overlap[user_ids], None
    if refit and any("model" in move.causes for move in moves):
        refit_overlap = _refit_overlap(systems, refit(), after, top_k)
    changes = _changes(systems, moves)
    parts = changes.causes[changes.causes.map(bool).astype(bool)].map(listed).value_counts()
    tables = _items(systems, before, after), _groups(labels, overlaps)
    notes = [
        untested(systems, parts) for parts in dict.fromkeys(p for m in moves for p in m.untested)
    ]
    notes += [NOTHING_CHANGED] if not all(move.causes for move in moves) else []
    if len(user_ids) < len(shared):
        notes.append(
            f"These users are a seeded sample of the {len(shared):,} that both runs have. For all,"
            " set max_users to all."
        )
    stand_ins = (one.model.declares.stand_in for one in (systems.old, systems.new))
    notes += dict.fromkeys(filter(None, stand_ins))
    shares = {str(name): count / len(changes) for name, count in parts.items()}
    movement = Movement(
        top_k, float(overlaps.mean()), refit_overlap, shares, users, *tables, changes, [], notes
    )
    movement.findings.extend(findings_of(movement, systems.title_of))
    return movement


def _blocks(systems: Systems, user_ids: list[str]) -> list[list[str]]:
    size = 1 + _SCORES_A_BLOCK // len(systems.item_ids)
    return [user_ids[start : start + size] for start in range(0, len(user_ids), size)]


def _moves(systems: Systems, user_ids: list[str], top_k: int) -> tuple[Tops, Tops, list[Move]]:
    before, after, moves = Tops(), Tops(), list[Move]()
    with progress(None, "Comparing", "users", len(user_ids)) as bar:
        for block in _blocks(systems, user_ids):
            found = []
            lists = systems.lists(block, OLD), systems.lists(block, NEW)
            for user_id, old, new in zip(block, *lists, strict=True):
                before[user_id], after[user_id] = old.top(top_k), new.top(top_k)
                for item in sorted({*before[user_id]} ^ {*after[user_id]}):
                    found.append(Move(user_id, item, old.rank(item), new.rank(item), top_k))
            find_causes(systems, found)
            moves += found
            bar.update(len(block))
    return before, after, moves


def _overlap(old: list[int], new: list[int]) -> float:
    """The share of the longer list that the other has too. Two empty ones are alike."""
    return len({*old} & {*new}) / max(len(old), len(new)) if old or new else 1.0


def _refit_overlap(systems: Systems, recommender: Recommender, after: Tops, top_k: int) -> float:
    model, overlaps = scored_by(systems.new.model, recommender), []
    for block in _blocks(systems, list(after)):
        for user_id, served in zip(block, systems.lists(block, NEW, model), strict=True):
            overlaps.append(_overlap(after[user_id], served.top(top_k)))
    return float(np.mean(overlaps))


def _users(before: Tops, after: Tops, only_old: set[str], only_new: set[str]) -> pd.DataFrame:
    rows: list[tuple[object, ...]] = [
        (user_id, _overlap(old, new), len({*new} - {*old}), len({*old} - {*new}), None)
        for (user_id, old), new in zip(before.items(), after.values(), strict=True)
    ]
    for side, user_ids in (("old", only_old), ("new", only_new)):
        rows += [(user_id, np.nan, None, None, side) for user_id in sorted(user_ids)]
    types = {"user_id": "str", "overlap": float, "entered": "Int64", "left": "Int64"}
    table = pd.DataFrame(rows, columns=[*types, "only_in"], dtype=object).astype(types)
    return table.sort_values("overlap", kind="stable", ignore_index=True)


def _items(systems: Systems, before: Tops, after: Tops) -> pd.DataFrame:
    """Those in some list, and those that only one catalogue has."""
    old, new = (Counter(item for top in tops.values() for item in top) for tops in (before, after))
    sides = {(True, False): "old", (False, True): "new"}
    was, now, rows = systems.old.offers, systems.new.offers, []
    for item in sorted({*old, *new, *np.flatnonzero(was != now).tolist()}):
        item_id, side = systems.item_ids[item], sides.get((was[item], now[item]))
        counts = old[item], new[item], new[item] - old[item]
        rows.append((item_id, systems.title_of(item_id), *counts, side))
    types = {"item_id": "str", "title": "str", "before": int, "after": int, "gain": int}
    table = pd.DataFrame(rows, columns=[*types, "only_in"], dtype=object).astype(types)
    return table.sort_values("gain", ascending=False, kind="stable", ignore_index=True)


def _changes(systems: Systems, moves: list[Move]) -> pd.DataFrame:
    rows = [(m.user_id, systems.item_ids[m.item], m.before, m.after, m.causes) for m in moves]
    types = {"user_id": "str", "item_id": "str", "rank_before": "Int64", "rank_after": "Int64"}
    return pd.DataFrame(rows, columns=[*types, "causes"], dtype=object).astype(types)


def _labels(systems: Systems, user_ids: list[str], by: Sequence[str] | None) -> pd.DataFrame:
    """Each user's groups in the new run. By default, by every profile column of few values."""
    users = [systems.new.user(user_id) for user_id in user_ids]
    profiles = pd.DataFrame([dict(user.profile) for user in users], user_ids, dtype=object)
    labels = profiles.map(str).where(profiles.notna(), "not stated").rename(columns=str)
    for column in set(by or ()) - {*labels}:
        known = suggest(column, labels) if len(labels.columns) else "Give the run a table of users."
        raise WhyrecError(f"by: the new run's users have no column '{column}'. {known}")
    if by is None:
        most = min(_MOST_GROUPS, len(users) // 2)
        by = [column for column in labels if 1 < labels[column].nunique() <= most]
    lows, highs = _HISTORY_EDGES, [edge - 1 for edge in _HISTORY_EDGES[1:]]
    names = [f"{a} to {b}" if a < b else str(a) for a, b in zip(lows, highs, strict=False)]
    lengths = pd.cut(
        [len(user.items) for user in users],
        [*lows, np.inf],
        right=False,
        labels=[*names, f"{lows[-1]} or more"],
    )
    return labels[list(dict.fromkeys(by))].assign(**{"history length": lengths})


def _groups(labels: pd.DataFrame, overlaps: pd.Series) -> pd.DataFrame:
    rows = [
        (column, group, len(own), float(own.mean()))
        for column in labels
        for group, own in overlaps.groupby(labels[column].set_axis(overlaps.index), observed=True)
    ]
    return pd.DataFrame(rows, columns=["by", "group", "users", "overlap"])
