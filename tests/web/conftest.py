import pytest

from referee.service.embedded import ServerProcess
from tests.service.guest import Guest, logged
from tests.web.browsing import chromium, visitors


@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    with visitors(browser) as opener:
        yield opener


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with ServerProcess(tmp_path_factory.mktemp("server"), "--requests-per-second=10000", web=True) as running:
        yield running
    assert not logged(running, "internal_error")


@pytest.fixture
def guest(server):
    with Guest(server.address) as connected:
        yield connected
