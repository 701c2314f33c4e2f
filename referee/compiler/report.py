"""Collects diagnostics, so that one run finds every mistake."""

from collections.abc import Iterable
from types import TracebackType
from typing import NoReturn

from referee import limits
from referee.errors import Diagnostic, RulesError
from referee.syntax.source import Mistake, Place
from referee.syntax.tree import Name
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
        # With no error on record, `Reported` would drop a part of the rules in silence.
        return isinstance(error, Mistake | Reported) and bool(self.errors)

    def error(self, place: Place, code: str, message: str) -> None:
        with self:
            raise Mistake(place, code, message)

    def warn(self, place: Place, code: str, message: str) -> None:
        if len(self.warnings) < limits.DIAGNOSTICS:
            self.warnings.add(place.diagnostic(code, message, "warning"))

    def unknown(self, word: Name, what: str, known: Iterable[str], whole: str = "") -> Exception:
        """The exception to raise for a name that means nothing here. `whole` is the dotted name that it is part of."""
        name = whole or word.text
        if word.text in self.lost_names and self.errors:
            return Reported()
        if name in self.removed:
            return Mistake(word.place, "removed", f"`{name}` is used here, but {self.removed[name]} removes it.")
        return Mistake(word.place, "unknown_name", f"There is no {what} `{name}`.{suggestion(name, known)}")

    def fatal(self, place: Place, code: str, message: str) -> NoReturn:
        """An error after which nothing more can be checked."""
        self.error(place, code, message)
        raise RulesError(sorted(self.errors)[: limits.DIAGNOSTICS])

    def stop_on_errors(self) -> None:
        if self.errors:
            raise RulesError(sorted(self.errors)[: limits.DIAGNOSTICS])
