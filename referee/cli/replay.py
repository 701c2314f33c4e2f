"""`referee replay`: re-run a log, and tell it, draw it, ask a bot about it or try it under other rules."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from referee.cli.arguments import add_json, add_overlays, load_game, options_of, whole_number
from referee.cli.audit import add_budget, budget_of, given_up
from referee.cli.language import add_language, translation_for
from referee.cli.output import complain, print_json, say
from referee.cli.writing import add_force, add_output, check_outputs, write
from referee.errors import UsageError
from referee.executor import Executor
from referee.game import Game, Source, bundled_names, compile_sources, complete_upload, untimed
from referee.replay.bulk import find_logs
from referee.replay.compare import Difference, compare
from referee.replay.moment import Moment
from referee.replay.page import page
from referee.replay.reading import read_file, read_stream
from referee.replay.story import ALL, SPECTATOR, Story, Viewpoint, tell
from referee.saving import PAGE
from referee.text import printable
from referee.translation import UNTRANSLATED, Translation
from referee.wording import teams_words

Result = TypeVar("Result")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", help="a log, plain or gzip, or - for stdin")
    parser.add_argument(
        "--view",
        type=_viewpoint,
        default=ALL,
        metavar="WHO",
        help="tell only what this seat (0, 1, ...) or a `spectator` knew (default: all)",
    )
    parser.add_argument(
        "--at",
        type=whole_number(0, 10**9),
        metavar="MOVE",
        help="show the table and the legal moves after this move; 0 is the start",
    )
    parser.add_argument("--detail", action="store_true", help="also tell each die and each card that a move moved")
    add_output(parser, "--html", kind=PAGE, help="write one self-contained page that steps through the match")
    add_force(parser)
    parser.add_argument(
        "--rules", metavar="RULES", help="re-run under these rules, and find the first move that goes differently"
    )
    add_overlays(parser)
    bots = parser.add_argument_group("asking a bot")
    bots.add_argument(
        "--bot",
        dest="bots",
        action="append",
        default=[],
        metavar="PLAYER",
        help="with --at: show what this built-in bot or bot command plays there (repeatable)",
    )
    bots.add_argument("--bot-seed", type=whole_number(0, 2**53), metavar="N", help="fix the bot's own dice")
    bots.add_argument(
        "--bot-seconds",
        type=whole_number(0, 10**6),
        default=60,
        metavar="N",
        help="how long a command has to start and move; 0 is no limit (default %(default)s)",
    )
    add_language(parser)
    add_json(parser)
    add_budget(parser)
    parser.epilog = "Without --rules, --with and --set change the log's own rules."


def run(args: argparse.Namespace) -> int:
    comparing = bool(args.rules or args.house_rules or args.settings)
    if comparing + (args.html is not None) + (args.at is not None) > 1:
        raise UsageError("--at, --html and other rules are three ways to replay: give one")
    if comparing and args.view != ALL:
        raise UsageError("a comparison of rules sees everything, so it takes no --view")
    if args.bots and args.at is None:
        raise UsageError("--bot needs --at MOVE, the move after which the bot is asked")
    if os.path.isdir(args.log):
        example = next((log.path for log in find_logs([args.log]) if not log.error), None)
        raise UsageError(f"{args.log} is a folder. Give one log" + (f", such as {example}" if example else ""))
    check_outputs(args, log=[0 if args.log == "-" else args.log])
    data = read_stream(sys.stdin.buffer) if args.log == "-" else read_file(args.log)
    story, lines, more = (_compare if comparing else _draw if args.html is not None else _tell)(args, data)
    verdict, damage = story.verdict, story.damage
    if verdict.given_up:
        raise UsageError(printable(f"{args.log}: {given_up(verdict.given_up)}"))
    if args.json:
        print_json(verdict.to_json() | more | {"error": damage and str(damage)})
    else:
        for line in lines:
            say(printable(line))
    if damage is not None:
        sys.stdout.flush()
        complain(printable(f"{args.log}: {damage}"))
        return 1
    if not verdict.valid:
        complain(printable(f"{args.log}: the log replays, but it is not signed, so it would not pass an audit"))
    return 1 if any(answer["failure"] for answer in more.get("bots", ())) else 0


def _tell(args: argparse.Namespace, data: bytes) -> tuple[Story, list[str], dict[str, Any]]:
    translate = _translator(args)
    story = _under_budget(
        args, partial(tell, viewpoint=args.view, at=args.at, detail=args.detail, translate=translate), data
    )
    verdict, tr = story.verdict, story.wording.tr if story.wording else UNTRANSLATED
    more: dict[str, Any] = {"story": [{"move": number, "text": texts} for number, texts in story.passages]}
    if args.at is None:
        lines = [*_heading(story), *story.lines()]
        if story.damage is None:
            lines += [
                "",
                tr("Replayed {number} decisions, to the same result as the log's.", number=f"{verdict.decisions:,}"),
            ]
        return story, lines, more
    if story.view is None and story.damage is None:
        raise UsageError(f"there is no table at move {args.at}: the match has {verdict.decisions:,} moves")
    numbered = [index for index, (number, _) in enumerate(story.passages) if number is not None]
    story.passages = story.passages[numbered[-1] if numbered else 0 :]
    lines = [*_heading(story), *story.lines(), "", *story.table] if story.view else []
    more |= {"table": story.view, "decisions_open": [asdict(asked) for asked in story.decisions]}
    answers = _ask(args, data, story) if args.bots and story.view else []
    for asked in story.decisions:
        assert story.wording is not None
        lines += ["", *asked.lines(story.wording)]
        lines += [line for answer in answers if answer["seat"] == asked.seat for line in _answer_lines(answer)]
    return story, lines, more | ({"bots": answers} if args.bots else {})


def _translator(args: argparse.Namespace) -> Callable[[Game], Translation]:
    return partial(_translation, argparse.Namespace(lang=args.lang, json=args.json), Path(args.log).parent)


def _translation(args: argparse.Namespace, beside_log: Path, game: Game) -> Translation:
    return translation_for(args, game, beside_log)


def _ask(args: argparse.Namespace, data: bytes, story: Story) -> list[dict[str, Any]]:
    """The log has just replayed within its budget, so it may now do so in this process."""
    # These bring in gRPC, which the other ways to replay do without.
    from referee.client.players import parse_player
    from referee.client.rehearsal import rehearse

    players = list(map(parse_player, args.bots))
    if any(player.is_human for player in players):
        raise UsageError("--bot takes a built-in bot or a bot command, not `human`")
    if not story.decisions:
        waiting = " and ".join(f"seat {seat}" for seat in (story.view or {})["to_act"])
        who = "a spectator" if args.view == SPECTATOR else f"seat {args.view}"
        cause = f"{who} has no decision, and the match waits for {waiting}" if waiting else "the match is over"
        raise UsageError(f"no bot can be asked after move {args.at}: {cause}")
    moment, answers = Moment(data, args.at), []
    for asked, player in product(story.decisions, players):
        answer = rehearse(moment, asked.seat, player, args.bot_seed, args.bot_seconds)
        same = answer.played is not None and answer.played == asked.played
        answers.append({"bot": player.name, "seat": asked.seat, **asdict(answer), "as_in_log": same})
    return answers


def _answer_lines(answer: dict[str, Any]) -> Iterator[str]:
    for message, times in Counter(answer["refusals"]).items():
        yield f"{answer['bot']} is refused{f' {times:,} times' * (times > 1)}: {message}"
    if answer["played"] is None:
        yield f"{answer['bot']} {answer['failure']}."
    else:
        yield f"{answer['bot']} plays{' the same' * answer['as_in_log']}: {answer['played']['label']}"
    if answer["note"]:
        yield f"  Its note: {answer['note']}"


def _draw(args: argparse.Namespace, data: bytes) -> tuple[Story, list[str], dict[str, Any]]:
    # Without --lang, the page follows the browser of whoever opens it.
    translate = None if args.lang is None else _translator(args)
    folders = Path(), Path(args.log).parent
    text, story = _under_budget(args, partial(page, viewpoint=args.view, folders=folders, translate=translate), data)
    if not story.verdict.header:
        return story, [], {}
    write(args.html, text.encode())
    return story, [] if args.html.is_stream else [f"Wrote {args.html.path}."], {"html": str(args.html.path)}


def _compare(args: argparse.Namespace, data: bytes) -> tuple[Story, list[str], dict[str, Any]]:
    if args.rules is not None:
        other_rules = partial(_instead, tuple(load_game(args).sources), options_of(args))
    else:
        bundled = [name for name in args.house_rules if name in bundled_names() and not os.path.isfile(name)]
        files = [(os.path.basename(path), read_file(path)) for path in args.house_rules if path not in bundled]
        other_rules = partial(_on_top, files, bundled, options_of(args))
    found = _under_budget(args, partial(compare, other_rules=other_rules), data)
    lines = _heading(found.story)
    if found.other_choices is not None:
        lines += [f"The choices first differ after {_place(found.other_choices)}:"]
        lines += [f"  {text}" for text in found.other_choices.what]
    if (difference := found.difference) is not None:
        lines += [f"The match first goes differently at {_place(difference)}:"]
        lines += [f"  {text}" for text in difference.what]
        for title, texts in (("In the log:", difference.logged), ("Under the other rules:", difference.other)):
            lines += [title, *(f"  {text}" for text in texts)] if texts else []
    elif found.story.damage is None:
        lines += [f"All {found.story.verdict.decisions:,} moves go the same way under the other rules."]
    more = {"difference": found.difference, "other_choices": found.other_choices}
    return found.story, lines, {key: value and asdict(value) for key, value in more.items()}


def _instead(sources: tuple[Source, ...], settings: dict[str, str], logged: Game) -> Game:
    """An option that the match changed from its default stays changed, so that only the rules differ."""
    known = compile_sources(sources, settings).options
    changed = (option for option in logged.describe()["options"] if option["value"] != option["default"])
    return compile_sources(sources, {one["name"]: one["value"] for one in changed if one["name"] in known} | settings)


def _on_top(files: list[tuple[str, bytes]], bundled: list[str], settings: dict[str, str], logged: Game) -> Game:
    own = [(f"{source.name}.rules", source.text) for source in logged.sources]
    return _instead(complete_upload([*own, *files], bundled), settings, logged)


def _under_budget(args: argparse.Namespace, work: Callable[[bytes], Result], data: bytes) -> Result:
    def lost(_: bytes, why: str) -> Result:
        raise UsageError(printable(f"{args.log}: {given_up(why)}"))

    with Executor(1, budget=budget_of(args)) as executor:
        return next(executor.map(partial(_untimed, work), [data], lost))


def _untimed(work: Callable[[bytes], Result], data: bytes) -> Result:
    with untimed():
        return work(data)


def _heading(story: Story) -> list[str]:
    if story.wording is None:
        return []
    tr, names = story.wording.tr, story.verdict.names
    seats = story.wording.seating([names.get(seat, "") for seat in range(max(names, default=0) + 1)])
    match = tr("{game}, match {match}", game=story.wording.game, match=story.verdict.header["match"])
    match += (tr(": ") + seats if seats else "") + tr(". ").rstrip()
    return [match, *filter(None, [tr.text(teams_words(story.verdict.teams))]), ""]


def _place(difference: Difference) -> str:
    return (f"move {difference.move}" if difference.move else "the start") + f" (line {difference.line})"


def _viewpoint(text: str) -> Viewpoint:
    if text in (ALL, SPECTATOR):
        return text
    if not text.isdecimal() or len(text) > 9:
        raise argparse.ArgumentTypeError(f"give a seat's number, {SPECTATOR} or {ALL}")
    return int(text)
