"""Setting matches up, ending them, and fetching their logs."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import grpc

from referee.v1 import game_pb2, match_pb2
from referee.v1 import referee_pb2 as pb
from referee.v1.referee_pb2_grpc import RefereeServiceStub
from referee_client import wire
from referee_client.connection import Connection
from referee_client.errors import BadRules
from referee_client.table import Result

_LOG_SECONDS = 300


@dataclass(frozen=True)
class NewMatch:
    """Give each player only its own token."""

    id: str
    seat_tokens: tuple[str, ...] = field(repr=False)
    spectator_token: str = field(repr=False)
    organiser_token: str = field(repr=False)


def upload_rules(connection: Connection, files: Mapping[str, str | bytes], bundled: Sequence[str] = ()) -> str:
    """Send rule files by name and content, and get the `rules_hash` for `create_match`."""
    sent = [
        game_pb2.RuleFile(name=name, content=content.encode() if isinstance(content, str) else content)
        for name, content in files.items()
    ]
    reply = connection.call(lambda stub: stub.UploadRules, pb.UploadRulesRequest(files=sent, bundled=bundled))
    if not reply.rules_hash:
        raise BadRules(list(reply.diagnostics))
    return reply.rules_hash


def create_match(
    connection: Connection,
    *bundled: str,
    rules_hash: str = "",
    options: Mapping[str, int | bool | str] | None = None,
    seed: int | None = None,
    players: Sequence[str] = (),
    time_control: match_pb2.TimeControl | None = None,
    max_illegal_moves: int = 0,
    forbid_search: bool = False,
    label: str = "",
    request_id: str | None = None,
) -> NewMatch:
    """Create a match of bundled rules, `create_match(connection, "kn_beta46", "house/two_dice")`, or uploaded ones."""
    typed = {
        name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in (options or {}).items()
    }
    request = pb.CreateMatchRequest(
        request_id=request_id or str(uuid.uuid4()),
        rules=game_pb2.Rules(bundled=bundled, hash=rules_hash, options=typed),
        seed=seed,
        time_control=time_control,
        players=players,
        label=label,
        max_illegal_moves=max_illegal_moves,
        forbid_search=forbid_search,
    )
    reply = connection.call(lambda stub: stub.CreateMatch, request)
    return NewMatch(reply.match.id, tuple(reply.seat_tokens), reply.spectator_token, reply.organiser_token)


def end_match(
    connection: Connection, organiser_token: str, *, forfeit_seat: int | None = None, note: str = ""
) -> Result:
    """Make a seat forfeit, or with none, abort the match. A match that is over already keeps its result."""
    request = pb.EndMatchRequest(token=organiser_token, forfeit_seat=forfeit_seat, note=note)
    return wire.result(connection.call(lambda stub: stub.EndMatch, request).result)


def fetch_log(connection: Connection, token: str) -> bytes:
    """The log of a finished match, for any of its tokens."""

    def fetch(channel: grpc.Channel) -> bytes:
        pieces = RefereeServiceStub(channel).GetLog(pb.GetLogRequest(token=token), timeout=_LOG_SECONDS)
        return "".join(piece.text for piece in pieces).encode()

    return connection.attempt(fetch)
