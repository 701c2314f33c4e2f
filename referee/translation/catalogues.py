"""Finds and reads gettext catalogues. That of `NAME.rules` is `NAME.LANGUAGE.po`, and Referee's own is ENGINE's."""

import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from babel.messages import Catalog, Message
from babel.messages.pofile import PoFileError, PoFileParser

from referee import limits
from referee.decoding import text_of
from referee.errors import Diagnostic, RulesError
from referee.resources import data_folder
from referee.translation.languages import best_of, tag_of
from referee.translation.messages import Key, Translation, parts

ENGINE = "referee"
# The catalogue of the web app and the replay page, and the context of its messages.
WEB, WEB_CONTEXT = "referee-web", "web"
SUFFIX = ".po"

# Babel drops the first and the last character of a text without looking at them.
_LINE = re.compile(r'(#.*|(msgctxt |msgid |msgid_plural |msgstr |msgstr\[\d\] )?\s*"([^"\\]|\\.)*")?')


class Catalogues:
    """The catalogues in some folders, on top of the bundled ones. A later folder has the last word.

    `problems` gathers the mistakes in those that were read. A message with a mistake is left out.
    """

    def __init__(self, folders: Iterable[Path] = ()) -> None:
        self.problems: list[Diagnostic] = []
        self._files: dict[tuple[str, str], list[Path]] = {}
        for folder in {one.resolve(): one for one in (data_folder("translations"), *folders)}.values():
            for path in sorted(folder.glob(f"*.*{SUFFIX}")):
                name, _, language = path.stem.rpartition(".")
                if tag := tag_of(language):
                    self._files.setdefault((unicodedata.normalize("NFC", name), tag), []).append(path)

    def languages(self, names: Iterable[str]) -> list[str]:
        """Those that Referee or any of these rule files has been translated into, and English."""
        wanted = {ENGINE, *names}
        return sorted({"en", *(tag for name, tag in self._files if name in wanted)})

    def paths(self, name: str, tag: str) -> list[Path]:
        return self._files.get((name, tag), [])

    def translation(self, wanted: Iterable[str], names: Sequence[str]) -> Translation | None:
        """For rule files in the order in which they apply, in the first of these languages that is on offer."""
        tags = best_of(wanted, self.languages(names))
        messages: dict[Key, str] = {}
        for path in (path for name in (ENGINE, *names) for tag in tags for path in self.paths(name, tag)):
            found, problems = _usable(path, path.stat().st_mtime_ns if path.exists() else 0)
            messages |= found
            self.problems += problems
        return Translation(tags[-1], messages) if tags else None


def key_of(message: Message) -> Key:
    return message.context or "", message.id if isinstance(message.id, str) else message.id[0]


def read(path: Path) -> Catalog:
    """Raises RulesError for a file that is no catalogue."""
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise _refusal(path, 1, f"{error.strerror}.") from None
    if len(data) > limits.FILE_BYTES:
        raise _refusal(path, 1, f"A catalogue may have at most {limits.FILE_BYTES:,} bytes.")
    try:
        lines = io.StringIO(text_of(data), newline=None).readlines()
    except UnicodeDecodeError as error:
        raise _refusal(path, data[: error.start].count(b"\n") + 1, "This is not UTF-8. Save it as UTF-8.") from None
    for number, line in enumerate(lines, 1):
        if not _LINE.fullmatch(line.strip()):
            problem = 'A line is a comment, or a keyword and a text in straight quotes: msgstr "…". Inside, write \\".'
            raise _refusal(path, number, problem)
    catalog = _WithoutRepeats()
    parser = PoFileParser(catalog, abort_invalid=True)
    try:
        parser.parse(lines)
    except PoFileError as error:
        raise _refusal(path, error.lineno + 1, f"{str(error).rpartition(' on ')[0]}.") from None
    except (ValueError, LookupError) as error:
        raise _refusal(path, parser.offset + 1, f"This entry cannot be read: {error}.") from None
    return catalog


def mistakes(path: Path, message: Message) -> Iterator[Diagnostic]:
    """A translation has just the placeholders of its message, in any order."""
    if not isinstance(message.string, str):
        problems = ["Plural forms are not used: one and many are separate messages."]
    else:
        wanted, given = (set(parts(text)[1::2]) for text in (key_of(message)[1], message.string))
        has = f"It has {', '.join(f'{{{name}}}' for name in sorted(wanted)) or 'none'}."
        problems = [f"The message has no placeholder {{{name}}}. {has}" for name in sorted(given - wanted)]
        problems += [f"The translation lacks {{{name}}}." for name in sorted(wanted - given) if message.string]
    return (Diagnostic(str(path), message.lineno or 1, 1, "placeholder", problem) for problem in problems)


@lru_cache(maxsize=512)
def _usable(path: Path, _changed: int) -> tuple[dict[Key, str], list[Diagnostic]]:
    try:
        translated = [message for message in read(path) if message.id and message.string and not message.fuzzy]
    except RulesError as error:
        return {}, list(error.diagnostics)
    checked = [(message, list(mistakes(path, message))) for message in translated]
    good = {key_of(message): str(message.string) for message, problems in checked if not problems}
    return good, [problem for _, problems in checked for problem in problems]


def _refusal(path: Path, line: int, problem: str) -> RulesError:
    return RulesError([Diagnostic(str(path), line, 1, "catalogue", problem)])


class _WithoutRepeats(Catalog):
    """Babel would keep one of two translations of a message, and lose the other."""

    def __setitem__(self, id: str | tuple[str, ...] | list[str], message: Message) -> None:
        if id and (earlier := self.get(id, message.context)):
            raise ValueError(f"line {earlier.lineno} has the same message")
        super().__setitem__(id, message)
