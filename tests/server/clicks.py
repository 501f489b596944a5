"""Random clicks, typing, Back, and late or failed replies, checked against `run.what_if`."""

import random
from collections import Counter
from urllib.parse import parse_qs, urlsplit

from whyrec import WhyrecError

# While `net.holds`, a request waits in `net.held` until it is let go or made to fail. It then
# ignores its cancelling, as a reply does that is already on its way.
NETWORK = """
const realFetch = fetch;
window.net = { holds: false, fails: false, held: [] };
window.fetch = (url, options) => {
  if (url.startsWith("api/search")) return realFetch(url, options);
  if (net.fails) return Promise.reject(new TypeError("Failed to fetch"));
  if (!net.holds) return realFetch(url, options);
  return new Promise((resolve, reject) => net.held.push((fails) => fails
    ? reject(new TypeError("Failed to fetch"))
    : realFetch(url, { ...options, signal: null }).then(resolve, reject)));
};
net.release = () => { net.holds = false; net.held.splice(0).forEach((go) => go()); };
"""
_SEEN = """() => {
  const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
  const text = (selector) => document.querySelector(selector)?.textContent ?? "";
  return {
    url: location.href, isStale: !document.querySelector("#ranks[aria-busy=false]"),
    error: text("#ranks .notice"), question: text("#question"), outcome: text(".outcome"),
    item: document.querySelector("#answer")?.dataset.item ?? null, trying: text(".reason .actions"),
    top: all("#top a", (row) => [row.dataset.item, row.firstChild.textContent]),
    stages: all("#stages .row b", (rank) => rank.textContent),
    boxes: all("#view [type=checkbox]", (box) => [box.dataset.key, box.checked]),
    fields: all("#listing [name]", (box) => [box.name, box.value]),
    values: all("#values select", (box) => [box.name, box.value]),
  };
}"""
_CLICKED = (
    "#ranks a",
    "#history [type=checkbox], .delete",
    "#listing [type=checkbox]:enabled",
    "#stages [type=checkbox], #what-if button",
    ".reason button, #ranks button",
)


def settle(page):
    page.evaluate("net.release()")
    page.locator("#view:not([data-waiting])").wait_for()


def click_at_random(page, url, run, seed, steps):
    """Returns how often each thing was done and checked."""
    draw, counts, items = random.Random(seed), Counter(), list(run.titles)
    start = f"user={draw.choice(run.users[:3])}" if seed % 3 else f"history={items[0]}"
    page.goto(f"{url}/?{seed}#{start}")
    settle(page)
    first = page.evaluate("navigation.currentEntry.index")
    for _ in range(steps):
        page.evaluate("net.holds = true")
        counts[_act(page, draw, items, first)] += 1
        _check(page, run, counts, is_settled=False)
        if draw.random() < 0.4:
            settle(page)
            _check(page, run, counts, is_settled=True)
            continue
        # Some replies come, in any order, and some of those fail.
        order = [(draw.random(), draw.random() < 0.25) for _ in range(draw.randrange(4))]
        page.evaluate(
            """(order) => Promise.all(order.map(([at, fails]) =>
                 net.held.splice(Math.floor(at * net.held.length), 1)[0]?.(fails)))""",
            order,
        )
        _check(page, run, counts, is_settled=False)
    return counts


def _act(page, draw, items, first):
    def any_of(selector):
        found = page.locator(selector).locator("visible=true")
        return found.nth(draw.randrange(count)) if (count := found.count()) else None

    kind = draw.choice(["click"] * 5 + ["type"] * 2 + ["choose", "search", "back", "forward"])
    if kind == "click" and (control := any_of(draw.choice(_CLICKED))):
        # The bar may lie over it, and waiting for a control to be still is slow.
        control.dispatch_event("click")
    elif kind == "type" and page.locator("#listing details").count():
        page.locator("#listing details").evaluate("node => node.open = true")
        box = any_of("#listing :is(textarea, [inputmode])")
        before, text = box.input_value(), draw.choice([" copper", " oak", "1", "x"])
        box.evaluate("box => { box.focus(); box.setSelectionRange(1e6, 1e6); }")
        page.keyboard.type(text)
        assert page.evaluate("document.activeElement.value") == before + text
    elif kind == "choose" and (control := any_of("#view select")):
        # The last option of a profile's column only opens a box.
        control.select_option(index=draw.randrange(control.locator("option").count() - 1))
    elif kind == "search" and (box := any_of("#add, #why-not")):
        box.fill(draw.choice(items))
        box.press("Enter")
        # A function is read once. An expression is read at each try, which the page forbids.
        page.wait_for_function(
            "() => [...document.querySelectorAll('.finder input')].every(b => !b.value)"
        )
    elif kind == "back" and page.evaluate("navigation.currentEntry.index") > first:
        page.go_back()
    elif kind == "forward" and page.evaluate("navigation.canGoForward"):
        page.go_forward()
    else:
        return "nothing"
    return kind


def _check(page, run, counts, is_settled):
    seen = page.evaluate(_SEEN)
    given = parse_qs(urlsplit(seen["url"]).fragment, keep_blank_values=True)
    named = {
        part: {k.removeprefix(start): v[0] for k, v in given.items() if k.startswith(start)}
        for part, start in (("fields", "field."), ("profile", "profile."), ("context", "context."))
    }
    lists = {name: given.get(name, []) for name in ("remove", "add", "without", "skip")}
    for key, is_ticked in seen["boxes"]:
        kind, _, name = key.partition(" ")
        off = lists[{"past": "remove", "trait": "without", "stage": "skip"}[kind]]
        assert is_ticked == (name not in off), seen
    for name, value in seen["values"]:
        assert name not in given or value == given[name][0], seen
    if seen["fields"]:
        own = {one["name"]: one["value"] for one in run.item(seen["item"])["fields"]}
        for name, value in seen["fields"]:
            if name in named["fields"]:
                assert value == named["fields"][name], seen
            elif not lists["without"]:
                assert own[name] == (
                    float(value) if isinstance(own[name], float) else value or None
                )
    assert "now shows" not in seen["trying"] or not (seen["isStale"] or seen["error"]), seen
    if not ("user" in given or "history" in given):
        return
    assert not (is_settled and seen["isStale"]), seen
    if seen["isStale"] or "does not answer" in seen["error"]:
        counts["stale" if seen["isStale"] else "failed"] += 1
        assert "→" not in seen["outcome"], seen
        return
    asker = {"user_id": given.get("user", [None])[0], "history": given.get("history")}
    asker["k"] = int(given["k"][0]) if "k" in given else None
    item = given["item"][0] if "item" in given else run.recommend(**asker).item_id[0]
    try:
        top = run.what_if(**asker, item=item, **lists, **{p: v for p, v in named.items() if v})
    except WhyrecError:
        counts["refused"] += 1
        assert seen["error"] and not seen["top"], seen
        return
    counts["compared"] += 1
    assert seen["top"] == [[row.item_id, f"#{row.rank}"] for row in top.itertuples()], seen
    assert seen["item"] == item, seen
    if any([*lists.values(), *named.values()]):
        rank = top.attrs["item"]["rank"]
        assert seen["question"].endswith(f" is #{rank}." if rank else " is not listed."), seen
    for shown, stage in zip(seen["stages"], top.attrs["stages"], strict=False):
        ranks = [f"#{stage['rank']}"] if stage["rank"] else ["removes it", "–"]
        assert shown in (["skipped"] if stage["skipped"] else ranks), seen
