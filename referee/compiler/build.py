"""The compiler from end to end: link, resolve names, check, run the passes, write and load."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from referee import limits
from referee.compiler.check.game import check
from referee.compiler.check.symbols import Symbols
from referee.compiler.ir.module import Module
from referee.compiler.link.overlays import link
from referee.compiler.names.resolution import Resolution
from referee.compiler.names.resolver import resolve
from referee.compiler.passes import pipeline
from referee.compiler.python.loading import load
from referee.compiler.python.writer import write
from referee.compiler.report import Report
from referee.errors import Diagnostic, RulesError
from referee.runtime.program import Program
from referee.syntax.tree import File


@dataclass(eq=False)
class Compiled:
    """A game that is ready to run, with what its declarations mean, and the Python that was written for it."""

    program: Program
    symbols: Symbols
    warnings: tuple[Diagnostic, ...]
    python: str

    @property
    def module(self) -> Module:
        return self.symbols.module


class Analysis(NamedTuple):
    """All that could be found out about some rule files, whatever their mistakes."""

    diagnostics: list[Diagnostic]
    names: Resolution
    # None if the files do not make up one game.
    symbols: Symbols | None


def analyse(files: list[File]) -> Analysis:
    """Check the files, and make no code."""
    report, names, symbols = Report(), Resolution(), None
    try:
        with _nesting_refused(files, report):
            linked = link(files, report)
            names = resolve(linked)
            symbols = Symbols(linked, names, report)
            symbols.locals_at = {}
            check(symbols, {})
    except RulesError as error:
        report.errors.update(error.diagnostics)
    return Analysis(sorted(report.errors)[: limits.DIAGNOSTICS] or sorted(report.warnings), names, symbols)


def build(
    files: list[File],
    options: Mapping[str, object],
    *,
    optimise: bool = True,
    instrument: Callable[[Module], None] | None = None,
    on_probe: Callable[[int], None] | None = None,
) -> Compiled:
    """`instrument` may change the checked code before any pass. `on_probe` hears its probes."""
    report = Report()
    with _nesting_refused(files, report):
        linked = link(files, report)
        symbols = Symbols(linked, resolve(linked), report)
        check(symbols, options)
        report.stop_on_errors()
        if instrument:
            instrument(symbols.module)
        pipeline.run_passes(symbols.module, optimise=optimise)
        code = write(symbols.module)
        program = load(symbols.module, code, on_probe)
        return Compiled(program, symbols, tuple(sorted(report.warnings)), "\n".join(code.lines))


@contextmanager
def _nesting_refused(files: list[File], report: Report) -> Iterator[None]:
    """The limits on nesting each stop short of Python's own. Several, all near their limit together, may not."""
    try:
        yield
    except (RecursionError, SyntaxError) as error:
        if isinstance(error, SyntaxError) and "too many" not in str(error):
            raise
        top = min(files, key=lambda file: file.source.name).source
        message = "The rules nest too deeply to compile. Split the deepest expression into definitions."
        raise RulesError([*report.errors, Diagnostic(top.label, 1, 1, "too_deep", message)]) from None
