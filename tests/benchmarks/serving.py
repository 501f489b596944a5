"""`whyrec serve` from outside its process: a what-if's speed, eight clients, random clicks."""

import json
import multiprocessing
import os
import random
import shutil
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial

import numpy as np
import psutil
import urllib3
from playwright.sync_api import sync_playwright

import whyrec
from tests.benchmarks.systems.collaborative_models import read_frames
from tests.reporting.browser import PHONE, WIDE, opened
from tests.server.clicks import NETWORK, click_at_random
from tests.server.world import make_run, make_system

_SECONDS, _REPEATS = 300, 60


def _ease(raw):
    return whyrec.from_frames(*read_frames(raw), recommender={"model": "ease"})


def _loader(source):
    """`source` is a corpus, or the folder of raw files to fit EASE on."""
    if isinstance(source, str):
        return partial(_ease, source)
    return partial(whyrec.load, source.name, source.data_dir)


def _serve(load, pipe):
    with load().serve(port=0, wait=False) as server:
        pipe.send(server.url)
        pipe.recv()


@contextmanager
def _served(source):
    """The same run here, a function that asks the server, and the server's process."""
    context, http = multiprocessing.get_context("spawn"), urllib3.PoolManager(maxsize=8)
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(_loader(source), theirs), daemon=True)
    process.start()
    theirs.close()
    url = ours.recv()

    def ask(name, **given):
        method, sent = ("POST", "json") if name == "what-if" else ("GET", "fields")
        started = time.perf_counter()
        response = http.request(method, f"{url}/api/{name}", retries=False, **{sent: given})
        return response.status, response.json(), time.perf_counter() - started

    yield _loader(source)(), ask, psutil.Process(process.pid)
    ours.send("stop")
    process.join()


def _history(run, user):
    return [run._model.items.ids[item] for item in run._model.user(user).history]


def _users(run, count):
    able = [user for user in run.users if len(_history(run, user)) > 2]
    return random.Random(0).sample(able, count)


def _spread(seconds):
    median, high = 1000 * np.quantile(seconds, [0.5, 0.95])
    return f"{len(seconds):6,} answers, median {median:6.0f} ms, 95th percentile {high:6.0f} ms"


def what_if(source):
    """Each change is new to the server: alone, and then while an exposure and a why-not run."""
    with _served(source) as (run, ask, _), ThreadPoolExecutor(2) as pool:
        users, draw, ids = _users(run, 2 * _REPEATS), random.Random(0), list(run.items.item_id)

        def time_each(users):
            seconds = defaultdict(list)
            for user in users:
                item = ask("what-if", user=user)[1]["top"][0]["id"]
                listing = ask("item", item=item)[1]
                changes = {"history item off": {"remove": [draw.choice(_history(run, user))]}}
                if listing["traits"]:
                    changes["trait off"] = {"without": [draw.choice(listing["traits"])["cause"]]}
                    name, text = (listing["fields"][0][key] for key in ("name", "value"))
                    changes["text typed"] = {"fields": {name: f"Sturdy {text}"}}
                for kind, change in changes.items():
                    status, answer, took = ask("what-if", user=user, item=item, **change)
                    assert status == 200, answer
                    seconds[kind].append(took)
            for kind, times in seconds.items():
                print(f"  {kind:18}{_spread(times)}  (load {os.getloadavg()[0]:.1f})", flush=True)

        def keep_asking(name, **given):
            while not is_done:
                ask(name, item=random.choice(ids), **given)

        print("alone")
        time_each(users[:_REPEATS])
        print("beside an exposure and a why-not")
        is_done = False
        pool.submit(keep_asking, "exposure"), pool.submit(keep_asking, "why", user=users[0])
        try:
            time_each(users[_REPEATS:])
        finally:
            is_done = True


def clients(source):
    """Two of the clients ask slow questions. Every answer is then checked against Python's."""
    with _served(source) as (run, ask, process):
        users, draw, ids = _users(run, 200), random.Random(0), list(run.items.item_id)
        best = {user: run.recommend(user).item_id[0] for user in users}
        histories = {user: _history(run, user) for user in users}
        pairs = [*list(best.items())[:12], *((user, draw.choice(ids)) for user in users[:4])]
        items = run._model.items
        text = items.text_fields[0] if run._model.declares.reads_listing else None

        def question(client, draw):
            user = draw.choice(users)
            if client == 0:
                return "exposure", {"item": draw.choice(pairs[:3])[1], "max_users": 200}
            if client == 1:
                return "why", dict(zip(("user", "item"), draw.choice(pairs), strict=True))
            if client == 2 and text:
                words = items.listing(items.position(best[user]))[text].split()
                typed = {text: " ".join(draw.sample(words, len(words)))}
                return "what-if", {"user": user, "item": best[user], "fields": typed}
            return "what-if", {"user": user, "remove": [draw.choice(histories[user][-4:])]}

        def keep_asking(client):
            draw, log = random.Random(client), []
            while time.monotonic() < end:
                name, given = question(client, draw)
                status, answer, took = ask(name, **given)
                log.append((name, json.dumps(given), status, _essence(name, answer), took))
            return log

        end, memory = time.monotonic() + _SECONDS, []
        with ThreadPoolExecutor(8) as pool:
            logs = pool.map(keep_asking, range(8))
            while time.monotonic() < end:
                time.sleep(_SECONDS / 10)
                memory.append(f"{process.memory_info().rss / 2**20:.0f}")
            log = [entry for one in logs for entry in one]
        print(f"Resident MB, each {_SECONDS // 10} s: {', '.join(memory)}")
        print(f"Load {os.getloadavg()[1]:.1f}")
    for name in ("what-if", "why", "exposure"):
        print(f"  {name:10}{_spread([entry[-1] for entry in log if entry[0] == name])}", flush=True)
    expected = cache(lambda name, given: _from_python(run, name, **json.loads(given)))
    errors = [entry for entry in log if entry[2] != 200]
    wrong = [e for e in log if e[2] == 200 and not _agree(e[3], expected(*e[:2]))]
    print(f"{len(errors)} errors and {len(wrong)} wrong answers of {len(log):,}")
    for entry in [*errors, *wrong][:5]:
        print(entry, expected(*entry[:2]))


def _essence(name, answer):
    if "detail" in answer or name != "what-if":
        return answer.get("detail") or answer["text"]
    return answer["item"]["score"] if answer["fields"] else [one["id"] for one in answer["top"]]


def _from_python(run, name, user=None, item=None, remove=(), fields=None, max_users=None):
    if name != "what-if":
        return str(run.why(user, item) if user else run.exposure(item, max_users=max_users))
    if fields:
        items = run._model.items
        return run.score(user, items.listing(items.position(item)) | {"item_id": item} | fields)
    history = [one for one in _history(run, user) if one not in remove]
    return list(run.recommend(user, history=history).item_id)


def _agree(served, expected):
    return abs(served - expected) < 1e-5 if isinstance(expected, float) else served == expected


def random_clicks(seeds=3, steps=100):
    """Each seed is run on a scoring function and on stages, wide or at a phone's width."""
    counts = Counter()
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = playwright.chromium.launch(executable_path=path)
        for make in (make_run, make_system):
            with make().serve(port=0, wait=False) as server:
                for seed in range(seeds):
                    with opened(browser, server.url, (WIDE, PHONE)[seed % 2]) as page:
                        page.emulate_media(reduced_motion="reduce")
                        page.add_init_script(NETWORK)
                        counts += click_at_random(page, server.url, make(), seed, steps)
    print(f"  no disagreement in {2 * seeds * steps:,} steps: {dict(counts)}")
