"""Entrants at the events of a real server."""

import json
import shlex
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from referee.cli.main import main
from referee.ledger import export_event
from referee.service.embedded import ServerProcess
from referee_client import Connection, ServerError, enter, fetch_log, play, practice_seat, sign_up
from tests.cli.manual import blocks, run_shell
from tests.clients.toolchains import LANGUAGES, entrant
from tests.service.competition import Competition
from tests.service.guest import Guest, until

DOCS = Path(__file__).parents[2] / "docs"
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


def first_move(turn):
    return turn.moves[0]


def publish(event, folder):
    def log_of(match):
        return "".join(piece.text for piece in event.guest.call("GetLog", match_id=match)).encode()

    export_event(folder, event.lines(), log_of)


def against_a_rival(event, name, script):
    """Run the script. Once it attends as `name`, the event starts, with one more entrant."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(script)
        until(lambda: running.done() or getattr(event.standings().get(name), "present", False))
        if not running.done():
            event.play_out([event.attend("rival")])
        return running.result()


def audited(folder, *kept, capfd):
    capfd.readouterr()
    status = main(["audit", str(folder), "--json", *(f"--kept={one}" for one in kept)])
    [event] = json.loads(capfd.readouterr().out)["events"]
    assert (status, event["problems"]) == (0, [])
    return event


def kept_in(path):
    """The matches of the pairings, the results and the final receipts in an entrant's file."""
    lines = [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]
    entries = [line["entry"] for line in lines if "entry" in line]
    heads = ({one["match"] for one in entries if one["type"] == kind} for kind in ("pairing", "result"))
    return [*heads, {line["receipt"]["match"] for line in lines if "receipt" in line and line["receipt"]["final"]}]


@pytest.mark.slow
def test_the_entrants_page_runs_as_written(guest, tmp_path):
    page, event = DOCS / "entering.md", Competition(guest, "round_robin", "rival")
    for name, code in zip(("bot.py", "entrant.py"), blocks(page, "python"), strict=True):
        (tmp_path / name).write_text(code)
    *steps, last = blocks(page, "sh")
    told = against_a_rival(event, "My bot", lambda: run_shell(steps, tmp_path, INVITATION=event.invite()))
    assert "'s note: one of 2" in told and told.count(" against 'rival'") == 4 and "Wrote 2 matches" in told
    publish(event, tmp_path / "published")
    run_shell([last], tmp_path)


@pytest.mark.slow
def test_the_protocol_pages_entrant_finishes_an_event_and_keeps_what_the_audit_reads(guest, server, tmp_path, capfd):
    if not (shutil.which("grpcurl") and shutil.which("jq")):
        pytest.skip("grpcurl or jq is not installed")
    event = Competition(guest, "round_robin", "rival")
    [script] = [block for block in blocks(DOCS / "protocol.md", "sh") if "Attend" in block]
    settings = {"ADDRESS": server.address, "INVITATION": event.invite()}
    against_a_rival(event, "shell", lambda: run_shell([script], tmp_path, **settings))
    publish(event, tmp_path / "published")
    audited("published", "kept.jsonl", capfd=capfd)
    assert kept_in(tmp_path / "kept.jsonl") == [{one["match"] for one in event.entries("pairing")}] * 3
    assert event.standings()["shell"].forfeits == 0


@pytest.mark.slow
def test_entrants_of_every_kind_ride_out_a_killed_server_and_their_notes_reach_the_tables(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("noting.py").write_text("from referee_client import play\nplay(lambda t: t.moves[0].with_note('one of them'))")
    commands = {language: entrant(language) for language in LANGUAGES}
    commands["command"] = [sys.executable, "-m", "referee", "enter", "--as", "noting.py"]
    with ExitStack() as exits:
        server = exits.enter_context(ServerProcess(tmp_path, "--search"))
        event = Competition(exits.enter_context(Guest(server.address)), "round_robin", *commands, "holder")
        monkeypatch.setenv("REFEREE_ADDRESS", server.address)
        processes = []
        for name, command in commands.items():
            monkeypatch.setenv("REFEREE_TOKEN", event.tokens[name])
            monkeypatch.setenv("REFEREE_KEPT", f"kept/{name}")
            processes.append(exits.enter_context(subprocess.Popen(command)))
            exits.callback(processes[-1].kill)
        holder = event.attend("holder", matches_at_once=4)
        until(lambda: all(row.present for row in event.standings().values()))
        event.call("StartEvent")
        # This entrant takes no seat until the server has been killed, so that matches are open then.
        holder.next("assignment")
        until(lambda: event.info().matches_finished)
        server.kill()
        server.start()
        enter(first_move, event.tokens["holder"], kept="kept/holder")
        assert [process.wait(WAIT) for process in processes] == [0] * len(processes)
        publish(event, tmp_path / "published")
        pairings = event.entries("pairing")
    assert len(pairings) == 20
    report = audited("published", *(f"kept/{name}" for name in event.tokens), capfd=capfd)
    assert [row["forfeits"] for row in report["standings"]] == [0] * 5
    for name in event.tokens:
        own = {one["match"] for one in pairings if name in one["seats"]}
        announced, ended, receipts = kept_in(Path("kept", name, f"{event.id}.jsonl"))
        assert own == receipts and own <= announced & ended
    assert main(["tables", "published", "--sqlite", "all.db"]) == 0
    with closing(sqlite3.connect("all.db")) as tables:
        noted = tables.execute("SELECT DISTINCT player FROM moves WHERE note LIKE 'one of %'").fetchall()
    assert {name for (name,) in noted} == {*LANGUAGES, "command"}


@pytest.mark.slow
def test_a_built_in_bot_enters(guest, tmp_path):
    event = Competition(guest, "round_robin", "rival", "house")
    script = f"referee enter {event.tokens['house']} --as greedy --json > out.json"
    against_a_rival(event, "house", lambda: run_shell([script], tmp_path))
    matches = json.loads(Path("out.json").read_text())["matches"]
    assert sorted(one["seat"] for one in matches) == [0, 1] and event.standings()["house"].forfeits == 0


@pytest.mark.slow
def test_a_bot_that_accepts_practice_plays_others_and_leaves_its_owners_practice_alone(guest, server):
    event, asked, reports = Competition(guest, "ladder", "host", "visitor"), set(), []

    def decide(turn):
        asked.add(turn.match_id)
        return turn.moves[0]

    with ThreadPoolExecutor(1) as pool:
        attending = pool.submit(enter, decide, event.tokens["host"], accept_practice=True, on_report=reports.append)
        try:
            until(lambda: event.standings()["host"].present)
            own = practice_seat("random", token=event.tokens["host"])
            result = play(first_move, practice_seat("host", token=event.tokens["visitor"]))
            until(lambda: reports)
            assert len(guest.update(own).empty_seats) > 0
            play(first_move, own)
        finally:
            event.call("CloseEvent")
        attending.result()
    [report] = reports
    assert (report.practice, report.result, asked) == (True, result, {report.match_id})
    with Connection(server.address) as connection:
        assert b'"visitor"' in fetch_log(connection, report.seat_token)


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
