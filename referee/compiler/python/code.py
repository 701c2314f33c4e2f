"""Python text as it is being written, and the line of the rules that each of its lines came from.

A fault finds its line from the traceback, which costs nothing until then.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from referee.compiler import ir
from referee.runtime import slots
from referee.syntax.source import Place

_MARK = "\0"
_LONGEST_LITERAL = 8


class PythonText:
    """`starts` are the indexes of the lines at which functions start."""

    def __init__(self, place: Place) -> None:
        self.lines: list[str] = []
        self.places: list[Place] = []
        self.starts: list[int] = []
        self.constants: dict[str, object] = {}
        self.place = place
        self.depth = 0
        self._constant_names: dict[int, str] = {}
        self._local_names: dict[ir.Local, str] = {}
        self._temporaries = 0
        self._marks: list[Place] = []

    def line(self, text: str) -> None:
        first, *marked = text.split(_MARK)
        self.lines.append(" " * self.depth + first)
        self.places.append(self.place)
        for mark, rest in zip(marked[::2], marked[1::2], strict=True):
            place = self._marks[int(mark)]
            if place.line == self.places[-1].line and place.source is self.places[-1].source:
                self.lines[-1] += rest
            else:
                self.lines.append(rest)
                self.places.append(place)

    def mark(self, place: Place | None) -> str:
        """Text to put inside brackets, so that what follows it lies on a line that belongs to `place`."""
        self._marks.append(place or self.place)
        return f"{_MARK}{len(self._marks) - 1}{_MARK}"

    @contextmanager
    def under(self, header: str) -> Iterator[None]:
        self.line(header)
        self.depth += 1
        count = len(self.lines)
        yield
        if count == len(self.lines):
            self.line("pass")
        self.depth -= 1

    @contextmanager
    def defining(self, symbol: str, params: list[ir.Local | str], place: Place) -> Iterator[None]:
        """A function. Most read zones more than once, so `Z` saves them a step."""
        self._local_names, self._temporaries, self._marks, self.place = {}, 0, [], place
        self.starts.append(len(self.lines))
        names = (param if isinstance(param, str) else self.name(param) for param in params)
        with self.under(f"def {symbol}({', '.join(names)}):"):
            start = len(self.lines)
            yield
            uses = sum(line.count("Z[") for line in self.lines[start:])
            if uses > 1:
                self.lines.insert(start, f" Z = S[{slots.ZONES}]")
                self.places.insert(start, place)
            elif uses:
                self.lines[start:] = [line.replace("Z[", f"S[{slots.ZONES}][") for line in self.lines[start:]]

    def name(self, local: ir.Local) -> str:
        if local not in self._local_names:
            self._local_names[local] = f"v{len(self._local_names)}"
        return self._local_names[local]

    def temporary(self, value: str | None = None) -> str:
        self._temporaries += 1
        if value is not None:
            self.line(f"t{self._temporaries} = {value}")
        return f"t{self._temporaries}"

    def constant(self, value: object) -> str:
        if value is None or isinstance(value, int):
            return f"({value})" if value and value < 0 else str(value)
        if type(value) is tuple and len(value) <= _LONGEST_LITERAL and all(type(item) is int for item in value):
            return repr(value)
        name = self._constant_names.setdefault(id(value), f"c{len(self._constant_names)}")
        self.constants[name] = value
        return name
