"""What code outside the rules calls: the start of the game, the values that views and bots ask for, and scenarios."""

from itertools import takewhile

from referee.compiler import ir
from referee.compiler.check import endings, expressions, options, references
from referee.compiler.check.scope import Scope
from referee.compiler.check.statements import statements
from referee.compiler.check.symbols import Symbols
from referee.compiler.check.zones import family_named, owner_of
from referee.compiler.ir.module import Scenario
from referee.compiler.link.linked import declares
from referee.compiler.report import Reported
from referee.runtime.layout import Design, Display, Sentence
from referee.runtime.types import INT, SEAT
from referee.syntax import tree
from referee.syntax.source import Mistake


def check_entry_points(symbols: Symbols, texts: dict[Design, tree.Text]) -> None:
    linked, report = symbols.linked, symbols.report
    with report:
        _main(symbols)
    with report:
        _estimate(symbols)
    for assumption in linked.each(tree.Assume):
        with report:
            _assumption(symbols, assumption.node)
    for display in linked.each(tree.Display):
        with report:
            _display(symbols, display.node)
    # Cards that get their text from their kind share its code.
    shared: dict[tuple[tree.Text, str], tuple[Sentence, ir.Function]] = {}
    for design, text in texts.items():
        with report:
            if (text, design.kind) not in shared:
                shared[text, design.kind] = _text(symbols, design, text)
            symbols.module.texts[design] = shared[text, design.kind]
    for scenario in linked.all(tree.Scenario):
        _scenario(symbols, scenario)


def _main(symbols: Symbols) -> None:
    report, entry = symbols.report, symbols.linked.entries.get(("action", "main"))
    if not declares(entry, tree.Rule) or entry.removed or symbols.function(entry).params:
        if "main" in report.lost_names or any(error.code == "no_seats" for error in report.errors):
            raise Reported
        raise Mistake(entry.node.place if entry else symbols.top, "missing", "A game starts at `rule main:`.")
    symbols.module.main = endings.whole_game(symbols, symbols.function(entry))


def _attempting(
    symbols: Symbols, name: str, node: tree.Node, params: list[ir.Local], value: ir.Expr, what: str
) -> ir.Function:
    """A function that gives a record of the one value, or none if that cannot be worked out. It never ends a game."""
    # A sample must not depend on the machine's speed, so an assumption lets the time guard through.
    attempt = symbols.pure(ir.Try(ir.NewRecord((value,)), outside_play=not isinstance(node, tree.Assume)), node, what)
    function = symbols.module.function(name, node.place, params, attempt.type)
    function.body = (ir.Return(attempt, node.place),)
    return function


def _estimate(symbols: Symbols) -> None:
    entry = symbols.linked.entries.get(("value", "estimate"))
    if declares(entry, tree.Definition) and not entry.removed:
        function = symbols.function(entry)
        if [param.type for param in function.params] != [SEAT] or function.result != INT:
            raise Mistake(entry.node.place, "type", "Bots use `estimate`. It takes a Seat and gives an Int.")
        value = ir.Call(function, (ir.use(symbols.me),))
        symbols.module.estimate = _attempting(symbols, entry.name, entry.node, [symbols.me], value, "`estimate`")


def _assumption(symbols: Symbols, node: tree.Assume) -> None:
    if len(node.params) not in (0, 2) or any(param.type for param in node.params):
        raise Mistake(node.place, "arguments", "Write `assume name: …` or `assume name(card, zone): …`.")
    params = [
        ir.Local(param.name.text, of) for param, of in zip(node.params, (symbols.card, symbols.zone), strict=False)
    ]
    holds = expressions.condition(node.test, Scope.of(symbols, params))
    symbols.module.assumptions.append(_attempting(symbols, node.name.text, node, params, holds, "An assumption"))


def _display(symbols: Symbols, node: tree.Display) -> None:
    owner, word = owner_of(symbols, node.owned), node.owned.name
    value = (
        references.member(symbols, ir.use(owner.this[0]), word) if owner.this else references.name(word, Scope(symbols))
    )
    if not isinstance(value, ir.Call) or (node.zone and owner.word != "card"):
        raise Mistake(word.place, "wrong_kind", "`display` shows a `def`, and only a card's is tied to a zone.")
    function = _attempting(symbols, word.text, node, owner.this, expressions.shown(value, word), "What is displayed")
    family = family_named(symbols, node.zone) if node.zone else None
    symbols.layout.displays.append(Display(word.text, owner.word, value.type, owner.kinds, family, function.symbol))
    symbols.module.displays.append(function)


def _text(symbols: Symbols, design: Design, node: tree.Text) -> tuple[Sentence, ir.Function]:
    this = ir.Local("this", symbols.card_type(frozenset({design.kind})))
    sentence, values = expressions.sentence(node, Scope.of(symbols, [this]), outside_play=True)
    function = symbols.module.function(design.name, node.place, [this], values.type)
    function.body = (ir.Return(values, node.place),)
    return sentence, function


def _scenario(symbols: Symbols, node: tree.Scenario) -> None:
    function = symbols.module.function(node.title.text, node.place, [])
    function.starts = True
    scenario = Scenario(node.title.text, node.place, function.symbol)
    settings = list(takewhile(lambda line: isinstance(line, tree.With | tree.Broken), node.body))
    for line in (line for line in settings if isinstance(line, tree.With)):
        with symbols.report:
            option, value = options.setting(symbols, line)
            scenario.options[option.name] = option.shown(value)
    function.body = statements(node.body[len(settings) :], Scope(symbols, in_scenario=True))
    symbols.module.scenarios.append(scenario)
