"""`referee tournament`: a round robin between bots, with ratings."""

import argparse
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from referee.cli.arguments import add_json, add_rules, load_game, options_of, whole_number
from referee.cli.output import complain, csv_output, print_json, say
from referee.cli.progress import add_workers, executor_of, progress
from referee.cli.seating import add_clocks, add_seed, clocks_of
from referee.cli.standings import print_standings
from referee.client.hosting import ClockSettings
from referee.client.players import parse_player
from referee.errors import UsageError
from referee.executor import Executor
from referee.ledger.folder import log_file, save_standings
from referee.ledger.standings import Row, as_csv
from referee.tournament.folder import Folder, output_file
from referee.tournament.matches import check_executor, play_matches
from referee.tournament.opening import folder_for
from referee.tournament.schedule import MOST_MATCHES, Schedule, named_apart
from referee.tournament.scores import Score


def configure(parser: argparse.ArgumentParser) -> None:
    add_rules(parser)
    parser.add_argument(
        "bots",
        metavar="BOT",
        nargs="+",
        help="random, greedy, mcts, mcts:N, a Python file, or a command line in quotes; NAME=BOT names it",
    )
    parser.add_argument(
        "--rounds",
        type=whole_number(1, MOST_MATCHES),
        default=10,
        metavar="N",
        help="in a round, each pair of bots plays once from each seat (default 10)",
    )
    add_seed(parser, "fix the deals and the built-in bots; a bot that guesses the seed knows the cards")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FOLDER",
        help="for logs and results (default: tournament, or tournament-2 and so on)",
    )
    add_workers(parser)
    add_json(parser)
    parser.add_argument("--csv", action="store_true", help="print the standings as CSV and nothing else")
    add_clocks(parser, ClockSettings(move=10, start=30, illegal_moves=20), "clocks, for matches with a bot command")
    parser.epilog = "To resume a tournament that was interrupted, give the same command again."


def run(args: argparse.Namespace) -> int:
    if args.json and args.csv:
        raise UsageError("give --json or --csv, but not both. The folder gets both in any case")
    bots = named_apart(list(map(parse_player, args.bots)))
    schedule, executor = Schedule(load_game(args), bots, args.rounds, args.seed, clocks_of(args)), executor_of(args)
    check_executor(schedule, executor)
    with folder_for(args.out, schedule, options_of(args)) as folder:
        _resume(folder, schedule)
        schedule, standings = folder.schedule, folder.standings
        if standings.matches == schedule.matches or _play(folder, executor):
            folder.end()
        if len(folder.keys) > 1:
            signed = ", ".join(f"{key} from match {first}" for key, first in folder.keys.items())
            complain(f"more than one key has signed the logs, so give each to referee audit --key: {signed}")
        document = {"folder": str(folder.path), "without_log": folder.without_log, **folder.document()}
        if complete := document["complete"]:
            save_standings(folder.path, document)
    rows = [Row(**row) for row in document["standings"]]
    if args.json:
        print_json(document)
    elif args.csv:
        with csv_output() as table:
            table.write(as_csv(rows))
    else:
        say(f"{schedule.game.title}: {standings.matches:,} matches.\n")
        print_standings(rows)
        say(f"\nRatings are on the scale of Elo, with a 95% margin. To check the folder: referee audit {folder.path}")
    if not complete:
        sys.stdout.flush()
        complain(f"stopped after {standings.matches:,} of {schedule.matches:,} matches. The same command resumes.")
    return 130 if not complete else 1 if standings.aborted else 0


def _resume(folder: Folder, asked: Schedule) -> None:
    had_key = folder.key_file.exists()
    folder.resume()
    played, scheduled = folder.standings.matches, folder.schedule.matches
    if played:
        complain(f"{folder.path} has {played:,} of the {scheduled:,} matches already")
    if folder.schedule.game is not asked.game:
        complain("the bundled rules have changed since this tournament began, so it keeps those that are in its logs")
    if folder.without_log:
        first, others = folder.path / log_file(folder.without_log[0]), len(folder.without_log) - 1
        logs = f"{first} and {others:,} more are" if others else f"{first} is"
        complain(f"{logs} missing or damaged. A finished match is not played again, so its result stands unproven")
    if 0 < played < scheduled and not had_key:
        complain(f"{folder.key_file} is missing, so the matches to come are signed with a new key")


def _play(folder: Folder, executor: Executor) -> bool:
    """False if it was interrupted. Nothing more may then be stored, since that may have cut a match's storing short."""
    folder.clear_standings()
    with (
        _until_stopped(),
        progress("Playing", folder.schedule.matches - folder.standings.matches) as advance,
        closing(play_matches(folder, executor)) as scores,
    ):
        for score in scores:
            _report_trouble(score, folder.path)
            advance(1)
        return True
    return False


@contextmanager
def _until_stopped() -> Iterator[None]:
    """Ctrl-C or SIGTERM ends the block in good order, so that what was done can be reported."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        pass
    finally:
        signal.signal(signal.SIGTERM, before)


def _report_trouble(score: Score, folder: Path) -> None:
    for forfeit in score.forfeits:
        output = folder / output_file(score.match, forfeit["seat"])
        kept = f" See {output}" if output.exists() else ""
        complain(f"match {score.match}: {score.seats[forfeit['seat']]} {forfeit['why']}, and forfeits.{kept}")
    if score.reason == "aborted":
        complain(
            f"match {score.match} was aborted, and is not rated. See referee replay {folder / log_file(score.match)}"
        )
