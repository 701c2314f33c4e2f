"""The syntax tree: a class for each form of `grammar/rules.lark`, with its fields in the order in which they are typed.

Trees are cached and shared between games, so nobody may change one. Nodes compare by identity, and `shape` compares
what they say. They are msgspec's structs, which are much quicker than dataclasses to define and to make.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, Self, TypeVar

from msgspec import Struct, structs

from referee.errors import Diagnostic
from referee.syntax.source import Place, Source


class Node(Struct, eq=False):
    """A part of a rule file, and the range of text that it was typed as."""

    place: Place

    def fields(self) -> tuple[object, ...]:
        """The value of each field but `place`."""
        return structs.astuple(self)[1:]

    def children(self) -> list[Node]:
        found = []
        for value in self.fields():
            if isinstance(value, Node):
                found.append(value)
            elif isinstance(value, tuple):
                found += [part for part in value if isinstance(part, Node)]
        return found

    def walk(self) -> Iterator[Node]:
        """This node and all inside it, in the order of the text."""
        pending: list[Node] = [self]
        while pending:
            yield (node := pending.pop())
            if not isinstance(node, Name):
                pending += reversed(node.children())

    def names(self) -> Iterator[Name]:
        return (node for node in self.walk() if isinstance(node, Name))

    def renamed(self, rename: Callable[[str], str]) -> Self:
        """A copy in which each name has gone through `rename`."""

        def copied(part: object) -> object:
            if isinstance(part, tuple):
                return tuple(map(copied, part))
            if isinstance(part, Name):
                return Name(part.place, rename(part.text))
            return part.renamed(rename) if isinstance(part, Node) else part

        return type(self)(self.place, *map(copied, self.fields()))

    def shape(self) -> object:
        """A value that is equal for nodes that say the same, however and wherever they were typed."""
        return _shape(self)

    def excerpt(self) -> str:
        return self.place.excerpt()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.fields()))})"


def _shape(part: object) -> object:
    if isinstance(part, Node):
        return type(part).__name__, *map(_shape, part.fields())
    return tuple(map(_shape, part)) if isinstance(part, tuple) else part


# Expressions


class Name(Node):
    """A name, wherever it stands: in an expression, after a dot or in a declaration."""

    text: str


class Number(Node):
    """`12`"""

    value: int


class Text(Node):
    """`"It has {c.hp} left."` The pieces are plain text and the expressions in braces."""

    pieces: tuple[str | Expression, ...]

    @property
    def plain(self) -> str | None:
        """The text, if it has no expression in it."""
        texts = [piece for piece in self.pieces if isinstance(piece, str)]
        return "".join(texts) if len(texts) == len(self.pieces) else None


class Quoted(Node):
    """A title, a prompt or a path. Braces in it are only braces."""

    text: str


class ListOf(Node):
    """`[a, b]`"""

    items: tuple[Expression, ...]


class Pair(Node):
    """`key: value`, in a table."""

    key: Expression
    value: Expression


class TableOf(Node):
    """`{D: E, C: D}`"""

    pairs: tuple[Pair, ...]


class Clause(Node):
    """`for name: Kinds in source if test`, in a comprehension."""

    name: Name
    kinds: Kinds | None
    source: Expression
    test: Expression | None


class Comprehension(Node):
    """`[element for … by key]`"""

    element: Expression
    clauses: tuple[Clause, ...]
    key: Expression | None


class Index(Node):
    """`owner[index]`"""

    owner: Expression
    index: Expression


class Member(Node):
    """`owner.name`"""

    owner: Expression
    name: Name


class Call(Node):
    """`name(arguments)`"""

    name: Name
    arguments: tuple[Expression, ...]


class Negate(Node):
    """`-operand`"""

    operand: Expression


class Arithmetic(Node):
    """`left + right`"""

    left: Expression
    sign: Literal["+", "-", "*", "/", "%"]
    right: Expression


class Range(Node):
    """`low to high`"""

    low: Expression
    high: Expression


class Comparison(Node):
    """`left <= right`"""

    left: Expression
    sign: Literal["==", "!=", "<", "<=", ">", ">=", "in", "not in"]
    right: Expression


class Test(Node):
    """`subject is Trap | Moon`"""

    subject: Expression
    verb: Literal["is", "is not", "has", "has no"]
    kinds: Kinds


class Not(Node):
    """`not operand`"""

    operand: Expression


class Logic(Node):
    """`a and b and c`"""

    operator: Literal["and", "or"]
    parts: tuple[Expression, ...]


class Conditional(Node):
    """`if test then yes else no`"""

    test: Expression
    yes: Expression
    no: Expression


class Lets(Node):
    """The block under a definition: its `let` lines, and then its value."""

    lets: tuple[Let, ...]
    value: Expression


Expression = (
    Name | Number | Text | ListOf | TableOf | Comprehension | Index | Member | Call | Negate | Arithmetic | Range
    | Comparison | Test | Not | Logic | Conditional | Lets
)  # fmt: skip


# Types


class Kinds(Node):
    """`Trap | Moon`, or the name of any one type."""

    options: tuple[Name, ...]


class ListType(Node):
    """`[item]`"""

    item: TypeName


class OptionalType(Node):
    """`item?`"""

    item: TypeName


class OfType(Node):
    """`Zone of Trap`"""

    name: Name
    kinds: Kinds


TypeName = Kinds | ListType | OptionalType | OfType


# Statements


class Broken(Node):
    """A line with a syntax error: the names that stand in it, and the block under it."""

    words: tuple[Name, ...]
    body: tuple[Statement | Trait, ...]


class Branch(Node):
    """`if test:` or `elif test:`, with its block."""

    test: Expression
    body: Block


class If(Node):
    """`if …: elif …: else:`"""

    branches: tuple[Branch, ...]
    otherwise: Block


class For(Node):
    """`for name: Kinds in source if test by key:`"""

    name: Name
    kinds: Kinds | None
    source: Expression
    test: Expression | None
    key: Expression | None
    body: Block


class While(Node):
    """`while test:`"""

    test: Expression
    body: Block


class Repeat(Node):
    """`repeat count:`"""

    count: Expression | None
    body: Block


class Game(Node):
    """`game won by winners paying payoffs because reason:`"""

    winners: Name | None
    payoffs: Name | None
    reason: Name | None
    body: Block


class Let(Node):
    """`let name: Type = value`, or with `var` a local name that can be changed."""

    mutable: bool
    name: Name
    type: TypeName | None
    value: Expression


class Assign(Node):
    """`target += value`"""

    target: Expression
    sign: Literal["=", "+=", "-="]
    value: Expression


class Run(Node):
    """An expression as a statement. It is right only if it names a rule."""

    rule: Expression


class Put(Node):
    """`put cards in zone face down`"""

    cards: Expression
    way: Literal["in", "on top of", "at bottom of"]
    zone: Expression
    face_down: bool


class PutAt(Node):
    """`put cards at index in zone face down`"""

    cards: Expression
    index: Expression
    zone: Expression
    face_down: bool


class Destroy(Node):
    """`destroy cards`"""

    cards: Expression


class Transform(Node):
    """`transform cards into name while in play`"""

    cards: Expression
    into: Expression
    for_now: bool


class Turn(Node):
    """`turn cards face up`"""

    cards: Expression
    side: Literal["up", "down"]


class Deal(Node):
    """`deal count from source to zone face down`"""

    count: Expression
    source: Expression
    zone: Expression
    face_down: bool


class Shuffle(Node):
    """`shuffle zone`"""

    zone: Expression


class Show(Node):
    """`show cards to audience`"""

    cards: Expression
    audience: Expression | None


class Hint(Node):
    """`show attribute of cards to audience`, or `show whether attribute of cards is value to audience`."""

    attribute: Name
    cards: Expression
    value: Expression | None
    audience: Expression | None


class Say(Node):
    """`say "text" to audience`"""

    text: Text
    audience: Expression | None


class Ask(Node):
    """`ask together who: decision until moves otherwise:`"""

    together: bool
    who: Expression
    decision: Name
    until: tuple[Name, ...]
    otherwise: Block | None = None


class Pick(Node):
    """`pick least to most in order repeats n`"""

    least: Expression
    most: Expression | None
    ordered: bool
    repeats: Expression | None


class Offer(Node):
    """A move's parameter: `name: Kinds in source if test pick …`"""

    name: Name
    kinds: Kinds | None
    source: Expression
    test: Expression | None
    pick: Pick | None


class Choose(Node):
    """`choose secretly who: name(offers) "prompt" otherwise:`"""

    secretly: bool
    who: Expression
    name: Name
    offers: tuple[Offer, ...]
    prompt: Quoted | None
    otherwise: Block | None = None


class Finish(Node):
    """`finish reason won by winners paying payoffs`"""

    reason: Name
    winners: Expression | None
    payoffs: Expression | None


class Proceed(Node):
    """`proceed(arguments)`"""

    arguments: tuple[Expression, ...]


class Simple(Node):
    """A statement that has no parts."""

    word: Literal["check wins", "stop", "break", "nothing"]


class Require(Node):
    """`require name: test else "message"`"""

    name: Name
    test: Expression
    message: Text | None


class RequireCheck(Node):
    """`require name(arguments)`"""

    name: Name
    arguments: tuple[Expression, ...]


# Effects

Timing = Literal["before", "after", "instead of", "whenever"]


class Pattern(Node):
    """What stands for an argument in an effect: a new name for it, or the value that it must have."""

    value: Expression
    type: TypeName | None


class Until(Node):
    """`until next target(patterns) when test`"""

    moment: Literal["next", "before"] | None
    target: Name
    patterns: tuple[Pattern, ...]
    test: Expression | None


class LastingTrigger(Node):
    """`after target(patterns) when test once until … on holder from source as "text":`"""

    timing: Timing
    target: Name
    patterns: tuple[Pattern, ...]
    test: Expression | None
    once: bool
    until: Until | None
    holder: Expression | None
    source: Expression | None
    text: Text | None
    body: Block


class LastingModifier(Node):
    """`adjust target(patterns) by amount when test until … on holder from source as "text"`"""

    target: Name
    patterns: tuple[Pattern, ...]
    how: Literal["by", "to"]
    amount: Expression
    test: Expression | None
    until: Until | None
    holder: Expression | None
    source: Expression | None
    text: Text | None


class Later(Node):
    """`later from source as "text":`"""

    source: Expression | None
    text: Text | None
    body: Block


class AtOnce(Node):
    """`at once:`"""

    body: Block


class Cancel(Node):
    """`cancel effects`"""

    effects: Expression


class Resolve(Node):
    """`resolve effects`"""

    effects: Expression


Lasting = LastingTrigger | LastingModifier


# The steps of a scenario


class With(Node):
    """`with option = value`"""

    option: Name
    value: Expression


class Begin(Node):
    """`begin rule(arguments)`"""

    rule: Name | None
    arguments: tuple[Expression, ...]


class Fix(Node):
    """`fix dice 1, 6`"""

    what: Name
    values: tuple[Expression, ...]


class Play(Node):
    """`play who: move(arguments)`, or the same with `refuse … because reason`."""

    verb: Literal["play", "refuse"]
    who: Expression
    move: Name
    arguments: tuple[Expression, ...]
    because: Name | None = None


class Expect(Node):
    """`expect test`"""

    test: Expression


class ExpectAsk(Node):
    """`expect ask who: decision`"""

    who: Expression
    decision: Name


class ExpectFinish(Node):
    """`expect finish …`"""

    finish: Finish


ScenarioStep = Begin | Fix | Play | Expect | ExpectAsk | ExpectFinish
Statement = (
    If | For | While | Repeat | Let | Assign | Run | Put | Deal | Shuffle | Show | Say | Ask | Choose | Finish | Proceed
    | Simple | Require | RequireCheck | With | ScenarioStep | Broken | Hint | Game
    | PutAt | Destroy | Transform | Turn | Lasting | Later | AtOnce | Cancel | Resolve
)  # fmt: skip
Block = tuple[Statement, ...]


# Declarations


class Title(Node):
    """`game "title"`"""

    title: Quoted


class Language(Node):
    """`language 1`"""

    version: Number


class Path(Node):
    """`house/two_dice`, or a path in quotes."""

    parts: tuple[Name | Quoted, ...]

    @property
    def text(self) -> str:
        return "/".join(part.text for part in self.parts)


class Extends(Node):
    """`extends paths`"""

    paths: tuple[Path, ...]


class Seats(Node):
    """`seats count`"""

    count: Expression


class Teams(Node):
    """`teams count`, or `teams [seats], [seats]`"""

    parts: tuple[Expression, ...]


class Start(Node):
    """`start in zone`"""

    zone: Name


class Option(Node):
    """`option name = default from least to most`"""

    name: Name
    default: Expression
    least: Expression | None
    most: Expression | None


class Enum(Node):
    """`enum name: members`"""

    name: Name
    members: tuple[Name, ...]


class Record(Node):
    """`record name(params)`"""

    name: Name
    params: tuple[Parameter, ...]


class Attribute(Node):
    """`power 3`, under a card or a kind."""

    name: Name
    value: Expression


class Field(Node):
    """`has name: Type = default`, under a kind."""

    name: Name
    type: TypeName
    default: Expression | None


class Kind(Node):
    """`kind name is parents:`"""

    name: Name
    parents: tuple[Name, ...]
    traits: tuple[Trait, ...]


class Card(Node):
    """`card name "title": Kind x3, attributes`. `copies` is the `x3`, which reads as a name."""

    name: Name
    title: Quoted | None
    kind: Name
    copies: Name | None
    traits: tuple[Trait, ...]


class FamilyLoop(Node):
    """`for name in source`, above a family of cards."""

    name: Name
    source: Expression


class CardFamily(Node):
    """`for suit in Suit for rank in Rank:`, with the cards that it declares for each of them."""

    loops: tuple[FamilyLoop, ...]
    cards: tuple[Card | Broken, ...]


class Ability(Node):
    """`ability name "title" of Kinds:`"""

    name: Name
    title: Quoted | None
    kinds: Kinds | None
    traits: tuple[Trait, ...]


class Owned(Node):
    """`deck`, or with an owner, `Seat.hand` and `Character.hp`."""

    owner: Name | None
    name: Name

    @property
    def dotted(self) -> str:
        return f"{self.owner.text}.{self.name.text}" if self.owner else self.name.text


class ZoneTrait(Node):
    """`in play`, `known`, `face down Kinds`, or `seen by seats`."""

    word: Literal["in play", "known", "face down", "seen by"]
    kinds: Kinds | None = None
    seats: Expression | None = None


class Zone(Node):
    """`zone owned "title" of Kinds: visibility, traits`"""

    owned: Owned
    title: Quoted | None
    holds: Kinds | None
    visibility: Name
    traits: tuple[ZoneTrait, ...]


class Variable(Node):
    """`var owned: Type in zone = first until rule`"""

    owned: Owned
    type: TypeName | None
    zone: Name | None
    first: Expression | None
    until: Name | None


class OwnVariable(Variable):
    """A variable under a card, a kind or an ability. Each card has its own."""


class Display(Node):
    """`display owned in zone`"""

    owned: Owned
    zone: Name | None


class LookTrait(Node):
    """`hidden`, or `colour red`"""

    name: Name
    value: Expression | None


class Look(Node):
    """`look what targets: traits`"""

    what: Name
    targets: tuple[Owned, ...]
    traits: tuple[LookTrait, ...]


class Parameter(Node):
    """`name: Type`"""

    name: Name
    type: TypeName | None


class Definition(Node):
    """`def name(params) -> Type = value`"""

    name: Name
    params: tuple[Parameter, ...]
    type: TypeName | None
    value: Expression


class Rule(Node):
    """`rule name(params):`"""

    name: Name
    params: tuple[Parameter, ...]
    body: Block


class Check(Node):
    """`check name(params):`"""

    name: Name
    params: tuple[Parameter, ...]
    body: Block


class Decision(Node):
    """`decision name "prompt" with moves default move`"""

    name: Name
    prompt: Quoted | None
    moves: tuple[Name, ...]
    default: Name | None


class Move(Node):
    """`move name(offers) in decisions while in zones:`"""

    name: Name
    offers: tuple[Offer, ...]
    decisions: tuple[Name, ...]
    zones: tuple[Name, ...]
    body: Block


class Marked(Node):
    """`private var …` or `secret move …`, under a card, a kind or an ability."""

    marks: tuple[Literal["private", "secret"], ...]
    trait: OwnVariable | Move


class Win(Node):
    """`win name when test won by winners`"""

    name: Name
    test: Expression
    winners: Expression | None


class Assume(Node):
    """`assume name(params): test`"""

    name: Name
    params: tuple[Parameter, ...]
    test: Expression


class Trigger(Node):
    """`after target(params) while in zones when test as label:`"""

    timing: Timing
    target: Name
    params: tuple[Parameter, ...]
    zones: tuple[Name, ...]
    test: Expression | None
    label: Name | None
    body: Block


class Modifier(Node):
    """`adjust target(params) by amount while in zones when test as label`"""

    target: Name
    params: tuple[Parameter, ...]
    how: Literal["by", "to"]
    amount: Expression
    zones: tuple[Name, ...]
    test: Expression | None
    label: Name | None


class Scenario(Node):
    """`scenario "title":`"""

    title: Quoted
    body: Block


# What house rules say of other declarations


class Setting(Node):
    """`set option = value`"""

    option: Name
    value: Expression


class Change(Node):
    """`change card name:` or `change every Kind:`. `what` is the second word."""

    what: Name
    name: Name
    traits: tuple[Trait, ...]


class ExtendEnum(Node):
    """`extend enum name: members`"""

    name: Name
    members: tuple[Name, ...]


class ExtendKind(Node):
    """`extend kind …`"""

    kind: Kind


class ExtendDecision(Node):
    """`extend decision name with moves`"""

    name: Name
    moves: tuple[Name, ...]


class ExtendGuard(Node):
    """`extend move name first:` or `extend check name first:`"""

    what: Literal["move", "check"]
    name: Name
    first: bool
    body: Block


class ExtendWin(Node):
    """`extend win wins when test`"""

    wins: tuple[Name, ...]
    test: Expression


class ExtendZone(Node):
    """`extend zone owner.name: seen by seats`"""

    owned: Owned
    trait: ZoneTrait


class NewRequire(Node):
    """`require owner.name: test else "message"`, after `replace`."""

    owner: Name
    name: Name
    test: Expression
    message: Text | None


class Removal(Node):
    """`remove what targets`"""

    what: Name
    targets: tuple[Owned, ...]


class Prefer(Node):
    """`prefer path for targets`"""

    path: Path
    targets: tuple[Owned, ...]


class Order(Node):
    """`order first before second`"""

    first: Name
    timing: Timing
    second: Name


class Added(Node):
    """`added names`: those that this file gained after others came to extend it."""

    words: tuple[Name, ...]


Hook = Trigger | Modifier
# What a card, a kind or an ability can have under it that is declared as it is at the left margin.
Borne = Hook | Move | OwnVariable | Marked
Trait = Attribute | Field | Start | Borne | Broken
# The declarations that a house rule can replace or remove.
Named = (
    Seats | Start | Option | Enum | Kind | Card | Zone | Variable | Display | Definition | Rule | Check | Decision
    | Move | Win | Assume | Record | Hook | Teams | Ability
)  # fmt: skip
TopLevel = (
    Named | Title | Language | Extends | Scenario | Setting | Change | ExtendEnum | ExtendKind | ExtendDecision
    | ExtendGuard | ExtendWin | ExtendZone | NewRequire | Removal | Prefer | Order | Added | Look | CardFamily | Broken
)  # fmt: skip

_Node = TypeVar("_Node", bound=Node)


def name_of(node: Named) -> Name | None:
    """The word by which a declaration names itself, if it has one."""
    match node:
        case Seats() | Teams() | Start():
            return None
        case Trigger() | Modifier():
            return node.label
        case Zone() | Variable() | Display():
            return node.owned.name
    return node.name


@dataclass(slots=True, eq=False)
class Declaration:
    """What stands at the left margin, with the `marks` before it, such as `replace`, and the comment above it."""

    node: TopLevel
    marks: frozenset[str]
    doc: str


@dataclass(eq=False)
class File:
    """All of a file that could be parsed, and what was wrong with the rest."""

    source: Source
    declarations: list[Declaration] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    # Names in lines that did not parse. Their uses are not reported as unknown.
    lost_names: set[str] = field(default_factory=set)

    def each(self, form: type[_Node]) -> Iterator[_Node]:
        """The declarations of one form."""
        return (one.node for one in self.declarations if isinstance(one.node, form))

    def walk(self) -> Iterator[Node]:
        return (node for one in self.declarations for node in one.node.walk())
