"""The course of a match, from the first seat's joining to the result.

Each method does one thing that a log can record, and returns that record, without its time or hash. `redo` does what
a record says. Live play, recovery, replay and audit all go through here.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from operator import add
from typing import Any

from referee.errors import IllegalMove, RefereeError
from referee.game import ALL_SEEING, Game, State, Viewer
from referee.replay.canonical import ZERO_HASH, canonical, linked
from referee.replay.fairness import ENTROPY_BYTES
from referee.replay.records import (
    ABORT_CAUSES,
    FORFEIT_CAUSES,
    NOTE_LENGTH,
    REFUSALS_PER_SEAT,
    LogError,
    Record,
    brief,
    clipped,
)
from referee.runtime.teams import CAUSES

# The events that each viewer is told.
Told = dict[Viewer, list[dict[str, Any]]]

_ABORT_WORDS = {
    "organiser": "The organiser aborts the match",
    "abandoned": "The match is abandoned",
    "guard": "The match is aborted, because a rule took too long",
    "log_limit": "The match is aborted, because its log is full",
}


class ResourcesExhausted(RefereeError):
    """The rules ran out of time or memory in a move. A replay would not, so a live match logs it as an abort."""

    def __init__(self, fault: Record) -> None:
        super().__init__(fault)
        self.fault = fault

    def __str__(self) -> str:
        return "{file}:{line}: {message}".format(**self.fault)


@dataclass(frozen=True)
class _Withdrawal:
    """Tells a seat that its decision is withdrawn. Clients pair a seat's decisions with its `move` events by count."""

    seat: int
    is_same_for_all = False

    def seen_by(self, viewer: Viewer) -> Record | None:
        told = {"type": "move", "seat": self.seat, "withdrawn": True, "detail": True}
        return told | {"text": f"Seat {self.seat}'s decision is withdrawn."} if viewer == self.seat else None


class MatchState:
    """The state machine of a match: who has joined, the game's `state` once it has begun, and the `result`."""

    def __init__(
        self,
        game: Game,
        deal: Callable[[], State],
        viewers: Iterable[Viewer],
        take_chance: Callable[[State], list[Record]] = State.take_chance,
    ) -> None:
        """`deal` starts the game. Events and running hashes are kept for `viewers` only."""
        self.game = game
        self.viewers = list(viewers)
        self.state: State | None = None
        self.result: Record | None = None
        self.names: list[str | None] = [None] * game.seats
        self.entropy_hashes: list[str | None] = [None] * game.seats
        self.entropies: list[bytes | None] = [None] * game.seats
        self.moves_made = [0] * game.seats
        # How many of each seat's decisions were withdrawn unanswered, because a seat dropped out meanwhile.
        self._withdrawn = [0] * game.seats
        self.events_told = [0] * game.seats
        self.running_hashes = [ZERO_HASH] * game.seats
        self._deal = deal
        self._take_chance = take_chance
        self._refusals = [0] * game.seats
        self._untold: list[Any] = []

    @property
    def phase(self) -> str:
        if self.result is not None:
            return "over"
        if self.state is not None:
            return "playing"
        return "joining" if None in self.names else "revealing"

    @property
    def waiting(self) -> tuple[int, ...]:
        """The seats that must do something next."""
        if self.result is not None:
            return ()
        if self.state is not None:
            return tuple(self.state.to_act)
        seats = range(self.game.seats)
        if None in self.names:
            return tuple(seat for seat in seats if self.names[seat] is None)
        return tuple(seat for seat in seats if self.entropy_hashes[seat] and not self.entropies[seat])

    @property
    def decisions_closed(self) -> tuple[int, ...]:
        """For each seat, the number of its last decision that is no longer open."""
        return tuple(map(add, self.moves_made, self._withdrawn))

    @property
    def hears_drop_outs(self) -> bool:
        """Whether a forfeit would now run the rules, which say what follows."""
        return self.state is not None and self.game.engine.layout.dropping is not None

    def join(self, seat: int, name: str, entropy_hash: bytes | None) -> Record:
        self._check(seat)
        if self.names[seat] is not None:
            raise IllegalMove("not_now", f"Seat {seat} has already joined.")
        if len(name) > NOTE_LENGTH:
            raise IllegalMove("bad_arguments", f"A name has at most {NOTE_LENGTH} characters.")
        record: Record = {"type": "join", "seat": seat, "name": clipped(name)}
        if entropy_hash is not None:
            if len(entropy_hash) != 32:
                raise IllegalMove("bad_arguments", "An entropy hash is the 32 bytes of a SHA-256 hash.")
            record["entropy_hash"] = self.entropy_hashes[seat] = entropy_hash.hex()
        self.names[seat] = record["name"]
        return record

    def reveal(self, seat: int, entropy: bytes) -> Record:
        self._check(seat)
        if self.phase == "joining":
            raise IllegalMove("not_now", "Entropy is revealed only when every seat has joined.")
        if self.phase == "playing" or seat not in self.waiting:
            raise IllegalMove("not_now", f"Seat {seat} has no entropy to reveal.")
        if len(entropy) != ENTROPY_BYTES or sha256(entropy).hexdigest() != self.entropy_hashes[seat]:
            raise IllegalMove("bad_arguments", f"This is not the {ENTROPY_BYTES} bytes whose hash seat {seat} sent.")
        self.entropies[seat] = entropy
        return {"type": "reveal", "seat": seat, "entropy": entropy.hex()}

    def start(self) -> Record:
        # Starting without a promised reveal would let the organiser choose among deals by dropping one.
        if self.phase != "revealing" or self.waiting:
            raise IllegalMove("not_now", "Play starts once, when every seat has joined and all entropy is revealed.")
        state = self._deal()
        record = self._played(state, {"type": "start"})
        self.state = state
        return record

    def submit_index(self, seat: int, index: int, picks: Sequence[int]) -> Record:
        state = self._in_play(seat)
        return self._played(state, {"type": "move", "seat": seat, **state.submit_index(seat, index, picks)})

    def submit(self, seat: int, name: str, args: Mapping[str, Any] | Sequence[Any]) -> Record:
        state = self._in_play(seat)
        return self._played(state, {"type": "move", "seat": seat, **state.submit(seat, name, args)})

    def default_move(self, seat: int) -> Record | None:
        """Make the rules' default move for a seat that ran out of time, if they have one."""
        state = self._in_play(seat)
        move = state.submit_default(seat)
        if move is None:
            return None
        self._untold.append({"type": "timeout", "seat": seat, "text": f"Seat {seat} runs out of time."})
        return self._played(state, {"type": "timeout", "seat": seat, **move})

    def refuse(self, seat: int, error: IllegalMove, attempt: str) -> Record | None:
        self._check(seat)
        if self._refusals[seat] >= REFUSALS_PER_SEAT:
            return None
        self._refusals[seat] += 1
        record = {"type": "refusal", "seat": seat, "attempt": clipped(attempt), "code": clipped(error.code)}
        if error.requirement is not None:
            record["requirement"] = clipped(error.requirement)
        return record | {"message": clipped(error.message)}

    def forfeit(self, seats: Sequence[int], cause: str) -> Record:
        if cause not in FORFEIT_CAUSES:
            raise ValueError(f"not a cause of forfeit: {cause}")
        losers = sorted(set(seats))
        if not losers:
            raise IllegalMove("bad_arguments", "A forfeit names at least one seat.")
        for seat in losers:
            self._check(seat)
            if cause == "timeout" and seat not in self.waiting:
                raise IllegalMove("not_your_turn", f"Seat {seat} cannot run out of time: nobody is waiting for it.")
        record = {"type": "forfeit", "seats": losers, "cause": cause}
        if self.state is not None and self.hears_drop_outs:
            asked = self.state.to_act
            self.state.drop_out(losers, cause)
            for seat in asked if self.state.result is None else ():
                self._withdrawn[seat] += 1
                self._untold.append(_Withdrawal(seat))
            return self._played(self.state, record)
        winners = sorted(seat for team in self.game.teams if set(team).isdisjoint(losers) for seat in team)
        self._end(cause, winners, " ".join(f"Seat {seat} {CAUSES[cause]} and loses." for seat in losers))
        return record

    def abort(self, cause: str, note: str, fault: Record | None = None) -> Record:
        self._check(0)
        if cause not in ABORT_CAUSES:
            raise ValueError(f"not a cause of abort: {cause}")
        note = clipped(note)
        text = _ABORT_WORDS[cause] + (f": {note}" if note else ".")
        self._end("abandoned" if cause == "abandoned" else "aborted", [], text, fault)
        return {"type": "abort", "cause": cause, "note": note} | ({"fault": fault} if fault else {})

    def take_back(self, record: Record) -> None:
        """Forget the move just made, which cannot be logged. Only an abort may follow."""
        self.result = None
        if "seat" in record:
            self.moves_made[record["seat"]] -= 1

    def redo(self, record: Record, *, same_odds: bool = True) -> None:
        """Do what a well-formed record of play says, and raise LogError unless the same record comes out.

        Without `same_odds`, chance need only have the same outcomes: other rules may draw them from another deck.
        """
        try:
            made = self._redo(record)
        except IllegalMove as error:
            what = record["type"] if "move" not in record else f"{clipped(record['move'])} {brief(record['args'])}"
            whose = f"seat {record['seat']}'s " if "seat" in record else "the "
            broken = f"requirement `{error.requirement}`" if error.requirement else error.code
            message = f"{whose}{what} is illegal: {error.message} ({broken})"
            raise LogError(message, rule=error.requirement or error.code) from None
        ours, theirs = made.get("chance"), record.get("chance")
        if not same_odds:
            ours, theirs = ([event["outcome"] for event in events or ()] for events in (ours, theirs))
        # A default move is the rules' to pick, and a choice has one standard order. As JSON, true is not 1.
        if "move" in record and (
            made["move"] != record["move"] or canonical(made["args"]) != canonical(record["args"])
        ):
            raise LogError(f"by the rules this move is {made['move']} {brief(made['args'])}", rule="move")
        if ours != theirs:
            raise LogError(_chance_difference(ours or [], theirs or []), rule="chance")

    def take_told(self, each: Callable[[int], None] | None = None) -> Told:
        """What each viewer is told since the last call. `each(seat)` is called whenever a running hash moves on.

        An event that is the same for all is put into words once, and the viewers share it.
        """
        events, self._untold = self._untold, []
        told: Told = {viewer: [] for viewer in self.viewers}
        for event in events:
            fact, bare = event if type(event) is dict else None, b""
            is_shared = fact is not None or event.is_same_for_all
            for viewer, seen in told.items():
                if fact is None or not is_shared:
                    fact, bare = event.seen_by(viewer), b""
                    if fact is None:
                        continue
                seen.append(fact)
                if viewer is not None and viewer != ALL_SEEING:
                    bare = bare or _without_words(fact)
                    self.running_hashes[viewer] = linked(self.running_hashes[viewer], bare)
                    self.events_told[viewer] += 1
                    if each is not None:
                        each(viewer)
        return told

    def _redo(self, record: Record) -> Record:
        kind = record["type"]
        seat: int = record.get("seat", 0)
        if kind == "move":
            state = self._in_play(seat)
            return self._played(state, {"seat": seat, **state.submit_record(seat, record["move"], record["args"])})
        if kind == "join":
            digest = record.get("entropy_hash")
            return self.join(seat, record["name"], bytes.fromhex(digest) if digest else None)
        if kind == "reveal":
            return self.reveal(seat, bytes.fromhex(record["entropy"]))
        if kind == "start":
            return self.start()
        if kind == "forfeit":
            return self.forfeit(record["seats"], record["cause"])
        if kind == "abort":
            return self.abort(record["cause"], record["note"], record.get("fault"))
        if kind == "timeout":
            made = self.default_move(seat)
            if made is None:
                raise IllegalMove("not_available", "The rules have no default move here.")
            return made
        if kind == "refusal":
            made = self.refuse(seat, IllegalMove(record["code"], record["message"]), record["attempt"])
            if made is None:
                raise IllegalMove("not_now", f"A log holds at most {REFUSALS_PER_SEAT} refusals for a seat.")
            return made
        raise LogError(f"a {kind} record cannot come here")

    def _check(self, seat: int) -> None:
        if self.result is not None:
            raise IllegalMove("game_over", "The match is over.")
        if not 0 <= seat < self.game.seats:
            raise IllegalMove("bad_arguments", f"There is no seat {seat}.")

    def _in_play(self, seat: int) -> State:
        self._check(seat)
        if self.state is None:
            raise IllegalMove("not_your_turn", "Play has not started.")
        return self.state

    def _played(self, state: State, record: Record) -> Record:
        result = state.result
        if result is not None and result.fault is not None and result.fault.guard:
            raise ResourcesExhausted(fault_record(result.fault))
        if chance := self._take_chance(state):
            record["chance"] = chance
        events = state.take_events()
        if self.viewers:
            self._untold += events
        if "seat" in record:
            self.moves_made[record["seat"]] += 1
        if result is not None:
            fault = None if result.fault is None else fault_record(result.fault)
            self._set_result(result.reason, list(result.winners), list(result.payoffs), fault)
        return record

    def _end(self, reason: str, winners: list[int], text: str, fault: Record | None = None) -> None:
        if self.state is not None and self.state.result is None:
            self.state.end(reason, winners)
        payoffs = [(1 if seat in winners else -1) if winners else 0 for seat in range(self.game.seats)]
        # This takes the place of whatever a move that was cut short would have told, since a replay does not run it.
        self._untold = [{"type": "end", "winners": winners, "reason": reason, "payoffs": payoffs, "text": text}]
        self._set_result(reason, winners, payoffs, fault)

    def _set_result(self, reason: str, winners: list[int], payoffs: list[int], fault: Record | None) -> None:
        self.result = {"winners": winners, "reason": reason, "payoffs": payoffs, "decisions": sum(self.moves_made)}
        if fault is not None:
            self.result["fault"] = fault


def _without_words(fact: Record) -> bytes:
    """What a running hash takes of an event."""
    bare = fact.copy()
    del bare["text"]
    bare.pop("detail", None)
    return canonical(bare)


def fault_record(fault: Any) -> Record:
    # A source is named without its folder, which is the organiser's business and differs from a replay's.
    name = fault.file.replace("\\", "/").rpartition("/")[2].removesuffix(".rules")
    return {"file": clipped(name), "line": fault.line, "message": clipped(fault.message)}


def _chance_difference(ours: list[Any], theirs: list[Any]) -> str:
    for number, (one, other) in enumerate(zip(ours, theirs, strict=False), 1):
        if one != other and not isinstance(other, dict):
            return f"chance event {number} cannot come out as {brief(other)}, as it did in the log"
        if one != other:
            return f"chance event {number} is {brief(one)} by the rules, and {brief(other)} in the log"
    return f"the number of chance events here is {len(ours)}, and in the log it is {len(theirs)}"
