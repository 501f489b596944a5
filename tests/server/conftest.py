import pytest

from tests.server.world import OLD_PRICES, make_run, make_system


@pytest.fixture(scope="session")
def run():
    """Never served, so that it can say what the server should."""
    return make_run()


@pytest.fixture(scope="session")
def server():
    with make_run().serve(port=0, wait=False) as running:
        yield running


@pytest.fixture(scope="session")
def system():
    """As `run`, with stages and the whole request."""
    return make_system()


@pytest.fixture(scope="session")
def system_server():
    with make_system().serve(port=0, wait=False, since=make_system(OLD_PRICES)) as running:
        yield running
