"""`referee translate`: make or update catalogues, and check them."""

import argparse
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from referee.authoring import extracting
from referee.cli.arguments import add_json
from referee.cli.output import print_diagnostics, print_json, say
from referee.compiler.link.files import find, stem
from referee.errors import Diagnostic, RulesError, UsageError
from referee.game import load
from referee.resources import data_folder
from referee.saving import save
from referee.translation import catalogues
from referee.translation.catalogues import ENGINE, SUFFIX, WEB, Catalogues
from referee.translation.languages import best_of, tag_of
from referee.wording import counted


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "rules",
        metavar="RULES",
        nargs="+",
        help=f"rule files, bundled names, `{ENGINE}` for Referee's own sentences, or `{WEB}` for the web app's",
    )
    parser.add_argument("--lang", required=True, metavar="LANGUAGE", help="a tag such as zh-Hant, de or pt-BR")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if anything is untranslated")
    add_json(parser)
    parser.epilog = (
        "NAME.LANGUAGE.po goes beside its rule file, or for what is bundled, in the current folder. "
        "Exit status 1 means that a catalogue has a mistake."
    )


def run(args: argparse.Namespace) -> int:
    if (language := tag_of(args.lang)) is None:
        raise UsageError(f"--lang {args.lang}: there is no such language. Give a tag such as zh-Hant, de or pt-BR.")
    reports, problems = [], list[Diagnostic]()
    for name, folder, wanted in _subjects(args.rules):
        # A new catalogue for something bundled starts from the bundled one.
        known = Catalogues([folder]).paths(name, language)
        own = [path for path in known if path.parent.samefile(folder)]
        path = own[-1] if own else folder / f"{name}.{language}{SUFFIX}"
        start = own or (known if folder == Path() else [])
        try:
            old = catalogues.read(start[-1]) if start else extracting.new_catalogue(name, language)
        except RulesError as error:
            problems += error.diagnostics
            continue
        catalog = extracting.updated(old, wanted, f"{name}.rules")
        if not args.check:
            save(path, extracting.as_bytes(catalog))
            catalog = catalogues.read(path)
        messages = [message for message in catalog if message.id]
        problems += (found for message in messages for found in catalogues.mistakes(path, message))
        missing = [message.id for message in messages if not message.string or message.fuzzy]
        reports.append({"file": str(path), "messages": len(messages), "missing": missing})
        if not args.json:
            say(f"{path}: {counted(len(messages), 'message')}, {len(missing) or 'none'} still to translate.")
    failed = bool(problems) or (args.check and any(report["missing"] for report in reports))
    if args.json:
        print_json({"ok": not failed, "catalogues": reports, "diagnostics": [asdict(one) for one in problems]})
        return int(failed)
    print_diagnostics(problems)
    if ENGINE not in args.rules and not best_of([language], Catalogues([Path()]).languages([])):
        say(f"Referee's own sentences will stay in English. For those: referee translate {ENGINE} --lang {language}")
    return int(failed)


def _subjects(given: list[str]) -> Iterator[tuple[str, Path, list[extracting.Wanted]]]:
    """For each thing to translate: its name, the folder of its catalogue, and its messages."""
    for rules in given:
        if rules == ENGINE:
            yield ENGINE, Path(), extracting.of_engine()
        elif rules == WEB:
            yield WEB, Path(), extracting.of_web()
        else:
            path = find(rules)
            folder = Path() if path.is_relative_to(data_folder("rules")) else path.parent
            yield stem(path.name), folder, extracting.of_rules(load(path), stem(path.name))
