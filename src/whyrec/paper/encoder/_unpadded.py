"""BERT's layers over sentences laid end to end, with no padding.

transformers pads a batch to its longest row, which wastes work and makes a row's rounding depend on
its neighbours. In bfloat16 that rounding is enough to change an answer. So here a sentence attends
beside others of its own length only, and each bfloat16 product has one shape and one thread: the
kernel chooses the order of its sums by both.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from whyrec.paper.encoder._layers import LAYERS
from whyrec.runtime import on_one_core


def has_bert_layers(config: Any) -> bool:
    return (
        config.model_type in ("bert", "roberta", "xlm-roberta")
        and not getattr(config, "is_decoder", False)
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
    )


class Unpadded:
    """Takes the layers out of `body`, so that their weights are not held twice."""

    def __init__(self, body: Any, precision: str) -> None:
        self._embeddings, self._device = body.embeddings, body.device
        self._heads: int = body.config.num_attention_heads
        self._layers = []
        while body.encoder.layer:
            self._layers.append(_Layer(body.encoder.layer.pop(0), LAYERS[precision]))
        rows_a_product = 64 if self._device.type == "cpu" else 2048
        self._block = rows_a_product if precision == "bfloat16" else None

    def __call__(self, rows: list[list[int]], wanted: list[list[int]]) -> torch.Tensor:
        """The last layer's state at each wanted position. Sort the rows by length, for speed."""
        if self._block is None or self._device.type != "cpu":
            return self._forward(rows, wanted)
        ends = np.cumsum([len(row) for row in rows])
        count = min(torch.get_num_threads(), -(-ends[-1] // self._block))
        cuts = np.unique(ends.searchsorted(np.linspace(0, ends[-1], count + 1), "right"))
        first, *others = ((rows[a:b], wanted[a:b]) for a, b in pairwise(cuts))
        with ThreadPoolExecutor(count) as pool:
            later = [pool.submit(self._on_one_core, *share) for share in others]
            return torch.cat([self._on_one_core(*first), *(share.result() for share in later)])

    def _on_one_core(self, rows: list[list[int]], wanted: list[list[int]]) -> torch.Tensor:
        with on_one_core(), torch.inference_mode():
            return self._forward(rows, wanted)

    def _forward(self, rows: list[list[int]], wanted: list[list[int]]) -> torch.Tensor:
        groups = [torch.tensor(list(same), device=self._device) for _, same in groupby(rows, len)]
        states = torch.cat([self._embeddings(input_ids=ids).flatten(0, 1) for ids in groups])
        start, kept = 0, []
        for row, positions in zip(rows, wanted, strict=True):
            kept += [start + position for position in positions]
            start += len(row)
        for layer in self._layers:
            mixed = self._attend(self._in_blocks(layer.queries_keys_values, states), groups)
            if layer is self._layers[-1]:
                # No later layer looks at the other positions.
                mixed, states = mixed[kept], states[kept]
            states = self._in_blocks(layer.after_attention, mixed, states)
        return states

    def _attend(self, projected: torch.Tensor, groups: list[torch.Tensor]) -> torch.Tensor:
        mixed = []
        for ids, part in zip(groups, projected.split([g.numel() for g in groups]), strict=True):
            three = part.float().view(*ids.shape, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            heads = functional.scaled_dot_product_attention(three[0], three[1], three[2])
            mixed.append(heads.transpose(1, 2).reshape(ids.numel(), -1).to(projected.dtype))
        return torch.cat(mixed)

    def _in_blocks(self, step: Callable[..., torch.Tensor], *inputs: torch.Tensor) -> torch.Tensor:
        if self._block is None:
            return step(*inputs)
        results = []
        for parts in zip(*(rows.split(self._block) for rows in inputs), strict=True):
            count = len(parts[0])
            if missing := self._block - count:
                parts = tuple(functional.pad(part, (0, 0, 0, missing)) for part in parts)
            results.append(step(*parts)[:count])
        return torch.cat(results)


class _Layer:
    """Only the products are at the chosen precision. The running states stay in float32."""

    def __init__(self, layer: Any, kind: Any) -> None:
        attention = layer.attention.self
        three = attention.query, attention.key, attention.value
        self.queries_keys_values = kind(
            torch.cat([part.weight for part in three]), torch.cat([part.bias for part in three])
        )
        self._join, self._widen, self._narrow = (
            kind(part.dense.weight, part.dense.bias)
            for part in (layer.attention.output, layer.intermediate, layer.output)
        )
        self._activation = layer.intermediate.intermediate_act_fn
        self._norms = layer.attention.output.LayerNorm, layer.output.LayerNorm

    def after_attention(self, mixed: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        states = self._norms[0](states + self._join(mixed))
        return self._norms[1](states + self._narrow(self._activation(self._widen(states))))
