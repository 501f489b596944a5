import pickle
import runpy
import time
import traceback
from datetime import date
from decimal import Decimal
from email.utils import formatdate
from threading import Event

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.adapters.server import serving
from tests.support import REPOSITORY
from whyrec import Query, WhyrecError
from whyrec.adapters import from_http

SHOP = runpy.run_path(str(REPOSITORY / "docs/example_shop.py"))
ITEMS, LOCAL, ANN = SHOP["items"], SHOP["same_material"], [Query("ann", [1, 2])]


@pytest.fixture
def server():
    with serving(LOCAL) as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


def run_of(recommender):
    return whyrec.from_frames(SHOP["interactions"], ITEMS, recommender=recommender, top_k=2)


@pytest.mark.parametrize("method", ["history", "minimal"])
def test_answers_are_those_of_the_same_model_in_this_process(server, method):
    remote = run_of(from_http(server.url)).explain("ann", 3, method=method)
    assert remote.verified and remote.edits == SHOP["run"].explain("ann", 3, method=method).edits


def test_jitter_is_refused_until_it_has_a_tolerance(server):
    noise = np.random.default_rng(0).uniform
    server.recommender = lambda q, rows: LOCAL(q, rows) + noise(0, 0.004, (len(q), len(rows)))
    with pytest.raises(WhyrecError, match="tolerance"):
        run_of(from_http(server.url))
    answer = run_of(from_http(server.url, tolerance=0.004)).explain("ann", 3, method="history")
    assert answer.verified and [edit.before for edit in answer.edits] == ["1"]


def test_a_call_is_cut_into_batches(server):
    queries = [Query(None, [item]) for item in range(1, 6)]
    scores = from_http(server.url, batch_size=3, max_items=4)(queries, ITEMS)
    np.testing.assert_array_equal(scores, LOCAL(queries, ITEMS))
    sizes = [(len(sent["queries"]), len(sent["items"])) for sent in server.requests]
    assert sorted(sizes) == [(2, 2), (2, 4), (3, 2), (3, 4)]


def test_every_kind_of_cell_is_strict_json_and_null_filters_out(server):
    cells = {
        "item_id": ([2**60 + 1, 2], [2**60 + 1, 2]),
        "price": ([0.1 + 0.2, np.nan], [0.30000000000000004, None]),
        "cost": ([Decimal("2.50"), np.inf], [2.5, None]),
        "stock": (pd.array([3, None], "Int64"), [3, None]),
        "brand": (pd.Categorical(["Åsa", None]), ["Åsa", None]),
        "added": (pd.to_datetime(["2020-01-02 03:04Z", None]), ["2020-01-02T03:04:00+00:00", None]),
        "due": ([date(2020, 1, 2), pd.Timedelta("1h")], ["2020-01-02", "P0DT1H0M0S"]),
        "tags": ([np.array([1.5, np.nan]), ("a", np.int8(1))], [[1.5, None], ["a", 1]]),
        "days": ([np.array(["2020-01-02"], "M8[ns]"), []], [["2020-01-02T00:00:00"], []]),
        "more": ([{"new": np.True_}, {"b", "a"}], [{"new": True}, ["a", "b"]]),
    }
    items = pd.DataFrame({"margin": 1, **{name: ours for name, (ours, _) in cells.items()}})
    server.replies = [(200, {}, '{"scores": [[null, 2]]}')]
    scores = from_http(server.url, columns=cells)([Query(np.int64(7), np.array([2]))], items)
    assert scores.tolist() == [[-np.inf, 2]]
    assert server.requests[0] == {
        "queries": [{"user_id": 7, "history": [2]}],
        "items": [{name: sent[row] for name, (_, sent) in cells.items()} for row in (0, 1)],
    }


def test_retries_wait_as_long_as_they_are_asked_up_to_a_cap(server, waits):
    asked = ["2", formatdate(time.time() + 20, usegmt=True), "9999", "soon"]
    server.replies = [(429, {"Retry-After": after}, "") for after in asked] + [None]
    scores = from_http(server.url, retries=5, max_wait=30)(ANN, ITEMS)
    np.testing.assert_array_equal(scores, LOCAL(ANN, ITEMS))
    assert waits == [2, pytest.approx(18, abs=2), 30, 2, 4]


@pytest.mark.parametrize(
    ("reply", "requests", "message"),
    [
        ((503, {}, "busy"), 3, "503 after 3 tries.*It said: busy"),
        (None, 3, "could not be reached after 3 tries"),
        ((401, {}, ""), 1, "401. Check the credentials in headers="),
        ((413, {}, ""), 1, "Lower batch_size"),
        ((200, {}, "<html>"), 1, "not JSON"),
        ((200, {}, '{"scores": [1, 2]}'), 1, "no list of lists"),
        ((200, {}, '{"scores": []}'), 1, "0 rows of scores for 1 queries"),
        ((200, {}, '{"scores": [[1]]}'), 1, "1 scores for 2 items"),
        ((200, {}, '{"scores": [[1, "2"]]}'), 1, "not a number"),
        ((200, {}, '{"scores": [[1, NaN]]}'), 1, "NaN"),
    ],
)
def test_a_bad_answer_is_named(server, waits, reply, requests, message):
    server.replies = [reply] * 9
    with pytest.raises(WhyrecError, match=message):
        from_http(server.url, retries=2)(ANN, ITEMS[:2])
    assert len(server.requests) == requests


def test_a_slow_server_times_out(server):
    done = Event()
    server.replies = [lambda request: done.wait(5) and None]
    with pytest.raises(WhyrecError, match=r"did not answer in 0\.05 s.*Raise timeout"):
        from_http(server.url, timeout=0.05, retries=0)(ANN, ITEMS)
    done.set()


def test_secrets_reach_the_server_and_no_error(server):
    token, key = "tok-8c1f", "key-77ab"
    service = from_http(f"{server.url}?k={key}", headers={"X-Auth": f"Bearer {token}"}, retries=0)
    server.replies = [(403, {}, f"{'.' * 195}{token}"), (400, {}, f"Bad {key}, {token}"), None]
    for _ in range(3):
        with pytest.raises(WhyrecError) as error:
            service(ANN, ITEMS)
        shown = "".join(traceback.format_exception(error.value)) + repr(service)
        assert token[:4] not in shown and key not in shown
    assert server.headers[0]["X-Auth"] == f"Bearer {token}"
    with pytest.raises(WhyrecError, match="line break") as error:
        from_http(server.url, headers={"X-Auth": f"{token}\n"})
    assert token not in str(error.value)


def test_a_redirect_is_not_followed(server):
    with serving(LOCAL) as other:
        server.replies = [(307, {"Location": other.url}, "")]
        with pytest.raises(WhyrecError, match="Give the final url"):
            from_http(server.url, headers={"X-Auth": "1234"})(ANN, ITEMS)
        assert other.requests == []


def test_it_pickles_after_use(server):
    service = from_http(server.url, headers={"X-Auth": "1234"})
    np.testing.assert_array_equal(
        service(ANN, ITEMS), pickle.loads(pickle.dumps(service))(ANN, ITEMS)
    )
    assert server.headers[1]["X-Auth"] == "1234"


def test_an_endpoint_that_ignores_the_history_is_given_none(server):
    with pytest.raises(WhyrecError, match="looks the user up by id"):
        run_of(from_http(server.url, reads_history=False)).explain("ann", 3, method="history")


@pytest.mark.parametrize(
    "wrong",
    [
        *({"timeout": 0}, {"retries": -1}, {"batch_size": 0}, {"tolerance": np.nan}),
        *({"headers": "x"}, {"max_rate": 0}, {"deadline": np.nan}, {"returns": "ids"}),
    ],
)
def test_a_bad_parameter_is_named(server, wrong):
    with pytest.raises(WhyrecError, match=f"^{next(iter(wrong))} is"):
        from_http(server.url, **wrong)


def test_a_bad_url_is_named(server):
    with pytest.raises(WhyrecError, match="url must be like"):
        from_http(server.url.removeprefix("http://"))
    with pytest.raises(WhyrecError, match="Give credentials in headers="):
        from_http(server.url.replace("//", "//ann:1234@"))
