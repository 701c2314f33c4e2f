"""`referee lsp`: a language server on standard input and output."""

import argparse
import sys

from referee.errors import UsageError
from referee.lsp.server import serve


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="changes nothing; some editors always pass it")


def run(args: argparse.Namespace) -> int:
    if sys.stdin.isatty():
        raise UsageError("This command is for an editor to start. docs/editors.md says how to set one up.")
    return serve()
