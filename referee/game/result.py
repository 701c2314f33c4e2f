"""How a game ended."""

from typing import NamedTuple

from referee.runtime.program import Fault


class Result(NamedTuple):
    """`winners` is empty in a draw. `fault` says which line of the rules aborted the match, if one did."""

    winners: tuple[int, ...]
    reason: str
    payoffs: tuple[int, ...]
    fault: Fault | None = None
