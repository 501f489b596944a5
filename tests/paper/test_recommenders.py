import numpy as np
import pandas as pd
import pytest
import torch

import whyrec
from whyrec.evaluation import _quality
from whyrec.paper.network._network import Network
from whyrec.paper.network._training import NegativeSampler
from whyrec.ranking import ListRule, Ranking


def test_the_fast_path_and_its_gradient_equal_the_plain_network(shop_run):
    fast, query = shop_run._model.vectors, shop_run._model.user(shop_run.users[0]).query
    network = Network(fast.catalogue.vectors.shape[1])
    network.load_state_dict({k: torch.tensor(v) for k, v in fast.head.weights.items()})
    items = torch.tensor(fast.catalogue.vectors[:20], requires_grad=True)
    plain = network(torch.tensor(fast.user_vector(query)).expand(20, -1), items)
    plain.sum().backward()
    context = shop_run._workspace.setup()
    from_words = np.stack([context.projected(item).whole for item in range(20)])
    logits, gradient = fast.head.logits_and_gradient(fast.states([query] * 20), from_words)
    np.testing.assert_allclose(logits, plain.detach(), atol=1e-4)
    np.testing.assert_allclose(
        gradient @ np.hsplit(fast.head.weights["first.weight"], 2)[1], items.grad, atol=1e-4
    )


def test_the_network_is_a_recommender_like_any_other(shop, shop_run):
    """Behind a plain function it has no shortcut, and must rank and verify just the same."""
    past = shop.load("splits").drop(columns=["split", "timestamp"])
    network = shop_run.recommender
    plain = whyrec.from_frames(past, shop_run.items, recommender=lambda q, rows: network(q, rows))
    for user in shop_run.users[:3]:
        ours = shop_run.explain(user, shop_run.recommend(user).item_id[0])
        theirs = plain.explain(user, ours.item_id, lambda case, edits=ours.edits: edits)
        assert list(plain.recommend(user).item_id) == list(shop_run.recommend(user).item_id)
        assert (theirs.verified, theirs.rank_after) == (True, ours.rank_after)
        assert network.to_probability(theirs.score_after) == pytest.approx(
            ours.score_after, abs=1e-5
        )


@pytest.mark.parametrize("corpus", ["shop_run", "venues_run"])
def test_an_unedited_item_encoded_afresh_has_its_stored_score(request, corpus):
    run = request.getfixturevalue(corpus)
    items = run.items.set_index("item_id")
    for row in run.recommend(run.users[3]).itertuples():
        assert run.score(run.users[3], items.loc[row.item_id].to_dict()) == pytest.approx(
            row.score, abs=1e-5
        )


def test_test_items_reach_a_served_query_and_no_measured_one(shop, shop_run):
    splits = shop.load("splits")
    for user_id in shop_run.users[:10]:
        own = splits[splits.user_id == user_id]
        assert shop_run._model.user(user_id).query.history == tuple(own.item_id)
        seen = own[own.split != "test"].item_id
        assert shop_run._model.measured.user(user_id).query.history == tuple(seen)


def test_lists_hold_what_the_protocol_says(shop_run):
    histories = shop_run._model.measured.histories
    user_id, count = shop_run.users[0], len(shop_run.items)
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
    ranking = Ranking(None, np.arange(4), np.array([4.0, 3.0, 2.0, 1.0]), ListRule(top_k=2))
    inside, outside = ranking.pair(0), ranking.pair(3)
    assert (inside.margin, outside.margin) == (2, 3)
    assert [inside.goal.rank(score, inside.rivals) for score in (2.0, 1.9)] == [2, 3]
    assert [outside.goal.rank(score, outside.rivals) for score in (3.0, 3.1)] == [3, 2]
    assert inside.gap(2.0) > 0 > inside.gap(1.9)


def test_the_recommender_learns_planted_tastes(own_shop):
    at_the_start = own_shop.load("recommender_quality")["ndcg"]
    own_shop.run("--stale", "--nodes=measure_recommender", training__learning_rate=0.002)
    quality = own_shop.load("recommender_quality")
    controls = quality["controls"]
    # It goes from 0.6 to 0.9, and the processor moves that by less than 0.01.
    assert quality["ndcg"] > at_the_start + 0.15
    assert at_the_start > 0.5 > max(controls[name] for name in ("cosine", "popularity"))
    assert min(controls["ease"], quality["catalogue"]["controls"]["ease"]) > 0.5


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


ROWS = pd.DataFrame({"item_id": range(6), "price": [3.0, 1.0, 4.0, 1.5, 9.0, 2.0]})


def lengths(queries):
    return np.array([[len(query.history)] for query in queries])


def prices(rows):
    return rows.price.to_numpy()


def masked_noise(queries, rows):
    noise = np.random.default_rng().random((len(queries), len(rows)))
    return np.where(rows.item_id == 0, -1e9, noise)


def mostly_masked_noise(precision):
    draw = np.random.default_rng(0)

    def recommender(queries, rows):
        noise = draw.random((len(queries), len(rows)))
        return np.where(rows.item_id < 4, np.finfo(precision).min, noise).astype(precision)

    return recommender


def squared(queries, rows):
    return lengths(queries) ** 2 * prices(rows)


squared.additive = True


@pytest.mark.parametrize(
    ("recommender", "message"),
    [
        (lambda queries, rows: prices(rows), r"shape \(6,\), not \(1, 6\)"),
        (lambda queries, rows: "high", "not an array of numbers"),
        (lambda queries, rows: lengths(queries) * prices(rows) * np.inf, "NaN or [+]inf"),
        (masked_noise, "between equal calls"),
        (mostly_masked_noise(np.float32), "between equal calls"),
        (mostly_masked_noise(np.float16), "between equal calls"),
        (lambda queries, rows: lengths(queries) * np.sort(prices(rows)), "order of the items"),
        (lambda queries, rows: lengths(queries) * prices(rows) / len(rows), "other items"),
        (
            lambda queries, rows: lengths(queries) * 1.0 * ~rows.item_id.duplicated().to_numpy(),
            "twice",
        ),
        (lambda queries, rows: np.sort(lengths(queries), 0) * prices(rows), "other queries"),
        (squared, "Don't declare it additive"),
    ],
)
def test_the_check_finds_what_is_wrong_with_a_recommender(recommender, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        whyrec.check_recommender(recommender, whyrec.Query("u", [1, 2, 3]), ROWS)


@pytest.mark.parametrize("top_k", [1, 5])
def test_stopping_early_gives_the_ndcg_of_scoring_every_item(shop_run, monkeypatch, top_k):
    model, rule = shop_run._model.measured, ListRule("catalogue", top_k)
    every = {"every": lambda lists: (model.score_list(u.query, items) for u, items in lists)}
    monkeypatch.setattr(_quality, "_FIRST_SCORED", 4)
    figures = _quality.measure_list(model, rule, every)
    assert figures["ndcg"] == pytest.approx(figures["controls"]["every"])
    assert 0 < figures["ndcg"] < 1
