"""The protocol page and the operator's page tell the truth."""

import argparse
import csv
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
from tests.cli.manual import blocks, run_shell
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


def test_a_match_can_be_played_with_curl_as_the_page_shows(server, tmp_path, capfd):
    if not (shutil.which("curl") and shutil.which("jq")):
        pytest.skip("curl or jq is not installed")
    run_example(PROTOCOL, "Over HTTP", tmp_path, WEB=server.web, no_proxy="*")
    printed = capfd.readouterr().out
    assert ('"accepted":true' in printed, '"payoffs":' in printed) == (True, True)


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


@pytest.mark.slow
def test_the_organisers_page_leads_from_nothing_to_audited_standings(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    serving, *others = blocks(DOCS / "organising.md", "sh")
    script = serving.replace(":50051", ":0").replace("referee serve", f"exec {sys.executable} -m referee serve")
    with subprocess.Popen(["sh", "-ec", script], cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = server.stdout.readline().strip().rpartition(":")[2]
            printed = run_shell([block.replace("50051", port) for block in others], tmp_path)
        finally:
            server.terminate()
    assert "Wrote the ledger, 3 logs and the standings to spring-cup" in printed
    with (tmp_path / "spring-cup/standings.csv").open() as table:
        rows = {row["name"]: (row["played"], row["byes"], row["no_shows"]) for row in csv.DictReader(table)}
    assert rows == dict.fromkeys(["ann", "bo", "cy"], ("2", "1", "0"))


@pytest.mark.slow
def test_the_commands_for_keeping_a_server_work_as_the_page_shows(start, tmp_path):
    server, guest = start()
    match = guest.create("kuhn_poker").match.id
    for heading in ("Ending matches and replacing tokens", "Freeing space", "Changing the key"):
        run_example(OPERATING, heading, tmp_path, REFEREE_ADDRESS=server.address, MATCH_ID=match)
    assert (tmp_path / "archive" / f"{match}.jsonl.gz").exists() and not guest.call("ListMatches").matches
    assert server.key_file.read_text().count("BEGIN") == 2
