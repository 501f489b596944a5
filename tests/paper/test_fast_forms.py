"""The batched searches give the answers of the paper's methods in their plain form."""

import numpy as np
import pytest

from tests.paper.plain_forms import Plain, positions
from whyrec import Case
from whyrec.assembly import METHODS
from whyrec.evaluation import pairs_of
from whyrec.paper.methods._genetic import _Populations
from whyrec.ranking import ListRule
from whyrec.search import propose


def pairs_for(setup, users):
    return pairs_of(
        setup.model, ListRule(), [(u, None) for u in setup.model.histories.user_ids[:users]]
    )


@pytest.mark.parametrize(
    ("method", "changes"),
    [("counter_text", {"hinge_weight": 400}), ("counter", {"hinge_weight": 3000, "retry": False})],
)
def test_a_descent_equals_its_plain_form(shop_run, method, changes):
    changes = changes | {"steps": 60, "patience": 0}
    setup, explainer = shop_run._workspace.ready(method, None, changes, "sampled")
    pairs, plain = pairs_for(setup, 4), getattr(Plain(setup), method)
    fast = [
        positions(setup, pair, proposal.edits)
        for pair, proposal in zip(pairs, propose(setup, explainer, pairs), strict=True)
    ]
    slow = [plain(pair, METHODS[method].settings(**changes)) for pair in pairs]
    # The two round differently, which can put one word on the other side of the threshold.
    assert sum(len({*ours} ^ {*theirs}) for ours, theirs in zip(fast, slow, strict=True)) <= 1
    assert sum(map(bool, fast)) >= 5


def test_genetic_scores_each_chromosome_as_the_whole_network_does(shop_run):
    setup = shop_run._workspace.setup()
    pairs, plain = pairs_for(setup, 1), Plain(setup)
    populations = _Populations([Case(setup, pair) for pair in pairs], METHODS["genetic"].settings())
    off = populations._first_generation()
    # The second time, every score comes from the table of those already met.
    for _ in range(2):
        fast = populations._scores(np.arange(len(pairs)), off)
        for pair, packed, logits in zip(pairs, off, fast, strict=True):
            removed = np.unpackbits(packed.view(np.uint8), axis=1, bitorder="little")
            np.testing.assert_allclose(logits, plain.logits_without(pair, removed), atol=1e-3)


@pytest.mark.parametrize(
    ("method", "changes"), [("genetic", {}), ("gumbel", {"shortlist": 0, "steps": 100})]
)
def test_a_random_search_does_as_well_as_its_plain_form(shop_run, method, changes):
    """They draw other random numbers, so only their rates and sizes can be compared."""
    constraints = {"kinds": ["remove", "replace"]}
    setup, explainer = shop_run._workspace.ready(method, constraints, changes, "sampled")
    pairs, plain = pairs_for(setup, 3), getattr(Plain(setup), method)
    fast = np.array([len(proposal.edits) for proposal in propose(setup, explainer, pairs)])
    slow = np.array([len(plain(pair, explainer.search.keywords["settings"])) for pair in pairs])
    both = (fast > 0) & (slow > 0)
    assert both.sum() >= max((fast > 0).sum(), (slow > 0).sum(), 10) - 2
    assert fast[both].mean() == pytest.approx(slow[both].mean(), rel=0.25)
