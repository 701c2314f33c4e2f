"""Moves the statements of very long blocks into functions of their own.

A back end needs memory in proportion to the largest function, and many times that of the intermediate form.
"""

from referee.compiler import ir
from referee.compiler.ir.module import Module

# A block with more statements than this is cut into parts of about this many.
LONGEST_BLOCK = 1000


def outline(module: Module) -> None:
    for function in module.functions.copy():
        function.body = _block(module, function, function.body)


def _block(module: Module, function: ir.Function, block: ir.Block) -> ir.Block:
    if not any(len(part) > LONGEST_BLOCK for part in _blocks(block)):
        return block
    inner = [node.mapped(lambda value: value, lambda body: _block(module, function, body)) for node in block]
    if len(inner) <= LONGEST_BLOCK:
        return tuple(inner)
    lines: list[ir.Stmt] = []
    run: list[ir.Stmt] = []
    for node in (*inner, None):
        if node is not None and _stands_alone(node) and len(run) < LONGEST_BLOCK:
            run.append(node)
            continue
        lines += [_called(module, function, tuple(run))] if len(run) > LONGEST_BLOCK // 10 else run
        run = []
        lines += [] if node is None else [node]
    return tuple(lines)


def _blocks(block: ir.Block) -> list[ir.Block]:
    """This block and those in it."""
    found = [block]
    for node in ir.own_statements(block):
        if isinstance(node, ir.If):
            found += [*(arm.body for arm in node.arms), node.otherwise]
        elif isinstance(node, ir.For | ir.Repeat | ir.Loop):
            found.append(node.body)
    return found


def _stands_alone(node: ir.Stmt) -> bool:
    """Whether it neither leaves its block, nor declares or changes a local that the block has."""
    tied = (isinstance(one, ir.Assign | ir.Break | ir.Return) for one in ir.own_statements((node,)))
    return not isinstance(node, ir.Let) and not any(tied)


def _called(module: Module, function: ir.Function, run: ir.Block) -> ir.Stmt:
    part = module.function(function.name, function.place, ir.free_locals(*run))
    part.body, part.effects = run, function.effects
    return ir.Do(ir.Call(part, tuple(map(ir.use, part.params))))
