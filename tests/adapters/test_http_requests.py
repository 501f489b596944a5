"""What `from_http` sends of a request, and its form for a service that returns a list."""

import json
import pickle
import runpy
import time
from itertools import count

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.adapters.server import serving
from tests.support import REPOSITORY
from whyrec import Query, WhyrecError
from whyrec.adapters import from_http

SHOP = runpy.run_path(str(REPOSITORY / "docs/example_shop.py"))
ITEMS, LOCAL = SHOP["items"], SHOP["same_material"]
EVENTS = SHOP["interactions"][["user_id", "item_id"]].assign(
    rating=4.5, day=pd.Timestamp("2025-05-04", tz="UTC"), gift=pd.NA
)
USERS = EVENTS[["user_id"]].drop_duplicates().assign(country=lambda rows: rows.user_id.str.upper())
WHOLE = {
    "user_id": "ann",
    "history": [1, 2],
    "events": {"rating": [4.5, 4.5], "day": ["2025-05-04T00:00:00+00:00"] * 2, "gift": [None] * 2},
    "profile": {"country": "ANN"},
    "context": {"month": 12},
}


def run_of(recommender):
    more = {"users": USERS, "context": {"month": np.int64(12)}, "top_k": 2}
    return whyrec.from_frames(EVENTS, ITEMS, recommender=recommender, **more)


@pytest.fixture
def clock(monkeypatch):
    """Time passes only in sleep, or where a test moves it."""
    now = [1000.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: now.__setitem__(0, now[0] + seconds))
    return now


def test_a_query_has_its_events_profile_and_context_or_those_that_are_named():
    with serving(LOCAL) as server:
        run_of(from_http(server.url)).recommend("ann")
        assert server.requests[-1]["queries"] == [WHOLE]
        run_of(from_http(server.url, query_columns=["rating"])).recommend("ann")
        assert server.requests[-1]["queries"] == [
            {"user_id": "ann", "history": [1, 2], "events": {"rating": [4.5, 4.5]}}
        ]
        with pytest.raises(WhyrecError, match="Did you mean 'rating'"):
            run_of(from_http(server.url, query_columns=["ratin"]))


@pytest.mark.parametrize("refusal", [(422, {}, "extra field"), (500, {}, ""), None])
def test_a_server_that_takes_only_an_id_and_a_history_still_works(refusal, clock):
    def strict(request):
        if any(len(query) > 2 for query in request["queries"]):
            return refusal
        scores = LOCAL([Query(**q) for q in request["queries"]], pd.DataFrame(request["items"]))
        return 200, {}, json.dumps({"scores": np.asarray(scores).tolist()})

    with serving(None) as server:
        server.replies = [strict] * 999
        with pytest.warns(UserWarning, match="answers only without events"):
            run = run_of(from_http(server.url))
        assert run.why("ann", 3).history.edits == SHOP["run"].why("ann", 3).history.edits


def test_a_passing_failure_does_not_cost_the_events():
    with serving(LOCAL) as server:
        server.replies = [(500, {}, "")]
        run = run_of(from_http(server.url, retries=0))
        server.replies = [(400, {}, "")]
        with pytest.raises(WhyrecError, match="answered 400"):
            run.recommend("ann")
        run.recommend("ann")
        assert server.requests[-1]["queries"] == [WHOLE]


def top_two(query, rows):
    """Item 3 follows item 1, and item 6 is for ann's country alone, if it is cheap."""
    is_cheap = rows.empty or not (rows.price[rows.item_id == 6] >= 5).any()
    first = [3] * (1 in query.history) + [6] * (query.profile.get("country") == "ANN" and is_cheap)
    return [*first, 5, 4][:2]


@pytest.fixture
def service():
    with serving(top_two) as server:
        yield server


def test_a_list_is_explained_from_its_ids_alone(service, clock):
    run = run_of(pickle.loads(pickle.dumps(from_http(service.url, returns="list"))))
    assert run.recommend("ann").item_id.tolist() == ["3", "6"]
    assert service.requests[-1] == WHOLE
    by_history, by_profile = run.why("ann", 3), run.why("ann", 6)
    assert [edit.before for edit in by_history.history.edits] == ["1"]
    assert (by_profile.main, by_profile.profile.causes) == ("profile", ("country",))
    missing = run.why("ann", 4)
    assert missing.rank is None and "Its listing was not tested" in str(missing)
    assert not any("items" in request for request in service.requests)


def test_a_service_that_reads_the_listing_is_sent_it(service, clock):
    options = {"reads_listing": True, "columns": ["item_id", "price"]}
    run = run_of(from_http(service.url, returns="list", **options))
    assert run.what_if("ann", item=6, fields={"price": 9}).item_id.tolist()[:2] == ["3", "5"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[3, 6]", 'no list under "items"'),
        ('{"items": [{"id": 3}]}', "neither a number nor a string"),
        ('{"items": [3, 99]}', "returned 99, which is no item's id"),
        ('{"items": [3, "3"]}', "returned 3 twice"),
    ],
)
def test_a_bad_list_is_named(service, clock, text, message):
    service.replies = [(200, {}, text)]
    with pytest.raises(WhyrecError, match=message):
        run_of(from_http(service.url, returns="list"))


@pytest.mark.parametrize(("options", "gap"), [({}, 0.1), ({"max_rate": 0.5}, 2)])
def test_requests_and_their_retries_keep_to_the_rate(service, clock, options, gap):
    times = []

    def noting(request):
        times.append(clock[0])
        return (503, {}, "") if len(times) == 2 else (200, {}, '{"items": [3]}')

    service.replies = [noting] * 999
    run_of(from_http(service.url, returns="list", **options)).why("ann", 3)
    assert len(times) > 10 and np.diff(times) == pytest.approx(gap)


def test_the_deadline_ends_a_verb_and_the_next_has_its_own(service, clock):
    run = run_of(from_http(service.url, returns="list", max_rate=1, deadline=3.5))
    for item in 3, 4:
        time.sleep(5)
        start, sent = clock[0], len(service.requests)
        with pytest.raises(WhyrecError, match=r"pass the deadline of 3\.5 s"):
            run.why("ann", item)
        assert (clock[0] - start, len(service.requests) - sent) == (3, 4)
    assert len(run.recommend("bob")) == 2


def test_no_wait_for_a_retry_and_no_slow_answer_passes_the_deadline(service, clock):
    run = run_of(from_http(service.url, returns="list", deadline=20))
    service.replies, start = [(429, {"Retry-After": "30"}, "")], clock[0]
    with pytest.raises(WhyrecError, match="deadline"):
        run.recommend("ann")
    assert clock[0] - start < 1
    service.replies = [lambda request: time.sleep(21) or (200, {}, '{"items": [3]}')]
    with pytest.raises(WhyrecError, match="deadline"):
        run.recommend("ann")


def test_no_failed_request_is_taken_for_an_answer(service, clock):
    """Whichever request of a why-not fails, the verb raises."""
    run = run_of(from_http(service.url, returns="list", retries=0, reads_listing=True))

    def answer(request):
        return 200, {}, '{"items": [3, 6]}'

    for good in count():
        service.replies, sent = [answer] * good + [(503, {}, "")], len(service.requests)
        try:
            run.why("ann", 4)
        except WhyrecError as error:
            assert "503" in str(error)
        else:
            assert len(service.requests) - sent == good > 5
            break
