"""The client library's objects as the plain data that `referee.story` works on."""

from typing import Any

from google.protobuf.json_format import MessageToDict

from referee.data import Data
from referee.v1 import game_pb2
from referee_client import Card, CardName, Event, SeatNumber, ZoneName


def plain_description(game: game_pb2.Game) -> Data:
    """Its names and titles are as the library gives them. Its values are not."""
    return MessageToDict(game, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)


def plain_event(event: Event) -> Data:
    fields = {name: plain(value) for name, value in event.fields.items()}
    if "move" in fields:
        fields["args"] = {name: plain(value) for name, value in event.args.items()}
    return fields | {"type": event.type, "text": event.text, "detail": event.detail}


def plain(value: Any) -> Any:
    match value:
        case Card():
            return {"handle": value.handle} | ({"name": value.name} if value.name else {})
        case CardName():
            return {"name": str(value)}
        case SeatNumber():
            return {"seat": int(value)}
        case ZoneName():
            owners = {"seat": value.seat, "host": value.host}
            return {"zone": value.name} | {key: owner for key, owner in owners.items() if owner is not None}
        case tuple():
            return list(map(plain, value))
    return value
