"""Plays a game on both engines at once, and compares the whole table and the legal moves after every move."""

from array import array
from random import Random

from referee import UsageError
from referee.compiler.wasm.kernel import exports
from referee.game.core.decision import Decision
from referee.game.module import GameModule
from referee.runtime.chance import seed_key


class Difference(AssertionError):
    pass


def in_lockstep(game, seed, most=10_000, module=None):
    """Gives how many moves were compared. Now and then the module goes on from Python's position, or a copy."""
    module = module or GameModule(game)
    instance, state, rng = module.instance(), game.start(seed), Random(seed)
    world = instance.call("start", instance.given(seed_key(seed)))
    for number in range(most):
        if state.result and state.result.fault:
            return _aborted_alike(module, instance, world, state.result.fault, number)
        _same_words(module.world(state.position), instance.saved(world), number)
        if state.result:
            break
        expected = state.estimate(0)
        if (found := instance.call("estimate", world, 0)) != expected and (expected is not None or found == found):
            raise Difference(f"before move {number}, the estimate is {expected} and not {found}")
        if rng.random() < 0.1:
            other = (
                instance.call("copy", world)
                if rng.random() < 0.5
                else instance.call("load_world", instance.given(module.world(state.position)))
            )
            instance.call("free", world)
            world = other
        seat = rng.choice(state.to_act)
        try:
            moves = state.legal_moves(seat)
        except UsageError:
            break
        if (found := instance.call("moves", world, seat)) != len(moves):
            raise Difference(f"before move {number}, seat {seat} has {len(moves)} moves and not {found}")
        _same_picks(instance, world, Decision(state.position, seat), number)
        if not moves:
            break
        index = rng.randrange(len(moves))
        state.apply(seat, moves[index])
        if not (state.result and state.result.fault and state.result.fault.guard):
            instance.call("apply", world, seat, index)
    return number


def _same_picks(instance, world, decision, number):
    """Whole moves are words of the table. The next picks of a choice are not."""
    if picking := decision.picking():
        candidates = picking.head[decision.position.engine.layout.declared(picking.head).picks_at].candidates
        expected = [candidates.index(move[1]) if move[1:] else -1 for move in decision.open_moves()]
        if (found := [instance.call("key", world, decision.seat, at) for at in range(len(expected))]) != expected:
            raise Difference(f"before move {number}, the next picks are {expected} and not {found}")


def _aborted_alike(module, instance, world, fault, number):
    if not fault.guard:
        line = module.line(instance.call("fault_line", world))
        if instance.call("status", world) != exports.ABORTED or line not in (None, (fault.file, fault.line)):
            raise Difference(f"move {number} is aborted at {fault}, and in the module at {line}")
    return number


def _same_words(expected, found, number):
    if expected != found:
        pairs = enumerate(zip(array("q", expected), array("q", found), strict=False), -3)
        differing = [(index, pair) for index, pair in pairs if pair[0] != pair[1]]
        numbers = [(index, pair) for index, pair in differing if min(pair) < 1 << 62]
        raise Difference(f"before move {number}, these words differ: {(numbers or differing)[:5]}")
