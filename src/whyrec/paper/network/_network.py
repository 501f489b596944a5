"""The paper's network, and the coordinates that it is trained in."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from whyrec.runtime import matmul, tensor

FIRST, SECOND = 512, 256


def _linear(inputs: int, outputs: int, draw: torch.Generator) -> nn.Linear:
    """A layer that starts as `nn.Linear` does."""
    layer = nn.Linear(inputs, outputs, device="meta")
    layer.weight, layer.bias = (
        nn.Parameter(
            torch.empty(shape, dtype=torch.float32).uniform_(
                -(inputs**-0.5), inputs**-0.5, generator=draw
            )
        )
        for shape in ((outputs, inputs), (outputs,))
    )
    return layer


class Network(nn.Module):
    """User and item vectors joined, then 512, 256 and 1. It returns the score's logit."""

    def __init__(self, width: int, seed: int = 0) -> None:
        super().__init__()
        # torch's global generator would be shared with whatever other threads train.
        draw = torch.Generator().manual_seed(seed)
        self.first = _linear(2 * width, FIRST, draw)
        self.second = _linear(FIRST, SECOND, draw)
        self.last = _linear(SECOND, 1, draw)

    def forward(self, users: torch.Tensor, items: torch.Tensor) -> torch.Tensor:
        return self._rest(self.first(torch.cat([users, items], dim=-1)))

    def for_lists(self, users: torch.Tensor, items: torch.Tensor) -> torch.Tensor:
        """As `forward` for a list of items a user, with the user's half computed once."""
        user_weight, item_weight = self.first.weight.chunk(2, dim=1)
        user_half = nn.functional.linear(users, user_weight, self.first.bias)
        return self._rest(user_half[:, None] + nn.functional.linear(items, item_weight))

    def _rest(self, first: torch.Tensor) -> torch.Tensor:
        return self.last(self.second(first.relu()).relu())[..., 0]

    @torch.no_grad()
    def start_as_similarity(self, spread: torch.Tensor, user_gain: float) -> None:
        """Begin as a similarity of user and item, which a small corpus cannot teach from scratch.

        For one coordinate, relu(u + v) - relu(u - v) - v has the sign of u v and the size of the
        smaller. Two units hold each coordinate, and two more the sum of the v terms.
        """
        width = len(spread)
        count = min(width, FIRST // 2 - 2)
        pick = torch.eye(count, width) / spread[:count, None]
        share = spread[:count] ** 2 / (spread[:count] ** 2).norm()
        item_sum = torch.cat([torch.zeros(width), share @ pick])[None]
        agree, differ = (torch.cat([pick * user_gain, sign * pick], dim=1) for sign in (1, -1))
        used = 2 * count + 2
        self.first.weight[:used] = torch.cat([agree, differ, item_sum, -item_sum])
        self.first.bias[:used] = 0
        total = torch.zeros(FIRST)
        total[:used] = torch.cat([share, -share, torch.tensor([-1.0, 1.0])])
        self.second.weight *= 0.3
        self.second.weight[:2] = torch.stack([total, -total])
        self.second.bias[:2] = 0
        self.last.weight *= 0.1
        self.last.weight[0, :2] = torch.tensor([0.5, -0.5])
        # About the log odds of one positive in six.
        self.last.bias[:] = -1.8


@dataclass
class Coordinates:
    """An affine map of item vectors. It folds into the first layer, so the checkpoint is plain."""

    centre: np.ndarray
    basis: np.ndarray

    @classmethod
    def fit(
        cls, vectors: np.ndarray, text_width: int, standardise: bool, components: int
    ) -> "Coordinates":
        spread = vectors.std(0)
        varying = np.flatnonzero(np.ptp(vectors, axis=0) > 0)
        centre, scale = np.zeros_like(spread), np.ones_like(spread)
        if standardise or components:
            centre = vectors.mean(0)
        if standardise:
            # The other fields are standardised already, with a floor that must stay.
            floor = 0.1 * spread[:text_width].max(initial=1e-6)
            scale[:text_width] = np.maximum(spread[:text_width], floor)
        basis = np.zeros((len(spread), len(varying)), np.float32)
        basis[varying, np.arange(len(varying))] = 1 / scale[varying]
        if components:
            scaled = (vectors - centre)[:, varying] / scale[varying]
            covariance = tensor(matmul(scaled.T, scaled) / len(scaled)).double()
            variances, axes = (part.flip(-1).numpy() for part in torch.linalg.eigh(covariance))
            keep = min(components, int((variances > 1e-6 * variances[0]).sum()))
            axes = axes[:, :keep] * np.sign(axes[np.abs(axes).argmax(0), range(len(axes))][:keep])
            # Half-way whitening: the main axes still lead, but no longer drown the rest.
            kept = variances[:keep]
            basis = matmul(basis, axes / kept**0.25 / np.sqrt(np.sqrt(kept).mean()))
        return cls(centre, basis)

    def apply(self, vectors: np.ndarray, centre: np.ndarray | None = None) -> np.ndarray:
        return matmul(vectors - (self.centre if centre is None else centre), self.basis)

    def fold(self, network: Network, user_centre: np.ndarray) -> dict[str, np.ndarray]:
        """The weights of the same function on plain user and item vectors."""
        weights = {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}
        halves = [matmul(half, self.basis.T) for half in np.hsplit(weights["first.weight"], 2)]
        weights["first.weight"] = np.hstack(halves)
        centres = np.concatenate([user_centre, self.centre])
        weights["first.bias"] -= matmul(weights["first.weight"], centres)
        return weights
