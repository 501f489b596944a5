import sys
import tarfile
from pathlib import Path

import pytest


def unpack(archive, folder, monkeypatch):
    with tarfile.open(Path(__file__).with_name(archive)) as tar:
        tar.extractall(folder, filter="data")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def released(tmp_path, monkeypatch):
    """The current folder holds an environment, `mine`, and its run in stored format 1."""
    return unpack("format_1.tar.xz", tmp_path, monkeypatch)


@pytest.fixture
def released_shop(tmp_path, monkeypatch):
    """The current folder holds orders.csv, an environment, `shop`, and its run in format 2."""
    yield unpack("format_2.tar.xz", tmp_path, monkeypatch)
    sys.modules.pop("mine", None)
