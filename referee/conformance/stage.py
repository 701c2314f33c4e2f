"""The server, the opponents and the bot's process: all that a check plays its match with."""

import random
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import grpc

from referee.client.commands import BotProcess
from referee.conformance.certificates import write_certificate
from referee.conformance.relay import CHANNEL_OPTIONS
from referee.errors import UsageError
from referee.replay import Expected, LogError, Receipt, audit_log
from referee.service.embedded import ServerProcess
from referee.v1 import referee_pb2 as pb
from referee.v1.game_pb2 import RuleFile, Rules
from referee.v1.match_pb2 import ON_TIMEOUT_DEFAULT_MOVE, TimeControl, Update
from referee.v1.referee_pb2_grpc import RefereeServiceStub
from referee.v1.table_pb2 import Decision, Move, Result

Command = Sequence[str]

# Room for a bot that tries picks at random until the rules take them.
_MOST_ILLEGAL_MOVES = 200
_CALL_SECONDS = 120
_ENDINGS_FROM_OUTSIDE = {
    "timeout": "the bot did not take its seat, reveal or make a legal move in time",
    "forfeit": f"the bot sent {_MOST_ILLEGAL_MOVES} illegal moves",
    "resignation": "the bot resigned",
    "aborted": "the match was aborted",
    "abandoned": "the match was abandoned",
}


class Failure(Exception):
    """The bot did not do what a check asks."""


class Server:
    def __init__(self, exits: ExitStack, folder: Path, *flags: str, roots: Path | None = None) -> None:
        folder.mkdir()
        self.process = exits.enter_context(ServerProcess(folder, *flags))
        self.address = self.process.address
        self.roots = roots
        options = [*CHANNEL_OPTIONS, ("grpc.initial_reconnect_backoff_ms", 100), ("grpc.max_reconnect_backoff_ms", 200)]
        if roots:
            channel = grpc.secure_channel(self.address, grpc.ssl_channel_credentials(roots.read_bytes()), options)
        else:
            channel = grpc.insecure_channel(self.address, options)
        self.stub: Any = RefereeServiceStub(exits.enter_context(channel))

    def call(self, method: str, request: object) -> Any:
        deadline = time.monotonic() + _CALL_SECONDS
        while True:
            try:
                return getattr(self.stub, method)(request, timeout=_CALL_SECONDS, wait_for_ready=True)
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    def upload(self, file: Path) -> Rules:
        reply = self.call(
            "UploadRules", pb.UploadRulesRequest(files=[RuleFile(name=file.name, content=file.read_bytes())])
        )
        if not reply.rules_hash:
            raise UsageError(f"{file} does not compile: {reply.diagnostics[0].message}")
        return Rules(hash=reply.rules_hash)


@dataclass
class Bot:
    """One run of a bot command."""

    process: BotProcess
    folder: Path

    @property
    def receipt(self) -> Path:
        return self.folder / "receipt.json"

    def failure(self, what: str) -> Failure:
        lines = (self.folder / "output.txt").read_bytes()[-2000:].decode("utf-8", "replace").splitlines()[-8:]
        return Failure("\n".join([what, *(f"  | {line}" for line in lines)]))

    def exit_status(self, seconds: float, after: str) -> int:
        if (status := self.process.wait(seconds)) is None:
            raise self.failure(f"the bot was still running {seconds:g} seconds after {after}")
        return status


class Stage:
    """Use it with `with`. `patience` is the time that a bot has to start, for each move, and to exit."""

    def __init__(self, folder: Path, *, patience: float = 30, proofs: bool = True) -> None:
        self.folder = folder
        self.patience = patience
        self.proofs = proofs
        self._exits = ExitStack()

    def __enter__(self) -> "Stage":
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    @cached_property
    def server(self) -> Server:
        return Server(self._exits, self.folder / "server", "--search")

    @cached_property
    def tls_server(self) -> Server:
        chain, key = write_certificate(self.folder, "server")
        return Server(self._exits, self.folder / "tls-server", f"--tls-cert={chain}", f"--tls-key={key}", roots=chain)

    def match(
        self, rules: Rules, *, server: Server | None = None, seed: int | None = None, default_move_ms: int = 0
    ) -> "Match":
        milliseconds = int(self.patience * 1000)
        clocks = TimeControl(seating_ms=milliseconds, decision_ms=default_move_ms or milliseconds)
        if default_move_ms:
            clocks.on_timeout = ON_TIMEOUT_DEFAULT_MOVE
        request = pb.CreateMatchRequest(
            rules=rules, seed=seed, time_control=clocks, max_illegal_moves=_MOST_ILLEGAL_MOVES
        )
        server = server or self.server
        return Match(self, server, server.call("CreateMatch", request))

    @contextmanager
    def bot(self, command: Command, settings: Mapping[str, str]) -> Iterator[Bot]:
        folder = Path(tempfile.mkdtemp(prefix="bot-", dir=self.folder))
        usual = {"REFEREE_RECEIPT": str(folder / "receipt.json"), "REFEREE_BOT_SEED": "1"}
        environment = usual | {"XDG_STATE_HOME": str(self.folder / "state"), **settings}
        with open(folder / "output.txt", "wb") as output, BotProcess(command, environment, output) as process:
            yield Bot(process, folder)


class Match:
    def __init__(self, stage: Stage, server: Server, created: pb.CreateMatchResponse) -> None:
        self.stage = stage
        self.server = server
        self.created = created
        # Called before each of an opponent's moves, with the decision's id.
        self.on_opponent_turn: Callable[[int], None] = lambda _: None
        self._leaving = threading.Event()

    def settings(self, seat: int) -> dict[str, str]:
        return {
            "REFEREE_ADDRESS": self.server.address,
            "REFEREE_TOKEN": self.created.seat_tokens[seat],
            "REFEREE_TLS_ROOTS": str(self.server.roots or ""),
        }

    def watch(self, cursor: int = 0, wait_ms: int = 0) -> Update:
        request = pb.GetUpdateRequest(token=self.created.spectator_token, cursor=cursor, wait_ms=wait_ms)
        update: Update = self.server.call("GetUpdate", request).update
        return update

    def play(self, commands: Mapping[int, Command], **settings: str) -> Result:
        """Play to the end, with random opponents in the other seats. Raise Failure unless all goes as it should."""
        with self.running(commands, **settings) as (bots, result):
            for bot in bots.values():
                if result is None and (status := bot.process.wait(0)) is not None:
                    raise bot.failure(f"the bot exited with status {status} before the match was over")
            assert result is not None
            for seat, bot in bots.items():
                if result.reason in _ENDINGS_FROM_OUTSIDE and seat not in result.winners:
                    raise bot.failure(f"{_ENDINGS_FROM_OUTSIDE[result.reason]} {result.fault.message}".strip())
            for bot in bots.values():
                if status := bot.exit_status(self.stage.patience, "the result"):
                    raise bot.failure(f"the bot exited with status {status} after the result, not 0")
            self._audit(bots)
            return result

    @contextmanager
    def running(
        self, commands: Mapping[int, Command], **settings: str
    ) -> Iterator[tuple[dict[int, Bot], Result | None]]:
        """Give the bots and the result, once the match is over or a bot has exited."""
        with ExitStack() as exits:
            threads = exits.enter_context(ThreadPoolExecutor(self.created.match.seats))
            exits.callback(self._leave)
            others = [seat for seat in range(self.created.match.seats) if seat not in commands]
            opponents = [threads.submit(self._oppose, seat) for seat in others]
            bots = {
                seat: exits.enter_context(self.stage.bot(command, self.settings(seat) | settings))
                for seat, command in commands.items()
            }
            yield bots, self._await_end(bots, opponents)

    def _await_end(self, bots: Mapping[int, Bot], opponents: Sequence[Future[None]]) -> Result | None:
        cursor = 0
        while True:
            # Looked at first, so that a bot that exits at the result is not taken to have left early.
            exited = any(bot.process.wait(0) is not None for bot in bots.values())
            update = self.watch(cursor, wait_ms=0 if exited else 200)
            cursor = update.cursor
            if update.HasField("result"):
                return update.result
            if exited:
                return None
            for opponent in opponents:
                if opponent.done():
                    opponent.result()

    def _leave(self) -> None:
        self._leaving.set()
        self.server.call("EndMatch", pb.EndMatchRequest(token=self.created.organiser_token))

    def _oppose(self, seat: int) -> None:
        token, rng, cursor = self.created.seat_tokens[seat], random.Random(seat), 0
        self.server.call("TakeSeat", pb.TakeSeatRequest(token=token))
        while not self._leaving.is_set():
            update = self.server.call("GetUpdate", pb.GetUpdateRequest(token=token, cursor=cursor, wait_ms=5000)).update
            cursor = update.cursor
            if update.HasField("result"):
                return
            if update.HasField("decision"):
                self.on_opponent_turn(update.decision.id)
                move = _random_move(update.decision, rng)
                self.server.call(
                    "SubmitMove", pb.SubmitMoveRequest(token=token, decision_id=update.decision.id, move=move)
                )

    def _audit(self, bots: Mapping[int, Bot]) -> None:
        pieces = self.server.stub.GetLog(pb.GetLogRequest(token=self.created.spectator_token), timeout=_CALL_SECONDS)
        log = "".join(piece.text for piece in pieces).encode()
        (self.stage.folder / f"{self.created.match.id}.jsonl").write_bytes(log)
        receipts = tuple(map(_receipt, bots.values())) if self.stage.proofs else ()
        verdict = audit_log(log, Expected(receipts=receipts))
        if not verdict.valid:
            raise Failure(f"the log does not pass an audit: {verdict.to_json()['problems']}")
        for (seat, bot), receipt in zip(bots.items(), receipts, strict=False):
            if receipt.body["seat"] != seat or not receipt.body["final"]:
                raise bot.failure("REFEREE_RECEIPT does not hold the seat's final receipt")
            if receipt.body["entropy"] is None:
                raise bot.failure("the bot added no entropy to the seed")


def _receipt(bot: Bot) -> Receipt:
    try:
        return Receipt.parse(bot.receipt.read_bytes())
    except (OSError, LogError, UsageError):
        raise bot.failure("the bot left no receipt in the file that REFEREE_RECEIPT names") from None


def _random_move(decision: Decision, rng: random.Random) -> Move:
    index = rng.randrange(len(decision.moves))
    choice = decision.moves[index].choice
    pool = list(range(len(choice.candidates))) * choice.repeats
    return Move(index=index, picks=rng.sample(pool, rng.randint(choice.min, min(choice.max, len(pool)))))
