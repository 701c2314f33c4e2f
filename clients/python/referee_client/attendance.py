"""An entrant's presence at an event: it hears of each match, has it played in a thread, and keeps the evidence."""

import json
import math
import os
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

import grpc

from referee.v1 import event_pb2 as pb
from referee.v1.event_pb2_grpc import EventServiceStub
from referee.v1.referee_pb2 import GetReceiptRequest
from referee_client import wire
from referee_client.connection import Connection, log
from referee_client.errors import BadProof, BadSettings, ClientError, ServerError
from referee_client.kept import Kept
from referee_client.stream import Stream
from referee_client.table import Result

# How often a bot that fails is started in one match, before the match is left to its clock.
_STARTS = 3
_RESTART_SECONDS = 1
_PARTING_SECONDS = 5


@dataclass(frozen=True)
class Report:
    """How one of an entrant's matches ended. `fetch_log` takes its `seat_token`."""

    match_id: str
    seat: int
    players: tuple[str, ...]
    practice: bool
    result: Result
    seat_token: str = field(repr=False)

    def __str__(self) -> str:
        winners = self.result.winners
        verb = "won" if self.seat in winners else "lost" if winners else "finished with no winner"
        others = ", ".join(repr(name) for seat, name in enumerate(self.players) if seat != self.seat)
        kind = "Practice" if self.practice else "Match"
        return f"{kind} {self.match_id!r} against {others}: {verb}, {self.result.reason!r}"


@dataclass(frozen=True)
class Sitting:
    """One match to play. `over` is set once there is no point in going on with it."""

    assignment: pb.Assignment
    keep_receipt: Callable[[str], object]
    over: threading.Event = field(default_factory=threading.Event)


@dataclass
class Attendance:
    """`play` takes a seat, plays to the end and gives the result that it was told."""

    token: str
    connection: Connection
    play: Callable[[Sitting], Result]
    folder: str | os.PathLike[str]
    matches_at_once: int
    accept_practice: bool = False
    server_key: str | None = None
    on_report: Callable[[Report], object] | None = None
    # Whether to wait for the server without end, once it has answered.
    persistent: bool = False

    def __post_init__(self) -> None:
        self.stopped = False
        self._kept: Kept | None = None
        self._name = ""
        self._cursor = 0
        self._finished = False
        self._lock = threading.RLock()
        self._sittings: dict[str, tuple[Sitting, threading.Thread]] = {}
        # A rated match's result is told at its table and by a head. This holds whichever came first.
        self._results: dict[str, tuple[Any, ...]] = {}
        self._fatal: BaseException | None = None
        self._stream = Stream[pb.AttendResponse](self.connection, self._start, may_end=lambda: self._finished)

    def run(self) -> None:
        """Return when the event has finished."""
        patience = self.connection.patience
        try:
            with closing(self._stream), suppress(EOFError):
                while True:
                    self._take(self._stream.receive())
                    self._stream.renew_patience()
            self._wait_for_sittings()
        except ClientError as error:
            raise self._fatal or error from None
        finally:
            self.stopped, self.connection.patience = True, patience
            for sitting, _ in list(self._sittings.values()):
                sitting.over.set()
        if self._fatal is not None:
            raise self._fatal

    def _start(self, channel: grpc.Channel, _: object) -> Any:
        wishes: dict[str, Any] = {"matches_at_once": self.matches_at_once, "accept_practice": self.accept_practice}
        return EventServiceStub(channel).Attend(pb.AttendRequest(token=self.token, cursor=self._cursor, **wishes))

    def _take(self, news: pb.AttendResponse) -> None:
        kind = news.WhichOneof("kind")
        if kind == "event":
            self._kept = self._kept or Kept(self.folder, news.event.id, self.server_key)
            self._kept.add_head(news.head.json)
            self._name, self._finished = news.name, news.event.phase == pb.EVENT_PHASE_FINISHED
            if self.persistent:
                self.connection.patience = math.inf
        elif kind is not None and self._kept is None:
            raise BadProof("the server told of a match before it told of the event")
        elif kind == "assignment" and self._kept is not None:
            self._take_assignment(self._kept, news.assignment)
        elif kind == "report" and self._kept is not None:
            self._take_report(self._kept, news.report)
        self._cursor = max(self._cursor, news.cursor)

    def _take_assignment(self, kept: Kept, assignment: pb.Assignment) -> None:
        if not assignment.practice:
            self._keep_pairing(kept, assignment)
        elif not self.accept_practice:
            return  # Another program of this entrant's asked for it, and plays it.
        with self._lock:
            if assignment.match_id not in self._sittings:
                sitting = Sitting(assignment, lambda text: self._keep_receipt(kept, assignment, text))
                thread = threading.Thread(target=self._sit, args=[sitting], name="referee-match", daemon=True)
                self._sittings[assignment.match_id] = sitting, thread
                thread.start()

    def _take_report(self, kept: Kept, report: pb.MatchReport) -> None:
        assignment, result = report.assignment, wire.result(report.result)
        said = {"winners": list(result.winners), "reason": result.reason, "payoffs": list(result.payoffs)}
        is_new = kept.add_head(report.head.json, type="result", match=assignment.match_id, **said)
        self._keep_pairing(kept, assignment)
        self._compare(assignment.match_id, result)
        if not kept.has_final_receipt(assignment.match_id, assignment.seat):
            self._fetch_receipt(kept, assignment)
        with self._lock:
            if assignment.match_id in self._sittings:
                self._sittings[assignment.match_id][0].over.set()
        if is_new:
            self._tell(assignment, result)

    def _keep_pairing(self, kept: Kept, assignment: pb.Assignment) -> None:
        kept.add_head(assignment.head.json, type="pairing", match=assignment.match_id, seats=list(assignment.players))
        if assignment.players[assignment.seat : assignment.seat + 1] != [self._name]:
            raise BadProof(f"the ledger does not have {self._name!r} at seat {assignment.seat} of this entrant's match")

    def _keep_receipt(self, kept: Kept, assignment: pb.Assignment, text: str) -> None:
        kept.add(text)
        with suppress(ValueError, KeyError, TypeError):
            receipt = json.loads(text)["receipt"]
            if (receipt["match"], receipt["seat"]) == (assignment.match_id, assignment.seat):
                return
        raise BadProof(f"the receipt is not for seat {assignment.seat} of the match {assignment.match_id!r}")

    def _fetch_receipt(self, kept: Kept, assignment: pb.Assignment) -> None:
        request = GetReceiptRequest(token=assignment.seat_token)
        try:
            signed = self.connection.call(lambda stub: stub.GetReceipt, request).receipt
        except ServerError as error:
            log.warning("there is no receipt for the match %r: %r", assignment.match_id, str(error))
        else:
            self._keep_receipt(kept, assignment, signed.json)

    def _compare(self, match: str, result: Result) -> None:
        told = result.winners, result.reason, result.payoffs
        if self._results.setdefault(match, told) != told:
            raise BadProof(f"the ledger has another result for the match {match!r} than its table was told")

    def _tell(self, assignment: pb.Assignment, result: Result) -> None:
        players, token = tuple(assignment.players), assignment.seat_token
        report = Report(assignment.match_id, assignment.seat, players, assignment.practice, result, token)
        log.info("%s", report)
        if self.on_report is not None:
            with self._lock:
                self.on_report(report)

    def _sit(self, sitting: Sitting) -> None:
        assignment = sitting.assignment
        try:
            if (result := self._play_with_restarts(sitting)) is None:
                return
            if assignment.practice:
                self._tell(assignment, result)
            else:
                self._compare(assignment.match_id, result)
        except BaseException as error:
            self._fatal = self._fatal or error
            self._stream.close()
        finally:
            with self._lock:
                del self._sittings[assignment.match_id]

    def _play_with_restarts(self, sitting: Sitting) -> Result | None:
        """A fault in one match must not cost the others, so only what spoils them all is raised."""
        for _ in range(_STARTS):
            try:
                return self.play(sitting)
            except (BadProof, BadSettings):
                raise
            except Exception as error:
                if self.stopped:
                    break
                # The traceback is for a fault in the bot.
                match, ours = sitting.assignment.match_id, isinstance(error, ClientError)
                log.error("the bot failed in the match %r: %r", match, str(error), exc_info=not ours)
            if sitting.over.wait(_RESTART_SECONDS):
                break
        return None

    def _wait_for_sittings(self) -> None:
        deadline = time.monotonic() + _PARTING_SECONDS
        for _, thread in list(self._sittings.values()):
            thread.join(max(0, deadline - time.monotonic()))
