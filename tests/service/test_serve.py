"""Starting `referee serve`: what it insists on, and how it says so."""

import datetime
import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import grpc
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from referee.errors import RefereeError, UsageError
from referee.service.addresses import check_exposure, host_and_port
from referee.service.embedded import ServerProcess, embedded_server
from referee.service.settings import Settings
from referee.service.storage.database import connect
from tests.service import postgres, samples
from tests.service.competition import Competition
from tests.service.guest import CHANNEL_OPTIONS, Guest, fails, logged, until

ROOT = Path(__file__).parents[2]
KEY = "a-long-organiser-key"
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


def certificate(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    day = datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    made = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False).sign(
        key, hashes.SHA256()
    )
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (folder / "tls.crt").write_bytes(made.public_bytes(serialization.Encoding.PEM))
    (folder / "tls.key").write_bytes(key.private_bytes(*form))
    return folder / "tls.crt", folder / "tls.key"


@pytest.mark.parametrize("listen", ["0.0.0.0:0", "[::]:0", "referee.invalid:0"])
def test_beyond_loopback_it_needs_an_organiser_key_and_tls_unless_that_is_waived(listen, tmp_path):
    def check(**more):
        check_exposure(Settings("db", tmp_path, listen, **more))

    with pytest.raises(UsageError, match="needs an organiser key"):
        check(allow_plaintext=True)
    with pytest.raises(UsageError, match="needs --tls-cert"):
        check(organiser_key=KEY)
    with pytest.raises(UsageError, match="at least 16"):
        check(organiser_key="", allow_plaintext=True)
    check(organiser_key=KEY, allow_plaintext=True)
    check(organiser_key=KEY, tls_cert=tmp_path, tls_key=tmp_path)


def test_with_tls_and_an_organiser_key_only_its_holder_organises(tmp_path):
    chain, key = certificate(tmp_path)
    (tmp_path / "organiser").write_text(f"{KEY}\r\n", "utf-16")
    flags = f"--tls-cert={chain}", f"--tls-key={key}", f"--organiser-key-file={tmp_path / 'organiser'}"
    with ServerProcess(tmp_path, *flags) as server:
        options = [*CHANNEL_OPTIONS, ("grpc.ssl_target_name_override", "localhost")]
        channel = grpc.secure_channel(server.address, grpc.ssl_channel_credentials(chain.read_bytes()), options)
        with Guest(server.address, channel) as guest:
            guest.metadata = [("authorization", f"Bearer {KEY}")]
            match = guest.create("kuhn_poker")
            for guest.metadata in ([], [("authorization", f"Bearer {KEY}x")], [("authorization", KEY)]):
                for method, fields in {
                    "CreateMatch": {},
                    "UploadRules": {},
                    "ListMatches": {},
                    "DescribeGame": {"rules": {"bundled": ["kuhn_poker"]}},
                    "EndMatch": {"match_id": match.match.id},
                    "GetLog": {"match_id": match.match.id},
                }.items():
                    with fails("UNAUTHENTICATED", "organiser key"):
                        list(guest.call(method, **fields))
            assert guest.call("DescribeGame", token=match.seat_tokens[0]).game.name == "kuhn_poker"
    assert KEY not in server.log()


@pytest.mark.slow_except("Address already")
@pytest.mark.parametrize(
    ("flags", "saying"),
    [
        (["--listen", "50051"], "HOST:PORT"),
        (["--listen", "{address}"], "Address already in use"),
        (["--db", "{db}"], "another server is using it"),
        (["--db", "{folder}/notes.txt"], "not a database"),
        (["--db", "{folder}/missing/referee.db"], "No such file"),
        (["--db", "{folder}"], "it is a folder"),
        (["--db", "mysql://user:hunter2@/db"], "postgresql://"),
        (["--db", "postgresql://user:hunter2@/db?host={folder}"], "cannot use the PostgreSQL database"),
        (["--tls-cert", "{folder}/notes.txt", "--tls-key", "{folder}/notes.txt"], "not a PEM certificate"),
        (["--streams", "0"], "must be from 1"),
    ],
)
def test_a_server_that_cannot_start_says_why(server, tmp_path, flags, saying):
    notes = "These are somebody's notes, and not a database."
    (tmp_path / "notes.txt").write_text(notes)
    if "postgresql://user" in flags[1]:
        pytest.importorskip("psycopg")
    failing = ServerProcess(
        tmp_path, *(flag.format(address=server.address, db=server.db, folder=tmp_path) for flag in flags)
    )
    with pytest.raises(RefereeError, match=saying):
        failing.start()
    assert "Traceback" not in failing.log() and "hunter2" not in failing.log()
    assert (tmp_path / "notes.txt").read_text() == notes


def serve_after(setup, folder, *flags):
    """Start `referee serve` in a Python that has first run some statements."""
    script = f"import sys, referee.cli.serve, referee.cli.main as cli; {setup}; sys.exit(cli.main())"
    command = [sys.executable, "-c", script, "serve", "--listen=127.0.0.1:0", "--stop-with-stdin", *flags]
    return subprocess.Popen(command, cwd=folder, text=True, **PIPES)


def refusal(folder, *flags, setup="pass"):
    with serve_after(setup, folder, *flags) as process:
        out, err = process.communicate(timeout=60)
    assert (process.returncode, out, err.count("\n")) == (2, "", 1), err
    return err


@pytest.mark.slow
def test_an_old_sqlite_is_refused_at_the_start(tmp_path):
    old = "import sqlite3; sqlite3.sqlite_version_info, sqlite3.sqlite_version = (3, 34, 1), '3.34.1'"
    assert "SQLite 3.34.1, and a server needs 3.35" in refusal(tmp_path, setup=old)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["referee.db", "referee.db-wal", ""])
def test_a_file_or_folder_that_may_not_be_written_is_named(name):
    # Not pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        for file in {"referee.db", name} - {""}:
            (folder / file).touch()
        samples.write_key(folder / "referee.key")
        setup = "pass"
        if os.geteuid() == 0:  # Root may write to anything.
            for path in (folder, *folder.iterdir()):
                os.chown(path, 65534, -1)
            setup = "import os, encodings.idna; os.setresuid(65534, 0, 0)"
        (folder / name).chmod(0o500)
        assert refusal(folder, setup=setup).endswith(f"this user may not write to {folder / name}\n")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damage", "saying"),
    [("DROP TABLE entries", "entries"), ("DROP TABLE clock", "clock"), ("DELETE FROM about", "not a database of")],
)
def test_a_database_that_lacks_a_part_is_refused_at_the_start(tmp_path, db, damage, saying):
    with ServerProcess(tmp_path, db=db):
        pass
    with closing(connect(db)) as database:
        database.run(damage)
    assert saying in refusal(tmp_path, f"--db={db}")


@pytest.mark.slow
def test_a_postgres_that_cannot_hold_every_name_is_refused_and_left_empty(tmp_path, postgres_admin):
    with postgres.new_database(postgres_admin, "ENCODING LATIN1 LOCALE 'C' TEMPLATE template0") as url:
        assert "has the encoding LATIN1" in refusal(tmp_path, f"--db={url}")
        assert not postgres.administer(url, "SELECT 1 FROM pg_tables WHERE schemaname = 'public'")


@pytest.mark.slow
def test_a_postgres_user_needs_each_right_that_is_documented_and_no_other(tmp_path, postgres_url):
    with ServerProcess(tmp_path, db=postgres_url):
        pass
    role = urlsplit(postgres_url).path[1:]
    url = f"{postgres_url}&options=-crole%3D{role}"
    rights = ["SELECT ON ALL TABLES IN SCHEMA public", "DELETE ON live, seats, presence"]
    rights += ["INSERT ON rules, matches, live, entries, earlier_keys, reissues"]
    rights += ["INSERT ON events, ledger, entrants, seats, presence"]
    rights += ["UPDATE ON about, clock, matches, live, entries, events, seats"]
    postgres.administer(postgres_url, f"CREATE ROLE {role}; " + "".join(f"GRANT {one} TO {role};" for one in rights))
    try:
        with ServerProcess(tmp_path, db=url) as server, Guest(server.address) as guest:
            assert guest.play_on(guest.seated(guest.create("kuhn_poker")), random.Random(0)).result.winners
            event = Competition(guest, "round_robin", "ann", "bo")
            assert all(event.play_out([event.attend(name) for name in event.tokens]))
        for right, table in (("DELETE", "live"), ("INSERT", "ledger"), ("INSERT", "entries")):
            postgres.administer(postgres_url, f"REVOKE {right} ON {table} FROM {role}")
            assert f"permission denied for table {table}" in refusal(tmp_path, f"--db={url}")
    finally:
        postgres.administer(postgres_url, f"DROP OWNED BY {role}; DROP ROLE {role}")


@pytest.mark.slow
def test_what_grpc_itself_writes_is_json_too(tmp_path):
    chain, key = certificate(tmp_path)
    server = ServerProcess(tmp_path, f"--tls-cert={chain}", f"--tls-key={key}")
    with server, socket.create_connection(host_and_port(server.address, "")) as without_tls:
        without_tls.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        until(lambda: "Handshake failed" in server.log())
    assert any("Handshake failed" in line["text"] for line in logged(server, "library_warning"))


@pytest.mark.slow
def test_a_client_that_stops_answering_pings_loses_its_stream(tmp_path):
    watch = "from tests.service.guest import *; s = Guest(input()).play(input()); s.next(); print(flush=True); input()"
    with serve_after("referee.service.api.grpc_adapter.PING_MS = 1000", tmp_path, "--streams=1") as server:
        address = server.stdout.readline().split()[-1]
        with Guest(address) as guest, subprocess.Popen([sys.executable, "-c", watch], cwd=ROOT, **PIPES) as client:
            token = guest.create("kuhn_poker").seat_tokens[0]
            client.stdin.write(f"{address}\n{token}\n".encode())
            client.stdin.flush()
            client.stdout.readline()

            def has_room():
                with suppress(grpc.RpcError), guest.play(token) as stream:
                    return stream.next()

            try:
                assert not has_room()
                client.send_signal(signal.SIGSTOP)
                # Left to itself, gRPC waits a minute for the answer to a ping.
                deadline = time.monotonic() + 30
                assert until(lambda: has_room() or time.monotonic() > deadline) is not True
            finally:
                client.kill()
        server.communicate(timeout=60)


def test_settings_come_from_the_environment_and_a_flag_wins(tmp_path):
    settings = {"LISTEN": "127.0.0.1:0", "SEARCH": "on", "MATCHES": "7", "WORLDS": "7", "ORGANISER_KEY": KEY}
    environment = {name: text for name, text in os.environ.items() if not name.startswith("REFEREE_")}
    environment |= {f"REFEREE_{name}": text for name, text in settings.items()}
    command = [sys.executable, "-m", "referee", "serve", "--worlds", "9", "--stop-with-stdin"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, text=True, **PIPES) as process:
        with Guest(process.stdout.readline().removeprefix("listening on ").strip()) as guest:
            about = guest.call("GetServer")
            with fails("UNAUTHENTICATED"):
                guest.call("ListMatches")
        process.communicate(timeout=60)
    assert (about.search, about.limits["matches"], about.limits["worlds"], process.returncode) == (True, 7, 9, 0)
    assert {"referee.db", "referee.key"} <= {file.name for file in tmp_path.iterdir()}


@pytest.mark.slow
def test_an_embedded_server_ignores_the_users_settings_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("REFEREE_ORGANISER_KEY", KEY)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with embedded_server() as address, Guest(address) as guest:
        assert not guest.call("ListMatches").matches
    assert not list(tmp_path.iterdir())
