"""The messages that the server sends to a worker. A `Job[R]` is run there, and its reply is an `R`.

Jobs and replies are serialised on their way to and from a process, so their fields are plain data.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from msgspec.structs import astuple

from referee.bots import Situation, make_bot
from referee.errors import Diagnostic, IllegalMove, RulesError, UsageError
from referee.game import Source, Viewer, compile_sources, complete_upload
from referee.game.explaining import explain
from referee.replay import Match
from referee.replay.page import page
from referee.service import wire
from referee.service.failures import Invalid, raise_if_unreadable
from referee.service.workers.actions import Action
from referee.service.workers.loaded_match import LoadedMatch
from referee.service.workers.results import ActionResult, Delivery, MatchStatus, Subscription
from referee.service.workers.searches import Search
from referee.service.workers.state import Variant, WorkerState
from referee.service.workers.worlds import Worlds

R = TypeVar("R")


class Job(ABC, Generic[R]):
    @abstractmethod
    def run(self, state: WorkerState) -> R: ...


@dataclass
class GameJob(Job[R]):
    """A job that may have to compile its game first."""

    variant: Variant


@dataclass
class MatchJob(Job[R]):
    """A job for a match that `OpenMatch` has put in the same worker."""

    match_id: str


@dataclass
class CheckUpload(Job[tuple[Sequence[Source], Sequence[Diagnostic]]]):
    """The reply is the upload's sources, or none if it has errors, and the diagnostics."""

    files: Sequence[tuple[str, bytes]]
    bundled: Sequence[str]

    def run(self, state: WorkerState) -> tuple[Sequence[Source], Sequence[Diagnostic]]:
        try:
            game = compile_sources(complete_upload(self.files, self.bundled))
        except RulesError as error:
            return (), error.diagnostics
        except UsageError as error:
            raise_if_unreadable(error)
            raise Invalid(str(error)) from None
        return game.sources, game.warnings


@dataclass
class MakeReplay(Job[str]):
    """The reply is the replay page of a log."""

    log: bytes
    translations: tuple[Path, ...] = ()

    def run(self, state: WorkerState) -> str:
        return page(self.log, folders=self.translations)[0]


class GameSummary(NamedTuple):
    name: str
    seats: int
    # The value of every option, including those that were not set.
    options: dict[str, Any]
    teams: Sequence[Sequence[int]]


class Summarise(GameJob[GameSummary]):
    def run(self, state: WorkerState) -> GameSummary:
        game = state.game(self.variant)
        return GameSummary(game.name, game.seats, dict(game.options), game.teams)


class Describe(GameJob[bytes]):
    """The reply is a serialised `Game` message."""

    def run(self, state: WorkerState) -> bytes:
        game = state.game(self.variant)
        if game not in state.descriptions:
            state.descriptions[game] = wire.encoded(wire.game(game.describe(), self.variant.rules.hash))
        return state.descriptions[game]


@dataclass
class OpenMatch(GameJob[None]):
    """Begin an empty copy of a match, for `Follow` to bring up to date."""

    match_id: str
    secret: bytes
    seed: int | None
    viewers: Sequence[Viewer]

    def run(self, state: WorkerState) -> None:
        CloseMatch(self.match_id).run(state)
        match = Match(state.game(self.variant), self.secret, self.seed, viewers=self.viewers)
        state.matches[self.match_id] = LoadedMatch(match)


class CloseMatch(MatchJob[None]):
    def run(self, state: WorkerState) -> None:
        state.matches.pop(self.match_id, None)
        state.worlds.pop(self.match_id, None)


@dataclass
class Follow(MatchJob[tuple[int, MatchStatus]]):
    """Replay stored entries. The reply says how many of them there was time for."""

    entries: Sequence[str]

    def run(self, state: WorkerState) -> tuple[int, MatchStatus]:
        return state.matches[self.match_id].follow(self.entries)


@dataclass
class Act(MatchJob[ActionResult]):
    """Apply an action, and make the updates that it means for these streams."""

    action: Action
    time: str
    subscriptions: Sequence[Subscription]

    def run(self, state: WorkerState) -> ActionResult:
        return state.matches[self.match_id].act(self.action, self.time, self.subscriptions)

    def __reduce__(self) -> tuple[Any, ...]:
        # One goes to a worker for every move, and plain tuples pickle faster than instances.
        action = type(self.action), *vars(self.action).values()
        return _unpickled_act, (self.match_id, action, self.time, [*map(astuple, self.subscriptions)])


def _unpickled_act(match_id: str, action: Any, time: str, subscriptions: Any) -> Act:
    kind, *fields = action
    return Act(match_id, kind(*fields), time, [*starmap(Subscription, subscriptions)])


@dataclass
class MakeSnapshot(MatchJob[Delivery]):
    subscription: Subscription

    def run(self, state: WorkerState) -> Delivery:
        return state.matches[self.match_id].snapshot(self.subscription)


@dataclass
class MakeDeliveries(MatchJob[list[Delivery]]):
    """Make the updates that these streams have yet to be sent."""

    subscriptions: Sequence[Subscription]

    def run(self, state: WorkerState) -> list[Delivery]:
        match = state.matches[self.match_id]
        return match.deliveries(self.subscriptions, match.status())


class MakeReceipts(MatchJob[list[str]]):
    """The reply is the body of each seat's receipt."""

    def run(self, state: WorkerState) -> list[str]:
        return state.matches[self.match_id].receipts()


class BotMove(NamedTuple):
    """`decision` is the id of the one that it answers. `aborted` has the lines that aborted play in its samples."""

    decision: int
    move: int
    picks: tuple[int, ...]
    aborted: set[str]


@dataclass
class AskBot(MatchJob[BotMove | None]):
    """The reply is a built-in bot's move, or None if the seat has no decision."""

    seat: int
    bot: str
    even: bool

    def run(self, state: WorkerState) -> BotMove | None:
        match = state.matches[self.match_id].match
        if match.state is None or self.seat not in match.waiting:
            return None
        aborted: set[str] = set()
        bot = make_bot(self.bot, even=self.even, on_abort=lambda fault, _: aborted.add(f"{fault.file}:{fault.line}"))
        index, picks = bot.decide(Situation(match.state, self.seat))
        return BotMove(match.decisions_closed[self.seat] + 1, index, picks, aborted)


@dataclass
class Explain(MatchJob[list[IllegalMove]]):
    """The reply is why the seat has no legal move with these things, as `explain` gives it."""

    seat: int
    things: Sequence[Any]
    move: str

    def run(self, state: WorkerState) -> list[IllegalMove]:
        playing = state.matches[self.match_id].match.state
        assert playing is not None
        return explain(playing, self.seat, self.things, self.move)


@dataclass
class RunSearch(MatchJob[bytes]):
    seat: int
    most_worlds: int
    search: Search

    def run(self, state: WorkerState) -> bytes:
        worlds = state.worlds.setdefault(self.match_id, {})
        if self.seat not in worlds:
            worlds[self.seat] = Worlds(state.matches[self.match_id].match, self.seat, self.most_worlds)
        return self.search.run(worlds[self.seat])
