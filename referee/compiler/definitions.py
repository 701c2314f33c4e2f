"""Checks definitions and variables. A type that is not written is inferred, so each is checked when first used."""

from referee import limits
from referee.compiler import expressions, ir
from referee.compiler.cards import family_named, owner_of
from referee.compiler.conversions import bounded
from referee.compiler.ir import Function, Local
from referee.compiler.link import Entry
from referee.compiler.report import Report
from referee.compiler.symbols import Scope, Symbols, filler
from referee.runtime import slots
from referee.runtime.layout import Variable
from referee.runtime.types import SEAT
from referee.syntax.source import Mistake
from referee.syntax.tree import Node

_DEEPEST_DEMAND = 6


def parameters(symbols: Symbols, entry: Entry) -> list[Local]:
    nodes = entry.node.kids[1].kids if entry.node.kids[1] else []
    if len(nodes) > limits.PARAMETERS:
        raise Mistake(entry.node.place, "too_large", f"There may be at most {limits.PARAMETERS} parameters.")
    original = entry.original.kids[1].kids if entry.original.kids[1] else []
    if len(nodes) != len(original):
        wanted = entry.original.kids[1].excerpt() if original else "nothing"
        raise Mistake(entry.node.place, "arguments", f"`{entry.name}` takes {wanted}, and so must its replacement.")
    params: dict[str, Local] = {}
    for (word, of), (_, inherited) in zip((one.kids for one in nodes), (one.kids for one in original), strict=True):
        if word.text in params:
            raise Mistake(word.place, "duplicate", f"There are two parameters called `{word.text}`.")
        if not (of or inherited):
            raise Mistake(word.place, "type", f"Say what `{word.text}` is, as in `{word.text}: Card` or `: Seat`.")
        params[word.text] = Local(word.text, symbols.type(of or inherited))
    return list(params.values())


def scope_of(symbols: Symbols, params: list[Local]) -> Scope:
    return Scope(symbols, {param.name: ir.use(param) for param in params})


class Definitions:
    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        # The code that gives each variable its first value, from its owner if it has one.
        self.initialisers: dict[Variable, Function] = {}
        self._open: list[Entry] = []
        self._cells = len(symbols.layout.zones)
        self._slots = {entry: slots.FIRST_VARIABLE + index for index, entry in enumerate(symbols.linked.each("var"))}
        symbols.check_on_demand = self._demand

    def check_all(self) -> None:
        """Those that are used come before those that use them, so a long chain needs no deep recursion."""
        entries = list(self.symbols.linked.each("def", "var"))
        named: dict[str, list[Entry]] = {}
        for entry in entries:
            named.setdefault(entry.name.rsplit(".", 1)[-1], []).append(entry)
        uses = {
            entry: [used for node in entry.node.walk() for used in named.get(node.text, ()) if used is not entry]
            for entry in entries
        }
        for entry in _users_last(uses):
            if entry not in self.symbols.checked:
                with self.symbols.report:
                    self._demand(entry)
        self.symbols.layout.variables.sort(key=lambda variable: variable.slot)

    def blame_replacements(self) -> None:
        """A replacement of another type breaks the lines that use it, which are another file's. This names its own."""
        symbols = self.symbols
        for entry in symbols.linked.each("def"):
            if entry.node is not entry.original and (function := symbols.checked.get(entry)):
                report, symbols.report, wanted = symbols.report, Report(), None
                with symbols.report:
                    names = (param.kids[0].text for param in entry.original.kids[1].kids) if function.params else ()
                    scope = Scope(symbols, dict(zip(names, map(ir.use, function.params), strict=True)))
                    wanted = expressions.expression(entry.original.kids[3], scope).type
                symbols.report = report
                forms = {wanted.plain.form, function.result.plain.form} - {"none"} if wanted else set()
                if len(forms) > 1 and forms != {"list", "zone"}:
                    message = f"`{entry.name}` is used as {wanted}, but this makes it {function.result}."
                    report.error(entry.node.place, "type", message)

    def _demand(self, entry: Entry) -> None:
        if entry in self._open or len(self._open) > _DEEPEST_DEMAND:
            example = f"`def {entry.name}(…) -> Int = …`" if entry.word == "def" else f"`var {entry.name}: Int`"
            raise Mistake(entry.node.place, "cycle", f"`{entry.name}` depends on itself, so write its type: {example}.")
        self._open.append(entry)
        try:
            self._definition(entry) if entry.word == "def" else self._variable(entry)
        finally:
            self._open.pop()
            self.symbols.checked.setdefault(entry, None)

    def _definition(self, entry: Entry) -> None:
        symbols, (_, _, declared, body) = self.symbols, entry.node.kids
        declared = declared or entry.original.kids[2]
        function = symbols.function(entry.name, entry.node.place, parameters(symbols, entry))
        scope = scope_of(symbols, function.params)
        if declared:
            function.result = symbols.type(declared)
            symbols.checked[entry] = function
        value = (
            expressions.typed(body, scope, function.result) if function.result else expressions.expression(body, scope)
        )
        function.result = function.result or value.type
        function.body = ir.block(ir.returning(value, place=body.place))
        symbols.checked[entry] = function

    def _variable(self, entry: Entry) -> None:
        symbols, (owned, declared, zone, first, _) = self.symbols, entry.node.kids
        owner, name, kinds = owner_of(symbols, owned)
        this = [] if owner == "table" else [Local("this", SEAT if owner == "seat" else symbols.card_type(kinds))]
        of = symbols.type(declared) if declared else None
        if first:
            scope = scope_of(symbols, this)
            value = expressions.typed(first, scope, of) if of else expressions.expression(first, scope)
            value = bounded(symbols.pure(expressions.shown(value, first), first, "A variable's first value"), first)
        elif of and of.form in ("int", "bool", "text", "list", "optional"):
            value = ir.const(filler(of), of)
        else:
            raise Mistake(owned.place, "missing", f"Give `{name}` a first value, or a type such as `Int` or `Card?`.")
        of = of or value.type
        if of.form == "none" or of.plain.inner.form == "nothing":
            raise Mistake(owned.place, "type", f"Say what it will hold, as in `var {name}: Card?` or `: [Card]`.")
        if zone and owner != "card":
            raise Mistake(zone.place, "misplaced", "Only a card's variable is tied to a zone.")
        self._count(owner, owned)
        marks = entry.marks
        family = family_named(symbols, zone) if zone else None
        variable = Variable(
            name, owner, self._slots[entry], of, kinds, family, "secret" in marks, "private" in marks, entry.doc
        )
        self.initialisers[variable] = symbols.function(name, entry.node.place, this, of)
        self.initialisers[variable].body = ir.block(ir.returning(value, place=entry.node.place))
        symbols.layout.variables.append(variable)
        symbols.checked[entry] = variable

    def _count(self, owner: str, at: Node) -> None:
        self._cells += cells(self.symbols, owner)
        if self._cells > limits.CELLS:
            message = f"A game may have {limits.CELLS:,} zones and variables, counting each card's and each seat's."
            self.symbols.report.error(at.place, "too_large", message)
            self.symbols.report.stop_on_errors()


def cells(symbols: Symbols, owner: str) -> int:
    return {"table": 1, "seat": symbols.layout.seats, "card": len(symbols.layout.cards)}[owner]


def _users_last(uses: dict[Entry, list[Entry]]) -> list[Entry]:
    """A depth-first order. Where there is a circle, it is cut where it was entered."""
    order: list[Entry] = []
    seen: set[Entry] = set()
    pending = [(entry, False) for entry in reversed(uses)]
    while pending:
        entry, finished = pending.pop()
        if finished:
            order.append(entry)
        elif entry not in seen:
            seen.add(entry)
            pending += [(entry, True), *((used, False) for used in reversed(uses[entry]))]
    return order
