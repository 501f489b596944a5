"""The audit's one pass: each user's list, and which of its places survive each test."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from whyrec import ranking
from whyrec.core import WhyrecError, generator
from whyrec.questions.audit._changes import Column, with_a_strangers_history
from whyrec.questions.catalogue._lists import Lister, UserList
from whyrec.questions.catalogue._removals import removals_of
from whyrec.ranking import User

# The tests that are not named after a column or a stage.
SWAP, ONE_ITEM = "another history", "one item"
NO_ITEM = -1
# A shorter history cannot help hanging on one of its items.
LEAST_HISTORY = 3


@dataclass
class Survey:
    """What the pass saw. A table of places has a row a user, and K columns.

    Attributes:
        top: The item at each place, or `NO_ITEM`.
        lost: For each test, 1 where a place is lost and 0 where it stays. It is NaN for an empty
            place, and for a user who was not tested.
        of_users: A number for each user, by name.
        of_items: A count of users for each item, by name.
    """

    top: np.ndarray
    lost: dict[str, np.ndarray] = field(default_factory=dict)
    of_users: dict[str, np.ndarray] = field(default_factory=dict)
    of_items: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def joined(cls, shards: Iterable["Survey"]) -> "Survey":
        parts, of_items = [], dict[str, np.ndarray]()
        for shard in shards:
            for name, counts in shard.of_items.items():
                of_items[name] = of_items.get(name, 0) + counts
            parts.append(cls(shard.top, shard.lost, shard.of_users))
        return cls(
            np.concatenate([part.top for part in parts]),
            {name: np.concatenate([p.lost[name] for p in parts]) for name in parts[0].lost},
            {name: np.concatenate([p.of_users[name] for p in parts]) for name in parts[0].of_users},
            of_items,
        )

    def counts(self, name: str) -> np.ndarray:
        return self.of_items.get(name, 0 * self.of_items["has it"])

    def share_lost(self, test: str, places: np.ndarray | slice = slice(None)) -> float | None:
        """Of the tested ones among those `places`, or rows."""
        values = self.lost[test][places]
        tested = values[~np.isnan(values)]
        return float(tested.mean(dtype=float)) if tested.size else None


@dataclass(frozen=True)
class Surveyor:
    """Surveys a shard. Only the users in `deep`, or all if it is None, lose each item in turn."""

    columns: Sequence[Column]
    deep: frozenset[str] | None

    def __call__(self, lister: Lister, user_ids: Sequence[str]) -> Survey:
        return _Shard(lister, list(map(lister.model.user, user_ids)), self).survey()


def skippable_stages(model: "ranking.Model") -> list[str]:
    if model.stages is None:
        return []
    assert isinstance(model, ranking.StagedModel)
    return model.rules


class _Shard:
    def __init__(self, lister: Lister, users: list[User], plan: Surveyor) -> None:
        self.lister, self.model, self.users, self.plan = lister, lister.model, users, plan
        count = len(lister.everything)
        shape = len(users), min(lister.top_k, count)
        tests = [SWAP, ONE_ITEM, *(column.cause for column in plan.columns)]
        tests += [f"stage: {name}" for name in skippable_stages(self.model)]
        self.top = np.full(shape, NO_ITEM, np.int32)
        self.lost = {test: np.full(shape, np.nan, np.float16) for test in tests}
        self.of_users = {
            "history": np.array([len(user.items) for user in users]),
            "strongest": np.full(len(users), NO_ITEM),
            "moves": np.full(len(users), np.nan),
            "fits": np.full(len(users), np.nan),
        }
        self.of_items: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(count, np.int32))

    def survey(self) -> Survey:
        model, users = self.model, self.users
        draws = [generator("audit", self.lister.rule.seed, user.id) for user in users]
        pairs, reads = list(zip(users, draws, strict=True)), model.declares.reads_history
        swaps = self._lists([with_a_strangers_history(model, *p) if reads else None for p in pairs])
        earlier = self._lists(
            [u.without(u.items[-1:]) if reads and len(u.items) > 1 else None for u in users]
        )
        changed = {c.cause: self._lists([c.changed(*p) for p in pairs]) for c in self.plan.columns}
        deep = {}
        # The streams advance together, so that a user's traces are still at hand.
        for row, listed in enumerate(self.lister.lists(users)):
            self.top[row, : len(listed.top)] = listed.top
            self.of_items["has it"][listed.user.owned] += 1
            swapped, before_newest = next(swaps), next(earlier)
            if not model.stages:
                self._follow_scores(listed)
            elif len(listed.top) or len(listed.user.history):
                self._follow_stages(row, listed)
            if len(listed.top):
                self._swap(row, listed, swapped, before_newest)
            for test, lists in changed.items():
                if other := next(lists):
                    self._compare(test, row, other.top)
            is_deep = self.plan.deep is None or listed.user.id in self.plan.deep
            if reads and is_deep and len(listed.user.items) and len(listed.top):
                deep[row] = listed
        self._remove_each_item(deep)
        return Survey(self.top, self.lost, self.of_users, dict(self.of_items))

    def _lists(self, users: Sequence[User | None]) -> Iterator[UserList | None]:
        lists = self.lister.lists(filter(None, users))
        return (next(lists) if user else None for user in users)

    def _compare(self, test: str, row: int, other_top: np.ndarray) -> None:
        own, others = self.top[row].tolist(), set(other_top.tolist())
        self.lost[test][row] = [np.nan if item == NO_ITEM else item not in others for item in own]

    def _follow_scores(self, listed: UserList) -> None:
        is_open = ~ranking.are_masked(listed.scores)
        is_open[listed.user.owned] = False
        self.of_items["unmasked"] += is_open
        self.of_items["near"][listed.leaders] += 1
        if len(scores := listed.served[is_open]):
            middle = np.partition(scores, len(scores) // 2)[len(scores) // 2]
            self.of_items["upper half"] += is_open & (listed.served >= middle)

    def _follow_stages(self, row: int, listed: UserList) -> None:
        model, query, top_k = self.model, listed.user.query, self.lister.top_k
        assert isinstance(model, ranking.StagedModel)
        steps = model.trace(query)
        given = uncut = self.lister.everything
        for n, (name, step) in enumerate(zip(model.stages.names, steps, strict=True)):
            # A stage that only shortens the list loses no item but by its rank.
            if n <= model.sorter or not np.array_equal(given[: len(step.items)], step.items):
                self.of_items[f"reaches {name}"][given] += 1
                uncut = step.items
            self.of_items[f"passes {name}"][step.items] += 1
            given = step.items
            if name not in model.rules:
                continue
            try:
                final = model.runner.run(
                    query, ranking.Bypass(skipped=frozenset([name])), steps[:n]
                )
            except WhyrecError:
                # A later stage needs what this one adds. The audit says that it was not tested.
                continue
            top = final[-1].items[self.lister.returns[final[-1].items]][:top_k]
            self._compare(f"stage: {name}", row, top)
            self.of_items[f"shown without {name}"][top] += 1
        self.of_items["near"][uncut[: 2 * top_k]] += 1

    def _swap(
        self, row: int, listed: UserList, swapped: UserList | None, earlier: UserList | None
    ) -> None:
        """`earlier` is their list before their newest item, which a sound model half expects."""
        if swapped is None:
            return
        self._compare(SWAP, row, swapped.top)
        if not np.array_equal(listed.user.history, swapped.user.history):
            self.of_users["moves"][row] = self._moves(listed, swapped)
        if earlier and (newest := listed.user.items[-1]) not in swapped.user.items:
            own, theirs = (np.sum(one.scores > one.scores[newest]) for one in (earlier, swapped))
            # A list that lacks the item says nothing of how near it came.
            is_scored = min(earlier.scores[newest], swapped.scores[newest]) > -np.inf
            if is_scored and own != theirs and not self.model.stages:
                self.of_users["fits"][row] = own < theirs

    def _moves(self, one: UserList, other: UserList) -> bool:
        """Whether any score differs, apart from those that a filter of seen items would change."""
        is_new = np.ones(len(one.pool), bool)
        if not isinstance(model := self.model, ranking.StagedModel):
            for own in (one, other):
                is_new[own.user.history] &= ~ranking.are_masked(own.served)[own.user.history]
            return _differ(one.scores[is_new], other.scores[is_new], self.lister.tolerance)
        steps = [model.trace(own.user.query)[model.sorter] for own in (one, other)]
        for own, step in zip((one, other), steps, strict=True):
            is_new[own.user.history] &= np.isin(own.user.history, step.items)
        first, second = (step.take(np.flatnonzero(is_new[step.items])) for step in steps)
        both = slice(min(len(first.items), len(second.items)))
        if not np.array_equal(first.items[both], second.items[both]):
            return True
        scores = [np.asarray(step.rows.get("score", ()))[both] for step in (first, second)]
        return all(own.dtype.kind == "f" for own in scores) and _differ(scores[0], scores[1], 0)

    def _remove_each_item(self, lists: dict[int, UserList]) -> None:
        wanted = [(listed, listed.top) for listed in lists.values()]
        for row, removals in zip(lists, removals_of(self.model, wanted), strict=True):
            if not removals.is_tested:
                continue
            lost = ~removals.stays
            counts = lost.sum(1)
            strongest = len(counts) - 1 - counts[::-1].argmax()
            self.lost[ONE_ITEM][row, : lost.shape[1]] = lost[strongest]
            self.of_users["strongest"][row] = removals.items[strongest]
            if len(removals.items) >= LEAST_HISTORY:
                self.of_items["removed"][removals.items] += 1
                self.of_items["steers"][removals.items] += 2 * counts > lost.shape[1]


def _differ(one: np.ndarray, other: np.ndarray, tolerance: float) -> bool:
    is_finite = np.isfinite(one)
    if (is_finite != np.isfinite(other)).any():
        return True
    one, other = one[is_finite], other[is_finite]
    # A small score is often the difference of larger ones, and has their rounding.
    sizes = np.abs(one) + np.abs(one).sum() / max(1, len(one))
    return bool((np.abs(one - other) > 8 * np.finfo(one.dtype).eps * sizes + tolerance).any())
