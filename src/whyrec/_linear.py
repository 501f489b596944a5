"""Matrix products on NumPy arrays.

They all run in torch, since NumPy's own threads would fight torch's for the cores, and through
oneDNN where torch has it: on AMD processors the default kernel is less than half as fast.
"""

import warnings

import numpy as np
import torch

# Memory maps are read-only, and nothing here writes to its input.
warnings.filterwarnings("ignore", "The given NumPy array is not writable")

HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()


class Dense(torch.nn.Module):
    """A frozen linear layer with its weights packed once for the CPU."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None = None) -> None:
        super().__init__()
        weight = weight.detach().contiguous()
        self._packed = HAS_ONEDNN and weight.numel() > 0
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight) if self._packed else weight
        self._bias = None if bias is None else bias.detach()

    def forward(self, rows: torch.Tensor, relu: bool = False) -> torch.Tensor:
        if self._packed and rows.numel():
            activation = "relu" if relu else "none"
            return torch.ops.mkldnn._linear_pointwise(
                rows, self._weight, self._bias, activation, [], ""
            )
        weight = self._weight.to_dense() if self._packed else self._weight
        result = torch.nn.functional.linear(rows, weight, self._bias)
        return result.relu() if relu else result

    def on(self, rows: np.ndarray, relu: bool = False) -> np.ndarray:
        return self.forward(tensor(rows), relu).numpy()


def tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(array, dtype=np.float32))


def matmul(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return torch.matmul(tensor(left), tensor(right)).numpy()


def batched_dots(rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """`rows[b] @ vectors[b]` for each b."""
    return torch.bmm(tensor(vectors)[:, None], tensor(rows).mT)[:, 0].numpy()
