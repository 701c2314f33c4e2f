import pytest

from referee.conformance.stage import Stage


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with Stage(tmp_path_factory.mktemp("stage"), patience=120) as stage:
        yield stage
