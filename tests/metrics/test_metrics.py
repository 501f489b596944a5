import subprocess
import sys

import numpy as np
import pytest

from whyrec import metrics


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
