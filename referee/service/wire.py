"""The engine's plain data as protobuf, and back.

Serialised messages that are joined parse as one merged message. An update is put together that way, from parts that
are made at different times and in different processes.
"""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from itertools import compress
from operator import ne
from typing import Any

import orjson
from google.protobuf.message import Message

from referee.data import Data
from referee.errors import Diagnostic, IllegalMove
from referee.v1 import game_pb2, match_pb2, table_pb2

# An index and its picks, or a name and its arguments. None stands for a move that is neither.
PlainMove = tuple[int | str | None, Any]

_MOVE_NESTING = 8
# Together these bound each cache to a few megabytes.
_REMEMBERED = 8_192
_LONGEST_REMEMBERED = 500


def encoded(message: Message) -> bytes:
    # Otherwise the order of a map's entries is left open, and nothing open may reach a seat.
    return message.SerializeToString(deterministic=True)


def field(number: int, payload: bytes) -> bytes:
    """A serialised message as the field `number`, below 16, of another."""
    return _field_head(number, len(payload)) + payload


@functools.lru_cache(_REMEMBERED)
def _field_head(number: int, size: int) -> bytes:
    head = [number << 3 | 2]
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes([*head, size])


def value(item: Any) -> Data:
    """The fields of a `Value`."""
    kind = type(item)
    if kind is int:
        return {"number": item}
    if kind is str:
        return {"text": item}
    if kind is dict:
        if "handle" in item:
            return {"card": item}
        if "zone" in item:
            return {"zone": {"name": item["zone"], "seat": item.get("seat"), "host": item.get("host")}}
        return {"seat": item["seat"]} if "seat" in item else {"card_name": item["name"]}
    if kind is bool:
        return {"flag": item}
    return {} if item is None else {"list": {"items": [value(each) for each in item]}}


def values(items: Mapping[str, Any]) -> Data:
    return {name: value(item) for name, item in items.items()}


def event(fact: Data) -> bytes:
    """As a field of an `Update`."""
    parts = fact.copy()
    text = field(table_pb2.Event.TEXT_FIELD_NUMBER, parts.pop("text").encode())
    return field(match_pb2.Update.EVENTS_FIELD_NUMBER, _event_part.joined(parts.items()) + text)


def view(now: Data, before: Data | None = None) -> bytes:
    """The whole view, or what has changed since the same viewer's view `before`, which has the same names and zones."""
    head = now["seat"], now["active"], now["to_act"], now["decision"], now.get("out", ()), before is not None
    parts = [_view_head.one(head), _changes(_table_value, now, before)]
    for number, seat in enumerate(now["seats"]):
        changes = _changes(_seat_value, seat, before and before["seats"][number])
        parts.append(field(table_pb2.View.SEATS_FIELD_NUMBER, changes))
    zones = now["zones"]
    parts += map(_zone, zones if before is None else compress(zones, map(ne, zones, before["zones"])))
    for name in ("effects", "pending"):
        if name in now:
            parts.append(_effect.joined((name, effect) for effect in now[name]))
    return b"".join(parts)


@functools.lru_cache(_REMEMBERED)
def update_head(cursor: int, phase: int, seat: int | None) -> bytes:
    """The fields that every `Update` has."""
    return encoded(match_pb2.Update(cursor=cursor, phase=match_pb2.Phase.ValueType(phase), seat=seat))


def decision(asked: Data, number: int) -> bytes:
    return _decision_head.one((number, asked["name"], asked["prompt"])) + _legal_move.joined(asked["moves"])


def result(ended: Data) -> table_pb2.Result:
    return table_pb2.Result(
        winners=ended["winners"], reason=ended["reason"], payoffs=ended["payoffs"], fault=ended.get("fault")
    )


def refusal(error: IllegalMove) -> table_pb2.Refusal:
    return table_pb2.Refusal(code=error.code, message=error.message, requirement=error.requirement or "")


def diagnostic(found: Diagnostic) -> game_pb2.Diagnostic:
    # A line of a file that would not decode may hold surrogates, which protobuf refuses.
    fields: Data = {
        name: item.encode(errors="replace").decode() if isinstance(item, str) else item
        for name, item in asdict(found).items()
        if name in game_pb2.Diagnostic.DESCRIPTOR.fields_by_name
    }
    return game_pb2.Diagnostic(**fields)


def game(described: Data, rules_hash: str) -> game_pb2.Game:
    def rows(part: str, *names: str) -> list[Any]:
        return [{name: row.get(name) for name in names} for row in described[part]]

    options = rows("options", "name", "type", "min", "max", "doc")
    for row, option in zip(options, described["options"], strict=True):
        row["value"], row["default_value"] = value(option["value"]), value(option["default"])
        row["choices"] = [value(choice) for choice in option.get("choices") or ()]
    cards = rows("cards", "name", "title", "kind", "copies", "attributes", "text", "look")
    return game_pb2.Game(
        name=described["name"],
        title=described["title"],
        seats=described["seats"],
        rules_hash=rules_hash,
        options=options,
        enums=rows("enums", "name", "members", "looks"),
        kinds=rows("kinds", "name", "parents", "attributes", "doc", "looks"),
        cards=[card | {"attributes": values(card["attributes"])} for card in cards],
        zones=rows("zones", "name", "owner", "visibility", "doc", "title", "look", "in_play"),
        variables=rows("variables", "name", "owner", "type", "secret", "doc", "look"),
        decisions=rows("decisions", "name", "prompt", "moves"),
        moves=rows("moves", "name", "params", "requirements", "doc", "look"),
        wins=rows("wins", "name", "doc", "condition", "impossible", "look"),
        teams=[game_pb2.Team(seats=team) for team in described["teams"]],
        records=rows("records", "name", "fields", "doc"),
        abilities=rows("abilities", "name", "title", "doc"),
        files=rows("files", "name", "title", "doc", "game"),
    )


def option_text(setting: Any) -> str:
    return str(setting).lower() if isinstance(setting, bool) else str(setting)


def plain_move(move: table_pb2.Move) -> PlainMove:
    kind = move.WhichOneof("kind")
    if kind == "index" and not move.args:
        return move.index, list(move.picks)
    if kind == "name" and not move.picks:
        return move.name, {name: plain_value(move.args[name]) for name in sorted(move.args)}
    return None, None


def not_a_move() -> IllegalMove:
    return IllegalMove("unknown_move", "A move is an index with picks, or a name with arguments.")


def plain_value(item: table_pb2.Value, depth: int = _MOVE_NESTING) -> Any:
    match item.WhichOneof("kind"):
        case None:
            return None
        case "list":
            # No parameter is nested this deeply, so the engine refuses what is left.
            return [plain_value(each, depth - 1) for each in item.list.items] if depth else {}
        case "card":
            return {"handle": item.card.handle}
        case "card_name":
            return {"name": item.card_name}
        case "seat":
            return {"seat": item.seat}
        case "zone":
            owners = {name: getattr(item.zone, name) for name in ("seat", "host") if item.zone.HasField(name)}
            return {"zone": item.zone.name, **owners}
        case scalar:
            return getattr(item, scalar)


class _Remembered(dict[bytes, bytes]):
    """An encoder that keeps its results, by the JSON of the data, which is far quicker to make than protobuf.

    The same cards, moves and events come again and again. One that is new is made of parts that are not.
    """

    def __init__(self, encode: Callable[[Any], bytes]) -> None:
        self._encode = encode

    def one(self, item: Any) -> bytes:
        return self[orjson.dumps(item)]

    def joined(self, items: Iterable[Any]) -> bytes:
        return b"".join(map(self.__getitem__, map(orjson.dumps, items)))

    def __missing__(self, text: bytes) -> bytes:
        data = self._encode(orjson.loads(text))
        if len(text) <= _LONGEST_REMEMBERED:
            if len(self) >= _REMEMBERED:
                self.clear()
            # orjson's result lies in a buffer that may be many times its size, so a copy is what is kept.
            self[bytes(memoryview(text))] = data
        return data


@_Remembered
def _value(item: Any) -> bytes:
    if type(item) is not list:
        return encoded(table_pb2.Value(**value(item)))
    items = [field(table_pb2.ValueList.ITEMS_FIELD_NUMBER, _value.one(each)) for each in item]
    return field(table_pb2.Value.LIST_FIELD_NUMBER, b"".join(items))


def _entry(number: int, named: list[Any]) -> bytes:
    """A name and its value, as an entry of the map in the field `number`. That is a message with the fields 1 and 2."""
    name, item = named
    return field(number, field(1, name.encode()) + field(2, _value.one(item)))


_table_value = _Remembered(functools.partial(_entry, table_pb2.View.VALUES_FIELD_NUMBER))
_seat_value = _Remembered(functools.partial(_entry, table_pb2.SeatView.VALUES_FIELD_NUMBER))
_card_value = _Remembered(functools.partial(_entry, table_pb2.Card.VALUES_FIELD_NUMBER))
_card_hint = _Remembered(functools.partial(_entry, table_pb2.Card.HINTS_FIELD_NUMBER))
_event_argument = _Remembered(functools.partial(_entry, table_pb2.Event.ARGS_FIELD_NUMBER))
_move_argument = _Remembered(functools.partial(_entry, table_pb2.LegalMove.ARGS_FIELD_NUMBER))


def _changes(entry: _Remembered, now: Data, before: Data | None) -> bytes:
    """The entries of `values` that differ."""
    new = now["values"]
    if before is None:
        return entry.joined(new.items())
    old = before["values"]
    return b"" if new == old else entry.joined(compress(new.items(), map(ne, new.values(), old.values())))


@_Remembered
def _event_part(part: list[Any]) -> bytes:
    name, item = part
    if name == "args":
        return _event_argument.joined(item.items())
    if name in ("type", "detail"):
        return encoded(table_pb2.Event(**{name: item}))
    return _entry(table_pb2.Event.FIELDS_FIELD_NUMBER, part)


@_Remembered
def _view_head(head: list[Any]) -> bytes:
    seat, active, to_act, asked, out, partial = head
    return encoded(table_pb2.View(seat=seat, active=active, to_act=to_act, decision=asked, out=out, partial=partial))


@_Remembered
def _decision_head(head: list[Any]) -> bytes:
    number, name, prompt = head
    return encoded(table_pb2.Decision(id=number, name=name, prompt=prompt))


@_Remembered
def _effect(listed: list[Any]) -> bytes:
    name, effect = listed
    fields: Data = {name: [effect | {"on": value(effect["on"])} if "on" in effect else effect]}
    return encoded(table_pb2.View(**fields))


def _zone(zone: Data, number: int = table_pb2.View.ZONES_FIELD_NUMBER) -> bytes:
    return field(number, _zone_head(zone["zone"], zone.get("seat"), zone["count"]) + _card.joined(zone["cards"]))


@functools.lru_cache(_REMEMBERED)
def _zone_head(name: str, seat: int | None, count: int) -> bytes:
    return encoded(table_pb2.Zone(name=name, seat=seat, count=count))


@_Remembered
def _card(card: Data) -> bytes:
    return field(table_pb2.Zone.CARDS_FIELD_NUMBER, _card_part.joined(card.items()))


@_Remembered
def _card_part(part: list[Any]) -> bytes:
    name, item = part
    if name == "zones":
        return b"".join(_zone(zone, table_pb2.Card.ZONES_FIELD_NUMBER) for zone in item)
    if name in ("values", "hints"):
        return (_card_value if name == "values" else _card_hint).joined(item.items())
    return encoded(table_pb2.Card(**{name: item}))


@_Remembered
def _legal_move(move: Data) -> bytes:
    parts = [
        field(table_pb2.LegalMove.NAME_FIELD_NUMBER, move["name"].encode()),
        field(table_pb2.LegalMove.LABEL_FIELD_NUMBER, move["label"].encode()),
        _move_argument.joined(move["args"].items()),
    ]
    if choice := move.get("choice"):
        candidates = [value(candidate) for candidate in choice["candidates"]]
        parts.append(encoded(table_pb2.LegalMove(choice=choice | {"candidates": candidates})))
    return field(table_pb2.Decision.MOVES_FIELD_NUMBER, b"".join(parts))
