"""Compiles rules so that they note each line as it runs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial

from referee.compiler import ir
from referee.compiler.build import build
from referee.compiler.ir import operations as ops
from referee.compiler.ir.module import Module
from referee.game import Event, Game
from referee.runtime.types import VOID
from referee.syntax.source import Place
from referee.syntax.tree import File


@dataclass(eq=False)
class Point:
    """A statement, or the failing of a requirement. `parent` decides whether it runs. `writes` names a variable."""

    place: Place
    code: str
    pure: bool
    parent: "Point | None" = None
    writes: str = ""
    reached: bool = False

    @property
    def depth(self) -> int:
        return 0 if self.parent is None or self.parent is self else 1 + self.parent.depth


# Each statement of a rule that ran, with the number of events that came before it.
Flow = list[tuple[Point, int]]


class Tracer:
    """A compiler of traced games. They share its points, so a line counts as run if it ran in any of them."""

    def __init__(self) -> None:
        # While a `flow` is being kept, `events` is the list that the running game adds its events to.
        self.flow: Flow | None = None
        self.events: list[Event] = []
        self.refusals: set[Point] = set()
        self._points: dict[tuple[str, int, int, str], Point] = {}
        self._probed: list[Point] = []

    def compile(self, files: list[File], options: Mapping[str, object]) -> Game:
        # Optimising would drop the lines that options switch off, and merge others.
        return Game(build(files, options, optimise=False, instrument=self._instrument, on_probe=self._trace))

    def missed(self, names: Collection[str]) -> list[Point]:
        """For each line of these files that has not wholly run, the first point that was never reached."""
        lines: dict[tuple[str, int], Point] = {}
        for (name, line, _, _), point in sorted(self._points.items(), key=lambda item: item[0]):
            if name in names and not point.reached:
                lines.setdefault((name, line), point)
        return list(lines.values())

    def lines(self, names: Collection[str]) -> int:
        return len({(name, line) for name, line, _, _ in self._points if name in names})

    def _trace(self, number: int) -> None:
        point = self._probed[number]
        point.reached = True
        if point.code == "require":
            self.refusals.add(point)
        elif self.flow is not None and not point.pure:
            self.flow.append((point, len(self.events)))

    def _instrument(self, module: Module) -> None:
        outside, endings = set(module.entry_points()), {win.ending for win in module.wins}
        for function in module.functions:
            if function in endings:
                function.body = (ir.Do(self._probe(self._point(function.place, "finish", pure=False))), *function.body)
            elif not function.starts and function not in outside:
                function.body = self._block(function.body, None, pure=function.result != VOID)
        for line in (line for guard in module.guards.values() for line in guard.requirements):
            line.test = ir.Logic("or", (line.test, self._probe(self._point(line.place, "require", pure=True))))

    def _point(self, place: Place, code: str, *, pure: bool) -> Point:
        return self._points.setdefault((place.source.name, place.line, place.column, code), Point(place, code, pure))

    def _probe(self, point: Point) -> ir.Expr:
        self._probed.append(point)
        return ir.apply(ops.PROBE, ir.number(len(self._probed) - 1))

    def _block(self, block: ir.Block, parent: Point | None, *, pure: bool, own: bool = False) -> ir.Block:
        """With `own`, these are abilities in a loop over their cards, so each is its own reason for running."""
        lines: list[ir.Stmt] = []
        latest = parent
        for node in block:
            if (
                node.place
                and not isinstance(node, ir.Say)
                and not (isinstance(node, ir.Do) and ir.applied(node.value, ops.FAULT))
            ):
                latest = self._point(node.place, type(node).__name__.lower(), pure=pure)
                latest.parent = latest if own else parent
                latest.writes = node.variable.name if isinstance(node, ir.Write) else ""
                lines.append(ir.Do(self._probe(latest)))
            abilities = isinstance(node, ir.For) and bool(ir.applied(node.items, ops.BEARERS))
            lines.append(
                node.mapped(lambda value: value, partial(self._block, parent=latest, pure=pure, own=abilities))
            )
        return tuple(lines)


def fork(one: Flow, other: Flow) -> Point | None:
    """The statement at which two runs first went different ways, if they did."""
    shared = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a[0] is not b[0]), None)
    shared = min(len(one), len(other)) if shared is None else shared
    ahead = [flow[shared][0] for flow in (one, other) if len(flow) > shared]
    if ability := next((point for point in ahead if point.parent is point), None):
        return ability
    recency = {point: at for at, (point, _) in enumerate(one[:shared])}
    parents = [point.parent for point in ahead if point.parent]
    return max(parents, key=lambda point: (recency.get(point, -1), point.depth), default=next(iter(ahead), None))
