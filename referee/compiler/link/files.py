"""Finds the files that make up a game, by following `extends`."""

import hashlib
import json
import os
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from referee import limits
from referee.errors import Diagnostic, RulesError, UsageError
from referee.resources import data_folder
from referee.syntax import tree
from referee.syntax.parser import parse
from referee.syntax.source import Source, decode
from referee.syntax.tree import File
from referee.text import nearest, suggestion

SUFFIX = ".rules"
Rules = str | os.PathLike[str]


@cache
def bundled_names() -> tuple[str, ...]:
    """The games and house rules that come with Referee."""
    folder = data_folder("rules")
    names = (path.relative_to(folder).as_posix().removesuffix(SUFFIX) for path in folder.rglob(f"*{SUFFIX}"))
    return tuple(sorted(unicodedata.normalize("NFC", name) for name in names if not name.endswith(".test")))


def rules_hash(sources: Iterable[Source]) -> str:
    listed = [{"name": source.name, "text": source.text} for source in sorted(sources, key=lambda one: one.name)]
    return hashlib.sha256(json.dumps(listed, ensure_ascii=False, separators=(",", ":")).encode()).hexdigest()


def stem(path: str) -> str:
    """The name by which a file is known in a game."""
    name = path.replace("\\", "/").rsplit("/", 1)[-1]
    name = name[: -len(SUFFIX)] if name.lower().endswith(SUFFIX) else name
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())


def extended(file: File) -> list[tree.Path]:
    """The paths after its `extends`."""
    return [path for node in file.each(tree.Extends) for path in node.paths]


def parents(file: File) -> set[str]:
    """The names of the files that it extends."""
    return {stem(path.text) for path in extended(file)}


def read_file(path: Path) -> Source:
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    return Source(stem(path.name), decode(data, str(path)), str(path))


def find(rules: Rules) -> Path:
    """The file that a user means by a path or a bundled name."""
    given = os.fspath(rules)
    for path in (given, given + SUFFIX):
        if os.path.exists(path) and not os.path.isdir(path):
            return Path(path)
    if bundled := _bundled_path(given):
        return bundled
    if os.path.isdir(given):
        raise UsageError(f"{given} is a folder, not a rule file.")
    raise UsageError(f"{given}: there is no such file or bundled rule file.{_bundled_hint(given)}")


def gather(roots: Sequence[Rules]) -> list[File]:
    """Read these files and all that they extend."""
    return with_bases([read_file(find(root)) for root in roots], read_file)


def with_bases(roots: Sequence[Source], read: Callable[[Path], Source]) -> list[File]:
    """These files, which need not have been saved, and all that they extend."""

    def locate(file: File, wanted: str, taken: Source | None) -> Source | None:
        if taken and wanted == taken.name:
            return taken
        beside = Path(file.source.path).parent / wanted.replace("\\", "/")
        saved = os.path.exists(file.source.path)
        for path in (f"{beside}{SUFFIX}", str(beside)):
            if os.path.isfile(path) and not (saved and os.path.samefile(path, file.source.path)):
                return read(Path(path))
        bundled = _bundled_path(wanted)
        return taken or (read(bundled) if bundled else None)

    return _close(roots, locate)


def complete_upload(files: Sequence[tuple[str, bytes | str]], bundled: Sequence[str] = ()) -> tuple[Source, ...]:
    """Uploaded files, with the bundled files that they name. No name in them is ever used as a path."""
    if len(files) + len(bundled) > limits.FILES:
        raise UsageError(f"A game may have at most {limits.FILES} files.")
    sources = []
    for name, data in files:
        if not 0 < len(stem(name)) <= limits.NAME_LENGTH:
            raise UsageError(f"A file's name has from 1 to {limits.NAME_LENGTH} characters.")
        sources.append(Source(stem(name), decode(data, stem(name) + SUFFIX)))
    for name in bundled:
        if (source := _bundled_source(name)) is None:
            raise UsageError(f"There is no bundled rule file `{name[:100]}`.{_bundled_hint(name)}")
        sources.append(source)
    closed = _close(sources, lambda _, wanted, taken: taken or _bundled_source(wanted))
    return tuple(sorted((file.source for file in closed), key=lambda source: source.name))


def closed_set(sources: Iterable[Source]) -> list[File]:
    """Parse files that must not need any other."""
    listed = list(sources)
    for source in listed:
        decode(source.text, source.label)
    return _close(listed, lambda _file, _wanted, taken: taken)


def _bundled_path(name: str) -> Path | None:
    name = unicodedata.normalize("NFC", name.replace("\\", "/")).removesuffix(SUFFIX)
    known = next((one for one in (name, f"house/{name}") if one in bundled_names()), None)
    return None if known is None else data_folder("rules") / f"{known}{SUFFIX}"


def _bundled_source(name: str) -> Source | None:
    path = _bundled_path(name)
    return None if path is None else _read_bundled(path)


@cache
def _read_bundled(path: Path) -> Source:
    source = read_file(path)
    return Source(source.name, source.text)


def _bundled_hint(name: str) -> str:
    stems = {stem(one): one for one in bundled_names()}
    begun = [one for one in stems if name and one.startswith(stem(name).casefold())]
    best = begun[0] if len(begun) == 1 else nearest(stem(name), stems)
    return f" Did you mean `{stems[best]}`?" if best else ""


def _close(roots: Sequence[Source], locate: Callable[[File, str, Source | None], Source | None]) -> list[File]:
    sources: dict[str, Source] = {}
    pending: list[Source] = []

    def admit(source: Source) -> None:
        if source.name not in sources:
            sources[source.name] = source
            pending.append(source)
        elif sources[source.name] != source:
            problem = f"{sources[source.name].label} has the same name as this file. Rename one of them."
            raise RulesError([Diagnostic(source.label, 1, 1, "duplicate", problem)])
        if len(sources) > limits.FILES or sum(len(one.text) for one in sources.values()) > limits.TOTAL_BYTES:
            problem = f"A game may have at most {limits.FILES} files, of {limits.TOTAL_BYTES:,} characters in all."
            raise RulesError([Diagnostic(source.label, 1, 1, "too_large", problem)])

    for root in roots:
        admit(root)
    if not sources:
        raise UsageError("No rule file was given.")
    files, missing = [], []
    while pending:
        files.append(file := parse(pending.pop()))
        for path in extended(file):
            wanted = path.text
            taken = sources.get(stem(wanted)) if stem(wanted) != file.source.name else None
            if found := locate(file, wanted, taken):
                admit(found)
            elif stem(wanted) != file.source.name:
                hint = _bundled_hint(wanted) or suggestion(wanted, sources)
                missing.append(path.place.diagnostic("unknown_file", f"There is no rule file `{wanted}`.{hint}"))
    if missing:
        raise RulesError([*missing, *(found for file in files for found in file.diagnostics)][: limits.DIAGNOSTICS])
    return files
