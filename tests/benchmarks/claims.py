"""Every claim of `why` on real data, replayed through each model's own function."""

from collections import Counter
from functools import lru_cache

import numpy as np

import whyrec
from tests.benchmarks.history import MODELS, K
from tests.benchmarks.systems import collaborative_models as models
from tests.replay import Served, false_claims

_USERS = 200
# These models score in float32, and a batch rounds differently from one query.
_ROUNDING = 2e-5


def replay(raw):
    """For each user, their first recommendation and the item at #8. The GRU reads repeats."""
    for name in ("ease", "als", "gru"):
        frames = models.read_frames(raw, repeats=name == "gru")
        model = MODELS[name](*frames)
        run = whyrec.from_frames(*frames, recommender=model)
        numbers = {str(own): n for own, n in model.number.items()}
        counts = Counter()
        for user in np.random.default_rng(0).permutation(list(model.histories))[:_USERS]:
            scores = lru_cache(lambda history, model=model: model.scores([list(history)])[0])
            for item_id in run.recommend(user, 8).item_id[[0, 7]]:
                why, history = run.why(user, item_id), model.histories[user].tolist()
                served = Served(
                    lambda h, scores=scores: scores(tuple(h)),
                    *(history, numbers[item_id], K, numbers.get, _ROUNDING),
                )
                false = false_claims(why, served)
                counts.update(_kinds(why), false=len(false))
                if false:
                    print(f"  {user} {item_id}: {false}\n{why}", flush=True)
        print(f"  {name}: {dict(counts)}", flush=True)


def _kinds(why):
    result = why.history
    kinds = {
        "answers": True,
        "for everyone": why.for_everyone,
        "reasons": why.recommended and result.verified,
        "why-not fixes": not why.recommended and result.verified,
        "sufficient": result.sufficient,
        "hold back": result.held_back,
        "whole history": result.whole_history,
    }
    return {name: int(bool(has)) for name, has in kinds.items()} | {"ranks": len(why.influences)}


def everyone(corpus):
    """What each user with a history is told about their first recommendation."""
    run, counts = corpus.fresh(), Counter()
    for user in run.users:
        why = run.why(user, run.recommend(user, 1).item_id[0])
        result = why.history
        if result and result.verified:
            told = "the whole history" if result.whole_history else "a part of the history"
        else:
            told = "for everyone" if why.for_everyone else why.notes[0].partition(".")[0]
        counts[told] += 1
    print(f"  {dict(counts)}")
