"""Puts a match on a server and fills its seats with bots. A bot that fails forfeits."""

import secrets
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import orjson

from referee.client.built_in import play_built_in
from referee.client.commands import BotProcess, exit_in_words
from referee.client.players import Player, command_seed, derived_seed
from referee.errors import RefereeError, UsageError
from referee.game import Game
from referee.service.embedded import embedded_server
from referee.v1.match_pb2 import TimeControl
from referee.v1.referee_pb2 import EndMatchRequest, GetUpdateRequest
from referee_client import (
    BadSettings,
    ClientError,
    Connection,
    NewMatch,
    Result,
    Seat,
    ServerError,
    Unreachable,
    create_match,
    end_match,
    fetch_log,
    upload_rules,
)

# A bot may need a moment after the result, to save its receipt or what it has learnt.
_PARTING_SECONDS = 5
_OWN_SERVER_PATIENCE = 10
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class ClockSettings:
    """In seconds. 0 is no limit."""

    move: float = 0
    bank: float = 0
    increment: float = 0
    start: float = 0
    illegal_moves: int = 0

    @property
    def control(self) -> TimeControl:
        move, bank, increment, start = (round(1000 * n) for n in (self.move, self.bank, self.increment, self.start))
        return TimeControl(decision_ms=move, bank_ms=bank, increment_ms=increment, seating_ms=start)


@dataclass(frozen=True)
class Host:
    """A server of one's own that has been given the rules."""

    address: str
    rules_hash: str
    organiser_key: str = field(repr=False)

    def connect(self) -> Connection:
        return Connection(self.address, organiser_key=self.organiser_key, patience=_OWN_SERVER_PATIENCE)


@contextmanager
def own_server(game: Game, key_file: Path | None = None) -> Iterator[Host]:
    """It has an organiser key, or any bot could end its opponent's match."""
    key = secrets.token_hex(32)
    # On Windows a virus scanner can keep a file from being deleted, and that must not lose the match.
    with tempfile.TemporaryDirectory(prefix="referee-", ignore_cleanup_errors=True) as folder:
        (secret := Path(folder, "organiser.key")).write_text(key)
        flags = ["--search", "--organiser-key-file", str(secret), *(["--key-file", str(key_file)] if key_file else [])]
        with embedded_server(*flags, folder=Path(folder)) as address:
            with Connection(address, organiser_key=key, patience=_OWN_SERVER_PATIENCE) as connection:
                rules_hash = upload(connection, game)
            yield Host(address, rules_hash, key)


def upload(connection: Connection, game: Game) -> str:
    return upload_rules(connection, {f"{source.name}.rules": source.text for source in game.sources})


def start_bot(
    player: Player, address: str, token: str, seed: int | None, seat: int, number: int = 1, output: Path | None = None
) -> BotProcess:
    """Run a player's command in a seat. `number` and `output` are as for `HostedMatch`."""
    bot_seed = command_seed(seed is not None, number, seat)
    settings = {"REFEREE_ADDRESS": address, "REFEREE_TOKEN": token, "REFEREE_BOT_SEED": str(bot_seed)}
    return BotProcess(player.command, settings, output)


@contextmanager
def client_errors() -> Iterator[None]:
    """The client library's errors as those that the command line reports."""
    try:
        yield
    except ClientError as error:
        raise (UsageError if isinstance(error, BadSettings) else RefereeError)(str(error)) from None


def _forfeits_in(log: bytes) -> dict[int, str]:
    """Each seat that dropped out, with the cause. The result need not say: partners lose too, and play may go on."""
    records = (orjson.loads(line) for line in log.splitlines() if b'"forfeit"' in line)
    return {seat: record["cause"] for record in records if record["type"] == "forfeit" for seat in record["seats"]}


class HostedMatch:
    """The bots play while the `with` block lasts. People's seats are the caller's to take.

    `output(seat)` names the file for what that seat's command prints. Without it, that goes to standard error.
    `number` tells the matches of a seeded series apart.
    """

    def __init__(
        self,
        host: Host,
        game: Game,
        players: Sequence[Player],
        clocks: ClockSettings,
        seed: int | None,
        output: Callable[[int], Path] | None = None,
        number: int = 1,
        request_id: str | None = None,
    ) -> None:
        self.connection = host.connect()
        self._host, self._game, self._players = host, game, players
        self._clocks, self._seed, self._output, self._number = clocks, seed, output, number
        self._request_id = request_id
        self._processes: dict[int, BotProcess] = {}
        self._threads: dict[int, threading.Thread] = {}
        self._failures: dict[int, str] = {}
        self._cleanup = ExitStack()
        self._judging = threading.Lock()
        self._closing = False

    def __enter__(self) -> "HostedMatch":
        with ExitStack() as cleanup:
            cleanup.enter_context(self.connection)
            self.tokens: NewMatch = create_match(
                self.connection,
                rules_hash=self._host.rules_hash,
                options=self._game.options,
                seed=self._seed,
                players=[player.name for player in self._players],
                time_control=self._clocks.control,
                max_illegal_moves=self._clocks.illegal_moves,
                request_id=self._request_id,
            )
            for seat, player in enumerate(self._players):
                if player.command:
                    self._processes[seat] = cleanup.enter_context(self._start(seat, player))
                if not player.is_human:
                    work = partial(self._attend, seat)
                    self._threads[seat] = threading.Thread(target=work, name=f"seat-{seat}", daemon=True)
                    self._threads[seat].start()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        self._cleanup.close()

    def abort(self, note: str) -> Result:
        return end_match(self.connection, self.tokens.organiser_token, note=note)

    def finish(self, result: Result) -> tuple[bytes, dict[int, str]]:
        """Give the log, and for each seat that forfeited, why."""
        log = fetch_log(self.connection, self.tokens.organiser_token)
        causes = _forfeits_in(log)
        with self._judging:
            reasons = {seat: self._why(seat, cause) for seat, cause in sorted(causes.items())}
            self._closing = True
        for seat, thread in self._threads.items():
            # One that has hung is not waited for.
            if result.reason != "aborted" and causes.get(seat) != "timeout":
                thread.join(_PARTING_SECONDS)
        return log, reasons

    def _why(self, seat: int, cause: str) -> str:
        if cause == "resignation":
            return "resigned"
        otherwise = "ran out of time" if cause == "timeout" else f"sent {self._clocks.illegal_moves} illegal moves"
        return self._failures.get(seat, otherwise)

    def _start(self, seat: int, player: Player) -> BotProcess:
        output = self._output(seat) if self._output else None
        token = self.tokens.seat_tokens[seat]
        return start_bot(player, self._host.address, token, self._seed, seat, self._number, output)

    def _attend(self, seat: int) -> None:
        try:
            failure = exit_in_words(self._processes[seat].wait()) if seat in self._processes else self._play(seat)
        except (ServerError, Unreachable):
            # The server's trouble is nobody's loss.
            with suppress(ClientError):
                if not self._closing:
                    self.abort(f"the server did not serve seat {seat}")
            return
        with suppress(ClientError):
            while failure and not self._judge(seat, failure):
                time.sleep(_POLL_SECONDS)

    def _judge(self, seat: int, failure: str) -> bool:
        """Make a bot that failed forfeit. False while it is too early: a bot that never sits must not win."""
        token, call = self.tokens.organiser_token, self.connection.call
        with self._judging:
            if self._closing:
                return True
            update = call(lambda stub: stub.GetUpdate, GetUpdateRequest(token=token)).update
            if update.HasField("result"):
                return True
            self._failures[seat] = failure
            if not self._failures.keys() >= set(update.empty_seats):
                return False
            call(lambda stub: stub.EndMatch, EndMatchRequest(token=token, forfeit_seats=self._failures))
            return True

    def _play(self, seat: int) -> str | None:
        earlier = [other for other in range(seat) if self._players[other].is_built_in]
        seed = derived_seed(self._seed, f"seat {seat}")
        even = not all(player.is_built_in for player in self._players)
        token, on_events = self.tokens.seat_tokens[seat], _ignore if earlier else None
        try:
            # It is never started again, so it is given its entropy and keeps no file.
            with (
                Connection(self._host.address) as connection,
                Seat(token, connection, on_events=on_events, entropy=secrets.token_bytes(32)) as taken,
            ):
                play_built_in(taken, self._players[seat].spec, seed, self._game, earlier, even=even)
        except (ServerError, Unreachable):
            raise
        except Exception as error:  # Whatever it was, the other seats must not be left waiting.
            return f"failed: {error!r}"
        return None


def _ignore(_: object) -> None:
    pass
