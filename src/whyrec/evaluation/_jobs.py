"""Explain many users' recommendations, in shards that are saved as they finish."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from whyrec.assembly import METHODS
from whyrec.causes import Constraints, Context
from whyrec.core import WhyrecError, digest, feature, generator, shuffled
from whyrec.data import Histories
from whyrec.evaluation._table import to_row
from whyrec.metrics import stability
from whyrec.ranking import ListRule, Model, Pair
from whyrec.runtime import Cache, Compute, map_shards, progress
from whyrec.search import Explainer, explain_pairs, propose

# A user, with the items to explain or None for their top K.
Wanted = tuple[str, list[str] | None]


def sampled_users(histories: Histories, seed: int, *limits: int | str) -> list[str]:
    """A smaller sample is the start of a larger one, so methods share their pairs."""
    count = min((limit for limit in limits if isinstance(limit, int)), default=None)
    user_ids = (histories.target and histories.measured_ids) or histories.user_ids
    return shuffled(user_ids, "users", seed)[:count]


def wanted_by_user(pairs: Sequence[tuple[str, str]], model: Model) -> list[Wanted]:
    by_user: dict[str, list[str]] = {}
    for user_id, item_id in pairs:
        try:
            model.user(user_id)
            model.items.position(item_id)
        except WhyrecError as error:
            raise WhyrecError(
                f"explanation.pairs: {str(error).partition(':')[0]}. Remove its rows from the file."
            ) from None
        by_user.setdefault(user_id, []).append(item_id)
    return list(by_user.items())


def pairs_of(model: Model, rule: ListRule, wanted: Sequence[Wanted]) -> list[Pair]:
    pairs = []
    for user_id, item_ids in wanted:
        ranking = rule.rank(model, user_id)
        if item_ids is None:
            pairs += ranking.top()
        else:
            pairs += [ranking.pair_with(model, model.items.position(i)) for i in item_ids]
    return pairs


def measure_stability(
    context: Context, explainer: Explainer, pairs: Sequence[Pair], seeds: int, pair_count: int
) -> float | None:
    """Eq. 9 on a seeded choice of the pairs. Only the search's own seed varies."""
    order = generator("stability", context.seed).permutation(len(pairs))
    pairs, runs = [pairs[n] for n in order[:pair_count]], []
    for seed in range(seeds):
        seeded = Context(
            context.model, context.constraints, seed, context.compute, context.replacer
        )
        runs.append([set(map(feature, one.edits)) for one in propose(seeded, explainer, pairs)])
        # A built-in method that draws nothing gives these answers under every seed.
        if explainer.name in METHODS and not seeded.has_drawn:
            runs *= seeds
            break
    values = [value for value in map(stability, zip(*runs, strict=True)) if value is not None]
    return sum(values) / len(values) if values else None


@dataclass
class Job:
    """One explainer on one recommender. A worker that receives it loads its own copy of each."""

    make_model: Callable[[Compute], Model]
    make_explainer: Callable[[], Explainer]
    rule: ListRule
    constraints: Constraints
    compute: Compute

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "context"}

    @cached_property
    def context(self) -> Context:
        model = self.make_model(self.compute).for_lists(self.rule.candidates)
        return Context(model, self.constraints, self.rule.seed, self.compute)

    def __call__(self, wanted: Sequence[Wanted]) -> bytes:
        pairs = pairs_of(self.context.model, self.rule, wanted)
        results = explain_pairs(self.context, self.make_explainer(), pairs)
        return json.dumps([to_row(result) for result in results]).encode()

    def rows(self, wanted: list[Wanted], size: int, cache: Cache) -> list[dict[str, Any]]:
        """A shard has `size` users. `cache` holds the finished shards of this very job."""
        shards = [wanted[start : start + size] for start in range(0, len(wanted), size)]
        done = cache.get([digest(shard) for shard in shards])
        waiting = [shard for shard in shards if digest(shard) not in done]
        with progress(None, self.make_explainer().name, "users", sum(map(len, waiting))) as bar:
            for shard, result in map_shards(self, waiting, self.compute):
                cache.put({digest(shard): result})
                done[digest(shard)] = result
                bar.update(len(shard))
        return [row for shard in shards for row in json.loads(done[digest(shard)])]
