"""kedro-viz as it is built from a run, and as Chromium draws it."""

import json
import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.reporting.browser import chromium
from tests.support import REPOSITORY
from whyrec.framework._session import _recount_for_viz

__all__ = ["chromium"]


@pytest.fixture(scope="module")
def site(shop, tmp_path_factory):
    root = tmp_path_factory.mktemp("viz")
    shutil.copy(REPOSITORY / "pyproject.toml", root)
    (root / "src").mkdir()
    (root / "data").symlink_to(shop.data_dir)
    # What a later run of another experiment leaves behind.
    (root / ".viz").mkdir()
    (root / ".viz/stats.json").write_text(json.dumps({"splits": {"rows": 0, "columns": 1}}))
    command = [sys.executable, "-m", "kedro", "viz", "build", "--include-previews"]
    subprocess.run(command, cwd=root, check=True, env=os.environ | {"DO_NOT_TRACK": "1"})
    return root / "build"


def node_of(site, name):
    graph = json.loads((site / "api/main").read_text())
    own = next(node["id"] for node in graph["nodes"] if node["name"] == name)
    return json.loads((site / "api/nodes" / own).read_text())


def test_it_has_tags_and_previews(site):
    graph = json.loads((site / "api/main").read_text())
    assert {"minimal", "gumbel"} <= {tag["id"] for tag in graph["tags"]}
    kinds = {
        "explanations_minimal": "Table",
        "metrics": "JSON",
        "size_chart": "Plotly",
        "report": "HTML",
    }
    for name, kind in kinds.items():
        node = node_of(site, name)
        assert (node["preview_type"], bool(node["preview"])) == (f"{kind}Preview", True)


def test_a_row_count_is_of_the_table_that_is_shown(site, shop, tmp_path):
    # The site was built without the shop's parameters, so it shows no table.
    assert not node_of(site, "splits")["stats"]
    _recount_for_viz(tmp_path, shop.catalog())
    counts = json.loads((tmp_path / ".viz/stats.json").read_text())
    assert counts["splits"]["rows"] == len(shop.load("splits"))


def test_each_dataset_lies_in_its_layer_after_switching_pipelines(site, chromium):
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    home = f"http://127.0.0.1:{server.server_port}/"
    page = chromium.new_page(viewport={"width": 1500, "height": 1000})
    page.route(lambda url: not url.startswith(home), lambda route: route.abort())
    page.goto(home)
    for pipeline in ("blackbox_training", "evaluation"):
        graph = json.loads((site / "api/pipelines" / pipeline).read_text())
        page.locator(".pipeline-list .dropdown__label").dispatch_event("click")
        page.locator(".pipeline-list .menu-option", has_text=pipeline).dispatch_event("click")
        layers = {node["id"]: node["layer"] for node in graph["nodes"] if node.get("layer")}
        order = sorted(set(layers.values()))
        expect(page.locator(".pipeline-layer-name")).to_have_text(order)
        page.wait_for_function(_IN_THEIR_LAYERS, arg=[layers, order])
    page.close()
    server.shutdown()


_IN_THEIR_LAYERS = """([layers, order]) => {
  const boxOf = (node) => node?.getBoundingClientRect();
  const bands = [...document.querySelectorAll(".pipeline-layer")].map(boxOf);
  return Object.entries(layers).every(([id, layer]) => {
    const box = boxOf(document.querySelector(`.pipeline-node[data-id="${id}"]`));
    const band = bands[order.indexOf(layer)], middle = box && box.top + box.height / 2;
    return band && middle >= band.top && middle <= band.bottom;
  });
}"""
