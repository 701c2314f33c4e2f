"""`--lang`: the language in which a command speaks to players."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from referee.cli.output import print_diagnostics
from referee.errors import UsageError
from referee.game import Game
from referee.resources import data_folder
from referee.translation import UNTRANSLATED, Translation
from referee.translation.catalogues import Catalogues
from referee.translation.languages import best_of, system_languages


def add_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lang", metavar="LANGUAGE", help="the language for people, such as zh-Hant or zh-Hans (default: the system's)"
    )


def wanted_languages(args: argparse.Namespace) -> list[str]:
    """What a program reads does not change with the system's language."""
    if args.lang is not None:
        return [args.lang]
    return ["en"] if getattr(args, "json", False) else [*system_languages(), "en"]


def folders_of(game: Game | None) -> list[Path]:
    """Where a user's catalogues may be: the current folder, and beside the rule files."""
    files = (Path(source.path) for source in (game.sources if game else ()) if source.path)
    return [Path(), *(file.parent for file in files if not file.is_relative_to(data_folder("rules")))]


def translation_for(args: argparse.Namespace, game: Game, *more_folders: Path) -> Translation:
    description = game.describe()
    names = [file["name"] for file in description["files"]]
    return translation_of(args, names, [*folders_of(game), *more_folders]).knowing(description)


def translation_of(
    args: argparse.Namespace, names: Sequence[str], folders: Sequence[Path], served: Translation | None = None
) -> Translation:
    """For the rule files of these names, on top of what a server has. Mistakes are printed, and stop nothing."""
    catalogues = Catalogues(folders)
    found = catalogues.translation(wanted_languages(args), names)
    print_diagnostics(catalogues.problems, sys.stderr)
    offers = [one for one in (served, found) if one]
    if tags := best_of(wanted_languages(args), (one.language for one in offers)):
        return Translation(
            tags[-1], {key: text for one in offers if one.language in tags for key, text in one.messages.items()}
        )
    if args.lang is not None:
        raise UsageError(
            f"--lang {args.lang}: there is no such translation. There are {', '.join(catalogues.languages(names))}. "
            "`referee translate` starts a new one."
        )
    return UNTRANSLATED
