"""Kill runs and workers, and compare what follows with an unbroken run."""

import random
import shutil
import tempfile
import time
from pathlib import Path

import psutil

from tests.benchmarks.scale import start
from tests.support import Project, make_tiny_encoder
from whyrec.project import all_versions

METHODS = ("minimal", "counter_text", "genetic", "gumbel", "counter", "random")


def _project(folder):
    parameters = {
        "encoder.model": make_tiny_encoder(folder / "encoder"),
        "generator.users": 70,
        "generator.items": 140,
        "cleaning.min_item_rows": 1,
        "training.epochs": 2,
        "explanation.max_users": 25,
        "explanation.gumbel.max_users": 12,
        "explanation.counter.steps": 100,
        "explanation.counter_text.steps": 100,
        "explanation.stability.seeds": 0,
    }
    return Project(folder / "data", parameters)


def _answers(project):
    return [project.answers(method) for method in METHODS]


def kills():
    """Each run starts from an empty folder. The next one alternates between plain and --stale."""
    with tempfile.TemporaryDirectory() as name:
        project, draw, started = _project(Path(name)), random.Random(0), time.perf_counter()
        assert start(project).wait() == 0
        duration, unbroken, stored = time.perf_counter() - started, _answers(project), []
        while len(stored) < 20:
            shutil.rmtree(project.data_dir, ignore_errors=True)
            run = start(project)
            time.sleep(draw.uniform(0.05, 1) * duration)
            run.kill()
            if run.wait():
                stored.append(len(all_versions(project.data_dir)))
                project.run(*["--stale"] * (len(stored) % 2))
                assert _answers(project) == unbroken
        print(f"  20 kills, with {sorted(stored)} outputs stored: the same explanations each time")
        shutil.rmtree(project.data_dir)
        assert [run.wait() for run in [start(project), start(project)]] == [0, 0]
        assert _answers(project) == unbroken
        print("  two runs at once: the same explanations")


def worker_kill():
    with tempfile.TemporaryDirectory() as name:
        project = _project(Path(name))
        project.parameters |= {"generator.users": 600, "explanation.max_users": "all"}
        project.run("--stale", "--nodes=explain_minimal")
        alone, cache = project.answers("minimal"), next(project.data_dir.rglob("cache.sqlite"))
        untouched = cache.stat().st_mtime_ns
        run = start(project, "--nodes=explain_minimal", compute__workers=2)
        # The cache changes when the first of the 30 shards is saved.
        while cache.stat().st_mtime_ns == untouched and run.poll() is None:
            time.sleep(0.01)
        workers = [
            p for p in psutil.Process(run.pid).children() if "spawn_main" in " ".join(p.cmdline())
        ]
        assert len(workers) == 2
        workers[0].kill()
        assert run.wait() == 0
        assert project.answers("minimal") == alone
        print("  two workers, one killed midway: the same explanations as one process")
