"""A small shop, and a recommender that reads both halves of a request and is not thread-safe."""

import itertools
import time

import numpy as np
import pandas as pd
import urllib3

import whyrec

HOSTILE = '</script><script>window.ran=true</script><img src=x onerror="window.ran=true">'
ODD_USER = "a&b=c #'$(d)é"
MATERIALS = ("Enamel", "Oak", "Glass", "Cotton", "Copper")
_THINGS = ("jug", "tray", "bowl", "lamp", "stool", "basket")
_KINDS = {"title": "text", "description": "text", "brand": "category", "price": "number"}

ITEMS = pd.DataFrame(
    {
        "item_id": n,
        "title": f"{material} {thing}",
        "description": f"{'It is packed with care. ' * 12}It is made of {material.lower()}.",
        "brand": ("Harbor", "Meadow", "Summit")[n % 3],
        "price": 5 + 1.37 * n,
    }
    for n, (material, thing) in enumerate(itertools.product(MATERIALS, _THINGS))
)
ITEMS.loc[2, "title"] += f" {HOSTILE}"
ITEMS.loc[29, "title"] = ITEMS.title[28]
# In the older run, one item was too dear to be shown.
OLD_PRICES = ITEMS.price.mask(ITEMS.item_id == 2, 900)
HISTORIES = {
    "U10": [6, 12, 24],
    "U100": [7, 8, 19],
    "U1": [25, 18, 0],
    ODD_USER: [13, 26],
    **{f"V{n}": [n, (n + 7) % 30, (n + 17) % 30] for n in range(12)},
}
INTERACTIONS = pd.DataFrame(
    [(user, item) for user, items in HISTORIES.items() for item in items],
    columns=["user_id", "item_id"],
)


class SameMaterial:
    """Newer purchases count more. Two calls at once would mix up their `_scores`."""

    def __init__(self):
        self.calls, self.on_call = 0, lambda queries: None

    def __call__(self, queries, rows):
        self.calls += 1
        self.on_call(queries)
        texts = [f"{a} {b}".lower() for a, b in zip(rows.title, rows.description, strict=True)]
        made_of = np.array([[m.lower() in text for text in texts] for m in MATERIALS])
        self._scores = np.zeros((len(queries), 1)) - rows.price.to_numpy() / 1000
        time.sleep(0.0005)
        for n, query in enumerate(queries):
            for age, item_id in enumerate(reversed(query.history)):
                self._scores[n] += made_of[item_id // len(_THINGS)] * 0.8**age
        return self._scores


def make_run(recommender=None, items=ITEMS, **parameters):
    recommender = recommender or SameMaterial()
    parameters = {"top_k": 3, "columns": {"kinds": _KINDS}} | parameters
    return whyrec.from_frames(INTERACTIONS, items, recommender=recommender, **parameters)


def make_system(prices=ITEMS.price):
    """The same shop with dates, amounts, countries, a month and stages, and one long history."""
    long = pd.DataFrame({"user_id": "LONG", "item_id": [*range(8, 28), 8, 8]})
    events = pd.concat([INTERACTIONS, long], ignore_index=True)
    events = events.assign(
        timestamp=pd.date_range("2024-01-01", periods=len(events)),
        quantity=2,
        month=np.where(events.index % 2, 12, 6),
    )
    users = pd.DataFrame({"user_id": [*HISTORIES, "LONG"]})
    users["country"] = np.where(users.index % 2, "France", "Norway")

    def ranker(query, rows):
        def says(word):
            return np.array([word in title for title in rows.title.tolist()])

        scores = SameMaterial()([query], rows)[0]
        scores += 0.5 * (query.profile["country"] == "France") * says("Glass")
        scores += 3.0 * (query.context["month"] == 6) * says("lamp")
        return rows.iloc[np.argsort(-scores, kind="stable")]

    system = whyrec.Stages(
        fresh=lambda query, rows: rows[~rows.item_id.isin(query.history)],
        ranker=ranker,
        stock=lambda query, rows: rows[rows.item_id != 1],
    )
    given = {"users": users, "context": {"month": 12}, "top_k": 3, "columns": {"kinds": _KINDS}}
    return whyrec.from_frames(events, ITEMS.assign(price=prices), recommender=system, **given)


def request(server, name, timeout=60, **given):
    method, sent = ("POST", "json") if name in ("what-if", "reach") else ("GET", "fields")
    pairs = [(k, one) for k, v in given.items() for one in (v if isinstance(v, list) else [v])]
    options = {sent: given if method == "POST" else pairs, "retries": False, "timeout": timeout}
    return urllib3.PoolManager().request(method, f"{server.url}/api/{name}", **options)


def ask(server, name, **given):
    response = request(server, name, **given)
    assert response.status == 200, response.data
    return response.json()


def without_timings(answer):
    if not isinstance(answer, dict):
        return answer
    return {key: without_timings(value) for key, value in answer.items() if key != "seconds"}
