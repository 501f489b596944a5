"""Every snippet of the manual that needs no outside data runs, with the tests' quick parameters."""

import codeop
import re
import runpy
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
from omegaconf import OmegaConf

import whyrec
from tests.adapters import world
from tests.adapters.server import serving
from tests.benchmarks.__main__ import _ALL
from tests.docs.pages import PAGES, blocks, follow
from tests.support import REPOSITORY
from tests.support import whyrec as command
from whyrec.framework import _config
from whyrec.project import BUILT_IN_CONF
from whyrec.server import _listening

# The first two have tests of their own, and the rest give the commands of benchmarks.
ELSEWHERE = {f"docs/{n}.md" for n in ("kedro", "adapters", "results", "performance")}
# Pages that run whole pipelines several times get by with still less than `quick`.
LEAST = {
    "explanation.methods": ["genetic", "custom"],
    "explanation.max_users": 1,
    "explanation.stability.seeds": 0,
    **{f"explanation.{method}.steps": 3 for method in ("counter", "counter_text", "gumbel")},
    "explanation.genetic.generations": 1,
    "explanation.genetic.max_generations": 1,
    "explanation.gumbel.max_users": 1,
    "explanation.gumbel.max_shortlist": 4,
    "generator.users": 14,
    "generator.items": 60,
    "sampled_negatives": 15,
    "training.epochs": 1,
    "evaluation.report_users": 1,
    "tuning.trials": 1,
    "tuning.max_users": 1,
}


@pytest.fixture
def set_defaults(tmp_path, monkeypatch):
    """Works in an empty folder, and changes conf/base, so that commands stay as written."""
    base = shutil.copytree(BUILT_IN_CONF / "base", tmp_path / "base")
    usual = _config.environment_folder

    def folder(env, source):
        return base if usual(env, source).name == "base" else usual(env, source)

    def change(values):
        for path in base.glob("parameters*.yml"):
            file = OmegaConf.load(path)
            for name, value in values.items():
                if name.partition(".")[0] in file:
                    OmegaConf.update(file, name, value)
            OmegaConf.save(file, path)

    monkeypatch.setattr(_config, "environment_folder", folder)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.syspath_prepend(tmp_path / "work")
    yield change
    for name in ("my_model", "my_explainers"):
        sys.modules.pop(name, None)


def is_followed(page):
    languages = {block.language for block in blocks(page)}
    return page not in ELSEWHERE and languages & {"sh", "python", "yaml"}


@pytest.mark.parametrize("page", list(filter(is_followed, PAGES)))
def test_a_page_can_be_followed(page, set_defaults, quick, request, monkeypatch):
    name = page.removeprefix("docs/").removesuffix(".md")
    if name in ("api", "serve"):
        Path("data").symlink_to(request.getfixturevalue("shop").data_dir)
    elif name in ("tutorials/shop", "tutorials/changes"):
        set_defaults({"explanation.max_users": 2})
    else:
        set_defaults(quick | LEAST)
    if name == "configuration":
        assert command("run").exit_code == 0
    for file in (
        "tutorials/make_orders.py",
        "tutorials/add_orders.py",
        "example_shop.py",
        "own_explainers.py",
    ):
        shutil.copy(REPOSITORY / "docs" / file, ".")
    runpy.run_path("make_orders.py")
    names, instead = {}, {}
    if name == "README":
        names = runpy.run_path("example_shop.py") | {"user_id": "ann", "other_id": 4}
        names["model"] = SimpleNamespace(score=lambda history, ids: ids * sum(history) % 7)
    if name == "your-own":
        # from_frames takes its defaults from the code, where `set_defaults` doesn't reach.
        instead = {"scorer=": f"encoder={ {'model': quick['encoder.model']} }, scorer="}
    if name == "serve":
        names = {"run": whyrec.load("demo_shop")}
        server = names["run"].serve(port=0, wait=False)
        request.addfinalizer(server.stop)
        monkeypatch.setattr(_listening.Server, "wait", _listening.Server.stop)
        instead = {"http://127.0.0.1:8000/": server.url.rstrip("/") + "/", "8000": 0}
    follow(page, names, instead)


def test_the_adapters_page_can_be_followed(encoder):
    from cornac.data import Dataset

    names = {
        "interactions": world.RATINGS,
        "items": world.ITEMS.assign(title="Oak lamp"),
        "user_id": world.USERS[0],
        "user_items": world.matrix_of(world.RATINGS),
        "skus": world.ITEM_IDS,
        "customers": world.USERS,
        "train_set": Dataset.from_uir(list(world.RATINGS.itertuples(index=False))),
        "token": "secret",
    }
    with serving(None) as server:
        follow("docs/adapters.md", names | {"url": server.url}, {"all-MiniLM-L6-v2": encoder})


@pytest.mark.skipif(not find_spec("lenskit"), reason="LensKit needs pandas 2: see .ci/run")
def test_the_lenskit_snippet_runs():
    from lenskit.data import from_interactions_df

    page = (REPOSITORY / "docs/adapters.md").read_text(encoding="utf-8")
    names = {"whyrec": whyrec, "data": from_interactions_df(world.RATINGS)}
    exec(re.search(r"needs: LensKit -->\n```python\n(.*?)```", page, re.S)[1], names)
    assert len(world.top_of(world.run_of(names["recommender"]), world.USERS[0])) == 3


@pytest.mark.skipif(not find_spec("rectools"), reason="RecTools needs NumPy 1: see .ci/rectools")
def test_the_rectools_snippet_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (REPOSITORY / "docs/adapters.md").read_text(encoding="utf-8")
    names = {
        "whyrec": whyrec,
        "interactions": world.RATINGS.assign(weight=1, datetime="2025-05-04"),
    }
    exec(re.search(r"needs: RecTools -->\n```python\n(.*?)```", page, re.S)[1], names)
    assert len(world.top_of(names["run"], world.USERS[0])) == 3


def test_each_benchmark_is_named_in_the_manual_and_each_name_exists():
    text = "".join((REPOSITORY / page).read_text(encoding="utf-8") for page in PAGES)
    named = re.findall(r"python -m tests\.benchmarks((?: \w[\w-]*)+)", text)
    assert set("".join(named).split()) == set(_ALL)


@pytest.mark.parametrize("table", ["pair_scores", "causes", "splits"])
def test_the_reference_has_every_column(shop, table):
    page = (REPOSITORY / "docs/reference/outputs.md").read_text(encoding="utf-8")
    section = page.split(f"## {table}.parquet")[1].split("##")[0]
    described = set(re.findall(r"`(\w+)`", "".join(re.findall(r"^\|(.*?)\|", section, re.M))))
    assert {re.sub(r"_\d+$", "_N", name) for name in shop.load(table).columns} <= described


@pytest.mark.parametrize("page", [page for page in PAGES if "tutorials" in page])
def test_a_tutorials_python_can_be_pasted_at_the_prompt(page):
    """The prompt needs a blank line to end a block, and ends one at any blank line."""
    for language, text in blocks(page):
        waiting = []
        for line in text.splitlines() if language == "python" and text[:2] != "# " else ():
            waiting.append(line)
            if codeop.compile_command("\n".join(waiting), page):
                waiting = []
