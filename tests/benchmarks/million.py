"""A generated catalogue of a million items. Each measurement is a process of its own."""

import json
import resource
import subprocess
import sys
import time

import numpy as np
import pandas as pd

ITEMS, USERS, ROWS, BRANDS = 1_000_000, 100_000, 1_000_000, 100
_MATERIALS = "Enamel Oak Glass Cotton Copper Linen Walnut Steel Wool Slate".split()
_THINGS = "jug tray bowl lamp stool basket kettle rug vase shelf mug".split()
_LOOKS = "plain rustic modern small large folding striped".split()


def frames(count=ITEMS, brands=BRANDS):
    draw = np.random.default_rng(0)

    def pick(words):
        return np.array(words, object)[draw.integers(len(words), size=count)]

    titles = zip(pick(_MATERIALS), pick(_LOOKS), pick(_THINGS), range(count), strict=True)
    items = pd.DataFrame(
        {
            "item_id": np.arange(count),
            "title": [f"{a} {b} {c} {n}" for a, b, c, n in titles],
            "brand": pick([f"Maker {n}" for n in range(brands)]),
            "category": pick(_THINGS),
            "price": draw.uniform(2, 200, count).round(2),
        }
    )
    interactions = pd.DataFrame(
        {
            "user_id": draw.integers(USERS, size=ROWS),
            "item_id": draw.integers(count, size=ROWS),
            "timestamp": np.arange(ROWS),
        }
    )
    return interactions, items


class Ranker:
    """Likes one material and low prices, and adds up the processor time that it takes."""

    seconds = 0.0

    def __call__(self, user_id, items):
        started = time.process_time()
        liked = items.title.str.contains(_MATERIALS[user_id % len(_MATERIALS)], regex=False)
        scores = liked.to_numpy(float) - items.price.to_numpy(float) / 1000
        scores += np.sin(items.item_id.to_numpy(float) * (user_id + 1)) / 100
        self.seconds += time.process_time() - started
        return scores


def _peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def _measure(kind, brands):
    import whyrec

    from_frames, ranker = whyrec.from_frames, Ranker()
    given = {
        "ranker": ranker,
        "recommender": lambda queries, items: np.stack([ranker(q.user_id, items) for q in queries]),
    }
    interactions, items = frames(brands=brands)
    figures, started = {"GB before": _peak_gigabytes()}, time.process_time()
    run = from_frames(interactions, items, **{kind: given[kind]})
    figures |= {"from_frames s": time.process_time() - started, "peak GB": _peak_gigabytes()}

    def own_milliseconds(user_id, item_id):
        before, started = ranker.seconds, time.process_time()
        assert run.explain(user_id, item_id).verified
        return 1000 * (time.process_time() - started - (ranker.seconds - before))

    first, repeated = [], []
    for user_id in range(7):
        best = items.item_id[np.argsort(-ranker(user_id, items))[:5]].tolist()
        first.append(own_milliseconds(user_id, best[0]))
        repeated += [own_milliseconds(user_id, item_id) for item_id in best]
    return figures | {
        "own ms, a user's first explain": np.median(first),
        "own ms, repeated": np.median(repeated),
        "own ms, repeated, slowest": max(repeated),
        "peak GB at the end": _peak_gigabytes(),
    }


def million():
    for kind, brands in (("ranker", BRANDS), ("recommender", BRANDS), ("ranker", 10_000)):
        figures = json.loads(subprocess.check_output([sys.executable, __file__, kind, str(brands)]))
        print(f"  {kind}, {brands:,} brands\n{pd.Series(figures).round(2)}", flush=True)


if __name__ == "__main__":
    print(json.dumps(_measure(sys.argv[1], int(sys.argv[2]))))
