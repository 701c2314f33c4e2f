"""The rules under test: their files, and which of those are the author's own."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from referee.compiler.files import SUFFIX, Rules, find, gather, parents, path_text, stem
from referee.syntax.tree import File

TEST_MARK = ".test"


@dataclass(frozen=True)
class Suite:
    """`files` make a game, and the scenarios of those called `names` are run on it."""

    files: list[File]
    names: frozenset[str]


class Subject:
    """`own` is the files that no other extends. A base game's scenarios say nothing about a house rule on top of it."""

    def __init__(self, rules: Rules, options: Mapping[str, object] | None, house_rules: Sequence[Rules]) -> None:
        self.options = dict(options or {})
        self._roots = [find(root) for root in (rules, *house_rules)]
        self.files = gather(self._roots)
        proper = [file for file in self.files if not is_test(file.source.name)]
        extended = {stem(path_text(path)) for file in proper for path in parents(file)}
        self.own = [file for file in self.files if file.source.name not in extended]

    def suites(self) -> list[Suite]:
        """Each test file is compiled apart, so the cards and rules that it adds change no other test."""
        names = frozenset(file.source.name for file in self.own)
        suites = [Suite(self.files, names)]
        if any(map(is_test, names)):
            return suites
        for source in sorted((file.source for file in self.own), key=lambda source: source.name):
            path = os.path.join(os.path.dirname(source.path), source.name + TEST_MARK + SUFFIX)
            if os.path.isfile(path):
                suites.append(Suite(gather([*self._roots, path]), frozenset({source.name + TEST_MARK})))
        return suites


def is_test(name: str) -> bool:
    return name.endswith(TEST_MARK)
