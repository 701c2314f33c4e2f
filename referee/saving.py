"""Writing files. Each is either whole or as it was, and a file that a user would miss is not written over."""

import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from referee.errors import UsageError

# The name of a file while it is being written. Only a process that is killed leaves one behind.
DRAFTS = ".referee-*.tmp"

# A path, or the descriptor of an open file.
File = str | Path | int

_HEAD_BYTES = 1024
# What Windows has no file of. It takes a name with a colon for a hidden part of another file.
_NO_WINDOWS_NAME = re.compile(r""".*[<>:"|?*].*|(con|prn|aux|nul|com[1-9]|lpt[1-9]) *\..*""", re.IGNORECASE)


@dataclass(frozen=True)
class FileKind:
    """`start` matches the start of such a file. It is None for a kind that people edit, which only `force` replaces.

    A `signed` file cannot be made again, so one that is in the way is given another name.
    """

    name: str
    start: bytes | None = None
    signed: bool = False


LOG = FileKind("a log", rb'\{"type":"header"', signed=True)
GZIP_LOG = FileKind("a compressed log", rb"\x1f\x8b", signed=True)
RECEIPT = FileKind("a receipt", rb'\{"receipt":', signed=True)
PAGE = FileKind("a page that Referee made", rb"<!doctype html>\n<html[^>]*>\n<head>\n(<meta .*\n)*.*default-src 'none'")
CARD_TABLE = FileKind("a table of cards")
RULES = FileKind("a rule file")
BACKUP = FileKind("a backup")


class Output:
    """A file that a command is asked to write. It is checked when it is made, which is before the command's work.

    `inputs` has the files that the command reads, under a noun for each group. Not even `force` replaces those.
    """

    def __init__(
        self, path: Path, kind: FileKind, *, force: bool = False, inputs: Mapping[str, Iterable[File]] | None = None
    ) -> None:
        self.path = path
        self._kind = kind
        self._force = force
        with _errors_of(path):
            if sys.platform == "win32" and _NO_WINDOWS_NAME.fullmatch(path.name):
                raise UsageError(f"{path}: Windows allows no file of this name")
            if path.is_dir():
                raise UsageError(f"{path}: this is a folder")
            if not path.parent.is_dir():
                raise UsageError(f"{path}: there is no folder {path.parent}")
            if path.is_file() or not path.exists():
                for noun, files in (inputs or {}).items():
                    if any(_is_same(path, file) for file in files):
                        raise UsageError(f"{path}: this would write over the {noun}. Write to another file.")
            if not self.is_stream:
                self._refuse_to_lose()
                if not self._is_written_in_place():
                    _new_draft(path).unlink()

    @property
    def is_stream(self) -> bool:
        """Whether it is a pipe, a device, or wherever standard output or error goes. These are added to."""
        return _standard_stream(self.path) is not None or (self.path.exists() and not self.path.is_file())

    def write(self, data: bytes) -> Path | None:
        """Give the new name of a signed file that was in the way, if there was one."""
        path = self.path
        with _errors_of(path):
            if (descriptor := _standard_stream(path)) is not None:
                sys.stdout.flush()
                with open(descriptor, "wb", closefd=False) as stream:
                    stream.write(data)
            elif self.is_stream or self._is_written_in_place():
                path.write_bytes(data)
            elif not self._kind.signed:
                self._refuse_to_lose()
                save(path, data)
            elif not (_size(path) == len(data) and path.read_bytes() == data):
                # Whatever has come to lie there meanwhile, a match that has been played must not be lost.
                with drafted(path) as draft:
                    draft.write_bytes(data)
                    _sync(draft, os.O_RDWR)
                    return _set_aside(path) if _size(path) and not self._force else None
        return None

    def _refuse_to_lose(self) -> None:
        path, kind = self.path, self._kind
        _require_writable(path)
        if self._force or not _size(path):
            return
        if kind.start is None:
            raise UsageError(f"{path} exists already. Add --force to overwrite it.")
        with path.open("rb") as file:
            if not re.match(kind.start, file.read(_HEAD_BYTES).replace(b"\r", b"")):
                raise UsageError(f"{path} is not {kind.name}, and would be lost. Add --force to overwrite it.")

    def _is_written_in_place(self) -> bool:
        """A read-only folder has no room for a draft. A file in it can still be written, if it may be lost."""
        may_be_lost = self._force or not self._kind.signed or not _size(self.path)
        return self.path.is_file() and may_be_lost and not is_writable(_resolved(self.path).parent)


def save(path: Path, data: bytes) -> None:
    """Make or replace a file. It is for the caller to know that what is there may be lost."""
    with drafted(path) as draft:
        draft.write_bytes(data)


@contextmanager
def drafted(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Give an empty file to fill, which then takes the place of `path`. A link stays a link.

    A `private` file is for this user only. Any other keeps the permissions of the file that it replaces.
    """
    with _errors_of(path):
        _require_writable(path)
        draft = _new_draft(path, private=private)
        try:
            if not private:
                with suppress(OSError):  # There may be no such file, and FAT has no permissions.
                    shutil.copymode(path, draft)
            yield draft
            _sync(draft, os.O_RDWR)
            _replace(draft, _resolved(path))
        finally:
            draft.unlink(missing_ok=True)


def flush_to_disk(folder: Path, files: Iterable[Path] = ()) -> None:
    """Make these files and their names in the folder outlast a power cut, before their originals are deleted."""
    for file in files:
        _sync(file, os.O_RDWR)
    with suppress(OSError):  # Windows cannot open a folder.
        _sync(folder, os.O_RDONLY)


def create_secret(path: Path, data: bytes) -> None:
    """Make a file for this user only, unless there is one. Of two processes that do so at once, the first one wins."""
    target, draft = _resolved(path), _new_draft(path, private=True)
    try:
        draft.write_bytes(data)
        _sync(draft, os.O_RDWR)
        with suppress(FileExistsError):
            try:
                os.link(draft, target)
            except OSError:
                # FAT has no hard links. There the name is claimed first, so the file is empty for a moment.
                target.touch(0o600, exist_ok=False)
                draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    flush_to_disk(target.parent)


def is_writable(folder: Path) -> bool:
    """Windows calls every folder writable, so there only trying tells."""
    if not os.access(folder, os.W_OK):
        return False
    try:
        _new_draft(folder / "trial").unlink()
    except PermissionError:
        return False
    return True


def ignores_permissions(path: Path) -> bool:
    """Whether a file made for this user only, beside `path`, is open to others all the same. On a FAT drive it is."""
    try:
        draft = _new_draft(path, private=True)
    except OSError:
        return False
    try:
        return bool(draft.stat().st_mode & 0o077)
    finally:
        draft.unlink()


@contextmanager
def _errors_of(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror or error}") from None


def _require_writable(path: Path) -> None:
    if path.exists() and not os.access(path, os.W_OK):
        raise UsageError(f"{path} is read-only.")
    if sys.platform == "win32" and path.is_file():
        _replace(path, path)  # This changes nothing, and fails just when replacing the file would.


def _replace(source: Path, target: Path) -> None:
    """Windows replaces no file that is open. A virus scanner has each new one open, but only for a moment."""
    if sys.platform != "win32":
        source.replace(target)
        return
    for _ in range(20):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.1)
    raise UsageError(f"{target} cannot be replaced. If it is open in another program, close it there.")


def _new_draft(path: Path, *, private: bool = False) -> Path:
    draft = _resolved(path).with_name(DRAFTS.replace("*", secrets.token_hex(8)))
    draft.touch(0o600 if private else 0o666, exist_ok=False)
    return draft


def _set_aside(path: Path) -> Path:
    """Rename `match.jsonl` to `match.1.jsonl`, or to the first such name that is free."""
    target = _resolved(path) if path.is_symlink() else path
    stem, dot, endings = target.name.partition(".")
    names = (target.with_name(f"{stem}.{number}{dot}{endings}") for number in count(1))
    return target.rename(next(name for name in names if not os.path.lexists(name)))


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _resolved(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _is_same(path: Path, other: File) -> bool:
    try:
        ours = path.stat()
        # Windows gives every pipe and device the number 0.
        return ours.st_ino != 0 and os.path.samestat(ours, os.stat(other))
    except OSError:
        return not isinstance(other, int) and _resolved(path) == _resolved(other)


def _standard_stream(path: Path) -> int | None:
    return next((descriptor for descriptor in (1, 2) if _is_same(path, descriptor)), None)
