"""One match as its viewers see it: the match itself, what each has been told, and the updates made from that."""

from collections.abc import Sequence
from time import monotonic
from typing import Any, NamedTuple

from referee.errors import IllegalMove
from referee.game import untimed
from referee.game.live_views import LiveViews
from referee.replay import Match, Step
from referee.service import wire
from referee.service.statuses import Invalid
from referee.v1.match_pb2 import PHASE_FINISHED, PHASE_PLAYING, PHASE_REVEALING, PHASE_SEATING, Update

Viewer = int | None

_PHASES = {"joining": PHASE_SEATING, "revealing": PHASE_REVEALING, "playing": PHASE_PLAYING, "over": PHASE_FINISHED}
_EVENT_BYTES = 2**20
# A match is rebuilt in jobs of about this length, so that other matches get a turn in between.
_FOLLOWING_SECONDS = 0.05


class Standing(NamedTuple):
    """All that the service needs to know of a match. It is public."""

    phase: int
    waiting: tuple[int, ...]
    moves_made: tuple[int, ...]
    result: dict[str, Any] | None


class Place(NamedTuple):
    """Who reads a stream, in which way, and how far it has come."""

    stream: int
    viewer: Viewer
    differences: bool
    only_when_asked: bool
    cursor: int
    # The last decision and phase that it was sent. A phase of 0 asks for a snapshot.
    decision: int = 0
    phase: int = 0


class News(NamedTuple):
    """Serialised updates for one stream: one, unless there are too many events for that."""

    place: Place
    updates: list[bytes]
    # The body of a receipt, which only the server can sign.
    receipt: str | None


class Outcome(NamedTuple):
    lines: list[str]
    standing: Standing
    news: list[News]
    refusal: IllegalMove | None
    # Once the match is over, the body of each seat's last receipt.
    receipts: Sequence[str] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        # One comes from a worker for every move, and plain tuples pickle ten times as fast as named ones.
        news = [(tuple(one.place), one.updates, one.receipt) for one in self.news]
        return _unpickled, (self.lines, tuple(self.standing), news, self.refusal, self.receipts)


def _unpickled(lines: list[str], standing: Any, news: Any, *others: Any) -> Outcome:
    return Outcome(lines, Standing(*standing), [News(Place(*place), *rest) for place, *rest in news], *others)


class Table:
    def __init__(self, match: Match) -> None:
        self.match = match
        self._told: dict[Viewer, list[bytes]] = {viewer: [] for viewer in match.viewers}
        # The last view that each stream was sent, for differences. Without it the stream is sent a whole view.
        self._sent: dict[int, wire.Data] = {}
        self._views: LiveViews | None = None

    def standing(self) -> Standing:
        match = self.match
        return Standing(_PHASES[match.phase], match.waiting, tuple(match.moves_made), match.result)

    def follow(self, entries: Sequence[str]) -> tuple[int, Standing]:
        """Do what the lines of stored entries say, and give how many entries there was time for: one at least."""
        done, enough = 0, monotonic() + _FOLLOWING_SECONDS
        with untimed():
            for text in entries:
                for line in filter(None, text.split("\n")):
                    self._take(self.match.follow(line))
                done += 1
                if monotonic() > enough:
                    break
        return done, self.standing()

    def act(self, action: str, arguments: Sequence[Any], time: str, places: Sequence[Place]) -> Outcome:
        """Call one of the match's own steps that are not a move, such as `join` or `abort`."""
        try:
            step = getattr(self.match, action)(*arguments, time=time)
        except IllegalMove as error:
            return Outcome([], self.standing(), [], error)
        return self._outcome(self._take(step), places)

    def time_out(self, seat: int, time: str, places: Sequence[Place]) -> Outcome:
        """Make the seat's default move. If the rules have none, it forfeits."""
        return self._outcome(self._take(self.match.timeout(seat, time)), places)

    def submit(self, seat: int, move: tuple[Any, Any], if_illegal: str, time: str, places: Sequence[Place]) -> Outcome:
        """`move` is from `wire.plain_move`. `if_illegal` is `ignore`, `log` or `forfeit`."""
        which, rest = move
        try:
            if which is None:
                raise IllegalMove("unknown_move", "A move is an index with picks, or a name with arguments.")
            submit = self.match.submit_index if isinstance(which, int) else self.match.submit
            return self._outcome(self._take(submit(seat, which, rest, time)), places)
        except IllegalMove as error:
            lines = []
            if if_illegal != "ignore":
                attempt = "no move" if which is None else f"{which} {rest or ''}".strip()
                lines += self._take(self.match.refuse(seat, error, attempt, time))
            if if_illegal == "forfeit":
                lines += self._take(self.match.forfeit(seat, "forfeit", time))
            return self._outcome(lines, places)._replace(refusal=error.with_traceback(None))

    def snapshot(self, place: Place) -> News:
        told = len(self._told[place.viewer])
        if place.cursor > told:
            raise Invalid(f"The cursor is {place.cursor}, and you have been told only {told} events.")
        return self._news(place, self.standing(), {})

    def news(self, places: Sequence[Place]) -> list[News]:
        """Updates for those of the match's streams that have anything new."""
        return self._outcome([], places).news

    def receipts(self) -> list[str]:
        return [self.match.receipt(seat) for seat in range(self.match.game.seats)]

    def _take(self, step: Step) -> list[str]:
        for viewer, facts in step.told.items():
            self._told[viewer] += map(wire.event, facts)
        return step.lines

    def _outcome(self, lines: list[str], places: Sequence[Place]) -> Outcome:
        standing = self.standing()
        views: dict[Viewer, wire.Data] = {}
        news = [self._news(place, standing, views) for place in places if self._is_behind(place, standing)]
        if len(self._sent) > len(places):
            self._sent = {place.stream: self._sent[place.stream] for place in places if place.stream in self._sent}
        if standing.result is None:
            return Outcome(lines, standing, news, None)
        return Outcome(lines, standing, news, None, self.receipts())

    def _is_behind(self, place: Place, standing: Standing) -> bool:
        # This must rest on nothing but what the viewer may know: that an update comes at all is information.
        if place.phase != standing.phase or _open_decision(place.viewer, standing) > place.decision:
            return True
        return not place.only_when_asked and place.cursor < len(self._told[place.viewer])

    def _news(self, place: Place, standing: Standing, views: dict[Viewer, wire.Data]) -> News:
        viewer, state = place.viewer, self.match.state
        cursor = len(self._told[viewer])
        fields: wire.Data = {"cursor": cursor, "phase": standing.phase, "seat": viewer}
        asked = _open_decision(viewer, standing)
        updates = self._events(place, standing)
        if state is not None:
            if viewer not in views:
                self._views = self._views or LiveViews(state)
                views[viewer] = self._views.data(viewer)
            updates[-1] += wire.field(Update.VIEW_FIELD_NUMBER, wire.view(views[viewer], self._sent.get(place.stream)))
            if place.differences:
                self._sent[place.stream] = views[viewer]
            if viewer is not None and asked > place.decision:
                decision = wire.decision(state.decision(viewer) or {}, asked)
                updates[-1] += wire.field(Update.DECISION_FIELD_NUMBER, decision)
        if standing.phase == PHASE_SEATING:
            fields["empty_seats"] = standing.waiting
        elif standing.phase != place.phase:
            fields["entropy_hashes"] = [bytes.fromhex(digest or "") for digest in self.match.entropy_hashes]
            fields["reveal_due"] = standing.phase == PHASE_REVEALING and viewer in standing.waiting
        receipt = None
        if standing.result is not None:
            fields["result"] = wire.result(standing.result)
            receipt = None if viewer is None else self.match.receipt(viewer)
        updates[-1] += Update(**fields).SerializeToString()
        moved = Place(*place[:4], cursor, max(asked, place.decision), standing.phase)
        return News(moved, updates, receipt)

    def _events(self, place: Place, standing: Standing) -> list[bytes]:
        events = self._told[place.viewer][place.cursor :]
        if sum(map(len, events)) <= _EVENT_BYTES:
            return [b"".join(events)]
        updates, piece = [], bytearray()
        for cursor, event in enumerate(events, place.cursor):
            if piece and len(piece) + len(event) > _EVENT_BYTES:
                frame: wire.Data = {"cursor": cursor, "phase": standing.phase, "seat": place.viewer}
                updates.append(bytes(piece) + wire.encoded(Update(**frame)))
                piece.clear()
            piece += event
        return [*updates, bytes(piece)]


def _open_decision(viewer: Viewer, standing: Standing) -> int:
    if viewer is None or standing.phase != PHASE_PLAYING or viewer not in standing.waiting:
        return 0
    return standing.moves_made[viewer] + 1
