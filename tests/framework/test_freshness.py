"""What makes an output stale besides its parameters, and what does not."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

import whyrec as api
from tests.support import Project, whyrec
from whyrec.pipeline_registry import declared_lineage, register_pipelines
from whyrec.pipelines.explanation.pipeline import LINEAGE
from whyrec.project import Origin, Stored, file_digest, save
from whyrec.runtime import code_fingerprint

SMALL = {"generator.users": 25, "generator.items": 48, "training.epochs": 1}


def test_every_node_has_a_revision_and_raising_it_outdates_the_node(own_shop, monkeypatch):
    assert declared_lineage().keys() == {node.name for node in register_pipelines()["all"].nodes}
    monkeypatch.setitem(LINEAGE, "explain_random", replace(LINEAGE["explain_random"], revision=99))
    outdated = own_shop.outdated()
    assert outdated["explain_random"] == "whyrec now computes it differently"
    assert "explain_genetic" not in outdated
    own_shop.run("--stale", "--nodes=explain_random")
    assert "explain_random" not in own_shop.outdated()


@pytest.mark.parametrize(
    ("statement", "counts"),
    [
        ("import helper", "helper.py"),
        ("def f():\n    from helper import weight", "deep.py"),
        ("from parts import inner", "parts/inner.py"),
        ("import parts.inner", "parts/__init__.py"),
        ("from parts.inner import x", "parts/sibling.py"),
        ("from loose.one import x", "loose/one.py"),
    ],
)
def test_a_module_that_the_users_code_imports_counts(tmp_path, monkeypatch, statement, counts):
    files = {
        "start.py": f"import json, numpy, whyrec\n{statement}",
        "helper.py": "import deep, start",
        "deep.py": "raise SystemExit('Nothing is run.')",
        "parts/__init__.py": "raise SystemExit('Nothing is run.')",
        "parts/inner.py": "from .sibling import x",
        "parts/sibling.py": "x = 1",
        "loose/one.py": "x = 1",
        "unused.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    before = code_fingerprint("start:f")
    (tmp_path / "unused.py").write_text("x = 2")
    assert code_fingerprint("start:f") == before
    (tmp_path / counts).write_text(files[counts] + "\nx = 2")
    assert code_fingerprint("start:f") not in (before, None)
    assert "start" not in sys.modules


def test_a_project_moves_with_its_encoder_and_new_weights_are_noticed(quick, tmp_path, monkeypatch):
    shutil.copytree(quick["encoder.model"], tmp_path / "here/models/tiny")
    monkeypatch.chdir(tmp_path / "here")
    project = Project(Path("data"), quick | SMALL | {"encoder.model": "models/tiny"})
    project.run("--to-nodes=train_recommender")
    monkeypatch.chdir((tmp_path / "here").rename(tmp_path / "there"))
    assert "train_recommender" not in project.outdated()
    monkeypatch.chdir(tmp_path)
    run = api.load(data_dir="there/data")
    assert run.explain(run.users[0], run.recommend(run.users[0]).item_id[0]).verified

    monkeypatch.chdir(tmp_path / "there")
    weights = safetensors.numpy.load_file("models/tiny/model.safetensors")
    changed = {name: weight + np.float32(0.01) for name, weight in weights.items()}
    safetensors.numpy.save_file(changed, "models/tiny/model.safetensors", {"format": "pt"})
    assert project.outdated()["encode_text"] == "encoder/model.safetensors changed"


def _flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


DAMAGE = {
    "deleted": lambda stored: stored.path.unlink(),
    "cut short": lambda stored: stored.path.write_bytes(stored.path.read_bytes()[:-9]),
    "one bit": lambda stored: _flip_a_bit(stored.path),
    "no folder": lambda stored: shutil.rmtree(stored.folder),
    "cut lineage": lambda stored: (stored.folder / "lineage.json").write_text('{"format_v'),
    "empty lineage": lambda stored: (stored.folder / "lineage.json").write_text("{}"),
}


def test_stale_makes_damaged_outputs_again(shop, own_shop):
    methods = ("custom", "random", "greedy", "genetic", "random_history")
    names = ["training_curve", *(f"explanations_{m}" for m in methods)]
    for name, damage in zip(names, DAMAGE.values(), strict=True):
        damage(own_shop.newest(name))
    outdated = own_shop.outdated()
    nodes = {"chart_training", *(f"explain_{method}" for method in methods)}
    assert (
        outdated.keys() - {node.name for node in register_pipelines()["evaluation"].nodes} == nodes
    )
    assert whyrec("prune", "--data-dir", own_shop.data_dir, "--yes").exit_code == 0
    assert own_shop.run("--stale", f"--nodes={','.join(nodes)}") == nodes
    assert not nodes & own_shop.outdated().keys()
    assert own_shop.answers("genetic") == shop.answers("genetic")


def test_a_damaged_file_inside_an_output_is_noticed(own_shop):
    _flip_a_bit(own_shop.newest("encoded_text").path / "vectors.npy")
    assert "changed or removed" in own_shop.outdated()["encode_text"]


@settings(max_examples=15)
@given(st.text(min_size=1), st.data())
def test_any_change_of_a_stored_byte_is_noticed(tmp_path_factory, text, data):
    stored = Stored(tmp_path_factory.mktemp("store") / "note.txt/version")
    save(stored, "note", "text", text, Origin("node", {}, {}, {}, {}))
    assert stored.is_whole(file_digest)
    written = bytearray(stored.path.read_bytes())
    written[data.draw(st.integers(0, len(written) - 1))] ^= data.draw(st.integers(1, 255))
    stored.path.write_bytes(written)
    assert not stored.is_whole(file_digest)


@pytest.mark.parametrize("is_generated", [True, False])
def test_stray_files_and_an_emptied_raw_folder_outdate_nothing(own_shop, is_generated):
    raw = own_shop.data_dir / "01_raw/demo_shop"
    given = {} if is_generated else {"raw": raw}
    own_shop.run("--nodes=clean_tables", **given)
    files = [path for path in raw.rglob("[!.]*") if path.is_file()]
    for name in ("Thumbs.db", "desktop.ini", "notes.txt"):
        (raw / name).write_text("stray")
    assert own_shop.outdated(**given) == {}
    for path in files:
        path.unlink()
    assert own_shop.outdated(**given) == {}
    other = (
        {"generator__users": 141} if is_generated else {"raw": raw.parent, "corpus": "demo_shop"}
    )
    assert " was " in own_shop.outdated(**other)["clean_tables"]


def test_a_stray_file_that_the_release_hashed_may_go(own_shop):
    for stored in (own_shop.data_dir / "02_intermediate").rglob("lineage.json"):
        record = json.loads(stored.read_text())
        record["fingerprints"]["raw/Thumbs.db"] = "0123"
        del record["files"]
        stored.write_text(json.dumps(record | {"format_version": 1}))
    assert own_shop.outdated() == {}
    (own_shop.data_dir / "01_raw/demo_shop/meta_Shop.json").unlink()
    assert own_shop.outdated()["clean_tables"] == "raw/meta_Shop.json changed"


def test_compare_warns_of_stale_figures(own_shop):
    compare = ["compare", "--data-dir", own_shop.data_dir]
    own_shop.run("--nodes=chart_training")
    assert whyrec(*compare).stderr.startswith("Wrote")
    own_shop.run("--nodes=explain_random", explanation__random__budget=7)
    result = whyrec(*compare)
    assert "demo_shop/main are stale" in result.stderr
    assert "whyrec run --stale" in result.stderr
    assert "random" in result.stdout


@pytest.mark.parametrize(("first", "second"), [("auto", "float32"), ("float32", "auto")])
def test_another_experiments_precision_changes_no_features(tmp_path, quick, first, second):
    project = Project(tmp_path, quick | {"generator.users": 20, "generator.items": 60})
    project.run("--stale", "--to-outputs=item_vectors", encoder__precision=first)
    project.run("--stale", "--to-outputs=item_vectors", experiment="sharing")
    project.run("--nodes=encode_text", experiment="other", encoder__precision=second)
    for experiment in ("main", "sharing"):
        assert project.run("--stale", "--to-outputs=item_vectors", experiment=experiment) == set()


def test_prune_leaves_another_experiment_fresh(own_shop):
    other = {"experiment": "other"}
    own_shop.run("--stale", "--nodes=build_item_vectors", **other)
    own_shop.run("--pipeline=data_cleaning", cleaning__min_item_rows=2)
    own_shop.run("--stale", "--nodes=build_item_vectors", cleaning__min_item_rows=2)
    for layer in ("06_models", "07_model_output", "08_reporting"):
        shutil.rmtree(own_shop.data_dir / layer)
    assert "Freed" in whyrec("prune", "--data-dir", own_shop.data_dir, "--yes").output
    assert not {"clean_tables", "build_item_vectors"} & own_shop.outdated(**other).keys()
