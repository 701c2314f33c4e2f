"""`referee compile`: write the rules as a WebAssembly module."""

import argparse
import sys

from referee.cli.arguments import add_rules, load_game
from referee.cli.output import say
from referee.cli.writing import add_force, add_output, check_outputs, rule_files, write
from referee.errors import UsageError
from referee.game.module import GameModule
from referee.saving import FileKind

_MODULE = FileKind("a WebAssembly module", rb"\x00asm")


def configure(parser: argparse.ArgumentParser) -> None:
    add_rules(parser)
    add_output(parser, "--wasm", kind=_MODULE, help="write the module here")
    add_force(parser)


def run(args: argparse.Namespace) -> int:
    if args.wasm is None:
        raise UsageError("say where to write the module, as in --wasm game.wasm")
    game = load_game(args)
    check_outputs(args, rules=rule_files(game))
    binary = GameModule(game).binary
    write(args.wasm, binary)
    say(f"Wrote {args.wasm.path}, {len(binary):,} bytes.", sys.stderr)
    return 0
