"""Playing a match from one seat, or watching it."""

import itertools
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import grpc

from referee.v1 import match_pb2, table_pb2
from referee.v1 import referee_pb2 as pb
from referee.v1.referee_pb2_grpc import RefereeServiceStub
from referee_client import wire
from referee_client.connection import Connection, log, setting
from referee_client.errors import BadProof, Refused
from referee_client.moves import Decision, Move
from referee_client.proof import Proof
from referee_client.search import Search
from referee_client.seat_file import SeatFile
from referee_client.stream import Stream
from referee_client.table import Event, Game, Result, View
from referee_client.world import LocalWorld

Listener = Callable[[Sequence[Event]], None]


@dataclass(frozen=True)
class Turn:
    """All that a seat has to go on for one decision. `events` are those since its last turn."""

    seat: int
    decision: Decision
    view: View
    events: tuple[Event, ...]
    game: Game
    search: Search = field(repr=False)
    # By `time.monotonic`, if the match has clocks.
    deadline: float | None = None
    # Why the last answer to this decision was turned down.
    refusal: Refused | None = None
    # For a bot that plays several matches at once, and remembers something of each.
    match_id: str = ""

    @property
    def moves(self) -> tuple[Move, ...]:
        return self.decision.moves

    @property
    def seconds_left(self) -> float | None:
        return None if self.deadline is None else max(0.0, self.deadline - time.monotonic())

    def sample(self, count: int, seed: int | None = None) -> list[LocalWorld]:
        """Up to `count` worlds to play in this process, each at this decision, with all that is hidden dealt anew.

        The status `FAILED_PRECONDITION` says that no world was found, or that the decision is no longer open.
        """
        return self.search.sample(self.seat, self.decision, count, seed)


class Seat:
    """Takes a seat, and keeps it through dropped streams and server restarts. It is for one thread.

    The token and the connection come from the environment unless they are given. `on_events` is told of events as
    they happen. `entropy` is this seat's 32-byte share of the seed. Unless you give it, it is kept in a file, so that
    the process can be started again. `server_key`, in hex, is the key that must have signed the match, or
    several with commas. `on_receipt` is given the final receipt before that is checked.
    """

    def __init__(
        self,
        token: str | None = None,
        connection: Connection | None = None,
        *,
        on_events: Listener | None = None,
        entropy: bytes | None = None,
        server_key: str | None = None,
        on_receipt: Callable[[str], object] | None = None,
    ) -> None:
        if entropy is not None and len(entropy) != 32:
            raise ValueError("entropy must be 32 bytes")
        self.token = token or setting("REFEREE_TOKEN")
        self.connection = connection or Connection.from_environment()
        self.game = _describe(self.token, self.connection)
        self.search = Search(self.token, self.connection, self.game)
        self.number = -1
        self.match = match_pb2.Match()
        self.result: Result | None = None
        self._owns_connection = connection is None
        self._on_events = on_events
        self._on_receipt = on_receipt
        self._file = SeatFile(self.token, entropy)
        self._proof = Proof(self._file.entropy, server_key)
        self._commitment = ""
        self._stream = Stream[pb.PlayResponse](self.connection, self._start)
        self._view: table_pb2.View | None = None
        self._events: list[Event] = []
        self._asked: table_pb2.Decision | None = None
        self._deadline: float | None = None
        self._turn: Turn | None = None
        self._answered = 0
        self._unanswered: tuple[pb.PlayRequest, Move] | None = None
        self._refusal: Refused | None = None
        self._receipt = ""
        self._receipt_file = None if token else os.environ.get("REFEREE_RECEIPT")
        try:
            while self.number < 0:
                self.listen()
        except BaseException:
            self.close()
            raise

    @property
    def view(self) -> View | None:
        """The table as of the last update. None before the deal."""
        return None if self._view is None else wire.Reader(self.game.cards).view(self._view)

    @property
    def shared_seed(self) -> bool:
        """Whether this client's entropy is part of the deal. It is not if the seat was taken with other entropy."""
        return self._proof.shared_seed and not self.match.fixed_seed

    def turns(self) -> Iterator[Turn]:
        """Each decision until the match ends. One that is still open, as after a refusal, comes again."""
        while True:
            while self.result is None and (self._asked is None or self._stream.has_more):
                self.listen()
            if self.result is not None:
                return
            assert self._asked is not None and self._view is not None
            if self._turn is not None and self._turn.decision.id == self._asked.id:
                self._turn = replace(self._turn, refusal=self._refusal)
            else:
                reader = wire.Reader(self.game.cards)
                view, decision, events = reader.view(self._view), reader.decision(self._asked), tuple(self._events)
                turn = self.number, decision, view, events, self.game, self.search, self._deadline
                self._turn = Turn(*turn, match_id=self.match.id)
                self._events.clear()
            yield self._turn

    def submit(self, move: Move) -> None:
        """Answer the last turn. Returns once the move is on the server's disk or the match is over."""
        if self._turn is None:
            raise Refused("not_your_turn", "There is no turn to answer yet.")
        if self.result is not None:
            raise Refused("game_over", "The match has ended.")
        submission = match_pb2.Submission(decision_id=self._turn.decision.id, move=wire.move(move))
        self._unanswered = pb.PlayRequest(submit=submission), move
        self._stream.send(self._unanswered[0])
        self._refusal = None
        while self._unanswered is not None and self.result is None:
            self.listen()
        if self._refusal is not None:
            raise self._refusal

    def play(self, decide: Callable[[Turn], Move], *, retries: int = 0) -> Result:
        """Play to the end. After a refusal `decide` is asked again, `retries` times, and then `Refused` is raised."""
        refused = 0
        for turn in self.turns():
            move = decide(turn)
            try:
                self.submit(move)
            except Refused as refusal:
                refused = refused + 1 if turn.refusal else 1
                if not refusal.too_late and refused > retries:
                    raise
        assert self.result is not None
        return self.result

    def resign(self) -> None:
        """Give up. If the rules let the others play on, there is no `result` yet, and `turns` waits for it."""
        reply = self.connection.call(lambda stub: stub.Resign, pb.ResignRequest(token=self.token))
        self._asked = None
        while self.result is None and reply.HasField("result"):
            self.listen()

    def receipt(self) -> str:
        """The server's signed word for the match so far. Saved to a file, it is for `referee audit --receipt`."""
        if self._receipt:
            return self._receipt
        reply = self.connection.call(lambda stub: stub.GetReceipt, pb.GetReceiptRequest(token=self.token))
        self._proof.check_receipt(reply.receipt.json, final=False)
        return reply.receipt.json

    def listen(self) -> None:
        """Wait for one message from the server, which may be only a heartbeat, and take it in."""
        if self.result is not None:
            return
        response = self._stream.receive()
        if response.HasField("verdict"):
            self._take_verdict(response.verdict)
        if response.HasField("update"):
            self._take_update(response.update)
        # A server that greets each stream and then fails on the move or the reveal is making no progress.
        if self._unanswered is None and not response.update.reveal_due:
            self._stream.renew_patience()

    def close(self) -> None:
        """Leave without resigning. The seat stays taken, and its clock runs."""
        self._stream.close()
        if self._owns_connection:
            self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, channel: grpc.Channel, requests: Iterator[pb.PlayRequest]) -> Any:
        join = pb.Join(
            token=self.token,
            cursor=self._proof.events,
            entropy_hash=self._proof.entropy_hash,
            differences=True,
            only_when_asked=self._on_events is None,
        )
        # The very same submission has one effect, whether or not the first one arrived.
        again = [self._unanswered[0]] if self._unanswered else []
        return RefereeServiceStub(channel).Play(itertools.chain([pb.PlayRequest(join=join), *again], requests))

    def _take_verdict(self, verdict: match_pb2.Verdict) -> None:
        if self._unanswered is None:
            return
        move, self._unanswered = self._unanswered[1], None
        if verdict.accepted:
            self._proof.note_accepted(verdict.decision_id, move)
        else:
            self._refusal = wire.refusal(verdict.refusal)
        if self._refusal is None or self._refusal.too_late:
            self._answered = max(self._answered, verdict.decision_id)
            if self._asked is not None and self._asked.id <= self._answered:
                self._asked = None

    def _take_update(self, update: match_pb2.Update) -> None:
        if update.HasField("match"):
            self.match, self.number, self._commitment = update.match, update.seat, update.commitment.json
            self._proof.note_commitment(update.commitment.json, update.match, update.seat)
        self.match.phase = update.phase
        if update.entropy_hashes:
            self._proof.note_hashes(update.entropy_hashes, update.reveal_due)
            self._file.hold_to(self._commitment, update.entropy_hashes)
            if update.reveal_due:
                self._stream.send(pb.PlayRequest(reveal=self._proof.entropy))
        events = list(map(wire.Reader(self.game.cards).event, update.events))
        for event in events:
            self._proof.note_event(event)
        if update.cursor != self._proof.events:
            raise BadProof(f"the server counts {update.cursor} events, and this seat was told {self._proof.events}")
        self._events += events
        if update.HasField("view"):
            self._view = wire.merged(self._view or update.view, update.view)
            if self.number not in self._view.to_act:
                self._asked = None
        if update.decision.id > self._answered:
            self._asked, self._deadline = update.decision, None
            if update.clocks and update.clocks[self.number].HasField("remaining_ms"):
                self._deadline = time.monotonic() + update.clocks[self.number].remaining_ms / 1000
        if events and self._on_events is not None:
            self._on_events(events)
        if update.HasField("result"):
            self._finish(update)

    def _finish(self, update: match_pb2.Update) -> None:
        self.result, self._receipt = wire.result(update.result), update.receipt.json
        self._stream.close()
        # Saved before it is checked, since a false receipt is evidence too.
        if self._receipt_file:
            Path(self._receipt_file).write_bytes(self._receipt.encode())
        if self._on_receipt is not None:
            self._on_receipt(self._receipt)
        self._proof.check_receipt(self._receipt, final=True)
        self._file.remove()
        if not self._proof.shared_seed and self._view is not None:
            log.warning("the seat had been taken before, so this client's entropy was no part of the deal")


def play(
    decide: Callable[[Turn], Move], token: str | None = None, connection: Connection | None = None, *, retries: int = 0
) -> Result:
    """Take a seat, answer each turn with `decide`, and give the result. See `Seat` and `Seat.play`."""
    with Seat(token, connection) as seat:
        return seat.play(decide, retries=retries)


def watch(token: str, connection: Connection, on_events: Listener | None = None) -> Result:
    """Follow a match to its end, as the token's holder may see it."""
    reader, cursor = wire.Reader(_describe(token, connection).cards), 0

    def start(channel: grpc.Channel, _: object) -> Any:
        return RefereeServiceStub(channel).Watch(pb.WatchRequest(token=token, cursor=cursor, differences=True))

    with closing(Stream[pb.WatchResponse](connection, start)) as stream:
        while True:
            update = stream.receive().update
            stream.renew_patience()
            cursor = max(cursor, update.cursor)
            if update.events and on_events is not None:
                on_events(list(map(reader.event, update.events)))
            if update.HasField("result"):
                return wire.result(update.result)


def _describe(token: str, connection: Connection) -> Game:
    return wire.game(connection.call(lambda stub: stub.DescribeGame, pb.DescribeGameRequest(token=token)).game)
