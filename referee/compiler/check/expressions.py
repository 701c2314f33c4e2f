"""Checks expressions, and lowers them to the intermediate form."""

from collections.abc import Sequence
from typing import assert_never

from referee import limits
from referee.compiler import ir
from referee.compiler.check import changing, operators, references
from referee.compiler.check.built_ins import FUNCTIONS, ORDERED, SCENARIO_FUNCTIONS, Arguments, wrong_count
from referee.compiler.check.card_tests import kind_test
from referee.compiler.check.conversions import (
    as_list,
    convert,
    in_range,
    items_present,
    new_list,
    one_or_many,
    present,
    unify,
    written_items,
)
from referee.compiler.check.scope import Scope
from referee.compiler.ir import operations as ops
from referee.compiler.link.linked import declares
from referee.compiler.names.resolution import LOCAL
from referee.compiler.report import Reported
from referee.runtime.layout import Sentence
from referee.runtime.primitives import weight
from referee.runtime.types import BOOL, INT, NOTHING, SEAT, Type, Value, list_of, optional
from referee.syntax import tree
from referee.syntax.source import Mistake


def expression(node: tree.Expression, scope: Scope) -> ir.Expr:
    symbols = scope.symbols
    scope.note(node)
    match node:
        case tree.Name():
            return references.name(node, scope)
        case tree.Member():
            owner = present(expression(node.owner, scope), node.owner)
            return scope.as_last_known(references.member(symbols, owner, node.name), owner)
        case tree.Number():
            return ir.number(node.value)
        case tree.Call():
            return _call(node, scope)
        case tree.Comparison():
            return operators.comparison(symbols, node, several([node.left, node.right], scope))
        case tree.Arithmetic():
            sides = [node.left, node.right]
            return operators.arithmetic(symbols, node.sign, several(sides, scope), sides, node)
        case tree.Logic():
            return _logic(node, scope)
        case tree.Test():
            return _test(node, scope)
        case tree.Not():
            return ir.negated(condition(node.operand, scope))
        case tree.Comprehension():
            return _comprehension(node, scope)
        case tree.Conditional():
            return _conditional(node, scope)
        case tree.Negate():
            value = typed(node.operand, scope, INT)
            return ir.number(-value.number) if isinstance(value, ir.Const) else ir.apply(ops.NEGATE, value)
        case tree.Range():
            return ir.apply(ops.RANGE, typed(node.low, scope, INT), typed(node.high, scope, INT), place=node.place)
        case tree.Index():
            return _index(node, scope)
        case tree.ListOf():
            return _list(node, scope)
        case tree.Lets():
            return _lets(node, scope)
        case tree.TableOf():
            return _table(node, scope)
        case tree.Text():
            if node.plain is None:
                raise Mistake(
                    node.place,
                    "misplaced",
                    "Only `say`, a refusal, a card's text and the `as` of an effect may hold `{values}`.",
                )
            return ir.text(node.plain)
        case _:
            assert_never(node)


def typed(node: tree.Expression, scope: Scope, want: Type) -> ir.Expr:
    if isinstance(node, tree.Lets):
        return _lets(node, scope, want)
    return convert(scope.symbols, expression(node, scope), want, node)


def let_value(node: tree.Let, scope: Scope) -> tuple[ir.Expr, Type]:
    """The value of a `let`, and the type of its local. Until the caller declares that, its name is in error."""
    before = scope.child()
    scope.locals[node.name.text] = None
    of = scope.symbols.type(node.type) if node.type else None
    value = typed(node.value, before, of) if of else expression(node.value, before)
    return value, of or value.type


def _lets(node: tree.Lets, scope: Scope, want: Type | None = None) -> ir.Expr:
    inner, lets = scope.child(), []
    for line in node.lets:
        with scope.symbols.report:
            value, of = let_value(line, inner)
            lets.append(ir.Let(inner.declare(line.name, of), value, line.place))
    return ir.With(tuple(lets), typed(node.value, inner, want) if want else expression(node.value, inner))


def condition(node: tree.Expression, scope: Scope) -> ir.Expr:
    return typed(node, scope, BOOL)


def items(node: tree.Expression, scope: Scope) -> ir.Expr:
    return as_list(scope.symbols, expression(node, scope), node)


def seats(node: tree.Expression | None, scope: Scope) -> ir.Expr:
    """A list of seats, for which one seat will do. It is none if they are left out."""
    return ir.NO_VALUE if node is None else one_or_many(scope.symbols, expression(node, scope), SEAT, node)


def several(nodes: Sequence[tree.Expression], scope: Scope) -> list[ir.Expr]:
    """Check each of them, even after one has a mistake."""
    values = []
    for node in nodes:
        with scope.symbols.report:
            values.append(expression(node, scope))
    if len(values) < len(nodes):
        raise Reported
    return values


def arguments(
    call: tree.Node, name: str, given: Sequence[tree.Expression], wanted: Sequence[Type], scope: Scope
) -> tuple[ir.Expr, ...]:
    if len(given) != len(wanted):
        listed = f"{len(wanted)} ({', '.join(map(str, wanted))})" if wanted else "nothing"
        raise wrong_count(call, name, listed, len(given))
    triples = zip(several(given, scope), wanted, given, strict=True)
    return tuple(convert(scope.symbols, value, of, node) for value, of, node in triples)


def sentence(node: tree.Text, scope: Scope, *, outside_play: bool = False) -> tuple[Sentence, ir.Expr]:
    """A text with `{values}` in it, and the code that gives a record of those, or none if it fails."""
    gaps = [piece for piece in node.pieces if not isinstance(piece, str)]
    values = tuple(shown(value, gap) for value, gap in zip(several(gaps, scope), gaps, strict=True))
    types = iter(value.type for value in values)
    pieces = tuple(piece if isinstance(piece, str) else next(types) for piece in node.pieces)
    return Sentence(pieces), scope.symbols.pure(ir.Try(ir.NewRecord(values), outside_play), node, "A text")


def shown(value: ir.Expr, node: tree.Node) -> ir.Expr:
    """A value that leaves the engine."""
    if value.type.plain.form == "table":
        raise Mistake(node.place, "type", "A table can only be looked up in, as in `table[key]`.")
    refuse_effects(value.type, node)
    return in_range(value, node)


def refuse_effects(of: Type, node: tree.Node) -> None:
    if "effect" in of.forms:
        raise Mistake(node.place, "type", "An effect cannot be told, offered or kept in a variable. Use its `.source`.")


def clause(node: tree.Clause | tree.For | tree.Offer, source: ir.Expr, scope: Scope) -> tuple[ir.Local, list[ir.Expr]]:
    """Declare the local of `name: Kind in source if test` in `scope`, and give the tests that it must pass."""
    local = scope.declare(node.name, source.type.inner)
    tests = []
    if node.kinds and (local.type.plain.form in ("card", "name") or scope.symbols.type(node.kinds) != local.type):
        tests.append(kind_test(scope.symbols, ir.use(local), node.kinds))
        scope.narrow(tests[-1], True)
    if node.test:
        tests.append(condition(node.test, scope))
        scope.narrow(tests[-1], True)
    return local, tests


def sort_key(node: tree.Expression | None, scope: Scope) -> ir.Expr | None:
    if node is None:
        return None
    key = items_present(present(expression(node, scope), node), node)
    if (key.type.inner if key.type.form == "list" else key.type).form not in (*ORDERED, "bool"):
        raise Mistake(node.place, "type", "Sort by a number, an enum member, or a list of these.")
    return key


def _comprehension(node: tree.Comprehension, scope: Scope) -> ir.Expr:
    inner = scope.child()
    loops = []
    for one in node.clauses:
        listed = items(one.source, inner)
        loops.append((listed, *clause(one, listed, inner)))
        if len(loops) > limits.LOOP_DEPTH:
            raise Mistake(one.name.place, "too_deep", f"Loops may nest at most {limits.LOOP_DEPTH} deep.")
    value = expression(node.element, inner)
    body: ir.Stmt = ir.Yield(value, sort_key(node.key, inner))
    for listed, local, tests in reversed(loops):
        body = ir.For(local, listed, (ir.when(ir.every(*tests), body),), node.place)
    of = scope.symbols.listed(value.type, node)
    limit = limits.LIST_LENGTH if of.depth > 1 else None
    return ir.Fold("sorted" if node.key else "list", (body,), of, node.place, limit)


def _list(node: tree.ListOf, scope: Scope) -> ir.Expr:
    if not node.items:
        return ir.NewList((), list_of(NOTHING))
    values, of = unify(scope.symbols, several(node.items, scope), node.items)
    return new_list(values, scope.symbols.listed(of, node), node)


def _table(node: tree.TableOf, scope: Scope) -> ir.Expr:
    key_nodes, value_nodes = [pair.key for pair in node.pairs], [pair.value for pair in node.pairs]
    keys, key_type = unify(scope.symbols, several(key_nodes, scope), key_nodes)
    values, value_type = unify(scope.symbols, several(value_nodes, scope), value_nodes)
    table: dict[Value, Value] = {}
    for key, value, at in zip(keys, map(fixed, values), key_nodes, strict=True):
        if not isinstance(key, ir.Const) or value is None or "table" in (key_type.form, value_type.form):
            raise Mistake(at.place, "type", "A table holds only fixed values. Use `if … then … else` for others.")
        if key.value in table:
            raise Mistake(at.place, "duplicate", f"`{at.excerpt()}` is in this table twice.")
        table[key.value] = value.value
    return ir.Const(table, Type("table", item=value_type, key=key_type))


def fixed(value: ir.Expr) -> ir.Const | None:
    """The value as a constant, if it is written as one or as a list or a record of them."""
    items = value.items if isinstance(value, ir.NewRecord) else written_items(value)
    if items is None:
        return value if isinstance(value, ir.Const) else None
    parts = tuple(item.value for item in map(fixed, items) if item)
    return ir.Const(parts, value.type) if len(parts) == len(items) and weight(parts) <= limits.LIST_LENGTH else None


def _index(node: tree.Index, scope: Scope) -> ir.Expr:
    owner = expression(node.owner, scope)
    if owner.type.key is not None:
        key = typed(node.index, scope, optional(owner.type.key))
        return ir.apply(ops.GET, owner, key, of=optional(owner.type.inner))
    listed = as_list(scope.symbols, owner, node.owner)
    return ir.apply(ops.ITEM, listed, typed(node.index, scope, INT), of=listed.type.inner, place=node.place)


def _call(node: tree.Call, scope: Scope) -> ir.Expr:
    symbols, word = scope.symbols, node.name
    if declares(entry := symbols.entry(word), tree.Definition):
        function = symbols.function(entry)
        wanted = [param.type for param in function.params]
        call = ir.Call(function, arguments(node, word.text, node.arguments, wanted, scope), node.place)
        return scope.as_last_known(call, call.args[0]) if len(call.args) == 1 else call
    if declares(entry, tree.Record):
        of = symbols.record(entry)
        return ir.NewRecord(arguments(node, word.text, node.arguments, of.parts, scope), of)
    symbols.resolution.uses.pop(word, None)
    if word.text in ("cards", "names"):
        return _every_card(node, scope)
    testing = scope.in_scenario or word.place.source.name.endswith(".test")
    built_in = FUNCTIONS | SCENARIO_FUNCTIONS if testing else FUNCTIONS
    if word.text in built_in:
        return built_in[word.text](Arguments(symbols, node, several(node.arguments, scope)))
    if word.text in references.COUNTING:
        raise Mistake(word.place, "unknown_name", "To count, write `count(…)`.")
    if word.text in SCENARIO_FUNCTIONS:
        raise Mistake(word.place, "misplaced", f"`{word.text}` belongs in a `scenario`, or in a `.test.rules` file.")
    if action := symbols.find("action", word.text, word):
        raise Mistake(word.place, "type", f"`{word.text}` is a {action.word}, so it has no value. Only a `def` has.")
    known = [*symbols.linked.names("def", "record"), *built_in, "cards", "names"]
    raise symbols.report.unknown(word, "definition", known)


def _every_card(node: tree.Call, scope: Scope) -> ir.Expr:
    """`cards(Kind)`, `cards(a_card)` or `names(Kind)`."""
    symbols, word = scope.symbols, node.name.text
    if len(node.arguments) != 1 or not isinstance(kind := node.arguments[0], tree.Name):
        raise Mistake(node.place, "arguments", f"`{word}` takes a kind, as in `{word}(Card)`.")
    if word == "cards" and (design := symbols.designs.get(kind.text)):
        if symbols.layout.prints:
            wanted = tuple(one is design for one in symbols.layout.cards)
            return changing.in_the_game(symbols, wanted, frozenset({design.kind}))
        copies = tuple(range(design.first, design.first + design.copies))
        return ir.Const(copies, list_of(symbols.card_type(frozenset({design.kind}))))
    return references.of_kinds(symbols, symbols.kinds_of(kind), "card" if word == "cards" else "name")


def _logic(node: tree.Logic, scope: Scope) -> ir.Expr:
    inner, tests = scope.child(), []
    for part in node.parts:
        with scope.symbols.report:
            tests.append(condition(part, inner))
            inner.narrow(tests[-1], node.operator == "and")
    if len(tests) < len(node.parts):
        raise Reported
    return ir.Logic(node.operator, tuple(tests))


def _conditional(node: tree.Conditional, scope: Scope) -> ir.Expr:
    test = condition(node.test, scope)
    branches = [expression(node.yes, scope.given(test)), expression(node.no, scope.given(test, False))]
    (yes, no), of = unify(scope.symbols, branches, [node.yes, node.no])
    return ir.Select(test, yes, no, of)


def _has(node: tree.Test, scope: Scope) -> ir.Expr:
    """A card has an ability, and a list or a zone has a card."""
    symbols, subject = scope.symbols, expression(node.subject, scope)
    named = (symbols.find("value", word.text, word) for word in node.kinds.options)
    if subject.type.plain.form in ("card", "name") and all(declares(entry, tree.Ability) for entry in named):
        return kind_test(symbols, subject, node.kinds)
    listed = as_list(symbols, subject, node.subject)
    one = ir.Local("card", listed.type.inner)
    return ir.Fold("any", (ir.For(one, listed, (ir.Yield(_is_one_of(ir.use(one), node, scope)),)),), BOOL)


def _is_one_of(card: ir.Expr, node: tree.Test, scope: Scope) -> ir.Expr:
    """A word that is no kind and no card's id may be a value that holds a card, or the name of one."""
    symbols, word = scope.symbols, node.kinds.options[0]
    meant = symbols.resolution.uses.get(word)
    declared = word.text in symbols.kinds or word.text in symbols.designs
    if declared or node.kinds.options[1:] or meant is None or meant.word not in (LOCAL, "var", "def"):
        return kind_test(symbols, card, node.kinds)
    value = references.name(word, scope)
    if (card.type.plain.form, value.type.plain.form) == ("card", "name"):
        held = ir.Local("card", card.type)
        name = references.member(symbols, present(ir.use(held), node.subject), tree.Name(word.place, "name"))
        same = operators.equality(symbols, [name, value], [node.subject, word])
        return ir.With((ir.Let(held, card),), ir.every(ir.negated(ir.apply(ops.IS_NONE, ir.use(held))), same))
    return operators.equality(symbols, [card, value], [node.subject, word])


def _test(node: tree.Test, scope: Scope) -> ir.Expr:
    symbols, words = scope.symbols, node.kinds.options
    test: ir.Expr
    if node.verb in ("has", "has no"):
        test = _has(node, scope)
    elif (subject := expression(node.subject, scope)).type.plain.form in ("card", "name") and words[0].text != "none":
        test = _is_one_of(subject, node, scope)
    else:
        # `rank is A | B` and `x is none` read well, so they compare.
        held = ir.Local("value", subject.type)
        sides = (([ir.use(held), references.name(word, scope)], [node.subject, word]) for word in words)
        test = ir.With(
            (ir.Let(held, subject),), ir.Logic("or", tuple(operators.equality(symbols, *one) for one in sides))
        )
    return ir.negated(test) if node.verb in ("is not", "has no") else test
