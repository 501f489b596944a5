"""A run on a shop's own file in stored format 2 opens, and answers about the real shop."""

import json

import pandas as pd
import pytest

import whyrec
from tests.support import whyrec as command


def history_of(run, user):
    why = run.why(user, run.recommend(user).item_id[0])
    return {one.item_id for one in why.history.influences}


def test_sampled_answers_stay_and_the_others_use_whole_histories(released_shop):
    expected, run = json.loads((released_shop / "answers.json").read_text()), whyrec.load("shop")
    top = run.recommend("c1", candidates="sampled")
    assert list(top.item_id) == expected["top"]["item_id"]
    assert list(top.score) == pytest.approx(expected["top"]["score"], abs=1e-5)
    assert str(run.why("c1", top.item_id[0], "sampled")).startswith(expected["why"]["text"])
    bought = set(pd.read_csv("orders.csv").query("customer == 'c7'").sku)
    assert history_of(run, "c7") == bought
    assert not bought & set(run.recommend("c7", k=99).item_id)
    assert run.as_of == "The data runs to 18 January 2025."
    with pytest.raises(whyrec.WhyrecError, match="items with fewer than 3 users"):
        run.why("c1", "rare")


def test_its_environment_runs_again_nets_returns_and_spreads_no_secret(released_shop):
    before = set(released_shop.glob("data/**/*"))
    assert "protocol was paper, is now shop" in command("status").output
    assert command("run", "--stale", "--env", "shop").exit_code == 0
    run = whyrec.load("shop")
    assert ("p0" in history_of(run, "c1"), "rare" in history_of(run, "c2")) == (False, True)
    made = [path for path in set(released_shop.glob("data/**/*")) - before if path.is_file()]
    assert any(path.name == "report.html" for path in made)
    assert not [path for path in made if b"planted-in" in path.read_bytes()]


def test_the_papers_protocol_builds_on_it_as_it_is(released_shop):
    before = set(released_shop.glob("data/**/*"))
    paper = "--env", "shop", "--params", "protocol=paper"
    result = command("run", "--stale", "--pipeline=evaluation", *paper)
    assert result.exit_code == 0, result.output
    made = [path for path in set(released_shop.glob("data/**/*")) - before if path.is_file()]
    # Methods that have changed since explain again. The tables and the model are the stored ones.
    layers = {path.relative_to(released_shop / "data").parts[0] for path in made}
    assert layers == {"07_model_output", "08_reporting"}
    assert not [path for path in made if b"planted-in" in path.read_bytes()]
