"""Cheaper forms for the loops inside a fold."""

from referee.compiler import ir
from referee.compiler.ir import Op
from referee.runtime.types import BOOL, list_of

# Folds whose result does not depend on the order of their items.
UNORDERED = ("sum", "count", "any", "all", "max", "min")
SEARCHES = ("any", "all", "first")
_FEW_CARDS = 4
_FEW_PASSES = 2
_SMALL_BODY = 60


def unrolled(loop: Op) -> Op | None:
    """A loop over one or two fixed values, written out."""
    items, body = loop.args
    if items.code != "const" or len(items.data) > _FEW_PASSES or not _is_small(body):
        return None
    return ir.block(*(ir.substituted(body, loop.data, ir.const(value, loop.data.type)) for value in items.data))


def by_card(loop: Op, how: str) -> Op | None:
    """Where only a few cards of the game matter, it is quicker to ask where each lies than to go through the zones."""
    items, body = loop.args
    zones, wanted = _zones(items), _filter(body, loop, how)
    if zones is None or wanted is None or not _is_small(body):
        return None
    cards = [card for card, passes in enumerate(wanted) if passes]
    if len(cards) > _FEW_CARDS or 4 * len(cards) > len(wanted) or len(zones) > _FEW_PASSES:
        return None
    fixed = tuple(zone.data for zone in zones if zone.code == "const")
    places = [("lies_in", zone) for zone in zones]
    if len(set(fixed)) == len(zones) > 1:
        places = [("lies_among", ir.const(fixed, list_of(zones[0].type)))]
    return ir.block(
        *(
            ir.when(ir.make(code, BOOL, card, place), ir.substituted(body, loop.data, card))
            for card in (ir.const(number, loop.data.type) for number in cards)
            for code, place in places
        )
    )


def as_test(fold: Op) -> Op | None:
    """An `any` with no loop left in it is a plain `or`."""
    tests = [_as_test(one) for one in ir.block(fold.args[0]).args] if fold.data == "any" else [None]
    return None if None in tests else ir.make("or", BOOL, *filter(None, tests))


def _as_test(op: Op) -> Op | None:
    match op:
        case Op("yield", _, [value]):
            return Op("same", BOOL, (value,), None, op.place)
        case Op("if", _, [test, Op("block", _, [only]), Op("block", _, [])]):
            inner = _as_test(only)
            return inner and ir.every(Op("same", BOOL, (test,), None, op.place), inner)
    return None


def _zones(items: Op) -> list[Op] | None:
    """The zones whose cards these are, if naming them costs nothing."""
    if items.code == "join":
        one, other = map(_zones, items.args)
        return one + other if one and other else None
    plain = items.code == "cards" and all(
        op.code in ("const", "zone", "local", "lookup") for op in items.args[0].walk()
    )
    return [items.args[0]] if plain else None


def _filter(body: Op, loop: Op, how: str) -> tuple[bool, ...] | None:
    """The table of the cards for which the loop's body does anything."""
    match body.args:
        case [Op("if", _, [test, _, Op("block", _, [])])]:
            pass
        case [Op("yield", _, [test])] if how == "any":
            pass
        case _:
            return None
    test = test.args[0] if test.code == "and" else test
    own = test.code == "lookup" and test.args[0].code == "local" and test.args[0].data is loop.data
    return test.data if own else None


def _is_small(body: Op) -> bool:
    """Small, and with no locals of its own, so that copies of it cannot disturb each other."""
    ops = list(body.walk())
    return len(ops) <= _SMALL_BODY and not any(op.code in ("for", "let", "bind") for op in ops)
