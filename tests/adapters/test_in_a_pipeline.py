import pickle

import pandas as pd
import pytest
from implicit.nearest_neighbours import CosineRecommender
from scipy.sparse import csr_matrix

from whyrec.adapters import from_implicit

pytestmark = pytest.mark.filterwarnings("ignore:Method expects CSR")
MODULE = """
import pathlib, pickle

cosine = pickle.loads(pathlib.Path(__file__).with_suffix(".pickle").read_bytes())
"""


@pytest.mark.parametrize("step", [1, 2])
def test_a_pipeline_refuses_an_adapter_of_other_rows(own_shop, tmp_path, monkeypatch, step):
    rows = own_shop.load("event_log").to_table().to_pandas().query("served")[::step]
    table = pd.crosstab(rows.user_id.astype(str), rows.item_id.astype(str))
    model, ones = CosineRecommender(), csr_matrix(table.to_numpy() > 0, dtype=float)
    model.fit(ones, show_progress=False)
    adapter = from_implicit(model, ones, item_ids=table.columns, user_ids=table.index)
    module = f"served_{step}"
    (tmp_path / f"{module}.pickle").write_bytes(pickle.dumps(adapter))
    (tmp_path / f"{module}.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    result = own_shop.attempt(
        "--stale", "--nodes=train_recommender", recommender__model=f"{module}:cosine"
    )
    assert result.exit_code == step - 1, result.output
    assert ("Give the interactions that it was fitted on" in result.stderr) == (step == 2)
