"""Checks definitions and variables. A type that is not written is inferred, so each is checked when first used."""

from contextlib import suppress

from referee import limits
from referee.compiler import ir
from referee.compiler.check import abilities, expressions
from referee.compiler.check.conversions import bounded, is_unsettled
from referee.compiler.check.scope import Scope
from referee.compiler.check.symbols import Symbols
from referee.compiler.check.zones import borne_by, family_named, owner_of
from referee.compiler.link.linked import Entry, Symbol, declares
from referee.compiler.report import Report, Reported
from referee.runtime import slots
from referee.runtime.layout import Variable
from referee.runtime.types import VOID, Type, filler
from referee.syntax import tree
from referee.syntax.source import Mistake

_DEEPEST_DEMAND = 6

_Valued = Entry[tree.Definition] | Entry[tree.Variable]


def parameters(
    symbols: Symbols, entry: Entry[tree.Definition] | Entry[tree.Rule] | Entry[tree.Check]
) -> list[ir.Local]:
    """A replacement may leave out the types of its parameters."""
    nodes, original = entry.node.params, entry.original.params
    if len(nodes) > limits.PARAMETERS:
        raise Mistake(entry.node.place, "too_large", f"There may be at most {limits.PARAMETERS} parameters.")
    if len(nodes) != len(original):
        wanted = f"({', '.join(param.excerpt() for param in original)})" if original else "nothing"
        raise Mistake(entry.node.place, "arguments", f"`{entry.name}` takes {wanted}, and so must its replacement.")
    params: dict[str, ir.Local] = {}
    for node, inherited in zip(nodes, original, strict=True):
        name, of = node.name.text, node.type or inherited.type
        if name in params:
            raise Mistake(node.name.place, "duplicate", f"There are two parameters called `{name}`.")
        if of is None:
            raise Mistake(node.name.place, "type", f"Say what `{name}` is, as in `{name}: Card` or `: Seat`.")
        params[name] = ir.Local(name, symbols.type(of))
    return list(params.values())


class Definitions:
    """Checks all of a game's definitions and variables, each once."""

    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._begun: set[Symbol] = set()
        self._open: list[Symbol] = []
        self._cells = len(symbols.layout.zones)
        variables = symbols.linked.each(tree.Variable)
        self._slots = {entry: slots.FIRST_VARIABLE + index for index, entry in enumerate(variables)}
        symbols.check_early = self._check

    def check_all(self) -> None:
        """Those that are used come before those that use them, so a long chain needs no deep recursion."""
        entries: list[_Valued] = [
            one for one in self._symbols.linked.entries.values() if one.word in ("def", "var") and not one.removed
        ]
        named: dict[str, list[_Valued]] = {}
        for entry in entries:
            named.setdefault(entry.name.rsplit(".", 1)[-1], []).append(entry)
        # What follows a dot is not resolved yet, so this goes by the text of every name.
        uses = {
            entry: [used for name in entry.node.names() for used in named.get(name.text, ()) if used is not entry]
            for entry in entries
        }
        for entry in _users_last(uses):
            with self._symbols.report:
                self._check(entry)
        self._symbols.layout.variables.sort(key=lambda variable: variable.slot)

    def blame_replacements(self) -> None:
        """A replacement of another type breaks the lines that use it, which are another file's. This names its own."""
        for entry in self._symbols.linked.each(tree.Definition):
            if entry.replaced and (function := self._symbols.functions.get(entry)):
                wanted = self._original_type(entry.original, function)
                forms = {wanted.plain.form, function.result.plain.form} - {"none"} if wanted else set()
                if len(forms) > 1 and forms != {"list", "zone"}:
                    message = f"`{entry.name}` is used as {wanted}, but this makes it {function.result}."
                    self._symbols.report.error(entry.node.place, "type", message)

    def _original_type(self, original: tree.Definition, function: ir.Function) -> Type | None:
        """The mistakes of a definition that is not in force are not reported."""
        symbols = self._symbols
        report, symbols.report = symbols.report, Report()
        pairs = zip(original.params, function.params, strict=True)
        scope, found = Scope(symbols, {node.name.text: ir.use(param) for node, param in pairs}), None
        with suppress(Mistake, Reported):
            found = expressions.expression(original.value, scope).type
        symbols.report = report
        return found

    def _check(self, entry: Symbol) -> None:
        if entry.word not in ("def", "var") or (entry in self._begun and entry not in self._open):
            return
        assert isinstance(entry, Entry)
        if entry in self._open or len(self._open) > _DEEPEST_DEMAND:
            example = f"`def {entry.name}(…) -> Int = …`" if entry.word == "def" else f"`var {entry.name}: Int`"
            raise Mistake(entry.node.place, "cycle", f"`{entry.name}` depends on itself, so write its type: {example}.")
        self._begun.add(entry)
        self._open.append(entry)
        try:
            self._definition(entry) if declares(entry, tree.Definition) else self._variable(entry)
        finally:
            self._open.pop()

    def _definition(self, entry: Entry[tree.Definition]) -> None:
        symbols, node = self._symbols, entry.node
        declared = node.type or entry.original.type
        symbols.signatures[entry] = params = parameters(symbols, entry)
        function = symbols.module.function(entry.name, node.place, params, symbols.type(declared) if declared else VOID)
        scope = Scope.of(symbols, params)
        if declared:
            # With its type known, it may use itself.
            symbols.functions[entry] = function
            value = expressions.typed(node.value, scope, function.result)
        else:
            value = expressions.expression(node.value, scope)
            function.result = value.type
        function.body = (ir.Return(value, node.value.place),)
        symbols.functions[entry] = function

    def _variable(self, entry: Entry[tree.Variable]) -> None:
        symbols, node, module = self._symbols, entry.node, self._symbols.module
        owner, name = owner_of(symbols, node.owned), node.owned.name.text
        if entry.bearer and isinstance(node, tree.OwnVariable):
            owner = borne_by(symbols, node.owned, abilities.bearer_kinds(symbols, entry.bearer))
        declared = symbols.type(node.type) if node.type else None
        value = self._first_value(node, declared, Scope.of(symbols, owner.this))
        of = declared or value.type
        expressions.refuse_effects(of, node.owned)
        if is_unsettled(of.plain):
            raise Mistake(node.owned.place, "type", f"Say what it will hold, as in `var {name}: Card?` or `: [Card]`.")
        if node.zone and owner.word != "card":
            raise Mistake(node.zone.place, "misplaced", "Only a card's variable is tied to a zone.")
        if "kept" in entry.marks and owner.word == "card":
            raise Mistake(node.owned.place, "misplaced", "Cards start each game anew. Keep their names in a list.")
        self._cells += module.count_of(owner.word)
        if self._cells > limits.CELLS:
            message = f"A game may have {limits.CELLS:,} zones and variables, counting each card's and each seat's."
            symbols.report.fatal(node.owned.place, "too_large", message)
        symbols.variables[entry] = variable = Variable(
            name=name,
            owner=owner.word,
            slot=self._slots[entry],
            type=of,
            kinds=owner.kinds,
            zone=family_named(symbols, node.zone) if node.zone else None,
            secret="secret" in entry.marks,
            private="private" in entry.marks,
            kept="kept" in entry.marks,
            doc=entry.doc,
            from_print=not ir.locals_in(value).keys().isdisjoint(owner.this),
            bearers=abilities.designs_of(symbols, entry.bearer.text) if entry.bearer else None,
        )
        symbols.layout.variables.append(variable)
        if isinstance(value, ir.Const):
            module.first_values[variable] = value
        else:
            module.first_values[variable] = function = module.function(name, node.place, owner.this, of)
            function.body = (ir.Return(value, node.place),)

    def _first_value(self, node: tree.Variable, of: Type | None, scope: Scope) -> ir.Expr:
        if first := node.first:
            value = expressions.typed(first, scope, of) if of else expressions.expression(first, scope)
            return bounded(
                self._symbols.pure(expressions.shown(value, first), first, "A variable's first value"), first
            )
        if of and of.form in ("int", "bool", "text", "list", "optional"):
            return ir.Const(filler(of), of)
        message = f"Give `{node.owned.name.text}` a first value, or a type such as `Int` or `Card?`."
        raise Mistake(node.owned.place, "missing", message)


def _users_last(uses: dict[_Valued, list[_Valued]]) -> list[_Valued]:
    """A depth-first order. Where there is a circle, it is cut where it was entered."""
    order: list[_Valued] = []
    seen: set[_Valued] = set()
    pending = [(entry, False) for entry in reversed(uses)]
    while pending:
        entry, finished = pending.pop()
        if finished:
            order.append(entry)
        elif entry not in seen:
            seen.add(entry)
            pending += [(entry, True), *((used, False) for used in reversed(uses[entry]))]
    return order
