import csv
import io
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.reporting.browser import PHONE, WIDE, assert_accessible, chromium, opened, search
from tests.server.world import HOSTILE
from tests.support import Project
from whyrec.reporting import _sample, to_csv
from whyrec.reporting._verdict import method_to_trust

__all__ = ["chromium"]

# Once they are drawn at a phone's width, no legend has squeezed a chart.
_CHARTS_HAVE_ROOM = """() => [...document.querySelectorAll(".nsewdrag")].every((area) =>
  area.getBBox().width < 380 && area.getBBox().height > 200)"""


@pytest.fixture(scope="module")
def hostile_page(shop, tmp_path_factory):
    """Cleaning would strip the tags, so they are put in after it."""
    project = Project(
        shutil.copytree(shop.data_dir, tmp_path_factory.mktemp("page") / "data"), shop.parameters
    )
    listing = _sample.Items.listing

    def with_tags(items, item):
        return listing(items, item) | {"title": f"{listing(items, item)['title']} {HOSTILE}"}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_sample.Items, "listing", with_tags)
        project.run("--nodes=write_report")
    return project.newest("report").path


def test_a_whole_runs_page_compares_every_method_and_shows_tags_as_text(
    chromium, shop, hostile_page
):
    row = shop.load("explanations_minimal").iloc[11]
    trait = shop.load("explanations_traits").iloc[11].causes[0]
    with opened(chromium, hostile_page.as_uri()) as page:
        search(page, row.user_id)
        expect(page.locator("#view > h2")).to_have_text(f"User {row.user_id}")
        page.locator("#list a").nth(1).click()
        expect(page.locator("#question")).to_contain_text(f"{HOSTILE} #2 of 55?")
        expect(page.locator("#methods .result")).to_have_count(11)
        page.get_by_role("link", name="minimal", exact=True).press("Enter")
        expect(page.locator("#methods .result del")).to_have_text(
            [edit["before"] for edit in row.edits]
        )
        expect(page.locator("#methods .result")).to_contain_text(f"#2 → #{row.rank_after}")
        page.click("#question a")
        expect(page.locator("#causes")).to_contain_text(trait.lower())
        expect(page.locator(".js-plotly-plot")).to_have_count(7)
        expect(page.locator("#details")).not_to_contain_text("custom")
        assert_accessible(page)
        page.set_viewport_size({"width": PHONE, "height": 760})
        page.wait_for_function(_CHARTS_HAVE_ROOM)
        page.set_viewport_size({"width": WIDE, "height": 760})


def test_the_page_opens_with_the_verdict_and_a_link_opens_on_its_method(chromium, shop):
    row = shop.load("explanations_minimal").query("verified").iloc[0]
    cause = shop.load("explanations_history").query("verified").iloc[0]
    other = shop.load("explanations_counter").iloc[0]
    url = shop.newest("report").path.as_uri()
    with opened(chromium, f"{url}#user={row.user_id}&item={row.item_id}&method=minimal") as page:
        expect(page.locator("#answer [data-method]")).to_have_attribute("data-method", "minimal")
        assert page.evaluate("document.querySelector('#summary').offsetTop") < 200
        expect(page.locator("#summary code")).to_have_count(2)
        expect(page.locator("#verdict th", has_text="(a control)")).to_have_count(2)
        side_by_side = page.get_by_role("link", name="Side by side")
        side_by_side.scroll_into_view_if_needed()
        top = side_by_side.bounding_box()["y"]
        side_by_side.click()
        expect(side_by_side).to_have_attribute("aria-current", "true")
        assert side_by_side.bounding_box()["y"] == pytest.approx(top, abs=2)
        page.goto(f"{url}#item={cause.item_id}")
        expect(page.locator("#causes")).to_contain_text(cause.causes[0])
        page.goto(f"{url}#user={other.user_id}&item={other.item_id}&baseline=1")
        expect(page.locator("#answer")).to_contain_text("another recommender")


def test_the_method_to_trust_is_no_control_and_may_verify_the_most():
    def figures(rate, most, size, splits=0):
        intervals = {"verified_rate": (0, most)}
        return {
            "verified_rate": rate,
            "intervals": intervals,
            "size": size,
            "splits_name_rate": splits,
        }

    methods = {
        "random": figures(1, 1, 1),
        "rare": figures(0.5, 0.6, 1),
        "counter": figures(1, 1, 1),
    }
    assert method_to_trust(methods) == "rare"
    methods |= {"cuts": figures(0.99, 1, 1.1, splits=0.4), "whole": figures(0.97, 0.99, 1.5)}
    assert method_to_trust(methods) == "whole"
    gives_up = {"gives_up": figures(0.96, 1, 1.5), "thorough": figures(1, 1, 1.7)}
    assert method_to_trust(gives_up) == "thorough"
    assert method_to_trust({"random": figures(1, 1, 1), "none": figures(0, 0, None)}) is None


def test_the_page_shows_a_stated_sample_within_its_size(own_shop, monkeypatch):
    assert len(own_shop.load("report")) + _sample._MAX_BYTES < 10_000_000
    monkeypatch.setattr(_sample, "_MAX_BYTES", 60_000)
    own_shop.run("--nodes=write_report")
    shown = own_shop.load("report").partition(" of the 8 explained users")[0].rpartition(">")[2]
    assert 0 < int(shown) < 8


def test_a_notebook_shows_tags_as_text(shop_run):
    result = shop_run.explain("U0001", shop_run.recommend("U0001").item_id[0])
    result._listing["title"] += HOSTILE
    assert "<script" not in result._repr_html_()
    assert "&lt;script" in result._repr_html_()


def test_no_csv_cell_is_a_formula():
    table = pd.DataFrame({"text": ["=1+1", "@SUM(A1)", "-2+3", "plain"], "number": -1})
    rows = list(csv.reader(io.StringIO(to_csv(table))))[1:]
    assert rows == [["'=1+1", "-1"], ["'@SUM(A1)", "-1"], ["'-2+3", "-1"], ["plain", "-1"]]
