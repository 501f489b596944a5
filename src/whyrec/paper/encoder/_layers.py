"""Frozen linear layers, one kind for each precision."""

from typing import Any

import torch

from whyrec.runtime import Dense, can_multiply_integers, integer_product, processor_has


class Float32(torch.nn.Module):
    """A linear layer whose weights are packed once for the CPU."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        self._dense = Dense(weight, bias)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self._dense(tokens)


class Bfloat16(torch.nn.Module):
    """Its inputs, weights and results are rounded to bfloat16, and its sums are in float32.

    A processor without those instructions rounds the same numbers, and multiplies them in float32.
    """

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        is_native = not weight.is_cpu or processor_has("avx512_bf16")
        self._held_as = torch.bfloat16 if is_native else torch.float32
        self._dense = Dense(self._rounded(weight), None if bias is None else self._rounded(bias))

    def _rounded(self, numbers: torch.Tensor) -> torch.Tensor:
        return numbers.bfloat16().to(self._held_as)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self._dense(self._rounded(tokens)).bfloat16()


class Int8(torch.nn.Module):
    """An 8-bit linear layer. Each token has its own scale, so batching changes nothing."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        self._scale = weight.abs().amax(1).clamp_min(1e-12) / 127
        whole = (weight / self._scale[:, None]).round()
        self._weight = whole.to(torch.int8).T.contiguous()
        self._in_floats = None if can_multiply_integers() else Dense(whole)
        self._bias = torch.zeros(len(weight)) if bias is None else bias.detach()

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        rows = tokens.reshape(-1, tokens.shape[-1])
        scale = rows.abs().amax(1, keepdim=True).clamp_min_(1e-12).div_(127)
        whole = (rows / scale).round_()
        if self._in_floats is None:
            product = integer_product(whole.to(torch.int8), self._weight).float()
        else:
            product = self._in_floats(whole)
        result = torch.addcmul(self._bias, product.mul_(scale), self._scale)
        return result.reshape(*tokens.shape[:-1], -1)


LAYERS: dict[str, Any] = {"float32": Float32, "bfloat16": Bfloat16, "int8": Int8}
