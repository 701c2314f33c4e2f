"""Plays a schedule's matches on an executor's workers.

Built-in bots meet with no server and no clock, so that a seed alone decides the result. A match with a bot command in
it is played on a server of the tournament's own.
"""

import secrets
import tempfile
import time
from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from referee.bots import make_bot, play_decision
from referee.client.hosting import ClockSettings, Host, HostedMatch, client_errors, own_server
from referee.client.players import Player, derived_seed
from referee.errors import RefereeError, UsageError
from referee.executor import Executor
from referee.game import Game, Source, compile_sources
from referee.ledger import Outcome
from referee.replay import Commitment, Match, log_text, timestamp
from referee.tournament.folder import Folder, output_file
from referee.tournament.schedule import Fixture, Schedule
from referee.tournament.scores import Score
from referee_client import watch


@dataclass(frozen=True)
class _Terms:
    """What all matches share."""

    sources: tuple[Source, ...]
    options: tuple[tuple[str, Any], ...]
    clocks: ClockSettings
    host: Host | None
    folder: Path
    # A folder with an empty file for each match that has been begun on the server.
    begun: Path | None


@dataclass(frozen=True)
class _Task:
    """A worker gets a signed commitment and never the key, since it may be on another machine."""

    fixture: Fixture
    players: tuple[Player, ...]
    seed: int | None
    request_id: str
    secret: bytes
    commitment: Commitment | None


@dataclass(frozen=True)
class _Played:
    """A server's whole log, or else the lines of one that has yet to be sealed."""

    fixture: Fixture
    log: bytes
    lines: list[str]
    forfeits: dict[int, str]


def play_matches(folder: Folder, executor: Executor) -> Generator[Score, None, None]:
    """Play the matches that the folder lacks. Each is in it by the time that it is given."""
    schedule, signer = folder.schedule, folder.signer
    game = schedule.game

    def task(fixture: Fixture) -> _Task:
        players = tuple(schedule.bots[index] for index in fixture.lineup)
        # Never one deal for both seatings: a bot that remembers the first match would know the cards of the second.
        seed = None if schedule.seed is None else derived_seed(schedule.seed, f"match {fixture.number}")
        # A server with this key gives that id to the match that is asked for with this request id.
        request_id = secrets.token_hex(16)
        match_id = signer.derive(f"match:{request_id}")[:12].hex()
        folder.announce(fixture, match_id)
        if any(player.command for player in players):
            return _Task(fixture, players, seed, request_id, b"", None)
        secret = secrets.token_bytes(32)
        return _Task(fixture, players, seed, "", secret, signer.commit(match_id, game.rules_hash, secret, seed))

    with client_errors(), ExitStack() as stack:
        hosted = any(bot.command for bot in schedule.bots)
        host = stack.enter_context(own_server(game, folder.key_file)) if hosted else None
        begun = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="referee-"))) if hosted else None
        # The workers go before the server does, so that no bot is left to complain of it.
        stack.enter_context(executor)
        options = tuple(game.options.items())
        terms = _Terms(tuple(game.sources), options, schedule.clocks, host, folder.path.absolute(), begun)
        for match in executor.map(partial(_play, terms), map(task, islice(schedule, folder.standings.matches, None))):
            log = match.log or log_text([*match.lines, signer.seal(match.lines[-1])], game.sources).encode()
            yield folder.add(match.fixture, log, Outcome.of_lines(log.splitlines()), match.forfeits)


def check_executor(schedule: Schedule, executor: Executor) -> None:
    if executor.scheduler is not None and any(bot.command for bot in schedule.bots):
        raise UsageError("--scheduler is for built-in bots only: a bot command runs on this machine")


def _play(terms: _Terms, task: _Task) -> _Played:
    game = _compiled(terms.sources, terms.options)
    if task.commitment is not None:
        return _play_here(game, task, task.commitment)
    assert terms.host is not None and terms.begun is not None
    number = task.fixture.number
    try:
        (terms.begun / task.request_id).touch(exist_ok=False)
    except FileExistsError:
        # Its bots died with the worker. To deal it again takes an entry in the ledger.
        raise RefereeError(f"the process that ran match {number} died. The same command resumes.") from None

    def output(seat: int) -> Path:
        return terms.folder / output_file(number, seat)

    with HostedMatch(terms.host, game, task.players, terms.clocks, task.seed, output, number, task.request_id) as match:
        log, forfeits = match.finish(watch(match.tokens.spectator_token, match.connection))
    return _Played(task.fixture, log, [], forfeits)


def _play_here(game: Game, task: _Task, commitment: Commitment) -> _Played:
    bots = [make_bot(player.spec, derived_seed(task.seed, f"seat {seat}")) for seat, player in enumerate(task.players)]
    match = Match(game, task.secret, task.seed, viewers=())
    lines = match.open(commitment, _now(), {"players": [player.name for player in task.players]}).lines
    for seat, player in enumerate(task.players):
        lines += match.join(seat, player.name, None, _now()).lines
    while match.result is None:
        assert match.state is not None
        seat = match.waiting[0]
        lines += match.submit(seat, *play_decision(bots[seat], match.state, seat), _now()).lines
    return _Played(task.fixture, b"", lines, {})


@lru_cache(maxsize=2)
def _compiled(sources: tuple[Source, ...], options: tuple[tuple[str, Any], ...]) -> Game:
    return compile_sources(sources, dict(options))


def _now() -> str:
    return timestamp(time.time())
