"""Matrix products on NumPy arrays.

They all run in torch, since NumPy's own threads would fight torch's for the cores, and through
oneDNN where torch has it: on AMD processors the default kernel is less than half as fast.
Each imports torch on use, so that a recommender which needs none never loads it.
"""

import warnings
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import torch

# Memory maps are read-only, and nothing here writes to its input.
warnings.filterwarnings("ignore", "The given NumPy array is not writable")


class Dense:
    """A frozen linear layer with its weights packed once for the CPU."""

    def __init__(self, weight: "torch.Tensor", bias: "torch.Tensor | None" = None) -> None:
        from whyrec.runtime import _kernels

        weight = weight.detach().contiguous()
        is_packed = weight.is_cpu and weight.numel() > 0 and _kernels.can_pack(weight.dtype)
        self._packed_linear = _kernels.packed_linear if is_packed else None
        self._weight = _kernels.pack(weight) if is_packed else weight
        self._bias = None if bias is None else bias.detach()
        self._width = len(weight)

    def __call__(self, rows: "torch.Tensor", relu: bool = False) -> "torch.Tensor":
        import torch

        if self._packed_linear is None:
            result = torch.nn.functional.linear(rows, self._weight, self._bias)
            return result.relu_() if relu else result
        if not rows.numel():
            return rows.new_zeros((*rows.shape[:-1], self._width))
        return self._packed_linear(rows, self._weight, self._bias, relu)

    def on(self, rows: np.ndarray, relu: bool = False) -> np.ndarray:
        return self(tensor(rows), relu).numpy()


def tensor(array: np.ndarray) -> "torch.Tensor":
    import torch

    return torch.from_numpy(np.ascontiguousarray(array, dtype=np.float32))


def matmul(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    import torch

    return torch.matmul(tensor(left), tensor(right)).numpy()


def batched_dots(rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """`rows[b] @ vectors[b]` for each b."""
    import torch

    return torch.bmm(tensor(vectors)[:, None], tensor(rows).mT)[:, 0].numpy()


class PickedRows:
    """For each member of a batch, some rows of a table that stays in the processor's cache.

    `picks` has a line a member, padded with -1. Padding costs no arithmetic.
    """

    def __init__(self, table: np.ndarray, picks: np.ndarray) -> None:
        import torch

        self._table, self._picks = tensor(table), picks
        self._real = np.flatnonzero(picks >= 0)
        owners = self._real // picks.shape[1]
        self._flat, self._owners = torch.from_numpy(picks.take(self._real)), torch.tensor(owners)
        self._offsets = torch.from_numpy(owners.searchsorted(np.arange(len(picks))))

    def __getitem__(self, members: np.ndarray) -> "PickedRows":
        return PickedRows(self._table.numpy(), self._picks[members])

    def sums(self, shares: np.ndarray, start: np.ndarray) -> np.ndarray:
        """`start[b] + shares[b] @ table[picks[b]]` for each b."""
        import torch

        weights = tensor(shares.take(self._real))
        sums = torch.nn.functional.embedding_bag(
            self._flat, self._table, self._offsets, mode="sum", per_sample_weights=weights
        )
        return sums.add_(tensor(start)).numpy()

    def dots(self, vectors: np.ndarray) -> np.ndarray:
        """`table[picks[b]] @ vectors[b]` for each b, which is the gradient of `sums`."""
        from whyrec.runtime._kernels import picked_dots

        real = picked_dots(tensor(vectors), self._table, self._flat, self._offsets, self._owners)
        dots = np.zeros(self._picks.shape, np.float32)
        dots.put(self._real, real.numpy())
        return dots
