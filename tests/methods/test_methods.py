import json
from collections import Counter
from itertools import chain, combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whyrec
from whyrec import Edit
from whyrec.assembly import METHODS
from whyrec.core import describe
from whyrec.evaluation import pairs_of
from whyrec.ranking import ListRule
from whyrec.search import explain_pairs, propose

WORD_METHODS = ["minimal", "counter_text", "genetic", "gumbel", "random"]


def default(method):
    return METHODS[method].configured(METHODS[method].settings())


def top_pairs(run, users):
    return [pair for user in run.users[:users] for pair in ListRule().rank(run._model, user).top()]


@pytest.mark.parametrize("method", WORD_METHODS)
def test_answers_do_not_depend_on_batch_size_or_order(shop_run, method):
    pairs, chosen = top_pairs(shop_run, 2), shop_run._workspace.explainer(method, {})
    together = explain_pairs(shop_run._workspace.setup(), chosen, pairs)
    assert any(result.found for result in together)
    for part in (slice(None, None, -1), slice(3, 4), slice(5, 8)):
        again = explain_pairs(shop_run._workspace.setup(), chosen, pairs[part])
        assert [r.edits for r in again] == [r.edits for r in together[part]]


@pytest.mark.parametrize("method", WORD_METHODS)
def test_stored_rows_hold_when_the_edited_item_is_scored_from_nothing(shop, shop_run, method):
    table, items = shop.load(f"explanations_{method}"), shop_run.items.set_index("item_id")
    assert len(table) == 40
    assert (table.reason.isna() == table.verified).all()
    for row in table[table.found].itertuples():
        score = shop_run.score(row.user_id, json.loads(row.edited_item), "sampled")
        assert score == pytest.approx(row.score_after, abs=1e-4)
        assert row.verified == (score < row.margin_score) == (row.rank_after > 5)
        assert all(
            items[e["field"]][row.item_id][e["start"] : e["end"]] == e["before"] for e in row.edits
        )


def test_explainers_name_planted_words_three_times_as_often_as_random(shop):
    precision = {m: f["planted_precision"] for m, f in shop.load("metrics")["explainers"].items()}
    assert min(precision[method] for method in WORD_METHODS[:-1]) >= 3 * precision["random"] > 0


def test_gumbel_finds_planted_categories_hours_and_numbers(venues, venues_run):
    # Words are left alone: on an untrained encoder, any change to a tip upsets the model.
    setup = venues_run._workspace.setup({"kinds": ["category", "hours", "number"]})
    planted = json.loads(next(venues.data_dir.rglob("planted.json")).read_text())["users"]
    fields = setup.items.tabular.fields
    pairs = [pair for pair in top_pairs(venues_run, 39) if planted[pair.user.id][0] in fields]
    results = explain_pairs(setup, default("gumbel"), pairs)
    edits = [(edit, planted[result.user_id][0]) for result in results for edit in result.edits]
    hits = [edit for edit, cause in edits if edit.field == cause]
    assert np.mean([result.verified for result in results]) >= 0.9
    assert len(hits) / len(edits) >= 3 / len(fields)
    assert {edit.kind for edit in hits} == {"category", "hours", "number"}


def test_minimal_equals_brute_force_on_short_items(encoder):
    draw = np.random.default_rng(0)
    words = "oak wool steel glass lamp tray stool tall round small copper linen".split()
    items = pd.DataFrame(
        {"item_id": range(30), "title": [" ".join(draw.choice(words, 5, False)) for _ in range(30)]}
    )
    rows = pd.DataFrame({"user_id": np.repeat(range(8), 3), "item_id": draw.choice(30, 24, False)})
    run = whyrec.from_frames(
        rows,
        items,
        scorer=lambda u, v: (u * v).sum(1),
        top_k=12,
        encoder={"model": encoder},
        constraints={"kinds": ["remove"]},
    )
    sizes = []
    for user in range(8):
        for row in run.recommend(user, k=3).itertuples():
            result, title = run.explain(user, row.item_id), items.title[int(row.item_id)].split()
            kept = (part for n in range(4, 0, -1) for part in combinations(title, n))
            working = (
                5 - len(p)
                for p in kept
                if run.score(user, {"title": " ".join(p)}) < result.margin_score
            )
            sizes.append(next(working, 0))
            assert (result.size, result.proof) == (sizes[-1], "smallest" if sizes[-1] else None)
    assert max(sizes) > 1


def test_no_edit_of_an_irreducible_explanation_can_be_dropped(shop_run):
    pairs = [
        p
        for user in shop_run.users[:4]
        for p in ListRule(top_k=60).rank(shop_run._model, user).top()[:2]
    ]
    results = explain_pairs(shop_run._workspace.setup(), default("minimal"), pairs)
    longer = [
        (pair, r.edits) for pair, r in zip(pairs, results, strict=True) if r.size > 1 and r.proof
    ]
    assert longer
    smaller = [
        (pair, part) for pair, edits in longer for part in combinations(edits, len(edits) - 1)
    ]
    assert all(
        whyrec.Case(shop_run._workspace.setup(), pair).gaps([part]) >= 0 for pair, part in smaller
    )


def test_alternatives_differ_and_why_not_brings_an_item_in(shop_run):
    user = shop_run.users[0]
    ranked = shop_run.recommend(user, k=30).item_id
    result = shop_run.explain(user, ranked[4], alternatives=2)
    assert len({result.edits, *result.alternatives}) == 3
    outside = shop_run.explain(user, ranked[12])
    assert outside.verified
    assert outside.rank_after <= 5 < outside.rank_before == 13
    assert "rises" in str(outside)


def test_a_stalled_descent_names_the_parameter_that_fixes_it(shop_run):
    user = shop_run.users[0]
    item = shop_run.recommend(user).item_id[4]
    stalled = shop_run.explain(user, item, method="counter_text", hinge_weight=1e-6)
    assert not stalled.found
    assert "hinge_weight" in stalled.reason
    assert shop_run.explain(user, item, method="counter_text", hinge_weight=1e3).found


@settings(max_examples=28)
@given(
    method=st.sampled_from(WORD_METHODS),
    user=st.integers(0, 25),
    fields=st.lists(
        st.sampled_from(["tips", "hours", "WiFi", "location", "DogsAllowed"]), max_size=3
    ),
    words=st.lists(st.sampled_from(["ramen", "Tacos", "curry", "oysters", "staff"]), max_size=4),
    direction=st.sampled_from(["up", "down"]),
    max_size=st.integers(1, 3),
)
def test_no_explainer_breaks_a_constraint(
    venues_run, method, user, fields, words, direction, max_size
):
    constraints = {
        "locked_fields": fields,
        "locked_words": words,
        "allowed_values": {"Alcohol": ["none"]},
        "numbers": {"latitude": {"direction": direction, "max_shift": 0.004}},
        "max_size": max_size,
    }
    user_id, setup = venues_run.users[user], venues_run._workspace.setup(constraints)
    pairs = ListRule().rank(venues_run._model, user_id).top()
    # The searches' own proposals, since the verifier would hide a breach by refusing it.
    for proposal in propose(setup, venues_run._workspace.explainer(method, {}), pairs):
        assert len(proposal.edits) <= max_size
        for edit in proposal.edits:
            group = "location" if edit.field.endswith("itude") else edit.field.split(".")[0]
            assert group not in fields
            assert not {str(edit.before).lower(), str(edit.after).lower()} & {
                w.lower() for w in words
            }
            assert edit.field != "Alcohol" or edit.after == "none"
            if edit.field == "latitude":
                shift = (float(edit.after) - float(edit.before)) * (1 if direction == "up" else -1)
                assert 0 < shift <= 0.004 + 1e-9


def test_counter_keeps_constraints_too(shop_run):
    def proposed(**constraints):
        """The search's own proposals, since the verifier would hide a breach by refusing it."""
        setup, counter = shop_run._workspace.ready(
            "counter", constraints, {"hinge_on": "logit"}, "sampled"
        )
        pairs = pairs_of(setup.model, ListRule(), [(user, None) for user in shop_run.users[:14]])
        return [{edit.field for edit in one.edits} for one in propose(setup, counter, pairs)]

    free = proposed()
    locked = [name for name, _ in Counter(chain(*free)).most_common(3)]
    bound = set(chain(*proposed(locked_fields=locked)))
    assert bound
    assert not bound & set(locked)
    assert max(map(len, proposed(max_size=1))) == 1 < max(map(len, free))


def test_nouns_only_and_typical_attributes():
    items = pd.DataFrame(
        {
            "item_id": range(4),
            "title": "beautiful guitar",
            "category": ["bar", "bar", "bank", "bank"],
            "beer": ["yes", None, None, None],
        }
    )
    run = whyrec.from_frames(
        pd.DataFrame({"user_id": [0], "item_id": [0]}),
        items,
        ranker=lambda _, rows: rows.item_id * 1.0,
    )
    setup = run._workspace.setup({"nouns_only": True, "typical_attributes": True})
    ranking = ListRule("catalogue").rank(run._model, "0")
    bar, bank = (whyrec.Case(setup, ranking.pair(item)).allowed for item in (1, 2))
    assert [edit.before for edit in bar.removals(bar.removable)] == ["guitar"]
    assert ("beer" in bar.switches, "beer" in bank.switches) == (True, False)


@pytest.mark.parametrize(
    ("edit", "text"),
    [
        (Edit("category", "WiFi", "free", "no"), "WiFi: free -> no"),
        (
            Edit("hours", "hours.Friday", "18:00-02:00", "18:00-22:00"),
            "closes Friday at 10 pm instead of 2 am",
        ),
        (Edit("number", "latitude", "60.0", "60.0027"), "moved 300 m north"),
        (Edit("number", "longitude", "5.0027", "5.0"), "moved 150 m west"),
        (Edit("replace", "title", "wireless", "wired", 0, 8), '"wireless" -> "wired"'),
    ],
)
def test_edits_read_in_the_users_units(edit, text):
    assert describe(edit, {"latitude": 60}) == text
