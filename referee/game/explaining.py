"""Tells a seat why it cannot use something, which is less than a whole move: a card that it has pointed at, say.

It tries moves that the seat could spell out, in an order that rests only on what the seat knows. So it tells nothing
that `submit` would not.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from referee.errors import IllegalMove
from referee.game.arguments import Reader
from referee.game.core.decision import Decision, Objection
from referee.game.state import State
from referee.runtime import verdicts
from referee.runtime.choices import Choice, with_picks
from referee.runtime.layout import MoveInfo, RawMove
from referee.runtime.program import MACHINE_FAULTS
from referee.runtime.types import Type
from referee.wording import capitalised

# Of each move, and then of the ways to give its parameters the things.
_MOST_TRIED = 500
_MOST_PLACINGS = 24
_NUMBERS = range(21)

# By the index of a parameter: the things that it is given. Only a choice takes more than one.
_Placing = dict[int, tuple[Any, ...]]


def explain(state: State, seat: int, things: Sequence[Any], name: str = "") -> list[IllegalMove]:
    """Why no legal move, or none with this name, has all these among its arguments. Empty if one has.

    The things are given as `State.submit` takes arguments. The refusal that passed most requirements comes first.
    """
    try:
        decision = Decision.due(state.position, seat)
        moves = [decision.move_named(name)] if name else decision.position.decision.moves
    except IllegalMove as refusal:
        return [refusal.with_traceback(None)]
    search = _Search(decision)
    placings = {info: list(islice(search.placings(info, things), _MOST_PLACINGS)) for info in moves}
    if any(_fits(move, placing) for info in moves for placing in placings[info] for move in search.legal(info)):
        return []
    found = []
    for info in moves:
        tried = islice((one for placing in placings[info] for one in search.attempts(info, placing)), _MOST_TRIED)
        with suppress(*MACHINE_FAULTS):
            if unmet := [(move, why) for move, why in tried if why and why.verdict == verdicts.REQUIREMENT]:
                found.append(max(unmet, key=lambda one: one[1].number))
    refusals = [decision.refusal(*one) for one in sorted(found, key=lambda one: -one[1].number)]
    unique = {refusal.message: refusal for refusal in reversed(refusals)}
    return [one for one in refusals if unique[one.message] is one] or [search.plain_refusal(things, name)]


def _fits(move: RawMove, placing: _Placing) -> bool:
    def has(argument: Any, given: tuple[Any, ...]) -> bool:
        return set(given) <= set(argument.candidates) if isinstance(argument, Choice) else given == (argument,)

    return all(has(move[index + 1], given) for index, given in placing.items())


class _Search:
    def __init__(self, decision: Decision) -> None:
        position = decision.position
        self._decision = decision
        self._layout = position.engine.layout
        self._handles = position.handles(decision.seat)
        self._reader = Reader(self._layout, self._handles, position.table)

    def legal(self, info: MoveInfo) -> list[RawMove]:
        return [move for move in self._decision.moves if move[0] == info.number]

    def placings(self, info: MoveInfo, things: Sequence[Any]) -> Iterator[_Placing]:
        """The ways to give each thing to a parameter of its type."""
        if not things:
            yield {}
            return
        types = [of.inner if index == info.choice else of for index, of in enumerate(info.types)]
        read = [(index, value) for index, of in enumerate(types) for value in self._read(things[0], of)]
        for rest in islice(self.placings(info, things[1:]), _MOST_PLACINGS) if read else ():
            for index, value in read:
                if index not in rest or index == info.choice:
                    yield rest | {index: (value, *rest.get(index, ()))}

    def attempts(self, info: MoveInfo, placing: _Placing) -> Iterator[tuple[RawMove, Objection | None]]:
        """Each move that is tried, with what is against it. Once an argument is not on offer, later ones are moot."""
        domains = [
            [placing.get(index, ())] if index == info.choice else placing.get(index) or self._domain(info, index)
            for index in range(len(info.params))
        ]
        pending: list[tuple[Any, ...]] = [()] if all(domains) else []
        while pending:
            chosen = pending.pop()
            move, why = self._judged((info.number, *chosen, *(domain[0] for domain in domains[len(chosen) :])))
            yield move, why
            is_moot = why and why.verdict not in (verdicts.REQUIREMENT, verdicts.FAULTED) and why.number < len(chosen)
            if len(chosen) < len(domains) and not is_moot:
                pending += ((*chosen, value) for value in reversed(domains[len(chosen)]))

    def plain_refusal(self, things: Sequence[Any], name: str) -> IllegalMove:
        renderer, card = self._decision.position.renderer(self._decision.seat), Type("card")
        named = [renderer.words(value, card) for thing in things[:1] for value in self._read(thing, card)]
        subject = named[0] if named else "that" if things or not name else f"`{name}`"
        how = "used that way" if len(things) > 1 or (things and name) else "used" if things else "played"
        return IllegalMove("not_available", capitalised(f"{subject} cannot be {how} now."))

    def _judged(self, move: RawMove) -> tuple[RawMove, Objection | None]:
        """A choice with too few picks is first filled up with other candidates."""
        why = self._decision.objection(move)
        if why and why.verdict == verdicts.BAD_PICKS:
            picks, choice = move[why.number + 1], why.detail
            others = [one for one in choice.candidates if one not in picks] * choice.repeats
            move = with_picks(move, why.number + 1, (*picks, *others[: max(choice.least - len(picks), 0)]))
            why = self._decision.objection(move)
        return move, why

    def _read(self, thing: Any, of: Type) -> list[Any]:
        """The thing as a value of this type, or nothing if it is not one. A bare number is only ever a number."""
        if type(thing) is int and of.plain.form != "int":
            return []
        try:
            return [self._reader.value(thing, of)]
        except (TypeError, LookupError):
            return []

    def _domain(self, info: MoveInfo, index: int) -> Sequence[Any]:
        """Values to try for a parameter, beginning with those that it has in a legal move."""
        layout, of = self._layout, info.params[index][1].plain
        values: Sequence[Any] = {"bool": (False, True), "int": _NUMBERS}.get(of.form, ())
        if of.form == "card":
            handles, design = self._handles, self._decision.position.renderer(self._decision.seat).design
            known = sorted((abs(handle), card) for card, handle in enumerate(handles[:-1]) if handle)
            values = [card for _, card in known if handles[card] < 0 or design(card).kind in of.kinds]
        elif of.form == "name":
            values = [design.first for design in layout.designs]
        elif of.form in ("enum", "seat"):
            values = range(len(of.members) or layout.seats)
        return list(dict.fromkeys([*(move[index + 1] for move in self.legal(info)), *values]))
