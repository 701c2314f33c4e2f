"""Turns written Python into a Program, and lays out the table on which every game starts."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from referee.compiler import ir
from referee.compiler.ir.module import Module
from referee.compiler.ir.operations import Effect
from referee.compiler.python.code import PythonText
from referee.errors import Diagnostic, RulesError
from referee.runtime import slots
from referee.runtime.changes import ChangingZones
from referee.runtime.circles import HookLines
from referee.runtime.environment import environment
from referee.runtime.matches import MatchOperations
from referee.runtime.program import CODE_NAME, FAULTS, Program
from referee.runtime.slots import Table
from referee.runtime.types import filler
from referee.runtime.zones import Zones

# Python's compiler needs many times the memory of its input, so it is given about this many lines at a time.
_BATCH = 2000


def load(module: Module, code: PythonText, on_probe: Callable[[int], None] | None) -> Program:
    layout, table = module.layout, _bare_table(module)
    zones = (ChangingZones if layout.changes_cards else Zones)(layout, module.zone_masks, module.card_masks, table)
    names = environment(zones, table) | code.constants | {"probe": on_probe}
    names["match"] = MatchOperations(layout, table, names)
    _run_definitions(code, names)
    continuations: list[Any] = [names[one.symbol] for one in module.continuations]
    program = Program(
        layout=layout,
        zones=zones,
        code=names,
        continuations=[_no_continuation, *continuations],
        frames=[(), *(tuple(local.type for local in one.saved[1:]) for one in module.continuations)],
        lines=[(place.source.label, place.line) for place in code.places],
        hooks=[HookLines(at.source.label, at.line, at.end_line, title) for at, title in module.hook_titles],
        initial=table,
        columns=(slots.ZONES, slots.WHERE, *(one.slot for one in layout.variables if one.owner != "table")),
        needs_knowledge=any(function.effects & Effect.READS_KNOWLEDGE for function in module.functions),
    )
    try:
        _settle_seen_by(module, program)
        _give_first_values(module, program)
    except FAULTS as error:
        fault = program.fault(error)
        raise RulesError([Diagnostic(fault.file, fault.line, 1, "first_value", fault.message)]) from None
    return program


def _no_continuation(*_: object) -> None:
    raise AssertionError("the number 0 marks a pause")


def _run_definitions(code: PythonText, names: dict[str, Any]) -> None:
    cuts = [0]
    for start in code.starts:
        cuts += [start] if start - cuts[-1] >= _BATCH else []
    for start, end in pairwise([*cuts, len(code.lines)]):
        # Blank lines keep each line at its number.
        exec(compile("\n" * start + "\n".join(code.lines[start:end]), CODE_NAME, "exec"), names)


def _bare_table(module: Module) -> Table:
    layout = module.layout
    bases = {family.name: family.base for family in layout.families if family.owner == "table"}
    table: Table = [0] * slots.FIRST_VARIABLE
    table[slots.WHERE] = [bases[design.start] for design in layout.cards]
    piles: dict[int, list[int]] = {}
    for card, zone in enumerate(table[slots.WHERE]):
        piles.setdefault(zone, []).append(card)
    table[slots.ZONES] = [tuple(piles.get(zone, ())) for zone in range(len(layout.zones))]
    table[slots.KNOWN] = [[0] * (len(layout.cards) + 1) for _ in range(layout.seats + 1)]
    table[slots.WATCH] = table[slots.CALLBACK] = table[slots.ANSWERS] = table[slots.HELD] = None
    table[slots.DEADLINES], table[slots.PLACED], table[slots.ORIGINS] = (0.0, 0.0), {}, {}
    table[slots.HINTS] = {}
    for variable in layout.variables:
        empty = filler(variable.type)
        table.append(empty if variable.owner == "table" else [empty] * module.count_of(variable.owner))
    return table


def _settle_seen_by(module: Module, program: Program) -> None:
    for family, function in module.seen_by.items():
        holders = [()] if family.owner == "table" else [(seat,) for seat in range(module.layout.seats)]
        lists = (program.code[function.symbol](program.initial, *holder) for holder in holders)
        family.seen_by = tuple(tuple(sorted(set(seats))) for seats in lists)
        if family.visibility == "private" and any(
            set(a) - set(b) for a, b in zip(holders, family.seen_by, strict=True)
        ):
            message = "A private zone is seen by its holder. To hide it from them, write `public, face down, seen by`."
            raise RulesError([function.place.diagnostic("type", message)])
    program.zones.knowledge.find_audiences()


def _give_first_values(module: Module, program: Program) -> None:
    table, layout = program.initial, program.layout
    for card, zone in enumerate(table[slots.WHERE]):
        if layout.zones[zone].visibility == "public":
            program.zones.knowledge.follow(table, card, zone, layout.cards[card].kind in layout.zones[zone].face_down)

    def value(first: ir.Const | ir.Function, *owner: int) -> object:
        return first.value if isinstance(first, ir.Const) else program.code[first.symbol](table, *owner)

    for variable, first in module.first_values.items():
        if variable.owner == "table":
            table[variable.slot] = value(first)
            continue
        for owner in range(module.count_of(variable.owner)):
            if variable.owner == "seat" or layout.cards[owner].kind in variable.kinds:
                table[variable.slot][owner] = value(first, owner)
    table[slots.TICKS] = 0
