"""Runs a command as a user would, but in this process."""

import json
from dataclasses import dataclass

import pytest

from referee.cli.main import main


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def referee(capsys, tmp_path, monkeypatch):
    """The command runs in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main([str(word) for word in words])
        return Ran(status, *capsys.readouterr())

    return run
