import sys
from types import SimpleNamespace

import pytest
from cornac import data, models

from whyrec.adapters import from_cornac


@pytest.mark.parametrize("step", [1, 2])
def test_a_pipeline_refuses_an_adapter_that_was_fitted_on_other_rows(own_shop, monkeypatch, step):
    rows = own_shop.load("event_log").to_table().to_pandas().query("served")[::step]
    ones = rows[["user_id", "item_id"]].drop_duplicates().assign(rating=1.0)
    model = models.EASE(verbose=False).fit(data.Dataset.from_uir(ones.to_numpy().tolist()))
    monkeypatch.setitem(sys.modules, "served", SimpleNamespace(ease=from_cornac(model)))
    result = own_shop.attempt("--nodes=train_recommender", recommender__model="served.ease")
    assert result.exit_code == step - 1, result.output
    assert ("Give the interactions that it was fitted on" in result.stderr) == (step == 2)
