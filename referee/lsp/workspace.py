"""The rule files that an editor has open, and those on disk around them."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

from referee.compiler.link.files import SUFFIX, read_file, stem, with_bases
from referee.errors import RefereeError
from referee.resources import data_folder
from referee.syntax.source import Source, decode
from referee.syntax.tree import File

# How many folders are searched for rule files, and how many of those files.
MOST_FOLDERS = 20_000
MOST_FILES = 2_000
_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__")


@lru_cache(maxsize=4 * MOST_FILES)
def path_key(path: str) -> str:
    """The same for all ways to write one file's path."""
    return os.path.normcase(os.path.realpath(path))


def is_bundled(path: str) -> bool:
    return Path(path_key(path)).is_relative_to(path_key(str(data_folder("rules"))))


@dataclass
class Workspace:
    """`texts` has what the editor holds of each open file, by its `path_key`. That comes before what is on disk."""

    folders: list[str] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)

    def source(self, path: str | Path) -> Source:
        label = str(path)
        text = self.texts.get(path_key(label))
        return read_file(Path(path)) if text is None else Source(stem(label), decode(text, label), label)

    def game(self, path: str) -> list[File]:
        """A file, and then all that it extends."""
        return with_bases([self.source(path)], self.source)

    def edited(self, texts: Mapping[str, str]) -> "Workspace":
        """A copy in which these paths have these texts."""
        return replace(self, texts=self.texts | {path_key(path): text for path, text in texts.items()})

    def around(self, path: str, *, bundled: bool) -> list[str]:
        """The rule files that could extend this one: those that are open, beside it, or in the editor's folders."""
        folder = os.path.dirname(path)
        roots = [*self.folders, *[str(data_folder("rules"))] * bundled]
        beside = _rule_files(*next(os.walk(folder), (folder, [], []))[::2]) if folder else ()
        listed = [path, *beside, *(one for root in roots for one in _under(root)), *self.texts]
        found = {path_key(one): one for one in reversed(listed)}
        if len(found) > MOST_FILES:
            raise RefereeError(f"There are over {MOST_FILES:,} rule files to search. Open a smaller folder.")
        return sorted(found.values())


def _rule_files(folder: str, names: list[str]) -> Iterator[str]:
    paths = (os.path.join(folder, name) for name in names if name.lower().endswith(SUFFIX))
    return filter(os.path.isfile, paths)


def _under(root: str) -> Iterator[str]:
    walk = os.walk(root)
    for folder, inner, names in islice(walk, MOST_FOLDERS):
        inner[:] = [name for name in inner if not name.startswith(".") and name not in _NOT_SEARCHED]
        yield from _rule_files(folder, names)
    if next(walk, None):
        raise RefereeError(f"{root} has over {MOST_FOLDERS:,} folders to search. Open a smaller one.")
