"""Collects diagnostics, so that one run finds every mistake."""

from collections.abc import Iterable
from types import TracebackType

from referee import limits
from referee.errors import Diagnostic, RulesError
from referee.syntax.source import Mistake, Place
from referee.syntax.tree import Node
from referee.text import suggestion


class Reported(Exception):
    """This part cannot be checked, for a reason that has been reported already."""


class Report:
    """`with report:` records a mistake made inside it, and goes on after it."""

    def __init__(self) -> None:
        self.errors: set[Diagnostic] = set()
        self.warnings: set[Diagnostic] = set()
        self.lost_names: set[str] = set()
        self.removed: dict[str, Place] = {}

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> bool:
        if isinstance(error, Mistake):
            self.errors.add(error.diagnostic)
            if len(self.errors) >= limits.DIAGNOSTICS:
                self.stop_on_errors()
        return isinstance(error, Mistake | Reported)

    def error(self, place: Place, code: str, message: str) -> None:
        with self:
            raise Mistake(place, code, message)

    def warn(self, place: Place, code: str, message: str) -> None:
        if len(self.warnings) < limits.DIAGNOSTICS:
            self.warnings.add(place.diagnostic(code, message, "warning"))

    def unknown(self, word: Node, what: str, known: Iterable[str], name: str = "") -> Exception:
        """The exception to raise for a name that means nothing here."""
        name = name or word.text
        if word.text in self.lost_names and self.errors:
            return Reported()
        if name in self.removed:
            return Mistake(word.place, "removed", f"`{name}` is used here, but {self.removed[name]} removes it.")
        return Mistake(word.place, "unknown_name", f"There is no {what} `{name}`.{suggestion(name, known)}")

    def stop_on_errors(self) -> None:
        if self.errors:
            raise RulesError(sorted(self.errors)[: limits.DIAGNOSTICS])
