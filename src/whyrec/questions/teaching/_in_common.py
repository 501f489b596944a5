"""What the users who taught a recommendation visibly share, and whether they look like a ring.

People who like the same things share items too. So a ring is claimed only on signs that chance
does not give: accounts that appear for one day, or baskets far more alike than others are.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from whyrec.core import generator
from whyrec.questions.teaching._training import Teaching
from whyrec.ranking import Pair
from whyrec.wording import item_name, plural

_LEAST_RING = 5
# One figure stands out from another if it is this many times as large.
_STANDS_OUT = 4
_NEARLY_ALL = 0.8
_BASKETS_COMPARED, _MOST_COMPARED = 200, 500


class _Shared(NamedTuple):
    """`ring` holds every account that shows the sign, if it is one of a ring."""

    sentence: str
    ring: tuple[int, ...] = ()


def in_common(teaching: Teaching, pair: Pair, users: list[int]) -> tuple[list[str], list[int]]:
    """A sentence for each thing that at least half of the `users` share, and their ring."""
    signs = (_same_items, _same_day, _same_baskets, _basket_sizes)
    shared = [found for sign in signs if (found := sign(teaching, pair, np.array(users)))]
    sentences = [one.sentence for one in shared]
    if ring := sorted({user for one in shared for user in one.ring}):
        named = _of_them(len(set(ring) & set(users)), len(users)).lower()
        sentences.append(
            f"That looks like a ring of {len(ring):,} accounts acting together, with {named} in it."
        )
    return sentences, ring


def ring_behind(teaching: Teaching, pair: Pair) -> list[int]:
    """A ring among all who chose the item together with an item of the history.

    Accounts that are alike stand in for each other. So it may take fewer honest users to undo a
    recommendation, though a ring brought it about.
    """
    owners, items = teaching.choices
    related = owners[np.isin(items, pair.user.items)]
    users = np.intersect1d(teaching.removable(pair.user.id, pair.item), related)
    if len(users) < _LEAST_RING:
        return []
    sample = generator("rings", pair.ranking.rule.seed).permutation(users)[:_MOST_COMPARED]
    baskets, sizes = teaching.baskets[sample], teaching.sizes[sample]
    twins = _are_alike((baskets @ baskets.T).toarray(), sizes, sizes[:, None]).sum(1)
    signs = [_same_baskets(teaching, pair, sample[[twins.argmax()]])]
    if (rows := teaching.days) is not None:
        firsts = rows[(rows.item == pair.item) & rows.user.isin(users)].groupby("user").day.min()
        signs.append(
            _same_day(teaching, pair, firsts.index[firsts.isin(firsts.mode()[:1])].to_numpy())
        )
    return sorted({user for sign in signs if sign for user in sign.ring})


def _are_alike(shared: np.ndarray, sizes: np.ndarray, other_sizes: np.ndarray) -> np.ndarray:
    """Whether two baskets of those sizes share nearly all of their items."""
    return shared >= _NEARLY_ALL * (sizes + other_sizes - shared)


def _of_them(count: int, total: int) -> str:
    if total == 1:
        return "That user"
    return "All of them" if count == total else f"{count:,} of them"


def _same_items(teaching: Teaching, pair: Pair, users: np.ndarray) -> _Shared | None:
    owners, items = teaching.choices
    chose_it = np.intersect1d(users, owners[items == pair.item])
    theirs = items[np.isin(owners, chose_it) & np.isin(items, pair.user.items)]
    if not len(theirs := theirs[theirs != pair.item]):
        return None
    counts, catalogue = np.bincount(theirs), teaching.model.items
    if 2 * counts.max() < len(users):
        return None
    # Of items that equally many share, the rarest says most.
    rarity = np.bincount(items)[: len(counts)]
    item = int(np.lexsort((rarity, -counts))[0])
    name = item_name(catalogue.ids[item], catalogue.own_title(item))
    asker = pair.user.id or "this visitor"
    return _Shared(
        f"{_of_them(counts[item], len(users))} chose both it and {name}, which {asker} has."
    )


def _same_day(teaching: Teaching, pair: Pair, users: np.ndarray) -> _Shared | None:
    if (rows := teaching.days) is None:
        return None
    firsts = rows[rows.item == pair.item].groupby("user").day.min()
    counts = firsts[firsts.index.isin(users)].value_counts()
    if counts.empty or 2 * counts.iloc[0] < len(users) or firsts.eq(counts.index[0]).sum() < 3:
        return None
    day, by_day = counts.index[0], firsts.value_counts()
    # In a log of a few days, everything happens on one of them.
    if _STANDS_OUT * rows.user[rows.day == day].nunique() > 3 * rows.user.nunique():
        return None
    usual = by_day.drop(day).max() if len(by_day) > 1 else 0
    if by_day[day] < _STANDS_OUT * max(usual, 1):
        return None
    sentence = (
        f"{_of_them(counts.iloc[0], len(users))} first chose it on {day.day} {day:%B %Y}. In all,"
        f" {by_day[day]:,} did so that day, and at most {usual:,} on any other."
    )
    group = firsts.index[firsts == day]
    spans = rows[rows.user.isin(group)].groupby("user").day.nunique()
    brief = spans.index[spans == 1]
    is_ring = len(brief) >= max(_LEAST_RING, _NEARLY_ALL * len(group))
    if not is_ring or 2 * np.isin(users, brief).sum() < len(users):
        return _Shared(sentence)
    return _Shared(f"{sentence} {len(brief):,} of those were seen on no other day.", tuple(brief))


def _same_baskets(teaching: Teaching, pair: Pair, users: np.ndarray) -> _Shared | None:
    owners, items = teaching.choices
    sizes = teaching.sizes

    def twins(user: int) -> np.ndarray:
        """The user is one of them."""
        shared = teaching.baskets @ teaching.baskets[user].toarray()[0]
        return np.flatnonzero(_are_alike(shared, sizes, sizes[user]))

    group = max(map(twins, users[:_LEAST_RING]), key=lambda one: np.isin(users, one).sum())
    count = int(np.isin(users, group).sum())
    chose_it = np.isin(group, owners[items == pair.item]).mean() >= _NEARLY_ALL
    others = np.setdiff1d(owners, group)
    if len(group) < _LEAST_RING or 2 * count < len(users) or not chose_it or not len(others):
        return None
    sample = generator("baskets", pair.ranking.rule.seed).permutation(others)[:_BASKETS_COMPARED]
    if len(group) < _STANDS_OUT * np.quantile([len(twins(user)) for user in sample], 0.95):
        return None
    basket = plural(int(np.median(sizes[group])), "item")
    sentence = f"{len(group):,} accounts have nearly the same {basket}, which is rare here."
    return _Shared(sentence, tuple(group.tolist()))


def _basket_sizes(teaching: Teaching, pair: Pair, users: np.ndarray) -> _Shared | None:
    sizes = pd.Series(teaching.sizes)
    theirs, usual = int(sizes[users].median()), int(sizes[sizes > 0].median())
    if max(theirs, usual) < _STANDS_OUT * min(theirs, usual):
        return None
    size, count = "huge" if theirs > usual else "small", plural(theirs, "item")
    own = f"baskets are {size}: {count} at the median"
    own = own if len(users) > 1 else f"basket is {size}: {count}"
    return _Shared(f"Their {own}, where the middle user has {usual:,}.")
