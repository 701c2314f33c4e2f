"""The commands that keep a server: ending matches, reissuing tokens, freeing space and changing the key."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from referee.cli.main import main
from referee.replay import Expected, Signer, audit_log
from tests.service import postgres
from tests.service.competition import Competition
from tests.service.guest import ADD, fails, until


@pytest.fixture
def referee(capsys, tmp_path, monkeypatch):
    """Runs a command in the test's folder, and gives its JSON. With another `status`, it gives its complaint."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        assert main([*map(str, words), "--json"]) == status, capsys.readouterr()
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return run


def test_matches_are_listed_and_ended(server, guest, referee, capsys):
    at, label = f"--server={server.address}", "[bold]listed"
    waiting, playing, over = (guest.create("kuhn_poker", label=label, players=["ann", "小明"]) for _ in range(3))
    guest.seated(playing)
    assert referee("matches", "end", over.match.id, "--forfeit", 0, at)["result"]["winners"] == [1]
    listed = referee("matches", "list", "--running", "--label", label, at)["matches"]
    assert [match["id"] for match in listed] == [waiting.match.id, playing.match.id]
    assert referee("matches", "end", playing.match.id, "--note", "stuck", at)["result"]["reason"] == "aborted"
    assert "no such match" in referee("matches", "end", "0" * 24, at, status=1)
    assert main(["matches", "list", "--label", label, at]) == 0
    last = capsys.readouterr().out.splitlines()[-1]
    assert last.startswith(over.match.id) and "ann, 小明  forfeit, won by seat 1" in last and last.endswith(label)


@pytest.mark.slow
def test_a_reissued_seat_token_shuts_the_old_one_out_also_after_a_crash(start, db, referee):
    server, guest = start(db=db)
    at, match = f"--server={server.address}", guest.seated(guest.counter())
    old, other = match.seat_tokens
    with guest.play(old) as stream:
        stream.next()
        first = referee("matches", "reissue", match.match.id, 0, at)["token"]
        stream.submit(1, ADD)
        with fails("UNAUTHENTICATED", "revoked"):
            stream.next("verdict")
    second = referee("matches", "reissue", match.match.id, 0, at)["token"]
    server.kill()
    server.start()
    for revoked in (old, first):
        with fails("UNAUTHENTICATED", "revoked"):
            guest.update(revoked)
    with fails("UNAUTHENTICATED", "not a token"):
        guest.update(first.replace("-g1.", "-g2."))
    assert guest.update(second).decision.id == 1
    assert guest.submit(second, 1, ADD).accepted and guest.submit(other, 1, ADD).accepted
    assert "no seat 2" in referee("matches", "reissue", match.match.id, 2, at, status=1)


def room_of(db):
    if "://" in db:
        return postgres.administer(db, "SELECT pg_relation_size('entries')")[0][0]
    return sum(file.stat().st_size for file in Path(db).parent.glob("referee.db*"))


@pytest.mark.slow
def test_exported_matches_are_deleted_for_good_beside_a_running_server_and_their_space_is_freed(start, db, referee):
    _, guest = start(db=db)
    running, kept = guest.seated(guest.counter(2, label="old")), guest.counter(label="other")
    guest.call("EndMatch", token=kept.organiser_token)
    old = guest.seated(guest.counter(300, label="old", request_id="once"))
    for move in range(300):
        guest.submit(old.seat_tokens[move % 2], move // 2 + 1, ADD | {"note": "x" * 200})
    log, before = guest.log(old), room_of(db)
    assert referee("export", "--db", db, "--delete", "--older-than", 1)["deleted"] == 0
    assert referee("export", "--db", db, "--delete", "--label", "old")["deleted"] == 1
    assert Path("logs", f"{old.match.id}.jsonl").read_text("utf-8") == log
    assert before - room_of(db) > 300 * 200

    # The newest match was deleted, and its room is still in memory. Neither its key nor its id may serve again.
    new = guest.seated(guest.counter())
    guest.call("EndMatch", token=new.organiser_token)
    for method in ("GetReceipt", "GetLog"):
        with fails("NOT_FOUND"):
            list(guest.call(method, token=old.seat_tokens[0]))
    with fails("ALREADY_EXISTS", "deleted"):
        guest.counter(300, label="old", request_id="once")
    assert [match.id for match in guest.call("ListMatches").matches] == [m.match.id for m in (running, kept, new)]
    assert guest.submit(running.seat_tokens[0], 1, ADD).accepted and guest.records(kept)


@pytest.mark.slow
def test_a_log_that_could_not_be_written_is_not_deleted(start, referee):
    server, guest = start()
    match = guest.counter()
    guest.call("EndMatch", token=match.organiser_token)
    Path("logs", f"{match.match.id}.jsonl").mkdir(parents=True)
    assert "is a folder" in referee("export", "--db", server.db, "--delete", status=2)
    assert guest.records(match)


@pytest.mark.slow
def test_an_events_matches_go_only_with_the_finished_event(start, db, referee):
    server, guest = start(db=db)
    event = Competition(guest, "round_robin", "ann", "bo")
    deleting = "export", "--db", db, "--event", event.id, "--out", "last", "--delete"
    assert "has not finished" in referee(*deleting, status=1)
    [[report, _], _] = event.play_out([event.attend(name) for name in event.tokens])
    assert referee("export", "--db", db, "--delete") == {"logs": [], "deleted": 0, "left_for_events": 2}
    assert "only with its event" in referee("export", "--db", db, "--delete", report.assignment.match_id, status=1)
    referee("event", "export", event.id, "first", f"--server={server.address}")
    assert referee(*deleting)["deleted"] == 2

    def files(folder):
        return {file.relative_to(folder): file.read_bytes() for file in Path(folder).rglob("*.*")}

    assert files("first") == files("last") and referee("audit", "last")["events"][0]["valid"]
    assert not guest.call("ListMatches").matches and not guest.call("ListEvents").events
    with fails("NOT_FOUND"):
        event.attend("ann")


@pytest.mark.slow
def test_after_a_rotation_old_matches_and_an_event_go_on_and_every_log_still_verifies(start, db, referee):
    server, guest = start(db=db)
    rotating, old_key = ("rotate", "--db", db, "--key-file", server.key_file), guest.call("GetServer").public_key
    old_file = shutil.copy(server.key_file, "old.key")
    match = guest.seated(guest.create("goofspiel"))
    guest.play_on(match, random.Random(0), moves=3)
    event = Competition(guest, "round_robin", "ann", "bo")
    attendees = [event.attend(name) for name in event.tokens]
    assert event.call("StartEvent").event.matches_running == 1

    new_key = referee(*rotating)["public_key"]
    assert "no server has started with the new key" in referee(*rotating, "--retire", status=2)
    server.stop()
    server.start()
    about = guest.call("GetServer")
    assert (about.public_key, list(about.earlier_public_keys)) == (new_key, [old_key])
    assert "are not over: 2" in referee(*rotating, "--retire", status=2)
    guest.play_on(match, random.Random(0))
    log = guest.log(match)
    assert audit_log(log.encode(), Expected(keys=(old_key,))).valid
    attendees = [event.attend(name) for name in event.tokens]
    event.play_out(attendees)
    referee("event", "export", event.id, "event", f"--server={server.address}")
    logs = sorted(Path("event/logs").iterdir())
    assert [json.loads(file.read_bytes().partition(b"\n")[0])["key"] for file in logs] == [old_key, new_key]
    for key in (old_key, new_key):
        assert referee("audit", "event", "--key", key)["events"][0]["valid"]

    assert referee(*rotating, "--retire")["retired"] == [old_key]
    server.stop()
    assert "another server key" in referee_serve(db, old_file)
    server.start()
    with fails("UNAUTHENTICATED"):
        guest.update(match.seat_tokens[0])
    assert "".join(piece.text for piece in guest.call("GetLog", match_id=match.match.id)) == log
    with fails("FAILED_PRECONDITION", "retired"):
        guest.update(guest.call("ReissueSeatToken", match_id=match.match.id).token)


def referee_serve(db, key_file):
    """Why a server does not start."""
    command = [sys.executable, "-m", "referee", "serve", "--listen=127.0.0.1:0", "--db", db, "--key-file", key_file]
    done = subprocess.run([*command, "--stop-with-stdin"], input="", capture_output=True, text=True, check=False)
    assert done.returncode == 2
    return done.stderr


@pytest.mark.slow
def test_a_server_that_missed_a_rotation_does_not_write_to_a_ledger(start, postgres_url, referee):
    behind, guest = start(db=postgres_url)
    event = Competition(guest, "ladder")
    invitation = event.invite()
    referee("rotate", "--db", postgres_url, "--key-file", behind.key_file)
    start(db=postgres_url)
    until(lambda: event.entries("key"))
    with fails("UNAVAILABLE", "newer key"):
        guest.call("SignUp", token=invitation, name="ann")


@pytest.mark.slow
def test_the_organisers_commands_name_what_is_wrong(start, referee, monkeypatch):
    Path("organiser.key").write_text("an-organiser-key-of-some-length\r\n", "utf-16")
    server, _ = start("--organiser-key-file=organiser.key", "--events=1")
    monkeypatch.setenv("REFEREE_ADDRESS", server.address)
    opening = "event", "open", "kuhn_poker", "--form=ladder"
    for words in (opening, ("event", "list")):
        assert "needs the server's organiser key" in referee(*words, status=2)
    monkeypatch.setenv("REFEREE_ORGANISER_KEY", "an-organiser-key-of-some-length")
    assert "--start-seconds" in referee(*opening, "--start-seconds=0", status=2)
    assert "ladder has no rounds" in referee(*opening, "--rounds=2", status=1)
    event = referee(*opening)["event"]["id"]
    assert "the limit `events`" in referee(*opening, status=1)
    assert "no entrant of this name" in referee("event", "reissue", event, "nobody", status=1)
    assert "no such event" in referee("event", "export", "0" * 24, "out", status=1) and not Path("out").exists()
    Signer.from_file("other.key")
    assert "does not hold the key" in referee("rotate", "--key-file=other.key", status=2)
