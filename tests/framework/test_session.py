"""The catalog of a KedroSession, which notebooks and kedro-viz use."""

import inspect
from dataclasses import replace

import pandas as pd
import pytest
import yaml
from kedro.io import DatasetError

from tests.support import REPOSITORY, Project
from whyrec.pipeline_registry import register_pipelines
from whyrec.pipelines.explanation.pipeline import LINEAGE
from whyrec.project import flattened


def users(catalog):
    return catalog.load("explanations_random").user_id.nunique()


def test_a_load_follows_the_sessions_parameters_and_not_the_newest_run(own_shop):
    real, trial = own_shop.catalog(), own_shop.catalog(explanation__max_users=2)
    with pytest.raises(DatasetError, match="max_users was 8, is now 2") as refusal:
        users(trial)
    assert "whyrec run --stale --to-outputs=explanations_random" in str(refusal.value)
    assert not trial.exists("explanations_random")
    own_shop.run("--nodes=explain_random", explanation__max_users=2)
    assert (users(real), users(trial)) == (8, 2)
    assert len(trial["explanations_random"].preview(99)["data"]) == 10
    assert len(real["explanations_random"].preview(99)["data"]) == 40
    version = own_shop.newest("explanations_random").version
    assert len(real.load("explanations_random", version=version)) == 10


def test_a_trial_upstream_or_in_another_experiment_does_not_stand_in(own_shop):
    own_shop.run("--pipeline=data_cleaning", generator__users=30)
    assert own_shop.catalog().load("splits").user_id.nunique() == 140
    other = own_shop.catalog(experiment="other")
    with pytest.raises(DatasetError, match="not been made for corpus demo_shop, experiment other"):
        other.load("metrics")
    for name in ("metrics", "report", "size_chart", "pair_scores", "recommender"):
        assert "has not been" in str(other[name].preview())


def test_what_older_code_made_still_loads_with_a_warning(shop, monkeypatch, caplog):
    monkeypatch.setitem(LINEAGE, "explain_random", replace(LINEAGE["explain_random"], revision=99))
    assert users(shop.catalog()) == 8
    assert "computes it differently" in caplog.text


@pytest.mark.filterwarnings("error:Save version")
def test_a_saved_table_is_what_later_loads_and_runs_read(own_shop, monkeypatch):
    # No two readings of the clock agree, so a save must take only one.
    times = (f"2999-01-01T00.00.00.{n:03}Z" for n in range(999))
    monkeypatch.setattr("kedro.io.core.generate_timestamp", lambda: next(times))
    catalog = own_shop.catalog()
    for rows in (20, 10):
        catalog.save("explanations_random", catalog.load("explanations_random").head(rows))
    assert len(own_shop.catalog().load("explanations_random")) == 10
    outdated = own_shop.outdated()
    assert outdated["score_pairs"] == "its input explanations_random changed"
    assert "explain_random" not in outdated
    catalog.save("mine_chart", {"data": []})
    assert own_shop.catalog().load("mine_chart") == {"data": []}


@pytest.mark.parametrize(
    "name", ["interactions", "items", "encoded_text", "item_vectors", "recommender", "report"]
)
def test_what_loads_can_be_saved(own_shop, name):
    before, catalog = own_shop.newest(name), own_shop.catalog()
    catalog.save(name, catalog.load(name))
    after = own_shop.newest(name)
    assert after != before
    if name == "interactions":
        pd.testing.assert_frame_equal(pd.read_parquet(after.path), pd.read_parquet(before.path))
    else:
        assert after.record["files"] == before.record["files"]


def test_nodes_take_keys_that_a_user_can_set_and_show_their_code():
    files = (REPOSITORY / "conf/base").glob("parameters*.yml")
    listed = [
        f"params:{key}."
        for file in files
        for key in flattened(yaml.safe_load(file.read_text()) or {})
    ]
    listed += ["params:explanation.custom.", "params:constraints.allowed_values."]
    listed += ["params:constraints.numbers.", "params:context."]
    for node in register_pipelines()["all"].nodes:
        assert inspect.isfunction(getattr(node.func, "__func__", node.func))
        for name in (name for name in node.inputs if name.startswith("params:")):
            assert any(key.startswith(f"{name}.") for key in listed), name


def test_training_shows_the_recipes_values_but_records_only_those_set(shop):
    catalog = shop.catalog(training__recipe="paper")
    assert catalog.load("params:training.optimiser") == "sgd"
    assert catalog.load("params:training.epochs") == 4
    assert shop.newest("recommender").record["parameters"]["training.optimiser"] is None
    sources = shop.load("recommender_quality")["sources"]
    assert (sources["optimiser"], sources["epochs"]) == ("default recipe", "parameters")


def test_a_preset_lies_over_the_defaults_and_under_what_the_user_sets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "conf/mine").mkdir(parents=True)
    (tmp_path / "conf/mine/parameters.yml").write_text(
        "preset: paper\nexplanation: {gumbel: {shortlist: 4}}"
    )
    catalog = Project(tmp_path, env="mine").catalog(explanation__counter_text__patience=100)
    assert catalog.load("params:training.recipe") == "paper"
    assert catalog.load("params:explanation.gumbel.hinge_on") == "score"
    assert catalog.load("params:explanation.gumbel.shortlist") == 4
    assert catalog.load("params:explanation.counter_text.patience") == 100


def test_a_forgotten_parameter_upstream_is_named_first(own_shop):
    other = {"experiment": "b", "recommender__model": "ease"}
    own_shop.run("--to-outputs=explanations_history", "--stale", split__held_out=4, **other)
    with pytest.raises(DatasetError) as refusal:
        own_shop.catalog(**other).load("explanations_history")
    first, second = str(refusal.value).splitlines()
    assert first.startswith("explanations_history: split.held_out was 4, is now")
    assert "split.held_out=4" in first.partition("give the --env and --params of")[2]
    assert "--stale" in second


def test_an_explanations_preview_leads_with_the_answer(shop):
    preview, table = (
        getattr(shop.catalog()["explanations_history"], f)() for f in ("preview", "load")
    )
    assert len(preview["columns"]) == 6
    assert [row[0][:100] for row in preview["data"]] == [text[:100] for text in table.sentence[:10]]


@pytest.mark.parametrize("name", ["explanations_random", "metrics", "size_chart", "report"])
def test_a_preview_says_that_its_output_is_stale_or_damaged(own_shop, monkeypatch, name):
    assert "out of date" not in str(own_shop.catalog()[name].preview())
    with monkeypatch.context() as later:
        later.setitem(LINEAGE, "explain_random", replace(LINEAGE["explain_random"], revision=99))
        assert "out of date" in str(own_shop.catalog()[name].preview())
    path = own_shop.newest(name).path
    path.unlink()
    path.write_text("cut short")
    assert "Restore" in str(own_shop.catalog()[name].preview())


def test_the_reports_preview_is_its_scoreboard_with_nothing_that_markdown_would_change(shop):
    preview = shop.catalog()["report"].preview()
    assert "leave one out" in preview
    assert not any(mark in preview for mark in ("\n", "_", "*", "<script", "<style"))
