"""What viewers are told.

An event keeps true values and every viewer's handles of that moment, and is put into words only when somebody asks.
Receipts hash events, so their keys and values are fixed. Only `text` and `detail` may change between releases.
"""

from collections.abc import Callable, Sequence
from typing import Any

from referee.data import Data
from referee.runtime.effects import Effect, is_seen, shown_effect
from referee.runtime.hints import tell_hint
from referee.runtime.knowledge import Knowledge
from referee.runtime.layout import NEW, NOWHERE, Design, Layout, MoveInfo, Sentence
from referee.runtime.rendering import ALL_SEEING, Renderer, Viewer, all_seeing
from referee.runtime.slots import KNOWN, WHERE, Table
from referee.runtime.types import SEAT, Type, leaves, list_of
from referee.runtime.zones import DEEPER, FACE_DOWN, FROM_TOP, ON_TOP
from referee.wording import capitalised, shared_score

_CARD = Type("card")
_ZONE = Type("zone")
_ZONES = list_of(_ZONE)


class Event:
    """One thing that happened.

    `audience` is the seats that are told, or None for everybody. A story leaves out events that are `detail`.
    """

    __slots__ = ("audience", "detail", "facts", "handles", "layout", "move", "prints", "tell")

    def __init__(self, layout: Layout, tell: Callable[..., Data | None], *facts: Any) -> None:
        self.layout = layout
        self.tell = tell
        self.facts = facts
        self.handles: dict[int, Sequence[int]] = {}
        self.prints: Sequence[int] | None = None
        self.audience: Sequence[int] | None = None
        self.detail = False
        # For a card that is put: the move that named it, which makes this a detail to those who were told so.
        self.move: Event | None = None

    def seen_by(self, viewer: Viewer) -> Data | None:
        if viewer == ALL_SEEING:
            renderer = Renderer(self.layout, all_seeing, self.prints)
        elif self.audience is None or viewer in self.audience:
            column, handles = -1 if viewer is None else viewer, self.handles
            renderer = Renderer(self.layout, lambda card: handles[card][column], self.prints)
        else:
            return None
        told = self.tell(renderer, viewer, *self.facts)
        if told is not None and (self.detail or (self.move is not None and self.move.names(self.facts[0], viewer))):
            told["detail"] = True
        return told

    @property
    def is_same_for_all(self) -> bool:
        """Only an audience, a card, or a move that is kept from some can make viewers' events differ."""
        if self.audience is not None or self.handles:
            return False
        return self.tell is not _move or not (self.facts[1].secret or self.facts[3] or self.facts[4])

    def gist(self, seat: int) -> object:
        """Equal for two events if and only if the seat is told the same of them, and quicker to make than that."""
        tell, facts = self.tell, self.facts
        if self.audience is not None and seat not in self.audience:
            return None
        if tell is _put and len(self.handles) == 1:
            told = self.move is not None and self.move.names(facts[0], seat)
            return self._card_gist(facts[0], seat), facts[1:], told
        if tell is _move and not (facts[1].secret or facts[3] or facts[4]):
            gist, values, types = [facts[:2]], facts[2], facts[1].types
        elif tell is _say:
            gist, values, types = [facts[0]], facts[1] or (), facts[0].types
        else:
            return self.seen_by(seat)
        for value, of in zip(values, types, strict=False):
            if of.form == "card":
                gist.append(self._card_gist(value, seat))
            elif of.holds_cards:
                return self.seen_by(seat)
            else:
                gist.append(value)
        return gist

    def _card_gist(self, card: int, seat: int) -> tuple[int, Design | None]:
        handle = self.handles[card][seat]
        return handle, self.layout.cards[self.prints[card] if self.prints else card] if handle > 0 else None

    def names(self, card: int, viewer: Viewer) -> bool:
        """Whether this move, as the viewer is told of it, says which card was its argument."""
        seat, info = self.facts[:2]
        return viewer in (seat, ALL_SEEING) or (
            not info.secret and self.handles[card][-1 if viewer is None else viewer] != 0
        )

    @property
    def movement(self) -> tuple[int, int, int] | None:
        """If a card changed zones: the card, the zone that it left and the one that it entered."""
        return self.facts[:3] if self.tell is _put else None


class _NamedCards:
    """The cards that the latest move named. Whoever sees one put or shown sees it in the move too.

    That is not so for a card out of an unseen zone if chance, or another card out of that zone, is involved: seeing it
    would not tell that it was the one named. Events are read only at the next pause, so this can be taken back.
    """

    def __init__(self, move: Event, chance: int) -> None:
        self.move = move
        self.chance = chance
        self.unseen: dict[int, int] = {}
        self._before: dict[int, Sequence[int]] = {}
        self._mixed: set[int] = set()

    def appears(self, event: Event, card: int, source: int, *, by_chance: bool) -> bool:
        """Returns whether the move now tells of this card."""
        handles = self.move.handles
        if card in self._before:
            return False
        if card in handles and (card not in self.unseen or not (by_chance or source in self._mixed)):
            self._before[card] = handles[card]
            handles[card] = [
                old if old > 0 else new or old for old, new in zip(handles[card], event.handles[card], strict=True)
            ]
            return True
        self._mixed.add(source)
        for other, old in self._before.items():
            if self.unseen.get(other) == source:
                handles[other] = old
        return False


class Recorder:
    """Collects the events and the chance outcomes of a watched state."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.layout = knowledge.layout
        self._knowledge = knowledge
        self.events: list[Event] = []
        self.chance: list[Data] = []
        self._named: _NamedCards | None = None
        self._rolls: list[Event] = []
        self._before_move = 0

    def take_events(self) -> list[Event]:
        events, self.events, self._before_move = self.events, [], 0
        return events

    def take_chance(self) -> list[Data]:
        chance, self.chance = self.chance, []
        return chance

    def begin_move(self) -> None:
        """Mark the point to which `take_back` goes."""
        self._before_move = len(self.events)

    def take_back(self) -> None:
        """Forget the events of the move that is being made."""
        del self.events[self._before_move :]

    def _add(self, tell: Callable[..., Data | None], *facts: Any) -> Event:
        event = Event(self.layout, tell, *facts)
        self.events.append(event)
        return event

    def _note(self, table: Table, event: Event, value: Any, of: Type) -> None:
        if self.layout.prints:
            event.prints = table[self.layout.prints.slot]
        for one, kind in leaves(value, of) if of.holds_cards else ():
            card = one if kind.form == "card" else self.layout.zone_hosts[one] if kind.form == "zone" else None
            if card is not None:
                event.handles[card] = [column[card] for column in table[KNOWN]]

    def played(
        self, table: Table, seat: int, move: tuple[Any, ...], *, sealed: bool = False, told: bool = False
    ) -> None:
        """A `sealed` move waits for the other seats'. When its turn comes, its seat has been `told` of it already."""
        info = self.layout.declared(move)
        event = self._add(_move, seat, info, move[1:], sealed, told)
        for at, of in enumerate(info.types, 1):
            self._note(table, event, move[at], of)
        self._rolls = []
        self._named = _NamedCards(event, len(self.chance)) if event.handles and not sealed else None
        for card, handles in event.handles.items():
            # Others cannot tell which card of a hand or a pile was named, even if they know what lies there.
            zone = table[WHERE][card]
            watchers = self._knowledge.audience(table, zone)[0] | 1 << seat
            if watchers != self._knowledge.everyone:
                event.handles[card] = [handle if watchers >> viewer & 1 else 0 for viewer, handle in enumerate(handles)]
                if self._named:
                    self._named.unseen[card] = zone

    def moved(self, table: Table, card: int, source: int, zone: int, before: Sequence[int], how: int) -> None:
        event = self._add(_put, card, source, zone, how & ~(FACE_DOWN | FROM_TOP))
        hosts = self.layout.zone_hosts
        if self.layout.prints or hosts[source] is not None or hosts[zone] is not None:
            self._note(table, event, (source, zone), _ZONES)
        event.handles[card] = [column[card] or old for column, old in zip(table[KNOWN], before, strict=True)]
        if self._named:
            by_chance = bool(how & FROM_TOP) or len(self.chance) != self._named.chance
            if self._named.appears(event, card, source, by_chance=by_chance):
                event.move = self._named.move

    def showed(self, table: Table, cards: Sequence[int], seats: Sequence[int] | None) -> None:
        event = self._add(_show, tuple(cards), seats)
        event.audience = seats
        self._note(table, event, cards, list_of(_CARD))
        if self._named and seats is None:
            for card in cards:
                self._named.appears(event, card, table[WHERE][card], by_chance=len(self.chance) != self._named.chance)

    def transformed(self, table: Table, card: int, was: Design) -> None:
        self._note(table, self._add(_transform, card, was), card, _CARD)

    def turned(self, table: Table, card: int, down: bool) -> None:
        self._note(table, self._add(_turn, card, down), card, _CARD)

    def affected(self, table: Table, effect: Effect) -> None:
        event = self._add(_effect, effect)
        self._note(table, event, (effect.card, effect.source), list_of(_CARD))
        for of, value in zip(self.layout.effects[effect.line].text.types, effect.told or (), strict=False):
            self._note(table, event, value, of)

    def shuffled(self, table: Table, zone: int) -> None:
        self._note(table, self._add(_shuffle, zone), zone, _ZONE)

    def hinted(
        self,
        table: Table,
        name: str,
        value: Any,
        having: Sequence[int],
        others: Sequence[int],
        seats: Sequence[int] | None,
    ) -> None:
        event = self._add(tell_hint, name, value, having, others, seats)
        event.audience = seats
        self._note(table, event, (*having, *others), list_of(_CARD))

    def rolled(self, sides: int, value: int) -> None:
        self._rolls.append(self._add(_roll, sides, value))

    def said(self, table: Table, sentence: Sentence, values: Sequence[Any] | None, seats: Sequence[int] | None) -> None:
        event = self._add(_say, sentence, values)
        event.audience = seats
        for of, value in zip(sentence.types, values or (), strict=False):
            self._note(table, event, value, of)
        if seats is None:
            # The rules tell what the dice did better than a bare number does.
            for roll in self._rolls:
                roll.detail = True
            self._rolls = []

    def announce(self, fact: Data) -> None:
        """Tell everybody the same. No earlier move tells of the cards that are seen after this."""
        self._named = None
        self._add(_announcement, fact)

    def ended(self, winners: Sequence[int], reason: str, payoffs: Sequence[int]) -> None:
        self.announce(ending(winners, reason, payoffs))


def _move(
    renderer: Renderer, viewer: Viewer, seat: int, info: MoveInfo, args: Sequence[Any], sealed: bool, told: bool
) -> Data | None:
    insider = viewer in (seat, ALL_SEEING)
    if insider and told:
        return None
    if not insider and sealed:
        return {"type": "decided", "seat": seat, "text": f"Seat {seat} has decided."}
    if not insider and info.secret:
        return {"type": "move", "seat": seat, "text": f"Seat {seat} makes a secret move."}
    named = {name: renderer.data(value, of) for (name, of), value in zip(info.params, args, strict=True)}
    text = f"Seat {seat}: {renderer.move(info.name, info.params, args, handles=False)}"
    return {"type": "move", "seat": seat, "move": info.name, "args": named, "text": text}


def _put(renderer: Renderer, _: Viewer, card: int, source: int, zone: int, how: int) -> Data:
    way = "on top of" if how & ON_TOP else "to the bottom of" if how else "to"
    way = f"to place {how // DEEPER + 1} from the top of" if how >= DEEPER else way
    title, left, entered = renderer.words(card, _CARD), renderer.words(source, _ZONE), renderer.words(zone, _ZONE)
    text = f"{title} goes from {left} {way} {entered}."
    if renderer.layout.zones[zone].name == NOWHERE:
        text = f"{title} is destroyed in {left}."
    elif renderer.layout.zones[source].name == NEW:
        text = f"{title} is created, and goes {way} {entered}."
    told = {"type": "put", "card": renderer.card(card), "from": renderer.zone(source), "to": renderer.zone(zone)}
    told["text"] = capitalised(text)
    return told


def _transform(renderer: Renderer, _: Viewer, card: int, was: Design) -> Data | None:
    if renderer.handle(card) <= 0:
        return None
    text = capitalised(f"{was.title} becomes {renderer.words(card, _CARD)}.")
    return {"type": "transform", "card": renderer.card(card), "was": {"name": was.name}, "text": text}


def _turn(renderer: Renderer, _: Viewer, card: int, down: bool) -> Data:
    text = capitalised(f"{renderer.words(card, _CARD)} is turned face {'down' if down else 'up'}.")
    return {"type": "turn", "card": renderer.card(card), "face_down": down, "text": text}


def _effect(renderer: Renderer, _: Viewer, effect: Effect) -> Data | None:
    if not is_seen(renderer, effect):
        return None
    told = shown_effect(renderer, effect)
    on = renderer.words(effect.seat, SEAT) if effect.card is None else renderer.words(effect.card, _CARD)
    text = f"{f'On {on}' if 'on' in told else 'From now on'}: {told['text'].rstrip('.')}"
    facts: Data = {name: told[name] for name in ("on", "source") if name in told}
    return {"type": "effect", **facts, "text": f"{text}, until {told['until']}." if "until" in told else f"{text}."}


def _show(renderer: Renderer, _: Viewer, cards: Sequence[int], seats: Sequence[int] | None) -> Data:
    # Which of two copies lies where is not shown, so those that look alike go by handle.
    ranks = {name: rank for rank, name in enumerate(dict.fromkeys(map(renderer.design, cards)))}
    ordered = sorted(cards, key=lambda card: (ranks[renderer.design(card)], renderer.handle(card)))
    to = "everybody" if seats is None else renderer.words(seats, list_of(SEAT))
    text = f"Shown to {to}: {renderer.words(ordered, list_of(_CARD))}."
    return {"type": "show", "cards": [renderer.card(card) for card in ordered], "text": text}


def _shuffle(renderer: Renderer, _: Viewer, zone: int) -> Data:
    return {
        "type": "shuffle",
        "zone": renderer.zone(zone),
        "text": capitalised(f"{renderer.words(zone, _ZONE)} is shuffled."),
    }


def _roll(renderer: Renderer, _: Viewer, sides: int, value: int) -> Data:
    return {"type": "roll", "sides": sides, "value": value, "text": f"A die of {sides} sides shows {value}."}


def _say(renderer: Renderer, _: Viewer, sentence: Sentence, values: Sequence[Any] | None) -> Data:
    data = [renderer.data(value, of) for of, value in zip(sentence.types, values or (), strict=False)]
    return {"type": "say", "values": data, "text": renderer.sentence(sentence, values)}


def _announcement(renderer: Renderer, _: Viewer, fact: Data) -> Data:
    return {name: value.copy() if type(value) is list else value for name, value in fact.items()}


def ending(winners: Sequence[int], reason: str, payoffs: Sequence[int], of_what: str = "") -> Data:
    who = " and ".join(f"seat {seat}" for seat in winners)
    outcome = f"{capitalised(who)} {'wins' if len(winners) == 1 else 'win'}" if winners else "Nobody wins"
    if not (winners or of_what):
        outcome = shared_score(payoffs) or outcome
    text = f"{outcome}{of_what}: {reason}."
    return {"type": "end", "winners": list(winners), "reason": reason, "payoffs": list(payoffs), "text": text}
