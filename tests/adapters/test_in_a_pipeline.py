import pickle

import pytest
from cornac import data, models

from whyrec.adapters import from_cornac

MODULE = """
import pathlib, pickle

ease = pickle.loads(pathlib.Path(__file__).with_suffix(".pickle").read_bytes())
"""


@pytest.mark.parametrize("step", [1, 2])
def test_a_pipeline_refuses_an_adapter_of_other_rows(own_shop, tmp_path, monkeypatch, step):
    rows = own_shop.load("event_log").to_table().to_pandas().query("served")[::step]
    ones = rows[["user_id", "item_id"]].drop_duplicates().assign(rating=1.0)
    model = models.EASE(verbose=False).fit(data.Dataset.from_uir(ones.to_numpy().tolist()))
    module = f"served_{step}"
    (tmp_path / f"{module}.pickle").write_bytes(pickle.dumps(from_cornac(model)))
    (tmp_path / f"{module}.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    result = own_shop.attempt("--nodes=train_recommender", recommender__model=f"{module}:ease")
    assert result.exit_code == step - 1, result.output
    assert ("Give the interactions that it was fitted on" in result.stderr) == (step == 2)
