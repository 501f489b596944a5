import re

import pytest
from playwright.sync_api import expect

from tests.reporting.browser import PHONE, assert_accessible, chromium, opened, search, tab_to
from tests.server.world import HOSTILE, ODD_USER

__all__ = ["chromium"]


def expect_top(page, frame):
    rows = [rf"^#{row.rank}.* {row.item_id}\b" for row in frame.itertuples()]
    expect(page.locator("#top a")).to_have_text(
        [re.compile(row) for row in rows], use_inner_text=False
    )


def test_by_mouse_a_reason_is_tried_linked_and_undone(chromium, server, run):
    why, before = run.why("U1", 2), run.recommend("U1", k=30)
    with opened(chromium, server.url) as page:
        search(page, "U1")
        expect(page.locator("#view h2")).to_have_text("User U1")
        expect_top(page, before[:3])
        page.click("#top [data-item='2']")
        expect(page.locator("#question")).to_contain_text(f"{HOSTILE} #2 of 27?")
        expect(page.locator("#history .is-cause .title")).to_have_text(list(why.history.causes))
        expect(page.locator(".chip.is-cause span")).to_have_text(list(why.traits.causes))
        expect(page.locator(".chart tbody tr").first).to_contain_text("Enamel")
        page.click("[data-method=history] button")
        for _ in range(2):
            expect(page.locator(".outcome")).to_contain_text(f"#2 → #{why.history.rank_after},")
            expect_top(page, run.recommend("U1", 3, before.item_id, history=[25, 18]))
            page.reload()
        page.click("[data-method=traits] button")
        expect(page.locator("#what-if")).to_contain_text(f"“Enamel”#2 → #{why.traits.rank_after},")
        assert_accessible(page)
        page.get_by_role("button", name="Undo", exact=True).click()
        expect(page.locator("#what-if")).to_be_hidden()
        expect_top(page, before[:3])
        page.go_back()
        expect(page.locator("#dropped")).to_contain_text(f"#{why.traits.rank_after}Enamel bowl")
        page.locator("#answer").get_by_role("button", name="Copy Python").click()
        expect(page.locator("#answer")).to_contain_text("Copied.")
        assert "run.why('U1', '2'" in page.evaluate("navigator.clipboard.readText()")


def test_by_keyboard_on_a_phone_a_history_and_a_listing_are_edited(chromium, server, run):
    with opened(chromium, server.url, PHONE) as page:
        tab_to(page, page.locator("#search"))
        page.keyboard.insert_text(ODD_USER)
        page.keyboard.press("Enter")
        expect(page.locator("#view h2")).to_have_text(f"User {ODD_USER}")
        expect(page.locator("#answer .copy")).to_be_visible()
        box = page.locator("#history [data-item='26'] input")
        tab_to(page, box)
        where = box.bounding_box()
        page.keyboard.press("Space")
        expect_top(page, run.recommend(None, history=[13]))
        assert box.bounding_box() == pytest.approx(where, abs=1)
        expect(box).to_be_focused()
        page.keyboard.press("Space")
        tab_to(page, page.locator("#why-not"))
        page.keyboard.insert_text("oak tray")
        page.keyboard.press("Enter")
        rank = run.why(ODD_USER, 7).rank
        expect(page.locator("#question")).to_contain_text(f"not in the top 3? It is #{rank} of 28")
        expect(page.locator("#answer .copy")).to_be_visible()
        expect(page.locator("#question")).to_be_in_viewport()
        tab_to(page, page.locator("#listing summary"))
        for key in ("Enter", "Tab", "End"):
            page.keyboard.press(key)
        page.keyboard.type(" copper")
        expect(page.locator(".outcome")).to_have_text(f"#{rank} → #1, into the top 3")
        expect(page.locator("[name=title]")).to_be_focused()
        assert_accessible(page)
        page.go_back()
        expect(page.locator("[name=title]")).to_have_value("Oak tray")


def test_a_visitor_is_built_and_an_item_has_its_page(chromium, server, run):
    with opened(chromium, server.url) as page:
        page.get_by_role("link", name="New visitor").click()
        expect(page.locator("#history")).to_contain_text("Nothing yet")
        page.fill("#add", "copper stool")
        expect(page.locator("#add-matches li")).to_have_count(2)
        assert_accessible(page)
        page.locator("#add-matches li", has_text="29").click()
        expect_top(page, run.recommend(None, history=[29]))
        search(page, "6", "#add")
        expect_top(page, run.recommend(None, history=[29, 6]))
        page.click("#top [data-item='8']")
        page.get_by_role("link", name="Oak bowl", exact=True).click()
        expect(page.locator("#causes")).to_contain_text("None of these users is shown it")
        search(page, "19")
        exposure, advice = run.exposure(19), run.improve(7, words=["copper"])
        expect(page.locator("#exposure")).to_contain_text(f"{exposure.shown} of {exposure.users} ")
        expect(page.locator("#causes .chart")).to_contain_text("Cotton")
        expect(page.locator("#advice")).to_contain_text("No edit held up")
        page.goto(f"{server.url}/#item=7")
        expect(page.get_by_role("heading", name="Oak tray")).to_be_visible()
        search(page, "copper", "#words")
        expect(page.locator("#advice")).to_contain_text(f"{advice.gained} gained")
        assert_accessible(page)
        page.get_by_role("link", name="Try the edits").click()
        expect(page.locator("[name=title]")).to_have_value(advice.edited_item["title"])
        assert f"user={advice.gained_users[0]}&" in page.url
        expect(page.locator("#top [data-item='7']")).to_be_visible()


def test_a_faulty_address_says_so_and_can_be_left(chromium, server, run):
    with opened(chromium, f"{server.url}/#user=U2") as page:
        expect(page.get_by_role("alert")).to_contain_text("Unknown user 'U2'")
        page.goto(f"{server.url}/#user=U1&item=1&field.price=dear")
        expect(page.get_by_role("alert")).to_contain_text("fields.price: Give a number")
        page.get_by_role("button", name="Undo all").click()
        expect(page.get_by_role("alert")).to_have_count(0)
        page.get_by_role("link", name="API").click()
        expect(page.get_by_role("heading", name="POST /api/what-if")).to_be_visible()
        assert_accessible(page)
