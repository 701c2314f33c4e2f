"""Cuts an aborted game down to a few moves, and writes those as a scenario."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from referee.data import Data
from referee.errors import IllegalMove
from referee.game import Fault, Game
from referee.game.arguments import submit_named
from referee.game.core import Decision, DropOut, Position, seed_key
from referee.wording import quoted

# A seat, and its move as a log names it.
Played = tuple[int, Data]
# What stands for a seat's resignation among them.
RESIGNS: Data = {"move": "", "args": {}}

LONGEST = 5_000
_MOST_REPLAYS = 300
_MOST_MOVES = 50_000
_MOST_FIXED = 200
_FIXED_AS = {"draw": "draws", "roll": "dice", "random": "random"}


@dataclass
class Script:
    """The course of one game. `chance[0]` is what came up before the first move, and `chance[n]` after the nth."""

    moves: list[Played] = field(default_factory=list)
    chance: list[list[Data]] = field(default_factory=list)
    fault: Fault | None = None


def resign(seat: int, position: Position) -> None:
    position.drop_out(DropOut((seat,), "resignation"))


def shortened(game: Game, script: Script) -> Script:
    """Drop runs of moves, longest first, for as long as the game is still aborted at the same line."""
    best = _Replay(game, script.moves, script, eager=False).run(len(script.moves))
    if best.fault is None or best.fault.guard:
        return best
    wanted, size = best.moves, len(best.moves)
    replays = min(_MOST_REPLAYS, _MOST_MOVES // (size + 1))
    while size and replays > 0:
        start = 0
        while start < len(wanted) and replays > 0:
            fewer = wanted[:start] + wanted[start + size :]
            tries = (_Replay(game, fewer, script, eager=eager).run(len(best.moves)) for eager in (True, False))
            replays -= 2
            if found := next((one for one in tries if one.fault == best.fault), None):
                wanted, best = fewer, found
            else:
                start += size
        size = min(size // 2, len(wanted))
    return best


class _Replay:
    """A game that makes those of the `wanted` moves that it can, and idle ones between.

    Chance comes out as in the `original` where it can. If `eager`, the cards that the moves name are drawn first.
    """

    def __init__(self, game: Game, wanted: list[Played], original: Script, *, eager: bool) -> None:
        self.wanted, self.eager = deque(wanted), eager
        self.outcomes = {kind: [one for run in original.chance for one in _outcomes(run, kind)] for kind in _FIXED_AS}
        self.position = Position(game.engine, seed_key(0))
        self.position.use_chance(self._chance)
        self.position.watch()

    def run(self, most: int) -> Script:
        position = self.position
        position.begin()
        script = Script(chance=[position.take_chance()])
        while position.result is None and len(script.moves) < most:
            script.moves.append(self._move())
            script.chance.append(position.take_chance())
        script.fault = position.result and position.result.fault
        return script

    def _move(self) -> Played:
        while self.wanted:
            seat, record = self.wanted.popleft()
            if record is RESIGNS and seat not in self.position.out:
                resign(seat, self.position)
                return seat, record
            try:
                decision = Decision.due(self.position, seat)
                return seat, submit_named(decision, record["move"], record["args"], by_handle=False)
            except IllegalMove as refusal:
                if refusal.code in ("not_your_turn", "not_now"):
                    self.wanted.appendleft((seat, record))
                    break
        decision = Decision(self.position, self.position.to_act[0])
        return decision.seat, decision.submit_listed((decision.defaults() or decision.moves)[-1])

    def _chance(self, kind: str, outcomes: Sequence[Any]) -> int:
        queue = self.outcomes[kind]
        if kind == "roll":
            return min(int(queue.pop(0)), len(outcomes)) - 1 if queue else 0
        listed = list(outcomes)
        mine = (record for seat, record in self.wanted if self.eager and seat == self.position.active)
        named = (value for record in mine for value in record["args"].values() if kind == "draw")
        found = next((one for one in (*named, *queue) if one in listed), listed[0])
        if found in queue:
            queue.remove(found)
        return listed.index(found)


def as_scenario(game: Game, script: Script) -> str:
    """It fails for as long as the rules abort."""
    changed = (one for one in game.describe()["options"] if one["value"] != one["default"])
    lines = [f"with {one['name']} = {_spelled(game, one['value'])}" for one in changed]
    steps = ["begin", *(_play(game, *played) for played in script.moves)]
    for step, chance in zip(steps, script.chance, strict=True):
        lines += [*_fixes(game, chance), step]
    return "\n".join(['scenario "The game is not aborted":', *(f"    {line}" for line in lines)])


def last_moves(game: Game, script: Script) -> str:
    """For a game that is too long to replay."""
    lines = [f"# The last of {len(script.moves):,} moves:", *(_play(game, *played) for played in script.moves[-6:])]
    return "\n".join(lines)


def _play(game: Game, seat: int, record: Data) -> str:
    if record is RESIGNS:
        return f"drop_out({seat})"
    args = ", ".join(_spelled(game, value) for value in record["args"].values())
    return f"play {seat}: {record['move']}" + (args and f"({args})")


def _outcomes(chance: list[Data], kind: str) -> list[Any]:
    """An endless loop may roll without end, so only the first are kept."""
    return list(islice((one["outcome"] for one in chance if one["kind"] == kind), _MOST_FIXED))


def _fixes(game: Game, chance: list[Data]) -> Iterator[str]:
    for kind, word in _FIXED_AS.items():
        values = [_spelled(game, one) for one in _outcomes(chance, kind)]
        size = 5 if kind == "draw" else 20
        yield from (f"fix {word} {', '.join(values[at : at + size])}" for at in range(0, len(values), size))


def _spelled(game: Game, value: Any) -> str:
    """A logged value, as a scenario writes it."""
    symbols = game.compiled.symbols
    if isinstance(value, list):
        return f"[{', '.join(_spelled(game, item) for item in value)}]"
    if not isinstance(value, str):
        return str(value).lower()
    if value in symbols.layout.card_numbers:
        name, _, number = value.rpartition("#")
        return f"copy({name})" if number == "1" else f"copy({name}, {number})"
    owner, _, zone = value.rpartition(".")
    if owner.isdecimal() and f"Seat.{zone}" in symbols.families:
        return f"seats[{owner}].{zone}"
    if owner in symbols.layout.card_numbers:
        return f"{_spelled(game, owner)}.{zone}"
    named = value in symbols.members or value in symbols.layout.design_named or value in symbols.families
    return value if named else quoted(value)
