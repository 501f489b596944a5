"""`diff` and `taught-by` on stored recommenders. The tutorial's test follows their main path."""

import json
import runpy
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import whyrec
from tests.reporting.browser import PHONE, chromium, opened
from tests.support import REPOSITORY, Project
from tests.support import whyrec as command
from whyrec.project import versions_of

__all__ = ["chromium"]

OWN = """
import pandas as pd

def fit(rows):
    matrix = pd.crosstab(rows.iloc[:, 0], rows.iloc[:, 1]).clip(upper=1)
    together = matrix.T @ matrix
    return lambda queries, items: [
        together.loc[list(q.history)].sum().reindex(items.item_id, fill_value=0) for q in queries
    ]

model = fit(pd.read_csv("orders.csv").dropna())
"""


def train(**changes):
    Project(Path("data"), {}, "shop").run("--to-outputs", "recommender", **changes)


def two_nights(folder):
    folder.mkdir()
    with chdir(folder):
        runpy.run_path(str(REPOSITORY / "docs/tutorials/make_orders.py"))
        assert command("init", "shop", "--interactions", "orders.csv").exit_code == 0
        train()
        runpy.run_path(str(REPOSITORY / "docs/tutorials/add_orders.py"))
        train()


@pytest.fixture
def versions(once, tmp_path, monkeypatch):
    """The old and the new, in a copy of the project that is also the working folder."""
    monkeypatch.chdir(shutil.copytree(once("two_nights", two_nights), tmp_path / "shop"))
    return versions_of(Path("data/06_models/shop/main/recommender.safetensors"))[::-1]


def refusal(*arguments):
    result = command(*arguments)
    assert result.exit_code == 1, result.output
    return result.stderr


def test_each_version_answers_with_its_own_data(versions, chromium):
    old, new = (whyrec.load(version=stored.version) for stored in versions)
    lines = pd.read_csv("orders.csv")
    assert len(old.users) == lines.CustomerID[lines.InvoiceDate < "2026"].nunique()
    shared = [len({*old.recommend(u).item_id} & {*new.recommend(u).item_id}) for u in old.users]
    result = command("diff", "--json", "--at-least", "overlap=0.99", "--page", "page.html")
    assert json.loads(result.stdout)["overlap"] == pytest.approx(sum(shared) / 5 / len(shared))
    assert result.exit_code == 1
    assert "overlap must be at least 0.99" in result.stderr
    with opened(chromium, Path("page.html").resolve().as_uri(), PHONE) as page:
        expect(page.locator(".js-plotly-plot")).to_have_count(4)
        expect(page.locator(".ytick").filter(has_text="Pewter lamp (PEW5)")).to_have_count(1)


def test_a_version_may_be_named_in_full(versions):
    same = command("diff", f"shop/main@{versions[1].version}", "main", "--at-least", "overlap=1")
    assert same.exit_code == 0


def test_a_ring_is_reported_beside_fewer_honest_users(versions):
    result, ring = whyrec.load().taught_by("1001", "PEW5"), tuple(map(str, range(2001, 2061)))
    assert result.size < len(ring)
    assert not set(result.causes) & set(ring)
    assert (result.ring, result.alternative_causes) == (ring, (ring,))


def test_it_says_what_is_gone(versions):
    shutil.rmtree(versions[0].inputs["splits"].folder)
    assert "a version of splits that is gone" in refusal("diff")
    shutil.rmtree(versions[0].folder)
    assert "prune" in refusal("diff", versions[0].version)
    assert "--keep 2" in refusal("diff")


def test_a_model_of_ones_own_is_compared_and_refitted_until_its_code_changes(versions, request):
    Path("together.py").write_text(OWN)
    request.addfinalizer(lambda: sys.modules.pop("together", None))
    train(experiment="own", recommender__model="together:model")
    ours, theirs = (whyrec.load(experiment=name).recommend("1001") for name in ("main", "own"))
    item = theirs.item_id[~theirs.item_id.isin(ours.item_id)].iloc[0]
    result = command("diff", "main", "own", "--why", "1001", item, "--json")
    assert json.loads(result.stdout)["causes"] == ["model"]
    asked = ["taught-by", "1001", item, "--experiment", "own"]
    assert "--fit module:function" in refusal(*asked)
    result = command(*asked, "--fit", "together:fit", "--refits", "8", "--json")
    assert json.loads(result.stdout)["verified"]
    Path("together.py").write_text(OWN.replace("upper=1", "upper=2"))
    assert "ran other code" in refusal("diff", "main", "own")
