import tarfile
from pathlib import Path

import pytest

from tests.service.conftest import postgres_admin, postgres_url, start  # noqa: F401

ARCHIVES = sorted((Path(__file__).parents[1] / "samples/releases").glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name.removesuffix(".tar.xz"))
def unpack(request, tmp_path):
    """Gives a fresh copy of one folder of a release's archive. `make.py` says what the folders hold."""

    def unpacked(folder):
        with tarfile.open(request.param) as archive:
            members = [member for member in archive if member.name.startswith(f"{folder}/")]
            archive.extractall(tmp_path, members, filter="data")
        return tmp_path / folder

    return unpacked
