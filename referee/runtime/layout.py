"""Everything about a game that is fixed once its rules are compiled."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Final

from referee.runtime.slots import Table
from referee.runtime.types import Type

# The engine's own zones: for cards that are out of the game, and for created ones that have not been put anywhere.
NOWHERE: Final = "(nowhere)"
NEW: Final = "(new)"


@dataclass(eq=False)
class Design:
    """A card as printed. Its copies are the cards `first` to `first + copies - 1`."""

    name: str
    title: str
    kind: str
    copies: int
    first: int
    attributes: dict[str, Any]
    start: str
    doc: str = ""

    @property
    def slots(self) -> int:
        """One without copies has a card all the same, which stays nowhere. Created cards take their print from it."""
        return max(self.copies, 1)


@dataclass(eq=False)
class Family:
    """A declared zone. `owner` is `table`, `seat` or `card`, and each owner's zone is `base` plus its number."""

    name: str
    owner: str
    visibility: str
    in_play: bool
    base: int
    size: int
    holds: Type
    hosts: frozenset[str]
    face_down: frozenset[str]
    # Whether its owner knows which cards it holds, though not their order.
    known: bool
    doc: str = ""
    # What sentences call it.
    title: str = ""

    @property
    def outside(self) -> bool:
        """Whether it is one of the engine's own, which no view shows."""
        return self.name in (NOWHERE, NEW)

    # With `seen by`: for each seat that may hold it, or once for the table, the seats that see what others do not.
    seen_by: tuple[tuple[int, ...], ...] = ()
    # The kinds that a statement may lay or turn face down here.
    laid_down: frozenset[str] = frozenset()

    @property
    def backs(self) -> frozenset[str]:
        """The kinds that a face-down card here may be of."""
        return self.face_down | self.laid_down


@dataclass(eq=False)
class Variable:
    """A declared variable. If it names a `zone`, a card's value is forgotten when the card leaves that zone."""

    name: str
    owner: str
    slot: int
    type: Type
    kinds: frozenset[str] = frozenset()
    zone: Family | None = None
    secret: bool = False
    private: bool = False
    # Whether it keeps its value from one game of a match to the next.
    kept: bool = False
    doc: str = ""
    # Whether a card's first value depends on the card.
    from_print: bool = False
    # If it is declared under a card or an ability: the designs that show it even while it has its first value.
    bearers: frozenset[Design] | None = None


@dataclass(frozen=True)
class Dropping:
    """The private variables of a game whose rules watch `drop_out`.

    `out` has the seats that have dropped out, and `leaving` those of them that the rules have yet to hear of. `causes`
    has the cause of each drop-out that the rules are dealing with, the latest last.
    """

    out: Variable
    leaving: Variable
    causes: Variable


@dataclass(eq=False)
class Display:
    """A derived value that views show. `function` names the generated code that works it out."""

    name: str
    owner: str
    type: Type
    kinds: frozenset[str]
    zone: Family | None
    function: str


@dataclass(frozen=True)
class Sentence:
    """A text with gaps. Each piece is plain text, or the type of the value that goes there."""

    pieces: tuple[str | Type, ...]

    @cached_property
    def types(self) -> tuple[Type, ...]:
        return tuple(piece for piece in self.pieces if isinstance(piece, Type))


@dataclass(eq=False)
class EffectInfo:
    """A line that makes an effect. `types` are those of the values that it keeps, and `until` says when it ends."""

    number: int
    types: tuple[Type, ...]
    text: Sentence
    lasts: bool
    until: str


# A move's number, then its arguments. Generated code makes so many that they are plain tuples.
RawMove = tuple[Any, ...]


@dataclass(eq=False)
class MoveInfo:
    """A declared move. `choice` is the index of the parameter that picks several things, if one does.

    `judge` names the generated code that finds the first reason to refuse the move. With `checks_picks`, a requirement
    depends on the choice, so some picks may lead nowhere.
    """

    number: int
    name: str
    params: list[tuple[str, Type]] = field(default_factory=list)
    requirements: list[tuple[str, Sentence]] = field(default_factory=list)
    choice: int | None = None
    checks_picks: bool = False
    secret: bool = False
    judge: str = ""
    doc: str = ""

    @cached_property
    def types(self) -> tuple[Type, ...]:
        """Those of the parameters. Ask only once the move is compiled."""
        return tuple(of for _, of in self.params)

    @property
    def picks_at(self) -> int:
        """Where the picks stand in a raw move. 0 if there are none."""
        return 0 if self.choice is None else self.choice + 1

    @property
    def picks(self) -> Type:
        """The type of the list of picks."""
        return self.params[self.picks_at - 1][1]


@dataclass(eq=False)
class DecisionInfo:
    """A declared decision. `lister` names the code that lists its moves, and `context` types the locals it needs."""

    number: int
    name: str
    prompt: str
    moves: list[MoveInfo] = field(default_factory=list)
    default: MoveInfo | None = None
    context: tuple[Type, ...] = ()
    lister: str = ""
    doc: str = ""


@dataclass(eq=False)
class Layout:
    """One game's cards, zones, variables, moves and decisions, each with its number."""

    seats: int = 0
    # In the order of their first seats. Unless the rules say otherwise, each seat is a team of its own.
    teams: tuple[tuple[int, ...], ...] = ()
    dropping: Dropping | None = None
    designs: list[Design] = field(default_factory=list)
    families: list[Family] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)
    displays: list[Display] = field(default_factory=list)
    # The attributes that the rules show on their own.
    hinted: dict[str, Type] = field(default_factory=dict)
    moves: list[MoveInfo] = field(default_factory=list)
    decisions: list[DecisionInfo] = field(default_factory=list)
    effects: list[EffectInfo] = field(default_factory=list)
    # The slots for created cards, which come after all others.
    spare: Design | None = None
    # What gives a card's abilities, if they can change. `printed_abilities` has each card's.
    abilities: Display | None = None
    printed_abilities: tuple[tuple[int, ...], ...] = ()

    # Private variables that only some games have. See changes.py for each card's print, the print that it goes back to
    # when it leaves play, its owner, and whether it lies face down.
    prints: Variable | None = None
    true_prints: Variable | None = None
    owners: Variable | None = None
    faces: Variable | None = None
    # See effects.py for the effects that last, those that wait, and the last serial number.
    lasting: Variable | None = None
    pending: Variable | None = None
    serial: Variable | None = None
    # The table at the start of an `at once`. It is none at every decision.
    earlier: Variable | None = None

    @cached_property
    def team_of(self) -> tuple[tuple[int, ...], ...]:
        """Each seat's team."""
        return tuple(next(team for team in self.teams if seat in team) for seat in range(self.seats))

    @cached_property
    def sides(self) -> tuple[int, ...]:
        """Each seat's team, by its number."""
        return tuple(map(self.teams.index, self.team_of))

    @cached_property
    def cards(self) -> tuple[Design, ...]:
        """The design of each card before play."""
        return tuple(design for design in filter(None, (*self.designs, self.spare)) for _ in range(design.slots))

    @property
    def changes_cards(self) -> bool:
        """Whether moving a card may do more than move it."""
        return bool(self.prints or self.owners or self.faces or self.lasting or self.pending)

    def print_of(self, table: Table, card: int) -> int:
        """The card whose name, kind and attributes this one bears now."""
        shown: int = card if self.prints is None else table[self.prints.slot][card]
        return shown

    def design(self, table: Table, card: int) -> Design:
        return self.cards[self.print_of(table, card)]

    @cached_property
    def card_ids(self) -> tuple[str, ...]:
        """The true id of each card, such as `ace#2`. No seat ever sees one."""
        return tuple(f"{design.name}#{card - design.first + 1}" for card, design in enumerate(self.cards))

    @cached_property
    def card_numbers(self) -> dict[str, int]:
        return {name: card for card, name in enumerate(self.card_ids)}

    @cached_property
    def design_named(self) -> dict[str, Design]:
        return {design.name: design for design in self.designs}

    @cached_property
    def move_named(self) -> dict[str, MoveInfo]:
        return {move.name: move for move in self.moves}

    @cached_property
    def zones(self) -> tuple[Family, ...]:
        """The family of each zone."""
        return tuple(family for family in self.families for _ in range(family.size))

    @cached_property
    def zone_seats(self) -> tuple[int | None, ...]:
        return tuple(self._owners("seat"))

    @cached_property
    def zone_hosts(self) -> tuple[int | None, ...]:
        return tuple(self._owners("card"))

    def _owners(self, owner: str) -> list[int | None]:
        return [index if family.owner == owner else None for family in self.families for index in range(family.size)]

    def printed_values(self, name: str) -> tuple[Any, ...]:
        """The values that an attribute has on any card."""
        return tuple(sorted({one.attributes[name] for one in self.designs if name in one.attributes}))

    def declared(self, move: RawMove) -> MoveInfo:
        info: MoveInfo = self.moves[move[0]]
        return info

    def of_kinds(self, kinds: frozenset[str]) -> tuple[bool, ...]:
        """For each card, whether it is of one of these kinds."""
        return tuple(design.kind in kinds for design in self.cards)
