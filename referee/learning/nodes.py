"""A game as a tree, with a node for each action and each chance event."""

import secrets
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from referee.errors import IllegalMove, UsageError
from referee.game import Fault, Game, Move, Result, State, Viewer
from referee.game.core import Decision, Fork, Position, RawMove, advanced, begun, linked, seed_key, without_generator
from referee.game.state import require_seat, state_of
from referee.learning.numbering import NumberedView, Numbering
from referee.learning.observation import LIST_ITEMS, Encoder, Vector
from referee.learning.spelling import Speller, speller_for
from referee.learning.vocabulary import Spelling, Vocabulary, action_number
from referee.runtime.choices import with_picks

# A chance event with more outcomes is narrowed down over several nodes.
MOST_OUTCOMES = 1_000


class GameTree:
    """One game's nodes. `actions` names each action of a seat, and `features` each number of an observation."""

    def __init__(self, game: Game, list_items: int = LIST_ITEMS) -> None:
        self.game, self._list_items = game, list_items
        self.numbering = Numbering(game)
        self.vocabulary = Vocabulary(self.numbering)
        self.actions = self.vocabulary.words

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.numbering, self.actions, self._list_items)

    @cached_property
    def features(self) -> tuple[str, ...]:
        return tuple(self.encoder.features)

    @cached_property
    def root(self) -> "Node":
        """The node before anything is dealt."""
        return Node(self, begun(self.game.engine), {})

    def node(self, state: State, seat: int | None = None) -> "Node":
        """The node at which a state stands. In a simultaneous decision, `seat` may be any that is to act."""
        if not isinstance(state, State) or state.game is not self.game:
            raise UsageError("A node is made from a State of the tree's own `game`.")
        position = state.position.clone()
        if seat is None and position.result:
            return Node(self, position, {})
        seat = Decision.due(position, position.to_act[0] if seat is None else seat).seat
        picking, position.picking = (position.picking or {}).get(seat), None
        node = Node(self, position, {}, _Turn(seat))
        if picking:
            move = with_picks(picking.head, position.engine.layout.declared(picking.head).picks_at, picking.picks)
            while node.result is None and (node.position.picking or {}).get(seat) != picking:
                node = node.child(node.toward(move))
        return node

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.game, self._list_items)


@lru_cache(maxsize=4)
def _unpickled(game: Game, list_items: int) -> GameTree:
    """Each pickled node brings its tree along."""
    return GameTree(game, list_items)


class _Turn(NamedTuple):
    """The seat that is making a move, and its words so far."""

    seat: int
    said: Spelling = ()


class Node:
    """One point of a game. It never changes, so it needs no cloning: `child` gives the next.

    `seat` is the seat to act. It is None at a chance node and at the end, where there is a `result`.

    `position`, the `toward` methods and `children`, which has those that are worth keeping, are not public.
    """

    def __init__(
        self,
        tree: GameTree,
        at: Position | Fork,
        orders: dict[int, bytes],
        turn: _Turn | None = None,
        left: Speller | range | None = None,
    ) -> None:
        """`left` is the ways or the outcomes that are still open, if not all are.

        A state forgets the order of picks where the rules ignore it, so `orders` has a hash of each seat's.
        """
        self._tree, self._at, self._orders, self._turn, self._left = tree, at, orders, turn, left
        # Nobody is told what a move did until it is over, so a chance node looks like the decision before it.
        self.position = position = at.before if isinstance(at, Fork) else at
        self.children: dict[int, Node] = {}
        self._views: dict[int, NumberedView] = {}
        if isinstance(at, Fork):
            self._left = left or range(len(at.outcomes))
        elif left is None and position.to_act:
            self._begin(turn or _Turn(position.to_act[0]))
        self.result: Result | None = position.result
        self.is_chance = isinstance(at, Fork)
        self.seat = self._turn.seat if self._turn and not self.is_chance else None

    def _begin(self, turn: _Turn) -> None:
        position, decision = self.position, Decision(self.position, turn.seat)
        try:
            self._left = speller_for(self._tree.vocabulary, decision, turn.said, lambda: self._view(turn.seat))
            self._turn = turn
        except UsageError as error:
            # The picks cannot be listed, so play cannot go on in actions.
            fault = Fault(*position.engine.program.line_of(position.frame), str(error), guard=True)
            state_of(position).end("aborted", fault=fault)
            self._turn, self._views = None, {}

    # Stepping

    def legal_actions(self) -> list[int]:
        """In rising order. At a chance node they are its outcomes, counted from 0."""
        if isinstance(self._left, range):
            return [*range(len(_starts(self._left)))]
        return self._left.allowed() if self._left else []

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Each action of a chance node with its probability. Other nodes have none."""
        if not isinstance(left := self._left, range):
            return []
        starts = _starts(left)
        return [(action, min(starts.step, left.stop - first) / len(left)) for action, first in enumerate(starts)]

    def label(self, action: int) -> str:
        """What an action is called here, such as `move bet` or `draw king#1`."""
        if not (isinstance(self._left, range) and isinstance(fork := self._at, Fork)):
            return self._tree.actions[action_number(action, len(self._tree.actions))]
        part = _part(self._left, action)
        ends = (fork.outcomes[index] for index in sorted({part[0], part[-1]}))
        return f"{fork.kind} {' to '.join(map(str, ends))}"

    def moves(self) -> dict[Spelling, Move]:
        """The seat's legal moves, by the actions that are left to make each. Any state at this node takes them."""
        if not (isinstance(self._left, Speller) and self._turn):
            return {}
        listed = {move.raw: move for move in state_of(self.position).legal_moves(self._turn.seat)}
        return {spelling: listed[raw] for spelling, raw in self._left.ways}

    def child(self, action: int) -> "Node":
        """The node after an action. One that is not legal raises IllegalMove."""
        at, turn, left = self._at, self._turn, self._left
        if type(action) is int and action in self.children:
            return self.children[action]
        if isinstance(at, Fork) and isinstance(left, range):
            if len(part := _part(left, action)) > 1:
                return Node(self._tree, at, self._orders, turn, part)
            return self._reached(at.taken(part[0]), turn)
        if not (isinstance(left, Speller) and turn):
            raise IllegalMove("game_over", "The game is over.")
        left = left.after(action)
        turn = _Turn(turn.seat, left.said)
        if left.move is None:
            return Node(self._tree, at, self._orders, turn, left)
        return self._reached(advanced(self._undetermined, (turn.seat, left.move)), turn)

    @cached_property
    def _undetermined(self) -> Position:
        return without_generator(self.position)

    def _reached(self, at: Position | Fork, turn: _Turn | None) -> "Node":
        before, orders = self.position, self._orders
        if isinstance(at, Fork) or at.decisions == before.decisions:
            return Node(self._tree, at, orders, turn)
        if turn and before.picking and at.last_move:
            head, picks = before.picking[turn.seat]
            if at.last_move[1][before.engine.layout.declared(head).picks_at][: len(picks)] != picks:
                orders = orders | {turn.seat: linked(orders.get(turn.seat, b""), (at.decisions, turn.said))}
        return Node(self._tree, at, orders)

    def toward(self, move: RawMove) -> int:
        """The next action of a whole move."""
        assert isinstance(self._left, Speller) and self._turn
        at = self.position.engine.layout.declared(move).picks_at
        if picking := Decision(self.position, self._turn.seat).picking():
            pick = move[at][len(picking.picks) :][:1]
            return next(spelling[0] for spelling, way in self._left.ways if way[1:] == pick)
        alike = (
            spelling[0] for spelling, way in self._left.ways if (with_picks(way, at, move[at]) if at else way) == move
        )
        return next(alike)

    def toward_outcome(self, answers: Sequence[int]) -> int:
        """The next action at a chance node, given the index of every outcome in the game."""
        assert isinstance(self._at, Fork) and isinstance(self._left, range)
        starts = _starts(self._left)
        return (answers[self._at.number] - starts.start) // starts.step

    # What a seat knows

    def information_key(self, seat: int) -> bytes:
        """Equal for two nodes exactly if the seat cannot tell them apart. It recalls all its own actions."""
        state = state_of(self.position)
        require_seat(self.position, seat)
        key = state.information_key(seat) if state.to_act or state.result else linked(b"", seat)
        said, order = self._said_by(seat), self._orders.get(seat, b"")
        return linked(key + order, said) if said or order else key

    def observation(self, seat: int) -> Vector:
        """The seat's view and the words of its move so far, as the numbers that `features` names."""
        require_seat(self.position, seat)
        return self._tree.encoder.encode(self._view(seat), self._said_by(seat))

    def observation_text(self, viewer: Viewer) -> str:
        """The same as a line of JSON, and a line for each word."""
        said = (self._tree.actions[word] for word in self._said_by(viewer))
        return "\n".join([state_of(self.position).view(viewer).to_json(), *said])

    def state(self, seed: int | None = None) -> State:
        """A State of the caller's own at this node. `seed` fixes its dice to come."""
        self._refuse_chance()
        position = self._undetermined.clone()
        position.leave_script(secrets.token_bytes(32) if seed is None else seed_key(seed))
        return state_of(position)

    def resample(self, seat: int, seed: int | None = None) -> "Node":
        """A node with the same information key for this seat, as `State.resample` finds it."""
        self._refuse_chance()
        sample = state_of(self.position).resample(seat, seed).position
        sample.picking = None
        orders = {seat: self._orders[seat]} if seat in self._orders else {}
        node = Node(self._tree, sample, orders, self._turn and _Turn(self._turn.seat))
        for word in self._said_by(seat):
            node = node.child(word)
        return node

    def _said_by(self, viewer: Viewer) -> Spelling:
        return self._turn.said if self._turn and self._turn.seat == viewer else ()

    def _view(self, seat: int) -> NumberedView:
        if seat not in self._views:
            self._views[seat] = NumberedView(self._tree.numbering, state_of(self.position).view(seat).data, seat)
        return self._views[seat]

    def _refuse_chance(self) -> None:
        if self.is_chance:
            raise UsageError("This is a chance node, in the middle of a move. Take one of its outcomes first.")

    def __deepcopy__(self, _: object) -> "Node":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Node, (self._tree, self._at, self._orders, self._turn, self._left)


def _starts(outcomes: range) -> range:
    """The first outcome of each part that a node cuts these into."""
    return outcomes[:: -(-len(outcomes) // MOST_OUTCOMES)]


def _part(outcomes: range, action: int) -> range:
    starts = _starts(outcomes)
    first = starts[action_number(action, len(starts))]
    return range(first, min(first + starts.step, outcomes.stop))
