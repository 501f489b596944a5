"""The API on a system with stages, dated events, a profile and a context."""

import pandas as pd
import pytest
import urllib3

import whyrec
from tests.server.world import (
    HISTORIES,
    ITEMS,
    OLD_PRICES,
    ask,
    make_run,
    make_system,
    request,
    without_timings,
)
from whyrec.server import _responses


def _top(answer):
    return [(place["id"], place["rank"]) for place in answer["top"]]


def test_events_come_with_their_counts_and_dates_by_the_last_of_each(system_server):
    history = ask(system_server, "what-if", user="LONG", remove=[9])["history"]
    assert [(one["id"], one["state"], one["did"]) for one in (history[0], history[-1])] == [
        ("9", "removed", "bought it on 18 February (2 units)"),
        ("8", "kept", "bought it (3 times, 6 units, last on 9 March)"),
    ]


def test_a_rating_comes_with_its_date():
    rows = {"user_id": "ann", "item_id": [1, 2], "rating": [1, 5]}
    rows["timestamp"] = ["2023-05-04", "2024-06-07"]
    frame = pd.DataFrame(rows)
    run = whyrec.from_frames(frame, ITEMS, recommender=lambda q, items: [items.price] * len(q))
    assert run.what_if("ann").attrs["deeds"] == {
        "1": "gave it 1 star on 4 May 2023",
        "2": "gave it 5 stars on 7 June",
    }


def test_a_profile_a_context_and_a_skipped_stage_change_the_list(system_server):
    def ranked(**changes):
        answer = request(system_server, "what-if", user="U1", item=1, **changes)
        _responses.Reranked.model_validate_json(answer.data)
        return answer.json()

    assert _top(ranked()) == [("2", 1), ("3", 2), ("4", 3)]
    assert [one["rank"] for one in ranked()["stages"]] == [1, 1, None]
    assert _top(ranked(skip=["stock"])) == [("1", 1), ("2", 2), ("3", 3)]
    for month in (6, "6"):
        assert _top(ranked(context={"month": month})) == [("3", 1), ("21", 2), ("27", 3)]
    french = ranked(profile={"country": "France"}, remove=HISTORIES["U1"])
    assert _top(french) == [("12", 1), ("13", 2), ("14", 3)]
    assert [(v["name"], v["own"], v["value"], sorted(v["choices"])) for v in french["values"]] == [
        ("country", "Norway", "France", ["France", "Norway"]),
        ("month", "12", "12", ["12", "6"]),
    ]


@pytest.mark.parametrize(
    ("given", "arguments"),
    [
        ({"item": 1}, {}),
        ({"item": 2, "over": 20}, {"over": 20}),
        ({"item": 2, "over": 1}, {"over": 1}),
        ({"item": 21, "context": "month=6"}, {"context": {"month": 6}}),
        ({"item": 12, "profile": "country=France"}, {"profile": {"country": "France"}}),
    ],
)
def test_why_is_pythons_own_and_its_command_repeats_it(
    system_server, system, given, arguments, capsys
):
    why = system.why("U1", given["item"], **arguments)
    response = request(system_server, "why", user="U1", **given)
    assert without_timings(response.json()) == without_timings(why.to_dict())
    _responses.Why.model_validate_json(response.data)
    view = ask(system_server, "answer", user="U1", **given)
    assert view["results"] or view["before"] == str(why).splitlines()[1:] != []
    exec(view["commands"]["Python"], {"run": system})
    assert capsys.readouterr().out == f"{why}\n"


@pytest.mark.parametrize(
    ("name", "given", "says"),
    [
        ("why", {"item": 2, "context": "month"}, "context: Give each as name=value."),
        ("why", {"item": 2, "over": 2}, "Name another item"),
        ("what-if", {"context": {"month": "June"}}, "month cannot be 'June'"),
        ("what-if", {"context": {"month": [6]}}, "context: Give a value for each name"),
        ("what-if", {"profile": {"contry": "France"}}, "Did you mean 'country'?"),
        ("what-if", {"skip": ["stok"]}, "Did you mean 'stock'?"),
    ],
)
def test_bad_input_gets_a_sentence(system_server, name, given, says):
    response = request(system_server, name, user="U1", **given)
    assert (response.status, says in response.json()["detail"]) == (422, True), response.data


def test_the_diff_is_pythons_own_and_nothing_says_who_taught_it(system_server, server, system):
    diff = whyrec.diff(make_system(OLD_PRICES), system)
    overall = request(system_server, "diff")
    assert _responses.Diff.model_validate_json(overall.data).findings == diff.findings != []
    change = request(system_server, "change", user="U1", item=2)
    assert _responses.Change.model_validate_json(change.data).text == str(diff.why("U1", 2))
    assert [place["id"] for place in change.json()["old_top"]] == ["3", "4", "5"]
    assert request(system_server, "change", user="U2", item=2).status == 404
    assert request(server, "diff").status == 404
    paths = urllib3.request("GET", f"{system_server.url}/openapi.json").json()["paths"]
    assert not [path for path in paths if "taught" in path]


def test_reach_counts_the_lists_of_a_shop_that_has_the_edit(server, run):
    edited = ITEMS.copy()
    edited.loc[7, "title"] = "Copper tray"
    answer = ask(server, "reach", item=7, fields={"title": "Copper tray"})
    before, after = (
        set(one.exposure(7).ranks.loc[lambda ranks: ranks <= 3].index)
        for one in (run, make_run(items=edited))
    )
    assert {move["user"] for move in answer["gained"]} == after - before != set()
    counts = run.exposure(7).users, len(before), len(after)
    assert (answer["users"], answer["before"], answer["after"]) == counts


def test_a_hyphenated_word_may_be_added(run):
    assert [edit.after for edit in run.improve(7, words=["copper-lined"]).edits] == ["copper-lined"]
    locked = {"locked_words": ["lined"]}
    assert not run.improve(7, words=["copper-lined"], constraints=locked).edits
    for word in ("copper-", "of-the", "copper/oak"):
        with pytest.raises(whyrec.WhyrecError, match="is not one word"):
            run.improve(7, words=[word])


def test_a_stages_own_error_stays_in_the_terminal(caplog):
    def ranker(query, rows):
        return rows if query.history else {}["a secret"]

    rows = pd.DataFrame({"user_id": ["ann"], "item_id": [1]})
    run = whyrec.from_frames(rows, ITEMS, recommender=whyrec.Stages(ranker=ranker))
    with run.serve(port=0, wait=False) as server:
        response = request(server, "what-if", user="ann", remove=[1])
    assert "raised KeyError" in response.json()["detail"]
    assert b"secret" not in response.data and "a secret" in caplog.text
