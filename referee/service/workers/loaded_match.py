"""One match as its viewers see it: the match itself, what each has been told, and the updates made from that."""

from collections.abc import Sequence
from time import monotonic
from typing import Any, NamedTuple

from referee.errors import IllegalMove
from referee.game import Viewer, untimed
from referee.game.live_views import LiveViews
from referee.replay import Match, Step
from referee.service import wire
from referee.service.failures import Invalid
from referee.v1.match_pb2 import PHASE_FINISHED, PHASE_PLAYING, PHASE_REVEALING, PHASE_SEATING, Update

_PHASES = {"joining": PHASE_SEATING, "revealing": PHASE_REVEALING, "playing": PHASE_PLAYING, "over": PHASE_FINISHED}
_EVENT_BYTES = 2**20
# A match is rebuilt in jobs of about this length, so that other matches get a turn in between.
_FOLLOWING_SECONDS = 0.05


class MatchStatus(NamedTuple):
    """All that the service needs to know of a match. It is public."""

    phase: int
    waiting: tuple[int, ...]
    moves_made: tuple[int, ...]
    result: dict[str, Any] | None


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

    subscription: Subscription
    updates: list[bytes]
    # The body of a receipt, which only the server can sign.
    receipt: str | None


class ActionResult(NamedTuple):
    lines: list[str]
    status: MatchStatus
    news: list[Delivery]
    refusal: IllegalMove | None
    # Once the match is over, the body of each seat's last receipt.
    receipts: Sequence[str] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        # One comes from a worker for every move, and plain tuples pickle ten times as fast as named ones.
        news = [(tuple(one.subscription), one.updates, one.receipt) for one in self.news]
        return _unpickled, (self.lines, tuple(self.status), news, self.refusal, self.receipts)


def _unpickled(lines: list[str], status: Any, news: Any, *others: Any) -> ActionResult:
    return ActionResult(
        lines,
        MatchStatus(*status),
        [Delivery(Subscription(*subscription), *rest) for subscription, *rest in news],
        *others,
    )


class LoadedMatch:
    def __init__(self, match: Match) -> None:
        self.match = match
        self._told: dict[Viewer, list[bytes]] = {viewer: [] for viewer in match.viewers}
        # The last view that each stream was sent, for differences. Without it the stream is sent a whole view.
        self._sent: dict[int, wire.Data] = {}
        self._views: LiveViews | None = None

    def status(self) -> MatchStatus:
        match = self.match
        return MatchStatus(_PHASES[match.phase], match.waiting, tuple(match.moves_made), match.result)

    def follow(self, entries: Sequence[str]) -> tuple[int, MatchStatus]:
        """Do what the lines of stored entries say, and give how many entries there was time for: one at least."""
        done, enough = 0, monotonic() + _FOLLOWING_SECONDS
        with untimed():
            for text in entries:
                for line in filter(None, text.split("\n")):
                    self._take(self.match.follow(line))
                done += 1
                if monotonic() > enough:
                    break
        return done, self.status()

    def act(
        self, action: str, arguments: Sequence[Any], time: str, subscriptions: Sequence[Subscription]
    ) -> ActionResult:
        """Call one of the match's own steps that are not a move, such as `join` or `abort`."""
        try:
            step = getattr(self.match, action)(*arguments, time=time)
        except IllegalMove as error:
            return ActionResult([], self.status(), [], error)
        return self._outcome(self._take(step), subscriptions)

    def time_out(self, seat: int, time: str, subscriptions: Sequence[Subscription]) -> ActionResult:
        """Make the seat's default move. If the rules have none, it forfeits."""
        return self._outcome(self._take(self.match.timeout(seat, time)), subscriptions)

    def submit(
        self, seat: int, move: tuple[Any, Any], if_illegal: str, time: str, subscriptions: Sequence[Subscription]
    ) -> ActionResult:
        """`move` is from `wire.plain_move`. `if_illegal` is `ignore`, `log` or `forfeit`."""
        which, rest = move
        try:
            if which is None:
                raise IllegalMove("unknown_move", "A move is an index with picks, or a name with arguments.")
            submit = self.match.submit_index if isinstance(which, int) else self.match.submit
            return self._outcome(self._take(submit(seat, which, rest, time)), subscriptions)
        except IllegalMove as error:
            lines = []
            if if_illegal != "ignore":
                attempt = "no move" if which is None else f"{which} {rest or ''}".strip()
                lines += self._take(self.match.refuse(seat, error, attempt, time))
            if if_illegal == "forfeit":
                lines += self._take(self.match.forfeit(seat, "forfeit", time))
            return self._outcome(lines, subscriptions)._replace(refusal=error.with_traceback(None))

    def snapshot(self, subscription: Subscription) -> Delivery:
        told = len(self._told[subscription.viewer])
        if subscription.cursor > told:
            raise Invalid(f"The cursor is {subscription.cursor}, and you have been told only {told} events.")
        return self._news(subscription, self.status(), {})

    def news(self, subscriptions: Sequence[Subscription]) -> list[Delivery]:
        """Updates for those of the match's streams that have anything new."""
        return self._outcome([], subscriptions).news

    def receipts(self) -> list[str]:
        return [self.match.receipt(seat) for seat in range(self.match.game.seats)]

    def _take(self, step: Step) -> list[str]:
        for viewer, facts in step.told.items():
            self._told[viewer] += map(wire.event, facts)
        return step.lines

    def _outcome(self, lines: list[str], subscriptions: Sequence[Subscription]) -> ActionResult:
        status = self.status()
        views: dict[Viewer, wire.Data] = {}
        news = [
            self._news(subscription, status, views)
            for subscription in subscriptions
            if self._is_behind(subscription, status)
        ]
        if len(self._sent) > len(subscriptions):
            self._sent = {
                subscription.stream: self._sent[subscription.stream]
                for subscription in subscriptions
                if subscription.stream in self._sent
            }
        if status.result is None:
            return ActionResult(lines, status, news, None)
        return ActionResult(lines, status, news, None, self.receipts())

    def _is_behind(self, subscription: Subscription, status: MatchStatus) -> bool:
        # This must rest on nothing but what the viewer may know: that an update comes at all is information.
        if subscription.phase != status.phase or _open_decision(subscription.viewer, status) > subscription.decision:
            return True
        return not subscription.only_when_asked and subscription.cursor < len(self._told[subscription.viewer])

    def _news(self, subscription: Subscription, status: MatchStatus, views: dict[Viewer, wire.Data]) -> Delivery:
        viewer, state = subscription.viewer, self.match.state
        cursor = len(self._told[viewer])
        fields: wire.Data = {"cursor": cursor, "phase": status.phase, "seat": viewer}
        asked = _open_decision(viewer, status)
        updates = self._events(subscription, status)
        if state is not None:
            if viewer not in views:
                self._views = self._views or LiveViews(state)
                views[viewer] = self._views.data(viewer)
            updates[-1] += wire.field(
                Update.VIEW_FIELD_NUMBER, wire.view(views[viewer], self._sent.get(subscription.stream))
            )
            if subscription.differences:
                self._sent[subscription.stream] = views[viewer]
            if viewer is not None and asked > subscription.decision:
                decision = wire.decision(state.decision(viewer) or {}, asked)
                updates[-1] += wire.field(Update.DECISION_FIELD_NUMBER, decision)
        if status.phase == PHASE_SEATING:
            fields["empty_seats"] = status.waiting
        elif status.phase != subscription.phase:
            fields["entropy_hashes"] = [bytes.fromhex(digest or "") for digest in self.match.entropy_hashes]
            fields["reveal_due"] = status.phase == PHASE_REVEALING and viewer in status.waiting
        receipt = None
        if status.result is not None:
            fields["result"] = wire.result(status.result)
            receipt = None if viewer is None else self.match.receipt(viewer)
        updates[-1] += Update(**fields).SerializeToString()
        moved = Subscription(*subscription[:4], cursor, max(asked, subscription.decision), status.phase)
        return Delivery(moved, updates, receipt)

    def _events(self, subscription: Subscription, status: MatchStatus) -> list[bytes]:
        events = self._told[subscription.viewer][subscription.cursor :]
        if sum(map(len, events)) <= _EVENT_BYTES:
            return [b"".join(events)]
        updates, piece = [], bytearray()
        for cursor, event in enumerate(events, subscription.cursor):
            if piece and len(piece) + len(event) > _EVENT_BYTES:
                frame: wire.Data = {"cursor": cursor, "phase": status.phase, "seat": subscription.viewer}
                updates.append(bytes(piece) + wire.encoded(Update(**frame)))
                piece.clear()
            piece += event
        return [*updates, bytes(piece)]


def _open_decision(viewer: Viewer, status: MatchStatus) -> int:
    if viewer is None or status.phase != PHASE_PLAYING or viewer not in status.waiting:
        return 0
    return status.moves_made[viewer] + 1
