import numpy as np
import pytest
import torch

import whyrec
from whyrec.features._splits import Histories
from whyrec.recommenders._lists import ListRule, Ranking
from whyrec.recommenders._network import Network
from whyrec.recommenders._rankers import VectorRanker
from whyrec.recommenders._training import NegativeSampler
from whyrec.reporting._terminal import verdict


def test_the_fast_path_and_its_gradient_equal_the_plain_network(shop_run):
    ranker, user_id = shop_run._ranker, shop_run.users[0]
    network = Network(ranker.items.vectors.shape[1])
    network.load_state_dict({k: torch.tensor(v) for k, v in ranker.head.weights.items()})
    items = torch.tensor(ranker.items.vectors[:20], requires_grad=True)
    plain = network(torch.tensor(ranker.user_vector(user_id)).expand(20, -1), items)
    plain.sum().backward()
    from_words = np.stack([shop_run._context.projected(item).whole for item in range(20)])
    raw, gradient = ranker.head.raw_and_gradient(ranker.states([user_id] * 20), from_words)
    np.testing.assert_allclose(raw, plain.detach(), atol=1e-4)
    np.testing.assert_allclose(
        gradient @ np.hsplit(ranker.head.weights["first.weight"], 2)[1], items.grad, atol=1e-4
    )


@pytest.mark.parametrize("corpus", ["shop_run", "venues_run"])
def test_an_unedited_item_encoded_afresh_has_its_stored_score(request, corpus):
    run = request.getfixturevalue(corpus)
    items = run.items.set_index("item_id")
    for row in run.recommend(run.users[3]).itertuples():
        assert run.score(run.users[3], items.loc[row.item_id].to_dict()) == pytest.approx(
            row.score, abs=1e-5
        )


def test_test_items_do_not_reach_a_user_vector(shop, shop_run):
    ranker, splits = shop_run._ranker, shop.load("splits")
    splits.loc[splits.split == "test", "item_id"] = ranker.items.ids[0]
    other = VectorRanker(
        "", ranker.items, Histories(splits, ranker.items.ids), ranker.head, True, ranker.half_life
    )
    for user_id in shop_run.users[:10]:
        np.testing.assert_array_equal(other.user_vector(user_id), ranker.user_vector(user_id))


def test_lists_hold_what_the_protocol_says(shop_run):
    histories, user_id, count = shop_run._ranker.histories, shop_run.users[0], len(shop_run.items)
    owned, held_out = set(histories.items(user_id)), set(histories.held_out(user_id))
    sampled = set(ListRule().members(histories, user_id, count))
    assert (len(sampled), sampled & owned) == (105, held_out)
    assert (
        set(ListRule("catalogue").members(histories, user_id, count))
        == set(range(count)) - owned | held_out
    )


def test_negatives_are_never_a_users_own():
    sampler = NegativeSampler([np.array([0, 1, 2]), np.array([3])], np.ones(5))
    drawn = sampler.draw(np.array([0, 1]), 200, np.random.default_rng(0))
    assert [set(row) for row in drawn] == [{3, 4}, {0, 1, 2, 4}]


def test_the_margin_is_the_next_rival_and_a_tie_does_not_cross_it():
    ranking = Ranking("u", np.arange(4), np.array([4.0, 3.0, 2.0, 1.0]), ListRule(top_k=2))
    inside, outside = ranking.pair(0), ranking.pair(3)
    assert (inside.margin, outside.margin) == (2, 3)
    assert [
        inside.rank_at(2.0),
        inside.rank_at(1.9),
        outside.rank_at(3.0),
        outside.rank_at(3.1),
    ] == [2, 3, 3, 2]
    assert inside.gap(2.0) > 0 > inside.gap(1.9)


def test_the_recommender_learns_planted_tastes(shop):
    quality = shop.load("recommender_quality")
    assert quality["ndcg"] > 0.5 > max(quality["controls"].values())
    assert "Warning: it does not beat cosine" in verdict(quality | {"loses_to": ["cosine"]})[1]


@pytest.mark.parametrize(
    ("scorer", "message"),
    [
        (lambda users, items: users * items, "shape"),
        (lambda users, items: np.random.default_rng().random(len(items)), "between equal calls"),
        (lambda users, items: items[:, 0] - items[:, 0].mean(), "other items"),
        (lambda users, items: np.sort(items[:, 0]), "order"),
        (lambda users, items: items[:, 0] * np.nan, "NaN"),
    ],
)
def test_the_check_finds_what_is_wrong_with_a_scorer(scorer, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        whyrec.check_scorer(scorer, 8)
