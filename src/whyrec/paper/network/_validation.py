"""The figure by which epochs and settings are chosen."""

from dataclasses import replace
from statistics import harmonic_mean

import numpy as np

from whyrec.core import Head, shuffled
from whyrec.data import Histories
from whyrec.metrics import ndcg
from whyrec.ranking import ListRule

_MAX_USERS = 2000


class Validation:
    """NDCG on all held-out items, and on those that no earlier row has.

    Later items are ever more often new, so the objective is the harmonic mean of the two: a
    setting that only learns which items are old cannot win.
    """

    def __init__(
        self, histories: Histories, rule: ListRule, item_count: int, with_validation: bool
    ) -> None:
        self._rule = replace(rule, candidates="sampled")
        self._is_new = np.ones(item_count, dtype=bool)
        for user_id in histories.user_ids:
            self._is_new[histories.past(user_id, with_validation)] = False
        chosen = shuffled(histories.user_ids, "validation", rule.seed)
        self.user_ids = [u for u in chosen if len(histories.held_out(u))][:_MAX_USERS]
        self._lists = [self._rule.members(histories, u, item_count) for u in self.user_ids]
        self._held_out = [set(histories.held_out(u).tolist()) for u in self.user_ids]

    def measure(self, head: Head, users: np.ndarray, items: np.ndarray) -> dict[str, float]:
        """`users` holds a vector for each of `user_ids`."""
        states, projected = head.user_states(users), head.project(items, slice(None))
        overall, on_new = [], []
        for state, members, relevant in zip(states, self._lists, self._held_out, strict=True):
            scores = head.logits(state[None], projected[members])
            ranked = members[self._rule.order(members, scores, len(items))].tolist()
            overall.append(ndcg(ranked, relevant, self._rule.top_k))
            if new := {item for item in relevant if self._is_new[item]}:
                old = relevant - new
                on_new.append(ndcg([i for i in ranked if i not in old], new, self._rule.top_k))
        # A handful of new items would add only noise.
        new_ndcg = np.mean(on_new if len(on_new) >= 30 else overall)
        mean = float(np.mean(overall))
        return {"ndcg": mean, "objective": float(harmonic_mean([mean, float(new_ndcg)]))}
