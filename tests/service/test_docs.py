"""The protocol page and the operator's page tell the truth."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from referee.cli import serve
from referee.service.metrics import Metrics
from referee.service.settings import Limits
from tests.service.test_secrecy import METHODS

DOCS = Path(__file__).parents[2] / "docs"
PROTOCOL = (DOCS / "protocol.md").read_text("utf-8")
OPERATING = (DOCS / "operating.md").read_text("utf-8")


def run_example(page, heading, folder, **environment):
    script = re.search(f"## {heading}\n.*?```sh\n(.*?)```", page, re.DOTALL)[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=os.environ | environment | {"PATH": path}, check=True, timeout=120
    )


@pytest.mark.slow
def test_a_match_can_be_played_with_grpcurl_as_the_page_shows(server, tmp_path):
    if not (shutil.which("grpcurl") and shutil.which("jq")):
        pytest.skip("grpcurl or jq is not installed")
    run_example(PROTOCOL, "A match with grpcurl", tmp_path, ADDRESS=server.address)
    assert '"type":"move"' in (tmp_path / "match.jsonl").read_text("utf-8")


@pytest.mark.slow
def test_the_backup_and_export_commands_work_as_the_page_shows(start, tmp_path):
    _, guest = start()
    match = guest.create("kuhn_poker", label="round-1")
    guest.call("EndMatch", token=match.organiser_token)
    run_example(OPERATING, "Backups and logs of matches", tmp_path)
    assert (tmp_path / "copy.db").exists() and (tmp_path / "logs" / f"{match.match.id}.jsonl").exists()


def test_every_call_flag_limit_and_metric_is_documented():
    parser = argparse.ArgumentParser(add_help=False)
    serve.configure(parser)
    assert [name for name in METHODS if not re.search(f"[`.]{name}`", PROTOCOL)] == []
    assert [flag for flag in re.findall("--[a-z-]+", parser.format_usage()) if f"`{flag}`" not in OPERATING] == []
    for limit in fields(Limits):
        assert f"| `--{limit.name.replace('_', '-')}` | {limit.default:,} |" in OPERATING
    names = [family.name for family in Metrics().registry.collect() if family.name.startswith("referee_")]
    assert [name for name in names if f"`{name}" not in OPERATING] == []
