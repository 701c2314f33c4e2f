"""A match inside a worker: the `Match` itself, the events that each viewer was told, and the updates for streams."""

from collections.abc import Sequence
from time import monotonic

from msgspec.structs import replace

from referee.data import Data
from referee.errors import IllegalMove
from referee.game import Viewer, untimed
from referee.game.live_views import LiveViews
from referee.replay import Match, Step
from referee.service import wire
from referee.service.failures import Invalid
from referee.service.workers.actions import Action
from referee.service.workers.results import ActionResult, Delivery, MatchStatus, Subscription
from referee.v1.match_pb2 import PHASE_FINISHED, PHASE_PLAYING, PHASE_REVEALING, PHASE_SEATING, Update

_PHASES = {"joining": PHASE_SEATING, "revealing": PHASE_REVEALING, "playing": PHASE_PLAYING, "over": PHASE_FINISHED}
_EVENT_BYTES = 2**20
# A match is rebuilt in jobs of about this length, so that other matches get a turn in between.
_FOLLOWING_SECONDS = 0.05


class LoadedMatch:
    def __init__(self, match: Match) -> None:
        self.match = match
        self._told: dict[Viewer, list[bytes]] = {viewer: [] for viewer in match.viewers}
        # The last view that each stream was sent, for differences. Without it the stream is sent a whole view.
        self._sent: dict[int, Data] = {}
        self._views: LiveViews | None = None

    def status(self) -> MatchStatus:
        match = self.match
        return MatchStatus(
            _PHASES[match.phase], match.waiting, match.decisions_closed, match.result, match.hears_drop_outs
        )

    def follow(self, entries: Sequence[str]) -> tuple[int, MatchStatus]:
        """Replay the lines of stored entries. Gives how many entries there was time for, which is one at least."""
        done, enough = 0, monotonic() + _FOLLOWING_SECONDS
        with untimed():
            for text in entries:
                for line in filter(None, text.split("\n")):
                    self._take(self.match.follow(line))
                done += 1
                if monotonic() > enough:
                    break
        return done, self.status()

    def act(self, action: Action, time: str, subscriptions: Sequence[Subscription]) -> ActionResult:
        refusal = None
        try:
            lines = self._take(action.apply(self.match, time))
        except IllegalMove as error:
            refusal = error.with_traceback(None)
            lines = [line for step in action.on_refusal(self.match, error, time) for line in self._take(step)]
        status = self.status()
        receipts = () if status.result is None else self.receipts()
        return ActionResult(lines, status, self.deliveries(subscriptions, status), refusal, receipts)

    def deliveries(self, subscriptions: Sequence[Subscription], status: MatchStatus) -> list[Delivery]:
        """Updates for those of the match's streams that have anything new."""
        views: dict[Viewer, Data] = {}
        due = [self._delivery(one, status, views) for one in subscriptions if self._is_behind(one, status)]
        if len(self._sent) > len(subscriptions):
            self._sent = {one.stream: self._sent[one.stream] for one in subscriptions if one.stream in self._sent}
        return due

    def snapshot(self, subscription: Subscription) -> Delivery:
        told = len(self._told[subscription.viewer])
        if subscription.cursor > told:
            raise Invalid(f"The cursor is {subscription.cursor}, and you have been told only {told} events.")
        return self._delivery(subscription, self.status(), {})

    def receipts(self) -> list[str]:
        return [self.match.receipt(seat) for seat in range(self.match.game.seats)]

    def _take(self, step: Step) -> list[str]:
        # Viewers who are told the same share one fact.
        encoded: dict[int, bytes] = {}
        for viewer, facts in step.told.items():
            for fact in facts:
                if id(fact) not in encoded:
                    encoded[id(fact)] = wire.event(fact)
                self._told[viewer].append(encoded[id(fact)])
        return step.lines

    def _is_behind(self, subscription: Subscription, status: MatchStatus) -> bool:
        # This must rest on nothing but what the viewer may know: that an update comes at all is information.
        if _is_asked(subscription, status):
            return True
        return not subscription.only_when_asked and subscription.cursor < len(self._told[subscription.viewer])

    def _delivery(self, subscription: Subscription, status: MatchStatus, views: dict[Viewer, Data]) -> Delivery:
        viewer, state = subscription.viewer, self.match.state
        cursor = len(self._told[viewer])
        fields: Data = {}
        asked = _open_decision(viewer, status)
        updates = self._events(subscription, status)
        if state is not None and (not subscription.views_when_asked or _is_asked(subscription, status)):
            if viewer not in views:
                self._views = self._views or LiveViews(state, wire.PACKING)
                views[viewer] = self._views.data(viewer)
            updates[-1] += wire.field(
                Update.VIEW_FIELD_NUMBER, wire.packed_view(views[viewer], self._sent.get(subscription.stream))
            )
            if subscription.differences:
                self._sent[subscription.stream] = views[viewer]
            if viewer is not None and asked > subscription.decision:
                decision = state.decision(viewer, labels=not subscription.without_labels) or {}
                updates[-1] += wire.field(Update.DECISION_FIELD_NUMBER, wire.decision(decision, asked))
        if status.phase == PHASE_SEATING:
            fields["empty_seats"] = status.waiting
        elif status.phase != subscription.phase:
            fields["entropy_hashes"] = [bytes.fromhex(digest or "") for digest in self.match.entropy_hashes]
            fields["reveal_due"] = status.phase == PHASE_REVEALING and viewer in status.waiting
        receipt = None
        if status.result is not None:
            fields["result"] = wire.result(status.result)
            receipt = None if viewer is None else self.match.receipt(viewer)
        updates[-1] += wire.update_head(cursor, status.phase, viewer)
        if fields:
            updates[-1] += Update(**fields).SerializeToString()
        moved = replace(subscription, cursor=cursor, decision=max(asked, subscription.decision), phase=status.phase)
        return Delivery(moved, updates, receipt)

    def _events(self, subscription: Subscription, status: MatchStatus) -> list[bytes]:
        events = self._told[subscription.viewer][subscription.cursor :]
        if sum(map(len, events)) <= _EVENT_BYTES:
            return [b"".join(events)]
        updates, piece = [], bytearray()
        for cursor, event in enumerate(events, subscription.cursor):
            if piece and len(piece) + len(event) > _EVENT_BYTES:
                updates.append(bytes(piece) + wire.update_head(cursor, status.phase, subscription.viewer))
                piece.clear()
            piece += event
        return [*updates, bytes(piece)]


def _is_asked(subscription: Subscription, status: MatchStatus) -> bool:
    """Whether there is a decision or a phase that the stream has not been sent."""
    return subscription.phase != status.phase or _open_decision(subscription.viewer, status) > subscription.decision


def _open_decision(viewer: Viewer, status: MatchStatus) -> int:
    if viewer is None or status.phase != PHASE_PLAYING or viewer not in status.waiting:
        return 0
    return status.decisions_closed[viewer] + 1
