"""Looking ahead in this process, in worlds that the server has sampled."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from referee_client.errors import Aborted, Refused
from referee_client.moves import Decision, Move

if TYPE_CHECKING:
    from referee_client.module import Instance

# The move of a LocalWorld that ends a choice which could take more picks.
DONE = -1

_PLAYING, _ENDED, _ABORTED = range(3)
_LARGEST = 2**31 - 1


def halves(seed: int) -> tuple[int, int]:
    """A seed as the module takes it: its high and its low 32 bits."""
    return seed >> 32 & 0xFFFFFFFF, seed & 0xFFFFFFFF


class LocalWorld:
    """A full game that fits what the seat knows, and is played in this process. Make some with `Turn.sample`.

    `answer` is what has been applied here, as a move for the live decision. It is None until that move is whole, and
    stays so if a rollout came first. Once a world is aborted, all but `answer` and `free` raise `Aborted`.
    The worlds of one sample and their copies are for one thread at a time.
    """

    def __init__(self, instance: "Instance", number: int, searcher: int, decision: Decision) -> None:
        self.answer: Move | None = None
        self._instance, self._number, self._searcher = instance, number, searcher
        self._abort: str | None = None
        # The live decision, for as long as the moves that are applied go towards it.
        self._answering: Decision | None = decision
        self._index = 0
        self._picks: tuple[int, ...] = ()

    def copy(self) -> Self:
        """A world of its own, with the same dice and draws to come."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _number=self._call("copy"))
        return other

    __copy__ = copy

    def free(self) -> None:
        """Give its memory back for further copies, as `with` does. The rest goes when all worlds of the sample have."""
        if self._number >= 0:
            self._instance.call("free", self._number)
        self._number = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.free()

    def reseed(self, seed: int) -> None:
        """Give it other dice and draws to come."""
        self._call("reseed", *halves(seed))

    @property
    def over(self) -> bool:
        return bool(self._call("status") != _PLAYING)

    @property
    def seat(self) -> int | None:
        """The seat that moves next: the searching seat if it is asked, or else the first that is. None at the end."""
        return None if (seat := self._mover()) < 0 else seat

    @property
    def active(self) -> int:
        """The seat whose turn it is."""
        return int(self._call("active"))

    @property
    def decisions(self) -> int:
        """The whole moves since the game began."""
        return int(self._call("decisions"))

    def moves(self) -> Sequence[int]:
        """What `seat` may do. Each is an index into the decision's moves.

        Once a move with a choice is applied, or if that is the only move, each is a candidate's index, or DONE.
        """
        seat = self._mover()
        return self._open_picks(seat) or range(self._call("moves", seat))

    def key(self, move: int) -> int:
        """The same for the same move with the same cards, wherever in `moves` it stands. A pick is its own key."""
        seat = self._mover()
        return move if self._open_picks(seat) else int(self._call("key", seat, move))

    def apply(self, move: int) -> None:
        """Make one of `moves`. Any other raises `Refused`, and changes nothing."""
        if not isinstance(move, int):
            raise TypeError(f"a world's move is a number from its `moves()`, and this is {move!r}")
        seat, live = self._mover(), self._answering
        before, picks = self.decisions if live else 0, self._open_picks(seat)
        among = picks or range(_LARGEST)
        status = self._call("apply", seat, among.index(move)) if move in among else -1
        if status < 0:
            raise Refused("unknown_move", f"There is no move {move} in this world.")
        if live:
            if not picks:
                self._index = move
            elif move != DONE:
                self._picks += (move,)
            if self.decisions > before:
                listed, self._answering = live.moves[self._index], None
                self.answer = listed.pick(self._picks) if listed.choice else listed
        self._note(status)

    def rollout(self, most: int = 0) -> None:
        """Play at random for up to that many decisions, or with 0 to the end."""
        self._answering = None
        self._note(self._call("rollout", max(0, min(most or _LARGEST, _LARGEST))))

    def estimate(self, seat: int) -> float | None:
        """How well a seat stands, if the rules give an `estimate`."""
        return self._score("estimate", seat)

    def payoff(self, seat: int) -> float | None:
        """What a seat got, if the game has ended."""
        return self._score("payoff", seat)

    def _score(self, name: str, seat: int) -> float | None:
        value: float = self._call(name, seat)
        return None if math.isnan(value) else value

    def _mover(self) -> int:
        if self._answering:
            return self._searcher
        first: int = self._call("to_act")
        return self._searcher if first != self._searcher and self._call("moves", self._searcher) else first

    def _open_picks(self, seat: int) -> Sequence[int]:
        address = self._call("picks", seat)
        return self._instance.numbers(address) if address else ()

    def _note(self, status: int) -> None:
        """Take in the status after a change."""
        if status == _ABORTED:
            fault = self._instance.fault(self._call("fault_line"))
            self._abort = fault.reason
            raise fault

    def _call(self, name: str, *args: int) -> Any:
        if self._number < 0:
            raise ValueError("the world has been freed")
        if self._abort:
            raise Aborted(self._abort)
        try:
            return self._instance.call(name, self._number, *args)
        except Aborted as trap:
            self._abort = trap.reason
            raise
