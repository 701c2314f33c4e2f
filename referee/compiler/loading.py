"""Turns written Python into a Program, and lays out the table on which every game starts."""

import operator
from typing import Any

from referee.compiler.check import Checked
from referee.compiler.definitions import cells
from referee.compiler.pieces import PieceWriter
from referee.compiler.symbols import filler
from referee.compiler.wakes import Wakes
from referee.errors import Diagnostic, RulesError
from referee.runtime import slots
from referee.runtime.environment import environment
from referee.runtime.program import CODE_NAME, FAULTS, Program
from referee.runtime.slots import Table
from referee.runtime.zones import Zones

_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


def load_program(checked: Checked, writer: PieceWriter, needs_knowledge: bool, extras: dict[str, Any]) -> Program:
    layout = checked.symbols.layout
    table = _bare_table(checked)
    zones = Zones(layout, writer.wakes.zones, writer.wakes.cards, table)
    code = environment(zones, table) | writer.constants | extras
    exec(compile("\n".join(writer.lines), CODE_NAME, "exec"), code)
    pieces: list[Any] = [code.get(f"p{number}") for number in range(len(writer.frames))]
    lines = [(place.source.label, place.line) for place in writer.places]
    columns = (slots.ZONES, slots.WHERE, *(one.slot for one in layout.variables if one.owner != "table"))
    nodes = (
        node
        for file in checked.symbols.linked.files
        for one in file.declarations
        if one.node.kind != "scenario"
        for node in one.node.walk()
    )
    lays_face_down = any(node.kind == "laid_down" for node in nodes)
    program = Program(
        layout, zones, code, pieces, writer.frames, lines, table, columns, needs_knowledge, lays_face_down
    )
    try:
        _first_values(checked, program)
    except FAULTS as error:
        fault = program.fault(error)
        raise RulesError([Diagnostic(fault.file, fault.line, 1, "first_value", fault.message)]) from None
    table[slots.ARMED] = _armed(table, writer.wakes)
    return program


def _armed(table: Table, wakes: Wakes) -> int:
    armed: int = table[slots.DIRTY]
    for variable, marks in wakes.marks.items():
        values = [table[variable.slot]] if variable.owner == "table" else table[variable.slot]
        for sign, mark, bit in marks:
            if not any(_COMPARISONS[sign](value, mark) for value in values):
                armed &= ~bit
    return armed


def _bare_table(checked: Checked) -> Table:
    symbols, layout = checked.symbols, checked.symbols.layout
    table: Table = [0] * slots.FIRST_VARIABLE
    table[slots.WHERE] = [symbols.families[design.start].base for design in layout.cards]
    piles: dict[int, list[int]] = {}
    for card, zone in enumerate(table[slots.WHERE]):
        piles.setdefault(zone, []).append(card)
    table[slots.ZONES] = [tuple(piles.get(zone, ())) for zone in range(len(layout.zones))]
    table[slots.KNOWN] = [[0] * (len(layout.cards) + 1) for _ in range(layout.seats + 1)]
    table[slots.WATCH] = table[slots.CALLBACK] = table[slots.ANSWERS] = table[slots.HELD] = None
    table[slots.DIRTY] = (1 << len(checked.wins)) - 1
    table[slots.DEADLINES], table[slots.PLACED], table[slots.ORIGINS] = (0.0, 0.0), {}, {}
    for variable in layout.variables:
        empty = filler(variable.type)
        table.append(empty if variable.owner == "table" else [empty] * cells(symbols, variable.owner))
    return table


def _first_values(checked: Checked, program: Program) -> None:
    table, layout = program.initial, program.layout
    for card, zone in enumerate(table[slots.WHERE]):
        if layout.zones[zone].visibility == "public":
            program.zones.knowledge.follow(table, card, zone, layout.cards[card].kind in layout.zones[zone].face_down)
    for variable, function in checked.initialisers.items():
        first = program.code[function.symbol]
        if variable.owner == "table":
            table[variable.slot] = first(table)
            continue
        for owner in range(len(table[variable.slot])):
            if variable.owner == "seat" or layout.cards[owner].kind in variable.kinds:
                table[variable.slot][owner] = first(table, owner)
    table[slots.TICKS] = 0
