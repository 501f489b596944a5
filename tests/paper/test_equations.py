"""The paper's equations, against numbers worked out by hand."""

import numpy as np
import pytest

from whyrec.paper import CounterSettings, CounterTextSettings, GeneticSettings, GumbelSettings
from whyrec.paper.methods._counter import AspectShifts
from whyrec.paper.methods._counter_text import WordWeights
from whyrec.paper.methods._descent import hinge
from whyrec.paper.methods._genetic import fitness
from whyrec.paper.methods._gumbel_narrow import SoftEdits, gumbel_softmax
from whyrec.runtime import PickedRows


def state(kind, settings, **arrays):
    relaxation = object.__new__(kind)
    vars(relaxation).update(
        {k: np.array([v], np.float32) for k, v in arrays.items()}, settings=settings
    )
    return relaxation


def test_equation_3_hinge():
    assert hinge(0.9, 0.6, 0.2, 100) == pytest.approx(50)
    assert hinge(0.3, 0.6, 0.2, 100) == 0


def test_equation_3_step():
    shifts = state(AspectShifts, CounterSettings(), delta=[-0.5, 0, -1], floor=[-4, -4, -1])
    shifts.units = PickedRows(np.eye(3), np.array([[0, 1, 2]]))
    shifts.descend(np.array([[30, -5, 50]]))
    # The slope is the hinge's + 2 delta - gamma: 28, -6 and 47. The last two meet their bounds.
    np.testing.assert_allclose(shifts.delta, [[-0.78, 0, -1]], atol=1e-6)


def test_equation_3_step_on_word_weights():
    words = state(
        WordWeights,
        CounterTextSettings(),
        words=[[4], [0]],
        rest=[0],
        member=[[1, 1]],
        weights=[1, 1],
        free=[1, 1],
    )
    assert words.position() == [[2]]
    words.descend(np.array([[10]]))
    # d mean / d w = (4 - 2) / 2 = 1, so the first slope is 10 - 0.7.
    np.testing.assert_allclose(words.weights, [[0.907, 1]], atol=1e-6)


def test_equation_4():
    settings = GeneticSettings()
    assert fitness(0.25, 0.8, settings) == pytest.approx(1 / 12.5 + 0.5 * 0.2)
    assert fitness(-0.2, 0.8, settings) == pytest.approx(1 / 8 + 10 * 0.8)


def test_equation_5():
    # exp((2 ln 3) / 2) = 3 against exp(0) = 1.
    np.testing.assert_allclose(gumbel_softmax(np.log([3, 1]), np.log([3, 1]), 2.0), [0.75, 0.25])


def test_equation_7_step():
    none = {name: np.zeros(0) for name in ("shifts", "low", "high")} | {"units": np.zeros((0, 1))}
    soft = state(
        SoftEdits,
        GumbelSettings(beta=100),
        logits=[[0, 0]],
        sample=[[0.5, 0.5]],
        changes=[[0], [-1]],
        fluency=[[12, 8]],
        other_fluency=0,
        **none,
    )
    soft.descend(np.array([[14]]))
    # pi . L = 10, so the slopes are -12 - 2 gamma = -14 and -14 - 8 = -22, or +4 and -4 about
    # their mean. Each logit moves by rate / T x pi x that = 0.125 x 4.
    np.testing.assert_allclose(soft.logits, [[[-0.5, 0.5]]], atol=1e-6)
