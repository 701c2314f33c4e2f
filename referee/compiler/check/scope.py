"""The surroundings in which a piece of the rules is checked."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from referee import limits
from referee.compiler import ir
from referee.compiler.check.symbols import Symbols
from referee.compiler.ir import operations as ops
from referee.runtime.types import Type, list_of, optional
from referee.syntax import tree
from referee.syntax.source import Mistake


class Proceeding(NamedTuple):
    """What `proceed` calls, and the arguments that it passes unless others are given."""

    rule: ir.Function
    args: list[ir.Expr]


@dataclass
class Past:
    """In the body of a `whenever`, what is read of one of the event's `cards` is kept from when the event began.

    Each local in `recalled` holds a list of that one value, or none if the card was not in play then. It comes with the
    card and the code for the value. `present` has that code again, by the code that stands in for it.
    """

    cards: set[ir.Local]
    recalled: dict[ir.Local, tuple[ir.Local, ir.Expr]] = field(default_factory=dict)
    present: dict[ir.Expr, ir.Expr] = field(default_factory=dict)


@dataclass
class Scope:
    """`locals` has the code that reads each local name, or None for one whose declaration has a mistake."""

    symbols: Symbols
    locals: dict[str, ir.Use | None] = field(default_factory=dict)
    in_loop: bool = False
    in_scenario: bool = False
    proceeding: Proceeding | None = None
    past: Past | None = None

    @classmethod
    def of(cls, symbols: Symbols, params: Iterable[ir.Local]) -> Self:
        return cls(symbols, {param.name: ir.use(param) for param in params})

    def child(self, *, in_loop: bool | None = None) -> "Scope":
        in_loop = self.in_loop if in_loop is None else in_loop
        return Scope(self.symbols, dict(self.locals), in_loop, self.in_scenario, self.proceeding, self.past)

    def looking_back(self) -> Past:
        return Past({use.local for use in self.locals.values() if use and use.type.form == "card"})

    def as_last_known(self, value: ir.Expr, owner: ir.Expr) -> ir.Expr:
        """Something that is read of `owner`. If that is a card which has left play, it may be read as it was."""
        past = self.past
        if not past or not isinstance(owner, ir.Use) or owner.local not in past.cards or owner.local.mutable:
            return value
        if value.type.plain.form in ("zone", "table") or (isinstance(value, ir.Lookup) and value.index is owner):
            return value
        kept = ir.Local("was", optional(list_of(value.type)))
        past.recalled[kept] = owner.local, value
        gone = ir.every(ir.negated(ir.apply(ops.IS_NONE, ir.use(kept))), ir.negated(self.symbols.in_play(owner)))
        was = ir.apply(
            ops.SURE_ITEM, ir.apply(ops.UNWRAP, ir.use(kept), of=kept.type.inner), ir.number(0), of=value.type
        )
        past.present[either := ir.Select(gone, was, value, value.type)] = value
        return either

    def declare(self, name: tree.Name, of: Type, *, mutable: bool = False) -> ir.Local:
        if len(self.locals) + (name.text not in self.locals) > limits.LOCALS:
            raise Mistake(name.place, "too_large", f"A rule may have {limits.LOCALS} local names at a time.")
        local = ir.Local(name.text, of, mutable)
        self.locals[name.text] = ir.use(local)
        self.note(name)
        return local

    def note(self, node: tree.Node) -> None:
        if (noted := self.symbols.locals_at) is not None and node not in noted:
            latest = next(reversed(noted.values()), {})
            noted[node] = latest if latest == self.locals else dict(self.locals)

    def forget(self, line: tree.Broken) -> None:
        """A line that did not parse may have declared or narrowed the locals in it, so their uses are not checked."""
        self.locals |= {word.text: None for word in line.words if word.text in self.locals}

    def narrow(self, test: ir.Expr, truth: bool) -> None:
        """Take in what a test's outcome tells of the kinds of cards."""
        if test in self.symbols.narrowings:
            if told := self.symbols.narrowings[test]:
                narrowed = ir.Use(told.local, told.yes if truth else told.no)
                self.locals |= {name: narrowed for name, use in self.locals.items() if use and use.local is told.local}
        elif negation := ir.applied(test, ops.NOT):
            self.narrow(negation.args[0], not truth)
        elif isinstance(test, ir.Logic) and test.operator == ("and" if truth else "or"):
            for part in test.parts:
                self.narrow(part, truth)

    def given(self, test: ir.Expr, truth: bool = True) -> "Scope":
        inner = self.child()
        inner.narrow(test, truth)
        return inner
