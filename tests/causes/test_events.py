"""Every column of the interactions reaches the model, and sentences say what happened."""

import numpy as np
import pandas as pd
import pytest

import whyrec

ITEMS = pd.DataFrame({"item_id": range(6), "title": "Tent Stove Lamp Rope Map Boots".split()})


def run_of(score, **columns):
    """`score` gives the Lamp's from a query. The Rope scores 1."""
    asked = []

    def recommender(queries, items):
        asked.extend(queries)
        lamps = np.outer([score(query) for query in queries], items.item_id == 2)
        return lamps + (items.item_id == 3).to_numpy()

    count = len(columns["item_id"])
    rows = pd.DataFrame({"user_id": ["ann"] * count} | columns)
    return whyrec.from_frames(rows, ITEMS, recommender=recommender, top_k=1), asked


def test_each_column_arrives_beside_the_history_with_its_own_dtype():
    columns = {
        "item_id": [1, 0, 1],
        "timestamp": pd.to_datetime(["2025-05-04", "2025-01-02", "2025-03-01"], utc=True),
        "Size": pd.Categorical(["S", "M", "L"]),
        "rating": np.array([5, 4, 3], np.int8),
        "gift": [True, False, False],
    }
    run, asked = run_of(lambda query: 0, **columns)
    run.recommend("ann")
    query, expected = asked[-1], pd.DataFrame(columns).sort_values("timestamp")
    assert query.history == (0, 1, 1) and list(query.events) == list(columns)[1:]
    for name, values in query.events.items():
        assert values.dtype == expected[name].dtype and list(values) == list(expected[name])
    with pytest.raises(TypeError):
        query.events["rating"] = [1, 1, 1]
    run.what_if("ann", remove=[1], add=[4])
    assert asked[-1].history == (0, 4)
    assert list(asked[-1].events["rating"]) == [4, 5]
    assert asked[-1].events["timestamp"][-1] == expected.timestamp.max()


def test_a_given_history_keeps_the_users_own_values_or_brings_its_own():
    run, asked = run_of(lambda query: 0, item_id=[0, 1, 4, 5], rating=[1, 2, 4, 4])
    run.recommend("ann", history=[1, 3, 0])
    assert list(asked[-1].events["rating"]) == [2, 4, 1]
    run.recommend(None, history=pd.DataFrame({"item_id": [5, 0], "rating": [3, 5]}))
    assert (asked[-1].history, list(asked[-1].events["rating"])) == ((5, 0), [3, 5])
    with pytest.raises(whyrec.WhyrecError, match=r"no column 'ratting'.*rating"):
        run.recommend(None, history=pd.DataFrame({"item_id": [5], "ratting": [3]}))


DAYS = pd.to_datetime(["2025-01-02", "2025-02-02", "2025-05-04", "2025-06-01"])


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({}, 'chose "Tent" (3 times)'),
        ({"quantity": [1] * 4, "timestamp": DAYS}, 'bought "Tent" (3 times, last on 4 May)'),
        ({"quantity": [2, 10, -1, 1]}, 'bought "Tent" (2 times, 11 units)'),
        ({"quantity": [1, 1, -2, 1]}, 'sent "Tent" back'),
        ({"rating": [5, 5, 1, 4]}, 'gave "Tent" 1 star'),
        ({"rating": [5, 5, 9, 2]}, 'rated "Tent" 9 out of 10'),
        ({"weight": [1, 1, -10, 1]}, 'disliked "Tent"'),
        ({"event": ["view", "view", "view", "purchase"]}, 'viewed "Tent" (3 times)'),
        ({"event": ["view", "cart", "purchase", "view"]}, 'bought "Tent"'),
    ],
)
def test_the_sentence_says_what_happened(columns, said):
    run, _ = run_of(lambda query: 2 * (0 in query.history), item_id=[0, 0, 0, 1], **columns)
    assert f"Because they {said}: without that it is" in str(run.why("ann", 2))


def test_a_why_not_says_which_values_the_added_event_has():
    def score(query):
        pairs = zip(query.history, query.events["rating"], strict=True)
        return 2 * any(item == 5 and rating == 5 for item, rating in pairs)

    run, _ = run_of(score, item_id=[0, 1, 4], rating=[5, 5, 1])
    assert 'It would be #1 if they had also given "Boots" 5 stars.' in str(run.why("ann", 2))


def test_a_shop_may_offer_an_item_again():
    rows = pd.DataFrame({"user_id": "ann", "item_id": [0, 0, 1]})

    def by_count(queries, items):
        return [[q.history.count(i) + i / 10 for i in items.item_id] for q in queries]

    run = whyrec.from_frames(rows, ITEMS, recommender=by_count, top_k=1, exclude_seen=False)
    assert list(run.recommend("ann", 3).item_id) == ["0", "1", "5"]
    assert run.why("ann", 0).history.causes == ("Tent",)
    hiding = whyrec.from_frames(rows, ITEMS, recommender=by_count)
    assert "exclude_seen=False" in str(hiding.why("ann", 0))


def test_a_long_reason_of_many_ratings_names_only_its_first_items():
    rows = pd.DataFrame({"user_id": "ann", "item_id": range(10), "rating": [1, 2, 3, 4, 5] * 2})

    def recommender(queries, items):
        lifted = np.outer([2.0 * bool(query.history) for query in queries], items.item_id == 10)
        return lifted + (items.item_id == 11).to_numpy()

    items = pd.DataFrame({"item_id": range(12)})
    run = whyrec.from_frames(rows, items, recommender=recommender, top_k=1)
    sentence = run.why("ann", 10).history.sentence
    assert sentence.count(" star") <= 3 and "among 10 items: without those 10" in sentence
