import errno
import shlex
import shutil

import pytest

import whyrec as api
from tests.support import Project, whyrec
from whyrec.evaluation import Job
from whyrec.paper import Encoder
from whyrec.pipeline_registry import register_pipelines
from whyrec.project import _versions, all_versions, in_use

NODES = {name: {node.name for node in p.nodes} for name, p in register_pipelines().items()}
SCORED = NODES["evaluation"] - {"count_corpus", "audit_catalogue"}
LATER = NODES["explanation"] | SCORED | {"audit_catalogue"}
TRAINED = {"train_recommender", "measure_recommender", "chart_training"}
ASPECTS = {
    "build_aspect_matrices",
    "train_aspect_recommender",
    "measure_aspect_recommender",
    "explain_counter",
}
EDITS = {
    "split__min_history": (14, NODES["__default__"] - {"clean_tables", "find_aspects"}),
    "aspects__min_mentions": (6, ASPECTS | SCORED),
    "training__weight_decay": (0.1, NODES["blackbox_training"] | LATER),
    "explanation__genetic__population": (50, {"explain_genetic"} | SCORED),
    "evaluation__report_users": (3, {"write_report"}),
}


@pytest.mark.parametrize("parameter", EDITS)
def test_an_edit_reruns_exactly_what_depends_on_it(own_shop, parameter):
    value, dependent = EDITS[parameter]
    change = {parameter: value}
    if len(dependent) > 1:
        message = own_shop.refusal("--nodes=write_report", **change)
        assert f"{parameter.replace('__', '.')} was" in message
        assert "whyrec run --stale --nodes=write_report" in message
    assert own_shop.outdated(**change).keys() == dependent


def test_stale_runs_what_is_outdated_and_then_nothing(own_shop):
    change = {"evaluation__resamples": 101}
    outdated = own_shop.outdated(**change).keys()
    assert "compute_metrics" in outdated
    assert own_shop.run("--stale", **change) == outdated
    assert own_shop.run("--stale", **change) == set()


def test_leaving_one_method_out_outdates_no_other(own_shop):
    outdated = own_shop.outdated(explanation__methods="genetic")
    assert outdated["explain_random"] == "'random in explanation.methods' was True, is now False"
    assert not {"explain_genetic", "train_recommender"} & outdated.keys()


def test_one_node_runs_alone_and_status_says_what_that_outdates(own_shop):
    assert own_shop.run("--nodes=explain_genetic", explanation__genetic__beta=2) == {
        "explain_genetic"
    }
    lines = whyrec("status", "--data-dir", own_shop.data_dir).output.splitlines()
    assert {"  fresh   explanation", "  stale   evaluation", "  missing tuning"} <= set(lines)
    [stale] = [line for line in lines if line.startswith("    stale   score_pairs: ")]
    assert "genetic.beta was" in stale
    assert stale.endswith(", so its input explanations_genetic changed")
    fix = next(line for line in lines if "up to date" in line).partition(": whyrec ")[2]
    assert whyrec(*shlex.split(fix)).exit_code == 0
    assert own_shop.load("metrics")["explainers"]["genetic"]["settings"]["beta"] == 2


def test_with_nothing_built_the_message_is_short_and_holds_the_fix(tmp_path):
    message = Project(tmp_path).refusal("--pipeline=explanation")
    assert len(message.splitlines()) < 10
    assert "whyrec run --stale --pipelines=explanation" in message


def test_an_edited_raw_file_is_noticed(own_shop):
    with (own_shop.data_dir / "01_raw/demo_shop/meta_Shop.json").open("a") as file:
        file.write('{"asin": "new"}\n')
    assert "raw/meta_Shop.json changed" in own_shop.refusal("--pipeline=explanation")


def test_an_older_consistent_set_loads_and_a_mixed_one_is_refused(own_shop):
    old, answers = own_shop.newest("recommender").version, own_shop.answers("random")
    own_shop.run("--stale", "--nodes=explain_random", features__brand="true")
    assert own_shop.answers("random") != answers
    mixed = (
        f"--load-versions=recommender:{old},item_vectors:{own_shop.newest('item_vectors').version}"
    )
    assert "different versions of item_vectors" in own_shop.refusal("--nodes=explain_random", mixed)
    own_shop.run(
        "--nodes=explain_random", f"--load-versions=recommender:{old}", features__brand="true"
    )
    assert own_shop.answers("random") == answers


def test_another_seed_encodes_no_sentence_again(own_shop, monkeypatch):
    monkeypatch.delattr(Encoder, "windows")
    assert "encode_text" in own_shop.run("--stale", "--nodes=encode_text", seed=1)


def test_an_interrupted_explanation_resumes_with_the_same_answers(own_shop, monkeypatch):
    change = {"explanation__max_users": 45, "explanation__stability__seeds": 0}
    own_shop.run("--nodes=explain_minimal", **change)
    unbroken, search, shards = own_shop.answers("minimal"), Job.__call__, []

    def dies_once(job, requests):
        shards.append(len(requests))
        if len(shards) == 3:
            raise KeyboardInterrupt
        return search(job, requests)

    monkeypatch.setattr(Job, "__call__", dies_once)
    assert own_shop.attempt("--nodes=explain_minimal", **change).exit_code == 1
    assert own_shop.run("--nodes=explain_minimal", **change) == {"explain_minimal"}
    assert shards == [20, 20, 5, 5]
    assert own_shop.answers("minimal") == unbroken


def test_a_full_disk_leaves_no_version(own_shop, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = set(own_shop.data_dir.rglob("*.parquet"))
    monkeypatch.setattr(_versions, "write_json", full)
    assert "No space left" in own_shop.refusal("--nodes=explain_random")
    assert set(own_shop.data_dir.rglob("*.parquet")) == before


def test_a_damaged_input_and_a_newer_format_are_refused(own_shop):
    stored = own_shop.newest("splits")
    stored.path.write_bytes(stored.path.read_bytes()[:-50])
    assert "changed or removed" in own_shop.refusal("--nodes=explain_random")
    record = stored.folder / "lineage.json"
    record.write_text(record.read_text().replace('"format_version": 3', '"format_version": 99'))
    assert "Upgrade whyrec" in own_shop.refusal("--nodes=explain_random")


def test_prune_shows_first_and_keeps_what_kept_outputs_came_from(own_shop):
    first = own_shop.newest("explanations_random")
    own_shop.run("--nodes=explain_random", explanation__max_users=2)
    unused = own_shop.newest("explanations_random")
    own_shop.run("--nodes=explain_random", explanation__max_users=3)
    prune, before = ["prune", "--data-dir", own_shop.data_dir], set(all_versions(own_shop.data_dir))
    assert str(unused.folder) in whyrec(*prune).output
    with in_use(own_shop.data_dir):
        assert "A run is using" in whyrec(*prune, "--yes").stderr
    assert set(all_versions(own_shop.data_dir)) == before
    whyrec(*prune, "--yes")
    assert before - set(all_versions(own_shop.data_dir)) == {unused}
    assert first.path.exists()


def test_yelps_experiments_share_tables_and_encoded_text(venues, tmp_path):
    data_dir = shutil.copytree(venues.data_dir, tmp_path / "data")
    parameters = venues.parameters | {"raw": data_dir / "01_raw/demo_venues", "training.epochs": 1}
    parameters |= {"explanation.max_users": 1, "explanation.stability.seeds": 0}
    ran = Project(data_dir, parameters, "yelp_tabular").run("--stale")
    assert not ran & (NODES["data_cleaning"] | {"encode_text"})
    assert "no text" in Project(data_dir).load("metrics")["skipped"]["genetic"]
    table = whyrec("compare", "--data-dir", data_dir).output
    assert "| demo_venues/main | gumbel |" in table
    assert "| the paper's yelp_tabular | gumbel | 0.843 | 2.73 | 89.9% | 0.770 |" in table
    assert api.load("demo_venues", data_dir, "tabular")._model.items.text_fields == []


def test_a_rerun_that_forgets_its_flags_is_told_the_last_command(own_shop, venues, tmp_path):
    fewer = Project(own_shop.data_dir, own_shop.parameters.copy())
    del fewer.parameters["training.epochs"]
    assert "leaves out training.epochs. " in fewer.attempt("--pipeline=explanation").stdout
    assert "Note:" not in own_shop.attempt("--stale").stdout
    data_dir = shutil.copytree(venues.data_dir, tmp_path / "venues")
    no_env = Project(data_dir, venues.parameters).attempt("--pipeline=explanation")
    assert "The last run here was: whyrec run --env demo_venues" in no_env.stdout


def test_a_parameter_back_at_its_default_is_named_with_that_value(own_shop):
    why = own_shop.outdated(recommender__model="ease")["train_recommender"]
    assert "recommender.model was network, is now ease" in why
