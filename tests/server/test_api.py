import json
import shlex
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import urllib3

import whyrec
from tests.server.world import (
    HISTORIES,
    INTERACTIONS,
    ITEMS,
    ODD_USER,
    SameMaterial,
    ask,
    make_run,
    request,
    without_timings,
)
from tests.support import whyrec as command
from whyrec.server import _responses

_PAIR = {"user": "U1", "item": 1}


@pytest.mark.parametrize(
    "given",
    [
        {"user": "U1", "item": 1},
        {"user": ODD_USER, "item": 20, "k": 2},
        {"history": [0, 6], "item": 7},
        {"user": "U1", "item": 9, "candidates": [1, 9, 20, 21, 22]},
    ],
)
def test_why_is_pythons_own(server, run, given):
    rest = {name: value for name, value in given.items() if name not in ("user", "item")}
    expected = run.why(given.get("user"), given["item"], **rest).to_dict()
    assert without_timings(ask(server, "why", **given)) == without_timings(expected)


def test_another_history_is_ranked_as_python_ranks_it(server, run):
    before = run.recommend("U1", k=30)
    after = run.recommend("U1", 30, history=[25, 18, 7])
    answer = ask(server, "what-if", user="U1", remove=[0], add=[7], k=30)
    assert [(p["id"], p["rank"], p["score"]) for p in answer["top"]] == list(
        after.itertuples(index=False, name=None)
    )
    ranks = dict(before.values[:, :2])
    assert [p["rank_before"] for p in answer["top"]] == list(map(ranks.get, after.item_id))
    assert [p["state"] for p in answer["history"]] == ["kept", "kept", "removed", "added"]


@pytest.mark.parametrize("has_ties", [False, True])
def test_an_applied_explanation_gives_its_rank(has_ties):
    plain = SameMaterial()
    run, applied = make_run((lambda q, rows: plain(q, rows).round(1)) if has_ties else plain), set()
    with run.serve(port=0, wait=False) as server:
        for item in (1, 3, 8, 19):
            answer = ask(server, "answer", user="U1", item=item)
            assert ask(server, "what-if", user="U1", item=item)["item"]["rank"] == answer["rank"]
            for result in answer["results"]:
                moved = ask(server, "what-if", user="U1", item=item, **result["what_if"])
                assert moved["item"]["rank"] == result["rank_after"]
                applied |= result["what_if"].keys()
    assert applied >= {"remove", "without"} | (set() if has_ties else {"add"})


def test_typed_values_are_scored_for_that_item_alone(server, run):
    typed = {"title": "Enamel tray", "price": "1.5", "brand": "Summit"}
    answer = ask(server, "what-if", user="U1", item=7, fields=typed)
    assert answer["item"]["score"] == run.score("U1", ITEMS.loc[7].to_dict() | typed)
    assert [p["id"] for p in answer["top"]] == ["7", *run.recommend("U1").item_id[:2]]
    assert [(p["rank_before"], p["rank"]) for p in answer["dropped"]] == [(3, 4)]


def test_a_tie_is_stated(server):
    twin = {"title": "Enamel tray", "price": ITEMS.price[1]}
    assert ask(server, "what-if", user="U1", item=7)["item"]["tied_with"] == 0
    item = ask(server, "what-if", user="U1", item=7, fields=twin)["item"]
    assert (item["rank"], item["tied_with"]) == (2, 1)


def test_labels_are_checked_and_edited():
    rows, plain = ITEMS.assign(tags=[["new", "sale"], ["new"]] * 15), SameMaterial()

    def on_sale(queries, items):
        return plain(queries, items) + 10 * np.array(["sale" in tags for tags in items.tags])

    columns = {"kinds": {"tags": "labels"}}
    run = whyrec.from_frames(INTERACTIONS, rows, recommender=on_sale, columns=columns)
    with run.serve(port=0, wait=False) as server:
        item = ask(server, "what-if", **_PAIR, fields={"tags": "new | sale"})["item"]
        assert (item["rank_before"], item["rank"]) == (14, 1)
        refusal = request(server, "what-if", **_PAIR, fields={"tags": "sales"})
        assert "Did you mean 'sale'?" in refusal.json()["detail"]


def test_a_venues_hours_are_checked_and_edited(venues_run):
    listing = venues_run.items.iloc[0].dropna().to_dict()
    with venues_run.serve(port=0, wait=False) as server:

        def edited(hours):
            given = {"item": listing["item_id"], "fields": {"hours.Friday": hours}}
            return request(server, "what-if", user="U0001", **given).json()

        for typed, value in (("closed", None), ("03:00-23:00", "03:00-23:00")):
            expected = venues_run.score("U0001", listing | {"hours.Friday": value})
            assert edited(typed)["item"]["score"] == pytest.approx(expected)
        assert edited("closed")["item"]["score"] != pytest.approx(expected)
        assert "fields.hours.Friday: Hours should read like" in edited("9 to 5")["detail"]


def test_asking_about_an_owned_item_leaves_the_list_alone(server, run):
    answer = ask(server, "what-if", user="U1", item=0)
    assert [(p["id"], p["rank"]) for p in answer["top"]] == list(
        run.recommend("U1")[["item_id", "rank"]].itertuples(index=False, name=None)
    )


def test_an_items_answers_are_pythons_own(server, run):
    exposure = ask(server, "exposure", item=1)
    assert exposure.items() >= run.exposure(1).to_dict().items()
    causes = ask(server, "causes", item=1)
    assert ask(server, "causes", item=1, user=next(iter(exposure["ranks"])))["users"] == 1
    assert causes["users"] == exposure["shown"] > 0
    counts = [(one["kind"], one["cause"], one["users"]) for one in causes["causes"]]
    assert ("trait", "Enamel", exposure["shown"]) in counts
    assert [one for one in causes["causes"] if one["kind"] == "history"] == exposure["causes"] != []
    advice = run.improve(7, words=["copper"])
    assert advice.edits
    assert ask(server, "advice", item=7, word="copper")["text"] == str(advice)


def test_search_puts_the_very_id_first(server):
    assert ask(server, "search", q="u10")["users"] == ["U10", "U100"]
    assert ask(server, "search", q="2")["items"][0]["id"] == "2"
    found = ask(server, "search", q="stool COPPER", limit=1)
    assert (len(found["items"]), found["item_count"]) == (1, 2)


def test_every_answer_fits_its_description(server):
    examples = {
        "why": {"user": "U1", "item": 1},
        "what-if": {"user": "U1", "item": 1, "remove": [0]},
        "search": {"q": "1"},
        "item": {"item": 1},
        "exposure": {"item": 1},
        "causes": {"item": 1, "user": "U1"},
        "reach": {"item": 1, "without": ["Enamel"]},
        "audit": {},
        "advice": {"item": 7, "word": "copper"},
    }
    paths = urllib3.request("GET", f"{server.url}/openapi.json").json()["paths"]
    assert set(paths) == {f"/api/{name}" for name in examples}
    for name, given in examples.items():
        (operation,) = paths[f"/api/{name}"].values()
        schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
        form = getattr(_responses, schema["$ref"].rpartition("/")[2])
        form.model_validate_json(request(server, name, **given).data)


@pytest.mark.parametrize(
    ("name", "given", "status", "says"),
    [
        ("why", {"user": "U2", "item": 1}, 404, "Unknown user 'U2'"),
        ("why", {"user": "U1", "item": "../x"}, 404, "Unknown item '../x'"),
        ("why", {"user": "U1"}, 422, "item is missing"),
        ("why", {"item": 1}, 422, "Give user or, for a visitor, history"),
        ("why", _PAIR | {"k": 101}, 422, "k: Input should be less than or equal to 100"),
        ("why", _PAIR | {"explainer": "os:getcwd"}, 422, "explainer is not a parameter"),
        ("exposure", {"item": 1, "max_users": "all"}, 422, "max_users: "),
        ("advice", {"item": 1, "word": "two words"}, 422, "is not one word"),
        ("what-if", _PAIR | {"remove": [5]}, 422, "remove: item '5' is not in the history"),
        ("what-if", _PAIR | {"add": [0]}, 422, "add: item '0' is in the history already"),
        ("what-if", _PAIR | {"add": [1] * 1001}, 422, "add: List should have at most 1000"),
        ("what-if", _PAIR | {"without": ["Enamle"]}, 422, "Did you mean 'Enamel'?"),
        ("what-if", {"user": "U1", "without": ["Enamel"]}, 422, "Name it as item"),
        ("what-if", _PAIR | {"fields": {"item_id": 3}}, 422, "'item_id' cannot be changed"),
        ("what-if", _PAIR | {"fields": {"price": "nan"}}, 422, "fields.price: Give a number"),
        ("what-if", _PAIR | {"fields": {"brand": "Harbour"}}, 422, "Did you mean 'Harbor'?"),
        ("what-if", _PAIR | {"fields": {"title": "x" * 100_000}}, 413, "limit of 100,000 bytes"),
        ("nothing", {}, 404, "/docs lists"),
    ],
)
def test_bad_input_gets_a_sentence(server, name, given, status, says):
    response = request(server, name, **given)
    assert (response.status, says in response.json()["detail"]) == (status, True), response.data


def test_a_recommenders_failure_shows_no_traceback():
    recommender = SameMaterial()
    with make_run(recommender).serve(port=0, wait=False) as server:
        recommender.on_call = lambda queries: {}["a secret"]
        response = request(server, "why", **_PAIR)
        assert (response.status, "KeyError" in response.json()["detail"]) == (500, True)
        assert b"secret" not in response.data
        recommender.on_call = lambda queries: None
        assert ask(server, "why", **_PAIR)["rank"] == 1


def test_an_empty_history_that_the_recommender_refuses_is_the_requests_fault():
    recommender = SameMaterial()
    with make_run(recommender).serve(port=0, wait=False) as server:
        recommender.on_call = lambda queries: [query.history[-1] for query in queries]
        response = request(server, "what-if", user="U1", remove=HISTORIES["U1"])
        assert (response.status, "an empty history" in response.json()["detail"]) == (422, True)


def test_another_method_is_told_the_right_one(server):
    response = urllib3.request("GET", f"{server.url}/api/what-if")
    assert response.json() == {"detail": "This address takes POST, not GET."}


def test_a_filtered_item_is_in_no_list_and_has_no_score():
    plain = SameMaterial()
    run = make_run(lambda queries, rows: np.where(rows.item_id == 1, -np.inf, plain(queries, rows)))
    with run.serve(port=0, wait=False) as server:
        answer = ask(server, "what-if", **_PAIR, remove=[25], k=30)
        assert (answer["item"]["score"], len(answer["top"])) == (None, 27)
        assert "filters it out" in ask(server, "answer", **_PAIR)["before"][0]


def test_only_known_names_reach_it(server, run):
    def status(running, host):
        return urllib3.request("GET", running.link, headers={"Host": host}).status

    assert server.url.startswith("http://127.0.0.1:")
    assert (status(server, "localhost:80"), status(server, "shop.example")) == (200, 400)
    with run.serve(port=0, allowed_hosts=["shop.example"], wait=False) as named:
        assert (status(named, "shop.example"), status(named, "other.example")) == (200, 400)
    with pytest.raises(whyrec.WhyrecError, match="Give another host or port"):
        run.serve(port=int(server.url.rpartition(":")[2]))


def test_copied_python_gives_the_answer(server, run, capsys):
    answer = ask(server, "answer", user=ODD_USER, item=20)
    exec(answer["commands"]["Python"], {"run": run})
    assert f"#{answer['rank']} of {answer['among']}" in capsys.readouterr().out
    moved = ask(server, "what-if", user=ODD_USER, remove=[26], add=[0])
    exec(moved["commands"]["Python"], {"run": run})
    printed = [line.split()[1] for line in capsys.readouterr().out.splitlines()[1:]]
    assert printed == [place["id"] for place in moved["top"]]
    assert json.loads(shlex.split(moved["commands"]["shell"])[-2])["user"] == ODD_USER


def test_the_command_serves_a_stored_run_and_writes_nothing(own_shop):
    def files():
        return {path: path.stat().st_mtime_ns for path in own_shop.data_dir.rglob("*")}

    before = files()
    arguments = ["serve", "--corpus", "demo_shop", "--data-dir", own_shop.data_dir, "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    # A shell that runs the tests in the background has them ignore Ctrl+C.
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([sys.executable, "-m", "whyrec", *arguments], **pipes) as process:
        try:
            line = next(line for line in process.stdout if "The explorer is at" in line)
            server = SimpleNamespace(url=line.split()[4])
            assert b"NDCG@5" in urllib3.request("GET", server.url).data
            item = ask(server, "what-if", user="U0001")["top"][1]["id"]
            answer = ask(server, "answer", user="U0001", item=item)
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(), "Traceback" in process.stdout.read()) == (0, False)
    assert files() == before
    printed = command(*shlex.split(answer["commands"]["shell"])[1:]).output
    assert f"#2 of {answer['among']}" in printed
