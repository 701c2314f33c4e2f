"""Where each part of a game's table lies in a module, and what else the kernel is told of the game."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from referee.compiler import ir
from referee.compiler.ir.module import Module
from referee.compiler.wasm.kernel import machine
from referee.compiler.wasm.kernel.chance import STATE_WORDS
from referee.compiler.wasm.kernel.knowledge import A_CARD, INSIDERS, NO_CARDS
from referee.runtime import slots
from referee.runtime.layout import NEW, NOWHERE, Family, Variable
from referee.runtime.program import Program
from referee.runtime.slots import Table
from referee.runtime.teams import CAUSES
from referee.runtime.types import INT, Type, record_of

_VISIBILITIES = {
    "public": machine.PUBLIC,
    "private": machine.PRIVATE,
    "hidden": machine.HIDDEN,
    "shuffled": machine.SHUFFLED,
}
_OWNERS = {"table": machine.OF_TABLE, "seat": machine.OF_SEAT, "card": machine.OF_CARD}
_SLOTS = {
    slots.ACTIVE: machine.ACTIVE,
    slots.DIRTY: machine.DIRTY,
    slots.ARMED: machine.ARMED,
    slots.PEEKED: machine.PEEKED,
}


class GameFacts(machine.Facts):
    """`words` has the place of each slot of the Python engine's table that compiled code reads."""

    def __init__(self, module: Module, program: Program, stamp: int) -> None:
        self.layout = layout = module.layout
        self._program = program
        self.SEATS, self.CARDS, self.STAMP = layout.seats, len(layout.cards), stamp
        self.TRACKED, self.CHANGES = program.needs_knowledge, layout.changes_cards
        self.texts = {text: number for number, text in enumerate(sorted({*_texts(module, program), *CAUSES}))}
        self.SIZE = machine.FIRST_FREE
        self._place_columns(module)
        self._note_zones(module)
        self._note_cards(module)
        self.PICKS_AT = tuple(move.picks_at for move in layout.moves)
        self.CHECKS_PICKS = tuple(move.checks_picks for move in layout.moves)
        self.SHAPE = tuple(shape(record_of(INT, *move.types)) for move in layout.moves)
        self.DEFAULT = tuple(one.default and one.default.number for one in layout.decisions)
        self.HAS_CHOICE = tuple(any(move.picks_at for move in one.moves) for one in layout.decisions)
        self.TWISTER = tuple(range(STATE_WORDS))
        self.INITIAL = tuple(self.table_words(program.initial))

    def _column(self, size: int) -> int:
        self.SIZE += size
        return self.SIZE - size

    def _place_columns(self, module: Module) -> None:
        layout = self.layout
        self.SEALED, self.PICKING = self._column(self.SEATS), self._column(self.SEATS)
        self.KNOWN = self._column((self.SEATS + 1) * (self.CARDS + 1) * self.TRACKED)
        self.ZONES, self.WHERE = self._column(len(layout.zones)), self._column(self.CARDS)
        self.PILE = tuple(self._column(2) if family.visibility == "shuffled" else 0 for family in layout.zones)
        fresh = [(machine.ACTIVE, machine.HINTED + 1), (self.ZONES, self.SIZE)]
        self.words = dict(_SLOTS)
        for variable in layout.variables:
            self.words[variable.slot] = start = self._column(module.count_of(variable.owner))
            fresh += [] if variable.kept else [(start, self.SIZE)]
        self.FRESH = tuple(fresh)
        own = (layout.prints, layout.true_prints, layout.owners, layout.faces)
        self.PRINTS, self.TRUE_PRINTS, self.OWNERS, self.FACES = map(self._word_of, own)
        lists = (layout.lasting, layout.pending, layout.serial, layout.earlier)
        self.LASTING, self.PENDING, self.SERIAL, self.EARLIER = map(self._word_of, lists)
        self.CARD_VARIABLES = tuple(
            (self.words[one.slot], one.zone and one.zone.base, one.from_print, layout.of_kinds(one.kinds))
            for one in layout.variables
            if layout.prints and one.owner == "card" and one not in own
        )

    def _word_of(self, variable: Variable | None) -> int:
        return self.words[variable.slot] if variable else 0

    def _note_zones(self, module: Module) -> None:
        layout = self.layout
        families = {family: self._family(family, module.zone_masks.get(family.name, 0)) for family in layout.families}
        self.FAMILY = tuple(families[family] for family in layout.zones)
        self.HOST, self.SEAT = layout.zone_hosts, layout.zone_seats
        self.HOSTED = tuple(family.base for family in layout.families if family.owner == "card")
        bases = {family.name: family.base for family in layout.families}
        self.NOWHERE, self.NEW = bases.get(NOWHERE, 0), bases.get(NEW, 0)

    def _family(self, family: Family, bits: int) -> tuple[Any, ...]:
        layout, knowledge = self.layout, self._program.zones.knowledge
        holds_all = family.holds.kinds >= {design.kind for design in layout.designs}
        audiences = (knowledge.audience_of(family, seat) for seat in (*range(self.SEATS), None))
        return (
            bits,
            tuple(self.words[variable.slot] for variable in layout.variables if variable.zone is family),
            None if holds_all else layout.of_kinds(family.holds.kinds),
            layout.of_kinds(family.face_down) if family.face_down else None,
            _VISIBILITIES[family.visibility],
            family.in_play,
            family.base,
            _OWNERS[family.owner],
            tuple(watchers | insiders << INSIDERS for watchers, insiders in audiences),
        )

    def _note_cards(self, module: Module) -> None:
        layout = self.layout
        self.CARD_BITS = tuple(module.card_masks.get(card, 0) for card in range(self.CARDS))
        self.NAME = tuple(design.first for design in layout.cards)
        self.FIRST_SPARE = layout.spare.first if layout.spare else self.CARDS
        self.LASTS = tuple(info.lasts for info in layout.effects)
        self.KEPT_CARDS = tuple(
            tuple(index for index, of in enumerate(info.types) if of.plain.form == "card") for info in layout.effects
        )
        self.HINTS = {name: tuple(design.attributes.get(name) for design in layout.cards) for name in layout.hinted}

    def table_words(self, table: Table) -> list[Any]:
        """A table of the Python engine's, with no pause, in the module's order. Its values are still Python's."""
        layout, initial = self.layout, self._program.initial
        words: list[Any] = [None] * self.ZONES
        words[machine.LINE] = words[machine.DECISIONS] = 0
        words[machine.DEPTH], words[machine.USED] = table[slots.DEPTH], table[slots.USED]
        words[machine.ACTIVE] = table[slots.ACTIVE]
        words[machine.DIRTY] = initial[slots.DIRTY]
        words[machine.ARMED] = initial[slots.ARMED if table is initial else slots.DIRTY]
        words[machine.PEEKED] = self.TRACKED and table[slots.PEEKED]
        words[machine.HINTED] = self.TRACKED and bool(table[slots.HINTS])
        key = table[slots.KEY] or bytes(32)
        words[machine.BLOCK : machine.FIRST_FREE] = [
            -1,
            *[0] * 8,
            *(int.from_bytes(key[at : at + 4]) for at in range(0, 32, 4)),
        ]
        if self.TRACKED:
            words[machine.HELD] = (held := table[slots.HELD]) and (held[0], tuple(sorted(held[1])))
            words[self.KNOWN :] = chain(*table[slots.KNOWN])
        words += (*table[slots.ZONES], *table[slots.WHERE])
        words += (
            placed for zone, pile in enumerate(self.PILE) if pile for placed in table[slots.PLACED].get(zone, (0, 0))
        )
        for variable in layout.variables:
            words += [table[variable.slot]] if variable.owner == "table" else table[variable.slot]
        if layout.earlier:
            # It is none at every decision, but a game may end inside an `at once`.
            words[self.EARLIER] = None
        return words


def shape(of: Type) -> Any:
    """Where the cards are in a value of this type: see kernel/knowledge.py."""
    of = of.plain
    if "card" not in of.forms or not of.depth:
        return A_CARD if of.form == "card" else NO_CARDS
    return (shape(of.inner),) if of.form == "list" else (NO_CARDS, *map(shape, of.parts))


def _texts(module: Module, program: Program) -> Iterator[str]:
    """Every text that a value can hold. They are numbered in their order, so that they sort as they do in Python."""
    values: list[Any] = [program.initial[slots.FIRST_VARIABLE :], tuple(module.layout.hinted)]
    values += (design.attributes for design in module.layout.designs)
    for node in ir.walk(*(line for function in module.functions for line in function.body)):
        if isinstance(node, ir.Const | ir.Lookup) and not node.type.forms.isdisjoint(("text", "table")):
            values.append(node.value if isinstance(node, ir.Const) else node.values)
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            values += (*value, *value.values())
        elif isinstance(value, tuple | list):
            values += value
