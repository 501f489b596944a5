"""A program that uses what the manual of release 0.1.0 describes."""

import json
import shutil
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from click.testing import CliRunner
from kedro.io import AbstractDataset

import whyrec
from whyrec import datasets, metrics
from whyrec.__main__ import main

HERE = Path(__file__).parent
COLUMNS = """user_id item_id method recommender candidates found verified reason size edits
    edited_item score_before score_after margin_score rank_before rank_after seconds top_k proof
    calls alternatives""".split()
ADVICE = "item_id candidates top_k edits edited_item users lists_before gained lost".split()
CONSTRAINTS = {
    "locked_fields": ["brand"],
    "locked_words": ["kettle"],
    "allowed_values": {"brand": ["Acme"]},
    "numbers": {"price": {"min": 1, "max": 99, "direction": "up", "max_shift": 5}},
    "max_size": 3,
    "kinds": ["remove", "insert", "category", "hours", "number", "aspect"],
    "insert_words": ["copper"],
    "allow_names": True,
    "nouns_only": False,
    "typical_attributes": True,
}
FLAGS = {
    "run": """--from-inputs --to-outputs --from-nodes --to-nodes -n --nodes -r --runner --async
        --runner-params -e --env -t --tags -lv --load-versions -p --pipeline --pipelines -ns
        --namespaces -c --config --conf-source --params --only-missing-outputs --stale""",
    "init": "--from --raw",
    "status": "-e --env --params --corpus --experiment --data-dir",
    "compare": "--data-dir --csv",
    "prune": "--data-dir --keep --caches --yes",
    "recommend": "--corpus --experiment --data-dir --candidates -k --k --json",
    "explain": """--corpus --experiment --data-dir --candidates -k --k --json --method
        --alternatives --lock-field --lock-word""",
    "improve": """--corpus --experiment --data-dir --candidates -k --k --json --max-edits --word
        --lock-field --lock-word""",
}
NODES = {
    "data_cleaning": "clean_tables split_histories assemble_items",
    "feature_extraction": "encode_text build_item_vectors find_aspects build_aspect_matrices",
    "blackbox_training": """train_recommender measure_recommender chart_training
        train_aspect_recommender measure_aspect_recommender""",
    "explanation": """explain_minimal explain_counter_text explain_genetic explain_gumbel
        explain_counter explain_random explain_custom""",
    "evaluation": """score_pairs compute_metrics summarise_causes lay_out_paper_tables
        chart_scoreboard write_report""",
    "tuning": "tune_recommender train_before_refit tune_counter_text tune_genetic tune_gumbel",
}
ENVIRONMENTS = "amazon amazon_cds amazon_cell_phones demo_venues tables yelp yelp_tabular yelp_text"
OWN_CODE = """
import whyrec

def closeness(users, items):
    return -((users - items) ** 2).sum(1)

def length(user_id, items):
    return items.title.str.len()

def best_single_edit(case, most):
    assert isinstance(case, whyrec.Case) and case.item["title"] and case.user_id and case.item_id
    edits = [case.edits[n] for n in case.rng.permutation(len(case.edits))[:most]]
    scores = case.score([[edit] for edit in edits])
    return [edits[scores.argmin()]] if scores.min() < case.margin else None
"""
ITEMS = pd.DataFrame(
    {
        "item_id": range(6),
        "title": ["tin mug", "copper kettle", "steel pan", "oak tray", "wool rug", "glass jar"],
        "brand": ["Acme", "Zenith"] * 3,
        "price": [3.5, 20.0, 12.5, 9.0, 30.0, 4.0],
    }
)
INTERACTIONS = pd.DataFrame({"user_id": range(8), "item_id": 0, "timestamp": range(8)})


def command(line):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def likes_copper(user_id, items):
    return items.title.str.contains("copper") - items.item_id / 100 + 0.04 * (items.item_id == 2)


def test_the_verbs_on_a_ranker():
    whyrec.check_ranker(ranker=likes_copper, user_id=0, items=ITEMS)
    run = whyrec.from_frames(interactions=INTERACTIONS, items=ITEMS, ranker=likes_copper, top_k=1)
    assert isinstance(run, whyrec.Run)
    assert (run.users, list(run.items.item_id)) == (list("01234567"), list("012345"))
    top = run.recommend(user_id=0, k=2, candidates="catalogue")
    assert [(item, rank) for item, rank, _ in top.itertuples(index=False)] == [("1", 1), ("2", 2)]
    assert list(top.columns) == ["item_id", "rank", "score"]
    assert list(run.recommend(0, 1, [3, 4]).item_id) == ["3"]
    assert run.score(user_id=0, item={"item_id": 1, "title": "copper"}) == pytest.approx(0.99)

    result = run.explain(
        user_id=0,
        item_id=1,
        method="minimal",
        candidates="sampled",
        k=1,
        constraints=CONSTRAINTS,
        alternatives=1,
        budget=100,
    )
    assert isinstance(result, whyrec.Explanation)
    assert result.edits == (whyrec.Edit("remove", "title", "copper", None, 0, 6),)
    assert astuple(result.edits[0]) == ("remove", "title", "copper", None, 0, 6)
    assert result.to_dict().keys() >= set(COLUMNS)
    assert (result.proof, result.edited_item["title"]) == ("smallest", "kettle")
    assert 'remove "copper"' in str(result)
    assert "<del" in result._repr_html_()

    advice = run.improve(
        item_id=2,
        candidates="catalogue",
        max_edits=1,
        words=["copper"],
        max_users=8,
        k=1,
        constraints={"locked_fields": ["price"]},
    )
    assert isinstance(advice, whyrec.Advice)
    assert advice.to_dict().keys() >= set(ADVICE)
    assert advice.gained == advice.users == 4
    assert advice.edits == (
        whyrec.Edit(kind="insert", field="title", before=None, after="copper", start=9, end=9),
    )
    with pytest.raises(whyrec.WhyrecError):
        run.recommend("nobody")


class Product(torch.nn.Module):
    def forward(self, users, items):
        return (users * items).sum(1)


def test_scorers_and_the_network_from_frames(released):
    whyrec.check_scorer(scorer=Product(), width=8)
    common = {"top_k": 1, "encoder": {"model": "tiny/encoder"}}
    module = whyrec.from_frames(INTERACTIONS, ITEMS, scorer=Product(), **common)
    function = whyrec.from_frames(INTERACTIONS, ITEMS, scorer=lambda u, v: (u * v).sum(1), **common)
    item = module.recommend(0).item_id[0]
    assert item == function.recommend(0).item_id[0]
    for method in ("minimal", "counter_text", "genetic", "gumbel", "random"):
        assert module.explain(0, item, method, "catalogue").method == method
    rows = pd.DataFrame({"user_id": np.repeat(range(6), 4), "item_id": np.arange(24) % 6})
    network = whyrec.from_frames(
        rows,
        ITEMS,
        recommender={"scorer": None, "ranker": None},
        split={"min_history": 3, "held_out": 1},
        training={"epochs": 1},
        **common,
    )
    assert 0 < network.recommend(0).score[0] < 1


def test_the_formulas():
    assert metrics.ndcg(ranked="ab", relevant="a", k=1) == 1
    assert metrics.leaves_top_k(score=0, rivals=[1], k=1, tolerance=0.5)
    assert metrics.stays_in_top_k(score=2, rivals=[1], k=1, tolerance=0.5)
    assert metrics.fns(pn=1, ps=1) == 1
    assert metrics.precision_recall_f1(explanation="a", review="a") == (1, 1, 1)
    assert metrics.soft_precision_recall_f1(explanation=[[1]], review=[[1]]) == (1, 1, 1)
    assert metrics.stability(runs=["a", "a"]) == 1
    assert metrics.bootstrap_interval(values=[1, 1], users=["u", "v"], resamples=9, seed=1) == (
        1,
        1,
    )


@pytest.mark.parametrize("name", FLAGS)
def test_every_flag_is_offered(name):
    assert set(FLAGS[name].split()) <= set(command(f"{name} --help").replace(",", " ").split())


def test_the_commands(released):
    where = "--corpus mine --experiment main --data-dir data"
    asking = f"{where} --candidates sampled -k 3 --json"
    locks = "--lock-field feature --lock-word Harbor"
    top = json.loads(command(f"recommend U0001 {asking}"))
    assert [row["rank"] for row in top] == [1, 2, 3]
    item = top[0]["item_id"]
    answer = command(f"explain U0001 {item} {asking} {locks} --method minimal --alternatives 1")
    assert json.loads(answer)["rank_before"] == 1
    advice = command(f"improve B00002 {asking} {locks} --max-edits 1 --word copper")
    assert json.loads(advice)["top_k"] == 3
    assert whyrec.load(corpus="mine", data_dir=Path("data"), experiment="main").users[0] == "U0000"
    assert "fresh   data_cleaning" in command(f"status {where} --env mine --params seed=0")
    assert "mine/main,minimal" in command("compare mine/main --data-dir data --csv")
    assert "Freed" in command("prune --data-dir data --keep 1 --caches --yes")
    for environment in ENVIRONMENTS.split():
        assert "Wrote" in command(f"init my_{environment} --from {environment} --raw raw")
    assert "version" in command("--version")


def test_pipelines_nodes_and_dataset_names():
    from whyrec.pipeline_registry import register_pipelines

    pipelines = register_pipelines()
    for name, nodes in NODES.items():
        assert set(nodes.split()) <= {node.name for node in pipelines[name].nodes}
    named = {name for name in yaml.safe_load((HERE / "catalog.yml").read_text()) if name[0] != "_"}
    named = {name for name in named if "{" not in name}
    named |= {node.replace("explain", "explanations") for node in NODES["explanation"].split()}
    named |= {"size_chart", "edits_chart", "causes_chart"}
    for subject in ("recommender", "counter_text", "genetic", "gumbel"):
        named |= {f"{kind}_{subject}" for kind in ("tuned", "tuning_history", "tuning_importances")}
    assert named <= pipelines["all"].datasets()
    assert "__default__" in pipelines


def test_an_environment_with_every_parameter_dataset_type_and_hook_for_own_code(released):
    catalog = Path(shutil.copy(HERE / "catalog.yml", "conf/mine"))
    for name in "Chart Handle JSON Output Page Pairs Raw Recommender Table Tuned".split():
        assert issubclass(getattr(datasets, f"{name}Dataset"), AbstractDataset)
        assert f"whyrec.datasets.{name}Dataset" in catalog.read_text()
    values = yaml.safe_load((HERE / "parameters.yml").read_text())
    values |= {"raw": "raw", "corpus": "mine", "experiment": "own"}
    values["encoder"]["model"], values["cleaning"]["min_item_rows"] = "tiny/encoder", 1
    values["evaluation"]["resamples"] = 100
    values["explanation"] |= {"max_users": 2, "stability": {"seeds": 0, "pairs": 1}}
    values["explanation"]["custom"] = {"explainer": "old:best_single_edit", "options": {"most": 9}}
    values["training"]["epochs"] = 1
    Path("conf/mine/parameters.yml").write_text(yaml.safe_dump(values))
    Path("old.py").write_text(OWN_CODE)
    for own in ("recommender.scorer=old:closeness", "recommender.ranker=old:length"):
        command(f"run --stale --env mine --params {own}")
        path = max(released.glob("data/07*/mine/own/explanations_custom.parquet/*/*.parquet"))
        table = pd.read_parquet(path)
        assert set(table.columns) >= set(COLUMNS)
        assert (set(table.method), len(table), table.verified.any()) == ({"custom"}, 10, True)
    run = whyrec.load("mine", experiment="own")
    row = table[table.verified].iloc[0]
    again = run.explain(row.user_id, row.item_id, "custom", "sampled", options={"most": 99})
    assert again.verified
