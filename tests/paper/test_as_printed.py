"""The options that follow the paper to the letter, and the baseline's start."""

import numpy as np
import pytest
import torch

from tests.paper.plain_forms import Plain
from whyrec import Case, Explainer
from whyrec.evaluation import measure_stability, pairs_of
from whyrec.paper import GumbelSettings
from whyrec.paper.methods._gumbel_narrow import Menu, SoftEdits
from whyrec.paper.methods._gumbel_whole import WholeMatrix
from whyrec.ranking import ListRule
from whyrec.search import Batch, explain_pairs, propose


def pairs_for(setup, users):
    wanted = [(user, None) for user in setup.model.histories.user_ids[:users]]
    return pairs_of(setup.model, ListRule(), wanted)


def whole_matrix(setup, pair, settings):
    case = Case(setup, pair)
    return case, WholeMatrix(Batch(setup, [case]), [case], [case.allowed.replaceable], settings)


def test_a_step_on_the_whole_matrix_is_the_gradient_of_equation_7(shop_run):
    setup, settings = shop_run._workspace.setup(), GumbelSettings(matrix="whole", beta=50)
    pair, plain = pairs_for(setup, 1)[0], Plain(setup)
    case, relaxed = whole_matrix(setup, pair, settings)
    words, (matrix,) = case.allowed.words, relaxed._live
    offers = setup.replacements([(case.allowed, n) for n in range(len(words))])
    pool = [edit for offer in offers for edit, _ in offer]
    candidates = torch.tensor(
        np.stack(setup.replacement_vectors([(case.allowed, e) for e in pool]))
    )
    lists = [{edit.after.lower(): logit for edit, logit in offer} for offer in offers]
    fluency = torch.tensor(
        [[max(own.values()), *(own.get(e.after.lower(), -1) for e in pool)] for own in lists]
    )
    assert fluency.shape == (len(words), 1 + 5 * len(words))

    point = relaxed.position()
    before = np.concatenate([block.logits for block in matrix.blocks])
    theta = torch.tensor(before, requires_grad=True)
    noise = settings.temperature * torch.tensor(np.concatenate(matrix._samples)).log() - theta.data
    pi = ((theta + noise) / settings.temperature).softmax(1)
    fields = setup.items.word_vectors(pair.item)
    soft = pi[:, :1] * torch.tensor(np.concatenate(fields)) + pi[:, 1:] @ candidates
    logit = plain._logit(pair)(torch.cat([f.mean(0) for f in soft.split(list(map(len, fields)))]))
    main = torch.eye(pi.shape[1])[0]
    (100 * logit + 50 / (pi * fluency).sum() + (pi - main).abs().sum()).backward()

    assert case.vectors.gaps(point)[0] == pytest.approx(pair.gap(logit.item()), abs=1e-3)
    relaxed.descend(100 * case.vectors.gradient(point))
    step = np.concatenate([block.logits for block in matrix.blocks]) - before
    np.testing.assert_allclose(step, -0.5 * theta.grad, rtol=1e-4, atol=1e-4)
    assert np.abs(step).max() > 0.01


@pytest.mark.parametrize("corpus", ["shop_run", "venues_run"])
def test_the_whole_matrix_proposes_only_what_works_on_stored_vectors(request, corpus):
    changes = {"matrix": "whole", "shortlist": 0, "steps": 30, "learning_rate": 5, "min_shift": 0}
    setup, gumbel = request.getfixturevalue(corpus)._workspace.ready(
        "gumbel", None, changes, "sampled"
    )
    pairs = pairs_for(setup, 1)
    together = propose(setup, gumbel, pairs)
    replay = Explainer("replay", lambda batch: together)
    results = explain_pairs(setup, replay, pairs)
    assert [one.found_on_stored for one in results] == [bool(one.edits) for one in together]
    assert any(one.found for one in results)
    (alone,) = propose(setup, gumbel, pairs[-1:])
    assert alone.edits == together[-1].edits


def test_the_whole_matrix_offers_a_field_all_its_values(venues_run):
    setup = venues_run._workspace.setup()
    case, relaxed = whole_matrix(setup, pairs_for(setup, 1)[0], GumbelSettings())
    block = relaxed._live[0].blocks[-1]
    offered = {
        block.edit(*cell) for cell in zip(*np.nonzero(block.logits[:, 1:] > -100), strict=True)
    }
    assert offered == {edit for edits in case.allowed.switches.values() for edit in edits}
    assert max(map(len, case.allowed.switches.values())) > 5


@pytest.mark.parametrize(("least", "kept"), [(0.1, 1), (0, 2)])
def test_min_shift_decides_which_numbers_count(venues_run, least, kept):
    setup = venues_run._workspace.setup()
    case = Case(setup, pairs_for(setup, 1)[0])
    soft = SoftEdits([Menu(case)], GumbelSettings(min_shift=least))
    towards_room = np.where(soft.high > -soft.low, 1, -1)[:, :2]
    soft.shifts[:, :2] = towards_room * [0.05, 0.3]
    assert len(soft.edits(0, soft.choice()[0])) == kept


def test_counter_finds_what_a_flat_sigmoid_hides_from_the_first_descent(shop_run):
    def answers(retry):
        # So weak a hinge stands for a score close to 1: it cannot outpull gamma.
        changes = {"hinge_weight": 1, "retry": retry}
        setup, counter = shop_run._workspace.ready("counter", None, changes, "sampled")
        return setup, explain_pairs(setup, counter, pairs_for(setup, 3))

    assert not any(one.found for one in answers(False)[1])
    setup, results = answers(True)
    for pair, result in zip(pairs_for(setup, 3), results, strict=True):
        vectors = Case(setup, pair).vectors
        lowest = np.where(vectors.user_vector > 0, 0, vectors.item_vector)
        if vectors.gaps(setup.vectors.project(lowest[None]))[0] < -0.2:
            assert result.verified
    assert sum(one.verified for one in results) >= 10


@pytest.mark.parametrize("method", ["counter", "counter_text"])
def test_only_a_random_start_lets_seeds_disagree(shop_run, method):
    def stability(start):
        setup, explainer = shop_run._workspace.ready(
            method, None, {"start": start, "steps": 20}, "sampled"
        )
        return measure_stability(setup, explainer, pairs_for(setup, 2), 2, 10)

    assert stability("original") in (None, 1)
    assert stability("random") < 1
