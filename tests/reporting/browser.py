"""A page in Chromium that must raise no error, and ask for nothing outside its own address."""

import os
import shutil
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

WIDE, PHONE = 1280, 380


@pytest.fixture(scope="module")
def chromium():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if "CI" in os.environ else pytest.skip)("Chromium is not installed")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def opened(browser, url, width=WIDE):
    permissions = ["clipboard-read", "clipboard-write"]
    page = browser.new_page(viewport={"width": width, "height": 760}, permissions=permissions)
    errors, requests = [], []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url)
    yield page
    assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, width]
    # Chromium logs every refusal by the server, and the page shows those.
    assert [error for error in errors if "responded with a status of 4" not in error] == []
    assert all(request.startswith(url.partition("#")[0]) for request in requests)
    page.close()


def assert_accessible(page):
    faults = Axe().run(page).response["violations"]
    assert [(fault["id"], fault["nodes"][0]["html"]) for fault in faults] == []


def tab_to(page, locator, most=80):
    """Press Tab until `locator` has the focus."""
    expect(locator).to_be_visible()
    target = locator.element_handle()
    for _ in range(most + 1):
        if target.evaluate("node => node === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"{most} presses of Tab do not reach {locator}")


def search(page, text, box="#search"):
    page.fill(box, text)
    page.press(box, "Enter")
