"""The checks that need every function's body: where chance is used, how deep things nest, and what is never used."""

from referee import limits
from referee.compiler import ir
from referee.compiler.check.symbols import PureCode, Symbols
from referee.compiler.ir.call_graph import CallGraph, callees
from referee.compiler.ir.operations import Effect
from referee.syntax import tree


def check_calls(symbols: Symbols) -> None:
    report, graph = symbols.report, CallGraph(symbols.module.functions)
    graph.note_effects()
    for pure in symbols.pure_code:
        if ir.effects(pure.code) & Effect.USES_CHANCE:
            _blame_chance(symbols, pure)
        if ir.loop_depth(pure.code) > limits.LOOP_DEPTH // 2:
            report.error(pure.place, "too_deep", f"Loops may nest at most {limits.LOOP_DEPTH // 2} deep here.")
    for function in symbols.module.functions:
        if ir.loop_depth(*function.body) > limits.LOOP_DEPTH:
            report.error(function.place, "too_deep", f"Loops may nest at most {limits.LOOP_DEPTH} deep.")
    chains: dict[ir.Function, int] = {}
    for group in graph.components():
        length = 1 + max((chains.get(callee, -1) for one in group for callee in graph.edges[one]), default=-1)
        chains.update(dict.fromkeys(group, length))
        if length == limits.CALL_CHAIN + 1 and not group[0].starts:
            report.error(group[0].place, "too_deep", f"Calls may go at most {limits.CALL_CHAIN} deep from here.")


def _blame_chance(symbols: Symbols, pure: PureCode) -> None:
    """If a later file brought the chance in, the mistake is that file's."""
    order = [file.source for file in symbols.linked.files]
    bodies = (line for function in CallGraph(callees(pure.code)).edges for line in function.body)
    places = [
        node.place
        for node in ir.walk(pure.code, *bodies)
        if isinstance(node, ir.Apply | ir.Call)
        and node.place
        and (node.operation if isinstance(node, ir.Apply) else node.function).effects & Effect.USES_CHANCE
    ]
    latest = max([pure.place, *places], key=lambda place: order.index(place.source))
    if latest == pure.place:
        message = f"{pure.what} cannot use chance (`roll`, `random` or `top`) or create a card."
    else:
        message = "This uses chance, but requirements, win conditions or texts depend on it, and those cannot."
    symbols.report.error(latest, "impure", f"{message} Keep the result in a variable first.")


def warn_of_unused(symbols: Symbols) -> None:
    module, linked = symbols.module, symbols.linked
    used = set(CallGraph([*module.entry_points(), *(function for win in module.wins for function in win)]).edges)
    asked = [decision.info for decision in module.decisions.values() if decision.lister in used]
    offered = {move for decision in asked for move in decision.moves}
    used.update(CallGraph(callees(*(part for move in offered for part in module.guards[move].expressions()))).edges)
    nodes = (one.node for file in linked.files for one in file.declarations)
    guards = (
        line for node in nodes if isinstance(node, tree.Move | tree.Check | tree.ExtendGuard) for line in node.body
    )
    reached = {
        *(("decision", info.name) for info in asked),
        *(("move", info.name) for info in offered),
        *(("check", line.name.text) for line in guards if isinstance(line, tree.RequireCheck)),
        *(
            (entry.word, entry.name)
            for entry, function in symbols.functions.items()
            if entry.word != "move" and function in used
        ),
    }
    # What a house rule has cut off in the file that it extends is no mistake of its author's.
    overruled = {entry.file for entry in linked.entries.values() if entry.removed or entry.replaced}
    problems = {
        "move": "No decision that is asked offers the move `{name}`. Add `in` and a decision's name.",
        "decision": "Nothing asks the decision `{name}`.",
        **dict.fromkeys(("rule", "def", "check"), "Nothing uses the {word} `{name}`, so it has no effect on the game."),
    }
    for entry in linked.entries.values():
        exempt = entry.file in overruled or entry.file.endswith(".test")
        if entry.word in problems and not exempt and (entry.word, entry.name) not in reached:
            symbols.report.warn(
                entry.node.place, "unreachable", problems[entry.word].format(word=entry.word, name=entry.name)
            )
