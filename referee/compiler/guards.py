"""Checks what makes a move legal: where its parameters come from, and its `require` lines."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from referee import limits
from referee.compiler import expressions, ir
from referee.compiler.conversions import in_range
from referee.compiler.ir import Function, Local, Op
from referee.compiler.link import Entry
from referee.compiler.symbols import Scope, Symbols
from referee.runtime.layout import MoveInfo, Sentence
from referee.runtime.types import BOOL, INT, NONE, NOTHING, UNKNOWN, list_of
from referee.syntax.source import Mistake, Place
from referee.syntax.tree import Node

_REQUIRES = ("require", "require_check")


@dataclass(eq=False)
class Offer:
    """`item` goes over `source` and must pass `tests`. With `pick`, the parameter `local` is a list of such items."""

    local: Local
    item: Local
    source: Op
    tests: list[Op]
    pick: list[Op] | None
    place: Place

    def candidates(self, source: Op) -> Op:
        """All that could be picked. The loop has a local of its own, so it leaves the parameter alone."""
        one = Local(self.item.name, self.item.type)
        loop = ir.each(
            one, source, ir.when(ir.substituted(ir.every(*self.tests), self.item, ir.use(one)), ir.give(ir.use(one)))
        )
        listed = ir.fold("list", list_of(self.item.type), loop)
        return ir.make("choice", UNKNOWN, listed, *self.pick, place=self.place) if self.pick else listed


@dataclass(eq=False)
class Step:
    """A requirement, or with `message` None, a `bind` that later requirements use."""

    test: Op
    place: Place
    number: int = 0
    message: Op | None = None


@dataclass(eq=False)
class Guard:
    """`context` is the locals of the enclosing rule that a `choose` uses."""

    info: MoveInfo
    seat: Local
    place: Place
    offers: list[Offer] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    context: list[Local] = field(default_factory=list)
    body: Function | None = None


def new_guard(scope: Scope, word: Node, offers: Node | None, seat: Local) -> Guard:
    """Declare a move, and its parameters in `scope`."""
    symbols = scope.symbols
    guard = Guard(MoveInfo(len(symbols.layout.moves), word.text), seat, word.place)
    nodes = offers.kids if offers else []
    if len(nodes) > limits.LOOP_DEPTH // 2:
        raise Mistake(word.place, "too_large", f"A move may have at most {limits.LOOP_DEPTH // 2} parameters.")
    for node in nodes:
        with symbols.report:
            guard.offers.append(_offer(guard, node, scope))
            continue
        scope.names[node.kids[0].text] = None
    if len(guard.offers) == len(nodes):
        symbols.layout.moves.append(guard.info)
    return guard


def _offer(guard: Guard, node: Node, scope: Scope) -> Offer:
    word, kinds, source, test, pick = node.kids
    if word.text == "me" or any(word.text == name for name, _ in guard.info.params):
        raise Mistake(word.place, "duplicate", f"This move already has a `{word.text}`.")
    listed = in_range(expressions.items(source, scope), source)
    limits_of_pick = _pick(pick, scope) if pick else None
    item, tests = expressions.clause(word, kinds, listed, test, scope)
    narrowed = scope.names[word.text]
    assert narrowed is not None
    if narrowed.type.form in ("optional", "none", "nothing"):
        raise Mistake(source.place, "type", "A move's parameter cannot be none. Add another move, such as `pass`.")
    offer = Offer(item, item, listed, tests, limits_of_pick, node.place)
    parts = (listed, *tests, *(limits_of_pick or ()))
    if guard.info.choice is not None and (pick or guard.offers[guard.info.choice].local in ir.free_locals(*parts)):
        message = "A move has one `pick` at most, and only its `require` lines can depend on what is picked."
        raise Mistake(node.place, "misplaced", message)
    if pick:
        offer.local = scope.declare(word, list_of(narrowed.type))
        guard.info.choice = len(guard.offers)
    else:
        item.type = narrowed.type
    offer.local.origin = offer.candidates(listed)
    scope.symbols.pure(offer.local.origin, node, "A move's parameter")
    guard.info.params.append((word.text, offer.local.type))
    return offer


def _pick(node: Node, scope: Scope) -> list[Op]:
    least, most, ordered, repeats = node.kids
    if least.kind == "name" and least.text == "all" and most is None:
        bounds = [ir.const(0), ir.const(None, NONE)]
    else:
        bounds = [expressions.typed(least, scope, INT), expressions.typed(most or least, scope, INT)]
    return [*bounds, ir.const(bool(ordered), BOOL), expressions.typed(repeats, scope, INT) if repeats else ir.const(1)]


def require_all(guard: Guard, entry: Entry, lines: Sequence[Node], scope: Scope, within: Sequence[Entry] = ()) -> None:
    """Add the `require` and `let` lines of a move or a check, as house rules have left them."""
    symbols = scope.symbols
    if len(within) > limits.BLOCK_DEPTH:
        raise Mistake(entry.node.place, "too_deep", f"Checks may require each other {limits.BLOCK_DEPTH} deep.")
    seen: dict[str, Place] = {}
    for node in (*lines, *_extensions(symbols, entry)):
        if len(guard.steps) >= limits.REQUIREMENTS:
            raise Mistake(guard.place, "too_large", f"A move may have at most {limits.REQUIREMENTS:,} requirements.")
        with symbols.report:
            if node.kind == "let":
                scope.names[node.kids[0].text] = _bind(guard, node, scope)
            elif node.kind in _REQUIRES:
                word = node.kids[0]
                if node.kind == "require" and seen.setdefault(word.text, word.place) != word.place:
                    message = f"`{entry.name}` already requires `{word.text}` at {seen[word.text]}."
                    raise Mistake(word.place, "duplicate", message)
                claim = symbols.linked.claims.get(("require", f"{entry.name}.{word.text}"))
                if claim and claim.node:
                    _require(guard, word, *claim.node.kids[2:], scope=scope)
                elif not claim and node.kind == "require":
                    _require(guard, *node.kids, scope=scope)
                elif not claim:
                    _require_check(guard, node, scope, (*within, entry))
            elif node.kind != "nothing":
                hint = "To add a step to a move, write `after` or `before`."
                raise Mistake(node.place, "misplaced", f"Only `require` and `let` can stand here. {hint}")


def _extensions(symbols: Symbols, entry: Entry) -> list[Node]:
    added = (node.kids for node in symbols.linked.others["extend_guard"])
    return [line for _, name, block in added if name.text == entry.name for line in block.kids]


def _bind(guard: Guard, node: Node, scope: Scope) -> Op:
    word, of, source = node.kids
    outer = scope.child()
    scope.names[word.text] = None
    value = expressions.typed(source, outer, scope.symbols.type(of)) if of else expressions.expression(source, outer)
    local = Local(word.text, scope.symbols.type(of) if of else value.type)
    guard.steps.append(
        Step(scope.symbols.pure(ir.make("bind", BOOL, value, data=local), node, "This `let`"), node.place)
    )
    return ir.use(local)


def _require(guard: Guard, word: Node, test: Node, text: Node | None, *, scope: Scope) -> None:
    message, values = Sentence((f"The rule `{word.text}` forbids this: {test.excerpt()}.",)), ir.pack(of=NOTHING)
    with scope.symbols.report:
        if text:
            message, values = expressions.sentence(text, scope)
    op = scope.symbols.pure(expressions.condition(test, scope), test, "A requirement")
    scope.narrow(op, True)
    guard.steps.append(Step(op, word.place, len(guard.info.requirements), values))
    guard.info.requirements.append((word.text, message))


def _require_check(guard: Guard, node: Node, scope: Scope, within: Sequence[Entry]) -> None:
    symbols, (word, given) = scope.symbols, node.kids
    entry = symbols.linked.entries.get(("action", word.text))
    if entry is None or entry.word != "check":
        if given is None or entry or symbols.entry("value", word.text, word):
            example = f"`require allowed: {node.excerpt().removeprefix('require').strip()}`"
            raise Mistake(word.place, "syntax", f"A requirement has a name and a colon, as in {example}.")
        raise symbols.report.unknown(word, "check", symbols.names("check"))
    if entry.removed:
        return
    if entry in within:
        raise Mistake(word.place, "cycle", f"`{word.text}` requires itself.")
    params: list[Local] = symbols.meaning(symbols.entry("action", word.text, word) or entry)
    inner = Scope(symbols)
    for param, value in zip(
        params, expressions.arguments(node, word.text, given, [p.type for p in params], scope), strict=True
    ):
        local = Local(param.name, param.type)
        bind = symbols.pure(ir.make("bind", BOOL, value, data=local), node, "A requirement")
        guard.steps.append(Step(bind, node.place))
        inner.names[param.name] = ir.use(local)
    require_all(guard, entry, entry.node.kids[2].kids, inner, within)


def split_body(block: Node | None) -> tuple[list[Node], list[Node]]:
    """A move's lines up to its last `require`, and what it then does."""
    lines = block.kids if block else []
    end = max((index + 1 for index, line in enumerate(lines) if line.kind in _REQUIRES), default=0)
    if early := next((line for line in lines[:end] if line.kind not in (*_REQUIRES, "let")), None):
        raise Mistake(early.place, "misplaced", "A move's `require` lines come first, before anything that it does.")
    return lines[:end], lines[end:]


def check_overlays(symbols: Symbols) -> None:
    """Every `extend move`, `replace require` and `remove require` must name something."""
    report = symbols.report
    for word, name, _ in (node.kids for node in symbols.linked.others["extend_guard"]):
        with report:
            entry = symbols.linked.entries.get(("action", name.text))
            if entry is None or entry.word == "rule":
                raise report.unknown(name, word.words(), symbols.names("move", "check"))
    guarded = [entry for entry in symbols.linked.entries.values() if entry.word in ("move", "check")]
    known = {f"{entry.name}.{name}": None for entry in guarded for name in requirements_of(symbols, entry)}
    for (space, name), claim in symbols.linked.claims.items():
        if space == "require" and name not in known and name.split(".")[0] not in report.lost_names:
            with report:
                raise report.unknown(claim.at, "requirement", known, name)


def requirements_of(symbols: Symbols, entry: Entry) -> list[str]:
    block = entry.node.kids[-1]
    lines = (*(block.kids if block else ()), *_extensions(symbols, entry))
    return [line.kids[0].text for line in lines if line.kind in _REQUIRES]
