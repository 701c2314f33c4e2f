"""What all states of one game share: its code, and the judging of a move against a paused table."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from referee.compiler.build import Compiled
from referee.errors import IllegalMove
from referee.game.moves import DONE, PICK, PlainMoves
from referee.game.spelling import not_available
from referee.runtime import verdicts
from referee.runtime.budget import RuleFault
from referee.runtime.choices import Choice, Picks, completion
from referee.runtime.layout import DecisionInfo, MoveInfo
from referee.runtime.program import MACHINE_FAULTS, Pause, RawMove
from referee.runtime.rendering import Renderer, logged
from referee.runtime.slots import KNOWN, TICKS, Table
from referee.runtime.views import ViewBuilder
from referee.text import suggestion

Data = dict[str, Any]


def legal(pause: Pause, seat: int) -> Sequence[RawMove]:
    moves: Sequence[RawMove] = pause[3] if type(pause[2]) is int else pause[3][pause[2].index(seat)]
    return moves


class Engine:
    def __init__(self, compiled: Compiled) -> None:
        checked, self.program = compiled.checked, compiled.program
        assert checked.main is not None
        self.layout = self.program.layout
        self.main: Callable[..., Any] = self.program.code[checked.main.symbol]
        self.check_wins: Callable[[Table], None] = self.program.code[checked.symbols.wins.symbol]
        self.estimate = self.program.code[checked.estimate.symbol] if checked.estimate else None
        self.assumptions = [(self.program.code[one.symbol], bool(one.params)) for one in checked.assumptions]
        self.alone = tuple((seat,) for seat in range(self.layout.seats))
        # By decision: whether any of its moves picks several things, and whether none has a parameter at all.
        self.has_choice = tuple(any(move.at for move in one.moves) for one in self.layout.decisions)
        self.is_plain = tuple(not any(move.params for move in one.moves) for one in self.layout.decisions)
        self.plain_moves = PlainMoves(self.layout)
        self.pieces = self.program.pieces
        # A table on which nobody's knowledge is kept, unless play itself depends on that.
        self.blind = self.program.initial.copy()
        if not self.program.needs_knowledge:
            self.blind[KNOWN] = None

    @cached_property
    def views(self) -> ViewBuilder:
        return ViewBuilder(self.program)

    def decision(self, pause: Pause) -> DecisionInfo:
        info: DecisionInfo = self.layout.decisions[pause[4]]
        return info

    def relisted(self, table: Table, pause: Pause) -> Pause:
        """The same pause, with its legal moves worked out again for a table that was changed from outside."""
        lister, who = self.program.code[self.decision(pause).lister], pause[2]
        table[TICKS] = 0
        moves = lister(table, who, *pause[5]) if type(who) is int else tuple(lister(table, seat) for seat in who)
        return (*pause[:3], moves, *pause[4:])

    def move_named(self, pause: Pause, name: object) -> MoveInfo:
        decision = self.decision(pause)
        info = self.layout.move_named.get(name) if isinstance(name, str) else None
        if info is None:
            hint = suggestion(str(name), (move.name for move in decision.moves))
            raise IllegalMove("unknown_move", f"This game has no move `{str(name)[:60]}`.{hint}")
        if info not in decision.moves:
            offered = ", ".join(move.name for move in decision.moves)
            raise IllegalMove("not_now", f"`{name}` cannot be played now. This decision has: {offered}.")
        return info

    def admitted(self, table: Table, pause: Pause, seat: int, move: RawMove) -> RawMove:
        """The move in its standard form, if it is legal. Otherwise this raises the first reason why it is not.

        It raises one of MACHINE_FAULTS if the rules were stopped before they could tell.
        """
        info: MoveInfo = self.layout.moves[move[0]]
        if info.choice is None:
            if move in legal(pause, seat):
                return move
            try:
                found = self._verdict(table, pause, seat, move)
            except MACHINE_FAULTS:
                # The move is known to be illegal, and only the reason is missing.
                found = ()
        elif (found := self._verdict(table, pause, seat, move)) is None:
            at = info.at
            for listed in legal(pause, seat):
                if listed[:at] == move[:at] and listed[at + 1 :] == move[at + 1 :]:
                    return with_picks(listed, at, listed[at].settled(move[at]))
        raise self._refusal(table, seat, move, found)

    def _verdict(self, table: Table, pause: Pause, seat: int, move: RawMove) -> Any:
        table[TICKS] = 0
        return self._judged(table, pause, seat, move)

    def _judged(self, table: Table, pause: Pause, seat: int, move: RawMove) -> Any:
        try:
            return self.program.code[self.layout.moves[move[0]].judge](table, seat, *move[1:], *pause[5])
        except MACHINE_FAULTS:
            raise
        except RuleFault:
            return ()

    def _refusal(self, table: Table, seat: int, move: RawMove, found: Any) -> IllegalMove:
        info, renderer = self.layout.moves[move[0]], self.renderer(table, seat)
        if not found:
            return IllegalMove("not_available", f"`{info.name}` cannot be played that way.")
        verdict, index, detail = found
        if verdict == verdicts.REQUIREMENT:
            name, message = info.requirements[index]
            return IllegalMove("requirement", renderer.sentence(message, detail), name)
        (param, of), value = info.params[index], move[index + 1]
        if verdict == verdicts.UNSUITED:
            message = f"{renderer.words(value, of)} cannot be the `{param}` of `{info.name}`."
            return IllegalMove("not_available", message[0].upper() + message[1:])
        if verdict == verdicts.BAD_PICKS and set(value) <= set(detail.candidates):
            return IllegalMove("bad_choice", detail.objection(value))
        return not_available(info, index)

    def renderer(self, table: Table, seat: int) -> Renderer:
        return Renderer(self.layout, table[KNOWN][seat].__getitem__)

    def completed(self, table: Table, pause: Pause, seat: int, head: RawMove, picks: Picks) -> Picks | None:
        """A legal way to finish a choice that starts with these picks, or None."""
        at = self.layout.moves[head[0]].at
        return completion(table, head[at], picks, lambda whole: self._allows(table, pause, seat, head, whole))

    def _allows(self, table: Table, pause: Pause, seat: int, head: RawMove, picks: Picks) -> bool:
        info = self.layout.moves[head[0]]
        return not info.checks_picks or self._judged(table, pause, seat, with_picks(head, info.at, picks)) is None

    def next_picks(self, table: Table, pause: Pause, seat: int, head: RawMove, picks: Picks) -> list[RawMove]:
        """The picks that can still be completed, and `done` if the choice may end here."""
        info = self.layout.moves[head[0]]
        spec: Choice = head[info.at]
        table[TICKS] = 0
        further = spec.remaining(picks)
        if info.checks_picks:
            further = [one for one in further if self.completed(table, pause, seat, head, (*picks, one)) is not None]
        done = len(picks) >= spec.least and self._allows(table, pause, seat, head, spec.settled(picks))
        return [*((PICK, one) for one in further), *[(DONE,)] * done]

    def offered(self, table: Table, pause: Pause, seat: int) -> Data:
        """A decision with its whole moves, as plain data."""
        decision, renderer = self.decision(pause), self.renderer(table, seat)
        moves = []
        for move in legal(pause, seat):
            info = self.layout.moves[move[0]]
            args: Data = {}
            listed = {
                "name": info.name,
                "label": renderer.move(info.name, info.params, move[1:], handles=True),
                "args": args,
            }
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
                    "labels": [renderer.words(one, of.inner, handles=True) for one in spec.candidates],
                }
            moves.append(listed)
        return {"name": decision.name, "prompt": decision.prompt, "moves": moves}

    def record(self, move: RawMove) -> Data:
        """A whole move as a log names it."""
        info = self.layout.moves[move[0]]
        args = {name: logged(self.layout, value, of) for (name, of), value in zip(info.params, move[1:], strict=True)}
        return {"move": info.name, "args": args}


def with_picks(head: RawMove, at: int, picks: Picks) -> RawMove:
    return (*head[:at], picks, *head[at + 1 :])
