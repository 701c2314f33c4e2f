"""The engine's plain data as protobuf, and back.

Serialised messages that are joined parse as one merged message. An update is put together that way, from parts that
are made at different times and in different processes.
"""

import functools
from collections.abc import Callable, Mapping
from dataclasses import asdict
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
    size = len(payload)
    if size < 128:
        return b"%c%c%b" % (number << 3 | 2, size, payload)
    head = bytearray([number << 3 | 2])
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return b"%b%c%b" % (bytes(head), size, payload)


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
    parts = [_event_part(part) for part in fact.items() if part[0] != "text"]
    parts.append(field(table_pb2.Event.TEXT_FIELD_NUMBER, fact["text"].encode()))
    return field(match_pb2.Update.EVENTS_FIELD_NUMBER, b"".join(parts))


def view(now: Data, before: Data | None = None) -> bytes:
    """The whole view, or what has changed since `before` where a difference can say it."""
    table, seats, zones = now["values"], [seat["values"] for seat in now["seats"]], now["zones"]
    partial = before is not None and _same_shape(now, before)
    if before is not None and partial:
        table = _changed(table, before["values"])
        seats = [_changed(new, old["values"]) for new, old in zip(seats, before["seats"], strict=True)]
        zones = [new for new, old in zip(zones, before["zones"], strict=True) if new is not old and new != old]
    head = _view_head([now["seat"], now["active"], now["to_act"], now["decision"], now.get("out", ()), partial])
    return b"".join([head, _table_values(table), *map(_seat_values, seats), *map(_zone, zones), *_effects(now)])


@functools.lru_cache(_REMEMBERED)
def update_head(cursor: int, phase: int, seat: int | None) -> bytes:
    """The fields that every `Update` has."""
    return encoded(match_pb2.Update(cursor=cursor, phase=match_pb2.Phase.ValueType(phase), seat=seat))


def decision(asked: Data, number: int) -> bytes:
    return b"".join([_decision_head([number, asked["name"], asked["prompt"]]), *map(_legal_move, asked["moves"])])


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


def _same_shape(now: Data, before: Data) -> bool:
    """A difference can change entries, and not take them away."""
    return (
        now["values"].keys() == before["values"].keys()
        and all(a["values"].keys() == b["values"].keys() for a, b in zip(now["seats"], before["seats"], strict=True))
        and len(now["zones"]) == len(before["zones"])
    )


def _changed(new: Data, old: Data) -> Data:
    return {} if new == old else {name: item for name, item in new.items() if old[name] != item}


def _remembered(encode: Callable[[Any], bytes]) -> Callable[[Any], bytes]:
    """The same cards, moves and events come again and again, and their JSON is far quicker to make than protobuf."""

    @functools.lru_cache(_REMEMBERED)
    def from_json(text: bytes) -> bytes:
        return encode(orjson.loads(text))

    def recall(data: Any) -> bytes:
        text = orjson.dumps(data)
        # orjson's result lies in a buffer that may be many times its size, so a copy is what is kept.
        return from_json(text + b" ") if len(text) <= _LONGEST_REMEMBERED else encode(data)

    return recall


@_remembered
def _event_part(part: list[Any]) -> bytes:
    name, item = part
    if name == "args":
        return encoded(table_pb2.Event(args=values(item)))
    fields: Data = {name: item} if name in ("type", "detail") else {"fields": {name: value(item)}}
    return encoded(table_pb2.Event(**fields))


@_remembered
def _view_head(head: list[Any]) -> bytes:
    seat, active, to_act, asked, out, partial = head
    return encoded(table_pb2.View(seat=seat, active=active, to_act=to_act, decision=asked, out=out, partial=partial))


@_remembered
def _decision_head(head: list[Any]) -> bytes:
    number, name, prompt = head
    return encoded(table_pb2.Decision(id=number, name=name, prompt=prompt))


@_remembered
def _table_values(items: Data) -> bytes:
    return encoded(table_pb2.View(values=values(items)))


@_remembered
def _seat_values(items: Data) -> bytes:
    return field(table_pb2.View.SEATS_FIELD_NUMBER, encoded(table_pb2.SeatView(values=values(items))))


def _effects(view: Data) -> list[bytes]:
    return [_effect([name, effect]) for name in ("effects", "pending") for effect in view.get(name, ())]


@_remembered
def _effect(listed: list[Any]) -> bytes:
    name, effect = listed
    fields: Data = {name: [effect | {"on": value(effect["on"])} if "on" in effect else effect]}
    return encoded(table_pb2.View(**fields))


def _zone(zone: Data, number: int = table_pb2.View.ZONES_FIELD_NUMBER) -> bytes:
    cards = [
        _bare_card(card["handle"], card["name"]) if len(card) == 2 and "name" in card else _card(card)
        for card in zone["cards"]
    ]
    return field(number, _zone_head(zone["zone"], zone.get("seat"), zone["count"]) + b"".join(cards))


@functools.lru_cache(_REMEMBERED)
def _zone_head(name: str, seat: int | None, count: int) -> bytes:
    return encoded(table_pb2.Zone(name=name, seat=seat, count=count))


@functools.lru_cache(_REMEMBERED)
def _bare_card(handle: int, name: str) -> bytes:
    return field(table_pb2.Zone.CARDS_FIELD_NUMBER, encoded(table_pb2.Card(handle=handle, name=name)))


@_remembered
def _card(card: Data) -> bytes:
    fields: Data = card | {"values": values(card.get("values", {})), "zones": None}
    fields["hints"] = values(card.get("hints", {}))
    zones = [_zone(zone, table_pb2.Card.ZONES_FIELD_NUMBER) for zone in card.get("zones", ())]
    return field(table_pb2.Zone.CARDS_FIELD_NUMBER, encoded(table_pb2.Card(**fields)) + b"".join(zones))


@_remembered
def _legal_move(move: Data) -> bytes:
    fields: Data = {"name": move["name"], "label": move["label"], "args": values(move["args"])}
    if choice := move.get("choice"):
        fields["choice"] = choice | {"candidates": [value(candidate) for candidate in choice["candidates"]]}
    return field(table_pb2.Decision.MOVES_FIELD_NUMBER, encoded(table_pb2.LegalMove(**fields)))
