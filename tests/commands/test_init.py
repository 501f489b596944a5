"""`init` on a user's own files, and the run that follows it."""

from pathlib import Path

import pytest
import yaml

from tests.support import Project, whyrec
from whyrec.commands import _init

THRESHOLDS = {"cleaning.min_user_rows": 1, "cleaning.min_item_rows": 1}
ORDERS = "Buyer,Code,Name of it,Note\nann,007,Tin whistle XR2,\nbob,007,Tin whistle XR2,gift\n"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_it_asks_for_what_it_cannot_tell_then_shows_and_writes_the_schema():
    Path("orders.csv").write_text(ORDERS)
    refused = whyrec("init", "shop", "--interactions", "orders.csv")
    assert (refused.exit_code, Path("conf").exists()) == (1, False)
    assert "Give --item one of 'Buyer', 'Code'" in refused.stderr
    shown = whyrec("init", "shop", "--interactions", "orders.csv", "--item", "code").output
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    assert "Code item item_id 007 you named it" in lines
    assert any(line.startswith("Note passed over gift") for line in lines)
    project = Project(Path("data"), THRESHOLDS, "shop")
    assert "Warning: orders.csv has no times" in project.attempt("--pipeline=data_cleaning").output
    assert project.load("items").iloc[0].tolist() == ["007", "Tin whistle", "Tin whistle XR2"]

    Path("something else.csv").write_text("unrelated")
    assert not project.run("--stale", "--pipeline=data_cleaning")
    Path("orders.csv").write_text(ORDERS + "cy,007,Tin whistle XR2,\n")
    assert "clean_tables" in project.run("--stale", "--pipeline=data_cleaning")


def test_names_headers_and_paths_stay_text():
    lines, items = Path("~ 100% ${a}/1e3 ${b}.csv").absolute(), Path("other \\${c}/${d}.csv")
    for path in (lines, items):
        path.parent.mkdir()
    lines.write_text("${x},1e3,no\nann,007,24-01-15\n")
    items.write_text("1e3,2e3,a.b,${y},on,???\n007,red,tin,low,oak,wet\n")
    files = ["--interactions", lines, "--items", items, "--params", "columns.date_format=%y-%m-%d"]
    result = whyrec("init", "1e3", *files, "--user", "${x}", "--item", "1e3", "--time", "no")
    assert result.exit_code == 0, result.output
    project = Project(Path("data"), THRESHOLDS, "1e3")
    project.run("--pipeline=data_cleaning")
    assert project.newest("items").folder.parents[1].name == "1e3"
    assert list(project.load("items")) == ["item_id", "2e3", "a.b", "${y}", "on", "???"]


def test_a_run_follows_the_schema_when_the_file_changes():
    Path("raw").mkdir()
    Path("raw/interactions.csv").write_text("user_id,item_id\nu,1\nu,2\n")
    Path("raw/items.csv").write_text("item_id,size\n1,S\n2,M\n")
    assert whyrec("init", "shop", "--raw", "raw").exit_code == 0
    Path("raw/items.csv").write_text("item_id,size,stock\n1,38,4\n2,40,0\n")
    project = Project(Path("data"), THRESHOLDS, "shop")
    project.run("--pipeline=data_cleaning")
    assert project.load("item_schema")["fields"] == {"size": "category"}
    assert "columns.kinds lacks them: stock" in project.load("cleaning_report")["warnings"][1]


def test_an_environment_without_a_schema_can_be_written_again_until_it_is_edited():
    Path("raw").mkdir()
    Path("raw/orders.csv").write_text(ORDERS)
    for name in ("shop", "edited"):
        assert "No schema yet" in whyrec("init", name, "--raw", "raw").output
    with Path("conf/edited/parameters.yml").open("a") as file:
        file.write("top_k: 3\n")
    assert "exists" in whyrec("init", "edited", "--raw", "raw", "--item", "Code").stderr
    assert whyrec("init", "shop", "--raw", "raw", "--item", "Code").exit_code == 0
    assert "exists" in whyrec("init", "shop", "--raw", "raw", "--item", "Code").stderr


def written(name):
    return yaml.safe_load(Path("conf", name, "parameters.yml").read_text())


@pytest.mark.parametrize(
    ("limit", "given", "model"),
    [(2, "", "ease"), (1, "", "neighbours"), (2, "recommender.model=als", "als")],
)
def test_it_writes_every_choice(monkeypatch, limit, given, model):
    monkeypatch.setattr(_init, "_MOST_ITEMS_FOR_EASE", limit)
    Path("a.csv").write_text("user,sku,title,Qty,action,stars\nu,1,Jug,1,buy,2\nu,2,Cup,1,view,5\n")
    shown = whyrec("init", "shop", "--interactions", "a.csv", "--params", given).output
    assert (
        (f"The recommender is {model}" in shown) == ("downloads an encoder" in shown) != bool(given)
    )
    values = written("shop")
    assert values["recommender"] == {"model": model}
    roles = [values["columns"][key] for key in ("quantity", "event", "rating_scale")]
    assert (roles, "cleaning" in values) == (["Qty", "action", [1, 5]], False)


def test_the_papers_corpora_and_a_users_own_model_keep_their_recommender():
    Path("a.csv").write_text("user,sku\nu,1\n")
    whyrec("init", "toys", "--from", "amazon", "--raw", ".")
    assert written("toys").keys().isdisjoint({"recommender", "protocol"})
    whyrec("init", "own", "--interactions", "a.csv", "--params", "recommender.ranker=mine:rank")
    assert written("own")["recommender"] == {"ranker": "mine:rank"}


@pytest.mark.parametrize(("lines_an_order", "half_life"), [(4, 0), (1, None)])
def test_a_lines_place_in_its_order_carries_no_weight(
    tmp_path, monkeypatch, lines_an_order, half_life
):
    monkeypatch.chdir(tmp_path)
    lines = [f"u{n // 8},i{n % 11},2025-01-{1 + n % 8 // lines_an_order:02}" for n in range(80)]
    Path("orders.csv").write_text("\n".join(["user_id,item_id,timestamp", *lines]))
    assert whyrec("init", "shop", "--interactions", "orders.csv").exit_code == 0
    written = yaml.safe_load(Path("conf/shop/parameters.yml").read_text())["recommender"]
    assert written.get("ease", {}).get("half_life") == half_life
