"""Odd names of folders and environments."""

import shlex

import pytest

import whyrec as api
from tests.support import Project, whyrec

SMALL = {"generator.users": 25, "generator.items": 48, "cleaning.min_item_rows": 1}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))


def test_data_dir_under_the_home_folder(tmp_path):
    name = "my 100%25 [x]?#"
    typed = f"~/{name}"
    values = SMALL | {"recommender.model": "ease", "tuning.trials": 1, "data_dir": typed}
    project = Project(tmp_path / "home" / name, values)
    assert "tune_recommender" in project.run(
        "--stale", "--nodes=tune_recommender,train_recommender"
    )
    assert [path.name for path in (tmp_path / "home").iterdir()] == [name]
    assert list(project.data_dir.rglob("studies.sqlite"))
    assert not list((tmp_path / "work").iterdir())
    assert len(api.load(data_dir=typed).recommend("U0001")) == 5
    assert "fresh   data_cleaning" in whyrec("status", "--data-dir", typed).output
    assert "Nothing to prune" in whyrec("prune", "--data-dir", typed).output


@pytest.mark.parametrize("place", ["s3://bucket/data", "gs://bucket", "data/{x}"])
def test_a_remote_data_dir_is_refused_and_makes_no_folder(tmp_path, place):
    assert "Parameter data_dir: should" in Project(tmp_path, {"data_dir": place}).refusal()
    for command in ("status", "prune", "compare"):
        assert "data_dir should" in whyrec(command, "--data-dir", place).stderr
    with pytest.raises(api.WhyrecError, match="data_dir should"):
        api.load(data_dir=place)
    assert not list((tmp_path / "work").iterdir())


@pytest.mark.parametrize(
    ("name", "folder"), [("my shop", "a ${x} b"), ("1e3", "1e3"), ("null", "100%")]
)
def test_the_command_that_init_prints_runs(tmp_path, name, folder):
    (raw := tmp_path / folder).mkdir()
    (raw / "interactions.csv").write_text("user_id,item_id,timestamp\nu,7,1\n")
    (raw / "items.csv").write_text("item_id,title\n7,Drum\n")
    thresholds = "cleaning.min_user_rows=1,cleaning.min_item_rows=1"
    printed = whyrec("init", name, "--raw", raw, "--params", thresholds).output
    words = shlex.split(printed.partition("Next: whyrec ")[2])
    assert whyrec(*words, "--nodes=clean_tables").exit_code == 0
    assert (tmp_path / "work/data/02_intermediate" / name / "listings.parquet").is_dir()


def test_a_name_that_cannot_be_a_folder_is_refused(tmp_path):
    assert "plain folder name" in whyrec("init", "${x}", "--from", "demo_venues").stderr
    assert not list((tmp_path / "work").iterdir())
