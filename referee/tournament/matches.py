"""Plays a schedule's matches on an executor's workers.

Built-in bots meet with no server and no clock, so that a seed alone decides the result. A match with a bot command in
it is played on a server of the tournament's own.
"""

import secrets
import time
from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from referee.bots import make_bot, play_decision
from referee.client.hosting import ClockSettings, Host, HostedMatch, client_errors, own_server
from referee.client.players import Player, derived_seed
from referee.errors import UsageError
from referee.executor import Executor
from referee.game import Game, Source, compile_sources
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


@dataclass(frozen=True)
class _Task:
    """A worker gets a signed commitment and never the key, since it may be on another machine."""

    fixture: Fixture
    players: tuple[Player, ...]
    seed: int | None
    secret: bytes
    commitment: Commitment | None


@dataclass(frozen=True)
class _Played:
    """A server's whole log, or else the lines of one that has yet to be sealed."""

    fixture: Fixture
    log: bytes
    lines: list[str]
    forfeits: dict[int, str]


def play_matches(schedule: Schedule, folder: Folder, executor: Executor, played: int) -> Generator[Score, None, None]:
    """Play all but the first `played` matches. Each is in the folder by the time that it is given."""
    game, signer = schedule.game, folder.signer

    def task(fixture: Fixture) -> _Task:
        players = tuple(schedule.bots[index] for index in fixture.lineup)
        # Never one deal for both seatings: a bot that remembers the first match would know the cards of the second.
        seed = None if schedule.seed is None else derived_seed(schedule.seed, f"match {fixture.number}")
        if any(player.command for player in players):
            return _Task(fixture, players, seed, b"", None)
        secret = secrets.token_bytes(32)
        return _Task(
            fixture, players, seed, secret, signer.commit(secrets.token_hex(12), game.rules_hash, secret, seed)
        )

    with client_errors(), ExitStack() as stack:
        hosted = any(bot.command for bot in schedule.bots)
        host = stack.enter_context(own_server(game, folder.key_file)) if hosted else None
        # The workers go before the server does, so that no bot is left to complain of it.
        stack.enter_context(executor)
        terms = _Terms(tuple(game.sources), tuple(game.options.items()), schedule.clocks, host, folder.path.absolute())
        for match in executor.map(partial(_play, terms), map(task, islice(schedule, played, None))):
            log = match.log or log_text([*match.lines, signer.seal(match.lines[-1])], game.sources).encode()
            seats = [schedule.bots[index].name for index in match.fixture.lineup]
            score = Score.of(match.fixture.number, seats, orjson.loads(log.rsplit(b"\n", 3)[-3]), match.forfeits)
            folder.add(score, log)
            yield score


def check_executor(schedule: Schedule, executor: Executor) -> None:
    if executor.scheduler is not None and any(bot.command for bot in schedule.bots):
        raise UsageError("--scheduler is for built-in bots only: a bot command runs on this machine")


def _play(terms: _Terms, task: _Task) -> _Played:
    game = _compiled(terms.sources, terms.options)
    if task.commitment is not None:
        return _play_here(game, task, task.commitment)
    assert terms.host is not None

    def output(seat: int) -> Path:
        return terms.folder / output_file(task.fixture.number, seat)

    with HostedMatch(terms.host, game, task.players, terms.clocks, task.seed, output, task.fixture.number) as match:
        log, forfeits = match.finish(watch(match.tokens.spectator_token, match.connection))
    return _Played(task.fixture, log, [], forfeits)


def _play_here(game: Game, task: _Task, commitment: Commitment) -> _Played:
    bots = [make_bot(player.spec, derived_seed(task.seed, f"seat {seat}")) for seat, player in enumerate(task.players)]
    match = Match(game, task.secret, task.seed, viewers=())
    lines = match.open(commitment, _now()).lines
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
