"""Explain many users' recommendations, in shards that are saved as they finish."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from whyrec.core import WhyrecError, digest, generator, shuffled
from whyrec.explainers._constraints import Constraints
from whyrec.explainers._context import Context
from whyrec.explainers._edits import feature
from whyrec.explainers._explanation import to_row
from whyrec.explainers._registry import METHODS, explain_pairs, propose
from whyrec.features import Histories
from whyrec.metrics import stability
from whyrec.recommenders import ListRule, Pair, Ranker
from whyrec.runtime import Cache, Compute, Settings, map_shards, progress

# A user, with the items to explain or None for their top K.
Request = tuple[str, list[str] | None]


def sampled_users(histories: Histories, seed: int, *limits: int | str) -> list[str]:
    """A smaller sample is the start of a larger one, so methods share their pairs."""
    count = min((limit for limit in limits if isinstance(limit, int)), default=None)
    return shuffled(histories.user_ids, "users", seed)[:count]


def requests_for(pairs: Sequence[tuple[str, str]], ranker: Ranker) -> list[Request]:
    by_user: dict[str, list[str]] = {}
    for user_id, item_id in pairs:
        try:
            ranker.histories.items(user_id)
            ranker.items.position(item_id)
        except WhyrecError as error:
            raise WhyrecError(
                f"explanation.pairs: {error} Remove its rows from the file."
            ) from None
        by_user.setdefault(user_id, []).append(item_id)
    return list(by_user.items())


@dataclass
class Job:
    """One method on one recommender. A worker that receives it builds its own ranker."""

    make_ranker: Callable[[Compute], Ranker]
    method: str
    settings: Settings
    rule: ListRule
    constraints: Constraints
    compute: Compute

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "context"}

    @cached_property
    def context(self) -> Context:
        return Context(
            self.make_ranker(self.compute), self.constraints, self.rule.seed, self.compute
        )

    def pairs(self, requests: Sequence[Request]) -> list[Pair]:
        ranker, pairs = self.context.ranker, []
        for user_id, item_ids in requests:
            if item_ids is None:
                pairs += self.rule.rank(ranker, user_id).top()
            else:
                items = map(ranker.items.position, item_ids)
                pairs += [self.rule.rank(ranker, user_id, item).pair(item) for item in items]
        return pairs

    def __call__(self, requests: Sequence[Request]) -> bytes:
        results = explain_pairs(self.context, self.method, self.pairs(requests), self.settings)
        return json.dumps([to_row(result) for result in results]).encode()

    def rows(self, requests: list[Request], cache: Cache) -> list[dict[str, Any]]:
        """`cache` holds the finished shards of this very job."""
        size = METHODS[self.method].users_a_shard
        shards = [requests[start : start + size] for start in range(0, len(requests), size)]
        done = cache.get([digest(shard) for shard in shards])
        waiting = [shard for shard in shards if digest(shard) not in done]
        with progress(None, self.method, "users", sum(map(len, waiting))) as bar:
            for shard, result in map_shards(self, waiting, self.compute):
                cache.put({digest(shard): result})
                done[digest(shard)] = result
                bar.update(len(shard))
        return [row for shard in shards for row in json.loads(done[digest(shard)])]

    def stability(self, requests: list[Request], seeds: int, pair_count: int) -> float | None:
        """Eq. 9 on seeded pairs of the first users. Only the search's own seed varies."""
        context, pairs = self.context, self.pairs(requests[:pair_count])
        order = generator("stability", self.rule.seed).permutation(len(pairs))
        pairs = [pairs[n] for n in order[:pair_count]]
        runs = []
        for seed in range(seeds):
            seeded = Context(context.ranker, self.constraints, seed, self.compute, context.replacer)
            proposals = propose(seeded, self.method, pairs, self.settings)
            runs.append([set(map(feature, proposal.edits)) for proposal in proposals])
        values = [v for v in map(stability, zip(*runs, strict=True)) if v is not None]
        return sum(values) / len(values) if values else None
