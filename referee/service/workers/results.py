"""What a worker reports of a match. It is plain data, and the server knows no more of a game than this."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from referee.errors import IllegalMove
from referee.game import Viewer


class MatchStatus(NamedTuple):
    """Where a match stands. Every viewer may know this."""

    phase: int
    waiting: tuple[int, ...]
    decisions_closed: tuple[int, ...]
    result: dict[str, Any] | None
    # Whether a forfeit would run the rules.
    hears_drop_outs: bool = False


class Subscription(NamedTuple):
    """Who reads a stream, in which way, and how far it has come."""

    stream: int
    viewer: Viewer
    differences: bool
    only_when_asked: bool
    cursor: int
    # The last decision and phase that it was sent. A phase of 0 asks for a snapshot.
    decision: int = 0
    phase: int = 0


class Delivery(NamedTuple):
    """Serialised updates for one stream: one, unless there are too many events for that."""

    # As it is once these have been sent.
    subscription: Subscription
    updates: list[bytes]
    # The body of a receipt, which only the server can sign.
    receipt: str | None


class ActionResult(NamedTuple):
    """What came of an action: the log lines to store, and what to send once they are stored."""

    lines: list[str]
    status: MatchStatus
    deliveries: list[Delivery]
    refusal: IllegalMove | None
    # Once the match is over, the body of each seat's last receipt.
    receipts: Sequence[str]

    def __reduce__(self) -> tuple[Any, ...]:
        # One comes from a worker for every move, and plain tuples pickle ten times as fast as named ones.
        deliveries = [(tuple(one.subscription), one.updates, one.receipt) for one in self.deliveries]
        return _unpickled, (self.lines, tuple(self.status), deliveries, self.refusal, self.receipts)


def _unpickled(lines: list[str], status: Any, deliveries: Any, *others: Any) -> ActionResult:
    named = [Delivery(Subscription(*subscription), *rest) for subscription, *rest in deliveries]
    return ActionResult(lines, MatchStatus(*status), named, *others)
