"""Checks what makes a move legal: where its parameters come from, and its `require` lines."""

from collections.abc import Sequence

from referee import limits
from referee.compiler import ir
from referee.compiler.check import expressions
from referee.compiler.check.conversions import in_range, without_none
from referee.compiler.check.scope import Scope
from referee.compiler.check.symbols import Symbols, meaning
from referee.compiler.ir.module import Guard, Offer, Pick, Requirement
from referee.compiler.link.linked import Entry, declares
from referee.runtime.layout import MoveInfo, Sentence
from referee.runtime.types import BOOL, INT
from referee.syntax import tree
from referee.syntax.source import Mistake, Place

Guarded = Entry[tree.Move] | Entry[tree.Check]


def new_guard(scope: Scope, node: tree.Move | tree.Choose, seat: ir.Local, *given: Offer) -> Guard:
    """Declare a move, and its parameters in `scope`. Those that have a mistake are missing from its `offers`.

    Those that are `given` come before those that it lists.
    """
    symbols = scope.symbols
    guard = Guard(MoveInfo(len(symbols.layout.moves), node.name.text), seat, node.name.place)
    guard.offers += given
    guard.info.params += [(offer.local.name, offer.local.type) for offer in given]
    count = len(given) + len(node.offers)
    if count > limits.LOOP_DEPTH // 2:
        raise Mistake(guard.place, "too_large", f"A move may have at most {limits.LOOP_DEPTH // 2} parameters.")
    for offer in node.offers:
        with symbols.report:
            guard.offers.append(_offer(guard, offer, scope))
            continue
        scope.locals[offer.name.text] = None
    if len(guard.offers) == count:
        symbols.layout.moves.append(guard.info)
    return guard


def _offer(guard: Guard, node: tree.Offer, scope: Scope) -> Offer:
    name, info = node.name, guard.info
    if name.text == "me" or any(name.text == taken for taken, _ in info.params):
        raise Mistake(name.place, "duplicate", f"This move already has a `{name.text}`.")
    source = in_range(without_none(expressions.items(node.source, scope), node.source), node.source)
    expressions.refuse_effects(source.type, node.source)
    pick = _pick(node.pick, scope) if node.pick else None
    item, tests = expressions.clause(node, source, scope)
    narrowed = (scope.locals[name.text] or item).type
    if narrowed.form in ("none", "nothing"):
        raise Mistake(node.source.place, "type", "A move's parameter cannot be none. Add another move, such as `pass`.")
    if info.choice is not None and (pick or guard.offers[info.choice].local in ir.free_locals(source, *tests)):
        message = "A move has one `pick` at most, and only its `require` lines can depend on what is picked."
        raise Mistake(node.place, "misplaced", message)
    offer = Offer(item, item, source, tests, pick, node.place)
    if pick:
        offer.local = scope.declare(name, scope.symbols.listed(narrowed, node))
        info.choice = len(guard.offers)
    else:
        item.type = narrowed
    scope.symbols.origins[offer.local] = scope.symbols.pure(offer.candidates(), node, "A move's parameter")
    info.params.append((name.text, offer.local.type))
    return offer


def _pick(node: tree.Pick, scope: Scope) -> Pick:
    least: ir.Expr = ir.number(0)
    most: ir.Expr = ir.NO_VALUE
    if not (isinstance(node.least, tree.Name) and node.least.text == "all" and node.most is None):
        least, most = expressions.typed(node.least, scope, INT), expressions.typed(node.most or node.least, scope, INT)
    repeats = expressions.typed(node.repeats, scope, INT) if node.repeats else ir.number(1)
    return Pick(least, most, ir.Const(node.ordered, BOOL), repeats)


def require_all(guard: Guard, entry: Guarded, scope: Scope, within: Sequence[Guarded] = ()) -> None:
    """Add the `require` and `let` lines of a move or a check, as house rules have left them."""
    symbols = scope.symbols
    if len(within) > limits.BLOCK_DEPTH:
        raise Mistake(entry.node.place, "too_deep", f"Checks may require each other {limits.BLOCK_DEPTH} deep.")
    seen: dict[str, Place] = {}
    first, apart = symbols.linked.count_first(entry.name), scope.child()
    for index, node in enumerate(symbols.linked.guard_lines(entry)):
        if len(guard.lines) >= limits.REQUIREMENTS:
            raise Mistake(guard.place, "too_large", f"A move may have at most {limits.REQUIREMENTS:,} requirements.")
        with symbols.report:
            if isinstance(node, tree.Require) and seen.setdefault(node.name.text, node.name.place) != node.name.place:
                message = f"`{entry.name}` already requires `{node.name.text}` at {seen[node.name.text]}."
                raise Mistake(node.name.place, "duplicate", message)
            _line(guard, node, apart if index < first else scope, (*within, entry))


def _line(guard: Guard, node: tree.Statement, scope: Scope, within: Sequence[Guarded]) -> None:
    symbols = scope.symbols
    match node:
        case tree.Let(mutable=False):
            value, of = expressions.let_value(node, scope)
            scope.locals[node.name.text] = _bind(
                guard, ir.Local(node.name.text, of), symbols.pure(value, node, "This `let`"), node
            )
        case tree.Require() | tree.RequireCheck():
            in_force = symbols.linked.requirements.get(f"{within[-1].name}.{node.name.text}", node)
            if isinstance(in_force, tree.Require | tree.NewRequire):
                _require(guard, node.name, in_force, scope)
            elif isinstance(in_force, tree.RequireCheck):
                _require_check(guard, in_force, scope, within)
        case tree.Broken():
            scope.forget(node)
        case tree.Simple(word="nothing"):
            pass
        case _:
            hint = "To add a step to a move, write `after` or `before`."
            raise Mistake(node.place, "misplaced", f"Only `require` and `let` can stand here. {hint}")


def _bind(guard: Guard, local: ir.Local, value: ir.Expr, node: tree.Node) -> ir.Use:
    guard.lines.append(ir.Let(local, value, node.place))
    return ir.use(local)


def _require(guard: Guard, name: tree.Name, node: tree.Require | tree.NewRequire, scope: Scope) -> None:
    message = Sentence((f"The rule `{name.text}` forbids this: {node.test.excerpt()}.",))
    values: ir.Expr = ir.NewRecord(())
    with scope.symbols.report:
        if node.message:
            message, values = expressions.sentence(node.message, scope)
    test = scope.symbols.pure(expressions.condition(node.test, scope), node.test, "A requirement")
    scope.narrow(test, True)
    guard.lines.append(Requirement(test, len(guard.info.requirements), values, name.place))
    guard.info.requirements.append((name.text, message))


def _require_check(guard: Guard, node: tree.RequireCheck, scope: Scope, within: Sequence[Guarded]) -> None:
    symbols, name = scope.symbols, node.name
    entry = symbols.resolution.uses.get(name)
    if not declares(entry, tree.Check):
        bare = node.place.end_column == name.place.end_column
        if bare or entry or symbols.find("value", name.text, name):
            example = f"`require allowed: {node.excerpt().removeprefix('require').strip()}`"
            raise Mistake(name.place, "syntax", f"A requirement has a name and a colon, as in {example}.")
        raise symbols.report.unknown(name, "check", symbols.linked.names("check"))
    if not symbols.entry(name):
        return
    if entry in within:
        raise Mistake(name.place, "cycle", f"`{name.text}` requires itself.")
    params, inner = meaning(symbols.signatures, entry), Scope(symbols)
    values = expressions.arguments(node, name.text, node.arguments, [param.type for param in params], scope)
    for param, value in zip(params, values, strict=True):
        local = ir.Local(param.name, param.type)
        inner.locals[param.name] = _bind(guard, local, symbols.pure(value, node, "A requirement"), node)
    require_all(guard, entry, inner, within)


def check_overlays(symbols: Symbols) -> None:
    """Every `extend move`, `replace require` and `remove require` must name something."""
    linked, report = symbols.linked, symbols.report
    for node in linked.all(tree.ExtendGuard):
        with report:
            if (entry := symbols.resolution.uses.get(node.name)) is None or entry.word == "rule":
                raise report.unknown(node.name, node.what, linked.names("move", "check"))
    guarded = [entry for entry in linked.entries.values() if entry.word in ("move", "check")]
    known = {f"{entry.name}.{name}": None for entry in guarded for name in linked.requirement_names(entry)}
    for name, overlay in linked.requirements.items():
        if name not in known and name.split(".")[0] not in report.lost_names:
            with report:
                raise report.unknown(tree.Name(overlay.place, name.split(".")[-1]), "requirement", known, name)
