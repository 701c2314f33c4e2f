"""The ways that cards may have taken while one seat could not name them, as a graph.

An *edge* is a stretch in which one card keeps apart from others. A *pool* is cards of one zone that the seat cannot
tell apart: edges enter it, edges leave it, and its `stay` edge carries the rest on to the zone's next pool. An edge
that leaves no pool is a *source*, a card that the seat knew. What the seat learns narrows the mask of an edge.

The graph only proposes. It allows more than the rules do, and the rules have the last word when a plan is played.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import count, groupby
from operator import or_
from typing import NamedTuple

from referee.game.core.sampling.observing import (
    ANY,
    Cleared,
    Experience,
    Fact,
    Found,
    Holds,
    Lost,
    Moved,
    Pile,
    Shown,
    Shuffled,
    Step,
    is_single,
    pile_of,
)
from referee.runtime.layout import Family
from referee.runtime.slots import KNOWN, PLACED, ZONES, Table
from referee.runtime.zones import AT_BOTTOM, DEEPER, FROM_TOP, ON_TOP

# Rules mostly create some certain card, so one that was created unseen is seldom taken for what another can be.
_SELDOM = 1e-3


@dataclass(eq=False, slots=True, repr=False)
class Edge:
    """`size` cards that fit `mask` go from the pool `leaves` to the pool `enters`. Either may be None."""

    leaves: "Pool | None"
    mask: int = ANY
    size: int = 1
    enters: "Pool | None" = None
    stays: bool = False
    # In a zone that keeps an order: where the card lay as it entered. None if it came out of that zone's own pool.
    rank: int | None = None
    # The clock at which it came to its zone.
    arrived: int | None = None
    # While the graph is built: whether the seat follows it.
    followed: bool = False
    # Whether it is still in the zone whose pool it left.
    inside: bool = False


@dataclass(eq=False, slots=True, repr=False)
class Pool:
    """All of a pool's cards enter before any leaves. `chain` is the zone's pools for as long as it is not empty."""

    number: int
    chain: list["Pool"]
    entries: list[Edge] = field(default_factory=list)
    exits: list[Edge] = field(default_factory=list)
    stay: Edge | None = None
    # The cards that have entered, and those of them that have not left.
    entered: int = 0
    size: int = 0
    # If it is the last of a zone that keeps an order: an exit for each card that never leaves.
    ends: list[Edge] = field(default_factory=list)


class Ordered(NamedTuple):
    """Cards that left a pool in the order in which they lay there, and if `first`, from before all that remained."""

    exits: list[Edge]
    first: bool


class Departure(NamedTuple):
    """A movement that the seat saw, and the edge of that card."""

    moved: Moved
    edge: Edge
    # Whether the edge left a pool of this very zone, and if not, the clock at which it came there.
    pooled: bool
    arrived: int | None
    by_choice: bool


@dataclass(eq=False)
class _Spread:
    """A zone while the graph is built: its cards from the top, with None for where those of its pool lie."""

    family: Family
    cards: list[Edge | None] = field(default_factory=list)
    pool: Pool | None = None
    # The lowest and the highest rank given.
    ranks: tuple[int, int] = (0, 0)


class Paths:
    """The graph of one seat's experience.

    Rules mostly take cards from a zone in order, though nobody sees that. With `in_order`, the graph counts on it.
    """

    def __init__(self, experience: Experience, in_order: bool, start: Table | None = None, first: int = 0) -> None:
        """With `start`, it covers only the steps from `first` on, and takes that for the table before them."""
        self.pools: list[Pool] = []
        self.ordered: list[Ordered] = []
        # By the clock.
        self.departures: dict[int, Departure] = {}
        # For each pile, the cards that chance may have drawn from it: their clocks, and their edges and handles.
        self._takings: dict[Pile, tuple[list[int], list[tuple[Edge, int]]]] = {}
        # Before each step, for each other seat's private zone: its unnamed cards, its pool, and how many had left that.
        self.held: dict[int, dict[Pile, tuple[list[Edge], Pool | None, int]]] = {}
        # Whether `in_order` has made any difference.
        self.guessed = False
        self._experience, self._in_order = experience, in_order
        self._layout = experience.engine.layout
        self._spreads: dict[Pile, _Spread] = {}
        self._followed: dict[int, tuple[Edge, _Spread]] = {}
        # By mask: the `ways` so far, and for each of their pools the share of its cards that fit.
        self._ways: dict[int, tuple[list[list[tuple[Edge, float]]], list[float]]] = {}
        self._lay_out(start or experience.engine.program.initial, 0)
        for number, step in enumerate(experience.steps[first:], first):
            self._note_held(number)
            self._step(step)
        self._note_held(len(experience.steps))
        for holds in experience.contents:
            self._holds(holds)
        self._close(experience.assumed)
        self._drop_idle_masks()
        self.narrowed = [edge for pool in self.pools for edge in _out_of(pool) if edge.mask != ANY]

    def release(self) -> None:
        """For after its last use. Pools and edges hold each other, and a bot makes too many to leave for `gc`."""
        for pool in self.pools:
            pool.chain, pool.entries, pool.exits, pool.ends, pool.stay = [], [], [], [], None

    def takings(self, pile: Pile, clock: int, most: int) -> list[tuple[Edge, int]]:
        """The next cards to come out of a pile from places that the seat does not know, with their handles or 0."""
        clocks, edges = self._takings.get(pile, ((), []))
        start = bisect_left(clocks, clock)
        return edges[start : start + most]

    def holding(self, step: int, pile: Pile) -> list[Edge]:
        """Edges that between them carry the unnamed cards which lay in a private zone before a step."""
        edges, pool, gone = self.held[step].get(pile, ([], None, 0))
        return [*edges, *(filter(None, (*pool.exits[gone:], pool.stay)) if pool else ())]

    def ways(self, mask: int, last: Pool) -> list[list[tuple[Edge, float]]]:
        """For each pool, the entries that can bring a card that fits, each with the rough share of its cards that do.

        The pools after the `last` may be missing.
        """
        ways, shares = self._ways.setdefault(mask, ([], []))
        for pool in self.pools[len(ways) : last.number + 1]:
            fitting, total = [], 0.0
            for edge in pool.entries:
                if edge.mask & mask and (share := shares[edge.leaves.number] if edge.leaves else _SELDOM):
                    share = share if edge.mask & ~mask else 1.0
                    fitting.append((edge, share))
                    total += edge.size * share
            ways.append(fitting)
            shares.append(total and max(total / pool.entered, 1e-9))
        return ways

    # Building

    def _lay_out(self, table: Table, issued: int) -> None:
        """Begin with the cards where they lie on this table. Its handles come after `issued` others."""
        masks, column = self._experience.masks, table[KNOWN][self._experience.seat]
        self._close({})
        self._spreads, self._followed = {}, {}
        layout, seat = self._layout, self._experience.seat
        hands = (one for one in layout.families if one.owner == "seat" and one.visibility == "private")
        zones = (one.base + other for one in hands for other in range(layout.seats) if other != seat)
        self._hands: dict[Pile, _Spread] = {zone: self._spread(zone) for zone in zones}
        for zone, cards in enumerate(table[ZONES]):
            if not cards or self._layout.zones[zone].outside:
                continue
            spread = self._spread(pile_of(self._layout, column, zone))
            shuffled = spread.family.visibility == "shuffled"
            top, bottom = table[PLACED].get(zone, (0, 0)) if shuffled else (len(cards), 0)
            copies: Counter[int] = Counter()
            for place, card in enumerate(cards):
                placed = place < top or place >= len(cards) - bottom
                if placed or column[card]:
                    spread.cards.append(edge := Edge(None, masks.of_card(table, card), inside=not placed))
                    if column[card]:
                        self._follow(abs(column[card]) + issued, edge, spread)
                else:
                    copies[masks.of_card(table, card)] += 1
            self._join(spread, [Edge(None, mask, size) for mask, size in copies.items()], top)

    def _note_held(self, number: int) -> None:
        self.held[number] = {
            pile: (
                [edge for edge in one.cards if edge and edge.leaves],
                one.pool,
                len(one.pool.exits) if one.pool else 0,
            )
            for pile, one in self._hands.items()
        }

    def _step(self, step: Step) -> None:
        runs, self._clock = _runs(step), step.clock
        # A move that names a card or a name may take it from anywhere, and so may a secret one.
        info = step.own_info or (step.move and step.move.info)
        chosen = any(of.forms & {"card", "name"} for of in info.types) if info else step.seat is not None
        for fact in self._with_named_cards_followed(step) if self._in_order and step.move else step.facts:
            match fact:
                case Moved():
                    self._moved(fact, runs[fact.clock], chosen)
                case Shown():
                    self._shown(fact)
                case Lost():
                    self._lose(fact.handle)
                case Found():
                    self._found(fact)
                case Holds():
                    self._holds(fact)
                case Shuffled():
                    self._mix(self._spread(fact.pile))
                case Cleared():
                    self._lay_out(self._experience.engine.program.initial, fact.issued)

    def _with_named_cards_followed(self, step: Step) -> Iterator[Fact]:
        """The step's facts. A card that the move names is taken to be the one that then leaves its zone unseen."""
        assert step.move is not None
        params = zip(step.move.args, step.move.info.types, strict=True)
        named = {marks[0][0] for marks, of in params if of.form == "card"}
        lost: list[Lost] = []
        for fact in step.facts:
            if isinstance(fact, Lost):
                lost.append(fact)
                continue
            handles = [one.handle for one in lost if one.handle in named and one.handle in self._followed]
            unseen = isinstance(fact, Moved) and not (fact.before or fact.how & FROM_TOP) and fact
            if handles and unseen and self._followed[handles[0]][1] is self._spread(unseen.source):
                self.guessed = True
                yield from (one for one in lost if one.handle != handles[0])
                yield unseen._replace(before=handles[0])
            else:
                yield from lost
                yield fact
            lost = []
        yield from lost

    def _spread(self, pile: Pile) -> _Spread:
        if pile not in self._spreads:
            self._spreads[pile] = _Spread(self._layout.zones[pile if isinstance(pile, int) else pile[0]])
        return self._spreads[pile]

    def _follow(self, handle: int, edge: Edge, spread: _Spread) -> None:
        edge.followed, self._followed[handle] = True, (edge, spread)

    def _lose(self, handle: int) -> None:
        if handle in self._followed:
            edge, spread = self._followed.pop(handle)
            edge.followed = False
            if edge.inside and edge in spread.cards:
                spread.cards.remove(edge)
                self._join(spread, [edge], 0)

    def _shown(self, fact: Shown) -> None:
        if fact.handle not in self._followed:
            return
        edge, spread = self._followed[fact.handle]
        if edge.mask & fact.mask:
            edge.mask &= fact.mask
        elif fact.named and edge in spread.cards:
            changed = Edge(None, fact.mask, rank=edge.rank, arrived=edge.arrived)
            spread.cards[spread.cards.index(edge)] = changed
            self._follow(fact.handle, changed, spread)

    def _found(self, fact: Found) -> None:
        spread = self._spread(fact.pile)
        from_top = fact.placed or (spread.family.visibility == "hidden" and self._in_order)
        self.guessed |= from_top and not fact.placed
        edge, place = self._take_top(spread) if from_top else (self._take(spread), 0)
        edge.inside = edge.inside and not fact.placed
        spread.cards.insert(place, edge)
        self._follow(fact.handle, edge, spread)
        if fact.placed:
            self._note_taking(fact.pile, fact.clock, edge, 0)

    def _holds(self, fact: Holds) -> None:
        spread = self._spread(fact.pile)
        if spread.family.visibility != "shuffled" or spread.cards == [None]:
            edges = [self._take(spread) for _ in fact.masks]
            for edge, mask in zip(edges, fact.masks, strict=True):
                edge.mask &= mask
            self._join(spread, edges, 0)

    def _moved(self, fact: Moved, run: list[Moved], chosen: bool) -> None:
        source, goal = self._spread(fact.source), self._spread(fact.goal)
        if source is goal and source.family.visibility == "shuffled" and not fact.before:
            # The same cards lie there in another order.
            self._mix(source)
            return
        edge, by_choice = self._depart(source, fact, run, chosen)
        edge.mask &= fact.mask if edge.mask & fact.mask else ANY
        self.departures[fact.clock] = Departure(fact, edge, edge.inside, edge.arrived, by_choice)
        if edge.inside or not fact.before:
            self._note_taking(fact.source, fact.clock, edge, fact.before)
        if fact.before and edge.leaves and is_single(edge.mask):
            # Where a card came from no longer matters once it has been named.
            edge = Edge(None, edge.mask)
        edge.followed, edge.inside, edge.rank, edge.arrived = False, False, None, fact.clock
        self._lay(goal, edge, fact.how)
        if fact.after:
            self._follow(fact.after, edge, goal)

    def _depart(self, spread: _Spread, fact: Moved, run: list[Moved], chosen: bool) -> tuple[Edge, bool]:
        """The edge of the card that leaves, and whether a move may have picked it."""
        visibility, dealt = spread.family.visibility, bool(fact.how & FROM_TOP)
        in_order = dealt or (self._in_order and len(run) > 1 and visibility != "shuffled")
        backwards = bool(fact.how & ON_TOP) and not dealt
        # A zone is passed on whole, or whole but for what has come to it in this step, as packs are in a draft.
        new = (
            [edge for edge in spread.cards if edge and (edge.arrived or -1) >= self._clock]
            if visibility == "private" and self._spread(fact.goal).family is spread.family
            else []
        )
        new = new if self._in_order and len(new) == run[-1].left == len(run) else []
        whole = (len(run) > 1 or bool(new)) and run[-1].left == len(new)
        if fact.before in self._followed:
            edge, lying = self._followed.pop(fact.before)
            # In a hand, a copy that the seat could not follow may leave in the name of one that it could.
            if not (in_order and lying is spread and visibility == "private" and _is_unsure(spread)):
                lying.cards.remove(edge)
                return edge, not dealt
            # So may another that it follows, if both leave in this run.
            later = (one.before for one in run if one.clock > fact.clock)
            for one in (edge, *(self._followed[handle][0] for handle in later if handle in self._followed)):
                one.followed = one.followed and one not in spread.cards
            taken = self._take(spread, new)
            taken.mask &= edge.mask
        elif dealt or (self._in_order and (whole or not (chosen or visibility == "private"))):
            self.guessed |= not dealt and (visibility != "shuffled" or spread.cards != [None])
            if dealt or spread.pool is None or visibility == "shuffled" or len(run) == 1:
                edge, _ = self._take_top(spread, backwards and whole)
                return edge, not (dealt or whole)
            taken = self._take(spread, new)
        else:
            taken = self._take(spread)
        mixed = self._spread(fact.goal).family.visibility == "shuffled" and not fact.how & (ON_TOP | AT_BOTTOM)
        if in_order and taken.leaves and (dealt or not mixed):
            self.guessed |= not dealt
            last = self.ordered[-1].exits if self.ordered else []
            if fact is run[0] or not last or last[0].leaves.chain is not taken.leaves.chain:  # type: ignore[union-attr]
                self.ordered.append(Ordered(last := [], dealt))
            last.insert(0 if backwards else len(last), taken)
        return taken, not (dealt or whole)

    def _note_taking(self, pile: Pile, clock: int, edge: Edge, handle: int) -> None:
        clocks, edges = self._takings.setdefault(pile, ([], []))
        clocks.append(clock)
        edges.append((edge, handle))

    def _lay(self, spread: _Spread, edge: Edge, how: int) -> None:
        shuffled, cards = spread.family.visibility == "shuffled", spread.cards
        if spread.family.outside:
            return
        if how & ON_TOP:
            place = how // DEEPER
            while shuffled and spread.pool and cards.index(None) < place:
                index = cards.index(None)
                cards.insert(index, self._draw(spread))
            cards.insert(place, edge)
        else:
            cards.append(edge)
        if shuffled and not how & (ON_TOP | AT_BOTTOM):
            self._mix(spread)

    def _take_top(self, spread: _Spread, backwards: bool = False) -> tuple[Edge, int]:
        """The first card that the seat does not follow, and where it lay."""
        places = range(len(spread.cards))
        for place in reversed(places) if backwards else places:
            edge = spread.cards[place]
            if edge is None:
                edge = self._draw(spread)
                if spread.family.visibility != "shuffled":
                    self.ordered.append(Ordered([edge], first=True))
                return edge, place
            if not edge.followed:
                del spread.cards[place]
                return edge, place
        return Edge(None), 0

    def _take(self, spread: _Spread, apart: Sequence[Edge] = ()) -> Edge:
        """Any card that the seat does not follow. If there is none, it was created, and may be anything."""
        self._mix(spread, apart)
        return self._draw(spread) if spread.pool else Edge(None)

    def _draw(self, spread: _Spread) -> Edge:
        pool = spread.pool
        assert pool is not None
        pool.exits.append(edge := Edge(pool, inside=True))
        pool.size -= 1
        if not pool.size:
            spread.pool = None
            spread.cards.remove(None)
        return edge

    def _mix(self, spread: _Spread, apart: Sequence[Edge] = ()) -> None:
        """Let all the cards that the seat does not follow join the pool, but for those that lie `apart`."""
        cards = spread.cards
        loose = [edge for edge in cards if edge and not edge.followed and edge not in apart]
        if not loose:
            return
        if spread.family.visibility != "shuffled":
            middle, (low, high) = cards.index(None) if spread.pool else 0, spread.ranks
            for side, ranks in ((cards[:middle][::-1], count(low - 1, -1)), (cards[middle:], count(high + 1))):
                for edge in side:
                    if edge and edge.rank is None and not edge.inside:
                        edge.rank = next(ranks)
            spread.ranks = low - len(cards), high + len(cards)
        place = next(place for place, edge in enumerate(cards) if edge is None or not edge.followed)
        spread.cards = [edge for edge in cards if edge and (edge.followed or edge in apart)]
        if spread.pool:
            spread.cards.insert(place, None)
        self._join(spread, loose, place)

    def _join(self, spread: _Spread, edges: list[Edge], place: int) -> None:
        if not edges:
            return
        pool = old = spread.pool
        if pool is None or pool.exits or any(edge.leaves and edge.leaves.number >= pool.number for edge in edges):
            # Cards that come back to the zone's own pool are part of its story, even if it has run empty.
            own = next((edge.leaves for edge in edges if edge.inside), None) or old
            pool = spread.pool = Pool(len(self.pools), own.chain if own else [])
            self.pools.append(pool)
            pool.chain.append(pool)
            if old is None:
                spread.cards.insert(place, None)
            else:
                old.stay = Edge(old, size=old.size, stays=True)
                edges = [old.stay, *edges]
        for edge in edges:
            edge.enters = pool
            pool.entries.append(edge)
            pool.entered += edge.size
            pool.size += edge.size

    def _close(self, assumed: dict[Pile, int]) -> None:
        """The cards stay where they lie."""
        for pile, spread in self._spreads.items():
            mask = assumed.get(pile, ANY)
            if spread.pool:
                spread.pool.stay = Edge(spread.pool, mask, spread.pool.size, stays=True)
                if spread.family.visibility != "shuffled":
                    spread.pool.ends = [Edge(spread.pool) for _ in range(spread.pool.size)]
            for edge in spread.cards:
                if edge and edge.mask & mask:
                    edge.mask &= mask

    def _drop_idle_masks(self) -> None:
        """An edge that every card which can reach it fits needs no route. Such routes would be in the way of others."""
        possible: dict[Edge, int] = {}
        for pool in self.pools:
            mask = reduce(or_, (possible.get(edge, edge.mask) for edge in pool.entries))
            for edge in _out_of(pool):
                possible[edge] = mask & edge.mask or edge.mask
                if not (mask & ~edge.mask or is_single(edge.mask)):
                    edge.mask = ANY


def _out_of(pool: Pool) -> list[Edge]:
    return [*pool.exits, pool.stay] if pool.stay else pool.exits


def _is_unsure(spread: _Spread) -> bool:
    """Whether the seat does not know the order of the zone's cards."""
    return any(edge is None or edge.inside or not edge.followed for edge in spread.cards)


def _runs(step: Step) -> dict[int, list[Moved]]:
    """By the clock: the movements in a row that go the same way as that one."""
    moves = (fact for fact in step.facts if type(fact) is Moved)
    runs = [[*run] for _, run in groupby(moves, lambda fact: fact[1:4])]
    return {fact.clock: run for run in runs for fact in run}
