import gc
import os
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from tests.checkout import changed_since, written_at
from tests.support import REPOSITORY, Project, make_tiny_encoder

_CACHES = TemporaryDirectory(prefix="whyrec-tests-")
os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = str(Path(_CACHES.name, "hypothesis"))
os.environ["HF_HUB_OFFLINE"] = "1"
# A test that needs a downloaded model must fail everywhere, and not only on a clean machine.
os.environ["HF_HUB_CACHE"] = str(Path(_CACHES.name, "no_models"))
# The tests' servers would ask for a developer's own token.
os.environ.pop("WHYREC_TOKEN", None)
# Two processes share the tests, and the tiny models gain nothing from threads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
# glibc would otherwise hand each freed array back to the system, and fault its pages in again.
os.environ["MALLOC_MMAP_THRESHOLD_"] = os.environ["MALLOC_TRIM_THRESHOLD_"] = str(2**28)
# The collector would otherwise scan torch's and Kedro's objects again and again.
gc.set_threshold(100_000)
# The tests save thousands of small files, and none must outlive a power cut.
os.fsync = lambda file: None
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
_CHECKOUT = written_at(REPOSITORY)


def pytest_unconfigure():
    _CACHES.cleanup()


@pytest.fixture(scope="session", autouse=True)
def outside_the_checkout(tmp_path_factory):
    """Kedro-Viz writes `.viz/` in the project that holds the working folder."""
    with chdir(tmp_path_factory.mktemp("working")):
        yield
    changed = changed_since(_CHECKOUT, REPOSITORY)
    assert not changed, f"The tests changed {changed} in the checkout. Write under tmp_path."


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Gives a folder that `make` has filled once for all of xdist's processes."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def folder(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                make(root / name)
                (root / f"{name}.done").touch()
        return root / name

    return folder


@pytest.fixture(scope="session")
def encoder(once):
    return str(once("encoder", make_tiny_encoder))


@pytest.fixture(scope="session")
def quick(encoder):
    return {
        "encoder.model": encoder,
        "generator.users": 140,
        "sampled_negatives": 50,
        "training.epochs": 4,
        # The network keeps the weights that it is built with, a similarity of user and item.
        # Real steps would blow each processor's rounding up into another model.
        "training.learning_rate": 1e-12,
        "cleaning.min_item_rows": 1,
        "explanation.max_users": 8,
        "explanation.stability.seeds": 2,
        "explanation.stability.pairs": 3,
        "explanation.history.budget": 45,
        # The untrained language model's logits are tiny, so 1000 / (pi . L) would swamp the loss.
        "explanation.gumbel.beta": 1,
        "explanation.gumbel.steps": 100,
        "explanation.counter_text.steps": 300,
        "explanation.counter.steps": 300,
        "evaluation.resamples": 100,
        "evaluation.audit_users": 6,
    }


@pytest.fixture(scope="session")
def shop(once, quick):
    """A whole run on the generated shop. Tests that write use `own_shop`."""
    return Project(once("shop", lambda folder: Project(folder, quick).run()), quick)


@pytest.fixture(scope="session")
def venues(once, quick):
    folder = once("venues", lambda folder: Project(folder, quick, "demo_venues").run())
    return Project(folder, quick, "demo_venues")


@pytest.fixture
def own_shop(shop, tmp_path):
    return Project(shutil.copytree(shop.data_dir, tmp_path / "data"), shop.parameters)


@pytest.fixture(scope="session")
def shop_run(shop):
    import whyrec

    return whyrec.load(data_dir=shop.data_dir)


@pytest.fixture(scope="session")
def venues_run(venues):
    import whyrec

    return whyrec.load(data_dir=venues.data_dir)
