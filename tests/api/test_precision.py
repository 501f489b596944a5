import pandas as pd
import pytest

import whyrec

ITEMS = pd.DataFrame({"item_id": [*"abcd"], "title": ["oak lamp", "oak tray", "wool rug", "lamp"]})
ROWS = pd.DataFrame({"user_id": ["ann", "bob"], "item_id": ["a", "c"]})


@pytest.mark.parametrize(("asked", "used"), [("auto", "float32"), ("bfloat16", "bfloat16")])
def test_every_answer_states_the_encoders_precision(encoder, asked, used):
    run = whyrec.from_frames(
        ROWS,
        ITEMS,
        scorer=lambda users, items: (users * items).sum(1),
        encoder={"model": encoder, "precision": asked},
        columns={"kinds": {"title": "text"}},
        top_k=1,
    )
    answers = run.explain("ann", "b", method="greedy"), run.improve("d", words=["oak"])
    assert [answer.to_dict()["encoder_precision"] for answer in answers] == [used, used]


def test_a_recommender_that_reads_no_vectors_states_none():
    run = whyrec.from_frames(ROWS, ITEMS, ranker=lambda user, items: items.title.str.len())
    assert run.explain("ann", "b", method="greedy").encoder_precision is None
