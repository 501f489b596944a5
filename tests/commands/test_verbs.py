import json
import subprocess
import sys

import click
import pytest

from tests.support import whyrec as command
from whyrec.commands import COMMANDS, load_command


def test_the_commands_agree_with_python(shop, shop_run):
    user, where = shop_run.users[0], ["--corpus", "demo_shop", "--data-dir", shop.data_dir]
    top = json.loads(command("recommend", user, *where, "--json").output)
    assert [row["item_id"] for row in top] == list(shop_run.recommend(user).item_id)
    expected = shop_run.explain(user, top[0]["item_id"])
    shown = command("explain", user, expected.item_id, *where).output
    assert f"[-{expected.edits[0].before}-]" in shown
    assert f"Rank 1 -> {expected.rank_after}" in shown
    locked = command("explain", user, expected.item_id, *where, "--lock-field", "title", "--json")
    assert "title" not in {edit["field"] for edit in json.loads(locked.output)["edits"]}
    advice = json.loads(command("improve", "B00001", *where, "--json").output)
    assert advice["gained"] == shop_run.improve("B00001").gained


def test_recommend_gives_the_networks_scores_without_any_heavy_import(shop, shop_run):
    arguments = ["recommend", "U0001", "-k", "20", "--json", "--data-dir", str(shop.data_dir)]
    code = f"""
import sys
from whyrec.__main__ import main
main({arguments}, standalone_mode=False)
print({{"torch", "transformers", "kedro", "scipy", "jinja2", "rich"}} & set(sys.modules))
"""
    top, imported = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert imported == "set()"
    expected = shop_run.recommend("U0001", 20).set_index("item_id").score.to_dict()
    assert {row["item_id"]: row["score"] for row in json.loads(top)} == pytest.approx(
        expected, abs=1e-5
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["recommend", "nobody"], "Unknown user 'nobody'"),
        (["explain", "U0001", "nothing"], "Unknown item 'nothing'"),
        (["explain", "U0001", "B00001", "--method", "minimum"], "Did you mean 'minimal'"),
        (["improve", "B00001", "--corpus", "toys"], "demo_shop"),
        (["improve", "B00001", "--lock-field", "titel"], "Did you mean 'title'"),
    ],
)
def test_unknown_names_are_one_line_errors(shop, arguments, message):
    result = command(*arguments, "--data-dir", shop.data_dir)
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
    assert message in result.stderr


def test_a_visitor_and_held_out_items_at_the_command_line(shop, shop_run):
    where, splits = ["--data-dir", shop.data_dir], shop.load("splits")
    top = command("recommend", "-", "--history", "B00001,B00015", *where, "--json").output
    expected = shop_run.recommend(None, history=["B00001", "B00015"])
    assert [row["item_id"] for row in json.loads(top)] == list(expected.item_id)
    later = set(splits.query("user_id == 'U0001' and split == 'test'").item_id)
    lines = command(
        "recommend", "U0001", "-k", 99, "--candidates=sampled", *where
    ).output.splitlines()[1:-2]
    marked = {line.split()[2] for line in lines if "held out" in line}
    assert marked == later & {line.split()[2] for line in lines} != set()


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_says_what_it_is_for(name):
    options = [one for one in load_command(name).params if isinstance(one, click.Option)]
    assert options and [option.name for option in options if not option.help] == []
