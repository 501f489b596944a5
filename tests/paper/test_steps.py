import copy

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from whyrec.paper._settings import Recipe
from whyrec.paper.network._network import Network
from whyrec.paper.network._steps import SgdStep


@settings(max_examples=8)
@given(st.integers(1, 4), st.integers(1, 3), st.sampled_from([0, 0.3]), st.integers(0, 99))
def test_the_written_out_step_is_torchs_sgd(users, negatives, decay, seed):
    torch.manual_seed(seed)
    ours = Network(3)
    theirs = copy.deepcopy(ours)
    step = SgdStep(ours, Recipe(learning_rate=0.1, weight_decay=decay))
    optimiser = torch.optim.SGD(theirs.parameters(), 0.1, weight_decay=decay)
    for _ in range(3):
        asking, items = torch.randn(users, 3), torch.randn(users, 1 + negatives, 3)
        counted = (torch.rand(users, 1 + negatives) < 0.8).float()
        scores = theirs(asking[:, None].expand_as(items), items).sigmoid()
        chances = torch.cat([scores[:, :1], 1 - scores[:, 1:]], dim=1)
        loss = -(chances.log() * counted).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        assert step(asking, items, counted) == pytest.approx(loss.item(), abs=1e-5)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=1e-5, rtol=0)


def test_leaving_out_columns_of_zeros_changes_no_weight():
    torch.manual_seed(0)
    whole = Network(5)
    narrow, recipe = copy.deepcopy(whole), Recipe(learning_rate=0.1, weight_decay=0)
    users, items, counted = torch.randn(4, 2), torch.randn(4, 3, 2), torch.ones(4, 3)
    padded = (torch.nn.functional.pad(vectors, (0, 3)) for vectors in (users, items))
    SgdStep(whole, recipe)(*padded, counted)
    SgdStep(narrow, recipe)(users, items, counted)
    torch.testing.assert_close(narrow.state_dict(), whole.state_dict())
