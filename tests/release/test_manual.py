"""The examples in the last release's manual still run."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.docs.pages import follow


@pytest.mark.parametrize("page", ["api", "your-own", "own-model"])
def test_its_examples_run(page, shop, encoder, tmp_path, monkeypatch):
    example = runpy.run_path(str(Path(__file__).with_name("manual") / "example_shop.py"))
    monkeypatch.setitem(sys.modules, "example_shop", SimpleNamespace(**example))
    monkeypatch.chdir(tmp_path)
    Path("data").symlink_to(shop.data_dir)
    tiny_encoder = {"scorer=": f"encoder={ {'model': encoder} }, scorer="}
    follow(f"tests/release/manual/{page}.md", {}, tiny_encoder)
