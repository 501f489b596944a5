"""Time and peak memory on large generated corpora, with a tiny encoder in place of BERT."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support import Project, make_tiny_encoder
from whyrec.sources import GeneratorSettings, generate

PAPER_YELP = {"users": 243_531, "items": 48_089, "reviews": 1_426_442, "tips": 626_069}
PIPELINES = (
    "data_cleaning",
    "feature_extraction",
    "blackbox_training",
    "explanation",
    "evaluation",
)


def start(project, *flags, **changes):
    command = [sys.executable, "-m", "whyrec", *project.arguments(*flags, **changes)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


def _measure(project, pipeline):
    """Seconds and peak gigabytes."""
    started = time.perf_counter()
    _, status, usage = os.wait4(start(project, f"--pipeline={pipeline}").pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def _project(folder, sizes, **parameters):
    generate(GeneratorSettings(kind="venues", **sizes), folder / "raw")
    return Project(folder / "data", {"raw": folder / "raw", **parameters}, "yelp")


def scale():
    """The paper's Yelp size, against a tenth of it."""
    with tempfile.TemporaryDirectory() as name:
        encoder = {"encoder.model": make_tiny_encoder(Path(name, "encoder"))}
        tenth = {key: count // 10 for key, count in PAPER_YELP.items()}
        projects = [
            _project(Path(name, n), s, **encoder) for n, s in (("a", tenth), ("b", PAPER_YELP))
        ]
        for pipeline in PIPELINES:
            (small, _), (large, memory) = (_measure(project, pipeline) for project in projects)
            print(
                f"  {pipeline}: {large / small:.1f}x ({small:.0f} s, {large:.0f} s),"
                f" {memory:.1f} GB",
                flush=True,
            )


def large_file():
    sizes = {"users": 1_000_000, "items": 150_000, "reviews": 7_000_000, "review_words": 144}
    with tempfile.TemporaryDirectory() as name:
        project = _project(Path(name), sizes)
        size = next(Path(name).glob("raw/*review.json")).stat().st_size
        seconds, memory = _measure(project, "data_cleaning")
        print(f"  {size / 1e9:.1f} GB of reviews: {seconds:.0f} s, {memory:.1f} GB at the peak")
