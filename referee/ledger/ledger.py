"""The state of an event, which changes only by taking in the next entry. Writing, recovery and audit all do that."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any

from referee.ledger import pairing
from referee.ledger.entrants import Entrant, Lineup, note_pairing, note_points
from referee.ledger.entries import Head, LedgerError
from referee.ledger.outcome import Outcome
from referee.ledger.seating import by_history, in_turn, meetings_in_a_round
from referee.ledger.standings import Standings
from referee.ledger.terms import EventTerms
from referee.replay.canonical import ZERO_HASH
from referee.replay.records import NOTE_LENGTH, Record, brief
from referee.replay.signing import Signer
from referee.text import printable

MOST_KEYS = 1_000


@dataclass(frozen=True)
class Pairing:
    """An announced match. Pairings count from 1, and the number names the match's log in a folder."""

    number: int
    match: str
    seats: Lineup


class Ledger:
    """It does no I/O, keeps no entries and never reads a clock. A call that raises LedgerError has changed nothing.

    Begin with `open`, or `follow` each stored line. Each method that takes a signer gives the heads to store.
    """

    def __init__(self) -> None:
        self.event = ""
        self.head: Head | None = None
        # The key that is to sign the next entry, and all that the ledger has had, the oldest first.
        self.key = ""
        self.keys: list[str] = []
        self.rounds = 0
        self.round = 0
        self.ended = False
        self.entrants: dict[str, Entrant] = {}
        self.pairings = 0
        self.running: dict[str, Pairing] = {}
        self.standings = Standings()
        self._terms: EventTerms | None = None
        self._hash = ZERO_HASH.hex()
        self._matches: set[str] = set()
        self._meetings = Counter[pairing.Group]()
        self._most_meetings = 0
        # The tables of the Swiss round that have yet to be paired.
        self._tables: dict[Lineup, None] = {}

    @property
    def terms(self) -> EventTerms:
        if self._terms is None:
            raise LedgerError("a ledger begins with its terms")
        return self._terms

    @property
    def size(self) -> int:
        return self.head.number if self.head else 0

    @property
    def played_out(self) -> bool:
        """Whether every match of a Swiss, or of a round robin among those who have not left, has its result."""
        if self.running or self.terms.form == "ladder":
            return False
        if self.terms.form == "swiss":
            return self.round >= self.rounds and not self._tables
        groups = combinations(pairing.group_of(self._active()), self.terms.table_size)
        return self.pairings > 0 and all(self._meetings[group] >= self._owed for group in groups)

    @property
    def scheduled(self) -> int | None:
        """How many matches a round robin has if all who have joined play it out. The other forms cannot say."""
        if self.terms.form != "round_robin":
            return None
        return math.comb(len(self.entrants), self.terms.table_size) * self._owed

    def open(self, signer: Signer, time: str, event: str, terms: EventTerms) -> Head:
        return self._write(signer, time, "terms", **terms.to_entry(), event=event)

    def join(self, signer: Signer, time: str, name: str, built_in: str | None = None) -> Head:
        """A new entrant, or one that returns."""
        return self._write(signer, time, "join", name=name, **({"built_in": built_in} if built_in else {}))

    def leave(self, signer: Signer, time: str, name: str, cause: str = "withdrew") -> Head:
        return self._write(signer, time, "leave", name=name, cause=cause)

    def advance(
        self, signer: Signer, time: str, present: Mapping[str, int], new_id: Callable[[], str], most: int | None = None
    ) -> list[Head]:
        """All that the form calls for now, with at most `most` pairings.

        `present` has how many matches each entrant that is there will play at once. Only those are paired, so to have
        the absent forfeit what they owe, name them too.
        """
        if self.ended:
            return []
        limit = self.terms.no_show_limit
        is_between_rounds = self.terms.form == "swiss" and not self.running and not self._tables
        absent = [entrant for entrant in self._active() if limit and entrant.no_shows_in_a_row >= limit]
        heads = [self.leave(signer, time, entrant.name, "absent") for entrant in absent]
        if is_between_rounds and self.round < self.rounds and len(self._active()) >= self.terms.seats:
            byes = pairing.swiss(self.terms, self._active(), self.standings)[1]
            heads.append(self._write(signer, time, "round", round=self.round + 1, byes=byes))
        return heads + [self.pair(signer, time, new_id(), seats) for seats in islice(self._due(present), most)]

    def pair(self, signer: Signer, time: str, match: str, seats: Sequence[str], replaces: str | None = None) -> Head:
        """Announce a match. In a local event it may replace one that was interrupted."""
        more = {"replaces": replaces} if replaces else {}
        return self._write(signer, time, "pairing", match=match, seats=list(seats), **more)

    def result(self, signer: Signer, time: str, outcome: Outcome) -> Head:
        return self._write(signer, time, "result", **vars(outcome))

    def hand_over(self, signer: Signer, time: str, next_key: str) -> Head:
        """The ledger's key names the one that signs from here on."""
        return self._write(signer, time, "key", next_key=next_key)

    def take_over(self, signer: Signer, time: str) -> Head:
        """Go on under a new key when the old one is lost. Nothing but the new key vouches for that."""
        return self.hand_over(signer, time, signer.public_key)

    def set_rounds(self, signer: Signer, time: str, rounds: int) -> Head:
        """This also opens an event that had ended."""
        return self._write(signer, time, "rounds", rounds=rounds)

    def end(self, signer: Signer, time: str) -> Head:
        return self._write(signer, time, "end")

    def follow(self, line: str | bytes) -> Head:
        """Take in a stored line. Its signature is left to an audit."""
        head = Head.parse(line)
        self.add(head)
        return head

    def add(self, head: Head) -> None:
        entry, kind = head.entry, head.type
        self.check_link(head)
        if (kind == "terms") != (self._terms is None):
            raise LedgerError("a ledger begins with its terms, and has them once")
        self.check_key(head)
        if self.ended and kind not in ("rounds", "key"):
            raise LedgerError("the event has ended")
        take = {
            "terms": self._take_terms,
            "join": self._take_join,
            "leave": self._take_leave,
            "round": self._take_round,
            "pairing": self._take_pairing,
            "result": self._take_result,
            "key": self._take_key,
            "rounds": self._take_rounds,
            "end": self._take_end,
        }
        take[kind](entry)
        self.head, self._hash = head, head.hash

    def check_link(self, head: Head) -> None:
        entry = head.entry
        if head.number != self.size + 1:
            raise LedgerError(f"this is entry {head.number}, where entry {self.size + 1} should be")
        if entry["previous"] != self._hash or (self.head and entry["event"] != self.event):
            raise LedgerError("this entry does not follow the one before it")

    def check_key(self, head: Head) -> None:
        key = head.entry["key"]
        if self.head and key != self.key and key != head.entry.get("next_key"):
            raise LedgerError(f"this entry's key is {key}, and the ledger's is {self.key}")

    def _write(self, signer: Signer, time: str, kind: str, **fields: Any) -> Head:
        place = {"event": self.event, "number": self.size + 1, "previous": self._hash, "key": signer.public_key}
        head = Head.signed({"type": kind, **place, "time": time, **fields}, signer)
        self.add(head)
        return head

    @property
    def _owed(self) -> int:
        return self.rounds * meetings_in_a_round(self.terms)

    def _active(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants.values() if entrant.active]

    def _due(self, present: Mapping[str, int]) -> Iterator[Lineup]:
        """The caller pairs each before it asks for the next."""
        if self.terms.form == "swiss":
            for seats in list(self._tables):
                # One who has left since the round was drawn is not waited for.
                if all(present.get(name) or not self.entrants[name].active for name in seats):
                    yield seats
            return
        here = [entrant for name in present if (entrant := self.entrants.get(name)) and entrant.active]
        while room := {one: present[one.name] - one.playing for one in here if present[one.name] > one.playing}:
            if self.terms.form == "round_robin":
                yield from pairing.round_robin(self.terms, room, self._meetings, self._owed)
                return
            others_to_come = any(entrant.playing and entrant not in room for entrant in here)
            if not (lineups := pairing.ladder(self.terms, room, others_to_come)):
                return
            yield from lineups

    def _entrant(self, name: str) -> Entrant:
        if name not in self.entrants:
            raise LedgerError(f"{brief(name)} has not joined the event")
        return self.entrants[name]

    def _take_terms(self, entry: Record) -> None:
        self._terms = terms = EventTerms.of(entry)
        self.event, self.rounds, self.key, self.keys = entry["event"], terms.rounds, entry["key"], [entry["key"]]
        self.standings = Standings(teams=terms.teams, ranking=terms.ranking)

    def _take_join(self, entry: Record) -> None:
        name, terms = entry["name"], self.terms
        if known := self.entrants.get(name):
            if known.active:
                raise LedgerError(f"{brief(name)} is in the event already")
            if known.built_in != entry.get("built_in"):
                raise LedgerError(f"{brief(name)} returns as another bot")
            known.active, known.no_shows_in_a_row = True, 0
            return
        if not 1 <= len(name) <= NOTE_LENGTH or printable(name) != name:
            raise LedgerError(f"a name is one line of 1 to {NOTE_LENGTH} characters, and {brief(name)} is not")
        if len(self.entrants) >= terms.most_entrants:
            raise LedgerError(f"this event has room for {terms.most_entrants:,} entrants")
        self.entrants[name] = Entrant(name, len(self.entrants), entry.get("built_in"), [0] * terms.seats)
        self.standings.enter(name)

    def _take_leave(self, entry: Record) -> None:
        entrant, limit = self._entrant(entry["name"]), self.terms.no_show_limit
        if not entrant.active:
            raise LedgerError(f"{brief(entrant.name)} has left already")
        if entry["cause"] == "absent" and not 0 < limit <= entrant.no_shows_in_a_row:
            raise LedgerError(f"{brief(entrant.name)} has not missed so many matches that it must leave")
        entrant.active = False

    def _take_round(self, entry: Record) -> None:
        if self.terms.form != "swiss":
            raise LedgerError("only a Swiss announces its rounds")
        if self.running or self._tables:
            raise LedgerError(f"round {self.round} is not over")
        if entry["round"] != self.round + 1 or self.round >= self.rounds:
            raise LedgerError(f"round {entry['round']} cannot follow round {self.round} of {self.rounds}")
        tables, byes = pairing.swiss(self.terms, self._active(), self.standings)
        if not tables:
            raise LedgerError("too few entrants are in the event to fill a table")
        if entry["byes"] != byes:
            raise LedgerError(f"the byes are due to {brief(byes)}, and not to {brief(entry['byes'])}")
        self.round, self._tables = entry["round"], dict.fromkeys(tables)
        for name in byes:
            self.standings.add_bye(name)

    def _take_pairing(self, entry: Record) -> None:
        match, seats = entry["match"], tuple(entry["seats"])
        if match in self._matches:
            raise LedgerError(f"the match {brief(match)} has been announced before")
        if "replaces" in entry:
            if not self.terms.local:
                raise LedgerError("only a local event may begin a match again")
            if (old := self.running.get(entry["replaces"])) is None or old.seats != seats:
                raise LedgerError(f"these seats have no unfinished match {brief(entry['replaces'])} to begin again")
            number = self.running.pop(old.match).number
        else:
            table = list(map(self._entrant, seats))
            self._claim(table, seats)
            number = self.pairings = self.pairings + 1
            note_pairing(self.terms, table, number)
        self._matches.add(match)
        self.running[match] = Pairing(number, match, seats)

    def _claim(self, table: list[Entrant], seats: Lineup) -> None:
        """Check that the form calls for this match, and strike it off what is owed."""
        terms, group = self.terms, pairing.group_of(table)
        if len(seats) != terms.seats or len(group) != terms.table_size:
            raise LedgerError(f"a match has {terms.table_size} entrants in {terms.seats} seats, and not {brief(seats)}")
        if terms.form == "swiss":
            if seats not in self._tables:
                raise LedgerError(f"{brief(seats)} is not a table that is due in round {self.round}")
            del self._tables[seats]
            return
        if gone := [entrant.name for entrant in table if not entrant.active]:
            raise LedgerError(f"{brief(gone[0])} has left the event")
        if terms.form == "round_robin" and self._meetings[group] >= self._owed:
            raise LedgerError(f"{brief(group)} have had all their matches")
        due = by_history(terms, table) if terms.form == "ladder" else in_turn(terms, group, self._meetings[group])
        if seats != due:
            raise LedgerError(f"these entrants are due to sit as {brief(due)}, and not as {brief(seats)}")
        if terms.form == "round_robin":
            self._meetings[group] += 1
            self._most_meetings = max(self._most_meetings, self._meetings[group])

    def _take_result(self, entry: Record) -> None:
        outcome, seats = Outcome.of(entry), self.terms.seats
        if outcome.match not in self.running:
            state = "has ended already" if outcome.match in self._matches else "was never announced"
            raise LedgerError(f"the match {brief(outcome.match)} {state}")
        named = outcome.winners + outcome.forfeits + outcome.no_shows
        if len(outcome.payoffs) != seats or any(seat >= seats for seat in named):
            raise LedgerError(f"this is not the result of a match of {seats} seats")
        names = self.running.pop(outcome.match).seats
        table = [self.entrants[name] for name in dict.fromkeys(names)]
        absent = {names[seat] for seat in outcome.no_shows}
        points = self.standings.add(names, outcome)
        for entrant in table:
            entrant.playing -= 1
            if not outcome.is_aborted:
                entrant.no_shows_in_a_row = entrant.no_shows_in_a_row + 1 if entrant.name in absent else 0
        if points and self.terms.form == "ladder":
            note_points(table, points)

    def _take_key(self, entry: Record) -> None:
        if entry["next_key"] == self.key:
            raise LedgerError("that is the ledger's key already")
        if len(self.keys) == MOST_KEYS:
            raise LedgerError(f"a ledger has at most {MOST_KEYS} keys")
        self.key = entry["next_key"]
        if self.key not in self.keys:
            self.keys.append(self.key)

    def _take_rounds(self, entry: Record) -> None:
        if self.terms.form == "ladder":
            raise LedgerError("a ladder has no rounds")
        self.terms.check_rounds(entry["rounds"])
        begun = max(self.round, math.ceil(self._most_meetings / meetings_in_a_round(self.terms)))
        if entry["rounds"] < begun:
            raise LedgerError(f"round {begun:,} has begun already")
        self.rounds, self.ended = entry["rounds"], False

    def _take_end(self, _: Record) -> None:
        if self.running:
            raise LedgerError(f"the match {brief(next(iter(self.running)))} has no result yet")
        if self.terms.local and self.pairings < (self.scheduled or 0):
            raise LedgerError(f"a local event plays all its {self.scheduled:,} matches, and not {self.pairings:,}")
        self.ended = True
