"""`referee fmt`: lay out rule files in the one standard way."""

import argparse
import difflib
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from referee import limits
from referee.cli.arguments import add_json
from referee.cli.output import complain, print_diagnostics, print_json, say
from referee.compiler.link.files import SUFFIX, find, read_file
from referee.errors import Diagnostic, RefereeError, RulesError, UsageError
from referee.saving import save
from referee.syntax.formatter import formatted
from referee.syntax.source import Source, decode
from referee.wording import counted


def configure(parser: argparse.ArgumentParser) -> None:
    summary = "a rule file, a folder of them, or - to go from standard input to standard output"
    parser.add_argument("paths", metavar="RULES", nargs="+", help=summary)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if a file is not laid out")
    parser.add_argument("--diff", action="store_true", help="as --check, and show what would change")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    checking = args.check or args.diff
    if args.paths == ["-"]:
        return _filter(checking=checking, as_json=args.json)
    paths = list(dict.fromkeys(path for given in args.paths for path in _files(given)))
    changed: list[str] = []
    diagnostics: list[Diagnostic] = []
    status = 0
    for path in paths:
        try:
            source = read_file(path)
            text = formatted(source)
            if text.encode() == path.read_bytes():
                continue
            if not checking:
                save(path, text.encode())
            changed.append(str(path))
            if not args.json:
                say(f"{path}: {'is not laid out' if checking else 'laid out'}" + (_diff(source, text) * args.diff))
        except RulesError as error:
            diagnostics += error.diagnostics
            print_diagnostics(error.diagnostics, sys.stderr)
        except RefereeError as error:
            complain(str(error))
            status = max(status, 2 if isinstance(error, UsageError) else 1)
    if args.json:
        print_json({"files": len(paths), "changed": changed, "diagnostics": [asdict(one) for one in diagnostics]})
    elif not (changed or diagnostics or status):
        say(f"Nothing to change in {counted(len(paths), 'file')}.")
    return max(status, int(bool(diagnostics or (checking and changed))))


def _files(given: str) -> Iterator[Path]:
    if not Path(given).is_dir():
        yield find(given)
    elif found := sorted(path for path in Path(given).rglob(f"*{SUFFIX}") if path.is_file()):
        yield from found
    else:
        raise UsageError(f"{given} holds no {SUFFIX} file.")


def _filter(*, checking: bool, as_json: bool) -> int:
    if as_json:
        raise UsageError("--json needs files, since - prints the rules themselves.")
    data = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
    text = formatted(Source("input", decode(data, "<stdin>"), "<stdin>")).encode()
    if not checking:
        sys.stdout.buffer.write(text)
    return int(checking and text != data)


def _diff(source: Source, text: str) -> str:
    changes = list(difflib.unified_diff(source.lines, text.split("\n"), lineterm="", n=1))[2:]
    return "\n" + ("\n".join(changes) or "Only its encoding or its line ends differ.")
