"""Starting `referee serve`: what it insists on, and how it says so."""

import datetime
import os
import subprocess
import sys

import grpc
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from referee.errors import RefereeError, UsageError
from referee.service.embedded import ServerProcess, embedded_server
from referee.service.listening import check_exposure
from referee.service.settings import Settings
from tests.service.guest import CHANNEL_OPTIONS, Guest, fails

KEY = "a-long-organiser-key"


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


@pytest.mark.parametrize(
    ("flags", "saying"),
    [
        (["--listen", "50051"], "HOST:PORT"),
        (["--listen", "{address}"], "Address already in use"),
        (["--db", "{db}"], "another server is using it"),
        (["--db", "{folder}/notes.txt"], "not a database"),
        (["--db", "{folder}/missing/referee.db"], "No such file"),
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


def test_settings_come_from_the_environment_and_a_flag_wins(tmp_path):
    settings = {"LISTEN": "127.0.0.1:0", "SEARCH": "on", "MATCHES": "7", "WORLDS": "7", "ORGANISER_KEY": KEY}
    environment = {name: text for name, text in os.environ.items() if not name.startswith("REFEREE_")}
    environment |= {f"REFEREE_{name}": text for name, text in settings.items()}
    command = [sys.executable, "-m", "referee", "serve", "--worlds", "9", "--stop-with-stdin"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=tmp_path, env=environment, text=True, **pipes) as process:
        with Guest(process.stdout.readline().removeprefix("listening on ").strip()) as guest:
            about = guest.call("GetServer")
            with fails("UNAUTHENTICATED"):
                guest.call("ListMatches")
        process.communicate(timeout=60)
    assert (about.search, about.limits["matches"], about.limits["worlds"], process.returncode) == (True, 7, 9, 0)
    assert {"referee.db", "referee.key"} <= {file.name for file in tmp_path.iterdir()}


def test_an_embedded_server_ignores_the_users_settings_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("REFEREE_ORGANISER_KEY", KEY)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with embedded_server() as address, Guest(address) as guest:
        assert not guest.call("ListMatches").matches
    assert not list(tmp_path.iterdir())
