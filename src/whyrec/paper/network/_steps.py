"""One step of training on a batch: by autograd for AdamW, and written out for SGD."""

from collections.abc import Callable
from typing import Protocol

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from whyrec.paper._settings import Recipe
from whyrec.paper.network._network import Network


class TrainingStep(Protocol):
    def __call__(self, users: torch.Tensor, items: torch.Tensor, counted: torch.Tensor) -> float:
        """Learn from a list of `items` a user, of which the first is the positive.

        `counted` is 1 for each item that has a part in the loss. Returns the loss.
        """


def step_for(network: Network, recipe: Recipe) -> TrainingStep:
    kinds: dict[str, Callable[[Network, Recipe], TrainingStep]] = {
        "adamw": AdamWStep,
        "sgd": SgdStep,
    }
    return kinds[recipe.optimiser](network, recipe)


def _labels(like: torch.Tensor) -> torch.Tensor:
    labels = torch.zeros_like(like)
    labels[:, 0] = 1
    return labels


class AdamWStep:
    def __init__(self, network: Network, recipe: Recipe) -> None:
        self._network = network
        self._optimiser = torch.optim.AdamW(
            network.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
        )

    def __call__(self, users: torch.Tensor, items: torch.Tensor, counted: torch.Tensor) -> float:
        logits = self._network.for_lists(users, items)
        loss = binary_cross_entropy_with_logits(logits, _labels(counted), counted)
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()
        return loss.item()


class SgdStep:
    """As `torch.optim.SGD`, but each product of the gradient is added straight into its weights.

    In small batches, storing and copying the gradients costs about as much as computing them.
    Without weight decay, the vectors may leave out last columns that are always 0.
    """

    def __init__(self, network: Network, recipe: Recipe) -> None:
        self._network, self._rate = network, recipe.learning_rate
        self._kept = 1 - recipe.learning_rate * recipe.weight_decay

    @torch.no_grad()
    def __call__(self, users: torch.Tensor, items: torch.Tensor, counted: torch.Tensor) -> float:
        first, second, last = self._network.first, self._network.second, self._network.last
        user_weight, item_weight = (w[:, : items.shape[-1]] for w in first.weight.chunk(2, dim=1))
        flat, labels = items.flatten(0, 1), _labels(counted)
        user_half = torch.addmm(first.bias, users, user_weight.T)
        by_user = (flat @ item_weight.T).unflatten(0, counted.shape)
        wide = by_user.add_(user_half[:, None]).relu_().flatten(0, 1)
        narrow = torch.addmm(second.bias, wide, second.weight.T).relu_()
        logits = torch.addmv(last.bias, narrow, last.weight[0]).view_as(counted)

        # Each `at_` is the step in a layer's output. After a ReLU, the sign is its derivative.
        at_last = ((labels - logits.sigmoid()) * counted).flatten() * (self._rate / len(flat))
        at_second = narrow.sign().mul_(last.weight).mul_(at_last[:, None])
        at_first = (at_second @ second.weight).mul_(wide.sign())
        at_user = at_first.unflatten(0, counted.shape).sum(1)
        for layer, weight, step, inputs in (
            (last, last.weight, at_last[:, None], narrow),
            (second, second.weight, at_second, wide),
            (first, user_weight, at_user, users),
        ):
            weight.addmm_(step.T, inputs, beta=self._kept)
            layer.bias.mul_(self._kept).add_(step.sum(0))
        item_weight.addmm_(at_first.T, flat, beta=self._kept)
        return binary_cross_entropy_with_logits(logits, labels, counted).item()
