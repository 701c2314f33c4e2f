"""The actions that change a match. Each writes its lines to the log."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from referee.errors import IllegalMove
from referee.replay import Match, Step
from referee.service.wire import PlainMove, not_a_move
from referee.service.workers.results import MatchStatus

IfIllegal = Literal["ignore", "log", "forfeit"]


class Action(ABC):
    def is_trusted(self, status: MatchStatus) -> bool:
        """Whether it only ends the match, and so runs without a worker's limits: see `Worker.run`."""
        return False

    @abstractmethod
    def apply(self, match: Match, time: str) -> Step:
        """Raises IllegalMove, with the match unchanged, if it is refused."""

    def on_refusal(self, match: Match, error: IllegalMove, time: str) -> list[Step]:
        """Apply what follows from being refused."""
        return []


@dataclass
class Sit(Action):
    seat: int
    name: str
    entropy_hash: bytes | None

    def apply(self, match: Match, time: str) -> Step:
        return match.join(self.seat, self.name, self.entropy_hash, time)


@dataclass
class Reveal(Action):
    seat: int
    entropy: bytes

    def apply(self, match: Match, time: str) -> Step:
        return match.reveal(self.seat, self.entropy, time)


@dataclass
class Submit(Action):
    seat: int
    move: PlainMove
    if_illegal: IfIllegal
    note: str = ""

    def apply(self, match: Match, time: str) -> Step:
        which, rest = self.move
        if which is None:
            raise not_a_move()
        if isinstance(which, int):
            return match.submit_index(self.seat, which, rest, time, self.note)
        return match.submit(self.seat, which, rest, time, self.note)

    def on_refusal(self, match: Match, error: IllegalMove, time: str) -> list[Step]:
        if self.if_illegal == "ignore":
            return []
        which, rest = self.move
        attempt = "no move" if which is None else f"{which} {rest or ''}".strip()
        logged = match.refuse(self.seat, error, attempt, time)
        return [logged, match.forfeit(self.seat, "forfeit", time)] if self.if_illegal == "forfeit" else [logged]


@dataclass
class TimeOut(Action):
    """Make the seat's default move. If the rules have none, the seat forfeits."""

    seat: int

    def apply(self, match: Match, time: str) -> Step:
        return match.timeout(self.seat, time)


@dataclass
class Forfeit(Action):
    seats: Sequence[int]
    cause: str

    def is_trusted(self, status: MatchStatus) -> bool:
        return not status.hears_drop_outs

    def apply(self, match: Match, time: str) -> Step:
        return match.forfeit(self.seats, self.cause, time)


@dataclass
class Abort(Action):
    cause: str
    note: str

    def is_trusted(self, status: MatchStatus) -> bool:
        return True

    def apply(self, match: Match, time: str) -> Step:
        return match.abort(self.cause, self.note, time)
