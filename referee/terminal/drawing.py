"""Draws a seat's view of any game. Users' text goes into Rich only as `Text`, so none of it is read as markup."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Column, Table
from rich.text import Text

from referee.story import Wording
from referee.terminal.values import plain
from referee.text import printable
from referee.wording import capitalised
from referee_client import Card, CardName, Effect, Game, Move, Printed, SeatNumber, View, Zone

# A zone with more cards than this is listed on one line.
_MOST_ROWS = 30
_MOST_IN_A_PILE = 8
_COPIES_IN_A_STOCK = 4


def columns(padding: tuple[int, int, int, int], first: Column, *, pad_edge: bool = False) -> Table:
    """A grid of two columns. Chinese has no spaces to break a line at, so a long word is folded and not cut short."""
    return Table.grid(first, Column(overflow="fold"), padding=padding, pad_edge=pad_edge)


class Flow:
    """Short items on as few lines as they fit, none of them broken."""

    def __init__(self, items: Sequence[str]) -> None:
        self._items = items

    def __rich_console__(self, _: Console, options: ConsoleOptions) -> Iterator[Text]:
        line = ""
        for item in self._items:
            if line and cell_len(f"{line} · {item}") > options.max_width:
                yield Text(line)
                line = ""
            line += f" · {item}" if line else item
        yield Text(line)


class Drawing:
    def __init__(
        self, game: Game, wording: Wording, view: View, names: Sequence[str], moves: Sequence[Move] = ()
    ) -> None:
        self.game, self.wording, self.tr, self.view, self._names = game, wording, wording.tr, view, names
        self._abilities = {one.name: one for one in game.description.abilities}
        # Unseen cards get their handles only when a move may name them.
        named = (
            item for move in moves for item in (*move.args.values(), *((move.choice and move.choice.candidates) or ()))
        )
        self._offered = {item for item in named if isinstance(item, Card) and not item.name}
        # In a game of plain playing cards, a card's title says it all.
        self._wordy = any(card.text for card in game.cards.values()) or any(card.values for card in view.cards())
        self._private = {zone.name for zone in game.description.zones if zone.visibility == "private"}
        self._records = {record.name: record.fields for record in game.description.records}
        # A seat and a card may each have a variable of one name. If their types differ, neither is known here.
        self._types: dict[str, str] = {}
        for one in game.description.variables:
            self._types[one.name] = one.type if self._types.get(one.name, one.type) == one.type else ""
        self._order = {name: place for place, name in enumerate(game.cards)}
        # By handle, where each card lies: the zone's name, its seat, and its host's handle or 0.
        self.places: dict[int, tuple[str, int | None, int]] = {}
        self._ambiguous = self._survey()

    def table(self) -> RenderableType:
        """The other seats, what they share, and nearest the prompt, the viewer's own side."""
        view = self.view
        in_turn = sorted(view.others, key=lambda seat: (seat - (view.seat or 0)) % len(view.seats))
        owners = [*in_turn, None, *([] if view.seat is None else [view.seat])]
        return Group(*(part for owner in owners for part in self._area(owner)))

    def name(self, context: str, name: str) -> str:
        return printable(self.tr.name(context, name))

    def zone_name(self, name: str) -> str:
        return printable(self.wording.zones[name])

    def card(self, card: Card) -> str:
        unknown = self.tr("face-down card") if card.face_down else self.tr("unseen card")
        title = self.wording.cards[card.name] if card.printed else unknown
        tagged = card.name in self._ambiguous and self.places.get(card.handle, ("",))[0] not in self._private
        return printable(title) + (
            f" #{card.handle}" if card.handle and (tagged or card.hints or card in self._offered) else ""
        )

    def value(self, value: Any) -> str:
        """A value as it can be typed in a move, where a card may need its tag and a comma ends an argument."""
        if isinstance(value, Card):
            return self.card(value)
        if isinstance(value, tuple):
            items = (f"[{self.value(item)}]" if isinstance(item, tuple) else self.value(item) for item in value)
            return " ".join(items) if all(type(item) in (int, str) for item in value) else self.tr.listed(items)
        return printable(self.wording.value(plain(value)))

    def place_in_hand(self, value: Any) -> int:
        """A hand is sorted as the rules list their cards. All else has the same place, and so keeps its order."""
        held = isinstance(value, Card) and self.places.get(value.handle, ("",))[0] in self._private
        return self._order.get(value.name, -1) if held else len(self._order)

    def printed(self, card: Printed) -> RenderableType:
        tr, title = self.tr, printable(self.wording.cards[card.name])
        facts = tr.clauses([self.name("kind", card.kind), *self._pairs(card.attributes, keep_zero=True)])
        copies = tr("{number} in the game.", number=card.copies)
        copies = copies if card.copies else tr("It is in no deck, and is created in play.")
        text = Text.assemble((title, "bold"), tr(": "), facts, tr(". "), (copies, "dim"))
        lines = [
            *(self.ability(name) for name in self._named(card.attributes.get("abilities"))),
            *(Text(printable(line)) for line in tr.text(card.text).splitlines()),
        ]
        return Group(text, *(Padding(line, (0, 0, 0, 2)) for line in lines))

    def ability(self, name: str) -> Text:
        title, doc = self.ability_title(name), printable(self.tr.doc(self._abilities[name].doc))
        return Text(title + (self.tr(": ") + doc if doc else self.tr(". ").rstrip()))

    def ability_title(self, name: str) -> str:
        title = self._abilities[name].title
        return printable(self.tr.name("ability", title, title))

    def _named(self, abilities: Any) -> list[str]:
        """Those that have a title. What stands under a card or a kind is told by the card's text."""
        return [name for name in abilities if name in self._abilities] if isinstance(abilities, tuple) else []

    def _area(self, owner: int | None) -> Iterator[RenderableType]:
        view = self.view
        zones = [zone for zone in view.zones if zone.seat == owner]
        values = self._pairs(view.values if owner is None else view.seats[owner], "variable")
        listed = [zone for zone in zones if zone.cards]
        # A count says all there is to say of a zone that shows no card, and an empty one is worth a word only if its
        # like is in use elsewhere.
        in_use = {zone.name for zone in view.zones if zone.count}
        counts = [self._count(zone) for zone in zones if not zone.cards and zone.name in in_use]
        effects = [(kind, effect) for kind, effect, area in self._effects() if area == owner]
        if owner is None and not (values or listed or counts or effects):
            return
        title, colour = (self.tr("Table"), "yellow") if owner is None else self._heading(owner)
        yield Rule(Text(title, f"bold {colour}"), align="left", style=colour)
        if counts or values:
            yield Padding(Flow([*counts, *values]), (0, 0, 0, 2), expand=False)
        widest = max((cell_len(self.zone_name(zone.name)) for zone in view.zones), default=0)
        grid = columns((0, 0, 0, 2), Column(style="cyan", no_wrap=True, width=min(24, widest + 5)), pad_edge=True)
        for zone in listed:
            grid.add_row(Text(self._count(zone)), self._zone(zone))
        if listed:
            yield grid
        for kind, effect in effects:
            on, source = (None if part is None else self.value(part) for part in (effect.on, effect.source))
            told = printable(self.wording.effect(effect.text, effect.until, on, source))
            yield Padding(Text.assemble((kind + self.tr(": "), "magenta"), told), (0, 0, 0, 2), expand=False)

    def _count(self, zone: Zone) -> str:
        return f"{self.zone_name(zone.name)} {zone.count}"

    def _effects(self) -> Iterator[tuple[str, Effect, int | None]]:
        """A lasting effect goes with the seat or the card that it is on, and those that wait are on the table."""
        for effect in self.view.effects:
            on = effect.on
            area = self.places.get(on.handle, ("", None))[1] if isinstance(on, Card) else on
            yield self.tr("lasting"), effect, area
        yield from ((self.tr("pending"), effect, None) for effect in self.view.pending)

    def _heading(self, seat: int) -> tuple[str, str]:
        """A seat's name with its standing, and the colour of its side."""
        view, tr = self.view, self.tr
        team = next((team.seats for team in self.game.description.teams if seat in team.seats), [seat])
        parts = [printable(capitalised(self.wording.seat(seat, self._names)))]
        if view.seat in team:
            parts.append(tr("you") if seat == view.seat else tr("your partner"))
        elif len(team) > 1:
            partners = [self.wording.seat(other) for other in team if other != seat]
            parts.append(tr("with {seats}", seats=tr.all_of(partners)))
        return tr.clauses(parts + [tr("out")] * (seat in view.out)), "green" if view.seat in team else "red"

    def _zone(self, zone: Zone) -> RenderableType:
        unseen = zone.count - len(zone.cards)
        if not self._has_rows(zone):
            return Text(self._in_a_line(zone))
        grid = columns((0, 2, 0, 0), Column(style="bold", min_width=min(self._name_width(), 24), max_width=28))
        alike: dict[tuple[str, str], list[Text]] = defaultdict(list)
        for card in self._in_order(zone):
            facts = self._facts(card)
            alike[self.card(card), facts.plain].append(facts)
        for (name, _), copies in alike.items():
            grid.add_row(Text(_counted(name, len(copies))), copies[0])
        if unseen:
            grid.add_row(Text(self.tr("{number} unseen", number=unseen), "dim"))
        return grid

    def _name_width(self) -> int:
        """One width for all zones, so that their columns line up."""
        named = (Counter(map(self.card, zone)) for zone in self.view.zones if self._has_rows(zone))
        return max(cell_len(_counted(name, count)) for names in named for name, count in names.items())

    def _has_rows(self, zone: Zone) -> bool:
        """Cards that can still act get a row each. The rest are only named."""
        if any(card.hints for card in zone):
            return True
        if not self._wordy or len(zone.cards) > _MOST_ROWS:
            return False
        if any(card.values or card.zones for card in zone):
            return True
        # A long row of open cards that have no values is a pile of spent ones.
        few = len(zone.cards) <= _MOST_IN_A_PILE
        telling = any(card.face_down or (few and card.printed and card.printed.text) for card in zone)
        return zone.seat is not None and (zone.name in self._private or telling)

    def _in_order(self, zone: Zone) -> Sequence[Card]:
        return sorted(zone, key=self.place_in_hand)

    def _in_a_line(self, zone: Zone) -> str:
        cards = self._in_order(zone)
        # Of a long pile only the last cards are named, unless it is a stock of many copies of a few cards.
        stock = len(cards) >= _COPIES_IN_A_STOCK * len({card.name for card in cards})
        pile = self._wordy and zone.seat is None and len(cards) > _MOST_IN_A_PILE and not stock
        names = Counter(
            (self.value(CardName(card.name)) if card.printed and self._wordy and zone.seat is None else self.card(card))
            + (" " + self.tr("(face down)") if card.face_down and card.name else "")
            for card in (cards[-_MOST_IN_A_PILE:] if pile else cards)
        )
        listed = [_counted(name, count) for name, count in names.items()]
        unseen = zone.count - len(cards)
        return self.tr.listed([*["…"] * pile, *listed, *[self.tr("{number} unseen", number=unseen)] * bool(unseen)])

    def _facts(self, card: Card) -> Text:
        printed = card.printed.attributes if card.printed else {}
        # A value that only repeats a printed one, as `base_speed` may repeat `speed`, is left out.
        values = {
            name: value
            for name, value in card.values.items()
            if name in printed or not any(name.endswith(f"_{own}") and value == printed[own] for own in printed)
        }
        tr, facts, kind = self.tr, Text(), self.name("kind", card.printed.kind) if card.printed else ""
        if card.printed and card.printed.text and not card.values:
            facts.append(tr.clauses([kind, *self._pairs(printed)]) + tr(". "))
        else:
            now = {name: values.get(name, value) for name, value in printed.items()}
            # Words before numbers: what the card is, then how strong.
            now = dict(sorted(now.items(), key=lambda pair: isinstance(pair[1], int)))
            facts.append(tr.clauses(self._pairs(now, keep_zero=True)) or kind)
            for pair in self._pairs({name: value for name, value in values.items() if name not in printed}, "variable"):
                facts.append(tr(", ") if facts else "").append(pair, "magenta")
            facts.append(tr(". ") if facts and card.printed and card.printed.text else "")
        if card.hints:
            left = (
                f"{self.name('attribute', name)} {'/'.join(map(self.value, its))}" for name, its in card.hints.items()
            )
            facts.append(" " if facts else "").append(tr("(hinted: {facts})", facts=tr.clauses(left)), "magenta")
        if card.face_down and card.name:
            facts = Text.assemble((tr("(face down)") + " ", "magenta"), facts)
        if card.printed:
            facts.append(" ".join(map(printable, tr.text(card.printed.text).splitlines())), "dim")
        for zone in card.zones.values():
            if zone.count:
                facts.append("\n" if facts else "").append(self.zone_name(zone.name) + tr(": "), "cyan").append(
                    self._in_a_line(zone)
                )
        return facts

    def _pairs(self, values: Mapping[str, Any], context: str = "attribute", keep_zero: bool = False) -> list[str]:
        titles = [self.ability_title(name) for name in self._named(values.get("abilities"))]
        return titles + [
            self.name(context, name) + ("" if value is True else f" {self._typed(value, self._types.get(name, ''))}")
            for name, value in values.items()
            if not (name == "abilities" and titles)
            if value or isinstance(value, SeatNumber) or (keep_zero and type(value) is int)
        ]

    def _typed(self, value: Any, type_name: str) -> str:
        """A record arrives as a list. Here its fields get their names back."""
        fields = self._records.get(type_name.strip("[]?"))
        if fields is None or not isinstance(value, tuple):
            return self.value(value)
        if type_name.startswith("["):
            item = type_name.rstrip("?")[1:-1]
            return f"[{', '.join(self._typed(one, item) for one in value)}]"
        given = ((field, one) for field, one in zip(fields, value, strict=True) if one not in (None, ()))
        told = (f"{self.name('parameter', field.name)}: {self._typed(one, field.type)}" for field, one in given)
        return f"({'; '.join(told)})"

    def _survey(self) -> set[str]:
        """Note each card's place, and give the names that fit several cards which a player must tell apart."""
        alike: dict[str, set[object]] = defaultdict(set)
        zones = [(zone, 0, self._has_rows(zone)) for zone in self.view.zones]
        for zone, host, in_play in zones:
            for card in zone:
                zones += [(inner, card.handle, in_play) for inner in card.zones.values()]
                place = self.places[card.handle] = zone.name, zone.seat, host
                # A card in the hand is not mistaken for its copy on the table.
                if in_play and zone.name not in self._private:
                    alike[card.name].add(card.handle if card.values or card.zones else place)
        return {name for name, found in alike.items() if name and len(found) > 1}


def _counted(name: str, count: int) -> str:
    return name if count == 1 else f"{name} ×{count}"
