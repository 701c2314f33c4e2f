"""What can go wrong, typed by whose fault it is."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


class RefereeError(Exception):
    """A failure whose message is meant for the user. The command line exits with 1."""


class UsageError(RefereeError):
    """The request was wrong, or a file could not be read, so nothing was judged. The command line exits with 2."""


@dataclass(frozen=True, order=True)
class Diagnostic:
    """One finding in a rule file. Lines and columns count from 1.

    The end lies just after the last character meant. If none is given, one character is meant.
    """

    file: str
    line: int
    column: int
    code: str
    message: str
    severity: str = "error"
    source_line: str = ""
    end_line: int = 0
    end_column: int = 0

    def __post_init__(self) -> None:
        if not self.end_line:
            object.__setattr__(self, "end_line", self.line)
            object.__setattr__(self, "end_column", self.column + 1)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.severity}: {self.message} [{self.code}]"


class RulesError(RefereeError):
    """The rule files do not compile."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(sorted(set(diagnostics)))
        super().__init__("\n".join(map(str, self.diagnostics)))

    def __reduce__(self) -> tuple[Any, ...]:
        return RulesError, (self.diagnostics,)


class IllegalMove(RefereeError):
    """A move was refused, and nothing changed.

    `code` is one of `game_over`, `not_your_turn`, `unknown_move`, `not_now`, `bad_arguments`, `not_available`,
    `bad_choice` and `requirement`. With the last, `requirement` names the `require` line that failed.
    """

    def __init__(self, code: str, message: str, requirement: str | None = None) -> None:
        super().__init__(code, message, requirement)
        self.code = code
        self.message = message
        self.requirement = requirement

    def __str__(self) -> str:
        return self.message


class ResampleError(RefereeError):
    """No state was found that fits what the seat knows."""


class AbortedGameWarning(RuntimeWarning):
    """An aborted game was given a score, which says nothing about its players."""
