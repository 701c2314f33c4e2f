"""Entrants at the events of a real server."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from referee.cli.main import main
from referee.service.embedded import ServerProcess
from referee_client import ServerError, practice_seat, sign_up
from tests.clients.toolchains import LANGUAGES, entrant
from tests.service.competition import Competition
from tests.service.guest import Guest, until

WAIT = 300


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ServerProcess(tmp_path_factory.mktemp("server"), "--search") as running:
        yield running


@pytest.fixture
def guest(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REFEREE_ADDRESS", server.address)
    with Guest(server.address) as connected:
        yield connected


def test_a_limit_on_practice_is_told_at_once(guest):
    token = sign_up(Competition(guest, "ladder").invite(), "keen")
    with pytest.raises(ServerError, match="practices_at_once"):
        for _ in range(3):
            practice_seat(token=token)


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_revoked_token_ends_an_entrant_with_the_cause(guest, monkeypatch, language):
    event = Competition(guest, "ladder", "gone")
    monkeypatch.setenv("REFEREE_TOKEN", event.tokens["gone"])
    with subprocess.Popen(entrant(language), stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            until(lambda: event.standings()["gone"].present)
            event.call("ReissueEntrantToken", name="gone")
            assert "revoked" in process.communicate(timeout=WAIT)[1] and process.returncode == 1
        finally:
            process.kill()


def test_an_entrant_withdraws_returns_and_reads_its_results(guest, capfd):
    def run(*words):
        assert main([*words, "--json"]) == 0
        return json.loads(capfd.readouterr().out)

    event = Competition(guest, "round_robin", "ann", "bo", "cy")
    token = event.tokens["bo"]
    assert not run("withdraw", token)["active"] and event.entries("leave")[-1]["name"] == "bo"
    assert run("withdraw", token, "--undo")["active"] and len(event.entries("join")) == 4
    event.play_out([event.attend(name) for name in event.tokens])
    own = {one["match"] for one in event.entries("pairing") if "bo" in one["seats"]}
    found = run("results", token, "--logs", "mine")
    assert {one["match_id"] for one in found["latest"]} == own == {Path(log).stem for log in found["logs"]}
    assert all(one["players"][one["seat"]] == "bo" for one in found["latest"])
    assert [row["name"] for row in found["standings"]] == list(event.standings())
    assert run("results", token, "--logs", "mine")["logs"] == []
    assert len(run("results", event.spectator_token, "--logs", "mine")["logs"]) == 6 - len(own)
    assert main(["audit", "mine"]) == 0


def test_mistakes_of_an_entrant_are_named(guest, capfd, monkeypatch):
    monkeypatch.delenv("REFEREE_TOKEN", raising=False)
    event = Competition(guest, "ladder", "ann", forbid_search=True)
    invitation, token = event.invite(), event.tokens["ann"]
    Path("file").touch()
    for words, cause in [
        ("enter --as random", "the TOKEN that `referee signup` printed"),
        (f"enter {invitation} --as random", "not an entrant's token"),
        (f"enter {token} --as human", "not `human`"),
        (f"enter {token} --as mcts", "looks ahead"),
        (f"enter {token} --as random --key {'ab' * 32}", "ab" * 32),
        (f"join {token} --practice nobody", "no entrant or built-in bot"),
        (f"results {token} --logs file", "takes a folder"),
        (f"signup {invitation} ANN", "already"),
        (f"signup {invitation} bo --kept file", "cannot keep heads"),
    ]:
        assert main(shlex.split(words)) != 0
        assert cause in capfd.readouterr().err, words
    assert main(["signup", invitation, "bo"]) == 0, "no mistake has cost the invitation"
