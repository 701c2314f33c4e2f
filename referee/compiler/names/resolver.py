"""Resolves every name whose meaning does not depend on a type. It reports nothing, so no mistake can stop it.

The checker reports the names that it meets unresolved. It also fills in those that need a type: what follows a dot, and
the words after `is` and `has`.
"""

from collections.abc import Iterable
from typing import assert_never

from referee.compiler.link.linked import Entry, Linked, Namespace, Symbol, declares, owned_name, split_move
from referee.compiler.link.overlays import NAMESPACES, key_of
from referee.compiler.names.resolution import ATTRIBUTE, CHOICE, LOCAL, MEMBER, REQUIREMENT, Resolution
from referee.syntax import tree
from referee.syntax.source import Place

# The local names that are in scope.
Scope = dict[str, Symbol]

# Built-in values. The first hide a game's own names. The second are hidden by them, but for those of seats' zones.
CONSTANTS = ("true", "false", "none")
TABLE_VALUES = ("active", "seats")
_MAKING_CARDS = ("create", "duplicate")


def resolve(linked: Linked) -> Resolution:
    return _Resolver(linked).run()


def _implicit(place: Place, *names: str) -> Scope:
    """The local names that a declaration has without listing them."""
    return {name: Symbol(LOCAL, name, place) for name in names}


class _Resolver:
    def __init__(self, linked: Linked) -> None:
        self._linked = linked
        self._found = Resolution()
        self._members: dict[str, Symbol] = {}
        # By `move.requirement`, and by the name that a `choose` gives to its move and its decision.
        self._requirements: dict[str, Symbol] = {}
        self._choices: dict[str, Symbol] = {}

    def run(self) -> Resolution:
        linked = self._linked
        enums: list[tree.Enum | tree.ExtendEnum] = [
            *(one.node for one in linked.each(tree.Enum)),
            *linked.all(tree.ExtendEnum),
        ]
        for name in (name for enum in enums for name in enum.members):
            self._members[name.text] = self._declare(name, MEMBER)
        kinds = [*(one.node for one in linked.each(tree.Kind)), *(one.kind for one in linked.all(tree.ExtendKind))]
        for trait in (trait for kind in kinds for trait in kind.traits if isinstance(trait, tree.Field)):
            symbol = self._found.attributes.setdefault(
                trait.name.text, Symbol(ATTRIBUTE, trait.name.text, trait.name.place)
            )
            self._found.declarations[trait.name] = symbol
        nodes = [one.node for file in linked.files for one in file.declarations]
        # These can name what is declared inside other declarations, so they come last.
        for node in sorted(nodes, key=lambda node: isinstance(node, tree.Scenario | tree.Removal | tree.NewRequire)):
            self._named(node) if isinstance(node, tree.Named) else self._unnamed(node)
        return self._found

    # Single names

    def _declare(self, name: tree.Name, word: str) -> Symbol:
        self._found.declarations[name] = symbol = Symbol(word, name.text, name.place)
        return symbol

    def _local(self, name: tree.Name, scope: Scope) -> None:
        scope[name.text] = self._declare(name, LOCAL)

    def _use(self, name: tree.Name | None, *candidates: Symbol | None) -> None:
        """The first candidate is meant. One that was removed counts only if there is no other."""
        found = [symbol for symbol in candidates if symbol and name and self._linked.reaches(name, symbol)]
        if name and found:
            standing = (one for one in found if not (isinstance(one, Entry) and one.removed))
            self._found.uses[name] = next(standing, found[0])

    def _entry(self, space: Namespace, name: str) -> Symbol | None:
        return self._linked.entries.get((space, name))

    def _global(self, space: Namespace, *names: tree.Name | None) -> None:
        for name in filter(None, names):
            self._use(name, self._entry(space, name.text))

    def _zones(self, text: str) -> list[Symbol | None]:
        entries = (self._entry("value", f"{owner}{text}") for owner in ("", "Seat.", "Card."))
        return [entry for entry in entries if entry and entry.word == "zone"]

    def _zone(self, *names: tree.Name | None) -> None:
        for name in filter(None, names):
            self._use(name, *self._zones(name.text))

    def _value(self, name: tree.Name, scope: Scope) -> None:
        text = name.text
        if text in scope:
            self._found.uses[name] = scope[text]
        elif text not in CONSTANTS:
            named = self._entry("type", text)
            enum, kind = (named, None) if named and named.word == "enum" else (None, named)
            zones = () if text in TABLE_VALUES else (*self._zones(text), kind)
            self._use(name, self._entry("value", text), self._members.get(text), enum, *zones)
            if text == "nowhere" and name not in self._found.uses:
                self._found.needs.add("changing cards")

    def _type(self, node: tree.TypeName | None) -> None:
        """Where a type filters cards, a card's own name may stand in it."""
        for name in node.names() if node else ():
            self._use(name, self._entry("type", name.text), self._entry("value", name.text))

    # Declarations

    def _named(self, node: tree.Named, *, borne: bool = False) -> None:
        entry = self._linked.entries.get(key_of(node))
        if entry and (name := tree.name_of(node)):
            (self._found.declarations if entry.original is node else self._found.uses)[name] = entry
        in_force = entry if entry and entry.node is node else None
        borne = borne or bool(in_force and in_force.bearer)
        match node:
            case tree.Seats():
                self._expressions({}, node.count)
            case tree.Teams():
                self._expressions({}, *node.parts)
            case tree.Start():
                self._zone(node.zone)
            case tree.Option():
                self._expressions({}, node.default, node.least, node.most)
            case tree.Enum():
                pass
            case tree.Record():
                for field in node.params:
                    self._type(field.type)
            case tree.Kind():
                self._global("type", *node.parents)
                self._traits(node.traits)
            case tree.Card():
                self._global("type", node.kind)
                self._traits(node.traits)
            case tree.Ability():
                self._type(node.kinds)
                self._traits(node.traits)
            case tree.Zone():
                self._global("type", node.owned.owner)
                for kinds in (node.holds, *(trait.kinds for trait in node.traits)):
                    self._type(kinds)
                for trait in node.traits:
                    self._expressions(_implicit(trait.place, "this") if node.owned.owner else {}, trait.seats)
            case tree.Variable():
                self._global("type", node.owned.owner)
                self._type(node.type)
                self._zone(node.zone)
                self._expressions(_implicit(node.owned.place, "this") if node.owned.owner or borne else {}, node.first)
                self._global("action", node.until)
            case tree.Display():
                self._global("type", node.owned.owner)
                self._found.uses.pop(node.owned.name, None)
                self._value(node.owned.name, {})
                self._zone(node.zone)
            case tree.Definition():
                self._type(node.type)
                self._expressions(self._parameters(node.params, {}), node.value)
            case tree.Rule():
                self._block(node.body, self._parameters(node.params, {}))
            case tree.Check():
                lines = self._linked.guard_lines(in_force) if in_force else node.body
                self._guard(node.name.text, lines, self._parameters(node.params, {}), in_force is not None)
            case tree.Move():
                self._move(node, in_force, borne)
            case tree.Decision():
                self._global("action", *node.moves, node.default)
            case tree.Win():
                self._expressions(_implicit(node.name.place, "me"), node.test, node.winners)
            case tree.Assume():
                self._expressions(self._parameters(node.params, {}), node.test)
            case tree.Trigger() | tree.Modifier():
                self._hook(node, borne)
            case _:
                assert_never(node)

    def _unnamed(self, node: tree.TopLevel) -> None:
        match node:
            case tree.Scenario():
                self._block(node.body, {})
            case tree.Setting():
                self._global("value", node.option)
                self._expressions({}, node.value)
            case tree.Change():
                self._global("value" if node.what.text == "card" else "type", node.name)
                self._traits(node.traits)
            case tree.ExtendEnum():
                self._global("type", node.name)
            case tree.ExtendKind(kind=kind):
                self._global("type", kind.name, *kind.parents)
                self._traits(kind.traits)
            case tree.ExtendDecision():
                self._global("decision", node.name)
                self._global("action", *node.moves)
            case tree.ExtendGuard():
                # Its lines are resolved with those that they are added to.
                self._global("action", node.name)
            case tree.ExtendWin():
                self._global("win", *node.wins)
                self._expressions(_implicit(node.test.place, "me"), node.test)
            case tree.ExtendZone(owned=owned):
                self._global("type", owned.owner)
                self._use(owned.name, self._entry("value", owned_name(owned)))
                self._expressions(_implicit(owned.place, "this") if owned.owner else {}, node.trait.seats)
            case tree.NewRequire():
                self._requirement(node.owner, node.name)
            case tree.Removal(what=what):
                for owned in node.targets:
                    if what.text == "require" and owned.owner:
                        self._requirement(owned.owner, owned.name)
                    elif what.text in NAMESPACES:
                        self._use(owned.name, self._entry(NAMESPACES[what.text], owned_name(owned)))
            case tree.Prefer():
                for owned in node.targets:
                    self._use(owned.name, *(self._entry(space, owned_name(owned)) for space in NAMESPACES.values()))
            case tree.Order():
                self._global("hook", node.first, node.second)
            case tree.Look():
                self._look(node)
            case tree.Broken():
                self._broken(node, {})

    def _look(self, node: tree.Look) -> None:
        what = node.what.text
        inner = {"member": self._members, "attribute": self._found.attributes}.get(what, {})
        for owned in node.targets:
            self._global("type", owned.owner)
            name = owned.name.text
            entry = self._entry(NAMESPACES[what], owned_name(owned)) if what in NAMESPACES else inner.get(name)
            # A variable may be a displayed definition, and a move one that a `choose` makes.
            self._use(owned.name, entry, {"var": self._entry("value", name), "move": self._choices.get(name)}.get(what))
        for trait in node.traits:
            for pair in trait.value.pairs if isinstance(trait.value, tree.TableOf) else ():
                self._expressions({}, pair.key)

    def _requirement(self, owner: tree.Name, name: tree.Name) -> None:
        self._global("action", owner)
        self._use(name, self._requirements.get(f"{owner.text}.{name.text}"))

    def _traits(self, traits: Iterable[tree.Trait]) -> None:
        for trait in traits:
            match trait:
                case tree.Attribute():
                    self._use(trait.name, self._found.attributes.get(trait.name.text))
                    self._expressions(_implicit(trait.place, "this") if trait.name.text == "text" else {}, trait.value)
                case tree.Field():
                    self._type(trait.type)
                    self._expressions({}, trait.default)
                case tree.Start():
                    self._zone(trait.zone)
                case tree.Broken():
                    self._broken(trait, _implicit(trait.place, "this"))
                case tree.Marked():
                    self._traits([trait.trait])
                case _:
                    self._named(trait, borne=True)

    def _parameters(self, params: Iterable[tree.Parameter], scope: Scope) -> Scope:
        for param in params:
            self._type(param.type)
            self._local(param.name, scope)
        return scope

    def _target(self, node: tree.Hook | tree.Lasting | tree.Until) -> Scope:
        """Resolves what is watched, and gives the local names that come with it."""
        word, adjusts, needs = node.target, isinstance(node, tree.Modifier | tree.LastingModifier), self._found.needs
        self._global("value" if adjusts else "action", word)
        target = self._found.uses.get(word)
        if adjusts and word.text == "abilities" and not target:
            needs.add("changing abilities")
        entry = self._linked.entries.get(key_of(node)) if isinstance(node, tree.Trigger) else None
        in_force = not isinstance(node, tree.Trigger) or (entry and entry.node is node and not entry.removed)
        if not adjusts and word.text == "put" and in_force:
            self._found.watching_put = self._found.watching_put or node.place
        if not adjusts and word.text == "drop_out" and in_force and not target:
            self._found.watching_drop_out.append(node)
        if isinstance(node, tree.Trigger | tree.LastingTrigger) and node.timing == "whenever":
            needs.add("whenever")
        return _implicit(word.place, *["me"] * declares(target, tree.Move))

    def _patterns(self, node: tree.Lasting | tree.Until, outer: Scope) -> Scope:
        """Only a name that is not yet local is new. So no name that a later release adds can change an effect."""
        scope = self._target(node) | outer
        for pattern in node.patterns:
            self._type(pattern.type)
            name = pattern.value
            if isinstance(name, tree.Name) and name.text not in (*outer, *CONSTANTS, "active"):
                self._local(name, scope)
            else:
                self._expressions(outer, name)
        return scope

    def _lasting(self, node: tree.Lasting, outer: Scope) -> None:
        scope = self._patterns(node, outer)
        if isinstance(node, tree.LastingTrigger):
            self._expressions(scope, node.test)
            self._block(node.body, scope)
        else:
            self._expressions(scope | _implicit(node.target.place, "value"), node.amount, node.test)
        if node.until:
            self._expressions(self._patterns(node.until, outer), node.until.test)
        self._expressions(outer, node.holder, node.source, node.text)

    def _hook(self, node: tree.Hook, borne: bool) -> None:
        self._zone(*node.zones)
        scope = self._target(node) | _implicit(node.target.place, *["this"] * borne)
        for param in node.params:
            if param.name.text == "this":
                self._value(param.name, scope)
            else:
                self._parameters([param], scope)
        if isinstance(node, tree.Trigger):
            self._expressions(scope, node.test)
            self._block(node.body, scope)
        else:
            self._expressions(scope | _implicit(node.target.place, "value"), node.test, node.amount)

    def _move(self, node: tree.Move, in_force: Entry[tree.Move] | None, borne: bool) -> None:
        self._global("decision", *node.decisions)
        self._zone(*node.zones)
        scope = _implicit(node.name.place, "me", *["this"] * borne)
        self._offers(node.offers, scope)
        own, effects = split_move(node)
        self._guard(
            node.name.text, self._linked.guard_lines(in_force) if in_force else own, scope, in_force is not None
        )
        self._block(effects, scope)

    def _offers(self, offers: Iterable[tree.Offer], scope: Scope) -> None:
        for offer in offers:
            self._expressions(scope, offer.source)
            if pick := offer.pick:
                self._expressions(scope, pick.least, pick.most, pick.repeats)
            self._clause(offer, scope)

    def _clause(self, node: tree.Offer | tree.Clause | tree.For, scope: Scope) -> None:
        self._type(node.kinds)
        self._local(node.name, scope)
        self._expressions(scope, node.test)

    def _guard(self, owner: str, lines: tree.Block, own: Scope, in_force: bool) -> None:
        """What replaces a requirement is in the scope of the line that it replaces."""
        first, apart = self._linked.count_first(owner) if in_force else 0, dict(own)
        for index, line in enumerate(lines):
            scope = apart if index < first else own
            self._statement(line, scope)
            if in_force and isinstance(line, tree.Require | tree.RequireCheck):
                whole = f"{owner}.{line.name.text}"
                if symbol := self._found.declarations.get(line.name) or self._found.uses.get(line.name):
                    self._requirements[whole] = symbol
                if isinstance(other := self._linked.requirements.get(whole), tree.NewRequire):
                    self._expressions(scope, other.test, other.message)

    # Statements

    def _block(self, block: tree.Block | None, scope: Scope) -> None:
        inner = dict(scope)
        for statement in block or ():
            self._statement(statement, inner)

    def _statement(self, node: tree.Statement, scope: Scope) -> None:
        match node:
            case tree.If():
                for branch in node.branches:
                    self._expressions(scope, branch.test)
                    self._block(branch.body, scope)
                self._block(node.otherwise, scope)
            case tree.For():
                self._expressions(scope, node.source)
                self._clause(node, inner := dict(scope))
                self._expressions(inner, node.key)
                self._block(node.body, inner)
            case tree.While() | tree.Repeat():
                self._expressions(scope, node.test if isinstance(node, tree.While) else node.count)
                self._block(node.body, scope)
            case tree.Game():
                self._block(node.body, scope)
                for name in filter(None, (node.winners, node.payoffs, node.reason)):
                    self._local(name, scope)
            case tree.Let():
                self._type(node.type)
                self._expressions(scope, node.value)
                self._local(node.name, scope)
            case tree.Run(rule=tree.Name() as name):
                self._use(name, self._entry("action", name.text), scope.get(name.text))
            case tree.Run(rule=tree.Call() as call) | (tree.RequireCheck() as call):
                self._global("action", call.name)
                if call.name.text == "destroy" and call.name not in self._found.uses:
                    self._found.needs.add("changing cards")
                self._expressions(scope, *call.arguments)
            case tree.Ask():
                self._expressions(scope, node.who)
                self._global("decision", node.decision)
                self._global("action", *node.until)
                self._block(node.otherwise, scope)
            case tree.Choose():
                self._block(node.otherwise, scope)
                self._expressions(scope, node.who)
                self._choices[node.name.text] = self._declare(node.name, CHOICE)
                self._offers(node.offers, scope)
            case tree.Finish() | tree.ExpectFinish():
                finish = node if isinstance(node, tree.Finish) else node.finish
                self._global("win", finish.reason)
                self._expressions(scope, finish.winners, finish.payoffs)
            case tree.Hint():
                self._expressions(scope, node.cards, node.value, node.audience)
            case tree.LastingTrigger() | tree.LastingModifier():
                self._lasting(node, scope)
            case tree.Later():
                self._expressions(scope, node.source, node.text)
                self._block(node.body, scope)
            case tree.AtOnce():
                self._block(node.body, scope)
            case tree.Destroy() | tree.Transform():
                self._found.needs.add("changing cards")
                self._parts(node, scope)
            case tree.Require():
                self._declare(node.name, REQUIREMENT)
                self._expressions(scope, node.test, node.message)
            case tree.With():
                self._global("value", node.option)
                self._expressions({}, node.value)
            case tree.Begin():
                self._global("action", node.rule)
                self._expressions(scope, *node.arguments)
            case tree.Fix():
                self._expressions(scope, *node.values)
            case tree.Play(move=move, because=because):
                self._use(move, self._entry("action", move.text), self._choices.get(move.text))
                self._use(because, self._requirements.get(f"{move.text}.{because.text}") if because else None)
                self._expressions(scope, node.who, *node.arguments)
            case tree.ExpectAsk(decision=decision):
                self._use(decision, self._entry("decision", decision.text), self._choices.get(decision.text))
                self._expressions(scope, node.who)
            case tree.Broken():
                self._broken(node, scope)
            case _:
                # The other statements declare nothing, and all their parts are expressions.
                self._parts(node, scope)

    def _broken(self, node: tree.Broken, scope: Scope) -> None:
        """The words of a line that did not parse are taken for what they would most likely be."""
        declaring = len(node.words) > 1 and node.words[0].text in ("let", "var", "for")
        for index, name in enumerate(node.words):
            if declaring and index == 1:
                self._local(name, scope)
            else:
                self._global("action", name)
                self._value(name, scope)
        inner = dict(scope)
        for line in node.body:
            if isinstance(line, tree.Attribute | tree.Field | tree.Start | tree.Borne):
                self._traits([line])
            else:
                self._statement(line, inner)

    # Expressions

    def _expressions(self, scope: Scope, *nodes: tree.Expression | None) -> None:
        for node in nodes:
            match node:
                case None:
                    pass
                case tree.Name():
                    self._value(node, scope)
                case tree.Member():
                    self._expressions(scope, node.owner)
                case tree.Call():
                    named = self._entry("type", node.name.text)
                    record = named if declares(named, tree.Record) else None
                    self._use(node.name, self._entry("value", node.name.text), record)
                    meant = self._found.uses.get(node.name)
                    if node.name.text in _MAKING_CARDS and not (meant and meant.word in ("def", "record")):
                        self._found.needs.update(("spare cards", "changing cards"))
                    self._expressions(scope, *node.arguments)
                case tree.Lets():
                    inner = dict(scope)
                    for line in node.lets:
                        self._statement(line, inner)
                    self._expressions(inner, node.value)
                case tree.Comprehension():
                    inner = dict(scope)
                    for clause in node.clauses:
                        self._expressions(inner, clause.source)
                        self._clause(clause, inner)
                    self._expressions(inner, node.element, node.key)
                case _:
                    self._parts(node, scope)

    def _parts(self, node: tree.Node, scope: Scope) -> None:
        for part in node.children():
            self._expressions(scope, part) if isinstance(part, tree.Expression) else self._parts(part, scope)
