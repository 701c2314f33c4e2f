"""A log as rows of four tables, for questions across many logs. docs/replay.md describes the columns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import orjson

from referee.data import Data
from referee.game import ALL_SEEING, Game, Viewer, untimed
from referee.replay.audit import Observer, audit_log
from referee.replay.bulk import LogFile
from referee.replay.match_state import MatchState, Told
from referee.replay.records import Record
from referee.replay.story import Story

TABLES_VERSION = 1

Cell = str | int | float | None
Row = tuple[Cell, ...]


def _columns(text: str) -> dict[str, str]:
    types = {"": "TEXT", "int": "INTEGER", "real": "REAL"}
    return {name: types[kind] for name, _, kind in (word.partition(":") for word in text.split())}


# Each table's columns, with their types in SQL.
TABLES = {
    "matches": _columns(
        "match_id path game rule_files rules_hash options label started ended moves:int reason valid:int problem"
    ),
    "seats": _columns(
        "match_id seat:int player won:int payoff:int moves:int timeouts:int refusals:int forfeit team:int"
    ),
    "moves": _columns("match_id number:int seat:int player move card args timed_out:int seconds:real note text"),
    "events": _columns("match_id number:int move_number:int type seat:int card from_zone to_zone data text"),
}


@dataclass
class Tabulated:
    """The rows of one file. `problem` says what is wrong with it, and `unreadable` that it could not be judged."""

    path: str
    match: str | None = None
    rows: dict[str, list[Row]] = field(default_factory=dict)
    problem: str = ""
    unreadable: bool = False


def tabulate(log: LogFile) -> Tabulated:
    """The log has been read already. A damaged one gives rows as far as it replays."""
    if log.data is None:
        return Tabulated(log.path, problem=log.error, unreadable=True)
    recorder = _Recorder()
    with untimed():
        verdict = audit_log(log.data, observer=recorder)
    damage = Story(verdict).damage
    problem = str(damage or verdict.given_up)
    if not (header := verdict.header):
        return Tabulated(log.path, problem=f"{log.path}: {problem}")
    result, label = verdict.result or {}, header["settings"].get("label")
    match = {
        "path": log.path.encode(errors="replace").decode(),
        "game": header["game"],
        "rule_files": _json(recorder.rule_files),
        "rules_hash": header["rules_hash"],
        "options": _json(header["options"]),
        "label": label if isinstance(label, str) and label else None,
        "started": header["time"],
        "ended": recorder.time if result else None,
        "moves": verdict.decisions,
        "reason": result.get("reason"),
        "valid": int(verdict.valid),
        "problem": problem or (None if verdict.valid else "the log is not signed"),
    }
    for seat, row in enumerate(recorder.seats):
        row["player"] = verdict.names.get(seat) or None
        if result:
            row |= {"won": int(seat in result["winners"]), "payoff": result["payoffs"][seat]}
    found: dict[str, list[Data]] = {
        "matches": [match],
        "seats": recorder.seats,
        "moves": recorder.moves,
        "events": recorder.events,
    }
    rows = {
        table: [(header["match"], *map(row.get, names)) for row in found[table]]
        for table, (_, *names) in TABLES.items()
    }
    return Tabulated(log.path, header["match"], rows, problem and f"{log.path}: {problem}", bool(verdict.given_up))


class _Recorder(Observer):
    def __init__(self) -> None:
        self.rule_files: list[str] = []
        self.seats: list[Data] = []
        self.moves: list[Data] = []
        self.events: list[Data] = []
        self.time: str | None = None
        self._asked_at: dict[int, str] = {}

    def viewers(self, game: Game) -> Sequence[Viewer]:
        self.rule_files = [source.name for source in game.sources]
        self.seats = [
            {"seat": seat, "team": team, "moves": 0, "timeouts": 0, "refusals": 0}
            for seat, team in enumerate(game.engine.layout.sides)
        ]
        return [ALL_SEEING]

    def see(self, line: int, record: Record, match: MatchState, told: Told) -> None:
        kind, self.time = record["type"], record["time"]
        if "move" in record:
            self._add_move(record, match, told[ALL_SEEING])
        elif kind == "refusal":
            self.seats[record["seat"]]["refusals"] += 1
        elif kind == "forfeit":
            for seat in set(record["seats"]):
                self.seats[seat]["forfeit"] = record["cause"]
                self.seats[seat]["timeouts"] += record["cause"] == "timeout"
            # If play goes on, the open decisions are asked afresh.
            self._asked_at = {}
        if match.state is not None:
            self._asked_at = {seat: self._asked_at.get(seat) or record["time"] for seat in match.waiting}
        for event in told[ALL_SEEING]:
            self._add_event(event)

    def _add_move(self, record: Record, match: MatchState, events: Sequence[Data]) -> None:
        seat, timed_out = record["seat"], int(record["type"] == "timeout")
        self.seats[seat]["moves"] += 1
        self.seats[seat]["timeouts"] += timed_out
        told = next((event for event in events if event["type"] == "move" and event["seat"] == seat), {})
        self.moves.append(
            {
                "number": len(self.moves) + 1,
                "seat": seat,
                "player": match.names[seat] or None,
                "move": record["move"],
                "card": _first_card(told.get("args")),
                "args": _json({name: _plain(value) for name, value in told.get("args", {}).items()}),
                "timed_out": timed_out,
                "seconds": _seconds_between(self._asked_at.pop(seat, ""), record["time"]),
                "note": record.get("note"),
                "text": told.get("text"),
            }
        )

    def _add_event(self, event: Data) -> None:
        facts = {name: value for name, value in event.items() if name not in ("type", "text", "detail")}
        zones = (facts[name] for name in ("to", "from", "zone") if isinstance(facts.get(name), dict))
        owners = (zone["seat"] for zone in zones if "seat" in zone)
        self.events.append(
            {
                "number": len(self.events) + 1,
                "move_number": len(self.moves),
                "type": event["type"],
                "seat": _plain(facts.get("seat", next(owners, None))),
                "card": _first_card(facts),
                "from_zone": _plain(facts.get("from")),
                "to_zone": _plain(facts.get("to")),
                "data": _json({name: _plain_fact(name, value) for name, value in facts.items()}),
                "text": event["text"],
            }
        )


def _plain_fact(name: str, value: Any) -> Any:
    return {param: _plain(item) for param, item in value.items()} if name == "args" else _plain(value)


def _plain(value: Any) -> Any:
    """A card or a zone as its name, and a seat as its number."""
    match value:
        case list():
            return [_plain(item) for item in value]
        case {"zone": str(name)} | {"name": str(name)}:
            return name
        case {"seat": int(seat)}:
            return seat
        case {"handle": _}:
            return None
        case dict():
            return {name: _plain(item) for name, item in value.items()}
    return value


def _first_card(value: Any) -> str | None:
    match value:
        case {"name": str(name)}:
            return name
        case dict() | list():
            items = value.values() if isinstance(value, dict) else value
            return next(filter(None, map(_first_card, items)), None)
    return None


def _seconds_between(start: str, end: str) -> float | None:
    with suppress(ValueError, TypeError):  # A log's times are free text.
        return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
    return None


def _json(value: Any) -> str:
    return orjson.dumps(value).decode()
