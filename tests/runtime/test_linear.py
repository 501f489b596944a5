import numpy as np
import pytest
import torch

from whyrec.runtime import Dense, PickedRows, _kernels, tensor


def test_picked_rows_pass_over_padding():
    rows = PickedRows(np.array([[1, 2], [30, 40]]), np.array([[1, -1], [-1, -1], [0, 1]]))
    assert rows.sums(np.full((3, 2), 2), np.ones((3, 2))).tolist() == [[61, 81], [1, 1], [63, 85]]
    assert rows.dots(np.array([[1, 0], [1, 1], [0, 1]])).tolist() == [[30, 0], [0, 0], [2, 40]]
    assert rows[np.array([2])].dots(np.array([[1, 1]])).tolist() == [[3, 70]]


class Renamed:
    """torch.ops after a release that has dropped every private operator."""

    def __getattr__(self, name):
        return self if name in ("mkldnn", "aten") else object.__getattribute__(self, name)


class Changed:
    """torch.ops after a release in which they all do something else."""

    def __getattr__(self, name):
        return self

    def __call__(self, first, *others):
        return first


@pytest.fixture(params=[None, Renamed, Changed])
def any_release(request, monkeypatch):
    probes = (_kernels.can_pack, _kernels._can_skip_the_sums)
    if request.param:
        monkeypatch.setattr(torch, "ops", request.param())
    for probe in probes:
        probe.cache_clear()
    yield
    for probe in probes:
        probe.cache_clear()


def test_products_are_right_whatever_became_of_the_private_operators(any_release):
    draw = np.random.default_rng(0)
    weight, bias, rows = draw.normal(size=(7, 5)), draw.normal(size=7), draw.normal(size=(3, 5))
    layer = Dense(tensor(weight), tensor(bias))
    np.testing.assert_allclose(layer.on(rows, relu=True), (rows @ weight.T + bias).clip(0), 0, 1e-5)
    assert layer.on(rows[:0]).shape == (0, 7)
    picks = np.array([[6, 0], [-1, -1], [2, -1]])
    expected = np.einsum("bpw,bw->bp", weight[picks], rows) * (picks >= 0)
    np.testing.assert_allclose(PickedRows(weight, picks).dots(rows), expected, atol=1e-5)


def test_a_processor_that_torch_cannot_describe_has_no_extras(monkeypatch):
    for name in ("get_capabilities", "_is_avx512_bf16_supported"):
        monkeypatch.delattr(torch.cpu, name, raising=False)
    assert _kernels.processor_has("avx512_bf16") is False
