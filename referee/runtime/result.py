"""How a game ended."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Fault:
    """Why a match was aborted. With `guard`, it depended on the machine, and a replay would not meet it again."""

    file: str
    line: int
    message: str
    guard: bool = False

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class Result(NamedTuple):
    """The ending of a game.

    `winners` is empty in a draw. `fault` says which line of the rules aborted the match, if one did.
    """

    winners: tuple[int, ...]
    reason: str
    payoffs: tuple[int, ...]
    fault: Fault | None = None
