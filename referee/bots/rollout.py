"""How a search plays on past its tree: each seat makes the move that did most for its estimate when first tried."""

from collections import Counter
from collections.abc import Hashable, Sequence
from random import Random

from referee.bots.lookahead import Stakes, active, fork, keys, make, settle
from referee.bots.situation import Option
from referee.game import Move, State
from referee.game.moves import NextPicks

# Tries of a move whose effect depends on chance or on an answer.
_TRIALS = 3
# For rules in which `active` changes seldom or never.
_LONGEST_ROUND = 60

Merit = tuple[float, float]


class Line:
    """One walk's copy of a sample.

    Luck goes with the move and not with its place in the line: a card rolls the same dice whenever it is played, and
    the same cards are drawn after a long turn as after a short one. So lines with the same luck differ by merit.
    """

    def __init__(self, sample: State, luck: bytes, seat: int) -> None:
        self.state = fork(sample, luck)
        self._luck, self._seat = luck, seat
        self._made: Counter[Hashable] = Counter()
        self._end = sample.decisions + _LONGEST_ROUND
        self._away = active(sample) != seat

    def begin(self, option: Option, rng: Random) -> None:
        self._turn_luck_to(self._seat, self.state.legal_moves(self._seat)[option.move])
        make(self.state, self._seat, option, rng)

    def play(self, seat: int, move: Move) -> None:
        self._turn_luck_to(seat, move)
        self.state.apply(seat, move)

    def round_is_over(self) -> bool:
        """Whether the searching seat's next turn has begun. Ask after every move."""
        own = active(self.state) == self._seat
        self._away |= not own
        return (own and self._away) or self.state.decisions >= self._end

    def begin_another_round(self) -> None:
        self._away = False

    def _turn_luck_to(self, seat: int, move: Move) -> None:
        # An answer shares the luck of the move that it answers.
        if seat == active(self.state):
            what = seat, *move.raw[:2]
            self._made[what] += 1
            self.state.position.reseed(b"%b%a%d" % (self._luck, what, self._made[what]))


class Habits:
    """What each move did for the seat that made it. A move is tried once in a search, and then taken on trust."""

    def __init__(self, seats: int, stakes: Stakes, rng: Random) -> None:
        self._merits: list[dict[Hashable, Merit]] = [{} for _ in range(seats)]
        self._stakes, self._rng = stakes, rng

    def merits(self, state: State, seat: int, moves: Sequence[Move]) -> list[Merit]:
        if isinstance(moves, NextPicks):
            # A single pick does nothing until the choice is whole.
            return [(0.0, self._rng.random()) for _ in moves]
        known, legal = self._merits[seat], keys(moves)
        for index, key in enumerate(legal):
            if key not in known:
                known[key] = self._try(state, seat, moves[index])
        return [known[key] for key in legal]

    def finish_round(self, line: Line) -> None:
        state = line.state
        while state.result is None and not line.round_is_over():
            seat = state.to_act[0]
            moves = state.legal_moves(seat)
            index = 0
            if len(moves) > 1:
                merits = self.merits(state, seat, moves)
                index = merits.index(max(merits))
            line.play(seat, moves[index])

    def _try(self, state: State, seat: int, move: Move) -> Merit:
        before, payoff, gain = state.estimate(seat) or 0, 0.0, 0
        for trials in range(1, _TRIALS + 1):  # noqa: B007
            after = fork(state, self._rng.randbytes(32))
            after.apply(seat, move)
            if after.result is None and after.decisions == state.decisions:
                after.playout(self._rng, 1)
            settle(after, seat, active(state), self._rng)
            payoff += self._stakes.outcome(after, seat)
            gain += (after.estimate(seat) or 0) - before
            if after.decisions == state.decisions + 1 and not after.position.has_used_chance:
                break
        return payoff / trials, gain / trials
