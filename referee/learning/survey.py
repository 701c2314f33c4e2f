"""What is sure to hold of every way that a game can go, which OpenSpiel asks for before play.

A small game is walked whole, so its figures are exact. Of any other, they are what its rules prove.
"""

from typing import NamedTuple

from referee import limits
from referee.compiler import ir
from referee.compiler.ir import operations as ops
from referee.compiler.ir.walking import applied, effects, shape, walk
from referee.game import Game
from referee.learning.nodes import MOST_OUTCOMES, GameTree, Node

MOST_NODES = 30_000
# A node that uniform play reaches more rarely than once in so many games shows early that a tree is too large.
_RAREST = 1_000_000
# OpenSpiel adds two such lengths in 32 bits.
_ANY_LENGTH = 10**9


class Survey(NamedTuple):
    """`total` is the sum of the payoffs if that is constant, and with `shared` all seats are always paid the same.

    `actions` and `chance_nodes` are the most in one game, and `outcomes` the most at one chance node.
    """

    least: int
    most: int
    total: int | None
    shared: bool
    hides: bool
    actions: int
    chance_nodes: int
    outcomes: int


def survey(tree: GameTree) -> Survey:
    return _walked(tree) or _proved(tree.game)


def _walked(tree: GameTree) -> Survey | None:
    """None if the tree is too large, or aborts. Otherwise each node keeps its children, as a solver will ask again."""
    payoffs: set[tuple[int, ...]] = set()
    keys: set[tuple[int, bytes]] = set()
    edges: list[tuple[Node, int, Node]] = []
    hides, most_actions, most_chance, outcomes = False, 0, 0, 0
    pending = [(tree.root, 1, 0, 0)]
    while pending:
        node, rarity, actions, chance_nodes = pending.pop()
        legal = node.legal_actions()
        rarity *= len(legal)
        if rarity > _RAREST or len(edges) + len(legal) > MOST_NODES:
            return None
        if node.result and node.result.fault:
            # Running into a limit takes long, and may depend on the machine.
            return None
        if node.result:
            payoffs.add(node.result.payoffs)
            most_actions, most_chance = max(most_actions, actions), max(most_chance, chance_nodes)
        elif node.seat is None:
            outcomes = max(outcomes, len(legal))
        elif not hides:
            key = node.seat, node.information_key(node.seat)
            hides = key in keys
            keys.add(key)
        for action in legal:
            edges.append((node, action, child := node.child(action)))
            pending.append((child, rarity, actions + (not node.is_chance), chance_nodes + node.is_chance))
    for node, action, child in edges:
        node.children[action] = child
    total, *other_totals = set(map(sum, payoffs))
    shared = all(len(set(paid)) == 1 for paid in payoffs)
    least, most = min(map(min, payoffs)), max(map(max, payoffs))
    return Survey(least, most, None if other_totals else total, shared, hides, most_actions, most_chance, outcomes)


def _proved(game: Game) -> Survey:
    """An aborted game pays 0 to all, which is within each of these."""
    layout, nodes = game.engine.layout, walk(*(line for one in game.compiled.module.functions for line in one.body))
    endings = [found.args[-2:] for node in nodes if (found := applied(node, ops.NEW_RESULT, ops.TEAM_RESULT))]
    stated = [payoffs for _, payoffs in endings if not _is_none(payoffs)]
    named = [winners for winners, payoffs in endings if _is_none(payoffs) and not _is_none(winners)]
    two_sides = len(layout.teams) == 2 and len(layout.teams[0]) == len(layout.teams[1])
    zero_sum = not stated and all(two_sides and len(_items(winners)) == 1 for winners in named)
    shared = (len(layout.teams) == 1 or not named) and all(map(_is_level, stated))
    bound = limits.NUMBER if stated else 1
    if any(applied(node, ops.ROLL, ops.SURE_ROLL, ops.RANDOM) for node in nodes):
        outcomes = MOST_OUTCOMES
    else:
        outcomes = min(len(layout.cards), MOST_OUTCOMES) * any(one.visibility == "shuffled" for one in layout.families)
    return Survey(
        -bound, bound, 0 if zero_sum else None, shared, True, _ANY_LENGTH, _ANY_LENGTH * bool(outcomes), outcomes
    )


def _is_none(value: ir.Expr) -> bool:
    return isinstance(value, ir.Const) and value.value is None


def _is_level(payoffs: ir.Expr) -> bool:
    return len({*map(shape, _items(payoffs))}) == 1 and not effects(payoffs) & ops.Effect.USES_CHANCE


def _items(values: ir.Expr) -> list[ir.Expr]:
    """The items of a list, if they are written out. Otherwise there are none."""
    if isinstance(values, ir.Const) and isinstance(values.value, tuple):
        return [ir.Const(value, values.type.inner) for value in values.value]
    if isinstance(values, ir.NewList):
        return [*values.items]
    if isinstance(values, ir.Fold) and values.kind == "list":
        items = [line.value for line in values.body if isinstance(line, ir.Yield)]
        return items if len(items) == len(values.body) else []
    return []
