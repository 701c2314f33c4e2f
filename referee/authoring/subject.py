"""The rules under test: their files, and which of those are the author's own."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from referee.compiler.link.files import SUFFIX, Rules, gather, parents
from referee.syntax import tree
from referee.syntax.tree import File

TEST_MARK = ".test"


@dataclass(frozen=True)
class Suite:
    """The scenarios of one file, `name`, with the `files` and `options` of the game that they run on."""

    name: str
    files: list[File]
    options: dict[str, object]


class Subject:
    """The rules under test.

    `own` is the files that no other extends. A base game's scenarios say nothing about a house rule on top of it.
    """

    def __init__(self, rules: Rules, options: Mapping[str, object] | None, house_rules: Sequence[Rules]) -> None:
        self.options = dict(options or {})
        self.files = gather([rules, *house_rules])
        extended = {name for file in self.files if not is_test(file) for name in parents(file)}
        self.own = sorted((file for file in self.files if file.source.name not in extended), key=_name)

    def suites(self) -> Iterator[Suite]:
        """Scenarios run on the game that they were written for, but a test file that is named runs on all the rules."""
        named = [file for file in self.own if is_test(file)]
        for file in named or self.own:
            files = self.files if named else self._with_bases(file)
            if file.diagnostics or any(file.each(tree.Scenario)):
                yield self._suite(_name(file), files)
            beside = os.path.join(os.path.dirname(file.source.path), _name(file) + TEST_MARK + SUFFIX)
            if not named and os.path.isfile(beside):
                yield self._suite(_name(file) + TEST_MARK, gather([*(one.source.path for one in files), beside]))

    def _with_bases(self, file: File) -> list[File]:
        found = [file]
        for one in found:
            found += [base for base in self.files if _name(base) in parents(one) and base not in found]
        return found

    def _suite(self, name: str, files: list[File]) -> Suite:
        elsewhere = _options(self.files) - _options(files)
        return Suite(name, files, {key: value for key, value in self.options.items() if key not in elsewhere})


def is_test(file: File) -> bool:
    forms = {type(one.node) for one in file.declarations}
    return _name(file).endswith(TEST_MARK) or forms == {tree.Extends, tree.Scenario}


def _name(file: File) -> str:
    return file.source.name


def _options(files: list[File]) -> set[str]:
    return {node.name.text for file in files for node in file.each(tree.Option)}
