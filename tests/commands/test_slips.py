"""A newcomer's slips each get the fix, and what a command leaves open is filled in."""

import json
import logging
import os
import shlex
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pandas as pd
import pytest

import whyrec
from tests.support import Project
from tests.support import whyrec as command
from whyrec.core import WhyrecError

ORDERS = "user_id,item_id,timestamp,title\nu,7,1,Oak drum with sticks\nv,8,2,Tall steel lamp\n"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "orders.csv").write_text(ORDERS)


@pytest.mark.parametrize("words", ["why u", "serve", "status", "compare", "prune"])
def test_before_any_run_a_command_names_the_folder_and_the_users_own_environment(tmp_path, words):
    assert f"stored in {tmp_path / 'data'}. " in command(*words.split()).output
    command("init", "shop", "--interactions", "orders.csv")
    assert "start one: whyrec run --env shop" in command(*words.split()).output


@pytest.mark.parametrize(
    ("words", "fix"),
    [
        ("run shop", "goes after --env"),
        ("run --params top_k=3 seed=1", "joined by commas"),
        ("run --corpus shop", "--params corpus=VALUE"),
        ("run --data-dir here", "--params data_dir=VALUE"),
        ("run --stael", "--stale"),
        ("init shop", "add --interactions FILE, or --raw FOLDER"),
        ("init toys --from amazon", "add --raw FOLDER"),
    ],
)
def test_a_slip_in_the_flags(words, fix):
    result = command(*words.split())
    assert (result.exit_code > 0, fix in result.stderr) == (True, True), result.stderr


def test_init_warns_of_the_download_only_where_there_is_one():
    start = ["--interactions", "orders.csv"]
    slow = command("init", "slow", *start, "--params", "recommender.model=network")
    assert "recommender.model=ease" in slow.output
    quick = command("init", "quick", *start, "--params", "recommender.model=ease")
    assert "Next:" in quick.output and "download" not in quick.output
    assert "quick/parameters.yml, or" in command("init", "quick", *start).stderr.replace("\\", "/")


def test_a_run_is_chosen_by_its_environment_or_as_the_only_one(venues, tmp_path):
    shutil.copytree(venues.data_dir, "data")
    Project(tmp_path / "data", {"generator.users": 30, "cleaning.min_item_rows": 1}).run(
        "--stale", "--nodes=train_recommender", recommender__model="ease", experiment="quick"
    )
    user = whyrec.load("demo_venues").users[0]
    assert "--corpus demo_venues" in command("recommend", user, "--env", "demo_venues").output
    for flags in (["--env", "local"], ["--corpus", "demo_shop"], ["--experiment", "quick"]):
        assert "-k 5 --experiment quick" in command("recommend", "U0001", *flags).output
    assert "Name a corpus" in command("recommend", "U0001").stderr
    assert "mean 'demo_venues'?" in command("recommend", user, "--env", "demo_venue").stderr
    clash = command("recommend", "U0001", "--env", "demo_venues", "--corpus", "demo_shop")
    assert "not made with --env demo_venues" in clash.stderr
    assert "| demo_venues/main |" in command("compare", "--env", "demo_venues").output
    assert "no metrics" in command("compare", "--env", "local").stderr


@pytest.mark.parametrize(
    ("ids", "fix"),
    [
        (("U0001", "b00007"), "Did you mean 'B00007'?"),
        (("U0001", "B000077"), "Did you mean 'B000"),
        (("B00007", "U0001"), "the user comes first"),
    ],
)
def test_a_slip_in_the_ids(shop_run, ids, fix):
    with pytest.raises(WhyrecError) as error:
        shop_run.why(*ids)
    assert fix in str(error.value)


def test_a_model_in_the_place_of_the_items():
    with pytest.raises(WhyrecError, match="as recommender="):
        whyrec.from_frames(pd.read_csv("orders.csv"), lambda queries, items: [])


def test_the_printed_command_repeats_the_last_example(own_shop):
    lines = own_shop.attempt("--nodes=explain_genetic").stdout.splitlines()
    again = next(line for line in lines if "To repeat the last" in line)
    shown = command(*shlex.split(again.partition(": whyrec ")[2]), "--json").stdout
    table = own_shop.load("explanations_genetic").set_index(["user_id", "item_id"])
    answer = SimpleNamespace(**json.loads(shown))
    stored = table.loc[answer.user_id, answer.item_id]
    assert (answer.method, answer.causes) == ("genetic", list(stored.causes))


def test_kedro_is_as_quiet_in_a_subfolder():
    code = "import logging, whyrec.cli; print(logging.getLogger('kedro').level)"
    environment = {k: v for k, v in os.environ.items() if k != "KEDRO_LOGGING_CONFIG"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.split()[-1] == str(logging.CRITICAL)
