"""Looking ahead with code that is written once, and runs on either engine with the same result.

A *routine* is a function in the small part of Python that compiler/wasm/kernel_writer.py translates: whole numbers,
locals, `if`, `while`, `for` over a range, and calls. Its `//` and `%` must have no negative operand, and its `and` and
`or` must be used only as tests. It keeps all its data in a Workspace, and reaches the game only by the functions here.
Python runs it as it stands. In a module, each of these functions gives way to its namesake in kernel/workspace.py.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from math import floor, isqrt
from random import Random

from referee.compiler.wasm.kernel import workspace as kernel
from referee.errors import IllegalMove
from referee.game.core.decision import Decision
from referee.game.core.playout import playout as play_at_random
from referee.game.core.position import Position
from referee.runtime.result import Fault

Routine = Callable[..., None]
INDEX, LEAD, LISTED, RECORD, SPARE_SLOTS = kernel.INDEX, kernel.LEAD, kernel.LISTED, kernel.RECORD, kernel.SPARE_SLOTS


class BeyondModule(Exception):
    """A module has trapped, or found no memory. Python has to do the job."""


class Workspace(list[int]):
    """A row of numbers, and a position that is being played.

    `words` begin the row, and the first of them is the workspace's own. The `samples` fill the first *slots*, and
    SPARE_SLOTS follow. `seed` has 31 bits. `faults` counts the times that play here was aborted.
    """

    position: Position

    def __init__(self, words: Sequence[int], samples: Sequence[Position], seed: int) -> None:
        super().__init__(words)
        self.faults: Counter[Fault] = Counter()
        self.slots = [*samples, *[*samples[:1]] * SPARE_SLOTS]
        self.rng = Random(seed)
        self.records: dict[tuple[Hashable, int], int] = {}
        self.listing_room = 0

    def run(self, routine: Routine, *args: int) -> None:
        """Before and after, the caller may read and write as many words as it gave."""
        routine(self, *args)


# Records


def find(w: Workspace, one: int, other: int) -> int:
    """The place of the record with this key, or 0. `other` is not negative."""
    return w.records.get((one, other), 0)


def record(w: Workspace, one: Hashable, other: int) -> int:
    """The same, but a missing record is made, of RECORD zeros. Places differ between engines, so they are only keys."""
    at = w.records.setdefault((one, other), len(w))
    if at == len(w):
        w.extend([0] * RECORD)
    return at


def list_moves(w: Workspace, seat: int) -> int:
    """Count the seat's moves or next picks, and lay the places of their records out from `w[LISTED]` on.

    A move has the same record in every position. Its INDEX is set to its place in this list, and its LEAD to the record
    that it shares with moves of the same name and first argument.
    """
    decision = Decision(w.position, seat)
    moves: Sequence[tuple[object, ...]] = decision.moves
    if picking := decision.picking():
        moves = [(-1 - picking.head[0], *pick[1:]) for pick in decision.open_moves()]
    if len(moves) > w.listing_room:
        w[LISTED], w.listing_room = len(w), 2 * len(moves)
        w.extend([0] * w.listing_room)
    for index, move in enumerate(moves):
        w[w[LISTED] + index] = at = w.records.get((move, -1 - seat)) or record(w, move, -1 - seat)
        w[at + INDEX] = index
        if not w[at + LEAD]:
            w[at + LEAD] = record(w, move[:2], -1 - seat)
    return len(moves)


# Slots


def recall(w: Workspace, slot: int) -> None:
    """Play on in a copy of what the slot holds."""
    w.position = w.slots[slot].clone()


def keep(w: Workspace, slot: int) -> None:
    """Put the position in a slot. Call `recall` before playing on."""
    w.slots[slot] = w.position


# How things stand


def has_ended(w: Workspace) -> bool:
    return w.position.result is not None


def is_aborted(w: Workspace) -> bool:
    return w.position.result is not None and w.position.result.fault is not None


def to_act(w: Workspace) -> int:
    """The first seat that is waited on."""
    return w.position.to_act[0]


def must_act(w: Workspace, seat: int) -> bool:
    return seat in w.position.to_act


def is_picking(w: Workspace, seat: int) -> bool:
    position = w.position
    return position.engine.has_choice[position.decision_number] and Decision(position, seat).picking() is not None


def active(w: Workspace) -> int:
    return w.position.active


def decisions(w: Workspace) -> int:
    return w.position.decisions


def has_used_chance(w: Workspace) -> bool:
    return w.position.has_used_chance


def standing(w: Workspace, seat: int) -> int:
    """The rules' estimate, or 0."""
    return w.position.estimate(seat) or 0


def payoff(w: Workspace, seat: int) -> int:
    assert w.position.result is not None
    return w.position.result.payoffs[seat]


def is_winner(w: Workspace, seat: int) -> int:
    assert w.position.result is not None
    return seat in w.position.result.winners


# Playing


def turn_luck(w: Workspace, high: int, low: int) -> None:
    """Other dice and draws to come, by two numbers of 32 bits."""
    w.position.reseed((high << 32 | low).to_bytes(32))


def play(w: Workspace, seat: int, index: int) -> None:
    """Make the move or pick that had this INDEX."""
    position = w.position
    if position.engine.has_choice[position.decision_number]:
        decision = Decision(position, seat)
        decision.take(decision.open_moves()[index])
    else:
        position.play(seat, position.legal(seat)[index])
    _note_fault(w)


def make(w: Workspace, seat: int, at: int) -> None:
    """Make the whole move that the words from `at` on give: its index, the number of its picks, and their indexes."""
    try:
        Decision(w.position, seat).submit_index(w[at], w[at + 2 : at + 2 + w[at + 1]])
    except IllegalMove:
        # A requirement on the picks reads something hidden, and in this sample they do not pass it.
        playout(w, 1)
    else:
        _note_fault(w)


def playout(w: Workspace, most: int) -> None:
    if w.position.result is None:
        play_at_random(w.position, w.rng, most, None)
        _note_fault(w)


def _note_fault(w: Workspace) -> None:
    if w.position.result and w.position.result.fault:
        w.faults[w.position.result.fault] += 1


def below(w: Workspace, count: int) -> int:
    """A random number from 0 to `count` - 1."""
    return floor(w.rng.random() * count)


def root(number: int) -> int:
    return isqrt(number)
