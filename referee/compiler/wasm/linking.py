"""Puts a module together: the rules that play can reach, the kernel that they need, the constants and the exports."""

import inspect
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from referee.compiler import ir
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import Module
from referee.compiler.wasm import hashing
from referee.compiler.wasm.assembly import TABLE, WRAP, Constants, word
from referee.compiler.wasm.facts import GameFacts
from referee.compiler.wasm.kernel import exports, machine
from referee.compiler.wasm.kernel.chance import STATE_WORDS
from referee.compiler.wasm.kernel.machine import HEAP_BYTES, NONE, PAGE, POINTER, SLACK, STACK_BYTES
from referee.compiler.wasm.kernel_writer import Kernel
from referee.compiler.wasm.writer import Context, is_told, parameters, write_function
from referee.runtime.program import Program

_ESCAPES = [f"\\{byte:02x}" for byte in range(256)]


class ModuleText(NamedTuple):
    """`lines` has the file and line of each fault, from number 1."""

    text: str
    facts: GameFacts
    lines: list[tuple[str, int]]


class Additions(NamedTuple):
    """For a host's own use: the only functions to export, with whole words, and stand-ins for those that they call."""

    routines: Sequence[Any] = ()
    stand_ins: Mapping[Any, Any] = {}
    draws_from: tuple[bool, ...] = ()


def write(module: Module, program: Program, stamp: int, additions: Additions) -> ModuleText:
    assert module.main is not None
    facts = GameFacts(module, program, stamp)
    if additions.draws_from:
        facts.DRAWERS, facts.DRAWS_FROM = (0,) * facts.CARDS, additions.draws_from
    constants = Constants(TABLE + 8 * facts.SIZE, facts.texts)
    kernel = Kernel(facts, constants, additions.stand_ins)
    judges = {info.number: judge for info, judge in module.judges.items() if info.checks_picks}
    nodes = _reachable([module.main, *filter(None, [module.estimate]), *judges.values()])
    context = Context(kernel, facts, _leaving(nodes), {})
    parts = [write_function(context, function) for function in nodes]
    parts += _entry_points(module, judges, [one for one in nodes if isinstance(one, ir.Continuation)])
    parts += () if additions.routines else _exports(kernel)
    parts += [f'(export "{one.__name__}" (func ${kernel.routine(one).symbol}))' for one in additions.routines]
    parts.append(hashing.hash_block(constants.of(hashing.ROUND_CONSTANTS) - POINTER + 8))
    # With no folders, the same rules give the same module on any machine.
    about = {"texts": list(facts.texts), "lines": [(PurePath(file).name, line) for file, line in context.lines]}
    parts += (*kernel.texts, *_memory(constants), f'(@custom "referee" "{_escaped(json.dumps(about).encode())}")')
    return ModuleText("(module\n{})".format("\n".join(parts)), facts, list(context.lines))


def _reachable(roots: list[ir.Function]) -> dict[ir.Function, list[ir.Node]]:
    """Each function that these can come to, with the nodes of it that a module runs."""
    found: dict[ir.Function, list[ir.Node]] = {}
    for function in roots:
        if function not in found:
            found[function] = nodes = list[ir.Node](function.body)
            for node in nodes:
                nodes += () if is_told(node) or isinstance(node, ir.Refusal) else node.children()
                if isinstance(node, ir.Call | ir.NewFrame | ir.Enter):
                    roots.append(node.function if isinstance(node, ir.Call) else node.continuation)
    return found


def _leaving(nodes: dict[ir.Function, list[ir.Node]]) -> set[ir.Function]:
    """The functions that may be left early, by a fault or by the end of the game."""
    callers: dict[ir.Function, set[ir.Function]] = {function: set() for function in nodes}
    for function, own in nodes.items():
        for node in own:
            if isinstance(node, ir.Call):
                callers[node.function].add(function)
    leaving = [function for function, own in nodes.items() if any(map(_leaves, own))]
    found = set(leaving)
    for function in leaving:
        leaving += callers[function] - found
        found |= callers[function]
    return found


def _leaves(node: ir.Node) -> bool:
    match node:
        case ir.Apply():
            return bool(node.operation.effects & ops.Effect.FAILS)
        case ir.Call():
            return node.counted
        case ir.Fold():
            return node.limit is not None
    return isinstance(node, ir.Finish | ir.Completable)


def _entry_points(
    module: Module, judges: dict[int, ir.Function], continuations: Sequence[ir.Continuation]
) -> Iterator[str]:
    """The functions by which the kernel calls the game: see kernel/machine.py."""
    assert module.main is not None

    def items(local: int, first: int, count: int) -> str:
        return " ".join(
            f"local.get {local} {WRAP} i64.load offset={8 + 8 * index}" for index in range(first, first + count)
        )

    yield f"(func $main (result i64) {word(NONE)} call ${module.main.symbol})"
    estimate = f"local.get 0 call ${module.estimate.symbol}" if module.estimate else word(NONE)
    yield f"(func $estimated (param i64) (result i64) {estimate})"
    resumes = {
        one.number: f"{items(0, 1, len(one.saved))} {'local.get 1' * len(one.params)} call ${one.symbol}"
        for one in continuations
    }
    yield f"(func $resume (param i64 i64) (result i64) {_switch(items(0, 0, 1), resumes)})"
    judged = {}
    for number, judge in judges.items():
        count = len(module.layout.moves[number].params)
        judged[number] = (
            f"local.get 0 {items(1, 1, count)} {items(2, 0, len(parameters(judge)) - 1 - count)} call ${judge.symbol}"
        )
    yield f"(func $judge (param i64 i64 i64) (result i64) {_switch(items(1, 0, 1), judged)})"


def _switch(number: str, cases: dict[int, str]) -> str:
    labels = " ".join(f"$c{case}" if case in cases else "$none" for case in range(max(cases, default=0) + 1))
    opened = " ".join(f"block $c{case}" for case in reversed(cases))
    ends = " ".join(f"end {code} return" for code in cases.values())
    return f"block $none {opened} {number} {WRAP} br_table {labels} $none {ends} end unreachable"


def _exports(kernel: Kernel) -> Iterator[str]:
    for name, function in inspect.getmembers(exports, inspect.isfunction):
        if function.__module__ != exports.__name__ or name.startswith("_"):
            continue
        count, gives = function.__code__.co_argcount, function.__annotations__["return"]
        args = " ".join(f"local.get {index} i64.extend_i32_s" for index in range(count))
        result, ending = ("", "") if gives is None else (" (result i32)", WRAP)
        if gives in (float, float | None):
            result = " (result f64) (local $word i64)"
            ending = f"local.tee $word f64.convert_i64_s f64.const nan local.get $word {word(NONE)} i64.ne select"
        call = f"{args} call ${kernel.routine(function).symbol} {ending}"
        yield f'(func (export "{name}") (param{" i32" * count}){result} {call})'


def _memory(constants: Constants) -> Iterator[str]:
    worlds, start = constants.of(()), constants.end - 8 * len(constants.words) - POINTER
    pages = (constants.end - POINTER + SLACK) // PAGE + 1
    registers = dict.fromkeys(machine.Registers.__annotations__, 0) | dict.fromkeys(
        ("heap", "top", "crowded"), constants.end
    )
    registers |= {
        "end": POINTER + pages * PAGE - SLACK,
        "stack": STACK_BYTES,
        "worlds": worlds,
        "current": NONE,
        "twisted": STATE_WORDS,
    }
    # Collecting the heap needs as much room again.
    yield f'(memory (export "memory") {pages} {pages + 2 * HEAP_BYTES // PAGE + 32})'
    yield from (f"(global ${name} (mut i64) ({word(value)}))" for name, value in registers.items())
    yield f'(data (i32.const {start}) "{_escaped(constants.words.tobytes())}")'


def _escaped(data: bytes) -> str:
    return "".join(map(_ESCAPES.__getitem__, data))
