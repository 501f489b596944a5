"""What the processor offers, and torch's private operators where they still work.

Those operators are faster than their public forms, but may change in any release. Each is used only
once it has given the public form's answer on a small example.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal

import torch
from threadpoolctl import ThreadpoolController
from torch.nn import functional

_OLDER_CHECKS = {"avx512_bf16": "_is_avx512_bf16_supported", "avx512_vnni": "_is_vnni_supported"}


def processor_has(feature: Literal["avx512_bf16", "avx512_vnni"]) -> bool:
    """Whether the processor has these instructions and torch may use them. If unsure, no."""
    if torch.backends.cpu.get_cpu_capability() != "AVX512" or not _has_onednn():
        return False
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get(feature))
    return getattr(torch.cpu, _OLDER_CHECKS[feature], bool)()


def _has_onednn() -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return is_x86 and torch.backends.mkldnn.is_available()


@contextmanager
def on_one_core() -> Iterator[None]:
    """Keep this thread's torch operations to one core, and leave other threads as they are."""
    # torch sets a thread's limits when the thread first asks, which would undo ours.
    torch.get_num_threads()
    openmp, limit_mkl = _thread_limits()
    before = limit_mkl(1)
    try:
        with openmp.limit(limits=1):
            yield
    finally:
        limit_mkl(before)


@cache
def _thread_limits() -> tuple[ThreadpoolController, Callable[[int], int]]:
    """MKL has a limit of its own. Where torch has MKL it is built in, hidden from threadpoolctl."""
    library = ctypes.CDLL(torch._C.__file__)
    limit_mkl = getattr(library, "MKL_Set_Num_Threads_Local", lambda threads: 0)
    return ThreadpoolController().select(user_api="openmp"), limit_mkl


def pack(weight: torch.Tensor) -> torch.Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight)


def packed_linear(
    rows: torch.Tensor, packed: torch.Tensor, bias: torch.Tensor | None, relu: bool
) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise(
        rows, packed, bias, "relu" if relu else "none", [], ""
    )


@cache
def can_pack(dtype: torch.dtype) -> bool:
    rows, weight, bias = _example(dtype, 3, 8), _example(dtype, 5, 8), _example(dtype, 5)
    expected = functional.linear(rows, weight, bias).relu()
    return _has_onednn() and _gives(expected, lambda: packed_linear(rows, pack(weight), bias, True))


def integer_product(rows: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return torch._int_mm(rows, weight)


@cache
def can_multiply_integers() -> bool:
    """Without VNNI torch's integer product is 40 times slower than the same one in floats."""
    rows, weight = _example(torch.int8, 3, 8), _example(torch.int8, 8, 5)
    expected = rows.int() @ weight.int()
    return processor_has("avx512_vnni") and _gives(expected, lambda: integer_product(rows, weight))


def picked_dots(
    vectors: torch.Tensor,
    table: torch.Tensor,
    picks: torch.Tensor,
    offsets: torch.Tensor,
    owners: torch.Tensor,
) -> torch.Tensor:
    """`table[picks[i]] @ vectors[owners[i]]` for each i. Each owner's picks start at its offset."""
    if _can_skip_the_sums():
        return _dots_alone(vectors, table, picks, offsets, owners)
    weights = torch.ones(len(picks), requires_grad=True)
    with torch.enable_grad():
        sums = functional.embedding_bag(
            picks, table, offsets, mode="sum", per_sample_weights=weights
        )
    return torch.autograd.grad(sums, weights, vectors)[0]


def _dots_alone(*arguments: torch.Tensor) -> torch.Tensor:
    return torch.ops.aten._embedding_bag_per_sample_weights_backward(*arguments, 0)


@cache
def _can_skip_the_sums() -> bool:
    vectors, table = _example(torch.float32, 2, 4), _example(torch.float32, 3, 4)
    picks, offsets, owners = map(torch.tensor, ([2, 0, 1], [0, 2], [0, 0, 1]))
    expected = (table[picks] * vectors[owners]).sum(1)
    return _gives(expected, lambda: _dots_alone(vectors, table, picks, offsets, owners))


def _example(dtype: torch.dtype, *shape: int) -> torch.Tensor:
    """Whole numbers so small that their products are exact in any type."""
    return (torch.arange(torch.Size(shape).numel()) * 3 % 7 - 3).reshape(shape).to(dtype)


def _gives(expected: torch.Tensor, operator: Callable[[], Any]) -> bool:
    try:
        return torch.equal(operator(), expected)
    except (AttributeError, RuntimeError, TypeError):
        return False
