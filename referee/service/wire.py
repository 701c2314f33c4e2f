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
from referee.runtime.views import Packing
from referee.v1 import game_pb2, match_pb2, table_pb2

# An index and its picks, or a name and its arguments. None stands for a move that is neither.
PlainMove = tuple[int | str | None, Any]

_MOVE_NESTING = 8
# Together these bound each cache to a few megabytes.
_REMEMBERED = 8_192
_LONGEST_REMEMBERED = 500
_SHORT_HEADS = [[bytes([number << 3 | 2, size]) for size in range(128)] for number in range(16)]


def encoded(message: Message) -> bytes:
    # Otherwise the order of a map's entries is left open, and nothing open may reach a seat.
    return message.SerializeToString(deterministic=True)


def field(number: int, payload: bytes) -> bytes:
    """A serialised message as the field `number`, below 16, of another."""
    size = len(payload)
    if size < 128:
        return _SHORT_HEADS[number][size] + payload
    head = [number << 3 | 2]
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    head.append(size)
    return bytes(head) + payload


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
    fields = fact.copy()
    parts = _event_head(fields.pop("type"), fields.pop("detail", False))
    parts += field(table_pb2.Event.TEXT_FIELD_NUMBER, fields.pop("text").encode())
    if args := fields.pop("args", None):
        parts += _event_arguments.of(args.items())
    return field(match_pb2.Update.EVENTS_FIELD_NUMBER, parts + _event_fields.of(fields.items()))


def view(data: Data) -> bytes:
    return packed_view(data | {"zones": [*map(_whole_zone, data["zones"])]})


def packed_view(now: Data, before: Data | None = None) -> bytes:
    """A view with `PACKING`: whole, or what has changed since the same viewer's view `before` of the same match."""
    head = now["seat"], now["active"], now["to_act"], now["decision"], now.get("out", ()), before is not None
    parts = [_view_head.one(head), _changes(_table_values, now, before)]
    for number, seat in enumerate(now["seats"]):
        changes = _changes(_seat_values, seat, before and before["seats"][number])
        parts.append(field(table_pb2.View.SEATS_FIELD_NUMBER, changes))
    zones = now["zones"]
    parts += zones if before is None else compress(zones, map(ne, zones, before["zones"]))
    for name in ("effects", "pending"):
        if name in now:
            parts.append(_effect.joined((name, effect) for effect in now[name]))
    return b"".join(parts)


@functools.lru_cache(_REMEMBERED)
def update_head(cursor: int, phase: int, seat: int | None) -> bytes:
    """The fields that every `Update` has."""
    return encoded(match_pb2.Update(cursor=cursor, phase=match_pb2.Phase.ValueType(phase), seat=seat))


def decision(asked: Data, number: int) -> bytes:
    return _decision_head.one((number, asked["name"], asked["prompt"])) + b"".join(map(_legal_move, asked["moves"]))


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

    The same names and values come again and again. Handles vary too much, so nothing that has one is kept.
    """

    def __init__(self, encode: Callable[[Any], bytes]) -> None:
        self._encode = encode

    def one(self, item: Any) -> bytes:
        return self[orjson.dumps(item)]

    def joined(self, items: Iterable[Any]) -> bytes:
        return b"".join(map(self.__getitem__, map(orjson.dumps, items)))

    def __missing__(self, text: bytes) -> bytes:
        data = self._encode(orjson.loads(text))
        if len(text) <= _LONGEST_REMEMBERED and b'"handle"' not in text:
            if len(self) >= _REMEMBERED:
                self.clear()
            # orjson's result lies in a buffer that may be many times its size, so a copy is what is kept.
            self[bytes(memoryview(text))] = data
        return data


class _Entries(_Remembered):
    """Encodes names and values as the map in the field `number`, whose entries are messages with the fields 1 and 2."""

    def __init__(self, number: int) -> None:
        super().__init__(lambda named: _entry(number, named[0], _value(named[1])))
        self._number = number

    def of(self, items: Iterable[tuple[str, Any]]) -> bytes:
        entries: list[bytes] = []
        for named in items:
            name, item = named
            if type(item) is dict and "handle" in item:
                handle = _handle(item["handle"])
                entries += _card_entry(self._number, name, item.get("name"), len(handle)), handle
            else:
                entries.append(self[orjson.dumps(named)])
        return b"".join(entries)


def _entry(number: int, name: str, encoded_value: bytes) -> bytes:
    return field(number, field(1, name.encode()) + field(2, encoded_value))


@functools.lru_cache(_REMEMBERED)
def _card_entry(number: int, name: str, card: str | None, handle_bytes: int) -> bytes:
    """An entry whose value is a card, but for its end, which is a handle of that length."""
    reference = field(table_pb2.Value.CARD_FIELD_NUMBER, _card_name(card) + bytes(handle_bytes))
    entry = _entry(number, name, reference)
    return entry[: len(entry) - handle_bytes]


def _value(item: Any) -> bytes:
    if type(item) is list:
        items = [field(table_pb2.ValueList.ITEMS_FIELD_NUMBER, _value(each)) for each in item]
        return field(table_pb2.Value.LIST_FIELD_NUMBER, b"".join(items))
    if type(item) is dict and "handle" in item:
        return field(table_pb2.Value.CARD_FIELD_NUMBER, _card_name(item.get("name")) + _handle(item["handle"]))
    return _other_value.one(item)


@_Remembered
def _other_value(item: Any) -> bytes:
    return encoded(table_pb2.Value(**value(item)))


# A `Card` and a `CardRef` have these two fields alike.
@functools.lru_cache(_REMEMBERED)
def _handle(handle: int) -> bytes:
    return encoded(table_pb2.CardRef(handle=handle))


@functools.lru_cache(_REMEMBERED)
def _card_name(name: str | None) -> bytes:
    return encoded(table_pb2.CardRef(name=name or ""))


_table_values = _Entries(table_pb2.View.VALUES_FIELD_NUMBER)
_seat_values = _Entries(table_pb2.SeatView.VALUES_FIELD_NUMBER)
_card_values = _Entries(table_pb2.Card.VALUES_FIELD_NUMBER)
_card_hints = _Entries(table_pb2.Card.HINTS_FIELD_NUMBER)
_event_fields = _Entries(table_pb2.Event.FIELDS_FIELD_NUMBER)
_event_arguments = _Entries(table_pb2.Event.ARGS_FIELD_NUMBER)
_move_arguments = _Entries(table_pb2.LegalMove.ARGS_FIELD_NUMBER)


def _changes(entries: _Entries, now: Data, before: Data | None) -> bytes:
    """The entries of `values` that differ."""
    new = now["values"]
    if before is None:
        return entries.of(new.items())
    old = before["values"]
    return b"" if new == old else entries.of(compress(new.items(), map(ne, new.values(), old.values())))


@functools.lru_cache(_REMEMBERED)
def _event_head(kind: str, detail: bool) -> bytes:
    return encoded(table_pb2.Event(type=kind, detail=detail))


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
    """Its cards are encoded already."""
    return field(number, _zone_head(zone["zone"], zone.get("seat"), zone["count"]) + b"".join(zone["cards"]))


def _whole_zone(zone: Data, number: int = table_pb2.View.ZONES_FIELD_NUMBER) -> bytes:
    return _zone(zone | {"cards": map(_card, zone["cards"])}, number)


@functools.lru_cache(_REMEMBERED)
def _zone_head(name: str, seat: int | None, count: int) -> bytes:
    return encoded(table_pb2.Zone(name=name, seat=seat, count=count))


def _card(card: Data) -> bytes:
    rest = card.copy()
    parts = _handle(rest.pop("handle")) + _card_name(rest.pop("name", None))
    if zones := rest.pop("zones", None):
        parts += b"".join(_whole_zone(zone, table_pb2.Card.ZONES_FIELD_NUMBER) for zone in zones)
    return field(table_pb2.Zone.CARDS_FIELD_NUMBER, parts + _rest_of_card.one(rest) if rest else parts)


@_Remembered
def _rest_of_card(rest: Data) -> bytes:
    maps = _card_values.of(rest.pop("values", {}).items()) + _card_hints.of(rest.pop("hints", {}).items())
    return maps + encoded(table_pb2.Card(**rest)) if rest else maps


PACKING = Packing(_card, _zone)


def _legal_move(move: Data) -> bytes:
    parts = field(table_pb2.LegalMove.NAME_FIELD_NUMBER, move["name"].encode())
    if move["label"]:
        parts += field(table_pb2.LegalMove.LABEL_FIELD_NUMBER, move["label"].encode())
    if move["args"]:
        parts += _move_arguments.of(move["args"].items())
    if choice := move.get("choice"):
        candidates = [value(candidate) for candidate in choice["candidates"]]
        parts += encoded(table_pb2.LegalMove(choice=choice | {"candidates": candidates}))
    return field(table_pb2.Decision.MOVES_FIELD_NUMBER, parts)
