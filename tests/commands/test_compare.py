import copy
import json
import shutil

import pytest

from tests.support import whyrec
from whyrec.commands import _compare, _sweep
from whyrec.paper._settings import RECIPES
from whyrec.project import PRESETS, Parameters


def test_only_experiments_that_differ_by_seed_alone_are_joined():
    def run(seed, top_k=5, corpus="a", workers=0):
        return {"seed": seed, "top_k": top_k, "corpus": corpus, "compute": {"workers": workers}}

    runs = {
        "x": run(0),
        "y": run(1, workers=2),
        "k": run(1, 3),
        "b": run(2, corpus="b"),
        "x2": run(0),
    }
    assert _compare.by_seed(runs) == [["x", "y"], ["k"], ["b"], ["x2"]]


@pytest.fixture
def swept(shop, tmp_path, monkeypatch):
    """In place of a run, each experiment gets the shop's metrics."""
    data_dir, asked = tmp_path / "data", []

    def pretend(stale, params, **options):
        asked.append((stale, copy.deepcopy(params)))
        for name in ("recommender", "metrics"):
            stored = shop.newest(name)
            layer, corpus, _, *rest = stored.folder.relative_to(shop.data_dir).parts
            folder = data_dir.joinpath(layer, corpus, params["experiment"], *rest)
            shutil.copytree(stored.folder, folder)
        record = copy.deepcopy(stored.record)
        record["run"]["parameters"] |= {key: params[key] for key in params if key != "data_dir"}
        (folder / "lineage.json").write_text(json.dumps(record))

    monkeypatch.setattr(_sweep.run, "callback", pretend)
    monkeypatch.setattr(_compare, "warn_if_stale", lambda *_: None)
    return data_dir, asked


def test_a_sweep_runs_every_seed_of_every_value_and_joins_the_seeds(swept):
    data_dir, asked = swept
    given = f"data_dir={data_dir},experiment=007,seed=4"
    result = whyrec("sweep", "--params", given, "--seeds", 2, "--vary", "top_k=3,5")
    assert [(stale, p["experiment"], p["top_k"], p["seed"]) for stale, p in asked] == [
        (True, "007-top_k-3", 3, 4),
        (True, "007-top_k-3-seed-5", 3, 5),
        (True, "007-top_k-5", 5, 4),
        (True, "007-top_k-5-seed-5", 5, 5),
    ]
    assert "| demo_shop/007-top_k-3, 2 seeds | gumbel |" in result.stdout
    assert (
        r"demo\_shop/007-top\_k-5, 2 seeds"
        in (data_dir / "08_reporting/paper_tables.tex").read_text()
    )

    named = ["compare", "demo_shop/007-top_k-5", "--data-dir", data_dir]
    assert "top_k-5, 2 seeds" in (joined := whyrec(*named).stdout)
    assert "top_k-3" not in joined
    assert "\ndemo_shop/007-top_k-5-seed-5,gumbel," in whyrec(*named, "--each", "--csv").stdout
    assert "Name another file" in whyrec(*named, "--tex", data_dir / "absent/tables.tex").stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Give --seeds N"),
        (["--vary", "top_k"], "Write it as in"),
        (["--vary", "seed=1,2"], "Use --seeds"),
        (["--vary", "top_k=3,many"], "Parameter top_k"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_runs(swept, flags, message):
    assert message in whyrec("sweep", *flags).stderr
    assert not swept[1]


def test_values_that_make_one_folder_name_get_experiments_of_their_own():
    made = _sweep.variants("main", 0, 1, "encoder.model=a/b,a_b,../A.")
    names = [Parameters.parse({"experiment": variant.experiment}).experiment for variant in made]
    assert len(set(map(str.lower, names))) == 3


@pytest.mark.parametrize(
    ("preset", "gumbel"), [("paper", (2.0, 0.5)), ("paper_gumbel_2", (2.2, 0.7))]
)
def test_a_preset_has_the_papers_values_and_keeps_its_recipe(preset, gumbel):
    parameters = Parameters.parse(PRESETS[preset] | {"preset": preset})
    recipe, _ = parameters.training.resolve({})
    assert recipe == RECIPES["paper"].model_copy(update={"epochs": 1000})
    own = parameters.explanation.gumbel
    assert (own.temperature, own.learning_rate, own.beta, own.gamma) == (*gumbel, 1000, 1)
    assert (own.hinge_on, own.matrix, own.shortlist) == ("score", "whole", 0)
