"""What release 0.1.0 stored opens, whole, and is not made again without cause."""

import json

import pandas as pd
import pytest

import whyrec
from tests.support import whyrec as command

UPSTREAM = ("data_cleaning", "feature_extraction", "blackbox_training")
METHODS = ("minimal", "counter_text", "genetic", "gumbel", "counter", "random", "custom")


def versions(folder):
    return {path.parent: path.read_bytes() for path in folder.glob("data/**/lineage.json")}


def test_load_gives_the_releases_own_answers(released):
    expected, run = json.loads((released / "answers.json").read_text()), whyrec.load("mine")
    # The release held a user's last items out of every list.
    splits = pd.read_parquet(next(released.glob("data/03*/mine/splits.parquet/*/*.parquet")))
    history = list(splits.query("user_id == 'U0001' and split != 'test'").item_id)
    top = run.recommend("U0001", history=history)
    assert list(top.item_id) == expected["top"]["item_id"]
    assert list(top.score) == pytest.approx(expected["top"]["score"], abs=1e-5)
    explanation = run.explain("U0001", top.item_id[0], history=history).to_dict()
    for name in ("verified", "size", "edits", "edited_item", "rank_before", "rank_after"):
        assert explanation[name] == expected["explanation"][name]
    assert explanation.keys() >= expected["explanation"].keys()


def test_status_finds_nothing_stale(released):
    result = command("status")
    assert result.exit_code == 0
    assert {f"  fresh   {name}" for name in UPSTREAM} <= set(result.output.splitlines())
    assert "    missing write_report: it has not run" in result.output
    assert " stale " not in result.output


def test_stale_builds_on_the_stored_outputs_and_changes_none(released):
    before = versions(released)
    result = command("run", "--stale", "--env", "mine")
    assert result.exit_code == 0, result.output
    after = versions(released)
    made = {json.loads(after[folder])["node"] for folder in after.keys() - before.keys()}
    assert "write_report" in made
    assert not made & {"clean_tables", "encode_text", "train_recommender"}
    assert not made & {f"explain_{method}" for method in METHODS}
    assert before.items() <= after.items()
    assert "Everything is fresh" in command("run", "--stale", "--env", "mine").output


def test_evaluation_alone_scores_the_stored_explanations_as_the_release_did(released):
    def newest():
        return json.loads(
            max(released.glob("data/08*/*/*/metrics.json/*/metrics.json")).read_text()
        )

    before = newest()["explainers"]
    result = command("run", "--pipeline=evaluation", "--env", "mine")
    assert result.exit_code == 0, result.output
    for method, figures in before.items():
        for name in ("verified_rate", "size", "pn", "ps", "planted_precision"):
            assert newest()["explainers"][method][name] == pytest.approx(figures[name])


def test_making_an_output_again_outdates_nothing_that_was_built_on_it(released):
    assert command("run", "--pipeline=data_cleaning", "--env", "mine").exit_code == 0
    assert " stale " not in command("status").output


def test_a_later_parameter_counts_once_it_leaves_its_default(released):
    status = command("status", "--env", "mine", "--params", "explanation.gumbel.min_shift=0.3")
    assert "explain_gumbel: explanation.gumbel.min_shift was 0.1, is now 0.3" in status.output
