"""`referee play --web`, with a stand-in for the browser that calls what the page would."""

import json
import os
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from referee.cli.main import main
from referee.replay import audit_log
from tests.service.guest import until
from tests.service.test_new_games import play_as
from tests.service.web_guest import WebGuest


@contextmanager
def playing(folder, *words):
    """Gives the command, a guest of its server, and the token in the link that the browser was opened at."""
    opened, browser = folder / "opened", folder / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {shlex.quote(str(opened))}\n')
    browser.chmod(0o755)
    command = [sys.executable, "-m", "referee", "play", "--web", *words]
    environment = os.environ | {"BROWSER": str(browser)}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = until(lambda: opened.exists() and opened.read_text().strip())
            url, _, token = link.partition("/#match=")
            yield process, WebGuest(url), token
        finally:
            process.kill()


def test_a_match_against_a_bot_and_its_rematch_each_leave_a_log(tmp_path):
    with playing(tmp_path, "goofspiel", "--log", "first.jsonl") as (process, web, token):
        assert list(play_as(web, token).match.players) == ["", "greedy"]
        web.call("TakeSeat", token=(again := web.call("Rematch", token=token).token))
        until(lambda: web.update(again).HasField("decision"))
        assert web.create("kuhn_poker").seat_tokens
        process.send_signal(signal.SIGINT)
        printed = process.communicate(timeout=120)[0]
    assert (process.returncode, f"/#match={token}" in printed) == (0, True)
    verdicts = [audit_log(log.read_bytes()) for log in sorted(tmp_path.glob("*.jsonl"))]
    assert [(one.valid, one.result["reason"]) for one in verdicts] == [(True, "points"), (True, "aborted")]


@pytest.mark.slow
def test_a_bot_command_that_exits_forfeits(tmp_path):
    with playing(tmp_path, "kuhn_poker", "--seats", "human,false", "--log", "log") as (process, web, token):
        assert list(web.update(token, wait_ms=60_000).result.winners) == [0]
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=120)
    assert json.loads((tmp_path / "log").read_text().splitlines()[-1])["type"] == "seal"


@pytest.mark.parametrize(("words", "saying"), [(["--json"], "--json"), (["--seats", "human,mcts:9"], "no budget")])
def test_what_the_browser_cannot_do_is_refused_at_once(words, saying, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["play", "kuhn_poker", "--web", *words]) == 2
    assert saying in capfd.readouterr().err
