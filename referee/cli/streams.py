"""The command's arguments and standard streams, made the same on Windows as on other systems."""

import errno
import glob
import io
import os
import sys


def arguments() -> list[str]:
    """Windows's shells leave it to a program to expand `*`."""
    if sys.platform != "win32":
        return sys.argv[1:]
    return [found for word in sys.argv[1:] for found in _matches(word) or [word]]


def set_up_streams() -> None:
    if sys.platform == "win32":
        _use_utf8()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def is_broken_pipe(error: OSError) -> bool:
    """Windows's C library reports a write to a pipe that nobody reads as an invalid argument."""
    if sys.platform == "win32" and error.errno == errno.EINVAL and not (error.winerror or error.filename):
        return True
    return isinstance(error, BrokenPipeError)


def _matches(word: str) -> list[str]:
    return sorted(glob.glob(word.replace("[", "[[]"))) if "*" in word else []


def _use_utf8() -> None:
    """A console takes Unicode. A file or a pipe would get the system's code page, which lacks most characters."""
    is_chosen = bool(os.environ.get("PYTHONIOENCODING"))
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            encoding, newline = ("utf-8-sig", None) if stream is sys.stdin else ("utf-8", "")
            stream.reconfigure(encoding=None if is_chosen else encoding, newline=newline)
    if not is_chosen:
        os.environ["PYTHONIOENCODING"] = "utf-8"  # For bots, which would fail at the first card that they print.
