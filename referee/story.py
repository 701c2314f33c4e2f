"""Puts a match into a player's words, for the terminal and `referee replay` alike.

Values and events are plain data, as the library gives them. The text of an event is made from the engine's own values,
in runtime/rendering.py, and reads as `Wording.value` does, but for `true` and `false`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from referee.data import Data
from referee.translation import UNTRANSLATED, Translation
from referee.translation.messages import TOLD, filled, move_message
from referee.wording import capitalised, shared_score, words

# More copies of a card than this are counted, and not named one by one.
_MOST_REPEATS = 3
# The zones that a created card comes from, and that a destroyed one goes to.
_NEW, _NOWHERE = "(new)", "(nowhere)"


class Wording:
    """One game's values, moves and results in one language."""

    def __init__(self, description: Data, tr: Translation = UNTRANSLATED) -> None:
        self.tr = tr = tr.knowing(description) if tr.messages else tr
        self.cards = {one["name"]: tr.name("card", one["title"], one["title"]) for one in description["cards"]}
        # A server of the first release gives no titles for zones.
        zones = {one["name"]: one.get("title") or words(one["name"]) for one in description["zones"]}
        self.zones = {name: tr.name("zone", title, title) for name, title in zones.items()}
        self.game = tr.name("file", description["title"], description["title"])
        self._params = {one["name"]: [param["name"] for param in one["params"]] for one in description["moves"]}
        self._titles = {
            (what, one["name"]): one.get("look", {}).get("title", "")
            for what in ("move", "win")
            for one in description[f"{what}s"]
        }

    def title(self, what: str, name: str) -> str:
        """What a move or a way to win is called in a sentence."""
        return self.tr.name(what, name, self._titles.get((what, name), ""))

    def value(self, value: Any) -> str:
        tr = self.tr
        match value:
            case list():
                return tr.listed(map(self._item, value)) or tr("nothing")
            case {"zone": zone, "seat": seat}:
                return self.zone(zone, self.seat(seat))
            case {"zone": zone}:
                return self.zone(zone, tr("a card") if "host" in value else None)
            case {"seat": seat}:
                return self.seat(seat)
            case {"name": name}:
                return self.cards[name]
            case dict():
                return tr("a card")
            case bool():
                return tr("yes") if value else tr("no")
            case str():
                return tr.name("member", value, tr.text(value)) if value else ""
        return tr("none") if value is None else str(value)

    def _item(self, item: Any) -> str:
        """Plain data holds a record as a list, so either is in brackets inside another."""
        return f"[{self.value(item) if item else ''}]" if isinstance(item, list) else self.value(item)

    def seat(self, seat: int, names: Sequence[str] = ()) -> str:
        numbered = self.tr("seat {number}", number=seat)
        return self.tr("{what} ({note})", what=numbered, note=names[seat]) if any(names[seat : seat + 1]) else numbered

    def seating(self, names: Sequence[str]) -> str:
        """Who sits where."""
        tr, named = self.tr, ((seat, name) for seat, name in enumerate(names) if name)
        return tr.listed(tr("{seat} is {name}", seat=self.seat(seat), name=name) for seat, name in named)

    def zone(self, name: str, owner: str | None) -> str:
        """`owner` is the seat or the card that has the zone, in words."""
        tr, zone = self.tr, self.zones[name]
        return tr("the {zone}", zone=zone) if owner is None else tr("{owner}'s {zone}", owner=owner, zone=zone)

    def cards_together(self, cards: Sequence[Data]) -> str:
        tr, titles = self.tr, [self.cards[card["name"]] for card in cards if "name" in card]
        many = {title: copies for title, copies in Counter(titles).items() if copies > _MOST_REPEATS}
        parts = [f"{title} ×{copies}" for title, copies in many.items()]
        parts += [title for title in titles if title not in many]
        if (unseen := len(cards) - len(titles)) == 1:
            parts.append(tr("1 unseen card") if parts else tr("a card"))
        elif unseen:
            parts.append(tr("{number} unseen cards", number=unseen) if parts else tr("{number} cards", number=unseen))
        return tr.all_of(parts)

    def effect(self, text: str, until: str, on: str | None, source: str | None) -> str:
        """`on` and `source` are in words already. An effect that the rules do not describe has no text."""
        tr = self.tr
        told = tr.text(text).rstrip(".。") or tr("an effect")
        told = tr("{effect} on {holder}", effect=told, holder=on) if on else told
        told = tr("{effect}, from {source}", effect=told, source=source) if source else told
        return tr("{effect}, until {end}", effect=told, end=tr.text(until)) if until else told

    def move(self, seat: int, name: str, args: Data) -> str:
        """A catalogue may have a sentence for the move. If not, it gets one that suits any."""
        tr, params, me = self.tr, self._params[name], self.seat(seat)
        values = {param: self._argument(args[param]) for param in params}
        if sentence := tr.messages.get((TOLD, move_message(name, params))):
            return capitalised(filled(sentence, values | {"me": me}))
        parts = [
            value if len(values) == 1 or param == "this" else self._as(value, param) for param, value in values.items()
        ]
        move = self.title("move", name)
        if not parts:
            return capitalised(tr("{seat} chooses “{move}”.", seat=me, move=move))
        return capitalised(tr("{seat} chooses “{move}” with {what}.", seat=me, move=move, what=tr.all_of(parts)))

    def label(self, label: str) -> str:
        """A legal move's label, which is for those who write bots, or a candidate's."""
        tr, found = self.tr, re.fullmatch(r"(\w+)(?:\((.+?)\))?(?:: (.+))?", label)
        if found is None or found[1] not in self._params:
            return tr.value(label)
        name, args, picks = found.groups()
        return (
            tr.name("move", name, name)
            + (f"({tr.value(args)})" if args else "")
            + (tr(": ") + tr.value(picks) if picks else "")
        )

    def _as(self, value: str, param: str) -> str:
        return self.tr("{value} as {parameter}", value=value, parameter=self.tr.name("parameter", param))

    def _argument(self, value: Any) -> str:
        are_cards = isinstance(value, list) and all(type(one) is dict and {"handle", "name"} & {*one} for one in value)
        return self.cards_together(value) if value and are_cards else self.value(value)

    def event(self, event: Data) -> str:
        tr = self.tr
        if event["type"] == "move" and "move" in event:
            return self.move(event["seat"], event["move"], event["args"])
        # An ending from outside the rules has a sentence of its own.
        if event["type"] not in ("end", "game_over") or not event["text"].endswith(f": {event['reason']}."):
            return tr.text(event["text"])
        seats, win = tr.all_of([self.seat(seat) for seat in event["winners"]]), self.title("win", event["reason"])
        one = len(event["winners"]) == 1
        if event["type"] == "game_over":
            who = tr("{seats} win", seats=seats) if seats and not one else tr("{seat} wins", seat=seats or tr("nobody"))
            return capitalised(tr("{outcome} this game: {win}.", outcome=who, win=win))
        who = tr("{seat} wins", seat=seats) if one else tr("{seats} win", seats=seats)
        return capitalised(tr("{outcome}: {win}.", outcome=who if seats else self.no_winner(event["payoffs"]), win=win))

    def no_winner(self, payoffs: Sequence[int]) -> str:
        score = shared_score(payoffs)
        return self.tr.text(score) if score else capitalised(self.tr("{seat} wins", seat=self.tr("nobody")))


class Storyteller:
    """Chooses and joins the events of one match that one viewer is told, in their order."""

    def __init__(self, wording: Wording) -> None:
        self._wording = wording
        # An event gives only the handle of a zone's host, so the titles that have come with handles are kept.
        self._by_handle: dict[int, str] = {}

    def tell(self, events: Iterable[Data]) -> Iterator[tuple[str, str]]:
        """Each sentence, after the type of its event. Cards that go the same way in a row, as in a deal, share one."""
        for way, group in groupby(self._without_detail(events), self._way):
            run = list(group)
            if way and len(run) > 1:
                yield "put", capitalised(self._all_go(run, *way))
            else:
                yield from ((event["type"], self._wording.event(event)) for event in run)

    def _without_detail(self, events: Iterable[Data]) -> Iterator[Data]:
        for event in events:
            for card in [event["card"]] if event["type"] == "put" else event.get("cards", ()):
                if "name" in card:
                    self._by_handle[card["handle"]] = self._wording.cards[card["name"]]
            if not event.get("detail"):
                yield event

    def _way(self, event: Data) -> tuple[str, str] | None:
        """The zones that a card leaves and enters, if that is what happened and both can be named."""
        if event["type"] != "put":
            return None
        source, goal = self._zone(event["from"]), self._zone(event["to"])
        return (source, goal) if source and goal else None

    def _zone(self, zone: Data) -> str | None:
        if "host" not in zone:
            return self._wording.value(zone)
        host = self._by_handle.get(zone["host"])
        return host and self._wording.zone(zone["zone"], host)

    def _all_go(self, puts: Sequence[Data], source: str, goal: str) -> str:
        tr, cards = self._wording.tr, self._wording.cards_together([put["card"] for put in puts])
        if puts[0]["to"]["zone"] == _NOWHERE:
            return tr("{cards} are destroyed in {source}.", cards=cards, source=source)
        if puts[0]["from"]["zone"] == _NEW:
            return tr("{cards} are created, and go to {goal}.", cards=cards, goal=goal)
        return tr("{cards} go from {source} to {goal}.", cards=cards, source=source, goal=goal)
