"""A user's own pipeline, datasets and parameters, as Kedro's tutorial teaches them."""

import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from omegaconf import OmegaConf

import whyrec as api
from tests.docs.pages import blocks
from tests.support import REPOSITORY, whyrec
from whyrec import pipelines

PIPELINE = """
from kedro.pipeline import Node, Pipeline

def keep_small(explanations, options):
    return explanations[explanations["size"] <= options["max_size"]]

def list_users(small):
    return small[["user_id"]].drop_duplicates()

def count(explanations, audit):
    return {"rows": len(explanations)}

def create_pipeline(**kwargs):
    return Pipeline([
        Node(keep_small, ["explanations_random", "params:audit"], "small"),
        Node(list_users, "small", "audited_users", name="list_users"),
        Node(print, "audited_users", None),
        Node(count, ["explanations_random", "params:audit"], "audit_count", name="count"),
    ])
"""
CATALOG = """
audited_users:
  type: pandas.CSVDataset
  filepath: audited_users.csv
audit_count:
  type: whyrec.datasets.JSONDataset
  filepath: ${param:data_dir}/08_reporting/${param:corpus}/${param:experiment}/audit_count.json
  versioned: true
"""


def test_with_the_stock_kedro_command(own_shop, tmp_path):
    root = tmp_path / "project"
    for name in ("src", "conf"):
        shutil.copytree(REPOSITORY / name, root / name)
    for name in ("pyproject.toml", ".telemetry"):
        shutil.copy(REPOSITORY / name, root)

    def kedro(*arguments):
        environment = os.environ | {"PYTHONPATH": str(root / "src"), "IPYTHONDIR": str(tmp_path)}
        environment["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]  # noqa: PTH120
        command = [sys.executable, "-m", "kedro", *arguments]
        done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, ""), done.stdout
        return done.stdout

    create, pipeline, catalog, notebook = (block.text for block in blocks("docs/kedro.md"))
    kedro(*create.split()[1:])
    (root / "src/whyrec/pipelines/audit/pipeline.py").write_text(pipeline)
    (root / "conf/base/parameters_audit.yml").write_text("audit: {max_size: 999}")
    (root / "conf/base/catalog_audit.yml").write_text(catalog)
    real = own_shop.load("explanations_traits")
    own_shop.run("--nodes=explain_traits", explanation__max_users=2)
    kedro(*own_shop.arguments("--pipeline=audit"))
    assert (
        pd.read_csv(root / "data/08_reporting/small_causes.csv")["count"].sum()
        == real["size"].sum()
    )
    assert "count_causes" in (root / ".viz/kedro_pipeline_events.json").read_text()

    # `kedro ipython` and notebooks load the same extension.
    values = own_shop.parameters | {"data_dir": str(own_shop.data_dir)}
    (root / "conf/local/parameters.yml").write_text(
        OmegaConf.to_yaml(OmegaConf.from_dotlist([f"{k}={v}" for k, v in values.items()]))
    )
    code = notebook.replace("max_users=20", "max_users=8") + "print('rows:', len(explanations))"
    assert "rows: 40" in kedro("ipython", "-c", code)


@pytest.fixture
def audited(own_shop, tmp_path, monkeypatch):
    """The shop with the audit pipeline, in this process."""
    (tmp_path / "pipelines/audit").mkdir(parents=True)
    (tmp_path / "pipelines/audit/__init__.py").write_text(PIPELINE)
    (tmp_path / "conf/local").mkdir(parents=True)
    (tmp_path / "conf/local/catalog.yml").write_text(CATALOG)
    (tmp_path / "conf/local/parameters.yml").write_text("audit: {max_size: 999}\nowner: me")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pipelines, "__path__", [*pipelines.__path__, str(tmp_path / "pipelines")])
    yield own_shop
    sys.modules.pop("whyrec.pipelines.audit", None)


def test_stale_runs_plain_nodes_always_and_tracked_ones_when_needed(audited, tmp_path):
    assert audited.run("--stale") == {"count"}
    (tmp_path / "audited_users.csv").unlink()
    assert audited.run("--stale") == set()
    assert (tmp_path / "audited_users.csv").exists()
    assert "untracked audit" in whyrec("status", "--data-dir", audited.data_dir).output
    assert "audit.max_size was 999" in audited.outdated(audit__max_size=1)["count"]
    (tmp_path / "pipelines/audit/__init__.py").write_text(PIPELINE + "# edited")
    assert audited.outdated()["count"] == "its code changed"
    assert len(api.load(data_dir=audited.data_dir).users) == 140


def test_our_checks_still_apply_to_our_own_keys_and_datasets(audited, tmp_path):
    assert "max_users was 8" in audited.refusal("--pipeline=audit", explanation__max_users=3)
    assert "Parameter nonsense" in audited.refusal(nonsense=1)
    assert audited.catalog(owner="you").load("params:owner") == "you"
    (tmp_path / "conf/local/parameters.yml").write_text("audit: {}\nexplanaton: {max_users: 3}")
    assert "Did you mean 'explanation'?" in audited.refusal()


def test_one_of_our_outputs_may_take_a_stock_dataset(own_shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "conf/local").mkdir(parents=True)
    (tmp_path / "conf/local/catalog.yml").write_text(
        "causes_chart: {type: json.JSONDataset, filepath: chart.json}"
    )
    own_shop.run("--nodes=summarise_causes")
    assert (tmp_path / "chart.json").is_file()
    assert own_shop.run("--nodes=write_report") == {"write_report"}
