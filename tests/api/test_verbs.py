import runpy

import nbformat
import numpy as np
import pandas as pd
import pytest
import torch
from nbclient import NotebookClient

import whyrec
from tests.support import REPOSITORY
from whyrec.questions import Audience


def test_improve_inserts_the_word_that_users_want_and_counts_unseen_users():
    items = pd.DataFrame(
        {"item_id": range(4), "title": ["plain mug", "red cup", "blue cup", "old hat"]}
    )
    wants = {user: "red" if user % 4 else "blue" for user in range(40)}

    def ranker(user, rows):
        return (
            rows.title.str.contains(wants[user])
            + 0.1 * rows.title.str.contains("mug")
            + 0.2 * rows.title.str.contains("red|blue")
        )

    run = whyrec.from_frames(
        pd.DataFrame({"user_id": range(40), "item_id": 3}), items, ranker=ranker, top_k=1
    )
    advice = run.improve(0, max_edits=1, words=["green", "red", "blue"])
    unseen = (
        Audience(run._model, run._workspace.rule(advice.candidates, advice.top_k), 100)
        .halves(0)[1]
        .users
    )
    assert advice.edited_item["title"] == "plain mug red"
    assert (advice.users, advice.lost) == (20, 0)
    assert set(advice.gained_users) == {u.id for u in unseen if wants[int(u.id)] == "red"}
    assert advice.gained == len(advice.gained_users) > 10
    assert f"users {', '.join(advice.gained_users[:3])} and {advice.gained - 3} more" in str(advice)
    assert "keep the listing true" in str(advice)


def test_advice_offers_no_names(shop_run):
    rules = shop_run._workspace.context().rules
    words = ["barbie", "Harbor", "sturdy"]
    assert [rules.allows_new_word(word, as_advice=True) for word in words] == [False, False, True]


def test_the_tfidf_example(capsys):
    run = runpy.run_path(str(REPOSITORY / "docs/tfidf_ranker.py"))["run"]
    result = run.explain("u1", 2)
    assert (result.verified, result.size) == (True, 1)
    assert result.edits[0].before in ("Wooden", "train")
    assert str(result) in capsys.readouterr().out


class Closeness(torch.nn.Module):
    def forward(self, users, items):
        return -((users - items) ** 2).sum(1)


def test_gradient_methods_take_a_module_and_refuse_a_function(shop, encoder):
    frames = (
        shop.load("splits")[["user_id", "item_id", "timestamp"]],
        shop.load("items")[["item_id", "title"]],
    )
    module, function = (
        whyrec.from_frames(*frames, scorer=scorer, encoder={"model": encoder})
        for scorer in (Closeness(), lambda users, items: -((users - items) ** 2).sum(1))
    )
    # The last of the top K needs the least to drop out.
    item = module.recommend("U0001").item_id[4]
    assert module.explain("U0001", item, "counter_text").verified
    assert function.explain("U0001", item).edits == module.explain("U0001", item).edits != ()
    with pytest.raises(whyrec.WhyrecError, match=r"Use traits, minimal, .*genetic, random"):
        function.explain("U0001", item, "gumbel")


def test_an_outside_ranker_is_called_within_the_budget():
    items = pd.DataFrame(
        {
            "Item ID": range(9),
            "Title": " ".join(f"word{c}" for c in "abcdefghijkl"),
            "Price": np.arange(9.0),
        }
    )
    scored = []

    def ranker(user_id, rows):
        scored.append(len(rows))
        return rows.Price

    run = whyrec.from_frames(
        pd.DataFrame({"user_id": [1], "item_id": [0]}), items, ranker=ranker, top_k=1
    )
    assert [edit.field for edit in run.explain(1, 8).edits] == ["price"]
    scored.clear()
    result = run.explain(1, 8, budget=10, constraints={"locked_fields": ["price"]})
    assert not result.found
    assert sum(scored) <= 8 + 10


def test_the_notebook_runs(shop, tmp_path):
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "data").symlink_to(shop.data_dir)
    notebook = nbformat.read(REPOSITORY / "notebooks/tour.ipynb", 4)
    for cell in notebook.cells:
        cell.source = cell.source.replace(
            "google-bert/bert-base-uncased", shop.parameters["encoder.model"]
        )
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path / "notebooks"}}).execute()
    pages = [
        o.get("data", {}).get("text/html", "") for c in notebook.cells for o in c.get("outputs", [])
    ]
    assert sum("<del" in page or "<ins" in page for page in pages) >= 3
