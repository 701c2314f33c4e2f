from contextlib import ExitStack

import pytest

from referee.service.embedded import ServerProcess
from tests.service import postgres
from tests.service.guest import Guest, logged


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real server for the tests that do it no harm."""
    flags = "--search", "--metrics=127.0.0.1:0", "--heartbeat-seconds=1", "--requests-per-second=10000", "--worlds=4"
    with ServerProcess(tmp_path_factory.mktemp("server"), *flags, web=True) as running:
        yield running
    assert not logged(running, "internal_error") + logged(running, "library_warning")


@pytest.fixture
def guest(server):
    with Guest(server.address) as connected:
        yield connected


@pytest.fixture
def start(tmp_path):
    """Starts a server of the test's own, and gives it with a guest. Several share the key, as they would in use."""
    servers = []
    with ExitStack() as stack:

        def started(*flags, **more):
            servers.append(stack.enter_context(ServerProcess(tmp_path, "--metrics=127.0.0.1:0", *flags, **more)))
            return servers[-1], stack.enter_context(Guest(servers[-1].address))

        yield started
    assert not [line for running in servers for line in logged(running, "internal_error")]


@pytest.fixture(scope="session")
def postgres_admin():
    with postgres.cluster() as url:
        yield url


@pytest.fixture
def postgres_url(postgres_admin):
    with postgres.new_database(postgres_admin) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    return str(tmp_path / "referee.db") if request.param == "sqlite" else request.getfixturevalue("postgres_url")
