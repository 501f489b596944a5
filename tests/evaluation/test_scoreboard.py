import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from tests.paper.plain_forms import Plain, positions
from whyrec.api import Comparison
from whyrec.evaluation import MEASURED, from_table, scoreboard
from whyrec.evaluation._removal import Features, Removal
from whyrec.paper import VectorRecommender, scorer_head
from whyrec.paper.encoder._encoded_items import item_vector
from whyrec.ranking import ListRule, Ranking

FEATURES = [
    Features({"ramen", "staff"}, set()),
    Features(set(), {"WiFi", "latitude", "hours.Friday"}),
    Features({"try", "curry"}, {"hours.Sunday", "hours.Monday", "DogsAllowed"}),
]


def rebuilt(items, members, features):
    """The members' vectors, each made anew: without the features, and with only those."""

    def vector(item, keep):
        named = np.array([word.spelling in features.words for word in items.words(item)], bool)
        listing = {f: v for f, v in items.listing(item).items() if (f in features.fields) == keep}
        return item_vector(items.tabular, [items.word_vectors(item)[0][named == keep]], listing)

    return [np.stack([vector(item, keep) for item in members]) for keep in (False, True)]


@pytest.mark.parametrize("features", FEATURES)
def test_pn_and_ps_equal_rebuilding_every_item(venues_run, features):
    model = venues_run._model
    for user_id in venues_run.users[:13]:
        ranking = ListRule().rank(model, user_id)
        vectors = rebuilt(model.items, ranking.items, features)
        rows, *edited = Removal(model.vectors).edited(ranking.items, features)
        for ours, theirs in zip(edited, vectors, strict=True):
            np.testing.assert_allclose(ours, theirs[rows], atol=1e-3)
        without, only = (
            model.vectors.head.logits(
                model.vectors.states([ranking.user.query]), model.vectors.project(v)
            )
            for v in vectors
        )
        expected = (
            (without > without[0] + ranking.tolerance).sum() >= 5,
            (only[1:] >= only[0] - ranking.tolerance).sum() < 5,
            (ranking.scores[1:] > without[0]).sum() >= 5,
        )
        assert Removal(model.vectors).outcomes(ranking.top()[0], features) == expected


@pytest.mark.parametrize("features", FEATURES)
def test_pn_and_ps_give_each_planted_outcome(venues_run, features):
    model, rule = venues_run._model, ListRule()
    without, only = rebuilt(model.items, range(len(model.items.ids)), features)
    members = np.flatnonzero(np.linalg.norm(model.items.vectors - without, axis=1) > 0.1)
    whole, without, only = model.items.vectors[members], without[members], only[members]
    # All members have the features, and this one in the form that is least like another's.
    item = np.sort(cdist(only, only))[:, 1].argmax()

    def outcomes(own_without, own_only, others_without):
        """The item scores 2 and the others 0, until they are edited."""
        forms = np.vstack([whole[item], without[item], only[item], np.delete(without, item, 0)])
        scores = np.r_[2, own_without, own_only, [others_without] * (len(members) - 1)]

        def scorer(users, vectors):
            is_form = cdist(vectors, forms) < 0.01
            return np.where(is_form.any(1), scores[is_form.argmax(1)], 0.0)

        planted = VectorRecommender(model.items, scorer_head(scorer, whole.shape[1]))
        ranking = Ranking(
            model.user("U0001"),
            members,
            2.0 * (members == members[item]),
            rule,
            item_count=len(model.items.ids),
        )
        return Removal(planted).outcomes(ranking.pair(members[item]), features)

    assert outcomes(1, 1, 0) == (False, True, False)
    assert outcomes(-1, -1, 0) == (True, False, True)
    # The rivals lose more than it does, or gain on it.
    assert outcomes(-1, 1, -2) == (False, True, True)
    assert outcomes(1, -1, 1.5) == (True, False, False)


def test_the_scoreboard_by_hand():
    rows = [
        ("a", "u", "i", 1, True, True, 1, 1, 1),
        ("a", "u", "j", 2, True, False, 5, 0, 1),
        ("a", "v", "i", 1, True, True, 3, 1, 0),
        ("a", "v", "j", 2, False, False, 0, None, None),
        ("b", "u", "i", 1, True, True, 4, 1, 1),
        ("b", "v", "i", 1, False, False, 0, None, None),
    ]
    columns = [
        "method",
        "user_id",
        "item_id",
        "rank_before",
        "found",
        "verified",
        "size",
        "pn",
        "ps",
    ]
    scores = pd.DataFrame(rows, columns=columns).assign(recommended=True, calls=1, seconds=1)
    scores = scores.assign(half="listing", **{n: np.nan for n in MEASURED if n not in scores})
    scores.attrs = {"reviews": None}
    board = scoreboard(scores, {"a": {}, "b": {}, "c": {"skipped": "why"}}, 100, 0)
    expected = {
        "found_rate": 0.75,
        "verified_rate": 0.5,
        "size": 3,
        "pn": 2 / 3,
        "pn_all_pairs": 0.5,
        "fns": 2 / 3,
        "f1": None,
    }
    assert {name: board["explainers"]["a"][name] for name in expected} == pytest.approx(expected)
    assert board["explainers"]["a"]["verified_within"] == {"1": 0.25, "2": 0.25, "3": 0.5, "5": 0.5}
    assert board["explainers"]["a"]["by_rank"]["2"] == {"verified_rate": 0, "size": 5}
    assert board["common_pairs"] == {"pairs": 1, "size": {"a": 1, "b": 4}}
    assert board["differences"]["a - b"]["verified_rate"]["difference"] == 0.5
    assert board["skipped"] == {"c": "why"}


def test_the_papers_found_rate_leaves_out_what_works_only_once_encoded_again(shop_run, monkeypatch):
    def figures():
        comparison = Comparison(shop_run._workspace, "minimal_removals", ListRule(), 1, None)
        return comparison._board["explainers"]["minimal_removals"]

    # Whether an edit needs its context is set by hand: for no item, then for ranks 1 and 2.
    monkeypatch.setattr("whyrec.causes.stored_gaps", lambda *_: [-1.0])
    assert figures()["stored_found_rate"] == 1
    monkeypatch.setattr("whyrec.causes.stored_gaps", lambda _, pair, *__: [2.5 - pair.rank])
    assert [figures()[name] for name in ("found_rate", "stored_found_rate")] == [1, 0.6]


def test_found_on_stored_is_the_whole_networks_verdict_on_stored_vectors(shop, shop_run):
    setup = shop_run._workspace.setup(model=shop_run._model.measured)
    plain = Plain(setup)
    tables = [shop.load(f"explanations_{method}") for method in ("counter_text", "random")]
    # No edit at all is a case that must fail.
    nothing = shop_run.explain("U0001", shop_run.recommend("U0001").item_id[0], lambda case: None)
    assert nothing.found_on_stored is False
    for one in from_table(pd.concat(tables), setup.items):
        ranking = ListRule(negatives=50).rank(setup.model, one.user_id)
        pair = ranking.pair(setup.items.position(one.item_id))
        removed = np.zeros((1, 200))
        removed[0, list(positions(setup, pair, one.edits))] = 1
        assert one.found_on_stored == (pair.gap(plain.logits_without(pair, removed)[0]) < 0)
    assert shop.load("metrics")["explainers"]["history"]["stored_found_rate"] is None
