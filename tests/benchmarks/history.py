"""`history` on real orders and ratings, checked by each model's own arithmetic."""

from itertools import combinations

import numpy as np
import pandas as pd

import whyrec
from tests.benchmarks.speed import timed
from tests.benchmarks.systems import collaborative_models as models

K = 5
MODELS = {
    "ease": models.PlainEase,
    "als": models.ImplicitAls,
    "autoencoder": models.Autoencoder,
    "gru": models.Gru,
}


def first_recommendations(run, model, count=200, shortest=5):
    """Of seeded users with at least five items, as the protocol's filter keeps."""
    users = [user for user, history in model.histories.items() if len(history) >= shortest]
    users = np.random.default_rng(0).permutation(users)[:count]
    return pd.DataFrame({"user_id": users, "item_id": [run.recommend(u).item_id[0] for u in users]})


class Checker:
    """Ranks a pair's item among the original candidates, with no code of whyrec's."""

    def __init__(self, model, user_id, item_id):
        self.model, self.history = model, model.histories[user_id]
        self.numbers = {str(own): n for own, n in model.number.items()}
        self.item = self.numbers[item_id]

    def leaves(self, removals):
        scores = self.model.scores([self.history[~np.isin(self.history, r)] for r in removals])
        scores[:, self.history] = -np.inf
        return (scores > scores[:, [self.item]]).sum(1) >= K

    def first_prefix(self, order):
        for start in range(1, len(order), 16):
            sizes = np.arange(start, min(start + 16, len(order)))
            if len(working := sizes[self.leaves([order[:size] for size in sizes])]):
                return working[0]
        return np.nan

    def is_false(self, row):
        kept = [self.numbers[item_id] for item_id in row.sufficient]
        removed = [self.numbers[edit["before"]] for edit in row.edits]
        return (row.verified and not row.all_tie and not self.leaves([removed])[0]) or (
            bool(kept) and self.leaves([np.setdiff1d(self.history, kept)])[0]
        )

    def has_smaller(self, size):
        smaller = [s for n in range(1, size) for s in combinations(self.history, n)]
        return bool(smaller) and self.leaves(smaller).any()


def _measure(name, model, frames, **sample):
    # Only EASE keeps its declarations. The others are handed over as plain functions.
    run = whyrec.from_frames(*frames, recommender=model if name == "ease" else model.__call__)
    pairs = first_recommendations(run, model, **sample)
    ours, seconds = timed(run.explain_many, pairs, "history")
    plain = run.explain_many(pairs, "leave_one_out")
    checkers = [Checker(model, *pair) for pair in pairs.itertuples(index=False)]
    rows, both = list(zip(checkers, ours.itertuples(), strict=True)), ours.verified & plain.verified
    short = [(c, row) for c, row in rows if row.proof == "smallest" and len(c.history) <= 14]
    lengths = np.array([len(checker.history) for checker in checkers])
    sizes = ours["size"][both].mean(), plain["size"][both].mean()
    larger = plain.verified & (~ours.verified | (ours["size"] > plain["size"]))
    print(
        f"  {name}: {len(pairs)} pairs, histories of {lengths.mean():.0f} (up to {lengths.max()});"
        f" verified {ours.verified.mean():.1%} (leave_one_out {plain.verified.mean():.1%}),"
        f" false {sum(c.is_false(row) for c, row in rows)};\n    size {sizes[0]:.2f} against"
        f" {sizes[1]:.2f} ({sizes[0] / sizes[1]:.3f}), larger on {larger.sum()};"
        f" smallest {(ours.proof == 'smallest').mean():.1%}, of which brute force contradicts"
        f" {sum(c.has_smaller(row.size) for c, row in short)} of {len(short)};\n    sufficient"
        f" {ours.sufficient.map(len).value_counts().sort_index().to_dict()};"
        f" {ours.calls.mean():.0f} queries a pair, {len(pairs) / seconds:.1f} pairs a second",
        flush=True,
    )
    if failed := [checker for checker, row in rows if not row.verified]:
        hopeless = sum(len(c.history) <= 14 and not c.has_smaller(len(c.history)) for c in failed)
        print(
            f"    not verified: histories of {sorted(len(c.history) for c in failed)};"
            f" brute force shows that {hopeless} of them have no answer"
        )
    if hasattr(model, "own_order"):
        own = pd.Series([c.first_prefix(model.own_order(c.history, c.item)) for c in checkers])
        both = ours.verified & own.notna()
        print(
            f"    in the order of implicit's explain: found {own.notna().mean():.1%},"
            f" size {own[both].mean():.2f} against our {ours['size'][both].mean():.2f}"
        )


def history(raw, names=("ease", "als")):
    frames = models.read_frames(raw)
    for name in names:
        model = MODELS[name](*frames)
        _measure(name, model, frames)
        # Where many users are short of the protocol's five items, they are measured too.
        if np.mean([len(h) < 5 for h in model.histories.values()]) > 0.05 and name == "ease":
            _measure(name, model, frames, shortest=1)


def neural(raw):
    """Then every rating counts, and only users with 400 or more are asked."""
    history(raw, ("autoencoder", "gru"))
    frames = models.read_frames(raw, least_rating=0)
    for name in ("autoencoder", "gru"):
        _measure(name, MODELS[name](*frames), frames, count=20, shortest=400)


def history_speed(raw):
    """Against the same search with one query a call and no shortcut, for two forms of EASE."""
    frames = models.read_frames(raw)
    model, values = models.PlainEase(*frames), {"ridge": models.PlainEase.ridge, "half_life": 0}
    for name, recommender in (("built in", {"model": "ease", "ease": values}), ("plain", model)):
        run = whyrec.from_frames(*frames, recommender=recommender)
        pairs = first_recommendations(run, model)
        seconds = min(timed(run.explain_many, pairs, "history")[1] for _ in range(3))
        run._model.scores_a_call, run._model.effects = 1, None
        _, one_by_one = timed(list, (run.explain(*pair, "history") for pair in pairs.to_numpy()))
        print(
            f"  {name}: {len(pairs) / seconds:.1f} pairs a second, {one_by_one / seconds:.1f} times"
            f" one query at a time ({len(pairs) / one_by_one:.1f})",
            flush=True,
        )
    long = [h for h in model.histories.values() if len(h) >= 300][:30]
    for length in (30, 300):
        visitors = pd.DataFrame({"history": [list(model.index[h[-length:]]) for h in long]})
        calls = run.explain_many(visitors, "history", k=K).query("rank_before == 1").calls
        print(f"  the last {length} items of {len(long)} histories: {calls.mean():.0f} queries")
