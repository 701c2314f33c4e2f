"""Puts a game's files in an order of their own: each after those it extends, and otherwise by name.

So the order in which they were given never matters.
"""

from referee import limits
from referee.compiler.link.files import extended, parents
from referee.compiler.report import Report
from referee.syntax import tree


def ordered(files: list[tree.File], report: Report) -> tuple[list[tree.File], dict[str, set[str]]]:
    """Also gives, for each file's name, those of all the files that it extends, directly or not."""
    found: list[tree.File] = []
    ancestors: dict[str, set[str]] = {}
    waiting = {file.source.name: file for file in sorted(files, key=lambda file: file.source.name)}
    needs = {name: parents(file) for name, file in waiting.items()}
    for _ in range(limits.EXTENDS_DEPTH + 1):
        for name in [name for name in waiting if needs[name] <= ancestors.keys()]:
            ancestors[name] = needs[name].union(*(ancestors[parent] for parent in needs[name]))
            found.append(waiting.pop(name))
    for file in waiting.values():
        message = f"These files extend each other in a circle, or more than {limits.EXTENDS_DEPTH} deep: "
        report.error(extended(file)[0].place, "extends_cycle", message + ", ".join(waiting) + ".")
    bases = [file for file in found if not ancestors[file.source.name]]
    for file in bases:
        game = next(filter(_has_seats, bases), bases[0])
        if file is not game:
            name = game.source.name
            message = f"This file and `{name}` are separate games. A house rule starts with `extends {name}`."
            report.error(file.source.place(1, 1), "no_extends", message)
    if waiting or len(bases) > 1:
        report.stop_on_errors()
    return found, ancestors


def _has_seats(file: tree.File) -> bool:
    return any(isinstance(one.node, tree.Seats) and not one.marks for one in file.declarations)
