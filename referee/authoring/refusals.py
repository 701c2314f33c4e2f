"""Finds a move that a seat may make, or is refused, differently in a state and in its twin."""

from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from referee.authoring.twins import Twin
from referee.game import State
from referee.game.engine import with_picks
from referee.runtime import verdicts
from referee.runtime.choices import Choice
from referee.runtime.layout import MoveInfo
from referee.runtime.program import RawMove
from referee.runtime.slots import KNOWN, TICKS
from referee.runtime.types import Type
from referee.syntax.source import Place

_MOST_TRIED = 100
_PICKINGS = 3


class Difference(NamedTuple):
    """`kind` is `requirement` or `message`."""

    kind: str
    place: Place
    one: str
    other: str


def difference(state: State, twin: Twin, seat: int, rng: Random) -> Difference | None:
    engine, guards = state._engine, state.game.compiled.checked.symbols.guards
    back = Twin(state, {card: old for old, card in twin.new.items()})
    listed = [list(state._legal(seat)), [back.move(move) for move in twin.state._legal(seat)]]
    odd = [move for moves, others in (listed, listed[::-1]) for move in moves if move not in others]
    tried = (islice(_attempts(state, seat, info, rng), _MOST_TRIED) for info in engine.decision(state._pause).moves)
    # A choice that only one of them can complete is told apart by that completion, which chance picks might miss.
    ours = [_completed(state, seat, move) for move in odd[:_MOST_TRIED]]
    theirs = [back.move(_completed(twin.state, seat, twin.move(move))) for move in odd[:_MOST_TRIED]]
    for moves in (ours, theirs, *tried):
        for move in (whole for one in moves for whole in _wholes(state, one, rng)):
            alike = twin.move(move)
            found = [_verdict(state, seat, move), _verdict(twin.state, seat, alike)]
            if found[0] == found[1]:
                continue
            answers = [_answer(state, seat, move, found[0]), _answer(twin.state, seat, alike, found[1])]
            if answers[0] != answers[1]:
                guard = guards[engine.layout.moves[move[0]]]
                # Offers are judged before requirements, and the first to fail is the one that told them apart.
                stops = [(one[0] == verdicts.REQUIREMENT, one[1]) if one else (2, 0) for one in found]
                required, index = min(stops)
                steps = [step for step in guard.steps if step.message is not None]
                place = guard.place if required == 2 else (steps if required else guard.offers)[index].place
                return Difference("message" if required and stops[0] == stops[1] else "requirement", place, *answers)
    if listed[0] != listed[1]:
        move = (odd or [one for one, other in zip(*listed, strict=True) if one != other])[0]
        info = engine.layout.moves[move[0]]
        one, other = (f"{_offer(each, seat, info.name)}" for each in (state, twin.state))
        return Difference("requirement", guards[info].place, one, other)
    return None


def _completed(state: State, seat: int, move: RawMove) -> RawMove:
    choice = state._engine.layout.moves[move[0]].choice
    if choice is None or move not in state._legal(seat):
        return move
    state._table[TICKS] = 0
    picks = state._engine.completed(state._table, state._pause, seat, move, ())
    return move if picks is None else with_picks(move, choice + 1, move[choice + 1].settled(picks))


def _verdict(state: State, seat: int, move: RawMove) -> Any:
    return state._engine._verdict(state._table, state._pause, seat, move)


def _answer(state: State, seat: int, move: RawMove, found: Any) -> str:
    engine, info = state._engine, state._engine.layout.moves[move[0]]
    label = engine.renderer(state._table, seat).move(info.name, info.params, move[1:], handles=False)
    if found is None:
        return f"{label} is legal"
    refusal = engine._refusal(state._table, seat, move, found)
    return f"{label} is refused because {refusal.requirement or refusal.code}: {refusal.message}"


def _offer(state: State, seat: int, name: str) -> str:
    moves = [move for move in (state.decision(seat) or {"moves": []})["moves"] if move["name"] == name]
    picks = (" picking {min} to {max} of {labels}".format(**m["choice"]) if "choice" in m else "" for m in moves)
    return "it is offered " + (
        ", ".join(move["label"] + pick for move, pick in zip(moves, picks, strict=True)) or "none"
    )


def _attempts(state: State, seat: int, info: MoveInfo, rng: Random) -> Iterator[RawMove]:
    """Moves that the seat could spell out, legal or not. Once an argument is not on offer, the later ones are moot."""
    domains = [_domain(state, seat, of, rng) for _, of in info.params]
    if not all(domains):
        return
    pending: list[tuple[Any, ...]] = [()]
    while pending:
        chosen = pending.pop()
        move = (info.number, *chosen, *(domain[0] for domain in domains[len(chosen) :]))
        found = _verdict(state, seat, move)
        if found and found[0] == verdicts.BAD_PICKS and len(chosen) > found[1]:
            yield with_picks(move, found[1] + 1, found[2])
        elif found and found[0] != verdicts.REQUIREMENT and found[1] < len(chosen):
            # Most attempts end here, so a sample of them leaves room for the others.
            if found[0] == verdicts.UNSUITED or not rng.randrange(4):
                yield move
        elif len(chosen) == len(domains):
            yield move
        else:
            pending += ((*chosen, value) for value in domains[len(chosen)])


def _domain(state: State, seat: int, of: Type, rng: Random) -> list[Any]:
    layout = state._engine.layout
    values: Sequence[Any] = {"bool": (False, True), "int": range(-1, 12), "list": [()]}.get(of.form, ())
    if of.form == "card":
        handles = state._table[KNOWN][seat][:-1]
        values = [c for c, handle in enumerate(handles) if handle < 0 or (handle and layout.cards[c].kind in of.kinds)]
    elif of.form == "name":
        values = [design.first for design in layout.designs]
    elif of.form in ("enum", "seat", "zone"):
        values = range({"enum": len(of.members), "seat": layout.seats}.get(of.form, layout.zone_hosts.count(None)))
    return rng.sample(values, len(values))


def _wholes(state: State, move: RawMove, rng: Random) -> Iterator[RawMove]:
    """The move itself, or a few ways to make its choice."""
    choice = state._engine.layout.moves[move[0]].choice
    if choice is None or not isinstance(spec := move[choice + 1], Choice):
        yield move
        return
    pool = [one for one in spec.candidates for _ in range(min(spec.repeats, spec.most))]
    for _ in range(_PICKINGS if spec.least <= spec.most else 0):
        yield with_picks(move, choice + 1, spec.settled(rng.sample(pool, rng.randint(spec.least, spec.most))))
