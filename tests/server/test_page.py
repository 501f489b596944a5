"""The live page in Chromium. The tests share one tab, since opening one is costly."""

import itertools
import re

import pytest
from playwright.sync_api import expect

from tests.reporting.browser import PHONE, WIDE, assert_accessible, chromium, search, tab_to
from tests.server.clicks import NETWORK, click_at_random, settle
from tests.server.world import HOSTILE, ODD_USER

__all__ = ["chromium"]

_PYTHON = re.compile(
    r"\w_\w|\w=\w|Error\b|\b(None(?! of)|True|False|Input should)\b|[a-z]\.[a-z]{4}"
)
_LOADS = itertools.count()


@pytest.fixture(scope="module")
def tab(chromium):
    permissions = ["clipboard-read", "clipboard-write"]
    # A turning wheel would be drawn again and again.
    with chromium.new_page(permissions=permissions, reduced_motion="reduce") as page:
        page.add_init_script(NETWORK)
        yield page


@pytest.fixture
def visit(tab, server):
    """Loads the page anew. It must raise no error, run no title, and fit its width."""

    def load(address="", width=WIDE, on=server):
        tab.set_viewport_size({"width": width, "height": 760})
        tab.goto(f"{on.url}/?{next(_LOADS)}#{address}")
        settle(tab)
        return tab

    errors = []
    tab.on("pageerror", listener := lambda error: errors.append(str(error)))
    yield load
    tab.remove_listener("pageerror", listener)
    seen = tab.evaluate("[window.ran, document.documentElement.scrollWidth]")
    assert (errors, seen) == ([], [None, tab.viewport_size["width"]])


def expect_top(page, frame):
    rows = [re.compile(rf"^#{row.rank}.* {row.item_id}\b") for row in frame.itertuples()]
    expect(page.locator("#ranks[aria-busy=false] #top a")).to_have_text(rows)


def past(page, item):
    return page.locator(f"#history [data-item='{item}'] input")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_from_the_first_screen_a_reason_is_tried_linked_and_undone(visit, run):
    page, why = visit(), run.why("U1", 2)
    expect(page.locator(".starts h3").first).to_contain_text("Why is someone shown this")
    assert_accessible(page)
    search(page, "U1")
    page.click("#top [data-item='2']")
    expect(page.locator("#question")).to_contain_text(f"{HOSTILE} #2 of 27?")
    expect(page.locator(".reason:visible .says")).to_have_text([why.reasons[why.main].sentence])
    page.get_by_text("1 other reason").click()
    page.click("[data-method=history] button")
    for _ in range(2):
        expect(page.locator(".outcome")).to_contain_text(f"#2 → #{why.history.rank_after},")
        expect(page.locator("#history .is-cause .title")).to_have_text(list(why.history.causes))
        expect_top(page, run.recommend("U1", history=[25, 18]))
        page.reload()
    page.locator("#rest").evaluate("node => node.open = true")
    assert_accessible(page)
    button(page, "Undo").click()
    expect(page.locator("#what-if")).to_be_hidden()
    button(page, "Copy Python").click()
    expect(page.locator("#answer")).to_contain_text("Copied.")
    assert "run.why('U1', '2'" in page.evaluate("navigator.clipboard.readText()")


def test_a_reply_leaves_what_is_being_typed(visit, run):
    page = visit("user=U1&item=7")
    page.click("#listing summary")
    page.evaluate("net.holds = true")
    past(page, 25).click()
    page.press("[name=title]", "End")
    page.keyboard.type(" cop")
    settle(page)
    page.keyboard.type("per")
    expect(page.locator("[name=title]")).to_have_value("Oak tray copper")
    expect_top(page, run.what_if("U1", item=7, remove=[25], fields={"title": "Oak tray copper"}))


def test_back_and_forward_with_the_caret_in_a_box(visit, run):
    page = visit("user=U1&item=7")
    past(page, 25).click()
    page.click("#listing summary")
    page.press("[name=title]", "End")
    page.keyboard.type(" enamel")
    steps = [page.go_back, page.go_forward, page.go_back, page.go_back]
    titles = ["Oak tray", "Oak tray enamel", "Oak tray", "Oak tray"]
    for step, title, remove in zip(steps, titles, [[25], [25], [25], []], strict=True):
        step()
        settle(page)
        expect(page.locator("[name=title]")).to_have_value(title)
        expect(page.locator("[name=title]")).to_be_focused()
        ranked = run.what_if("U1", item=7, remove=remove, fields={"title": title}).attrs["item"]
        expect(page.locator("#ranks [data-item='7'] b")).to_have_text(f"#{ranked['rank']}")
    assert page.url.endswith("#user=U1&item=7")


def test_a_visitors_items_stay_unticked_and_can_be_deleted(visit, run):
    page = visit("visitor=1")
    page.fill("#add", "copper stool")
    page.locator("#add-matches li", has_text="29").click()
    search(page, "6", "#add")
    past(page, 6).click()
    search(page, "13", "#add")
    expect_top(page, run.recommend(None, history=[29, 13]))
    expect(past(page, 6)).not_to_be_checked()
    for title in ("Oak jug", "Glass tray"):
        button(page, f"Delete {title}").click()
    expect(page.locator(".history li")).to_have_count(1)
    expect_top(page, run.recommend(None, history=[29]))


def test_try_it_keeps_ones_own_changes_and_undo_restores_them(visit):
    page = visit("user=U1&item=2&remove=25&field.price=3")
    before = page.url
    page.locator(".reason button").first.click()
    expect(page.locator(".reason").first).to_contain_text("together with your others")
    assert "remove=25" in page.url and "field.price=3" in page.url
    button(page, "Undo").click()
    assert sorted(re.split("[#&]", page.url)) == sorted(re.split("[#&]", before))


def test_a_pick_survives_an_untick_in_the_same_instant(visit):
    page = visit("user=U1")
    page.evaluate("""for (const one of ["#top [data-item='3']", "[data-key='past 25']"])
                       document.querySelector(one).click()""")
    expect(page.locator("#question")).to_contain_text("With your changes, Enamel lamp is #")


def test_after_a_failure_nothing_is_claimed_and_it_can_be_asked_again(visit):
    page = visit("user=U1&item=2")
    page.evaluate("net.fails = true")
    page.locator(".reason button").first.click()
    expect(page.locator(".reason").first).to_contain_text("could not be ranked with this change")
    expect(page.locator("#top")).to_have_count(0)
    page.evaluate("net.fails = false")
    button(page, "Try again").first.click()
    expect(page.locator(".reason").first).to_contain_text("The list now shows this change.")
    page = visit("item=7")
    page.evaluate("net.fails = true")
    search(page, "copper", "#words")
    expect(page.locator("#advised")).to_contain_text("The server does not answer")
    page.evaluate("net.fails = false")
    button(page, "Advise").click()
    expect(page.locator("#advised ins")).to_have_text("copper")


def test_in_a_what_if_the_card_agrees_with_the_list(visit, run):
    page = visit("user=U1&item=7&add=8&add=9")
    rank = run.what_if("U1", item=7, add=[8, 9]).attrs["item"]["rank"]
    expect(page.locator("#top [data-item='7'] b")).to_have_text(f"#{rank}")
    expect(page.locator("#question")).to_have_text(f"With your changes, Oak tray is #{rank}.")
    expect(page.locator(".as-it-is")).to_contain_text(f"it is #{run.why('U1', 7).rank}.")


def test_on_a_phone_advice_stays_in_place_and_its_edits_lift_the_item(visit):
    page = visit("item=7", PHONE)
    page.fill("#words", "copper-lined")
    button(page, "Advise").scroll_into_view_if_needed()
    where = button(page, "Advise").bounding_box()
    button(page, "Advise").click()
    expect(page.locator("#advised ins")).to_have_text("copper-lined")
    assert button(page, "Advise").bounding_box() == pytest.approx(where, abs=1)
    page.get_by_role("link", name="Try the edits").click()
    expect(page.locator(".outcome")).to_contain_text("into the top 3")


def test_an_items_page_has_an_editor_and_all_of_its_users(visit, run):
    page, exposure = visit("item=7&k=20"), run.exposure(7, k=20)
    page.locator("#shown").get_by_text(f"and {exposure.shown - 6} more").click()
    expect(page.locator("#shown a")).to_have_count(exposure.shown)
    page.click("#listing summary")
    page.fill("[name=price]", "9000")
    expect(page.locator(".outcome")).to_have_text(
        f"Shown to {exposure.shown} → 0 of {exposure.users} users"
    )
    assert_accessible(page)
    page.locator("#lost a").first.click()
    expect(page.locator(".outcome")).to_contain_text("out of the top 20")


def test_an_unknown_item_leaves_the_user(visit, run):
    page = visit("user=U1&item=gone&remove=0")
    expect(page.locator("#answer")).to_contain_text("Unknown item 'gone'")
    expect_top(page, run.recommend("U1", history=[25, 18]))
    expect(page.locator(".history li")).to_have_count(3)


def test_by_keyboard_try_it_is_near_and_a_long_history_is_one_stop(visit, system_server):
    page = visit("user=LONG", on=system_server)
    tab_to(page, page.locator("#top a").first, most=8)
    page.keyboard.press("Enter")
    tab_to(page, page.locator(".reason button").first, most=2)
    page.fill("#filter", "march")
    expect(page.locator(".history li").first).to_contain_text("3 times, 6 units, last on 9 March")
    expect(page.locator(".history li")).to_have_count(8)
    for key in ("Tab", "Home", "ArrowDown", "Space"):
        page.keyboard.press(key)
    expect(past(page, 27)).not_to_be_checked()
    tab_to(page, button(page, "Undo all"), most=2)
    page.keyboard.press("Enter")
    expect(page.locator("#answer")).to_be_focused()


def test_on_a_phone_a_tap_shows_the_answer_and_a_box_stays_under_the_finger(visit, run):
    page = visit(width=PHONE)
    search(page, ODD_USER)
    for _ in range(2):
        page.evaluate("scrollTo(0, 0)")
        page.locator("#top a").first.click()
        expect(page.locator(".reason button").first).to_be_in_viewport()
    past(page, 26).scroll_into_view_if_needed()
    where = past(page, 26).bounding_box()
    past(page, 26).click()
    expect_top(page, run.recommend(None, history=[13]))
    assert past(page, 26).bounding_box() == pytest.approx(where, abs=1)


def test_no_message_speaks_python(visit):
    page = visit()
    for address, place, says in [
        ("user=U2", "[role=alert]", "Unknown user 'U2'"),
        ("user=U1&k=many", "[role=alert]", "The list's length must be"),
        ("user=U1&item=1&field.price=dear", "[role=alert]", "price: Give a number"),
        ("user=U1&item=1&skip=stock", "[role=alert]", "There is no stage 'stock'"),
        ("user=U1&item=1&over=1", "[role=alert]", "That is the same item"),
        ("user=U1&item=0", "#answer", "They have it already"),
        ("item=1&word=the&max_users=3", "#advised", "'the' is not one word"),
    ]:
        page.evaluate("(address) => location.hash = address", address)
        expect(page.locator(place)).to_contain_text(says)
        said = page.inner_text("#view").replace(HOSTILE, "").replace(ODD_USER, "")
        assert not _PYTHON.search(said), address


def test_stages_are_skipped_values_are_changed_and_items_compared(visit, system_server, system):
    page = visit("user=U1&item=1", PHONE, system_server)
    expect(page.locator("#question")).to_have_text("Why is Enamel tray not shown?")
    expect(page.locator("#answer")).to_contain_text('and "stock" then removes it.')
    expect(page.locator("#stages b")).to_have_text(["#1", "#1", "removes it"])
    page.click("[data-stage=stock]")
    expect(page.locator(".outcome")).to_have_text("not listed → #1, into the top 3")
    page.select_option("[name='context.month']", "6")
    page.select_option("[name='profile.country']", label="Another value…")
    page.get_by_label("Another country").fill("France")
    changes = {"skip": ["stock"], "context": {"month": 6}, "profile": {"country": "France"}}
    expect_top(page, system.what_if("U1", **changes))
    assert_accessible(page)
    button(page, "Undo all").click()
    page.click("#top [data-item='3']")
    page.get_by_text("Why is it above or below").click()
    search(page, "20", "#over")
    why = system.why("U1", 3, over=20)
    expect(page.locator("#question")).to_contain_text("(#2) above Cotton bowl (#")
    expect(page.locator(".says").first).to_have_text(why.reasons[why.main].sentence)


def test_the_audit_is_pythons_own_and_leads_to_an_example(visit, system_server, system):
    page, audit = visit("view=audit&by=country", PHONE, system_server), system.audit(["country"])
    expect(page.locator("#figures")).to_contain_text(f"Coverage{audit.figures['coverage']:.1%}")
    findings = [finding.text.partition(" The column ")[0] for finding in audit.findings]
    expect(page.locator(".finding p:first-child")).to_have_text(findings)
    assert not _PYTHON.search(page.inner_text("#audit").replace(HOSTILE, ""))
    expect(page.locator("#groups tbody th")).to_have_text(list(audit.groups.value))
    assert_accessible(page)
    page.get_by_role("link", name="See an example").first.click()
    assert f"item={audit.findings[0].item_ids[0]}" in page.url


def test_the_diff_leads_to_a_user_and_says_what_moved_the_item(visit, system_server):
    page = visit("view=diff", on=system_server)
    expect(page.locator("#headline .chart tbody")).to_have_text("listing100.0%")
    expect(page.locator("#gained a").first).to_contain_text("Enamel bowl")
    assert_accessible(page)
    page.locator("#movers a").first.click()
    expect(page.locator("#change")).to_contain_text("Its price went from 900 to 7.74")
    expect(page.locator("#old-list a")).to_have_count(3)


def test_random_clicks_never_find_the_page_disagreeing(visit, system_server, system):
    counts = click_at_random(visit(), system_server.url, system, seed=1, steps=30)
    assert min(counts[name] for name in ("compared", "stale", "click", "type", "back")) > 0


def test_the_api_is_described(visit):
    page = visit()
    page.get_by_role("link", name="API").click()
    expect(page.get_by_role("heading", name="POST /api/what-if")).to_be_visible()
    assert_accessible(page)
