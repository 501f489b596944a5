import json

import pandas as pd
import pytest
import yaml

from tests.support import REPOSITORY, Project, whyrec
from whyrec.project import Parameters


def test_the_parameter_files_list_every_default():
    listed = {}
    for path in (REPOSITORY / "conf/base").glob("parameters*.yml"):
        listed |= yaml.safe_load(path.read_text()) or {}
    expected = Parameters().model_dump()
    assert {key: listed.get(key) for key in expected} == expected
    assert listed.keys() >= expected.keys()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sede": 1}, "Did you mean 'seed'?"),
        ({"explanation.genetic.populaton": 9}, "Did you mean 'population'?"),
        ({"max_users": 9}, "'explanation.max_users'"),
        ({"explanation.methods": "gumble"}, "Did you mean 'gumbel'?"),
        ({"top_k": 0}, "Parameter top_k"),
        ({"corpus": "../up"}, "plain folder name"),
        ({"raw": "no/such/folder"}, "does not exist"),
        ({"split.min_history": 99}, "Too few users"),
        ({"encoder.model": "no/model"}, "set encoder.model to another"),
    ],
)
def test_a_bad_parameter_gets_a_few_lines_with_the_fix(tmp_path, change, message):
    refusal = Project(tmp_path, change).refusal()
    assert message in refusal
    assert len(refusal.splitlines()) <= 3


def test_outputs_lie_where_the_docs_say(shop):
    (path,) = shop.data_dir.glob(
        "07_model_output/demo_shop/main/explanations_minimal.parquet/*/*.parquet"
    )
    table = pd.read_parquet(path)
    assert set(table.edits[0][0]) == {"kind", "field", "before", "after", "start", "end"}
    assert set(table.rank_before) == {1, 2, 3, 4, 5}
    assert (
        json.loads((path.parent / "lineage.json").read_text())["parameters"][
            "explanation.minimal.budget"
        ]
        == 400
    )
    metrics = shop.load("metrics")
    assert (
        metrics["explainers"]["minimal"]["stability"]
        == 1
        > metrics["explainers"]["random"]["stability"]
    )
    assert metrics["explainers"]["minimal"]["f1"] > metrics["explainers"]["random"]["f1"]
    assert list(metrics["skipped"]) == ["profile", "context", "stages", "custom"]


def test_plain_html_in_the_listings_brings_no_warning(shop):
    assert "<p>" in (shop.data_dir / "01_raw/demo_shop/meta_Shop.json").read_text()
    assert "warnings" not in shop.load("cleaning_report")


def test_init_then_cleaning_alone_on_a_corpus_too_small_to_split(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/interactions.csv").write_text("user_id,item_id,timestamp\nu,007,1\n")
    (tmp_path / "mine/items.csv").write_text("item_id,title\n007,<b>Drum</b>\n")
    assert whyrec("init", "small", "--from", "tables", "--raw", "mine").exit_code == 0
    thresholds = {"cleaning.min_user_rows": 1, "cleaning.min_item_rows": 1, "corpus": "007"}
    project = Project(tmp_path / "data", thresholds, "small")
    project.run("--pipeline=data_cleaning")
    assert project.load("items").to_numpy().tolist() == [["007", "Drum"]]
    assert project.newest("items").folder.parents[1].name == "007"


def test_a_file_of_pairs_stands_in_for_the_sample(own_shop, shop_run, tmp_path):
    # Only an item that the user went on to review has a precision.
    tops = ((user, shop_run.recommend(user, 50, "sampled")) for user in shop_run.users)
    user, top = next((u, top) for u, top in tops if top.item_id[2] in top.attrs["held_out"])
    path = tmp_path / "pairs.csv"
    path.write_text(f"user_id,item_id\n{user},{top.item_id[2]}\n{user},{top.item_id[7]}\n")
    own_shop.run("--stale", explanation__pairs=path, evaluation__by_meaning="true")
    assert list(own_shop.load("explanations_minimal").rank_before) == [3, 8]
    assert "not in the top 5" in own_shop.load("explanations_genetic").reason[1]
    assert own_shop.load("metrics")["explainers"]["minimal"]["soft_precision"] > 0
    path.write_text("user_id,item_id\nnobody,B00001\n")
    assert "Unknown user 'nobody'" in own_shop.refusal(
        "--nodes=explain_random", explanation__pairs=path
    )


OWN_CODE = """
def overlap(user_id, items):
    return items.title.str.count("Oak|Tall|Lamp|Harbor") + items.title.str.len() / 1000

def first_word(case):
    scores = case.score([[edit] for edit in case.edits])
    return [edit for edit, score in zip(case.edits, scores) if score < case.margin][:1]
"""


def test_a_users_ranker_and_explainer_join_by_parameters(own_shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own_code.py").write_text(OWN_CODE)
    own = {
        "recommender__ranker": "own_code:overlap",
        "explanation__custom__explainer": "own_code:first_word",
    }
    own |= {"explanation__max_users": 3, "encoder__model": "not/needed"}
    own_shop.run("--stale", **own)
    metrics = own_shop.load("metrics")
    assert metrics["explainers"]["minimal"]["verified_rate"] == 1
    assert metrics["explainers"]["custom"]["size"] == 1
    assert metrics["explainers"]["minimal"]["pn"] is None
    assert "Use traits, minimal" in metrics["skipped"]["gumbel"]
    (tmp_path / "own_code.py").write_text(OWN_CODE + "# edited\n")
    assert "own_code:overlap changed" in own_shop.refusal("--pipeline=evaluation", **own)


def test_two_dask_workers_give_the_same_explanations(own_shop):
    # That many users make two shards.
    change = {"explanation__max_users": 27, "explanation__stability__seeds": 0}
    change |= {"explanation__minimal__budget": 20, "explanation__minimal__exhaustive_words": 0}
    own_shop.run("--nodes=explain_minimal", **change)
    alone = own_shop.answers("minimal")
    assert own_shop.run("--nodes=explain_minimal", compute__workers=2, **change)
    assert own_shop.answers("minimal") == alone


def test_the_thread_runner_gives_the_sequential_runs_answers(own_shop):
    methods = ("traits", "minimal", "gumbel", "genetic", "history", "counter")
    alone = list(map(own_shop.answers, methods))
    nodes = ",".join(f"explain_{method}" for method in methods)
    assert len(own_shop.run(f"--nodes={nodes}", "--runner=ThreadRunner")) == len(methods)
    assert list(map(own_shop.answers, methods)) == alone
