"""Checks expressions, and lowers them to the intermediate form."""

from collections.abc import Callable, Sequence

from referee import limits
from referee.compiler import ir, names
from referee.compiler.conversions import (
    as_list,
    bounded,
    common,
    convert,
    in_range,
    kind_test,
    mismatch,
    present,
    unify,
)
from referee.compiler.functions import FUNCTIONS, ORDERED, SCENARIO_FUNCTIONS, Arguments, wrong_count
from referee.compiler.ir import Local, Op
from referee.compiler.report import Reported
from referee.compiler.symbols import Scope
from referee.runtime.layout import Sentence
from referee.runtime.types import BOOL, INT, NOTHING, TEXT, Type, list_of, optional
from referee.syntax.source import Mistake
from referee.syntax.tree import Node


def expression(node: Node, scope: Scope) -> Op:
    return _CHECKERS[node.kind](node, scope)


def typed(node: Node, scope: Scope, want: Type) -> Op:
    return convert(scope.symbols, expression(node, scope), want, node)


def condition(node: Node, scope: Scope) -> Op:
    return typed(node, scope, BOOL)


def items(node: Node, scope: Scope) -> Op:
    return as_list(scope.symbols, expression(node, scope), node)


def several(nodes: Sequence[Node], scope: Scope) -> list[Op]:
    """Check each of them, even after one has a mistake."""
    ops = []
    for node in nodes:
        with scope.symbols.report:
            ops.append(expression(node, scope))
    if len(ops) < len(nodes):
        raise Reported
    return ops


def arguments(call: Node, name: str, given: Node | None, wanted: Sequence[Type], scope: Scope) -> list[Op]:
    nodes = given.kids if given else []
    if len(nodes) != len(wanted):
        listed = f"{len(wanted)} ({', '.join(map(str, wanted))})" if wanted else "nothing"
        raise wrong_count(call, name, listed, len(nodes))
    pairs = zip(several(nodes, scope), wanted, nodes, strict=True)
    return [convert(scope.symbols, op, of, node) for op, of, node in pairs]


def sentence(node: Node, scope: Scope) -> tuple[Sentence, Op]:
    """A text with `{values}` in it, and the code that works those out."""
    gaps = [piece for piece in node.kids if isinstance(piece, Node)]
    values = [shown(op, gap) for op, gap in zip(several(gaps, scope), gaps, strict=True)]
    types = iter(value.type for value in values)
    pieces = tuple(piece if isinstance(piece, str) else next(types) for piece in node.kids)
    return Sentence(pieces), scope.symbols.pure(ir.make("attempt", NOTHING, ir.pack(*values)), node, "A text")


def shown(op: Op, node: Node) -> Op:
    """A value that leaves the engine."""
    if op.type.plain.form == "table":
        raise Mistake(node.place, "type", "A table can only be looked up in, as in `table[key]`.")
    return in_range(op, node)


def clause(word: Node, kinds: Node | None, source: Op, test: Node | None, scope: Scope) -> tuple[Local, list[Op]]:
    """Declare the variable of `for x: Kind in source if test` in `scope`, and give the tests that it must pass."""
    local = scope.declare(word, source.type.inner)
    tests = []
    if kinds and (local.type.plain.form in ("card", "name") or scope.symbols.type(kinds) != local.type):
        tests.append(kind_test(scope.symbols, ir.use(local), kinds))
        scope.narrow(tests[-1], True)
    if test:
        tests.append(condition(test, scope))
        scope.narrow(tests[-1], True)
    return local, tests


def sort_key(node: Node, scope: Scope) -> Op:
    key = present(expression(node, scope), node)
    if (key.type.inner if key.type.form == "list" else key.type).form not in (*ORDERED, "bool"):
        raise Mistake(node.place, "type", "Sort by a number, an enum member, or a list of these.")
    return key


def _comprehension(node: Node, scope: Scope) -> Op:
    element, *clauses, key = node.kids
    inner = scope.child()
    loops = []
    for word, kinds, source, test in (one.kids for one in clauses):
        listed = items(source, inner)
        loops.append((listed, *clause(word, kinds, listed, test, inner)))
        if len(loops) > limits.LOOP_DEPTH:
            raise Mistake(word.place, "too_deep", f"Loops may nest at most {limits.LOOP_DEPTH} deep.")
    value = expression(element, inner)
    body = ir.give(value, sort_key(key, inner)) if key else ir.give(value)
    for listed, local, tests in reversed(loops):
        body = ir.each(local, listed, ir.when(ir.every(*tests), body), place=node.place)
    return ir.fold("sorted" if key else "list", scope.symbols.listed(value.type, node), body)


def _text(node: Node, scope: Scope) -> Op:
    if not all(isinstance(piece, str) for piece in node.kids):
        raise Mistake(node.place, "misplaced", "Only `say`, a refusal and a card's text may hold `{values}`.")
    return ir.const("".join(node.kids), TEXT)


def _list(node: Node, scope: Scope) -> Op:
    if not node.kids:
        return ir.pack(of=list_of(NOTHING))
    ops, of = unify(scope.symbols, several(node.kids, scope), node.kids)
    return ir.pack(*ops, of=scope.symbols.listed(of, node))


def _table(node: Node, scope: Scope) -> Op:
    keys, key_type = unify(scope.symbols, several(node.kids[::2], scope), node.kids[::2])
    values, value_type = unify(scope.symbols, several(node.kids[1::2], scope), node.kids[1::2])
    table: dict[object, object] = {}
    for key, value, at in zip(keys, values, node.kids[::2], strict=True):
        parts = (key, *(value.args if value.code == "tuple" else (value,)))
        if any(part.code != "const" for part in parts) or key_type.form == "table" or value_type.form == "table":
            raise Mistake(at.place, "type", "A table holds only fixed values. Use `if … then … else` for others.")
        if key.data in table:
            raise Mistake(at.place, "duplicate", f"`{at.excerpt()}` is in this table twice.")
        table[key.data] = tuple(part.data for part in value.args) if value.code == "tuple" else value.data
    return ir.const(table, Type("table", item=value_type, key=key_type))


def _index(node: Node, scope: Scope) -> Op:
    owner = expression(node.kids[0], scope)
    if owner.type.key is not None:
        return ir.make("get", optional(owner.type.inner), owner, typed(node.kids[1], scope, optional(owner.type.key)))
    listed = as_list(scope.symbols, owner, node.kids[0])
    return ir.make("item", listed.type.inner, listed, typed(node.kids[1], scope, INT), place=node.place)


def _member(node: Node, scope: Scope) -> Op:
    owner, word = node.kids
    return names.member(scope.symbols, present(expression(owner, scope), owner), word)


def _call(node: Node, scope: Scope) -> Op:
    symbols, (word, given) = scope.symbols, node.kids
    entry = symbols.entry("value", word.text, word)
    if entry and entry.word == "def":
        function = symbols.meaning(entry)
        ops = arguments(node, word.text, given, [param.type for param in function.params], scope)
        return ir.call(function, *ops, place=node.place)
    if word.text in ("cards", "names"):
        if len(given.kids) != 1 or given.kids[0].kind != "name":
            raise Mistake(node.place, "arguments", f"`{word.text}` takes a kind, as in `{word.text}(Card)`.")
        if word.text == "cards" and (design := symbols.layout.design_named.get(given.kids[0].text)):
            copies = tuple(range(design.first, design.first + design.copies))
            return ir.const(copies, list_of(symbols.card_type(frozenset({design.kind}))))
        return names.of_kinds(symbols, symbols.kinds_of(given.kids[0]), word.text[:-1])
    testing = scope.in_scenario or word.place.source.name.endswith(".test")
    built_in = FUNCTIONS | SCENARIO_FUNCTIONS if testing else FUNCTIONS
    if word.text in built_in:
        return built_in[word.text](Arguments(symbols, word.text, node, several(given.kids, scope), given.kids))
    if word.text in names.COUNTING:
        raise Mistake(word.place, "unknown_name", "To count, write `count(…)`.")
    if word.text in SCENARIO_FUNCTIONS:
        raise Mistake(word.place, "misplaced", f"`{word.text}` belongs in a `scenario`, or in a `.test.rules` file.")
    if action := symbols.entry("action", word.text, word):
        raise Mistake(word.place, "type", f"`{word.text}` is a {action.word}, so it has no value. Only a `def` has.")
    raise symbols.report.unknown(word, "definition", [*symbols.names("def"), *built_in, "cards", "names"])


def _logic(node: Node, scope: Scope) -> Op:
    inner, tests = scope.child(), []
    for part in node.kids:
        with scope.symbols.report:
            tests.append(condition(part, inner))
            inner.narrow(tests[-1], node.kind == "both")
    if len(tests) < len(node.kids):
        raise Reported
    return ir.make("and" if node.kind == "both" else "or", BOOL, *tests)


def _conditional(node: Node, scope: Scope) -> Op:
    test = condition(node.kids[0], scope)
    branches = [expression(node.kids[1], scope.given(test)), expression(node.kids[2], scope.given(test, False))]
    branches, of = unify(scope.symbols, branches, node.kids[1:])
    return ir.make("choose", of, test, *branches)


def arithmetic(scope: Scope, sign: str, ops: list[Op], nodes: list[Node], at: Node) -> Op:
    symbols = scope.symbols
    if sign in "+-" and ops[0].type.plain.form in ("list", "zone"):
        if ops[1].type.plain.form not in ("list", "zone"):
            ops = [ops[0], ir.pack(present(ops[1], nodes[1]), of=symbols.listed(ops[1].type.plain, nodes[1]))]
        lists, of = unify(symbols, [as_list(symbols, op, node) for op, node in zip(ops, nodes, strict=True)], nodes)
        return bounded(ir.make("join", of, *lists), at) if sign == "+" else ir.make("without", lists[0].type, *lists)
    numbers = [convert(symbols, op, INT, node) for op, node in zip(ops, nodes, strict=True)]
    result = ir.make(sign, INT, *numbers, place=at.place)
    return bounded(result, at) if sign == "*" else result


def _arithmetic(node: Node, scope: Scope) -> Op:
    left, sign, right = node.kids
    return arithmetic(scope, sign.words(), several([left, right], scope), [left, right], node)


def _negate(node: Node, scope: Scope) -> Op:
    value = typed(node.kids[0], scope, INT)
    return ir.const(-value.data) if value.code == "const" else ir.make("negate", INT, value)


def _span(node: Node, scope: Scope) -> Op:
    return ir.make("span", list_of(INT), *(typed(end, scope, INT) for end in node.kids), place=node.place)


def equality(scope: Scope, ops: list[Op], nodes: list[Node]) -> Op:
    if "none" in (ops[0].type.form, ops[1].type.form):
        return ir.make("is_none", BOOL, ops[ops[0].type.form == "none"])
    return ir.make("==", BOOL, *unify(scope.symbols, ops, nodes)[0])


def _comparison(node: Node, scope: Scope) -> Op:
    left, comparer, right = node.kids
    sign, nodes = comparer.words(), [left, right]
    ops = several(nodes, scope)
    if sign in ("==", "!="):
        test = equality(scope, ops, nodes)
    elif sign in ("in", "not in"):
        test = _contains(scope, ops, nodes)
    else:
        if {op.type.form for op in ops} & {"zone", "list"}:
            raise Mistake(node.place, "type", "To compare how many cards or items there are, write `count(…)`.")
        ops, of = unify(scope.symbols, [present(op, at) for op, at in zip(ops, nodes, strict=True)], nodes)
        if of.form not in ORDERED:
            raise mismatch(ops[0], INT, left)
        return ir.make(sign, BOOL, *ops)
    return ir.negated(test) if sign in ("!=", "not in") else test


def _contains(scope: Scope, ops: list[Op], nodes: list[Node]) -> Op:
    symbols, one = scope.symbols, ops[0]
    if one.type.form == "card" and (test := names.membership(symbols, one, ops[1])):
        return test
    listed = as_list(symbols, ops[1], nodes[1])
    if common(symbols, one.type, listed.type.inner) is None:
        one = convert(symbols, one, listed.type.inner, nodes[0])
    return ir.make("in", BOOL, one, listed)


def _test(node: Node, scope: Scope) -> Op:
    left, tester, kinds = node.kids
    symbols, word = scope.symbols, tester.words()
    if word.startswith("has"):
        listed = items(left, scope)
        one = Local("card", listed.type.inner)
        test = ir.fold("any", BOOL, ir.each(one, listed, ir.give(kind_test(symbols, ir.use(one), kinds))))
    else:
        subject = expression(left, scope)
        if subject.type.plain.form in ("card", "name") and kinds.kids[0].text != "none":
            test = kind_test(symbols, subject, kinds)
        else:
            # `rank is A | B` and `x is none` read well, so they compare.
            held = Local("value", subject.type)
            tests = [equality(scope, [ir.use(held), names.name(one, scope)], [left, one]) for one in kinds.kids]
            test = ir.make("then", BOOL, ir.make("bind", BOOL, subject, data=held), ir.make("or", BOOL, *tests))
    return ir.negated(test) if " " in word else test


_CHECKERS: dict[str, Callable[[Node, Scope], Op]] = {
    "number": lambda node, _: ir.const(int(node.text)),
    "negation": lambda node, scope: ir.negated(condition(node.kids[0], scope)),
    "name": names.name,
    "text": _text,
    "list": _list,
    "table": _table,
    "index": _index,
    "member": _member,
    "call": _call,
    "comprehension": _comprehension,
    "either": _logic,
    "both": _logic,
    "conditional": _conditional,
    "arithmetic": _arithmetic,
    "negate": _negate,
    "span": _span,
    "comparison": _comparison,
    "test": _test,
}
