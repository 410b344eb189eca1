import itertools
from contextlib import closing

import pytest
from serving import Relay, Server

_numbers = itertools.count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for all the tests that can share it, each with experiments of its own."""
    store = tmp_path_factory.mktemp("service") / "armwise.db"
    with Server("--store", store, "--allow-origin", "https://Shop.example/") as running:
        yield running
        assert "Traceback" not in running.log


@pytest.fixture
def name():
    return f"test-{next(_numbers)}"


@pytest.fixture
def path(server, name):
    """The path of a new experiment with the arms a and b."""
    return server.create(name)


@pytest.fixture
def relay(server):
    with closing(Relay(server)) as made:
        yield made
