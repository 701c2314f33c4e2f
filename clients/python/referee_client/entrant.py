"""Taking part in an event: signing up, entering, and practising."""

import os
import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from referee.v1 import event_pb2 as pb
from referee.v1.event_pb2_grpc import EventServiceStub
from referee_client.attendance import Attendance, Report, Sitting
from referee_client.connection import CALL_SECONDS, Connection, setting
from referee_client.errors import BadSettings, ClientError
from referee_client.kept import Kept
from referee_client.moves import Move
from referee_client.seat import Seat, Turn
from referee_client.table import Result

Folder = str | os.PathLike[str]

MATCHES_AT_ONCE = 4
MOST_AT_ONCE = 1000
_BUILT_IN = ("random", "greedy", "mcts")


def enter(
    decide: Callable[[Turn], Move],
    token: str | None = None,
    connection: Connection | None = None,
    *,
    kept: Folder | None = None,
    matches_at_once: int | None = None,
    accept_practice: bool = False,
    retries: int = 0,
    server_key: str | None = None,
    on_report: Callable[[Report], object] | None = None,
) -> None:
    """Play every match that an event gives this entrant, and return when the event has finished.

    Each match calls `decide` from a thread of its own. Heads and receipts go to a file in the folder `kept`.
    """
    server_key = server_key or key_setting()
    at_once = at_once_setting() if matches_at_once is None else matches_at_once
    if not 1 <= at_once <= MOST_AT_ONCE:
        raise BadSettings(f"matches_at_once must be from 1 to {MOST_AT_ONCE}")

    def play(sitting: Sitting) -> Result:
        def decide_unless_stopped(turn: Turn) -> Move:
            if attendance.stopped:
                raise ClientError("the entrant has left the match")
            return decide(turn)

        with Seat(sitting.assignment.seat_token, way, server_key=server_key, on_receipt=sitting.keep_receipt) as seat:
            return seat.play(decide_unless_stopped, retries=retries)

    token = token or _token_setting()
    with _connected(connection) as way:
        wishes = kept_folder(kept), at_once, accept_practice, server_key, on_report
        attendance = Attendance(token, way, play, *wishes, persistent=connection is None)
        attendance.run()


def sign_up(invitation: str, name: str, connection: Connection | None = None, *, kept: Folder | None = None) -> str:
    """Trade an invitation for the entrant's token, which lasts for the whole event. Save it: it is given only once."""
    with _connected(connection) as way:
        # The file is opened first, so that a folder that cannot be written does not cost the invitation.
        event = call_event(way, "GetEvent", pb.GetEventRequest(token=invitation)).event
        file = Kept(kept_folder(kept), event.id, key_setting())
        reply = call_event(way, "SignUp", pb.SignUpRequest(token=invitation, name=name, request_id=str(uuid.uuid4())))
    file.add_head(reply.head.json, type="join", name=reply.name)
    return str(reply.token)


def practice_seat(
    *opponents: str, token: str | None = None, connection: Connection | None = None, seat: int | None = None
) -> str:
    """Ask for an unrated match, and give the seat's token for `play`. An opponent is a built-in bot or an entrant."""
    request = pb.PractiseRequest(
        token=token or _token_setting(), request_id=str(uuid.uuid4()), opponents=_named(opponents), seat=seat
    )
    with _connected(connection) as way:
        return str(call_event(way, "Practise", request).assignment.seat_token)


def kept_folder(given: Folder | None) -> Folder:
    return given or os.environ.get("REFEREE_KEPT") or "kept"


def key_setting() -> str | None:
    text = os.environ.get("REFEREE_SERVER_KEY", "").strip()
    if text and not all(re.fullmatch("[0-9a-fA-F]{64}", key.strip()) for key in text.split(",")):
        raise BadSettings("REFEREE_SERVER_KEY must be a key of 64 hexadecimal digits, or several with commas")
    return text or None


def at_once_setting() -> int:
    text = os.environ.get("REFEREE_MATCHES_AT_ONCE", "").strip() or str(MATCHES_AT_ONCE)
    if not (text.isdecimal() and len(text) < 9 and 1 <= int(text) <= MOST_AT_ONCE):
        raise BadSettings(f"REFEREE_MATCHES_AT_ONCE must be from 1 to {MOST_AT_ONCE}, not {text!r:.50}")
    return int(text)


def _token_setting() -> str:
    return setting("REFEREE_TOKEN", "Set it to the token that `referee signup` printed.")


def _named(opponents: Sequence[str]) -> list[pb.Opponent]:
    return [pb.Opponent(bot=name) if name in _BUILT_IN else pb.Opponent(entrant=name) for name in opponents]


def call_event(connection: Connection, method: str, request: object) -> Any:
    return connection.attempt(lambda channel: getattr(EventServiceStub(channel), method)(request, timeout=CALL_SECONDS))


@contextmanager
def _connected(given: Connection | None) -> Iterator[Connection]:
    if given is not None:
        yield given
        return
    with Connection.from_environment() as connection:
        try:
            yield connection
        finally:
            # A match's thread that is still waiting must give up, and not open the connection again.
            connection.patience = 0
