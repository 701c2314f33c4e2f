"""Practice matches: unrated, under an event's rules and clocks, against built-in bots or other entrants."""

import hashlib
import secrets
from dataclasses import replace

from referee.bots import BOT_NAMES
from referee.service import wire
from referee.service.events.names import folded
from referee.service.events.step import Step
from referee.service.failures import Forbidden, Invalid, NotFound, OverLimit, Taken, WrongPhase
from referee.service.storage import event_queries as queries
from referee.service.storage.event_queries import StoredEntrant, StoredSeat
from referee.service.terms import Terms
from referee.v1.event_pb2 import Opponent, PractiseRequest

_HOUR_MS = 3_600_000


def add_practice(step: Step, asker: StoredEntrant, request: PractiseRequest) -> Terms:
    """Make the match, or give the one that this request has made before."""
    context, store = step.context, step.store
    match_id = context.signer.derive(f"practice:{asker.id}:{request.request_id or secrets.token_hex(16)}")[:12].hex()
    seat = request.seat if request.HasField("seat") else None
    digest = hashlib.sha256(wire.encoded(PractiseRequest(opponents=request.opponents, seat=seat))).hexdigest()
    if made := store.match(match_id):
        if made.terms.request != digest:
            raise Taken("This `request_id` has been used for a practice match with other settings.")
        return made.terms
    step.check_not_closed()
    if step.record.left.get(asker.name) == "removed":
        raise Forbidden("The organiser has removed this entrant from the event.")
    seats = step.ledger.terms.seats
    seat = secrets.randbelow(seats) if seat is None else seat
    if seat >= seats:
        raise Invalid(f"The game has no seat {seat}.")
    table = [_opponent(step, opponent) for opponent in _for_each_seat(request, seats - 1)]
    table.insert(seat, (asker.name, ""))
    entrants = {number: name for number, (name, bot) in enumerate(table) if not bot}
    if len(set(entrants.values())) < len(entrants):
        raise Invalid("An entrant can have only one seat in a match.")
    for name in entrants.values():
        _check_limits(step, name, name == asker.name)
    store.check_room(match_id, context.limits.matches)

    terms = step.match_terms(match_id, [name for name, _ in table])
    bots = [bot for _, bot in table]
    terms = replace(terms, label=f"practice {terms.event}", request=digest, practice=True, bots=bots)
    [key], now = step.create([terms]), context.time.now()
    rows = [
        StoredSeat(key, number, asker.event, name, 0, 0, asked=now if number == seat else None)
        for number, name in entrants.items()
    ]
    store.database.insert("seats", rows)
    step.change(last_practice=key)
    return terms


def seat_of(terms: Terms, name: str) -> int:
    return next(seat for seat, player in enumerate(terms.players) if player == name and not terms.bots[seat])


def _for_each_seat(request: PractiseRequest, others: int) -> list[Opponent]:
    opponents = list(request.opponents) or [Opponent(bot="random")]
    if len(opponents) == 1 and opponents[0].HasField("bot"):
        return opponents * others
    if len(opponents) != others:
        raise Invalid(f"Name an opponent for each other seat, which makes {others}, or one built-in bot for all.")
    return opponents


def _opponent(step: Step, opponent: Opponent) -> tuple[str, str]:
    """Its name, and the built-in bot that it is, if it is one."""
    if not opponent.HasField("entrant"):
        if opponent.bot not in BOT_NAMES:
            raise Invalid(f"The built-in bots are {', '.join(BOT_NAMES)}.")
        return opponent.bot, opponent.bot
    entrant = queries.entrant_named(step.store, step.event.key, folded(opponent.entrant))
    if entrant is None:
        raise NotFound(f"There is no entrant or built-in bot called `{folded(opponent.entrant)[:60]}`.")
    wishes = step.present.get(entrant.name)
    if wishes is None or not wishes.accept_practice or step.record.left.get(entrant.name) == "removed":
        raise WrongPhase(f"`{entrant.name}` is not attending, or does not accept practice matches.")
    return entrant.name, ""


def _check_limits(step: Step, name: str, is_asker: bool) -> None:
    limits = step.context.limits
    playing, asked = queries.practice_counts(step.store, step.event.key, name, step.context.time.now() - _HOUR_MS)
    if playing >= limits.practices_at_once:
        limit = f"the limit `practices_at_once` is {limits.practices_at_once}"
        raise OverLimit(f"`{name}` has too many unfinished practice matches: {limit}.")
    if is_asker and asked >= limits.practices_per_hour:
        raise OverLimit(f"Too many practice matches: the limit `practices_per_hour` is {limits.practices_per_hour}.")
