import pytest

from tests.server.world import make_run


@pytest.fixture(scope="session")
def run():
    """Never served, so that it can say what the server should."""
    return make_run()


@pytest.fixture(scope="session")
def server():
    with make_run().serve(port=0, wait=False) as running:
        yield running
