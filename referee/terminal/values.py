"""The client library's objects as the plain data that `referee.wording` and `referee.story` work on."""

from typing import Any

from referee.data import Data
from referee.wording import Titles, words
from referee_client import Card, CardName, Event, Game, SeatNumber, ZoneName


def titles_of(game: Game) -> Titles:
    # A server of the first release gives no titles for zones.
    zones = {zone.name: zone.title or words(zone.name) for zone in game.description.zones}
    return Titles({name: card.title for name, card in game.cards.items()}, zones)


def plain_event(event: Event) -> Data:
    fields = {name: plain(value) for name, value in event.fields.items()}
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
