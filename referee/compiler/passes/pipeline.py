"""The passes between the checker and a back end, in order."""

from collections.abc import Callable

from referee.compiler import ir
from referee.compiler.ir.call_graph import CallGraph
from referee.compiler.ir.module import Module
from referee.compiler.passes.budgets import add_budgets
from referee.compiler.passes.chance_first import put_chance_first
from referee.compiler.passes.continuations import make_continuations
from referee.compiler.passes.hoisting import hoist
from referee.compiler.passes.listing import build_judges, build_listers
from referee.compiler.passes.outlining import outline
from referee.compiler.passes.recursion import count_recursion
from referee.compiler.passes.simplifying import Simplifier
from referee.compiler.passes.sizes import Sizes
from referee.compiler.passes.unwinding import unwind_games
from referee.compiler.passes.win_tracking import track_wins

# If set, this is called after each pass, with its name and the nodes that the passes so far have replaced. The tests
# set it to the verifier.
after_each_pass: Callable[[Module, str, tuple[type[ir.Node], ...]], None] | None = None


def run_passes(module: Module, *, optimise: bool) -> None:
    """Without `optimise`, only what the language needs is done. The tests compare the two."""
    sizes = Sizes(len(module.layout.cards))
    simplifier = Simplifier(sizes, optimise=optimise)
    passes: list[tuple[str, Callable[[Module], None], tuple[type[ir.Node], ...]]] = [
        ("checking", lambda _: None, ()),
        ("putting chance first", put_chance_first, ()),
        ("counting recursion", count_recursion, ()),
        ("building judges", build_judges, ()),
        ("simplifying", simplifier.module, ()),
        ("building listers", lambda module: build_listers(module, simplifier), ()),
        ("tracking wins", lambda module: track_wins(module, simplifier), (ir.CheckWins,)),
        ("unwinding games", unwind_games, ()),
        ("dropping unused functions", _drop_unused, ()),
        ("adding budgets", lambda module: add_budgets(module, sizes), ()),
        *([("hoisting", hoist, ())] if optimise else []),
        ("making continuations", make_continuations, (ir.Wait,)),
        ("outlining", outline, ()),
    ]
    gone: tuple[type[ir.Node], ...] = ()
    for name, run, replaced in passes:
        run(module)
        gone += replaced
        if after_each_pass:
            after_each_pass(module, name, gone)


def _drop_unused(module: Module) -> None:
    """Those that are left come after the functions that they call."""
    starts = (function for function in module.functions if function.starts)
    listers = (decision.lister for decision in module.decisions.values())
    graph = CallGraph([*module.entry_points(), *starts, *module.judges.values(), *listers])
    graph.note_effects()
    module.functions = [function for group in graph.components() for function in group]
