import numpy as np
import pytest
import torch

import whyrec
from whyrec.paper import scorer_head

USERS, ITEMS = np.float32([[1, 2]]), np.float32([[3, 4], [5, 6]])


class Bilinear(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 2, bias=False)
        self.layer.weight.data = torch.tensor([[1.0, 0], [0, 2]])

    def forward(self, users, items):
        return (users * self.layer(items)).sum(1)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
def test_a_scorer_keeps_its_own_precision(dtype):
    module = Bilinear().to(dtype)
    head = scorer_head(module, 2)
    logits, gradient = head.logits_and_gradient(USERS, ITEMS)
    assert head.logits(USERS, ITEMS).tolist() == logits.tolist() == [19, 29]
    assert gradient.tolist() == [[1, 4], [1, 4]]
    assert module.layer.weight.dtype == dtype
    assert logits.dtype == (np.float64 if dtype == torch.float64 else np.float32)
    whyrec.check_scorer(module, 2)


def test_a_scorer_gets_its_vectors_on_its_own_device():
    class Elsewhere(Bilinear):
        def forward(self, users, items):
            return torch.tensor([float(users.is_meta), float(items.is_meta)])

    assert scorer_head(Elsewhere().to("meta"), 2).logits(USERS, ITEMS).tolist() == [1, 1]
