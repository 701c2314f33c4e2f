"""Finds a move that a seat may make, or is refused, differently in a position and in its twin."""

from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from referee.game import Game
from referee.game.core import Decision, Objection, Position, RawMove, Twin
from referee.runtime import verdicts
from referee.runtime.choices import Choice, with_picks
from referee.runtime.layout import MoveInfo
from referee.runtime.types import Type
from referee.syntax.source import Place

_MOST_TRIED = 100
_PICKINGS = 3


class Difference(NamedTuple):
    """The two answers that a seat gets, and the line to blame. `kind` is `requirement` or `message`."""

    kind: str
    place: Place
    one: str
    other: str


def difference(game: Game, position: Position, twin: Twin, seat: int, rng: Random) -> Difference | None:
    layout, guards = game.engine.layout, game.compiled.module.guards
    ours, theirs = Decision(position, seat), Decision(twin.position, seat)
    back = Twin(position, {card: old for old, card in twin.new.items()})
    listed = [list(ours.moves), [back.move(move) for move in theirs.moves]]
    odd = [move for moves, others in (listed, listed[::-1]) for move in moves if move not in others]
    tried = (islice(_attempts(ours, info, rng), _MOST_TRIED) for info in position.decision.moves)
    # A choice that only one of them can complete is told apart by that completion, which chance picks might miss.
    by_us = [_completed(ours, move) for move in odd[:_MOST_TRIED]]
    by_them = [back.move(_completed(theirs, twin.move(move))) for move in odd[:_MOST_TRIED]]
    for moves in (by_us, by_them, *tried):
        for move in (whole for one in moves for whole in _wholes(layout.declared(one), one, rng)):
            alike = twin.move(move)
            found = [ours.objection(move), theirs.objection(alike)]
            if found[0] == found[1]:
                continue
            answers = [_answer(ours, move, found[0]), _answer(theirs, alike, found[1])]
            if answers[0] != answers[1]:
                guard = guards[layout.declared(move)]
                # Offers are judged before requirements, and the first to fail is the one that told them apart.
                stops = [
                    (one.verdict == verdicts.REQUIREMENT, one.number) if one else (2, 0) for one in map(_stated, found)
                ]
                required, index = min(stops)
                place = (
                    guard.place if required == 2 else (guard.requirements if required else guard.offers)[index].place
                )
                return Difference("message" if required and stops[0] == stops[1] else "requirement", place, *answers)
    if listed[0] != listed[1]:
        move = (odd or [one for one, other in zip(*listed, strict=True) if one != other])[0]
        info = layout.declared(move)
        return Difference("requirement", guards[info].place, _offer(ours, info.name), _offer(theirs, info.name))
    return None


def _completed(decision: Decision, move: RawMove) -> RawMove:
    return decision.completed(move) if move in decision.moves else move


def _stated(objection: Objection | None) -> Objection | None:
    """The objection, if it points to a parameter or a requirement."""
    return None if objection is None or objection.verdict == verdicts.FAULTED else objection


def _answer(decision: Decision, move: RawMove, objection: Objection | None) -> str:
    info = decision.position.engine.layout.declared(move)
    label = decision.position.renderer(decision.seat).move(info.name, info.params, move[1:], handles=False)
    if objection is None:
        return f"{label} is legal"
    refusal = decision.refusal(move, objection)
    return f"{label} is refused because {refusal.requirement or refusal.code}: {refusal.message}"


def _offer(decision: Decision, name: str) -> str:
    moves = [move for move in decision.as_data()["moves"] if move["name"] == name]
    picks = (" picking {min} to {max} of {labels}".format(**m["choice"]) if "choice" in m else "" for m in moves)
    return "it is offered " + (
        ", ".join(move["label"] + pick for move, pick in zip(moves, picks, strict=True)) or "none"
    )


def _attempts(decision: Decision, info: MoveInfo, rng: Random) -> Iterator[RawMove]:
    """Moves that the seat could spell out, legal or not. Once an argument is not on offer, the later ones are moot."""
    domains = [_domain(decision.position, decision.seat, of, rng) for of in info.types]
    for index, of in enumerate(info.types):
        if of.depth and index != info.choice:
            # There are too many lists and records to try at random. Those that are offered stand for them.
            domains[index] = [*{move[index + 1]: None for move in decision.moves if move[0] == info.number}]
    if not all(domains):
        return
    pending: list[tuple[Any, ...]] = [()]
    while pending:
        chosen = pending.pop()
        move = (info.number, *chosen, *(domain[0] for domain in domains[len(chosen) :]))
        found = _stated(decision.objection(move))
        if found and found.verdict == verdicts.BAD_PICKS and len(chosen) > found.number:
            yield with_picks(move, found.number + 1, found.detail)
        elif found and found.verdict != verdicts.REQUIREMENT and found.number < len(chosen):
            # Most attempts end here, so a sample of them leaves room for the others.
            if found.verdict == verdicts.UNSUITED or not rng.randrange(4):
                yield move
        elif len(chosen) == len(domains):
            yield move
        else:
            pending += ((*chosen, value) for value in domains[len(chosen)])


def _domain(position: Position, seat: int, of: Type, rng: Random) -> list[Any]:
    layout = position.engine.layout
    values: Sequence[Any] = {"bool": (False, True), "int": range(-1, 12), "list": [()]}.get(of.form, ())
    if of.form == "card":
        handles, design = position.handles(seat)[:-1], position.renderer(seat).design
        values = [c for c, handle in enumerate(handles) if handle < 0 or (handle and design(c).kind in of.kinds)]
    elif of.form == "name":
        values = [design.first for design in layout.designs]
    elif of.form in ("enum", "seat", "zone"):
        values = range({"enum": len(of.members), "seat": layout.seats}.get(of.form, layout.zone_hosts.count(None)))
    return rng.sample(values, len(values))


def _wholes(info: MoveInfo, move: RawMove, rng: Random) -> Iterator[RawMove]:
    """The move itself, or a few ways to make its choice."""
    if not info.picks_at or not isinstance(spec := move[info.picks_at], Choice):
        yield move
        return
    pool = [one for one in spec.candidates for _ in range(min(spec.repeats, spec.most))]
    for _ in range(_PICKINGS if spec.least <= spec.most else 0):
        yield with_picks(move, info.picks_at, spec.settled(rng.sample(pool, rng.randint(spec.least, spec.most))))
