import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Project, make_tiny_encoder

os.environ["HF_HUB_OFFLINE"] = "1"
# Two processes share the tests, and the tiny models gain nothing from threads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return make_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def quick(encoder):
    return {
        "encoder.model": encoder,
        "generator.users": 140,
        "training.epochs": 4,
        "training.learning_rate": 0.002,
        "cleaning.min_item_rows": 1,
        "explanation.max_users": 12,
        "explanation.stability.seeds": 2,
        "explanation.stability.pairs": 3,
        "explanation.history.budget": 45,
        # The untrained language model's logits are tiny, so 1000 / (pi . L) would swamp the loss.
        "explanation.gumbel.beta": 1,
        "explanation.counter_text.steps": 300,
        "explanation.counter.steps": 300,
        "evaluation.resamples": 100,
    }


@pytest.fixture(scope="session")
def shop(tmp_path_factory, quick):
    """A whole run on the generated shop. Tests that write use `own_shop`."""
    project = Project(tmp_path_factory.mktemp("shop"), quick)
    project.run()
    return project


@pytest.fixture(scope="session")
def venues(tmp_path_factory, quick):
    project = Project(tmp_path_factory.mktemp("venues"), quick, "demo_venues")
    project.run()
    return project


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
