"""Puts a bot at one moment of a logged match, and takes down its answer.

A bot command is served that seat over gRPC, as if it had been started again in the middle of the match. It gets the
service's own snapshot and searches. The match never goes on: the first legal move ends the rehearsal.
"""

import itertools
import queue
import secrets
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import grpc
import orjson

from referee.bots import make_bot, play_decision
from referee.client.commands import BotProcess, exit_in_words
from referee.client.players import Player, command_seed, derived_seed
from referee.errors import IllegalMove
from referee.replay import Match, Signer
from referee.replay.canonical import canonical
from referee.replay.moment import Moment, Played, as_played
from referee.service import wire
from referee.service.failures import Invalid, ServiceError, Unauthenticated, WrongPhase
from referee.service.settings import Limits
from referee.service.workers import batches, searches
from referee.service.workers.loaded_match import LoadedMatch
from referee.service.workers.results import Subscription
from referee.service.workers.worlds import Worlds
from referee.v1 import game_pb2, match_pb2, search_pb2
from referee.v1 import referee_pb2 as pb

_LIMITS = Limits()
_POLL_SECONDS = 0.05
_MOST_REFUSALS = 1000


@dataclass
class Answer:
    """What a bot played, or else why it played nothing, and the moves that were refused on the way."""

    played: Played | None = None
    note: str = ""
    failure: str = ""
    refusals: list[str] = field(default_factory=list)


def rehearse(moment: Moment, seat: int, player: Player, seed: int | None, seconds: float) -> Answer:
    """A bot command has that many `seconds` to start and to move, where 0 is no limit."""
    if not player.command:
        name, args = play_decision(make_bot(player.spec, derived_seed(seed, f"seat {seat}")), moment.state, seat)
        return Answer(as_played(moment.state, seat, moment.state.clone().submit(seat, name, args)))
    stand_in = _StandIn(moment, seat)
    with stand_in.serving() as address, tempfile.TemporaryDirectory(prefix="referee-") as state:
        settings = {"REFEREE_ADDRESS": address, "REFEREE_TOKEN": stand_in.token, "XDG_STATE_HOME": state}
        settings["REFEREE_BOT_SEED"] = str(command_seed(False, 1, seat) if seed is None else seed)
        with BotProcess(player.command, settings) as bot:
            deadline = time.monotonic() + seconds
            while not stand_in.answered.wait(_POLL_SECONDS):
                if (status := bot.wait(0)) is not None:
                    stand_in.conclude(failure=exit_in_words(status))
                elif seconds and time.monotonic() > deadline:
                    stand_in.conclude(failure=f"made no move in {seconds:g} seconds")
    return stand_in.answer


class _StandIn(grpc.GenericRpcHandler):
    """Answers the calls that a seat may make. Each method is named after its call."""

    def __init__(self, moment: Moment, seat: int) -> None:
        self.token = secrets.token_urlsafe()
        self.answer = Answer()
        self.answered = threading.Event()
        self._moment, self._seat = moment, seat
        self._match = Match(moment.game, moment.secret, moment.seed, viewers=[seat], chance=moment.chance())
        self._loaded = LoadedMatch(self._match)
        lines = [orjson.dumps(record).decode() for record in moment.records if record["type"] != "rules"]
        while lines:
            del lines[: self._loaded.follow(lines)[0]]
        self._worlds = Worlds(self._match, seat, _LIMITS.worlds)
        self._world_ids = itertools.count(1)
        self._signer = Signer.generate()
        header = moment.header
        self._commitment = self._signer.commit(header["match"], header["rules_hash"], moment.secret, moment.seed)
        self._lock = threading.RLock()

    @contextmanager
    def serving(self) -> Iterator[str]:
        with ThreadPoolExecutor(16) as threads:
            server = grpc.server(threads, [self], options=[("grpc.so_reuseport", 0)])
            port = server.add_insecure_port("127.0.0.1:0")
            server.start()
            try:
                yield f"127.0.0.1:{port}"
            finally:
                server.stop(None).wait()

    def conclude(self, played: Played | None = None, note: str = "", failure: str = "") -> None:
        with self._lock:
            if not self.answered.is_set():
                self.answer = Answer(played, note, failure, self.answer.refusals)
                self.answered.set()

    def service(self, handler_call_details: Any) -> Any:
        name = handler_call_details.method.rpartition("/")[2]
        request = getattr(pb, f"{name}Request", None) or getattr(search_pb2, f"{name}Request", None)
        if request is None or not hasattr(self, name):
            return None
        # On the wire, every call is a stream each way.
        return grpc.stream_stream_rpc_method_handler(
            lambda requests, call: self._serve(getattr(self, name), requests, call), request.FromString
        )

    def _serve(self, method: Callable[[Any], Any], requests: Iterator[Any], call: Any) -> Iterator[bytes]:
        """A stream stays open, with heartbeats, while the bot thinks."""
        inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        try:
            first = next(requests, None)
            if first is None:
                return
            if getattr(getattr(first, "join", first), "token", self.token) != self.token:
                raise Unauthenticated("This is not the seat's token.")
            inbox.put(first)
            if is_stream := isinstance(first, pb.PlayRequest | pb.WatchRequest):
                threading.Thread(target=_forward, args=(requests, inbox), daemon=True).start()
            call.add_callback(lambda: inbox.put(None))
            while True:
                try:
                    request = inbox.get(timeout=_LIMITS.heartbeat_seconds)
                except queue.Empty:
                    yield b""
                    continue
                if request is None:
                    return
                with self._lock:
                    responses = method(request)
                yield from (one if isinstance(one, bytes) else wire.encoded(one) for one in responses)
                if not is_stream:
                    return
        except ServiceError as error:
            call.abort(grpc.StatusCode[error.code.name], str(error))

    def GetServer(self, _: pb.GetServerRequest) -> list[Any]:
        return [pb.GetServerResponse(public_key=self._signer.public_key, search=True, limits=asdict(_LIMITS))]

    def DescribeGame(self, request: pb.DescribeGameRequest) -> list[Any]:
        game = self._moment.game
        sources = game.sources if request.with_sources else ()
        files = [game_pb2.RuleFile(name=f"{source.name}.rules", content=source.text.encode()) for source in sources]
        return [pb.DescribeGameResponse(game=wire.game(game.describe(), game.rules_hash), sources=files)]

    def Play(self, request: pb.PlayRequest) -> list[Any]:
        if request.HasField("join"):
            return self._snapshot(request.join.cursor)
        return [pb.PlayResponse(verdict=self._judge(request.submit))] if request.HasField("submit") else []

    def Watch(self, request: pb.WatchRequest) -> list[Any]:
        return self._snapshot(request.cursor)

    def TakeSeat(self, _: pb.TakeSeatRequest) -> list[Any]:
        return self._snapshot(0)[:1]

    def GetUpdate(self, request: pb.GetUpdateRequest) -> list[Any]:
        return self._snapshot(request.cursor)[:1]

    def SubmitMove(self, request: pb.SubmitMoveRequest) -> list[Any]:
        return [pb.SubmitMoveResponse(verdict=self._judge(request))]

    def Resign(self, _: pb.ResignRequest) -> list[Any]:
        self.conclude(Played("resign", "", {}))
        return [pb.ResignResponse()]

    def GetReceipt(self, _: pb.GetReceiptRequest) -> list[Any]:
        if "key" not in self._moment.header:
            raise WrongPhase("The log is not signed, so there is no receipt.")
        ours = {"key": self._signer.public_key, "commitment": self._commitment.commitment}
        body = canonical(orjson.loads(self._match.receipt(self._seat)) | ours).decode()
        signed = f'{{"receipt":{body},"signature":"{self._signer.receipt(body)}"}}'
        return [pb.GetReceiptResponse(receipt=match_pb2.Signed(json=signed))]

    def Resample(self, request: search_pb2.ResampleRequest) -> list[Any]:
        wanted = request.with_view, request.with_state, request.with_estimates
        return self._search(searches.ResampleWorld(next(self._world_ids), request.seed, *wanted))

    def Fork(self, request: search_pb2.ForkRequest) -> list[Any]:
        return self._search(searches.ForkWorld(request.world_id, next(self._world_ids)))

    def Step(self, request: search_pb2.StepRequest) -> list[Any]:
        world, move = next(self._world_ids) if request.fork else request.world_id, wire.plain_move(request.move)
        return self._search(
            searches.MoveInWorld(request.world_id, world, move, request.with_view, request.with_estimates)
        )

    def StepBatch(self, request: search_pb2.StepBatchRequest) -> list[Any]:
        return self._search(batches.StepBatch.of(request, self._world_ids, _LIMITS))

    def Rollout(self, request: search_pb2.RolloutRequest) -> list[Any]:
        if not request.count:
            raise Invalid("`count` must be at least 1.")
        moves, sizes = list(map(wire.plain_move, request.first_moves)), (request.max_moves, _LIMITS.rollout_moves)
        return self._search(searches.RollOut(request.world_id, moves, request.count, request.seed, *sizes))

    def Release(self, request: search_pb2.ReleaseRequest) -> list[Any]:
        return self._search(searches.ReleaseWorlds(list(request.world_ids)))

    def GetModule(self, _: search_pb2.GetModuleRequest) -> list[Any]:
        return self._search(batches.GetModule())

    def SampleWorlds(self, request: search_pb2.SampleWorldsRequest) -> list[Any]:
        return self._search(batches.SampleWorlds.of(request, _LIMITS))

    def _search(self, search: searches.Search) -> list[Any]:
        return [search.run(self._worlds)]

    def _snapshot(self, cursor: int) -> list[bytes]:
        made, match = self._commitment, self._facts()
        commitment = f'{{"commitment":{made.statement},"key":"{made.key}","signature":"{made.signature}"}}'
        first = match_pb2.Update(match=match, commitment=match_pb2.Signed(json=commitment))
        updates = self._loaded.snapshot(Subscription(self._seat, cursor)).updates
        updates[0] = wire.encoded(first) + updates[0]
        updates[-1] += wire.encoded(match_pb2.Update(clocks=self._full_clocks(match.time_control)))
        return [wire.field(pb.PlayResponse.UPDATE_FIELD_NUMBER, update) for update in updates]

    def _facts(self) -> match_pb2.Match:
        game, settings = self._moment.game, self._moment.header["settings"]
        # A header's settings are free-form, so only what fits is taken.
        logged = control if isinstance(control := settings.get("time_control"), dict) else {}
        times = {name: logged.get(name) for name in ("decision_ms", "bank_ms", "increment_ms")}
        fitting: dict[str, Any] = {name: ms for name, ms in times.items() if type(ms) is int and 0 <= ms < 2**32}
        return match_pb2.Match(
            id=self._commitment.match,
            game=game.name,
            rules_hash=self._commitment.rules_hash,
            options={name: wire.option_text(value) for name, value in game.options.items()},
            seats=game.seats,
            players=[name or "" for name in self._match.names],
            time_control=match_pb2.TimeControl(**fitting),
            fixed_seed=self._commitment.fixed_seed,
            search=settings.get("search") is not False,
            phase=match_pb2.PHASE_PLAYING,
        )

    def _full_clocks(self, control: match_pb2.TimeControl) -> Sequence[match_pb2.SeatClock]:
        allowed = min(filter(None, (control.decision_ms, control.bank_ms)), default=None)
        running = [seat in self._match.waiting for seat in range(self._moment.game.seats)] if allowed else []
        bank = control.bank_ms or None
        return [match_pb2.SeatClock(running=on, remaining_ms=allowed if on else None, bank_ms=bank) for on in running]

    def _judge(self, sent: match_pb2.Submission | pb.SubmitMoveRequest) -> match_pb2.Verdict:
        seat, state = self._seat, self._moment.state.clone()
        try:
            if sent.decision_id != (due := self._match.decisions_closed[seat] + 1):
                raise IllegalMove("not_your_turn", f"Your open decision is {due}, not {sent.decision_id}.")
            which, rest = wire.plain_move(sent.move)
            if which is None:
                raise wire.not_a_move()
            made = state.submit_index(seat, which, rest) if isinstance(which, int) else state.submit(seat, which, rest)
        except IllegalMove as error:
            self.answer.refusals.append(error.message)
            if len(self.answer.refusals) >= _MOST_REFUSALS:
                self.conclude(failure=f"was refused {_MOST_REFUSALS:,} times")
            return match_pb2.Verdict(decision_id=sent.decision_id, refusal=wire.refusal(error))
        self.conclude(as_played(self._moment.state, seat, made), sent.move.note)
        return match_pb2.Verdict(decision_id=sent.decision_id, accepted=True)


def _forward(requests: Iterator[Any], inbox: "queue.SimpleQueue[Any]") -> None:
    with suppress(grpc.RpcError):
        for request in requests:
            inbox.put(request)
