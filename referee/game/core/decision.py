"""What one seat may do at a position: its legal moves, why another is refused, and a choice made pick by pick."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from referee.data import Data
from referee.errors import IllegalMove, UsageError
from referee.game.core.position import Picking, Position
from referee.runtime import verdicts
from referee.runtime.budget import RuleFault
from referee.runtime.choices import Choice, Picks, completion, with_picks
from referee.runtime.layout import MoveInfo, RawMove
from referee.runtime.program import MACHINE_FAULTS
from referee.runtime.slots import TICKS
from referee.text import suggestion
from referee.wording import capitalised

# In a choice that is made pick by pick, the moves are `(PICK, item)` and `(DONE,)`.
PICK, DONE = -1, -2


class Objection(NamedTuple):
    """The first reason to refuse a move. runtime/verdicts.py says what its parts are."""

    verdict: str
    number: int = 0
    detail: Any = None


def not_available(info: MoveInfo, index: int) -> IllegalMove:
    """The same refusal whether the card does not exist, cannot be seen, or is merely somewhere else."""
    return IllegalMove("not_available", f"That is not available as the `{info.params[index][0]}` of `{info.name}`.")


class Decision:
    """One seat's part in the decision at which a position has paused.

    A *head* is a listed move that picks several things, with a Choice where its picks will go.

    The rules may run out of time or memory while they judge a move. Then `admitted`, `objection` and `completed` raise
    one of MACHINE_FAULTS, and the `submit` methods abort the game.
    """

    def __init__(self, position: Position, seat: int) -> None:
        self.position = position
        self.seat = seat
        self.moves = position.legal(seat)
        self._layout = position.engine.layout

    @classmethod
    def due(cls, position: Position, seat: int) -> Self:
        """The seat's decision. Raises IllegalMove if it has none to make."""
        if position.result is not None:
            raise IllegalMove("game_over", "The game is over.")
        if type(seat) is not int or seat not in position.to_act:
            waiting = " and ".join(f"seat {other}" for other in position.to_act)
            raise IllegalMove("not_your_turn", f"It is not your decision. The game is waiting for {waiting}.")
        return cls(position, seat)

    def as_data(self, *, labels: bool = True) -> Data:
        """The decision with its whole moves, as the seat is shown it."""
        decision, renderer = self.position.decision, self.position.renderer(self.seat)
        moves = []
        for move in self.moves:
            info = self._layout.declared(move)
            args: Data = {}
            label = renderer.move(info.name, info.params, move[1:], handles=True) if labels else ""
            listed = {"name": info.name, "label": label, "args": args}
            for index, (name, of) in enumerate(info.params):
                if index != info.choice:
                    args[name] = renderer.data(move[index + 1], of)
                    continue
                spec: Choice = move[index + 1]
                listed["choice"] = {
                    "param": name,
                    "min": spec.least,
                    "max": spec.most,
                    "ordered": spec.ordered,
                    "repeats": spec.repeats,
                    "candidates": renderer.data(spec.candidates, of),
                    "labels": [renderer.words(one, of.inner, handles=True) for one in spec.candidates if labels],
                }
            moves.append(listed)
        return {"name": decision.name, "prompt": decision.prompt, "moves": moves}

    # Judging

    def move_named(self, name: object) -> MoveInfo:
        offered = self.position.decision.moves
        info = self._layout.move_named.get(name) if isinstance(name, str) else None
        if info is None:
            hint = suggestion(str(name), (move.name for move in offered))
            raise IllegalMove("unknown_move", f"This game has no move `{str(name)[:60]}`.{hint}")
        if info not in offered:
            names = ", ".join(move.name for move in offered)
            raise IllegalMove("not_now", f"`{name}` cannot be played now. This decision has: {names}.")
        return info

    def admitted(self, move: RawMove) -> RawMove:
        """The move in its standard form, if it is legal. Otherwise this raises the first reason why it is not."""
        at = self._layout.declared(move).picks_at
        if not at:
            if move in self.moves:
                return move
            try:
                objection = self.objection(move)
            except MACHINE_FAULTS:
                # The move is known to be illegal, and only the reason is missing.
                objection = None
        else:
            objection = self.objection(move)
            for head in () if objection else self.moves:
                if head[:at] == move[:at] and head[at + 1 :] == move[at + 1 :]:
                    return self._whole(head, move[at])
        raise self.refusal(move, objection or Objection(verdicts.FAULTED))

    def objection(self, move: RawMove) -> Objection | None:
        """What the move's own rules have against it."""
        self.position.table[TICKS] = 0
        return self._judged(move)

    def _judged(self, move: RawMove) -> Objection | None:
        position = self.position
        judge = position.engine.program.code[self._layout.declared(move).judge]
        try:
            found = judge(position.table, self.seat, *move[1:], *position.context)
        except MACHINE_FAULTS:
            raise
        except RuleFault:
            return Objection(verdicts.FAULTED)
        return None if found is None else Objection(*found)

    def refusal(self, move: RawMove, objection: Objection) -> IllegalMove:
        info, renderer = self._layout.declared(move), self.position.renderer(self.seat)
        verdict, number, detail = objection
        if verdict == verdicts.FAULTED:
            return IllegalMove("not_available", f"`{info.name}` cannot be played that way.")
        if verdict == verdicts.REQUIREMENT:
            name, message = info.requirements[number]
            return IllegalMove("requirement", renderer.sentence(message, detail), name)
        (param, of), value = info.params[number], move[number + 1]
        if verdict == verdicts.UNSUITED:
            words = f"{renderer.words(value, of)} cannot be the `{param}` of `{info.name}`."
            return IllegalMove("not_available", capitalised(words))
        if verdict == verdicts.BAD_PICKS and set(value) <= set(detail.candidates):
            return IllegalMove("bad_choice", detail.objection(value))
        return not_available(info, number)

    # Whole moves. Each that makes one gives it as a log names it.

    def submit(self, move: RawMove) -> Data:
        """Make a move that may not be legal."""
        try:
            move = self.admitted(move)
        except MACHINE_FAULTS as error:
            self.position.abort_at(self.seat, move, error)
            return self.position.engine.record(move)
        return self._play(move)

    def submit_index(self, index: int, picks: Sequence[int]) -> Data:
        if not isinstance(index, int) or not 0 <= index < len(self.moves):
            last = len(self.moves) - 1
            raise IllegalMove("unknown_move", f"There is no move {index}. The legal moves are 0 to {last}.")
        move = self.moves[index]
        at = self._layout.declared(move).picks_at
        if not at:
            if picks:
                raise IllegalMove("bad_choice", "This move takes no picks.")
            return self._play(move)
        candidates = move[at].candidates
        if not all(isinstance(pick, int) and 0 <= pick < len(candidates) for pick in picks):
            raise IllegalMove("bad_choice", f"The candidates are 0 to {len(candidates) - 1}.")
        return self.submit(with_picks(move, at, tuple(candidates[pick] for pick in picks)))

    def submit_listed(self, move: RawMove) -> Data:
        """Make a listed move, and any choice in it in the first legal way."""
        try:
            return self._play(self.completed(move))
        except MACHINE_FAULTS as error:
            move = self._whole(move, ())
            self.position.abort_at(self.seat, move, error)
            return self.position.engine.record(move)

    def defaults(self) -> list[RawMove]:
        """The legal moves that have the name of the decision's `default`."""
        default = self.position.decision.default
        return [move for move in self.moves if default and move[0] == default.number]

    def _play(self, move: RawMove) -> Data:
        self.position.play(self.seat, move)
        return self.position.engine.record(move)

    # A choice of several things

    def completed(self, move: RawMove) -> RawMove:
        """A listed move, with any choice in it made in the first legal way."""
        if not self._layout.declared(move).picks_at:
            return move
        self.position.table[TICKS] = 0
        return self._whole(move, self._completion(move, ()) or ())

    def picking(self) -> Picking | None:
        """The choice that the seat is in the middle of. If it is the only legal move, it has begun already."""
        if self.position.picking and self.seat in self.position.picking:
            return self.position.picking[self.seat]
        return (
            Picking(self.moves[0], ())
            if len(self.moves) == 1 and self._layout.declared(self.moves[0]).picks_at
            else None
        )

    def open_moves(self) -> Sequence[RawMove]:
        """The listed moves, or in the middle of a choice the next picks."""
        picking = self.picking()
        try:
            return self.moves if picking is None else self.next_picks(*picking)
        except MACHINE_FAULTS as error:
            raise UsageError(f"The picks cannot be listed: {error} Use `submit` to make the whole choice.") from None

    def take(self, move: RawMove) -> None:
        """Make one of `open_moves`."""
        position, picking = self.position, self.picking()
        if picking is not None:
            head, picks = picking.head, (*picking.picks, *move[1:])
        elif self._layout.declared(move).picks_at:
            head, picks = move, ()
        else:
            position.play(self.seat, move)
            return
        if move[0] == DONE or len(picks) == head[self._layout.declared(head).picks_at].most:
            position.play(self.seat, self._whole(head, picks))
        else:
            position.picking = (position.picking or {}) | {self.seat: Picking(head, picks)}

    def next_picks(self, head: RawMove, picks: Picks) -> list[RawMove]:
        """The picks that can still be completed, and `done` if the choice may end here."""
        info = self._layout.declared(head)
        spec: Choice = head[info.picks_at]
        self.position.table[TICKS] = 0
        further = spec.remaining(picks)
        if info.checks_picks:
            further = [one for one in further if self._completion(head, (*picks, one)) is not None]
        done = len(picks) >= spec.least and self._allows(head, spec.settled(picks))
        return [*((PICK, one) for one in further), *[(DONE,)] * done]

    def _completion(self, head: RawMove, picks: Picks) -> Picks | None:
        spec = head[self._layout.declared(head).picks_at]
        return completion(self.position.table, spec, picks, lambda whole: self._allows(head, whole))

    def _allows(self, head: RawMove, picks: Picks) -> bool:
        info = self._layout.declared(head)
        return not info.checks_picks or self._judged(with_picks(head, info.picks_at, picks)) is None

    def _whole(self, head: RawMove, picks: Picks) -> RawMove:
        at = self._layout.declared(head).picks_at
        return with_picks(head, at, head[at].settled(picks))
