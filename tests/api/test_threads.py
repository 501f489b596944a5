"""One `Run`, shared by threads."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest

import whyrec
from tests.server.world import INTERACTIONS, ITEMS, SameMaterial
from whyrec.causes import _setup as _context
from whyrec.paper.network import _vectors
from whyrec.runtime import Cache

THREADS = 8


@pytest.fixture(autouse=True)
def crowded(monkeypatch):
    """Threads switch often, and caches are so small that they evict all the time."""
    monkeypatch.setattr(_context, "_KEPT_PARTS", 300)
    monkeypatch.setattr(_vectors, "_KEPT_BYTES", 10_000)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(interval)


def together(function, questions):
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(function, questions))


def answers(run, user_id):
    best = run.recommend(user_id).item_id[0]
    why, result = run.why(user_id, best), run.explain(user_id, best)
    return best, str(why), result.edits, result.rank_after, result.proof


def test_eight_threads_get_one_threads_answers_from_the_network(shop, shop_run):
    shared = whyrec.load(data_dir=shop.data_dir)
    users = shared.users[:THREADS]
    assert together(lambda u: answers(shared, u), users) == [answers(shop_run, u) for u in users]


def test_threads_and_runs_take_turns_at_a_recommender_that_reuses_its_buffer():
    recommender = SameMaterial()
    runs = [whyrec.from_frames(INTERACTIONS, ITEMS, recommender=recommender) for _ in range(2)]

    def ask(n):
        run = runs[n % 2]
        top = run.recommend(f"V{n}")
        return top.to_dict(), run.explain(f"V{n}", top.item_id[0], "history").causes

    assert together(ask, range(THREADS)) == list(map(ask, range(THREADS)))


def test_threads_take_turns_at_a_ranker():
    asking = []

    def ranker(user_id, rows):
        asking.append(int(user_id.strip("UV")))
        time.sleep(0.001 * (len(rows) > 16))
        return -abs(rows.item_id - asking[-1] - 1.1)

    run = whyrec.from_frames(INTERACTIONS[INTERACTIONS.user_id > "V"], ITEMS, ranker=ranker)
    best = together(lambda n: run.recommend(f"V{n}").item_id[0], range(THREADS))
    assert best == [str(n + 1) for n in range(THREADS)]


def test_a_recommender_that_is_thread_safe_is_called_by_all_at_once():
    everyone = Barrier(THREADS, timeout=30)

    def recommender(queries, rows):
        if len(queries) == 1 and queries[0].user_id is None:
            everyone.wait()
        return np.tile(rows.price, (len(queries), 1))

    recommender.thread_safe = True
    run = whyrec.from_frames(INTERACTIONS, ITEMS, recommender=recommender)
    assert set(together(lambda n: run.recommend(history=[n]).item_id[0], range(THREADS))) == {"29"}


def test_threads_fill_one_new_cache(tmp_path):
    cache, keys = Cache(tmp_path / "cache.sqlite"), list(map(str, range(THREADS)))
    together(lambda key: cache.put({key: key.encode()}), keys)
    assert cache.get(keys) == {key: key.encode() for key in keys}
