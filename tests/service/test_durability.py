import gzip
import json
import os
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from referee.cli.main import main
from referee.replay import audit_log
from referee.service.storage import schema
from referee.v1 import match_pb2
from tests.service import postgres, samples
from tests.service.competition import Attendee
from tests.service.guest import ADD, fails, logged, of_type, until


def is_healthy(guest):
    return health_pb2_grpc.HealthStub(guest.channel).Check(health_pb2.HealthCheckRequest()).status == 1


def accepted_in_the_end(guest, token, decision):
    def attempt():
        try:
            return guest.submit(token, decision, ADD).accepted
        except grpc.RpcError as error:
            assert error.code().name == "UNAVAILABLE"

    return until(attempt)


@pytest.mark.slow_except("sqlite")
def test_after_a_kill_every_match_is_where_it_was_and_retries_get_the_same_answers(start, db):
    server, guest = start(db=db)
    kn = guest.seated(guest.create("kn_beta46", request_id="first"))
    counter, half_seated = guest.seated(guest.counter(2)), guest.counter()
    guest.call("TakeSeat", token=half_seated.seat_tokens[0], entropy_hash=bytes(32))
    guest.play_on(kn, random.Random(0), moves=20)
    guest.submit(counter.seat_tokens[0], 1, ADD)
    tokens = [*kn.seat_tokens, kn.spectator_token, *counter.seat_tokens, *half_seated.seat_tokens]
    before = [guest.update(token) for token in tokens]
    workers = psutil.Process(server.pid).children()
    server.kill()
    server.start()
    assert [guest.update(token) for token in tokens] == before
    assert guest.create("kn_beta46", request_id="first") == kn
    assert guest.submit(counter.seat_tokens[0], 1, ADD).accepted
    assert guest.submit(counter.seat_tokens[1], 1, ADD).accepted
    assert len(of_type(guest.records(counter), "move")) == 2
    assert guest.call("TakeSeat", token=half_seated.seat_tokens[1]).update.phase == match_pb2.PHASE_REVEALING
    assert workers
    until(lambda: not any(worker.is_running() and worker.status() != "zombie" for worker in workers))


@pytest.mark.slow
def test_sigterm_ends_streams_with_a_retryable_status_and_exits_cleanly(start):
    server, guest = start()
    match = guest.seated(guest.counter())
    with guest.play(match.seat_tokens[0]) as stream:
        stream.submit(1, ADD)
        assert stream.next("verdict").accepted
        psutil.Process(server.pid).terminate()
        with fails("UNAVAILABLE", "stopping"):
            list(stream.responses)
    assert server.stop() == 0
    assert logged(server, "stopped") and not logged(server, "library_warning")
    assert not Path(f"{server.db}-wal").exists()


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="a full disk is staged with Linux's prlimit")
def test_a_full_disk_is_a_retryable_error_and_nobody_is_told_of_the_move(start):
    server, guest = start()
    match = guest.seated(guest.counter(2))
    process = psutil.Process(server.pid)
    with guest.play(match.seat_tokens[1]) as stream:
        stream.next()
        room = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (0, room[1]))
        with fails("UNAVAILABLE", "full"):
            guest.submit(match.seat_tokens[0], 1, {"name": "spin"})
        until(lambda: not is_healthy(guest))
        process.rlimit(psutil.RLIMIT_FSIZE, room)
        assert accepted_in_the_end(guest, match.seat_tokens[0], 1)
        assert [event.fields["move"].text for event in stream.next().events] == ["add"]
    guest.submit(match.seat_tokens[1], 1, ADD)
    assert [move["move"] for move in of_type(guest.records(match), "move")] == ["add", "add"]
    until(lambda: is_healthy(guest))


@pytest.mark.slow
def test_a_deleted_database_file_is_noticed_before_a_move_is_acknowledged(start):
    server, guest = start()
    match = guest.seated(guest.counter())
    os.unlink(server.db)
    with fails("UNAVAILABLE", "database"):
        guest.submit(match.seat_tokens[0], 1, ADD)


@pytest.mark.slow
def test_a_lost_postgres_is_a_retryable_error_and_streams_go_on_afterwards(start, postgres_admin, postgres_url):
    server, guest = start(db=postgres_url)
    match = guest.seated(guest.counter(2))
    with guest.play(match.seat_tokens[1]) as stream:
        stream.next()
        with postgres.out_of_reach(postgres_admin, postgres_url):
            with fails("UNAVAILABLE", "database"):
                guest.submit(match.seat_tokens[0], 1, ADD)
            until(lambda: not is_healthy(guest))
        assert accepted_in_the_end(guest, match.seat_tokens[0], 1)
        stream.submit(stream.until("decision").decision.id, ADD)
        assert stream.until("result").result.reason == "goal_reached"
    assert len(of_type(guest.records(match), "move")) == 2
    assert logged(server, "database_down")


@pytest.mark.slow
def test_a_backup_made_while_running_serves_the_same_matches(start, tmp_path):
    server, guest = start()
    match = guest.seated(guest.counter())
    guest.submit(match.seat_tokens[0], 1, ADD)
    copy = tmp_path / "copy.db"
    assert main(["export", "--db", server.db, "--backup", str(copy)]) == 0
    assert main(["export", "--db", server.db, "--backup", str(copy)]) == 2
    assert start(db=str(copy))[1].update(match.seat_tokens[1]) == guest.update(match.seat_tokens[1])


@pytest.mark.slow
def test_export_writes_the_logs_of_finished_matches_only(start, db, tmp_path, capsys):
    _, guest = start(db=db)
    ended, other, running = (guest.seated(guest.counter(label=label)) for label in ("final", "other", "final"))
    for match in (ended, other):
        guest.call("Resign", token=match.seat_tokens[0])
    export = ["export", "--db", db, "--out", str(tmp_path / "logs")]
    assert main([*export, "--label", "final", "--json"]) == 0
    [written] = json.loads(capsys.readouterr().out)["logs"]
    assert Path(written["path"]).read_text("utf-8") == guest.log(ended)
    assert main([*export, "--gzip", other.match.id]) == 0
    assert audit_log(gzip.decompress((tmp_path / "logs" / f"{other.match.id}.jsonl.gz").read_bytes())).valid
    assert (main([*export, running.match.id]), main([*export, "nonsense"])) == (1, 2)
    assert len(list((tmp_path / "logs").iterdir())) == 2


def test_export_names_a_database_that_is_missing_or_is_none(tmp_path, capsys):
    (tmp_path / "notes.db").write_text("not a database, but long enough to be taken for one")
    for name, cause in (("missing.db", "No such file"), ("notes.db", "not a database")):
        assert main(["export", "--db", str(tmp_path / name), "--out", str(tmp_path / "logs")]) == 2
        assert cause in capsys.readouterr().err
    assert [file.name for file in tmp_path.iterdir()] == ["notes.db"]


@pytest.mark.parametrize("version", range(1, schema.VERSION + 1))
def test_a_database_of_every_schema_version_still_serves_its_matches(start, tmp_path, version):
    with closing(sqlite3.connect(tmp_path / "referee.db")) as database:
        database.executescript((samples.FOLDER / f"schema_{version}.sql").read_text("utf-8"))
    samples.write_key(tmp_path / "referee.key")
    finished, running = samples.matches(version)
    _, guest = start()
    for _ in range(2):  # The second time, the receipts are those that the first time stored.
        assert guest.records(finished)[-2]["reason"] == "goal_reached"
    assert guest.submit(running.seat_tokens[0], 1, ADD).accepted
    assert guest.update(running.seat_tokens[1]).decision.id == 1
    assert guest.submit(running.seat_tokens[1], 1, ADD).accepted
    assert len(of_type(guest.records(running), "move")) == 2


@pytest.mark.parametrize("version", range(2, schema.VERSION + 1))
def test_an_event_of_every_schema_version_is_played_on_to_its_end(start, tmp_path, version):
    with closing(sqlite3.connect(tmp_path / "referee.db")) as database:
        database.executescript((samples.FOLDER / f"schema_{version}.sql").read_text("utf-8"))
    samples.write_key(tmp_path / "referee.key")
    event, (_, guest) = samples.event(version), start()
    with fails("UNAUTHENTICATED", "revoked"):
        guest.call("GetEvent", token=event["revoked"])
    bo = Attendee(guest, event["tokens"]["bo"], {})
    guest.call("Resign", token=bo.next("assignment").seat_token)
    bo.rest()
    standings = guest.call("GetStandings", event_id=event["id"]).standings
    assert [(row.played, row.forfeits) for row in standings] == [(2, 1), (2, 1)]
