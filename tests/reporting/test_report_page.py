"""report.html in a browser, on a shop small enough to know every answer of."""

import pytest
from playwright.sync_api import expect

from tests.reporting.browser import PHONE, assert_accessible, chromium, opened, search, tab_to
from tests.server.world import HOSTILE, make_run
from whyrec.reporting import _sample

__all__ = ["chromium"]

RUN = make_run(seed=7, constraints={"locked_words": ["jug"]}, report={"user_ids": True})


@pytest.fixture(scope="module", autouse=True)
def no_charts():
    """Plotly takes seconds to start. The test of a whole run's page has the real one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("plotly.offline.get_plotlyjs", lambda: "const Plotly = { newPlot() {} };")
        yield


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_sample, "_PAIRS_A_USER", 2)
        path = tmp_path_factory.mktemp("page") / "report.html"
        return RUN.report(path, ["history", "traits"]).as_uri()


def test_by_mouse_each_view_has_an_address(chromium, url):
    why = RUN.why("U1", 2)
    with opened(chromium, url) as page:
        for user in ("U10", "U100", "U1"):
            search(page, user)
            expect(page.locator("#view > h2")).to_have_text(f"User {user}")
        expect(page.locator("#list")).to_contain_text("1 further explained item did not fit")
        page.click("#list [data-item='2']")
        page.reload()
        expect(page.locator("#question")).to_contain_text(f"{HOSTILE} #{why.rank} of 27?")
        expect(page.locator("#history .is-cause .title")).to_have_text(list(why.history.causes))
        expect(page.locator("#answer .traits")).to_contain_text(f"it is #{why.traits.rank_after}.")
        assert_accessible(page)
        page.click("#question a")
        expect(page.locator("#causes .chart")).to_have_count(2)
        page.go_back()
        page.go_back()
        expect(page.locator("#question")).to_contain_text("#1 of 27?")
        page.get_by_text("The values used").click()
        for value in ("seed = 7", "locked_words = ['jug']", "encoder.model = "):
            expect(page.locator("#details")).to_contain_text(value)


def test_by_keyboard_on_a_phone_the_answer_and_its_edit_are_in_sight(chromium, url):
    with opened(chromium, url, PHONE) as page:
        tab_to(page, page.locator("#search"))
        page.keyboard.insert_text("U10")
        for key in ("ArrowDown", "ArrowDown", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#view > h2")).to_have_text("User U100")
        tab_to(page, page.locator("#list a").nth(1))
        page.keyboard.press("Enter")
        expect(page.locator("#question")).to_contain_text("#2 of 27?")
        expect(page.locator("#question")).to_be_in_viewport()
        # This one ends a long description.
        expect(page.locator("#answer del").last).to_be_in_viewport()
        assert_accessible(page)


def test_what_the_file_lacks_is_not_taken_for_a_wrong_id(chromium, tmp_path):
    run = make_run(evaluation={"report_users": 1})
    with opened(chromium, run.report(tmp_path / "report.html", "history").as_uri()) as page:
        shown = page.locator("#view > h2").inner_text().removeprefix("User ")
        search(page, shown[:-1])
        expect(page.locator("#finder")).to_contain_text("This file holds 1 of 16 users")
        assert "#" not in page.url
        page.goto(f"{page.url}#user={shown[:-1]}")
        expect(page.get_by_role("alert")).to_contain_text("is not here. This file holds 1 of 16")
