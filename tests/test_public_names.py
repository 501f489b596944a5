"""Every public name says what it takes, and has an example that runs."""

import doctest
import inspect
import runpy
import subprocess
import sys
from importlib.util import find_spec

import pytest

import whyrec
from tests.adapters.server import serving
from tests.support import REPOSITORY
from whyrec import adapters, datasets, metrics, testing

PUBLIC = {
    name: getattr(module, name)
    for module in (whyrec, datasets, metrics, testing)
    for name in module.__all__
    if not inspect.ismodule(getattr(module, name))
}
ADAPTERS = {name: getattr(adapters, name) for name in adapters.__all__}
PUBLIC |= ADAPTERS
PUBLIC |= {f"Run.{n}": f for n, f in inspect.getmembers(whyrec.Run, callable) if n[0] != "_"}
# whyrec makes these and hands them over, so their constructors are not for users.
HANDED_OVER = {"AllowedEdits", "Batch", "Case", "ProjectedItem", "Run", "VectorShortcut"}


@pytest.fixture(scope="module")
def examples_world(encoder, shop, tmp_path_factory):
    import torch

    class Product(torch.nn.Module):
        def forward(self, users, items):
            return (users * items).sum(1)

    world = runpy.run_path(str(REPOSITORY / "docs/example_shop.py"))
    frames = world["interactions"], world["items"]
    scored = whyrec.from_frames(*frames, scorer=Product(), top_k=2, encoder={"model": encoder})
    return world | {
        "vector_case": world["case_of"](scored, "ann", 3),
        "datasets": datasets,
        "metrics": metrics,
        "folder": tmp_path_factory.mktemp("examples"),
        "shop_folder": shop.data_dir,
        "reports": shop.data_dir / "08_reporting/demo_shop/main",
        "models": shop.data_dir / "06_models/demo_shop/main",
    }


@pytest.mark.parametrize("name", [name for name in PUBLIC if name not in ADAPTERS])
def test_its_example_runs(name, examples_world):
    run_example(name, examples_world)


@pytest.mark.parametrize("name", ADAPTERS)
def test_an_adapters_example_runs(name, request, tmp_path, monkeypatch):
    """These need no trained run, so they are quick in LensKit's own environment too."""
    if name in ("from_lenskit", "from_rectools") and not find_spec(name.removeprefix("from_")):
        pytest.skip("It needs pandas 2, so .ci tests it apart")
    # RecTools' trainer writes logs where it runs.
    monkeypatch.chdir(tmp_path)
    world = runpy.run_path(str(REPOSITORY / "docs/example_shop.py"))
    if name == "from_sentence_transformer":
        world["encoder_folder"] = request.getfixturevalue("encoder")
    with serving(world["same_material"]) as server:
        run_example(name, world | {"url": server.url})


def run_example(name, examples_world):
    text = vars(PUBLIC[name]).get("__doc__") or PUBLIC[name].__doc__
    example = doctest.DocTestParser().get_doctest(text, dict(examples_world), name, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failed, attempted = runner.run(example)
    assert attempted > failed == 0


@pytest.mark.parametrize("name", PUBLIC)
def test_its_arguments_and_members_are_described(name):
    public = PUBLIC[name]
    if inspect.isclass(public):
        members = (member for key, member in vars(public).items() if key[0] != "_")
        if public.__module__.split(".")[1] != "datasets":
            assert all(m.__doc__ for m in members if callable(m) or hasattr(m, "__get__"))
        if name in HANDED_OVER or issubclass(public, Exception) or name == "Recommender":
            return
    text = public.__doc__
    text += datasets.OutputDataset.__doc__ * ("`OutputDataset`" in text)
    arguments = [key for key in inspect.signature(public).parameters if key[0] != "_"]
    assert [key for key in arguments if f"{key}:" not in text and key != "self"] == []


def test_a_recommender_needs_neither_torch_nor_kedro(tmp_path):
    code = f"""
import runpy, sys, whyrec
run = runpy.run_path({str(REPOSITORY / "docs/example_shop.py")!r})["run"]
assert run.explain("ann", 3).verified and run.explain_many([("bob", 5)]).verified.all()
run.improve(6, words=["oak"]), run.report({str(tmp_path / "report.html")!r})
whyrec.check_explainer(lambda case: None)
print(sorted({{"torch", "kedro", "transformers", "optuna", "fastapi"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_reason_from_ids_alone_loads_only_the_engine():
    code = """
import pathlib, sys, numpy, pandas, whyrec
items = pandas.DataFrame({"item_id": range(9), "title": [f"Oak tray no {n}" for n in range(9)]})
rows = pandas.DataFrame({"user_id": 0, "item_id": [0, 1]})
def by_id(queries, items):
    return [(items.item_id == 5) * (0 in query.history) + items.item_id / 99 for query in queries]
assert whyrec.from_frames(rows, items, recommender=by_id, top_k=1).why(0, 5).history.verified
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = (
        "torch transformers kedro optuna nltk textblob sklearn babel icu4py safetensors filelock"
    )
    assert not {*heavy.split(), "whyrec.text._text", "whyrec.paper.network"} & set(loaded)


def test_the_adapters_import_none_of_their_libraries():
    heavy = {"torch", "kedro", "implicit", "cornac", "lenskit", "rectools", "sentence_transformers"}
    code = (
        f"import sys, whyrec; whyrec.adapters.from_http; print(sorted({heavy} & {{*sys.modules}}))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
