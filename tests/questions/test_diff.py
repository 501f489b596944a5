"""`whyrec.diff`, against a toy system whose every mix of old and new parts is plain arithmetic."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import whyrec
from whyrec import WhyrecError

PARTS = ("model", "history", "listing", "catalogue", "profile", "context")
USERS, ITEMS, K = 8, 16, 3
EASE = {"ridge": 10, "half_life": 0}


class Toy:
    """Two versions of each part. Items from 12 up are in no history, and come or go."""

    def __init__(self, seed):
        draw = np.random.default_rng(seed)
        self.weights = draw.normal(size=(2, ITEMS, ITEMS))
        first = [list(draw.permutation(12)[:4]) for _ in range(USERS)]
        self.histories = [[own[:2] for own in first], [own[: draw.integers(2, 5)] for own in first]]
        self.prices = draw.random((2, ITEMS)) * 3
        self.catalogues = [list(range(14)), [*range(12), 14, 15]]
        self.ages = draw.integers(0, 2, (2, USERS))
        self.by_age, self.by_month = draw.normal(size=(2, 2, ITEMS))
        self.recommenders = [self._recommender(weights) for weights in self.weights]

    def _recommender(self, weights):
        def toy(queries, rows):
            scores = [
                weights[list(q.history)].sum(0)
                + self.by_age[q.profile["age"]]
                + self.by_month[q.context["month"]]
                for q in queries
            ]
            return np.array(scores)[:, rows.item_id] - rows.price.to_numpy()

        return toy

    def run(self, new):
        model, history, listing, catalogue, profile, context = (int(p in new) for p in PARTS)
        rows = [(user, item) for user, own in enumerate(self.histories[history]) for item in own]
        items = pd.DataFrame({"item_id": range(ITEMS), "price": self.prices[listing]})
        return whyrec.from_frames(
            pd.DataFrame(rows, columns=["user_id", "item_id"]),
            items.iloc[self.catalogues[catalogue]],
            users=pd.DataFrame({"user_id": range(USERS), "age": self.ages[profile]}),
            context={"month": context},
            recommender=self.recommenders[model],
            top_k=K,
        )

    def order(self, user, new, changed):
        model, history, listing, catalogue, profile, context = (int(p in new) for p in PARTS)
        own, prices = self.histories[history][user], self.prices[listing].copy()
        if {"catalogue", "listing"} <= changed:
            # An item that only one run has keeps its only listing.
            prices[12:14], prices[14:] = self.prices[0, 12:14], self.prices[1, 14:]
        scores = self.weights[model][own].sum(0) - prices
        scores += self.by_age[self.ages[profile, user]] + self.by_month[context]
        return [i for i in np.argsort(-scores) if i in self.catalogues[catalogue] and i not in own]


def rank_in(order, item):
    return order.index(item) + 1 if item in order else None


@pytest.mark.parametrize("seed", range(12))
def test_each_entry_and_exit_gets_a_smallest_set_of_parts_that_undoes_it(seed):
    toy = Toy(seed)
    changed = set(np.random.default_rng(seed).permutation(PARTS)[: 1 + seed % 6].tolist())
    diff = whyrec.diff(toy.run(()), toy.run(changed))
    old, new = ([toy.order(u, parts, changed) for u in range(USERS)] for parts in ((), changed))
    moved = {(u, i) for u in range(USERS) for i in {*old[u][:K]} ^ {*new[u][:K]}}
    found = {(int(row.user_id), int(row.item_id)): row.causes for row in diff.changes.itertuples()}
    assert set(found) == moved
    assert diff.overlap == pytest.approx(1 - len(moved) / (2 * K * USERS))
    assert sum(diff.parts.values()) == pytest.approx(1)
    for n, ((user, item), causes) in enumerate(found.items()):
        sets = [s for size in range(1, 7) for s in combinations(PARTS, size) if {*s} <= changed]
        orders = {parts: toy.order(user, changed - {*parts}, changed) for parts in sets}
        undoing = [s for s in sets if (item in orders[s][:K]) == (item in old[user][:K])]
        smallest = {parts for parts in undoing if len(parts) == len(undoing[0])}
        assert causes in smallest
        if n < 3:
            change = diff.why(user, item)
            assert (change.causes, {causes, *change.alternatives}) == (causes, smallest)
            ranks = [rank_in(order, item) for order in (old[user], new[user], orders[causes])]
            assert [change.rank_before, change.rank_after, change.rank_swapped] == ranks
            json.dumps(change.to_dict(), allow_nan=False)
    json.dumps(diff.to_dict(), allow_nan=False)


SHELF = pd.DataFrame(
    {
        "item_id": list("abcdef"),
        "title": ["Tin", "Caddy", "Bin", "Board", "Tray", "Towel"],
        "price": [1.0, 2, 3, 4, 5, 6],
        "colour": "red",
    }
)


def cheapest(queries, rows):
    """Whoever has the tin, or is in France, gets the towel first. In December, the tray is."""
    scores = np.tile(-rows.price.to_numpy(), (len(queries), 1))
    for row, query in zip(scores, queries, strict=True):
        wants_towel = "a" in query.history or query.profile.get("country") == "France"
        row += 20 * (rows.item_id == "f").to_numpy() * wants_towel
        row += 10 * (rows.item_id == "e").to_numpy() * (query.context.get("month") == 12)
    return scores


def shop(bought="b", items=SHELF, recommender=cheapest, others=(), **more):
    rows = [("ann", item) for item in bought] + list(others)
    rows = pd.DataFrame(rows, columns=["user_id", "item_id"])
    return whyrec.from_frames(rows, items, recommender=recommender, top_k=2, **more)


def priced(**prices):
    return SHELF.assign(price=SHELF.item_id.map(prices).fillna(SHELF.price), colour="blue")


def living_in(country, age):
    return {"users": pd.DataFrame({"user_id": ["ann"], "age": age, "country": country})}


@pytest.mark.parametrize(
    ("old", "new", "item", "details", "words"),
    [
        ({}, {"bought": "bead"}, "f", {"history": ["a"]}, 'chosen "Tin": without that it is #3'),
        ({}, {"bought": "bc"}, "c", {"history": ["c"]}, "They have it now"),
        ({"bought": "ab"}, {}, "f", {}, 'no longer has "Tin"'),
        (
            {},
            {"items": priced(e=2)},
            "e",
            {"listing": [["e", "price"]]},
            "Its price went from 5 to 2",
        ),
        ({}, {"items": priced(e=2)}, "c", {"listing": [["e", "price"]]}, 'For "Tray", the price'),
        ({"items": SHELF[1:]}, {}, "a", {"catalogue": ["a"]}, "It is new in the catalogue"),
        ({"items": SHELF[1:]}, {}, "d", {"catalogue": ["a"]}, '"Tin" is a new rival'),
        ({}, {"items": SHELF[1:]}, "d", {"catalogue": ["a"]}, '"Tin" has left the catalogue: with'),
        ({}, {"items": SHELF[1:]}, "a", {"catalogue": ["a"]}, "is now not listed"),
        (
            living_in("Spain", 30),
            living_in("France", 31),
            "f",
            {"profile": ["country"]},
            'Their country went from "Spain" to "France": without that it is #5',
        ),
        (
            {},
            {"context": {"month": 12, "page": 1}},
            "e",
            {"context": ["month"]},
            "not stated to 12",
        ),
    ],
)
def test_it_names_the_planted_difference_within_a_part(old, new, item, details, words):
    change = whyrec.diff(shop(**old), shop(**new)).why("ann", item)
    assert change.details == details
    assert change.causes == tuple(details or ["history"])
    assert words in str(change)


def test_two_changes_that_each_suffice_are_both_needed_to_undo_it():
    old, new = shop(**living_in("Spain", 30)), shop("ba", **living_in("France", 30))
    change = whyrec.diff(old, new).why("ann", "f")
    assert change.details == {"history": ["a"], "profile": ["country"]}
    assert change.causes == ("history", "profile")


def test_equal_runs_have_no_finding_though_every_score_ties():
    def flat(queries, rows):
        return np.zeros((len(queries), len(rows)))

    runs = shop(recommender=flat), shop(recommender=lambda *both: flat(*both))
    diff = whyrec.diff(*runs)
    assert (diff.overlap, diff.findings, len(diff.changes)) == (1, [], 0)
    first = diff.why("ann", runs[0].recommend("ann").item_id[0])
    assert (first.rank_before, first.rank_after, first.causes) == (1, 1, ())


def test_users_and_items_of_one_run_are_reported():
    diff = whyrec.diff(shop(items=SHELF[:5], others=[("bob", "b")]), shop(others=[("cy", "a")]))
    assert diff.users.set_index("user_id").only_in.dropna().to_dict() == {"bob": "old", "cy": "new"}
    assert diff.items.set_index("item_id").only_in.dropna().to_dict() == {"f": "new"}
    assert "1 user is only in the new run, and 1 user is only in the old run." in diff.findings
    change = diff.why("cy", "f")
    assert (change.rank_before, change.rank_after, change.causes) == (None, 1, ())
    with pytest.raises(WhyrecError, match="neither run"):
        diff.why("dee", "f")


def test_a_mix_that_fails_is_said_to_be_untested():
    def by_table(values):
        return lambda queries, rows: [[values[i] for i in rows.item_id] for _ in queries]

    old = shop(items=SHELF[:4], recommender=by_table({"a": 3, "b": 0, "c": 2, "d": 1}))
    new = shop(recommender=by_table({"a": 3, "b": 0, "c": 1, "d": 2, "e": 0, "f": -1}))
    change = whyrec.diff(old, new).why("ann", "d")
    assert change.causes == ("model", "catalogue")
    assert "Not tested: the old model in the new system, which fails with KeyError" in str(change)


def test_the_same_events_are_no_change_of_history_between_two_kinds_of_model():
    def most_recent(queries, rows):
        return [(rows.item_id == "f") * (len(q.history) > 2) - rows.price / 9 for q in queries]

    others = [("bob", "b"), ("bob", "c"), ("bob", "d")]
    old = shop("bbb", recommender={"model": "ease"}, others=others)
    change = whyrec.diff(old, shop("bbb", recommender=most_recent, others=others)).why("ann", "f")
    assert (change.rank_after, change.causes, change.alternatives) == (1, ("model",), ())


def test_it_names_the_first_stage_at_which_the_item_fares_otherwise():
    def stages(**last):
        return whyrec.Stages(
            unseen=lambda query, rows: rows[~rows.item_id.isin(query.history)],
            ranker=lambda query, rows: rows.sort_values("price"),
            stock=lambda query, rows: rows[rows.colour == "red"],
            **last,
        )

    system, blue_bin = stages(), SHELF.assign(colour=np.where(SHELF.item_id == "c", "blue", "red"))
    old = shop(recommender=system)
    change = whyrec.diff(old, shop(items=blue_bin, recommender=system)).why("ann", "c")
    assert (change.stage, change.details) == ("stock", {"listing": [["c", "colour"]]})
    new = shop(recommender=stages(flip=lambda query, rows: rows[::-1]))
    change = whyrec.diff(old, new).why("ann", "f")
    assert (change.stage, change.causes) == ("flip", ("model",))


def test_groups_gates_and_the_page(tmp_path):
    others = [(f"customer-{n}", "b") for n in range(39)]
    ids, title = ["ann", *(user for user, _ in others)], "</script><b>Towel"
    items = SHELF.assign(title=[*SHELF.title[:5], title])
    old, new = (
        shop(items=items, others=others, users=pd.DataFrame({"user_id": ids, "country": countries}))
        for countries in ("Spain", ["Spain"] * 30 + ["France"] * 10)
    )
    diff = whyrec.diff(old, new)
    by_country = diff.groups[diff.groups.by == "country"].set_index("group").overlap
    assert by_country.to_dict() == {"France": 0.5, "Spain": 1}
    assert any("country is France" in finding for finding in diff.findings)
    assert diff.items[["item_id", "gain"]].to_numpy().tolist() == [["f", 10], ["a", 0], ["c", -10]]
    diff.require(at_least={"overlap": 0.875}, at_most={"changed": 0.25})
    with pytest.raises(WhyrecError, match=r"France\] must be at least 0\.6, but is 0\.5"):
        diff.require(at_least={"overlap[country=France]": 0.6})
    page = diff.report(tmp_path / "diff.html").read_text("utf-8")
    assert "Towel" in page
    assert title not in page
    assert "customer-" not in page
    assert "sample of the 40" in whyrec.diff(old, new, max_users=7).notes[0]
    with pytest.raises(WhyrecError, match="Did you mean 'country'"):
        whyrec.diff(old, new, by=["county"])


@pytest.mark.parametrize("model", ["ease", "als"])
def test_a_refit_with_another_seed_is_shown_beside_a_new_model(model):
    pytest.importorskip("implicit") if model == "als" else None
    rows = pd.DataFrame(np.random.default_rng(0).integers(0, 40, (500, 2)))
    rows, items = (
        rows.set_axis(["user_id", "item_id"], axis=1),
        pd.DataFrame({"item_id": range(40)}),
    )
    choice = {"model": model, "als": {"factors": 4, "iterations": 2, "regularization": 1}}
    old, new, reseeded = (
        whyrec.from_frames(own, items, recommender=choice | {"ease": EASE}, seed=seed)
        for own, seed in ((rows[:400], 0), (rows, 0), (rows, 1))
    )
    lists = [[set(run.recommend(user).item_id) for user in new.users] for run in (new, reseeded)]
    expected = np.mean([len(a & b) / 5 for a, b in zip(*lists, strict=True)])
    assert whyrec.diff(old, new).refit_overlap == pytest.approx(expected)
    assert (expected == 1) == (model == "ease")


def test_the_network_is_asked_with_items_that_it_never_saw(encoder):
    words = np.random.default_rng(0).choice("oak copper lamp tray jug linen".split(), (24, 2))
    items = pd.DataFrame({"item_id": range(24), "title": list(map(" ".join, words))})
    rows = pd.DataFrame({"user_id": np.arange(160) // 20, "item_id": np.arange(160) * 7 % 24})
    rows = rows[(rows.user_id + rows.item_id) % 7 > 0]
    quick = {"encoder": {"model": encoder}, "training": {"epochs": 1}, "top_k": 2}
    old = whyrec.from_frames(rows[rows.item_id < 22], items[:22], **quick)
    new = whyrec.from_frames(rows, items, **quick)
    diff = whyrec.diff(old, new)
    shared = [{*old.recommend(u).item_id} & {*new.recommend(u).item_id} for u in new.users]
    assert diff.overlap == pytest.approx(np.mean(list(map(len, shared))) / 2)
    assert diff.notes == []
    assert (diff.refit_overlap is None) == all("model" not in name for name in diff.parts)
