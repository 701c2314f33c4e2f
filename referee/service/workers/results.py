"""What a worker reports of a match. It is plain data, and the server knows no more of a game than this.

Every move makes several of these, so they are msgspec's structs, which are much quicker to make than named tuples.
"""

import pickle
from collections.abc import Sequence
from typing import Any

from msgspec import Struct, msgpack

from referee.errors import IllegalMove
from referee.game import Viewer


class MatchStatus(Struct, frozen=True, array_like=True):
    """Where a match stands. Every viewer may know this."""

    phase: int
    waiting: tuple[int, ...]
    decisions_closed: tuple[int, ...]
    result: dict[str, Any] | None
    # Whether a forfeit would run the rules.
    hears_drop_outs: bool = False


class Subscription(Struct, frozen=True, array_like=True):
    """Who reads a stream, in which way, and how far it has come."""

    viewer: Viewer
    cursor: int
    differences: bool = False
    only_when_asked: bool = False
    views_when_asked: bool = False
    without_labels: bool = False
    # Its feed's number, if it has one.
    stream: int = 0
    # The last decision and phase that it was sent. A phase of 0 asks for a snapshot.
    decision: int = 0
    phase: int = 0


class Delivery(Struct, frozen=True, array_like=True):
    """Serialised updates for one stream: one, unless there are too many events for that."""

    # As it is once these have been sent.
    subscription: Subscription
    updates: list[bytes]
    # The body of a receipt, which only the server can sign.
    receipt: str | None


class ActionResult(Struct, frozen=True, array_like=True):
    """What came of an action: the log lines to store, and what to send once they are stored."""

    lines: list[str]
    status: MatchStatus
    deliveries: list[Delivery]
    refusal: IllegalMove | None
    # Once the match is over, the body of each seat's last receipt.
    receipts: Sequence[str]


_encode, _decode = msgpack.Encoder().encode, msgpack.Decoder(ActionResult).decode


def packed_reply(result: object, error: Exception | None = None) -> bytes:
    """An accepted move's reply is MessagePack, which takes a fraction of pickle's time. Any other is a pickle."""
    if type(result) is ActionResult and result.refusal is None:
        return _encode(result)
    return pickle.dumps((result, error), pickle.HIGHEST_PROTOCOL)


def unpacked_reply(data: bytearray) -> tuple[Any, Exception | None]:
    return pickle.loads(data) if data.startswith(pickle.PROTO) else (_decode(data), None)
