"""A stored run of a shop's own stages, which read its events, its users and the month."""

import json
import re
import sys
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import Project
from tests.support import whyrec as command
from whyrec.ranking import ListRule
from whyrec.reporting import _sample

SYSTEM = """
import numpy as np
import whyrec

asked = []


def rank(query, rows):
    asked.append(query)
    bulk = [i for i, n in zip(query.history, query.events["Qty"]) if n >= 10]
    score = -rows.item_id.str[1:].astype(int) / 100
    score += (rows.item_id == "p20") * (query.profile["country"] == "France")
    score += (rows.item_id == "p21") * (query.context["month"] == 12)
    score += (rows.item_id == "p22") * ("p3" in bulk)
    return rows.iloc[np.argsort(-score.to_numpy(), kind="stable")]


def campaign(query, rows):
    return ["p23", *rows.item_id[rows.item_id != "p23"]][:6]


system = whyrec.Stages(ranker=rank, campaign=campaign)


def shuffling(query, rows):
    return rows.sample(frac=1)


unseeded = whyrec.Stages(ranker=rank, explore=shuffling)
"""
PARAMETERS = (
    "recommender.model=whole_shop:system,context.month=12,top_k=4,split.min_history=4,"
    "split.held_out=1,cleaning.min_item_rows=1,explanation.max_users=6,"
    "explanation.stability.seeds=0,evaluation.resamples=100"
)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder, draw = tmp_path_factory.mktemp("whole"), np.random.default_rng(0)
    rows = [(f"c{u}", f"p{i}", 1) for u in range(6) for i in draw.choice(np.arange(5, 24), 8)]
    rows = [(f"c{u}", "p3", n) for u in range(6) for n in (12, 2)] + [*rows, ("c0", "p3", -1)]
    rows += [("", f"p{i}", 1) for i in range(24)]
    lines = pd.DataFrame(rows, columns=["customer", "sku", "Qty"])
    lines["day"] = pd.date_range("2025-05-01", periods=len(lines), freq="h")
    lines["month"] = draw.choice([5, 6, 7], len(lines))
    lines.to_csv(folder / "orders.csv", index=False)
    countries = ["France", "Spain", "Peru", "Chile", "Spain", "Peru", "France"]
    users = pd.DataFrame({"id": [f"c{u}" for u in range(7)], "country": countries})
    users.assign(email=users.id + "@private.example").to_csv(folder / "people.csv", index=False)
    (folder / "whole_shop.py").write_text(SYSTEM)
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        files = "--interactions", "orders.csv", "--users", "people.csv"
        assert command("init", "whole", *files, "--params", PARAMETERS).exit_code == 0
        environment = folder / "conf/whole/parameters.yml"
        chosen = "\nexplanation:\n  methods: [history, profile, context, stages]\n"
        environment.write_text(environment.read_text().replace("\nexplanation:\n", chosen))
        project = Project(folder / "data", env="whole")
        result = project.attempt("--stale")
        assert result.exit_code == 0, result.output
        yield project, lines, result.output
    sys.modules.pop("whole_shop")


def last_query(run, *arguments, **options):
    run.recommend(*arguments, **options)
    return sys.modules["whole_shop"].asked[-1]


def test_the_system_gets_each_line_as_the_file_has_it(stored):
    _, lines, _ = stored
    run, own = whyrec.load("whole"), lines[lines.customer == "c0"]
    query = last_query(run, "c0")
    assert list(query.history) == list(own.sku)
    assert {h: list(v) for h, v in query.events.items()} == {
        header: list(own[header]) for header in ("Qty", "day", "month")
    }
    assert (query.profile["country"], dict(query.context)) == ("France", {"month": 12})
    # A sampled list hides the last item, and has the first line of each other one.
    query, firsts = last_query(run, "c0", candidates="sampled"), own.drop_duplicates("sku")[:-1]
    assert list(query.history) == list(firsts.sku)
    assert list(query.events["day"]) == list(firsts.day)
    assert "p20" in list(run.recommend("c6").item_id)


def test_each_planted_cause_leads_its_answer(stored):
    run = whyrec.load("whole")
    answers = [run.why("c0", f"p{n}") for n in range(20, 24)]
    assert [why.main for why in answers] == ["profile", "context", "history", "stages"]
    assert "bought item p3 (2 times, 13 units, last on 1 May)" in str(answers[2])


def test_the_outputs_carry_every_kind(stored):
    project, _, printed = stored
    figures = project.load("metrics")["explainers"]
    rates = {name: figures[name]["verified_rate"] for name in ("profile", "context", "stages")}
    assert rates == pytest.approx({"profile": 1 / 24, "context": 6 / 24, "stages": 6 / 24})
    causes = project.load("causes").dropna()
    named = set(zip(causes.item_id, causes.kind, causes.feature, strict=True))
    planted = {("p20", "profile", "country"), ("p21", "context", "month")}
    assert planted | {("p23", "stage", "campaign")} <= named
    for part in rates:
        assert f"explained by the {part}:" in printed
        assert f"Reasons in the {part}" in project.load("report")


def test_the_report_shows_a_profile_only_where_it_is_the_cause(stored):
    project, _, _ = stored
    page = project.load("report")
    assert "private.example" not in page
    users = json.loads(re.search(r'(\{"users":.*?\})</script>', page)[1])["users"]
    assert sorted("France" in json.dumps(user) for user in users) == [False] * 5 + [True]


def test_an_unverified_or_second_change_of_profile_is_not_shown_beside_an_alias(stored):
    result = whyrec.load("whole").why("c0", "p20").profile
    email = (whyrec.Edit("profile", "email", "c0@private.example", "x"),)
    for change in ({"alternatives": (email,)}, {"edits": email, "verified": False}):
        told = _sample.replace(result, asides=(f"Or: {email[0]}.",), **change)
        assert "private" in str(_sample.result_view(told))
        assert "private" not in str(_sample.result_view(_sample._discreet(told)))


def test_stages_that_shuffle_are_refused_and_another_month_is_another_run(stored):
    project, _, _ = stored
    refusal = project.refusal("--stale", recommender__model="whole_shop:unseeded")
    assert "The stage explore gives two lists" in refusal
    assert project.outdated(context__month=6)["train_recommender"].endswith("12, is now 6")


def test_an_item_that_is_not_returned_is_no_hit():
    scores = np.array([1, -np.inf, -np.inf])
    assert ListRule(top_k=3).ndcg(np.arange(3), scores, np.array([2]), 3) == 0


def test_a_run_without_those_kinds_says_nothing_of_them_and_copies_no_review(shop):
    skipped = shop.load("metrics")["skipped"]
    assert all(skipped[name].endswith("has none.") for name in ("profile", "context", "stages"))
    assert "has none" not in shop.load("report").partition("<script")[0]
    assert "Because they reviewed" in " ".join(shop.load("explanations_history").sentence)
    stored = [name for name in shop.load("served_events").schema.names if "." in name]
    assert stored == ["file.timestamp", "file.rating"]
