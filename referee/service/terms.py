"""The terms of a match: all that is settled when it is created."""

import re
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import orjson

from referee.replay import Commitment, Signer
from referee.replay.canonical import ZERO_HASH
from referee.replay.match import header_record
from referee.replay.records import chained
from referee.service import wire
from referee.service.failures import Invalid
from referee.text import printable
from referee.v1 import match_pb2

MATCH_ID = re.compile("[0-9a-f]{24}")
_TEXT_LENGTH = 200


@dataclass(frozen=True)
class TimeControl:
    """The time that the seats are allowed. 0 means no limit."""

    decision_ms: int = 0
    bank_ms: int = 0
    increment_ms: int = 0
    seating_ms: int = 0
    default_move: bool = False

    @property
    def has_clocks(self) -> bool:
        return bool(self.decision_ms or self.bank_ms or self.seating_ms)

    def message(self) -> match_pb2.TimeControl:
        control = asdict(self)
        default_move = control.pop("default_move")
        on_timeout = match_pb2.ON_TIMEOUT_DEFAULT_MOVE if default_move else match_pb2.ON_TIMEOUT_FORFEIT
        return match_pb2.TimeControl(**control, on_timeout=on_timeout)


@dataclass(frozen=True)
class Terms:
    id: str
    label: str
    game: str
    rules_hash: str
    options: dict[str, Any]
    players: list[str]
    control: TimeControl
    max_illegal_moves: int
    search: bool
    created_at: str
    seed: int | None
    # The secret is derived from this and the server key, so a copy of the database does not foretell the dice.
    nonce: str
    # A hash of the request, which tells a retry from another use of the same request id.
    request: str
    # The public half of the server key that it was made with. Empty stands for the database's first key.
    key: str = ""
    # The id of its event, if it has one. A practice match is not in that event's ledger.
    event: str = ""
    practice: bool = False
    # The built-in bot that the server plays in each seat, or an empty name. Or none at all.
    bots: list[str] = field(default_factory=list)
    rematches: bool = False

    @property
    def seats(self) -> int:
        return len(self.players)

    def has_bot(self, seat: int) -> bool:
        return bool(self.bots and self.bots[seat])

    def secret(self, signer: Signer) -> bytes:
        return signer.derive(f"secret:{self.id}:{self.nonce}")

    def commitment(self, signer: Signer) -> Commitment:
        return signer.commit(self.id, self.rules_hash, self.secret(signer), self.seed)

    def header(self, signer: Signer) -> str:
        """The first line of its log."""
        settings = {
            "label": self.label,
            # A seat that is never taken has no `join` to name it.
            "players": self.players,
            "time_control": asdict(self.control),
            "max_illegal_moves": self.max_illegal_moves,
            "search": self.search,
        }
        record = header_record(self.game, self.seats, self.options, self.commitment(signer), settings)
        return chained(ZERO_HASH, record | {"time": self.created_at})[1].decode()

    def message(self, phase: int, result: dict[str, Any] | None) -> match_pb2.Match:
        """What anyone may know of them."""
        return match_pb2.Match(
            id=self.id,
            label=self.label,
            game=self.game,
            rules_hash=self.rules_hash,
            options={name: wire.option_text(value) for name, value in self.options.items()},
            seats=self.seats,
            players=self.players,
            time_control=self.control.message(),
            max_illegal_moves=self.max_illegal_moves,
            fixed_seed=self.seed is not None,
            search=self.search,
            phase=match_pb2.Phase.ValueType(phase),
            result=None if result is None else wire.result(result),
            created_at=self.created_at,
            bots=self.bots if any(self.bots) else (),
            rematches=self.rematches,
        )

    def to_json(self) -> str:
        return orjson.dumps(self).decode()

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = orjson.loads(text)
        return cls(**stored | {"control": TimeControl(**stored["control"])})


def check_text(name: str, text: str) -> None:
    if len(text) > _TEXT_LENGTH:
        raise Invalid(f"`{name}` has at most {_TEXT_LENGTH} characters.")
    if printable(text) != text:
        raise Invalid(f"`{name}` must be one line without control characters.")


def checked_control(asked: match_pb2.TimeControl) -> TimeControl:
    if asked.increment_ms and not asked.bank_ms:
        raise Invalid("`increment_ms` is added to a bank, so it needs `bank_ms`.")
    if asked.on_timeout not in match_pb2.OnTimeout.values():
        raise Invalid(f"`on_timeout` has no value {asked.on_timeout}.")
    default_move = asked.on_timeout == match_pb2.ON_TIMEOUT_DEFAULT_MOVE
    return TimeControl(asked.decision_ms, asked.bank_ms, asked.increment_ms, asked.seating_ms, default_move)
