"""An event's terms as a request gives them, and an event as the protocol tells it."""

import functools
from dataclasses import asdict, replace

import orjson

from referee.ledger import EventTerms, LedgerError
from referee.service import wire
from referee.service.failures import Invalid
from referee.service.storage.event_queries import StoredEvent
from referee.service.terms import TimeControl, check_text, checked_control
from referee.service.workers.jobs import GameSummary
from referee.v1 import event_pb2 as pb
from referee.v1.game_pb2 import Rules

MOST_AT_ONCE = 100

_FORMS = {pb.EVENT_FORM_ROUND_ROBIN: "round_robin", pb.EVENT_FORM_SWISS: "swiss", pb.EVENT_FORM_LADDER: "ladder"}
_ROUNDS = {"round_robin": 1, "swiss": 5, "ladder": 0}
_DECISION_MS, _SEATING_MS = 10_000, 30_000
_AT_ONCE, _WAIT_SECONDS, _NO_SHOWS = 4, 300, 3


def checked_terms(asked: pb.EventTerms, game: GameSummary, rules_hash: str) -> EventTerms:
    check_text("title", asked.title)
    if (form := _FORMS.get(asked.form)) is None:
        raise Invalid("`form` must be a round robin, a Swiss or a ladder.")
    if asked.matches_at_once > MOST_AT_ONCE:
        raise Invalid(f"`matches_at_once` is at most {MOST_AT_ONCE}.")
    if asked.no_show_limit and form == "round_robin":
        raise Invalid("A round robin has no `no_show_limit`: whoever is away loses every match that it owes.")
    control = checked_control(asked.time_control)
    decision_ms = control.decision_ms or (0 if control.bank_ms else _DECISION_MS)
    control = replace(control, decision_ms=decision_ms, seating_ms=control.seating_ms or _SEATING_MS)
    try:
        return EventTerms(
            name=asked.title,
            game=game.name,
            rules_hash=rules_hash,
            options=game.options,
            seats=game.seats,
            teams=game.teams,
            form=form,
            rounds=asked.rounds or _ROUNDS[form],
            time_control=asdict(control),
            max_illegal_moves=asked.max_illegal_moves,
            no_show_limit=0 if form == "round_robin" else asked.no_show_limit or _NO_SHOWS,
            settings={
                "matches_at_once": asked.matches_at_once or _AT_ONCE,
                "wait_seconds": asked.wait_seconds or _WAIT_SECONDS,
                "forbid_search": asked.forbid_search,
            },
        )
    except LedgerError as error:
        raise Invalid(sentence(error)) from None


def sentence(error: LedgerError) -> str:
    return f"{error.message[0].upper()}{error.message[1:]}."


def event_info(event: StoredEvent) -> pb.EventInfo:
    progress = event.progress
    info = pb.EventInfo(
        phase=pb.EventPhase.ValueType(progress.phase),
        round=progress.round,
        entrants=progress.entrants,
        matches_running=progress.running,
        matches_finished=progress.finished,
        public_key=orjson.loads(progress.head)["entry"]["key"],
    )
    info.MergeFrom(_as_opened(event.opening))
    return info


@functools.lru_cache(128)
def _as_opened(opening: str) -> pb.EventInfo:
    entry = orjson.loads(opening)["entry"]
    terms = EventTerms.of(entry)
    options = {name: wire.option_text(value) for name, value in terms.options.items()}
    told = pb.EventTerms(
        title=terms.name,
        rules=Rules(hash=terms.rules_hash, options=options),
        form=next(number for number, form in _FORMS.items() if form == terms.form),
        rounds=terms.rounds,
        time_control=TimeControl(**terms.time_control).message(),
        max_illegal_moves=terms.max_illegal_moves,
        no_show_limit=terms.no_show_limit,
        **terms.settings,
    )
    return pb.EventInfo(id=entry["event"], terms=told, game=terms.game, seats=terms.seats, opened_at=entry["time"])
