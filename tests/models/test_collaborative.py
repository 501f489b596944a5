"""EASE, ALS and the neighbour model against their definitions, and as a run's model or control."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

import whyrec
from whyrec.models import Ease, FoldIn, _ease
from whyrec.models._ease import Neighbours, fit_ease, gram_of
from whyrec.reporting._verdict import verdict_on

BOUGHT = (np.random.default_rng(0).random((40, 23)) < 0.3).astype(np.float32)
ITEMS = pd.DataFrame({"item_id": range(23)})
# No encoder of this name exists, so a run that needed one would fail.
EASE = {"recommender__model": "ease", "experiment": "ease", "encoder__model": "not/needed"}


def test_each_column_of_ease_is_a_ridge_regression_on_the_others(monkeypatch):
    monkeypatch.setattr(_ease, "_BLOCK", 5)
    weights = fit_ease(gram_of(csr_matrix(BOUGHT)), 3.0)
    for item in range(23):
        others = np.delete(BOUGHT, item, axis=1)
        solved = np.linalg.solve(others.T @ others + 3 * np.eye(22), others.T @ BOUGHT[:, item])
        assert weights[:, item] == pytest.approx(np.insert(solved, item, 0), abs=1e-5)


@given(
    history=st.lists(st.integers(0, 24), unique=True),
    gaps=st.lists(st.integers(0, 24), max_size=6),
    half_life=st.sampled_from([0, 2]),
)
def test_ease_sums_its_rows_whichever_queries_share_a_call(history, gaps, half_life):
    weights = np.random.default_rng(1).normal(size=(23, 23)).astype(np.float32)
    histories = [history, *([n for n in history if n != gap] for gap in gaps)]
    # Items 23 and 24 are unknown to the model.
    rows, padded = pd.DataFrame({"item_id": ["3", 24, 3.0, 0]}), np.pad(weights, (0, 2))
    scores = Ease(range(23), weights, half_life)([whyrec.Query(0, h) for h in histories], rows)
    for row, own in zip(scores, histories, strict=True):
        shares = [0.5 ** (age / half_life) if half_life else 1 for age in reversed(range(len(own)))]
        assert row == pytest.approx((shares @ padded[own])[[3, 24, 3, 0]], abs=1e-5)


def test_neighbours_sum_cosines():
    unit = BOUGHT / np.linalg.norm(BOUGHT, axis=0)
    scores = Neighbours(range(23), csr_matrix(BOUGHT))([whyrec.Query(0, [2, 9])], ITEMS)
    assert scores[0] == pytest.approx((unit.T @ unit)[[2, 9]].sum(0), abs=1e-5)


def test_the_fold_in_is_implicits_own():
    from implicit.cpu.als import AlternatingLeastSquares

    model = AlternatingLeastSquares(4, regularization=0.5, alpha=3, random_state=0)
    model.fit(csr_matrix(BOUGHT), show_progress=False)
    expected = model.item_factors @ model.recalculate_user(0, csr_matrix(BOUGHT[:1]))
    query = whyrec.Query(0, np.flatnonzero(BOUGHT[0]))
    ours = FoldIn(range(23), model.item_factors, 0.5, 3)([query], ITEMS)
    assert ours[0] == pytest.approx(expected, abs=1e-4)


def drifting_tastes():
    """Each user walks along the catalogue, so only the newest items tell what comes next."""
    starts = np.random.default_rng(0).integers(80, size=150)
    rows = [(user, (start + n) % 80) for user, start in enumerate(starts) for n in range(20)]
    return pd.DataFrame(rows, columns=["user_id", "item_id"])


def test_validation_chooses_a_half_life_where_tastes_drift_and_a_set_value_stays():
    rows = drifting_tastes()
    chosen = whyrec.from_frames(rows, recommender={"model": "ease"})
    assert chosen.recommend(None, history=range(10, 30)).item_id[0] == "30"
    assert not chosen.recommender.additive
    fixed = whyrec.from_frames(rows, recommender={"model": "ease", "ease": {"half_life": 0}})
    assert fixed.recommender.additive
    best = fixed.recommend(0).item_id[0]
    assert "Use method='history'" in fixed.explain(0, best, "minimal").reason
    with pytest.raises(whyrec.WhyrecError, match=r"limit is 79\. Set recommender.model=neighbours"):
        whyrec.from_frames(rows, recommender={"model": "ease", "ease": {"max_items": 79}})


def test_eases_shortcut_gives_the_answers_of_plain_calls():
    rows = pd.DataFrame(np.argwhere(BOUGHT), columns=["user_id", "item_id"])
    ours = whyrec.from_frames(rows, recommender={"model": "ease", "ease": {"half_life": 0}})

    def calls_alone(queries, items):
        return ours.recommender(queries, items)

    calls_alone.additive = True
    plain = whyrec.from_frames(rows, recommender=calls_alone)
    assert (ours._model.effects is None, plain._model.effects is None) == (False, True)
    fast, slow = (run.explain_many(rows[["user_id"]][::20], "history") for run in (ours, plain))
    columns = ["item_id", "causes", "proof", "rank_after"]
    assert fast[columns].to_csv() == slow[columns].to_csv()
    scores = ([one["score_without"] for row in t.influences for one in row] for t in (fast, slow))
    assert next(scores) == pytest.approx(next(scores), abs=1e-6)


def test_a_run_with_ease_needs_no_encoder_and_names_the_planted_appliance(own_shop):
    own_shop.run("--stale", explanation__max_users=50, explanation__methods="history", **EASE)
    metrics = own_shop.load("metrics")
    assert metrics["recommender"]["sources"]["ridge"] == "chosen on validation"
    assert "ease" not in metrics["recommender"]["loses_to"]
    assert metrics["explainers"]["history"]["planted_precision"] > 0.9
    assert own_shop.newest("recommender").record["format_version"] == 3
    row = own_shop.load("explanations_history").query("verified").iloc[0]
    run = whyrec.load(data_dir=own_shop.data_dir, experiment="ease")
    assert list(run.explain(row.user_id, row.item_id, "history", "sampled").causes) == row.causes


@pytest.mark.parametrize("model", ["ease", "als"])
def test_tuned_values_reach_the_model(own_shop, model):
    own = EASE | {"recommender__model": model, "tuning__trials": 3}
    own_shop.run("--stale", "--pipeline=tuning", **own)
    tuned = own_shop.load("tuned_recommender")
    assert tuned["objective"] >= tuned["starting_objective"] > 0.3
    own_shop.run("--stale", "--nodes=explain_minimal,measure_recommender", use_tuned="true", **own)
    assert own_shop.load("recommender_quality")["settings"].items() >= tuned["values"].items()
    assert "does not read" in own_shop.load("explanations_minimal").attrs["skipped"]


def test_your_own_recommender_joins_by_name(own_shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = """
import numpy as np
def next_number(queries, items):
    numbers = items.item_id.str[1:].astype(int).to_numpy()
    return np.array([-abs(numbers - int(q.history[-1][1:]) - 0.1) for q in queries])
"""
    (tmp_path / "by_number.py").write_text(code)
    own = EASE | {"recommender__model": "by_number:next_number"}
    own_shop.run("--stale", "--nodes=explain_history", **own)
    table, run = own_shop.load("explanations_history"), whyrec.load(None, "data", "ease")
    for row in table[table["size"] == 1].itertuples():
        assert row.edits[0]["before"] == run._model.measured.user(row.user_id).query.history[-1]
    assert (table["size"] == 1).mean() > 0.7
    (tmp_path / "by_number.py").write_text(code + "# edited")
    assert "by_number:next_number changed" in own_shop.refusal("--nodes=explain_history", **own)


def test_past_its_limit_neighbours_stand_in_for_the_control(own_shop):
    own_shop.run("--stale", "--nodes=measure_recommender", recommender__ease__max_items=50)
    quality = own_shop.load("recommender_quality")
    assert "ease" not in quality["controls"]
    assert quality["controls"]["neighbours"] > 0.5
    assert "limit of 50 items" in quality["note"]


def figures(model, ease):
    return {
        "controls": {"ease": ease},
        "loses_to": ["ease"] * (ease >= model),
        "intervals": {"model": (model - 1, model + 1), "ease": (ease - 1, ease + 1)},
    }


@pytest.mark.parametrize(
    ("sampled", "catalogue", "standing", "words"),
    [
        (9, 9, "beats", "on both lists"),
        (9, 6, "unclear", "that of EASE in the catalogue"),
        (6, 9, "unclear", "that of EASE on sampled lists"),
        (9, 4, "loses", "not beat EASE in the catalogue"),
        (4, 4, "loses", "not beat EASE on either list"),
    ],
)
def test_the_verdict_weighs_both_lists_and_their_intervals(sampled, catalogue, standing, words):
    verdict = verdict_on(
        {"name": "mine", "users": 50, **figures(sampled, 5), "catalogue": figures(catalogue, 5)}
    )
    assert verdict.standing == standing
    assert words in verdict.sentence
