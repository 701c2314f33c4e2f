"""Runs the scenarios of an open file, as `referee test` would once it is saved."""

from collections.abc import Iterator

from referee.authoring.scenarios import Failure, Trial, trials_in
from referee.authoring.subject import Suite
from referee.compiler.build import build
from referee.errors import Diagnostic, RefereeError, RulesError
from referee.game import Game
from referee.syntax.source import Source
from referee.syntax.tree import File


def outcome(files: list[File], line: int) -> tuple[Trial, Failure | None]:
    """Run the scenario that starts at a line of the first file."""
    suite = Suite(files[0].source.name, files, {})
    try:
        for trial in _trials(suite):
            if trial.line == line:
                return trial, trial.run()
    except RulesError as error:
        first = error.diagnostics[0]
        raise RefereeError(f"Mend this first: {first.file}:{first.line}: {first.message}") from None
    raise RefereeError(f"No scenario starts at line {line}.")


def _trials(suite: Suite) -> Iterator[Trial]:
    return trials_in(suite, lambda files, options: Game(build(files, options)))


def marked(source: Source, trial: Trial, failure: Failure) -> Diagnostic:
    """A failure at its step, or at the scenario's first line if it happened in another file."""
    here = failure.file == source.label
    number = failure.line if here else trial.line
    text = source.lines[number - 1]
    lines = [line.removeprefix("  ") for line in str(failure).split("\n")[here:]]
    place = source.place(number, len(text) - len(text.lstrip()) + 1, len(text.rstrip()) + 1)
    return place.diagnostic("scenario", "\n".join(lines))
