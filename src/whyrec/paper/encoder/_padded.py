"""Any other encoder, run by transformers itself on padded batches."""

import inspect
from collections.abc import Iterator
from typing import Any

import torch

from whyrec.paper.encoder._layers import LAYERS


class Padded:
    """Tries `body` once, and so raises at once if it cannot encode token ids alone."""

    def __init__(self, body: Any, precision: str, pad: int, sample: list[int]) -> None:
        self._body, self._pad, self._device = body, pad, body.device
        self._takes_mask = "attention_mask" in inspect.signature(body.forward).parameters
        alone = self._run([sample])[0]
        beside_a_longer = self._run([sample, sample + sample])[0, : len(sample)]
        # Some families, such as FNet and ConvBERT, let padding into the other positions.
        self._may_pad = bool((alone - beside_a_longer).norm() <= 1e-4 * alone.norm())
        if self._device.type == "cpu":
            _replace_linear_layers(body, LAYERS[precision])

    def __call__(self, rows: list[list[int]], wanted: list[list[int]]) -> torch.Tensor:
        """The last layer's state at each wanted position. Sort the rows by length, for speed."""
        states = (row for batch in self._batches(rows) for row in self._run(batch))
        return torch.cat([row[positions] for row, positions in zip(states, wanted, strict=True)])

    def _batches(self, rows: list[list[int]]) -> Iterator[list[list[int]]]:
        """Start afresh before padding costs more than a new batch."""
        batch: list[list[int]] = []
        real = longest = 0
        for row in rows:
            padding = max(longest, len(row)) * (len(batch) + 1) - real - len(row)
            if padding > max(24, real // 40) * self._may_pad:
                yield batch
                batch, real, longest = [], 0, 0
            batch.append(row)
            real, longest = real + len(row), max(longest, len(row))
        yield batch

    def _run(self, rows: list[list[int]]) -> torch.Tensor:
        longest = max(map(len, rows))
        ids = torch.tensor([row + [self._pad] * (longest - len(row)) for row in rows])
        mask = torch.arange(longest) < torch.tensor([len(row) for row in rows])[:, None]
        masking = {"attention_mask": mask.long().to(self._device)} if self._takes_mask else {}
        return self._body(input_ids=ids.to(self._device), **masking)[0]


def _replace_linear_layers(module: torch.nn.Module, kind: Any) -> None:
    for name, child in module.named_children():
        if not isinstance(child, torch.nn.Linear):
            _replace_linear_layers(child, kind)
        # Other families read `.weight` off their layers, so they keep torch's own.
        elif any(family in type(module).__module__ for family in ("bert", "electra", "mpnet")):
            setattr(module, name, kind(child.weight, child.bias))
