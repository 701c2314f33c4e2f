"""Reads once, before a fold's loop, the zones and variables that it would read on every pass."""

from collections import defaultdict
from collections.abc import Hashable

from referee.compiler import ir
from referee.compiler.ir import Function, Local, Op
from referee.runtime.types import UNKNOWN

# Rough guesses: the passes of a loop, and the share of them that a test lets through.
_PASSES = 4
_PASSING = 0.7
_WORTH_IT = 2
_READS = ("read", "cards", "join")
_PLAIN = (*_READS, "zone", "local", "const", "lookup")
_LARGEST_LOOP = 1000


def hoist(function: Function, chancy: set[Function]) -> None:
    def change(op: Op) -> Op:
        # Looking at the top of a shuffled zone changes it.
        if op.code != "fold" or any(
            one.code == "top" or (one.code == "call" and one.data in chancy) for one in op.walk()
        ):
            return op
        return op.with_args((_outermost(op.args[0]), *op.args[1:]))

    function.body = function.body.rewritten(change)


def _outermost(op: Op) -> Op:
    if op.code in ("block", "if"):
        return op.with_args(tuple(map(_outermost, op.args)))
    if op.code != "for" or sum(1 for _ in op.walk()) > _LARGEST_LOOP:
        return op
    own = {one.data for one in op.walk() if one.code in ("for", "let", "bind")}
    uses: dict[Hashable, float] = defaultdict(float)
    reads: dict[Hashable, Op] = {}

    def invariant(one: Op) -> bool:
        return (
            one.code in _READS
            and bool(one.args)
            and all(p.code in _PLAIN and not (p.code == "local" and p.data in own) for p in one.walk())
        )

    def count(one: Op, times: float) -> None:
        if invariant(one):
            uses[ir.shape(one)] += times
            reads[ir.shape(one)] = one
        elif one.code == "for":
            count(one.args[0], times)
            count(one.args[1], times * _PASSES)
        else:
            for test, arg in zip((None, *one.args), one.args, strict=False):
                narrowed = test is not None and (
                    one.code in ("and", "or") or (one.code == "if" and test.code != "block")
                )
                count(arg, times * _share(test) if test and narrowed else times)

    count(op.args[1], _PASSES)
    kept = {shape: Local("kept", reads[shape].type) for shape, times in uses.items() if times >= _WORTH_IT}

    def replaced(one: Op) -> Op:
        if invariant(one) and ir.shape(one) in kept:
            return ir.use(kept[ir.shape(one)])
        return one.with_args(tuple(map(replaced, one.args))) if one.args else one

    lets = (ir.let(local, reads[shape]) for shape, local in kept.items())
    return ir.make("block", UNKNOWN, *lets, op.with_args((op.args[0], replaced(op.args[1]))))


def _share(test: Op) -> float:
    test = test.args[0] if test.code == "and" else test
    return sum(map(bool, test.data)) / len(test.data) if test.code == "lookup" and test.data else _PASSING
