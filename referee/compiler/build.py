"""The compiler from end to end: link, check, lower, simplify, write and load."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from referee import limits
from referee.compiler import calls, invariants, listing
from referee.compiler.check import Checked, check
from referee.compiler.definitions import cells
from referee.compiler.ir import Function, Op
from referee.compiler.link import link
from referee.compiler.loading import load_program
from referee.compiler.pieces import PieceWriter
from referee.compiler.report import Report
from referee.compiler.simplify import Simplifier, loop_depth
from referee.compiler.sizes import Sizes
from referee.compiler.symbols import Symbols
from referee.compiler.wakes import keep_awake, wakes_of
from referee.errors import Diagnostic, RulesError
from referee.runtime.program import Program
from referee.syntax.source import Place
from referee.syntax.tree import File


@dataclass(eq=False)
class Compiled:
    program: Program
    checked: Checked
    warnings: tuple[Diagnostic, ...]
    python: str


def build(
    files: list[File],
    options: Mapping[str, object],
    *,
    optimise: bool = True,
    instrument: Callable[[Checked], dict[str, Any]] | None = None,
) -> Compiled:
    """`instrument` may rewrite the checked game's code, and gives the globals that its `trace` operations need."""
    report = Report()
    try:
        checked = check(link(files, report), options, report)
        _check_calls(checked)
        report.stop_on_errors()
        _warn_of_unused(checked)
        extras = instrument(checked) if instrument else {}
        writer, needs_knowledge = _write(checked, _lower(checked, optimise), optimise)
        program = load_program(checked, writer, needs_knowledge, extras)
    except (RecursionError, SyntaxError, MemoryError) as error:
        if isinstance(error, SyntaxError) and "too many" not in str(error):
            raise
        # The limits on nesting each stop short of this. Several of them, all near their limit together, may not.
        top = min(files, key=lambda file: file.source.name).source
        message = "The rules nest too deeply to compile. Split the deepest expression into definitions."
        raise RulesError([*report.errors, Diagnostic(top.label, 1, 1, "too_deep", message)]) from None
    return Compiled(program, checked, tuple(sorted(report.warnings)), "\n".join(writer.lines))


def _check_calls(checked: Checked) -> None:
    symbols = checked.symbols
    graph = calls.CallGraph(symbols.functions)
    chancy = graph.reaching(calls.uses_chance)
    for op, place, what in symbols.must_be_pure:
        if any(calls.is_chancy(one, chancy) for one in op.walk()):
            _blame_chance(symbols, op, place, what, chancy)
        if loop_depth(op) > limits.LOOP_DEPTH // 2:
            symbols.report.error(place, "too_deep", f"Loops may nest at most {limits.LOOP_DEPTH // 2} deep here.")
    for function in symbols.functions:
        if loop_depth(function.body) > limits.LOOP_DEPTH:
            symbols.report.error(function.place, "too_deep", f"Loops may nest at most {limits.LOOP_DEPTH} deep.")
    graph.bound_recursion(symbols.report)


def _blame_chance(symbols: Symbols, op: Op, place: Place, what: str, chancy: set[Function]) -> None:
    """If a later file brought the chance in, the mistake is that file's."""
    order = [file.source for file in symbols.linked.files]
    bodies = (op, *(function.body for function in calls.reachable(calls.callees(op))))
    places = [one.place for body in bodies for one in body.walk() if one.place and calls.is_chancy(one, chancy)]
    latest = max([place, *places], key=lambda one: order.index(one.source))
    if latest == place:
        message = f"{what} cannot use chance (`roll`, `random` or `top`)."
    else:
        message = "This uses chance, but requirements, win conditions or texts depend on it, and those cannot."
    symbols.report.error(latest, "impure", f"{message} Keep the result in a variable first.")


def _roots(checked: Checked) -> list[Function]:
    """The functions that code outside the rules calls, but for scenarios and the judges of moves."""
    texts = (function for _, function in checked.texts.values())
    named = (checked.main, checked.estimate, checked.symbols.wins)
    return [*filter(None, named), *checked.initialisers.values(), *checked.displays, *checked.assumptions, *texts]


def _warn_of_unused(checked: Checked) -> None:
    symbols = checked.symbols
    used = set(calls.reachable(_roots(checked)))
    asked = [decision.info for decision in symbols.decisions.values() if decision.lister in used]
    offered = {move for decision in asked for move in decision.moves}
    for guard in (symbols.guards[move] for move in offered):
        parts = [offer.local.origin for offer in guard.offers] + [
            op for step in guard.steps for op in (step.test, step.message)
        ]
        used.update(calls.reachable(callee for op in parts if op for callee in calls.callees(op)))
    replaced = {
        entry.file for entry in symbols.linked.entries.values() if entry.removed or entry.node is not entry.original
    }
    required = {
        node.kids[0].text
        for file in symbols.linked.files
        for one in file.declarations
        for node in one.node.walk()
        if node.kind == "require_check"
    }
    asked_names, offered_names = {info.name for info in asked}, {info.name for info in offered}
    for entry in symbols.linked.each("rule", "def", "move", "decision", "check"):
        # What a house rule has cut off in the file that it extends is no mistake of its author's.
        if entry.file in replaced:
            continue
        if entry.word == "move" and entry.name not in offered_names:
            problem = f"No decision that is asked offers the move `{entry.name}`. Add `in` and a decision's name."
        elif entry.word == "decision" and entry.name not in asked_names:
            problem = f"Nothing asks the decision `{entry.name}`."
        elif (entry.word == "check" and entry.name not in required) or (
            entry.word in ("rule", "def") and symbols.checked[entry] not in used
        ):
            problem = f"Nothing uses the {entry.word} `{entry.name}`, so it has no effect on the game."
        else:
            continue
        if not entry.file.endswith(".test"):
            symbols.report.warn(entry.node.place, "unreachable", problem)


def _lower(checked: Checked, optimise: bool) -> list[Function]:
    """Build the listers and judges, and make everything cheap and bounded. Gives the functions that are needed."""
    symbols = checked.symbols
    sizes = Sizes(len(symbols.layout.cards))
    simplifier = Simplifier(sizes, optimise=optimise)
    judges = {move: listing.build_judge(symbols, guard) for move, guard in symbols.guards.items()}
    listers = {decision.lister: decision.info for decision in symbols.decisions.values()}
    simplifier.unsafe.update(listers)
    simplifier.kept.add(symbols.wins)
    simplifier.hot.update(checked.wins)
    graph = calls.CallGraph(symbols.functions)
    for group in graph.components():
        if graph.is_recursive(group):
            simplifier.unsafe.update(group)
            simplifier.kept.update(group)
        for function in group:
            if function not in listers:
                simplifier.function(function)
    keep_awake(symbols.wins, checked.wins, symbols.layout.seats)
    simplifier.function(symbols.wins)
    lister = listing.Lister(symbols, sizes, simplifier.run_of, simplifier.total if optimise else lambda _: False)
    for function, info in listers.items():
        lister.fill(function, [(symbols.guards[move], judges[move]) for move in info.moves])
        simplifier.function(function)
    starts = (function for function in symbols.functions if function.starts)
    needed = calls.reachable([*_roots(checked), *starts, *judges.values(), *listers])
    sizes.guard([function for group in calls.CallGraph(needed).components() for function in group])
    return needed


def _write(checked: Checked, functions: list[Function], optimise: bool) -> tuple[PieceWriter, bool]:
    """Also says whether play depends on who knows what."""
    symbols, graph = checked.symbols, calls.CallGraph(functions)
    pausing = graph.reaching(lambda op: op.code == "pause") | {function for function in functions if function.starts}
    chancy = graph.reaching(calls.uses_chance)
    lists = sum(cells(symbols, one.owner) for one in symbols.layout.variables if one.type.plain.form == "list")
    writer = PieceWriter(
        symbols.top, wakes_of(symbols.layout, checked.wins), chancy, limits.LIVE_ITEMS // max(lists, 1), pausing
    )
    for function in functions:
        if optimise:
            invariants.hoist(function, chancy)
        writer.function(function)
    return writer, bool(graph.reaching(lambda op: op.code in ("offer", "sees")))
