"""Gives every card a way through the graph, at random.

Each edge that is narrowed gets a *route* back to a source that fits it. A route that finds no room takes another's,
which then looks anew. The cards that are left over take the edges that are left over.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from random import Random

from referee.game.core.sampling.observing import ANY, is_single
from referee.game.core.sampling.paths import Edge, Ordered, Paths, Pool

# A route is its edges, the latest first.
Route = list[Edge]

# A route looks this often for a way that is free, before it pushes another aside.
_POLITE_TRIES = 3
_TRIES_A_ROUTE = 30
_ROUNDS = 40


class Plan:
    """`links` has the edge by which each card entered the pool that it leaves. Call `complete` after any change."""

    def __init__(self, paths: Paths, rng: Random) -> None:
        self.paths = paths
        self.links: dict[Edge, Edge] = {}
        self._rng = rng
        self._wanted: dict[Edge, int] = {}
        self._masks: dict[Edge, int] = {}
        self._routes: defaultdict[Edge, list[Route]] = defaultdict(list)
        self._unrouted: list[Edge] = []
        # The entries that the next routes of some exits should take, so as to leave in order.
        self._leads: dict[Edge, Edge] = {}
        # How much was done, in about the time that a step of a route takes.
        self.work = 0

    def copy(self) -> "Plan":
        copy = Plan(self.paths, self._rng)
        copy.links, copy._masks = self.links.copy(), self._masks.copy()
        copy._routes.update((edge, routes.copy()) for edge, routes in self._routes.items())
        return copy

    def wanted(self, edge: Edge) -> int:
        return self._wanted.get(edge, edge.mask)

    def entry(self, edge: Edge) -> Edge:
        """The edge by which the card came to the zone that it leaves by this one."""
        return self.links[self._first_exit(edge)] if edge.leaves else edge

    def singly(self, edges: Iterable[Edge]) -> list[Edge]:
        """One edge for each card on these."""
        found = []
        for edge in edges:
            if not edge.stays:
                found.append(edge)
            elif pool := edge.leaves:
                later = [one for other in pool.chain[pool.chain.index(pool) + 1 :] for one in other.exits]
                found += [
                    one for one in map(self.entry, [*later, *pool.chain[-1].ends]) if _entered(one) <= pool.number
                ]
        return found

    def narrow(self, edges: Iterable[Edge], mask: int, any_one: bool) -> bool:
        """Let the cards on these edges fit a mask, or `any_one` of them. Returns whether that changes anything."""
        edges = [edge for edge in edges if edge.leaves and self._mask(edge) & mask not in (0, self._mask(edge))]
        if any_one:
            edges = self._rng.sample(edges, min(len(edges), 1))
        for edge in edges:
            self._masks[edge] = self._mask(edge) & mask
            for route in [route for route in self._routes[edge] if not route[-1].mask & mask]:
                self._remove(route)
        return bool(edges)

    def unlearn(self) -> None:
        """Undo about half of the narrowing, since some of it is mistaken."""
        self._masks = {edge: mask for edge, mask in self._masks.items() if self._rng.randrange(2)}

    def loosen(self, share: float) -> None:
        """Let about this share of the cards find other ways."""
        random = self._rng.random
        self.links = {edge: entry for edge, entry in self.links.items() if random() > share}
        for route in [route for edge, routes in self._routes.items() for route in routes if route[0] is edge]:
            if random() < share:
                self._remove(route)

    def complete(self) -> bool:
        """Give a way to each card that has none. Returns whether all that the seat knows could be met."""
        narrowed = dict.fromkeys([*self.paths.narrowed, *self._masks])
        self._unrouted = sorted(narrowed, key=self._urgency)
        for _ in range(_ROUNDS):
            routed = self._route_all()
            self._fill()
            if not routed or self._put_in_order():
                break
        else:
            routed = False
            self._fill()
        self._name_cards()
        return routed

    def _mask(self, edge: Edge) -> int:
        return self._masks.get(edge, edge.mask)

    def _urgency(self, edge: Edge) -> tuple[int, int, float]:
        """Named cards come first. Of the others the latest do, since their routes may serve earlier edges too."""
        assert edge.leaves is not None
        mask, number = self._mask(edge), edge.leaves.number
        return (1, -number, 0) if is_single(mask) else (0, number, self._rng.random() - max(mask, 0).bit_count())

    # Routes

    def _route_all(self) -> bool:
        unrouted, routes = self._unrouted, self._routes
        tries = _TRIES_A_ROUTE * (10 + sum(edge.size for edge in unrouted))
        while unrouted and tries > 0:
            edge = unrouted[-1]
            assert edge.leaves is not None
            ways = self.paths.ways(edge.mask, edge.leaves)
            # With no way at all, the card has changed unseen, and only playing can tell how.
            if len(routes[edge]) >= edge.size or not ways[edge.leaves.number]:
                unrouted.pop()
                continue
            for attempt in range(_POLITE_TRIES + 1):
                if route := self._walk(edge, ways, polite=attempt < _POLITE_TRIES):
                    self._leads.pop(edge, None)
                    self._add(route)
                    break
            tries -= 1
        return not unrouted

    def _walk(self, edge: Edge, ways: list[list[tuple[Edge, float]]], polite: bool) -> Route | None:
        route, mask, routes, masks, random = [edge], self._mask(edge), self._routes, self._masks, self._rng.random
        lead = self._leads.get(edge) if polite else self._leads.pop(edge, None)
        while (pool := edge.leaves) is not None:
            chosen, total, options = None, 0.0, ways[pool.number]
            if lead:
                nearer = lead if lead.enters is pool else pool.entries[0]
                options = [option for option in options if option[0] is nearer] or options
                lead = None if nearer is lead else lead
            for way, share in options:
                room = way.size - len(routes[way]) if polite else way.size
                if room > 0 and masks.get(way, way.mask) & mask:
                    total += (weight := room * share)
                    if chosen is None or random() * total < weight:
                        chosen = way
            self.work += 1
            if chosen is None:
                return None
            route.append(edge := chosen)
            mask &= masks.get(edge, edge.mask)
        return route

    def _add(self, route: Route) -> None:
        for edge in route:
            if len(routes := self._routes[edge]) >= edge.size:
                self._remove(self._rng.choice(routes))
            routes.append(route)

    def _remove(self, route: Route) -> None:
        for edge in route:
            self._routes[edge].remove(route)
            if edge.leaves and self._mask(edge) != ANY:
                self._unrouted.append(edge)

    # The cards that are left over

    def _fill(self) -> None:
        """Link every exit to an entry."""
        before, links = self.links, {}
        # The entries of the cards whose routes begin with staying. They are free from the next pool on.
        released: defaultdict[Edge, list[Edge]] = defaultdict(list)
        onward: defaultdict[Edge, int] = defaultdict(int)
        for edge, routes in self._routes.items():
            for route in routes:
                if route[0] is edge:
                    moving = [one for one in route[1:] if not one.stays]
                    for one in moving:
                        onward[one] += 1
                    if edge.stays:
                        released[edge].append(moving[0])
                    else:
                        links[edge] = moving[0]
                    links.update(pairwise(moving))
        left: dict[Pool, list[Edge]] = {}
        random = self._rng.random
        for pool in self.paths.pools:
            loose: list[Edge] = []
            for edge in pool.entries:
                if edge.stays and edge.leaves:
                    loose += left.pop(edge.leaves)
                else:
                    loose += [edge] * (edge.size - onward[edge])
            for edge in pool.exits if before else ():
                if edge not in links and before.get(edge) in loose:
                    loose.remove(links.setdefault(edge, before[edge]))
            for edge in pool.exits:
                if edge not in links:
                    links[edge] = loose.pop(int(random() * len(loose)))
            left[pool] = loose + released[pool.stay] if pool.stay and pool.stay in released else loose
            links.update(zip(pool.ends, left[pool], strict=False))
        self.links = links
        self.work += len(links)

    def _name_cards(self) -> None:
        wanted = self._wanted = {}
        exits = [edge for pool in self.paths.pools for edge in pool.exits]
        for edge in exits:
            wanted[edge] = self.wanted(self.links[edge])
        # A card that was created unseen is whatever it turns out to be.
        for edge in reversed(exits):
            if not is_single(wanted[edge]):
                wanted[edge] = wanted[self.links[edge]] = wanted[edge] & self._mask(edge) or wanted[edge]

    # The order of cards in a zone

    def _put_in_order(self) -> bool:
        """Let cards change places, so that they leave zones in order. Those that cannot lose their ways."""
        stuck: list[Edge] = []
        for ordered in sorted(self.paths.ordered, key=_latest_first):
            exits = [self._first_exit(edge) for edge in ordered.exits]
            for index, edge in enumerate(exits):
                rivals = self._remaining(ordered.exits[index]) if ordered.first else exits[index + 1 :]
                lowest = min(rivals, key=self._rank, default=edge)
                if self._rank(lowest) < self._rank(edge) and not self._exchange(edge, lowest):
                    exits = [edge, lowest] if ordered.first else exits
                    entries = [self.links[one] for one in sorted(exits, key=self._rank)]
                    self._leads.update(zip(exits, entries, strict=True))
                    stuck += (*exits, *entries)
                    break
        for edge in stuck:
            self.links.pop(edge, None)
            for route in self._routes[edge].copy():
                self._remove(route)
        return not stuck

    def _first_exit(self, edge: Edge) -> Edge:
        """A card that is shown comes out of its zone's pool, and may go back in. This is where it first came out."""
        while self.links[edge].inside:
            edge = self.links[edge]
        return edge

    def _rank(self, edge: Edge) -> int:
        return self.links[edge].rank or 0

    def _remaining(self, edge: Edge) -> list[Edge]:
        """The exits of the cards that were still in the pool when this one left."""
        pool = edge.leaves
        assert pool is not None
        later = pool.exits[pool.exits.index(edge) + 1 :]
        later += [one for other in pool.chain[pool.chain.index(pool) + 1 :] for one in other.exits]
        exits = map(self._first_exit, [*later, *pool.chain[-1].ends])
        return [one for one in exits if _entered(self.links[one]) <= pool.number]

    def _exchange(self, one: Edge, other: Edge) -> bool:
        """Let the cards that leave by these exits each have come by the other's entry."""
        links = self.links
        a, b = links[one], links[other]
        assert one.leaves is not None and other.leaves is not None
        if _entered(a) > other.leaves.number or _entered(b) > one.leaves.number:
            return False
        first, second = self._source(a), self._source(b)
        if first.mask != second.mask:
            if not (a.leaves and b.leaves and a.leaves.chain is b.leaves.chain):
                return False
            if _entered(links[a]) > b.leaves.number or _entered(links[b]) > a.leaves.number:
                return False
            if not (first.mask & self._mask(b) and second.mask & self._mask(a)):
                return False
            links[a], links[b] = links[b], links[a]
        links[one], links[other] = b, a
        return True

    def _source(self, edge: Edge) -> Edge:
        while edge.leaves:
            edge = self.links[edge]
        return edge


def _entered(edge: Edge) -> int:
    assert edge.enters is not None
    return edge.enters.number


def _latest_first(ordered: Ordered) -> int:
    """Putting a zone in order changes the order in the zone that its cards came from."""
    pool = ordered.exits[0].leaves
    assert pool is not None
    return -pool.chain[0].number
