import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import urllib3

import whyrec
from tests.server.world import INTERACTIONS, ITEMS, SameMaterial, ask, make_run, request
from whyrec.server import _limits


def _questions():
    for n in range(2):
        pair = {"user": f"V{n}", "item": 20 + n}
        yield "why", pair
        yield "exposure", {"item": n}
        yield "advice", {"item": 7 + n, "word": "copper", "max_edits": 1}
        for word in ("Oak", "Glass", "Copper"):
            yield "what-if", pair | {"remove": [n], "fields": {"title": f"{word} jug"}}
            yield "what-if", pair | {"add": [23 + len(word)]}


def _essence(server, question):
    answer = ask(server, question[0], **question[1])
    if "text" in answer:
        return answer["text"]
    return [(p["id"], p["rank"], round(p["score"], 3)) for p in [*answer["top"], answer["item"]]]


@pytest.mark.parametrize("kind", ["recommender", "scorer"])
def test_requests_at_once_get_the_answers_that_they_get_alone(kind, encoder):
    def scorer(users, items):
        return np.einsum("ij,ij->i", users, items)

    if kind == "scorer":
        frames = INTERACTIONS, ITEMS[["item_id", "title"]]
        run = whyrec.from_frames(*frames, scorer=scorer, top_k=3, encoder={"model": encoder})
    else:
        run = make_run(SameMaterial())
    questions = list(_questions())
    mixed = random.Random(0).sample(range(2 * len(questions)), 2 * len(questions))
    with run.serve(port=0, wait=False) as server, ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda n: _essence(server, questions[n // 2]), mixed))
    with run.serve(port=0, wait=False) as server:
        alone = [_essence(server, question) for question in questions]
    assert together == [alone[n // 2] for n in mixed]


@pytest.fixture
def endless(monkeypatch):
    """A server whose exposure scores for as long as it is allowed to, and two events about it."""
    started, ended = threading.Event(), threading.Event()

    def exposure(run, *arguments, **options):
        started.set()
        try:
            while True:
                run.recommend("U1")
        finally:
            ended.set()

    monkeypatch.setattr(whyrec.Run, "exposure", exposure)
    with make_run().serve(port=0, wait=False) as server:
        yield server, started, ended


def test_a_slow_search_holds_up_nothing_else_and_ends_when_its_client_leaves(endless, monkeypatch):
    server, started, ended = endless
    monkeypatch.setattr(_limits, "WAITING", 1)
    connection = urllib3.connection.HTTPConnection(server.url.removeprefix("http://"))
    connection.request("GET", "/api/exposure?item=1")
    assert started.wait(30)
    assert urllib3.request("GET", server.url).status == 200
    assert ask(server, "what-if", user="U1", item=1, remove=[0])["item"]["rank"] > 3
    assert ask(server, "why", user="U1", item=1)["rank"] == 1
    assert request(server, "exposure", item=2).status == 429
    assert not ended.is_set()
    connection.close()
    assert ended.wait(30)


def test_a_search_ends_at_its_time_limit(endless, monkeypatch):
    monkeypatch.setattr(_limits, "SECONDS", 0.05)
    response = request(endless[0], "exposure", item=1)
    assert (response.status, "limit of 0.05 s" in response.json()["detail"]) == (503, True)


def test_stopping_ends_a_search_and_tells_its_client(endless):
    server, started, ended = endless
    with ThreadPoolExecutor(1) as pool:
        response = pool.submit(request, server, "exposure", item=1)
        assert started.wait(30)
        server.stop()
        assert ended.is_set()
        assert "is stopping" in response.result().json()["detail"]
