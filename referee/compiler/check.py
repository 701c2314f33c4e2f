"""Checks a linked game from top to bottom, and lowers it to the intermediate form."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from referee.compiler import asking, cards, expressions, guards, hooks, ir, movement, names, options, scenarios
from referee.compiler.conversions import one_or_many
from referee.compiler.definitions import Definitions, parameters, scope_of
from referee.compiler.ir import Function, Local
from referee.compiler.link import Entry, Linked
from referee.compiler.report import Report, Reported
from referee.compiler.scenarios import Scenario
from referee.compiler.statements import statements
from referee.compiler.symbols import ACTIVE, ARMED, DIRTY, Scope, Symbols
from referee.runtime.layout import Design, Display, MoveInfo, Sentence, Variable
from referee.runtime.types import BOOL, INT, SEAT, UNKNOWN, list_of
from referee.syntax.source import Mistake
from referee.syntax.tree import Node


@dataclass(eq=False)
class Checked:
    """A game with no mistakes. Each function named here is one that code outside the rules calls."""

    symbols: Symbols
    initialisers: dict[Variable, Function]
    main: Function | None = None
    estimate: Function | None = None
    wins: list[Function] = field(default_factory=list)
    assumptions: list[Function] = field(default_factory=list)
    displays: list[Function] = field(default_factory=list)
    texts: dict[Design, tuple[Sentence, Function]] = field(default_factory=dict)
    scenarios: list[Scenario] = field(default_factory=list)


def check(linked: Linked, given: Mapping[str, object], report: Report) -> Checked:
    symbols = Symbols(linked, report)
    options.declare_enums(symbols)
    options.declare_options(symbols, given)
    options.declare_seats(symbols)
    cards.declare_kinds(symbols)
    texts = cards.declare_cards(symbols)
    definitions = Definitions(symbols)
    definitions.check_all()
    checked = Checked(symbols, definitions.initialisers)

    # All signatures come before any body, as bodies use each other in any order.
    if watcher := next((entry for entry in linked.each("trigger") if hooks.target_word(entry).text == "put"), None):
        symbols.put = movement.put_rule(symbols, watcher.node.place)
    _declare_actions(symbols)
    bodies = _declare_moves(symbols)
    for entry in linked.each("rule"):
        if rule := symbols.checked[entry]:
            rule.body = statements(entry.node.kids[2].kids, scope_of(symbols, rule.params))
    for function, lines, scope in bodies:
        function.body = ir.block(function.body, statements(lines, scope))
    weave = hooks.check_hooks(symbols)

    _check_wins(checked)
    _check_entry_points(checked)
    _check_displays(checked)
    _check_texts(checked, texts)
    for node in linked.others["scenario"]:
        checked.scenarios.append(_scenario(symbols, node))
    resets = _resets(symbols)
    weave(resets)
    _expire(symbols, resets)
    if report.errors:
        definitions.blame_replacements()
    return checked


def _declare_actions(symbols: Symbols) -> None:
    for entry in symbols.linked.entries.values():
        if entry.word in ("rule", "check"):
            symbols.checked[entry] = None
            with symbols.report:
                params = parameters(symbols, entry)
                is_rule = entry.word == "rule"
                symbols.checked[entry] = symbols.function(entry.name, entry.node.place, params) if is_rule else params
    for entry in symbols.linked.each("check"):
        if (params := symbols.checked[entry]) is not None:
            # It is checked again wherever it is required. This finds the mistakes in one that nothing requires.
            unused = guards.Guard(MoveInfo(0, entry.name), symbols.me, entry.node.place)
            with symbols.report:
                guards.require_all(unused, entry, entry.node.kids[2].kids, scope_of(symbols, params))
    guards.check_overlays(symbols)


def _declare_moves(symbols: Symbols) -> list[tuple[Function, list[Node], Scope]]:
    report, bodies = symbols.report, []
    for entry in symbols.linked.each("decision"):
        word, prompt, _, _ = entry.node.kids
        asking.new_decision(symbols, word, prompt, symbols.me, []).info.doc = entry.doc
    joins: list[tuple[Node, Node]] = []
    for entry in symbols.linked.each("move"):
        word, offers, decisions, block = entry.node.kids
        symbols.checked[entry] = None
        with report:
            scope = scope_of(symbols, [symbols.me])
            guard = guards.new_guard(scope, word, offers, symbols.me)
            guard.info.secret, guard.info.doc = "secret" in entry.marks, entry.doc
            requirements, lines = guards.split_body(block)
            guards.require_all(guard, entry, requirements, scope)
            guard.body = symbols.function(entry.name, entry.node.place, [symbols.me, *(o.local for o in guard.offers)])
            binds = (step for step in guard.steps if step.message is None)
            guard.body.body = ir.block(*(ir.let(step.test.data, step.test.args[0], step.place) for step in binds))
            bodies.append((guard.body, lines, scope))
            if len(guard.offers) == len(offers.kids if offers else ()):
                symbols.guards[guard.info], symbols.checked[entry] = guard, guard.body
        decisions = decisions or entry.original.kids[2]
        joins += [(decision, word) for decision in (decisions.kids if decisions else ())]
    for entry in symbols.linked.each("decision"):
        word, _, moves, default = entry.node.kids
        joins += [(word, move) for move in (*(moves.kids if moves else ()), *([default] if default else []))]
    joins += [(node.kids[0], move) for node in symbols.linked.others["extend_decision"] for move in node.kids[1].kids]
    _join(symbols, joins)
    return bodies


def _join(symbols: Symbols, joins: list[tuple[Node, Node]]) -> None:
    """Put moves into their decisions, in the order in which the moves were declared."""
    known = {info.name: info for info in symbols.guards}
    for word, move in joins:
        with symbols.report:
            info = asking.decision_named(symbols, word).info
            entry = symbols.linked.entries.get(("action", move.text))
            if entry is None or entry.word != "move":
                raise symbols.report.unknown(move, "move", known)
            if move.text in known:
                info.moves.append(known[move.text])
    for entry in symbols.linked.each("decision"):
        decision, default = symbols.decisions[entry.name], entry.node.kids[3]
        decision.info.moves = sorted(set(decision.info.moves), key=lambda move: move.number)
        decision.info.default = known.get(default.text) if default else None
        asking.dispatch(decision.dispatcher, [symbols.guards[move] for move in decision.info.moves])


def _check_wins(checked: Checked) -> None:
    """The seat whose turn it is comes first. A condition is looked at only if something that it reads has changed."""
    symbols, dirty, tests, glances = checked.symbols, Local("dirty", INT), [], []
    for entry in symbols.linked.each("win"):
        with symbols.report:
            node, me = entry.node.kids[1], ir.use(symbols.me)
            win = symbols.function(entry.name, entry.node.place, [symbols.me], BOOL)
            holds = symbols.pure(expressions.condition(node, scope_of(symbols, win.params)), node, "A win condition")
            win.body = ir.block(ir.returning(holds, place=node.place))
            changed = ir.make("&", BOOL, ir.use(dirty), ir.const(1 << len(checked.wins)))
            who, winners = entry.node.kids[2], ir.pack(me)
            if who:
                winners = one_or_many(symbols, expressions.expression(who, scope_of(symbols, win.params)), SEAT, who)
            won = scenarios.finish(
                symbols, entry.name, symbols.pure(winners, node, "A win condition"), None, entry.node.place
            )
            tests.append(ir.when(ir.every(changed, ir.call(win, me, place=entry.node.place)), won))
            anybody = (ir.call(win, ir.const(seat, SEAT)) for seat in range(symbols.layout.seats))
            glances.append(ir.every(changed, ir.make("or", BOOL, *anybody)))
            checked.wins.append(win)
    seats = symbols.layout.seats
    order = ir.lookup(
        tuple(tuple((a + n) % seats for n in range(seats)) for a in range(seats)), ir.read(ACTIVE), list_of(SEAT)
    )
    clear = ir.write(DIRTY, ir.const(0))
    # Almost always nobody has won, which is quicker to find out than who has. A fault is met again in its proper turn.
    glance = ir.make("attempt", UNKNOWN, ir.make("or", BOOL, ir.FALSE, *glances))
    nobody = ir.when(ir.make("==", BOOL, glance, ir.const(0)), ir.returning())
    symbols.wins.body = ir.block(
        ir.let(dirty, ir.make("&", INT, ir.read(DIRTY), ir.read(ARMED))),
        clear,
        nobody,
        ir.each(symbols.me, order, *tests),
    )


def _check_entry_points(checked: Checked) -> None:
    symbols, report = checked.symbols, checked.symbols.report
    with report:
        main = symbols.linked.entries.get(("action", "main"))
        if main is None or main.word != "rule" or main.removed or symbols.meaning(main).params:
            if "main" in report.lost_names or any(error.code == "no_seats" for error in report.errors):
                raise Reported
            raise Mistake(main.node.place if main else symbols.top, "missing", "A game starts at `rule main:`.")
        checked.main = scenarios.starter(symbols, symbols.meaning(main))
    with report:
        if (entry := symbols.linked.entries.get(("value", "estimate"))) and entry.word == "def" and not entry.removed:
            estimate = symbols.meaning(entry)
            if [param.type for param in estimate.params] != [SEAT] or estimate.result != INT:
                raise Mistake(entry.node.place, "type", "Bots use `estimate`. It takes a Seat and gives an Int.")
            checked.estimate = _attempt(
                symbols, entry, [symbols.me], ir.call(estimate, ir.use(symbols.me)), "`estimate`"
            )
    for entry in symbols.linked.each("assume"):
        with report:
            card, zone = Local("card", symbols.card), Local("zone", symbols.card_type(symbols.card.kinds, "zone"))
            params = entry.node.kids[1].kids if entry.node.kids[1] else []
            words = [param.kids[0] for param in params]
            if len(words) not in (0, 2) or any(param.kids[1] for param in params):
                raise Mistake(entry.node.place, "arguments", "Write `assume name: …` or `assume name(card, zone): …`.")
            scope = Scope(symbols, {word.text: ir.use(local) for word, local in zip(words, (card, zone), strict=False)})
            holds = expressions.condition(entry.node.kids[2], scope)
            checked.assumptions.append(_attempt(symbols, entry, [card, zone] if words else [], holds, "An assumption"))


def _attempt(symbols: Symbols, entry: Entry, params: list[Local], value: ir.Op, what: str) -> Function:
    """A function that gives `(value,)`, or none if that cannot be worked out. It never ends a game."""
    function = symbols.function(entry.name, entry.node.place, params, UNKNOWN)
    attempt = symbols.pure(ir.make("attempt", UNKNOWN, ir.pack(value), data=ir.OUTSIDE_PLAY), entry.node, what)
    function.body = ir.block(ir.returning(attempt, place=entry.node.place))
    return function


def _check_displays(checked: Checked) -> None:
    symbols = checked.symbols
    for entry in symbols.linked.each("display"):
        with symbols.report:
            owned, zone = entry.node.kids
            owner, name, kinds = cards.owner_of(symbols, owned)
            word = owned.kids[1] or owned.kids[0]
            this = [] if owner == "table" else [Local("this", SEAT if owner == "seat" else symbols.card_type(kinds))]
            value = names.member(symbols, ir.use(this[0]), word) if this else names.name(word, Scope(symbols))
            if value.code != "call" or (zone and owner != "card"):
                raise Mistake(word.place, "wrong_kind", "`display` shows a `def`, and only a card's is tied to a zone.")
            value = expressions.shown(value, word)
            function = _attempt(symbols, entry, this, value, "What is displayed")
            family = cards.family_named(symbols, zone) if zone else None
            symbols.layout.displays.append(Display(name, owner, value.type, kinds, family, function.symbol))
            checked.displays.append(function)


def _check_texts(checked: Checked, texts: dict[Design, Node]) -> None:
    symbols = checked.symbols
    shared: dict[tuple[Node, str], tuple[Sentence, Function]] = {}
    for design, node in texts.items():
        with symbols.report:
            if node.kind == "text" and (node, design.kind) not in shared:
                this = Local("this", symbols.card_type(frozenset({design.kind})))
                sentence, values = expressions.sentence(node, scope_of(symbols, [this]))
                values.data = ir.OUTSIDE_PLAY
                function = symbols.function(design.name, node.place, [this], UNKNOWN)
                function.body = ir.block(ir.returning(values, place=node.place))
                shared[node, design.kind] = sentence, function
            if node.kind == "text":
                checked.texts[design] = shared[node, design.kind]


def _scenario(symbols: Symbols, node: Node) -> Scenario:
    title, block = node.kids
    function = symbols.function(title.text, node.place, [])
    function.starts = True
    scenario = Scenario(title.text, node.place, function.symbol)
    lines = list(block.kids)
    while lines and lines[0].kind == "use_option":
        with symbols.report:
            option, value = options.setting(symbols, *lines.pop(0).kids)
            scenario.options[option.name] = option.type.members[value] if option.type.members else value
    function.body = statements(lines, Scope(symbols, in_scenario=True))
    return scenario


def _resets(symbols: Symbols) -> dict[Function, ir.Op]:
    """A variable with `until` goes back to its first value when that rule, and all that it set off, has run."""
    expiring: dict[Function, list[Variable]] = {}
    for entry in symbols.linked.each("var"):
        if word := entry.node.kids[4]:
            with symbols.report:
                action = symbols.linked.entries.get(("action", word.text))
                if action is None or action.word == "check":
                    raise symbols.report.unknown(word, "rule or move", symbols.names("rule", "move"))
                if not action.removed:
                    expiring.setdefault(symbols.meaning(action), []).append(symbols.meaning(entry))
    return {rule: ir.block(*(ir.make("expire", UNKNOWN, data=one) for one in ones)) for rule, ones in expiring.items()}


def _expire(symbols: Symbols, resets: dict[Function, ir.Op]) -> None:
    for rule, reset in resets.items():
        core = symbols.function(rule.name, rule.place, rule.params)
        core.body = rule.body
        rule.body = ir.block(ir.do(ir.call(core, *map(ir.use, rule.params))), reset)
