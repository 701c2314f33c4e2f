"""The stored databases under tests/samples/db/. After adding a schema version: python -m tests.service.samples"""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from google.protobuf import json_format

from referee.service.embedded import ServerProcess
from referee.service.storage import schema
from referee.v1.referee_pb2 import CreateMatchResponse
from tests.service.competition import Competition
from tests.service.guest import ADD, LEAP, Guest

FOLDER = Path(__file__).parents[1] / "samples" / "db"


def write_key(file):
    """A key that anybody can make, for tests only."""
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    file.touch(mode=0o600)
    file.write_bytes(Ed25519PrivateKey.from_private_bytes(bytes(32)).private_bytes(*form))


def matches(version):
    """A finished match and one that is a move short of its end, with the tokens that were given out then."""
    stored = json.loads((FOLDER / f"schema_{version}.json").read_text("utf-8"))
    return [json_format.ParseDict(match, CreateMatchResponse()) for match in stored]


def event(version):
    """A round robin of ann and bo with one match over and one running: its id, their tokens, and a revoked one."""
    return json.loads((FOLDER / f"schema_{version}.event.json").read_text("utf-8"))


def _half_played(guest):
    event = Competition(guest, "round_robin", "ann", "bo", time_control={"bank_ms": 10**9, "seating_ms": 10**9})
    revoked, event.tokens["bo"] = event.tokens["bo"], event.call("ReissueEntrantToken", name="bo").token
    ann, _ = event.attend("ann"), event.attend("bo")
    event.call("StartEvent")
    guest.call("Resign", token=ann.next("assignment").seat_token)
    ann.next("assignment")
    return {"id": event.id, "tokens": event.tokens, "revoked": revoked}


def main():
    with tempfile.TemporaryDirectory() as folder:
        write_key(Path(folder, "referee.key"))
        with ServerProcess(Path(folder)) as server, Guest(server.address) as guest:
            made = [guest.seated(guest.counter(goal, time_control={"bank_ms": 10**9})) for goal in (1, 2)]
            for match in made:
                guest.submit(match.seat_tokens[0], 1, LEAP)
                guest.submit(match.seat_tokens[0], 1, ADD)
            half_played = _half_played(guest)
        with closing(sqlite3.connect(server.db)) as database:
            dump = "\n".join(database.iterdump())
    with (FOLDER / f"schema_{schema.VERSION}.sql").open("x", encoding="utf-8") as file:
        print(dump, file=file)
    with (FOLDER / f"schema_{schema.VERSION}.json").open("x", encoding="utf-8") as file:
        print(json.dumps([json_format.MessageToDict(match) for match in made], indent=2), file=file)
    with (FOLDER / f"schema_{schema.VERSION}.event.json").open("x", encoding="utf-8") as file:
        print(json.dumps(half_played, indent=2), file=file)


if __name__ == "__main__":
    main()
