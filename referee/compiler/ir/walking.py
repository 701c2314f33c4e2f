"""Ways to look through, and to rewrite, the intermediate form."""

from collections.abc import Callable, Hashable, Iterator, Mapping

from msgspec.structs import replace

from referee.compiler.ir.nodes import (
    Apply,
    Assign,
    Block,
    Call,
    Completable,
    Const,
    Declaring,
    Expr,
    Finish,
    Fold,
    For,
    If,
    Local,
    Logic,
    Loop,
    Node,
    Read,
    Remember,
    Repeat,
    Reset,
    Say,
    Stmt,
    Use,
    Wait,
    Write,
    Yield,
)
from referee.compiler.ir.operations import OBSERVABLE, Effect, Operation

# Flags are combined as plain numbers here, which is many times quicker.
_OWN_EFFECTS: dict[type, int] = {
    Read: Effect.READS_TABLE.value,
    Wait: Effect.WAITS.value,
    **dict.fromkeys((Write, Reset, Remember, Say, Finish), Effect.CHANGES_TABLE.value),
}
_FAILS = Effect.FAILS.value


def walk(*roots: Node) -> list[Node]:
    """These nodes and all inside them, outer ones first."""
    found = list(roots)
    for node in found:
        for name in node.child_fields:
            part = getattr(node, name)
            if type(part) is tuple:
                found += part
            elif part is not None:
                found.append(part)
    return found


def size(*roots: Node) -> int:
    return len(walk(*roots))


def height(*roots: Node) -> int:
    level, levels = list(roots), 0
    while level:
        level, levels = [child for node in level if node.child_fields for child in node.children()], levels + 1
    return levels


def applied(node: Node, *operations: Operation) -> Apply | None:
    """The node, if it applies one of these operations."""
    return node if type(node) is Apply and node.operation in operations else None


def is_use(node: Node, local: Local) -> bool:
    return type(node) is Use and node.local is local


def conjuncts(test: Expr) -> tuple[Expr, ...]:
    """The parts of an `and`, or else the test itself."""
    return test.parts if isinstance(test, Logic) and test.operator == "and" else (test,)


def own_statements(block: Block) -> Iterator[Stmt]:
    """The statements of a block and of the blocks in it, in order, without those of folds in their expressions."""
    for statement in block:
        yield statement
        if isinstance(statement, If):
            for body in (*(arm.body for arm in statement.arms), statement.otherwise):
                yield from own_statements(body)
        elif isinstance(statement, For | Repeat | Loop):
            yield from own_statements(statement.body)


def yields_of(fold: Fold) -> list[Yield]:
    return [statement for statement in own_statements(fold.body) if isinstance(statement, Yield)]


def effects(*roots: Node) -> Effect:
    """What running these may do, going by what is noted on the functions that they call."""
    found = 0
    for node in walk(*roots):
        if type(node) is Apply:
            found |= int(node.operation.effects)
        elif type(node) is Call:
            found |= int(node.function.effects) | _FAILS * node.counted
        elif type(node) is Completable:
            found |= int(node.judge.effects) | _FAILS
        elif type(node) is Fold:
            found |= _FAILS * (node.limit is not None)
        else:
            found |= _OWN_EFFECTS.get(type(node), 0)
    return Effect(found)


def is_total(*roots: Node) -> bool:
    """Whether it can be worked out early, twice or not at all."""
    return not int(effects(*roots)) & int(OBSERVABLE)


def locals_in(*roots: Node) -> dict[Local, None]:
    """The locals that are read or set, in a fixed order."""
    return {node.local: None for node in walk(*roots) if type(node) is Use or type(node) is Assign}


def declared_in(*roots: Node) -> list[Local]:
    return [node.local for node in walk(*roots) if isinstance(node, Declaring)]


def free_locals(*roots: Node) -> list[Local]:
    """The locals that are read or set here, and declared elsewhere."""
    own = set(declared_in(*roots))
    return [local for local in locals_in(*roots) if local not in own]


def loop_depth(*roots: Node) -> int:
    """How deep loops lie inside each other."""
    deepest = 0
    pending = [(root, 0) for root in roots]
    for node, depth in pending:
        if isinstance(node, For | Repeat):
            head, *body = node.children()
            pending.append((head, depth))
            pending += [(statement, depth + 1) for statement in body]
            deepest = max(deepest, depth + 1)
        elif node.child_fields:
            depth += type(node) is Loop
            pending += [(child, depth) for child in node.children()]
            deepest = max(deepest, depth)
    return deepest


def shape(node: Node) -> Hashable:
    """A value that is equal for nodes that are written alike."""
    if isinstance(node, Const):
        return node.value if isinstance(node.value, int | str) else ("constant", id(node.value))
    own = (getattr(node, name) for name in node.__struct_fields__ if name not in (*node.child_fields, "type", "place"))
    fixed = tuple(part if isinstance(part, int | str) else id(part) for part in own)
    return type(node).__name__, fixed, tuple(map(shape, node.children()))


class Rewrite:
    """Changes every expression and every statement, from the leaves up. A statement may become any number of them."""

    def __init__(
        self, expression: Callable[[Expr], Expr] | None = None, statement: Callable[[Stmt], Block] | None = None
    ) -> None:
        """With no change to expressions, the statements of folds are left alone too."""
        self._change_expression = expression
        self._change_statement = statement

    def expression(self, node: Expr) -> Expr:
        change = self._change_expression
        return node if change is None else change(node.mapped(self.expression, self.block))

    def block(self, block: Block) -> Block:
        done = [statement.mapped(self.expression, self.block) for statement in block]
        change = self._change_statement
        return tuple(done if change is None else [new for statement in done for new in change(statement)])


def substituting(local: Local, value: Expr) -> Rewrite:
    return Rewrite(lambda node: value if is_use(node, local) else node)


def renaming(fresh: Mapping[Local, Local]) -> Rewrite:
    """Puts other locals in the place of some, where they are declared and where they are used."""

    def expression(node: Expr) -> Expr:
        return Use(fresh[node.local], node.type) if type(node) is Use and node.local in fresh else node

    def statement(node: Stmt) -> Block:
        return (
            replace(node, local=fresh[node.local])
            if isinstance(node, Declaring | Assign) and node.local in fresh
            else node,
        )

    return Rewrite(expression, statement)
