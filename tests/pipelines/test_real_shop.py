"""`init` and `run` alone, on order files. Answers are checked against the raw lines."""

import random
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import Project
from tests.support import whyrec as command
from whyrec import WhyrecError

QUICK = {"explanation.max_users": 3, "explanation.stability.seeds": 0, "evaluation.resamples": 100}
ODD_LINES = [
    ("back", "p1", 2, "2025-01-03"),
    ("back", "p1", -2, "2025-01-04"),
    ("c0", "only0", 1, "2025-01-05"),
    ("c1", "p39", 3, "2024-12-01"),
    ("c1", "p39", -9, "2025-02-11"),
    ("loner", "lone", 1, "2025-01-05"),
    (None, "guests", 1, "2025-01-06"),
]


def orders(customers, each):
    draw = random.Random(1)
    lines = [
        (f"c{user}", f"p{item}", draw.choice([1, 2, 2, 3, -1]), f"2025-01-{1 + n // 4:02}")
        for user in range(customers)
        for n, item in enumerate(draw.choices(range(40), k=each))
    ]
    return pd.DataFrame([*lines, *ODD_LINES], columns=["customer", "sku", "quantity", "date"])


def run_on(folder, lines, items=None, **changes):
    folder.mkdir(exist_ok=True)
    lines.to_csv(folder / "orders.csv", index=False)
    files = ["--interactions", "orders.csv"]
    if items is not None:
        items.to_csv(folder / "items.csv", index=False)
        files += ["--items", "items.csv"]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert command("init", "shop", *files).exit_code == 0
        result = Project(folder / "data", QUICK, "shop").attempt(**changes)
    assert result.exit_code == 0, result.output
    (folder / "printed.txt").write_text(result.output)
    return folder


@pytest.fixture(scope="module")
def folder(once):
    return once("real_shop", lambda folder: run_on(folder, orders(60, 36)))


@pytest.fixture(scope="module")
def run(folder):
    return whyrec.load(data_dir=folder / "data")


def net_purchases(lines):
    """Each customer's items, in the order of their first purchase."""
    lines = lines.dropna().sort_values("date", kind="stable")
    kept = lines[lines.groupby(["customer", "sku"]).quantity.transform("sum") > 0]
    firsts = kept[kept.quantity > 0].drop_duplicates(["customer", "sku"])
    return dict.fromkeys(lines.customer, ()) | firsts.groupby("customer").sku.agg(tuple).to_dict()


def queried(run, user):
    seen = []
    item = run.recommend(user).item_id[0]
    run.explain(user, item, lambda case: seen.append(case.query.history))
    return seen[0]


def test_histories_are_the_net_purchases_in_the_files_order(run):
    bought = net_purchases(orders(60, 36))
    assert sorted(bought) == run.users
    assert "p39" not in bought["c1"]
    for user in bought.keys() - {"back", "loner"}:
        assert queried(run, user) == bought[user]
        assert set(run.recommend(user, k=99).item_id) == set(run.items.item_id) - set(bought[user])


def test_the_served_model_is_fitted_on_everything_and_the_measured_one_is_not(folder, run):
    bought, ids = net_purchases(orders(60, 36)), list(run.items.item_id)
    splits, quality = (Project(folder / "data").load(n) for n in ("splits", "recommender_quality"))
    earlier = splits[splits.split != "test"].groupby("user_id").item_id.agg(tuple).to_dict()

    def scores(histories, history):
        x = np.array([[item in own for item in ids] for own in histories.values()], float)
        inverse = np.linalg.inv(x.T @ x + quality["settings"]["ridge"] * np.eye(len(ids)))
        weights = np.eye(len(ids)) - inverse / inverse.diagonal()
        ages = np.arange(len(history))[::-1] / (quality["settings"]["half_life"] or np.inf)
        return pd.Series(0.5**ages @ weights[[ids.index(item) for item in history]], ids)

    assert len(earlier["c5"]) == len(bought["c5"]) - 5
    for candidates, histories in (("catalogue", bought), ("sampled", earlier)):
        top = run.recommend("c5", 99, candidates)
        expected = scores(histories, histories["c5"])[top.item_id]
        np.testing.assert_allclose(top.score, expected, atol=1e-5)


def test_one_table_may_mix_sampled_lists_and_the_catalogue(run):
    lists = ["sampled", "catalogue", "sampled"]
    table = run.explain_many(pd.DataFrame({"user_id": "c5", "candidates": lists}), "history", k=1)
    tops = [run.recommend("c5", 1, candidates) for candidates in lists]
    assert list(table.score_before) == pytest.approx([top.score[0] for top in tops])


@pytest.mark.parametrize(
    ("user", "item", "words"),
    [
        ("back", "p2", "too little data on this user: they have no choice that counts"),
        ("back", "p2", "a return (1)"),
        ("loner", "p2", "nobody else chose any of their items"),
        ("c3", "guests", "no user has chosen it"),
        ("c3", "only0", "Only 1 user has chosen it"),
    ],
)
def test_too_little_data_is_the_answer(run, user, item, words):
    assert words in str(run.why(user, item))


def test_every_line_is_accounted_for(folder):
    counts = Project(folder / "data").load("cleaning_report")["interactions"]
    lines = orders(60, 36)
    assert counts["read"] == len(lines) == counts["kept"] + sum(counts["dropped"].values())
    assert counts["kept"] == sum(map(len, net_purchases(lines).values()))
    assert counts["dropped"]["a return"] == (lines.quantity < 0).sum()


def test_the_report_numbers_customers_and_uses_the_catalogue(folder):
    project = Project(folder / "data")
    page, table = project.load("report"), project.load("explanations_history")
    assert set(table.candidates) == {"catalogue"}
    assert '"id":"Customer 1"' in page
    assert "Their ids are left out" in page
    assert "The data runs to 11 February 2025." in page
    data = page[: page.index("plotly.js")]
    assert not [user for user in set(table.user_id) if f'"{user}"' in data or f" {user} " in data]


def test_a_shop_of_twelve_runs_and_its_answers_say_when_they_are_outdated(tmp_path, monkeypatch):
    lines = orders(12, 6)
    run_on(tmp_path, lines, report__user_ids=True)
    monkeypatch.chdir(tmp_path)
    assert "too small to measure" in Path("printed.txt").read_text()
    project, run = Project(tmp_path / "data", QUICK, "shop"), whyrec.load()
    assert f'"id":"{project.load("explanations_history").user_id[0]}"' in project.load("report")
    assert str(run.why("c1", "p29")).endswith("\nThe data runs to 11 February 2025.")

    lines[lines.customer != "c1"].to_csv("orders.csv", index=False)
    for answer in (run.why("c1", "p29"), run.exposure("p29"), run.explain("c1", "p29", "history")):
        assert "orders.csv has changed since that run" in str(answer)
    for verb in ("why", "recommend"):
        assert "orders.csv has changed" in command(verb, "c1").stdout
        assert "orders.csv has changed" in command(verb, "c1", "--json").stderr
    project.run("--stale", "--nodes=train_recommender")
    assert "A newer run exists" in run.as_of
    assert whyrec.load().as_of == "The data runs to 6 January 2025."


def test_a_low_rating_is_seen_and_an_unlisted_item_is_offered_to_nobody(tmp_path):
    rows = [(f"c{user}", item, 5) for user in range(4) for item in ("a", "b", "gone")]
    rows += [("ann", "a", 4), ("ann", "b", 2), ("ann", "c", 3), ("bob", "a", 5)]
    lines = pd.DataFrame(rows, columns=["customer", "sku", "rating"])
    items = pd.DataFrame({"sku": list("abcde"), "title": [f"Tin {n} mug" for n in "abcde"]})
    run = whyrec.load(data_dir=run_on(tmp_path, lines, items) / "data")
    assert set(run.recommend("ann").item_id) == {"d", "e"}
    assert {one.item_id for one in run.explain("c0", "c", "history", k=1).influences} == {
        "a",
        "b",
        "gone",
    }
    assert run._model.user("ann").query.history == ("a", "c")
    why = run.why("bob", "gone")
    assert (why.recommended, "does not list it" in str(why)) == (False, True)
    assert "Nobody has bought it" in str(run.exposure("e"))


def test_a_cancelled_order_is_no_purchase_and_undoes_no_other(tmp_path):
    rows = [(1.0, "a", "paid"), (1.0, "a", "Cancelled"), (1.0, "b", "refunded"), (1.0, "c", None)]
    rows += [(2.0, item, "paid") for item in "abcd"]
    lines = pd.DataFrame(rows, columns=["customer", "sku", "Order status"])
    run = whyrec.load(data_dir=run_on(tmp_path, lines) / "data")
    assert set(run.recommend(1).item_id) == {"b", "d"}


def test_your_own_model_gets_every_row(tmp_path, monkeypatch):
    (tmp_path / "by_length.py").write_text(
        "def score(queries, items):\n"
        "    return [items.item_id.str.len() * len(query.history) for query in queries]\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    run_on(tmp_path, orders(4, 3), recommender__model="by_length:score")
    assert queried(whyrec.load(data_dir=tmp_path / "data"), "back") == ("p1", "p1")
    del sys.modules["by_length"]


def test_the_papers_protocol_tells_a_dropped_id_why(tmp_path):
    run_on(tmp_path, orders(60, 36), protocol="paper")
    run = whyrec.load(data_dir=tmp_path / "data")
    with pytest.raises(WhyrecError, match=r"item has too few rows \(1\).*protocol=shop"):
        run.why("c1", "only0")
    with pytest.raises(WhyrecError, match=r"user has too few rows \(1\)"):
        run.recommend("loner")
    with pytest.raises(WhyrecError, match="they have no interaction"):
        run.recommend("nobody")
