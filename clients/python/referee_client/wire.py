"""Protobuf messages as this package's plain objects, and back."""

from collections.abc import Mapping
from typing import Any

from referee.v1 import game_pb2, table_pb2
from referee_client.errors import Refused
from referee_client.moves import Choice, Decision, Move
from referee_client.table import Card, CardName, Effect, Event, Game, Printed, Result, SeatNumber, View, Zone, ZoneName


class Reader:
    """Reads the messages of one moment. After `view`, a card in a move is the very card that lies on the table."""

    def __init__(self, printed: Mapping[str, Printed]) -> None:
        self._printed = printed
        self._cards: dict[int, Card] = {}

    def view(self, view: table_pb2.View) -> View:
        zones = tuple(map(self._zone, view.zones))
        return View(
            seat=view.seat if view.HasField("seat") else None,
            active=view.active if view.HasField("active") else None,
            to_act=tuple(view.to_act),
            decision=view.decision,
            values=self.values(view.values),
            seats=tuple(self.values(seat.values) for seat in view.seats),
            zones=zones,
            effects=tuple(map(self._effect, view.effects)),
            pending=tuple(map(self._effect, view.pending)),
            out=tuple(view.out),
        )

    def decision(self, decision: table_pb2.Decision) -> Decision:
        moves = (
            Move(move.name, self.values(move.args), move.label, index, self._choice(move))
            for index, move in enumerate(decision.moves)
        )
        return Decision(decision.id, decision.name, decision.prompt, tuple(moves))

    def event(self, event: table_pb2.Event) -> Event:
        return Event(event.type, event.text, event.detail, self.values(event.fields), self.values(event.args))

    def values(self, values: Mapping[str, table_pb2.Value]) -> dict[str, Any]:
        # Protobuf gives a map's keys in an order that differs between runs, and a seeded bot must not.
        return {name: self.value(values[name]) for name in sorted(values)}

    def value(self, value: table_pb2.Value) -> Any:
        match value.WhichOneof("kind"):
            case None:
                return None
            case "list":
                return tuple(map(self.value, value.list.items))
            case "card":
                return self._referred(value.card)
            case "card_name":
                return CardName(value.card_name)
            case "seat":
                return SeatNumber(value.seat)
            case "zone":
                zone = value.zone
                return ZoneName(zone.name, *(getattr(zone, o) if zone.HasField(o) else None for o in _OWNERS))
            case scalar:
                return getattr(value, scalar)

    def _referred(self, card: table_pb2.CardRef) -> Card:
        on_table = self._cards.get(card.handle) if card.handle else None
        return on_table or Card(card.handle, card.name, printed=self._printed.get(card.name))

    def _effect(self, effect: table_pb2.Effect) -> Effect:
        source = self._referred(effect.source) if effect.HasField("source") else None
        return Effect(effect.text, effect.until, self.value(effect.on), source)

    def _zone(self, zone: table_pb2.Zone) -> Zone:
        seat = zone.seat if zone.HasField("seat") else None
        return Zone(zone.name, seat, zone.count, tuple(map(self._card, zone.cards)))

    def _card(self, card: table_pb2.Card) -> Card:
        position = card.position if card.HasField("position") else None
        zones = {zone.name: self._zone(zone) for zone in card.zones}
        values, printed = self.values(card.values), self._printed.get(card.name)
        hints = self.values(card.hints)
        self._cards[card.handle] = Card(
            card.handle, card.name, card.face_down, position, values, zones, printed, hints=hints
        )
        return self._cards[card.handle]

    def _choice(self, move: table_pb2.LegalMove) -> Choice | None:
        if not move.HasField("choice"):
            return None
        choice = move.choice
        candidates, labels = tuple(map(self.value, choice.candidates)), tuple(choice.labels)
        return Choice(choice.param, choice.min, choice.max, choice.ordered, choice.repeats, candidates, labels)


def game(described: game_pb2.Game) -> Game:
    reader = Reader({})
    parents = {kind.name: kind.parents for kind in described.kinds}

    def lineage(kind: str) -> frozenset[str]:
        found = [kind]
        for known in found:
            found += [parent for parent in parents.get(known, ()) if parent not in found]
        return frozenset(found)

    kinds = {kind: lineage(kind) for kind in {card.kind for card in described.cards}}
    cards = {
        card.name: Printed(
            card.name, card.title, card.kind, kinds[card.kind], card.copies, reader.values(card.attributes), card.text
        )
        for card in described.cards
    }
    options = {option.name: reader.value(option.value) for option in described.options}
    return Game(described.name, described.title, described.seats, options, cards, described)


def result(ended: table_pb2.Result) -> Result:
    fault = f"{ended.fault.file}:{ended.fault.line}: {ended.fault.message}" if ended.HasField("fault") else None
    return Result(tuple(ended.winners), ended.reason, tuple(ended.payoffs), fault)


def refusal(refused: table_pb2.Refusal) -> Refused:
    return Refused(refused.code, refused.message, refused.requirement)


def merged(held: table_pb2.View, change: table_pb2.View) -> table_pb2.View:
    """The view after an update, which may hold only what differs."""
    if not change.partial:
        return change
    changed = {_place(zone): zone for zone in change.zones}
    whole = table_pb2.View(
        values={**held.values, **change.values},
        seats=[
            table_pb2.SeatView(values={**old.values, **new.values})
            for old, new in zip(held.seats, change.seats, strict=True)
        ],
        zones=[changed.get(_place(zone), zone) for zone in held.zones],
    )
    # Every other field comes whole.
    rest = {part.name: item for part, item in change.ListFields() if part.name not in _PIECEMEAL}
    whole.MergeFrom(table_pb2.View(**rest))
    return whole


def move(answer: Move) -> table_pb2.Move:
    if not isinstance(answer, Move):
        raise TypeError(f"a move must be a Move, such as one of turn.moves, and this is {answer!r}")
    # The server keeps no more, and would refuse a request that a long note made too large.
    note = answer.note[:_NOTE_LENGTH].encode(errors="replace").decode()
    if answer.index is not None:
        return table_pb2.Move(index=answer.index, picks=answer.picks, note=note)
    return table_pb2.Move(name=answer.name, args={name: _value(item) for name, item in answer.args.items()}, note=note)


def as_json(item: Any) -> Any:
    """A value as receipts hash it."""
    match item:
        case Card():
            return {"handle": item.handle} | ({"name": item.name} if item.name else {})
        case CardName():
            return {"name": str(item)}
        case SeatNumber():
            return {"seat": int(item)}
        case ZoneName():
            return {"zone": item.name} | {o: getattr(item, o) for o in _OWNERS if getattr(item, o) is not None}
        case tuple() | list():
            return [as_json(each) for each in item]
    return item


_OWNERS: Any = ("seat", "host")
_PIECEMEAL = ("values", "seats", "zones", "partial")
_NOTE_LENGTH = 200


def _place(zone: table_pb2.Zone) -> tuple[str, bool, int]:
    return zone.name, zone.HasField("seat"), zone.seat


def _value(item: Any) -> table_pb2.Value:
    match item:
        case None:
            return table_pb2.Value()
        case Card():
            return table_pb2.Value(card=table_pb2.CardRef(handle=item.handle))
        case CardName():
            return table_pb2.Value(card_name=item)
        case SeatNumber():
            return table_pb2.Value(seat=item)
        case ZoneName():
            return table_pb2.Value(zone=table_pb2.ZoneRef(name=item.name, seat=item.seat, host=item.host))
        case bool():
            return table_pb2.Value(flag=item)
        case int():
            return table_pb2.Value(number=item)
        case str():
            return table_pb2.Value(text=item)
        case tuple() | list():
            return table_pb2.Value(list=table_pb2.ValueList(items=map(_value, item)))
    raise TypeError(f"{item!r} cannot be the argument of a move")
