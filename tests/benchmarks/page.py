"""The live page under a long run of random clicks. The suite has a short one."""

import shutil
from collections import Counter

from playwright.sync_api import sync_playwright

from tests.reporting.browser import PHONE, WIDE, opened
from tests.server.clicks import NETWORK, click_at_random
from tests.server.world import make_run, make_system


def random_clicks(seeds=3, steps=100):
    """Each seed is run on a scoring function and on stages, wide or at a phone's width."""
    counts = Counter()
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = playwright.chromium.launch(executable_path=path)
        for make in (make_run, make_system):
            with make().serve(port=0, wait=False) as server:
                for seed in range(seeds):
                    with opened(browser, server.url, (WIDE, PHONE)[seed % 2]) as page:
                        page.emulate_media(reduced_motion="reduce")
                        page.add_init_script(NETWORK)
                        counts += click_at_random(page, server.url, make(), seed, steps)
    print(f"  no disagreement in {2 * seeds * steps:,} steps: {dict(counts)}")
