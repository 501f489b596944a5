"""`audit`, against plain loops and planted faults."""

import json

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.benchmarks.systems.collaborative_models import PlainEase
from tests.questions.faults import adding, generated_shop, planted, stack
from tests.support import whyrec as command

K = 5
ROWS, ITEMS, PEOPLE = generated_shop()
EASE = PlainEase(ROWS, ITEMS)
FAULTS = planted(EASE, ROWS, ITEMS, PEOPLE, "Wool")


def run_of(recommender, rows=ROWS, items=ITEMS, **more):
    return whyrec.from_frames(rows, items, users=PEOPLE, recommender=recommender, **more)


@pytest.fixture(scope="module")
def sound():
    return run_of(EASE).audit(by=["country"])


def top_of(history):
    scores = EASE.scores([history])[0]
    scores[history] = -np.inf
    return set(np.argsort(-scores)[:K].tolist())


def test_figures_are_those_of_a_plain_loop(sound):
    tops = {user: top_of(history) for user, history in EASE.histories.items()}
    shown = np.bincount([item for top in tops.values() for item in top], minlength=len(ITEMS))
    assert sound.items.shown.tolist() == shown.tolist()
    assert sound.figures["coverage"] == np.mean(shown > 0)
    assert sound.figures["concentration"] == pytest.approx(np.sort(shown)[-K:].sum() / shown.sum())
    best = np.argsort(-np.bincount(ROWS.item_id), kind="stable")[:K]
    assert sound.figures["best_sellers"] == pytest.approx(shown[best].sum() / shown.sum())
    steerers = {
        user: [one for one in own if 2 * len(tops[user] - top_of(own[own != one])) > K]
        for user, own in EASE.histories.items()
        if len(own) >= 3
    }
    assert sound.figures["fragile"] == pytest.approx(np.mean([*map(bool, steerers.values())]))
    assert sound.items.steers.sum() == sum(map(len, steerers.values()))
    for row in sound.users.dropna(subset="hangs_on").itertuples():
        assert int(row.hangs_on) in steerers[int(row.user_id)]
    french = set().union(*(tops[user] for user in PEOPLE.user_id[PEOPLE.country == "France"]))
    assert sound.figures["coverage[country=France]"] == len(french) / len(ITEMS)
    assert sound.figures["decided_by.country"] == 0 and not sound.intervals


def test_shares_are_those_that_were_built_in():
    """Of five places, two go to all, one by country, one by month, and one by the history."""
    rows = pd.DataFrame({"user_id": range(100), "item_id": range(50, 150)})
    rows["month"] = rows.user_id % 2

    def recommender(queries, items):
        def chosen(query):
            country = ["UK", "France", "Spain"].index(query.profile["country"])
            return [0, 1, 2 + country, 5 + query.context["month"], *query.history]

        return [items.item_id.isin(chosen(query)) for query in queries]

    audit = whyrec.from_frames(
        rows,
        ITEMS,
        users=PEOPLE[:100],
        context={"month": 1},
        recommender=recommender,
        exclude_seen=False,
    ).audit()
    wanted = {"impersonal": 0.8, "decided_by.country": 0.2, "decided_by.month": 0.2}
    assert {name: audit.figures[name] for name in wanted} == pytest.approx(wanted)
    assert audit.figures["fragile"] is None
    assert audit.items.cause[[0, 6]].tolist() == ["item bias", "context: month"]
    assert "Their country decides 20%" in audit.statement and "40% stay" in audit.statement


def test_a_sound_model_gets_no_warning(sound):
    assert not [finding for finding in sound.findings if finding.is_warning]
    assert sound.items.cause.tail(3).tolist() == ["never bought"] * 3
    assert json.loads(json.dumps(sound.to_dict(), allow_nan=False))["figures"] == sound.figures


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_the_first_finding(fault):
    rows, recommender, cause = FAULTS[fault]
    run = run_of(recommender, rows)
    first = run.audit().findings[0]
    assert (first.cause, first.is_warning) == (cause, True)
    assert ('"Wool"' in first.text) == (fault == "filter")
    assert eval(first.command).item_id == first.item_ids[0]


def test_other_forms_of_those_faults_are_found():
    def of_the_next_user(queries, items):
        others = (EASE.histories[(query.user_id + 1) % len(PEOPLE)] for query in queries)
        return EASE([whyrec.Query(None, history) for history in others], items)

    def with_other_ids(queries, items):
        order = np.random.default_rng(0).permutation(len(ITEMS))
        return EASE([whyrec.Query(None, order[list(q.history)]) for q in queries], items)

    is_wool = (ITEMS.category == "Wool").to_numpy()
    for recommender, cause in (
        (of_the_next_user, "history ignored"),
        (with_other_ids, "wrong history"),
        (adding(EASE, lambda query: -1e9 * is_wool), "filtered out"),
        (adding(EASE, lambda query: -3.0 * is_wool), "held down"),
    ):
        first = run_of(recommender).audit().findings[0]
        assert (first.cause, first.is_warning) == (cause, True)


def test_a_stage_is_named_for_what_it_hides_and_for_what_it_pins():
    def audit(**rules):
        return run_of(stack(EASE, **rules)).audit(max_users=20)

    hiding = audit(stock=lambda query, rows: rows[rows.category != "Wool"])
    assert (hiding.findings[0].cause, hiding.findings[0].is_warning) == ("stage: stock", True)
    assert set(hiding.items.cause[ITEMS.category == "Wool"]) == {"stage: stock"}
    assert hiding.figures["stage.stock"] > hiding.figures["stage.page"] == 0
    pinning = audit(campaign=lambda query, rows: [149, *rows.item_id[rows.item_id != 149]])
    assert (pinning.findings[0].cause, pinning.findings[0].item_ids) == (
        "stage: campaign",
        ("149",),
    )
    assert pinning.figures["stage.campaign"] == pytest.approx(1 / K)
    assert not any(finding.is_warning for finding in audit().findings)


def test_a_sample_has_intervals_that_hold_the_whole(sound):
    sample = run_of(EASE).audit(max_users=120)
    assert len(sample.users) == 120 and "seeded sample of 240" in str(sample)
    for name in ("coverage", "best_sellers", "impersonal", "fragile"):
        low, high = sample.intervals[name]
        assert low <= sound.figures[name] <= high < low + 0.3


def test_a_ranker_is_audited_without_the_history():
    run = whyrec.from_frames(ROWS, ITEMS, ranker=lambda user_id, items: items.item_id)
    audit = run.audit()
    assert audit.figures["impersonal"] is None and "did not test a user's own" in audit.statement
    with pytest.raises(whyrec.WhyrecError, match="not measured"):
        audit.require(at_most={"impersonal": 1})
    assert set(run.because([0]).why_no_line) == {"the recommender reads no history"}


def test_limits_fail_a_release(sound):
    coverage = sound.figures["coverage"]
    sound.require({"coverage": coverage}, {"coverage": coverage, "fragile[country=UK]": 1})
    for limits, message in (
        ({"at_least": {"coverage": coverage + 1e-6}}, "coverage must be at least"),
        ({"at_most": {"coverage": coverage - 1e-6}}, "coverage must be at most"),
        ({"at_most": {"covrage": 1}}, "Choose from: coverage, .*decided_by.country"),
        ({"at_most": {"coverage": 30}}, "a share from 0 to 1"),
        ({"at_most": {"coverage": float("nan")}}, "a share from 0 to 1"),
    ):
        with pytest.raises(whyrec.WhyrecError, match=message):
            sound.require(**limits)
    with pytest.raises(whyrec.WhyrecError, match="Did you mean 'country'"):
        run_of(EASE).audit(by="contry")


def test_the_command_gates_on_the_figures_that_the_pipeline_stored(shop):
    stored = shop.load("audit")
    usual = ["audit", "--data-dir", shop.data_dir, "--max-users", stored["user_count"]]
    failed = command(*usual, "--at-least", "coverage=1", "--at-most", "impersonal=1", "--json")
    answer = json.loads(failed.stdout)
    assert (failed.exit_code, answer["passed"], len(answer["unmet"])) == (1, False, 1)
    assert answer["figures"] == stored["figures"]
    assert command(*usual, "--at-most", "impersonal=1").exit_code == 0
    assert "like coverage=0.3" in command(*usual, "--at-least", "coverage").stderr
    assert "Who is shown what" in shop.load("report")
    assert json.loads(shop.catalog().get("audit").preview())["figures"] == stored["figures"]


def test_an_items_causes_are_counted_over_all_who_are_shown_it(sound):
    run, item_id = run_of(EASE), sound.items.item_id[sound.items.shown.idxmax()]
    lines = run.because(k=K).query("item_id == @item_id")
    exposure = run.exposure(item_id)
    assert exposure.shown == len(lines) > 10
    causes = exposure.causes.set_index("cause_id")
    assert causes.users.to_dict() == lines.cause_id.value_counts().to_dict()
    assert causes.decisive.to_dict() == lines.groupby("cause_id").decisive.sum().to_dict()
    assert causes.users.is_monotonic_decreasing and causes.cause.iloc[0] in str(exposure)
