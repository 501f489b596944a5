import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from whyrec import metrics
from whyrec.evaluation._pair_scores import MEASURED
from whyrec.evaluation._removal import Features, Removal
from whyrec.evaluation._scoreboard import scoreboard
from whyrec.features._items import item_vector
from whyrec.recommenders._lists import ListRule


def test_formulas_by_hand():
    assert metrics.ndcg("abcde", {"b", "z"}) == pytest.approx(0.63093 / 1.63093, abs=1e-5)
    assert metrics.fns(0.5, 1.0) == pytest.approx(2 / 3)
    assert metrics.precision_recall_f1("ab", "acde") == pytest.approx((1 / 2, 1 / 4, 1 / 3))
    assert metrics.stability(["ab", "ac", "ab"]) == pytest.approx((1 / 3 + 1 + 1 / 3) / 3)
    assert metrics.stability(["", ""]) is None
    assert metrics.soft_precision_recall_f1([[1, 0]], [[3, 4], [-1, 0]]) == pytest.approx(
        (0.6, 0.3, 0.4)
    )


def test_ties_count_against_the_explanation():
    assert [metrics.leaves_top_k(score, [3, 2, 1], k=2) for score in (2, 1.9)] == [False, True]
    assert [metrics.stays_in_top_k(score, [3, 2, 1], k=2) for score in (2, 2.1)] == [False, True]


def test_the_interval_resamples_users_and_not_pairs():
    values = np.repeat(np.arange(400) % 2, 5)
    low, high = metrics.bootstrap_interval(values, np.repeat(np.arange(400), 5), resamples=4000)
    assert (high - low) / 2 == pytest.approx(1.96 * 0.5 / 400**0.5, rel=0.08)


def test_metrics_import_alone():
    code = "import sys, whyrec.metrics; print({'torch', 'kedro', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "features",
    [
        Features({"ramen", "staff"}, set()),
        Features(set(), {"WiFi", "latitude", "hours.Friday"}),
        Features({"try", "curry"}, {"hours.Sunday", "hours.Monday", "DogsAllowed"}),
    ],
)
def test_pn_and_ps_equal_rebuilding_every_item(venues_run, features):
    ranker = venues_run._ranker
    items, seen = ranker.items, set()

    def rebuilt(item, keep):
        named = np.array([word.spelling in features.words for word in items.words(item)], bool)
        listing = {f: v for f, v in items.listing(item).items() if (f in features.fields) == keep}
        return item_vector(items.tabular, [items.word_vectors(item)[0][named == keep]], listing)

    for user_id in venues_run.users[:13]:
        ranking = ListRule().rank(ranker, user_id)
        vectors = (
            np.stack([rebuilt(item, keep) for item in ranking.items]) for keep in (False, True)
        )
        without, only = (
            ranker.head.raw(ranker.states([user_id]), ranker.project(v)) for v in vectors
        )
        expected = (
            (without > without[0] + ranking.tolerance).sum() >= 5,
            (only[1:] >= only[0] - ranking.tolerance).sum() < 5,
            (ranking.raw[1:] > without[0]).sum() >= 5,
        )
        assert Removal(ranker).outcomes(ranking.top()[0], features) == expected
        seen.add(expected)
    assert len(seen) > 1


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
    scores = scores.assign(**{name: np.nan for name in MEASURED if name not in scores})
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
