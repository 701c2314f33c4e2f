"""`referee simulate`."""

import argparse
import secrets
import sys
import textwrap
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from importlib import metadata
from typing import TypeVar

from referee.cli.arguments import add_json, add_rules, load_game, whole_number
from referee.cli.output import complain, print_json, say
from referee.cli.progress import add_workers, executor_of, progress
from referee.cli.writing import add_force, add_output, check_outputs, rule_files, write
from referee.data import Data
from referee.errors import UsageError
from referee.game import Game, compile_sources, load
from referee.game.engines import ENGINES
from referee.processes import shell_line
from referee.saving import PAGE
from referee.simulate import Comparison, Lineup, Tally, compare, simulate
from referee.simulate.findings import findings
from referee.simulate.tables import COLUMNS, KEY, Row, fault_lines, tables
from referee.text import printable
from referee.wording import counted, teams_words

Total = TypeVar("Total", Tally, Comparison)

_MOST_GAMES = 10**12
_MOST_SEED = 2**53 - 1
# The terminal shows this many cards from each end of the table, and those between that changed clearly.
_END_CARDS = 5


def configure(parser: argparse.ArgumentParser) -> None:
    add_rules(parser)
    parser.add_argument(
        "--games", type=whole_number(1, _MOST_GAMES), default=1000, metavar="N", help="games to play (default 1000)"
    )
    parser.add_argument(
        "--seed",
        type=whole_number(-_MOST_SEED, _MOST_SEED),
        metavar="N",
        help="the same seed gives the same games (default: a new one, which is shown)",
    )
    parser.add_argument(
        "--first-game",
        type=whole_number(1, _MOST_GAMES),
        default=1,
        metavar="N",
        help="start at this game of the seed, to go on with a run or to play one game again",
    )
    parser.add_argument(
        "--seats",
        default="random",
        metavar="BOT,BOT",
        help="a bot for each seat, or one for all: random (default), greedy, mcts, or with a budget, as in mcts:500",
    )
    parser.add_argument(
        "--compare", action="store_true", help="play with and without the house rules and --set, and show what differs"
    )
    parser.add_argument(
        "--engine",
        choices=ENGINES,
        default="auto",
        help="what runs the rules; the results are the same (default auto: wasm, unless the run is too short to gain)",
    )
    add_output(parser, "--html", kind=PAGE, help="with --compare, also write a report with plots")
    add_force(parser)
    add_workers(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    if args.html and not args.compare:
        raise UsageError("--html writes the report of a comparison, so it needs --compare")
    bots = [name.strip() for name in args.seats.replace("，", ",").split(",")]
    lineup, engine = Lineup(load_game(args), bots, args.engine).for_run(args.games, args.compare)
    seed = secrets.randbelow(10**9) if args.seed is None else args.seed
    games = range(args.first_game, args.first_game + args.games)
    executor = executor_of(args) if args.workers or args.scheduler is not None else None
    if args.compare:
        base, other = Lineup(_base_of(args, lineup.game), bots, args.engine).for_run(args.games, with_draws=True)
        engine = "wasm" if other == "wasm" else engine
        check_outputs(args, rules=rule_files(base.game) + rule_files(lineup.game))
        pairs, found = _follow(compare(base, lineup, games, seed, executor), Comparison.empty(base, lineup), games)
        found |= {"seed": seed, **findings(pairs, base, lineup)}
        found |= {"version": metadata.version("referee"), "command": _command(args, bots, seed, pairs.games)}
        faults = [f"in the {side}, {line}" for side in ("base", "variant") for line in fault_lines(found[side])]
    else:
        tally, found = _follow(simulate(lineup, games, seed, executor), Tally(lineup.game.seats), games)
        found |= {"seed": seed, "seats": list(lineup.bots), "teams": lineup.game.teams, **tally.data()}
        faults = fault_lines(found)

    if args.json:
        print_json(found | {"engine": engine})
    elif found["games"] and args.compare:
        _print_comparison(found)
    elif found["games"]:
        _print_tally(lineup.game, found)
    for line in faults:
        complain(printable(line))
    if args.html and found["games"]:
        from referee.simulate.report import report

        write(args.html, report(found).encode())
        say(f"Wrote {args.html.path}", sys.stderr)
    if found["interrupted"]:
        complain(f"interrupted after {found['games']:,} of {counted(len(games), 'game')}")
        return 130
    return 0


def _command(args: argparse.Namespace, bots: Sequence[str], seed: int, games: int) -> str:
    """What plays the same comparison again, also if this one chose its own seed or was interrupted."""
    flags = [*(("with", rules) for rules in args.house_rules), *(("set", setting) for setting in args.settings)]
    flags += [("games", games), ("seed", seed), ("seats", ",".join(bots))]
    flags += [("first-game", args.first_game)] * (args.first_game != 1)
    return shell_line(["referee", "simulate", args.rules, "--compare", *(f"--{name}={value}" for name, value in flags)])


def _base_of(args: argparse.Namespace, variant: Game) -> Game:
    if args.house_rules or args.settings:
        return load(args.rules)
    if len(variant.sources) == 1:
        raise UsageError("--compare needs a change: give a house rule as RULES or by --with, or an option by --set")
    return compile_sources(source for source in variant.sources if source.name == variant.name)


def _follow(totals: Generator[Total, None, None], total: Total, games: range) -> tuple[Total, Data]:
    """The last total, which Ctrl-C makes an early one, and what is to be said of the run itself."""
    began = time.perf_counter()
    try:
        with closing(totals), progress("Playing", len(games)) as advance:
            for later in totals:
                done, total = total.games, later
                advance(total.games - done)
    except KeyboardInterrupt:
        pass
    seconds = time.perf_counter() - began
    return total, {"games": total.games, "seconds": seconds, "interrupted": total.games < len(games)}


def _print_tally(game: Game, found: Data) -> None:
    games, decisions, seconds = found["games"], found["decisions"], found["seconds"]
    say(printable(f"{game.title}: {counted(games, 'game')} with seed {found['seed']}, in {seconds:.2f} s."))
    say(f"{counted(decisions, 'decision')}: {decisions / games:,.1f} a game, {decisions / seconds:,.0f} a second.")
    if teams := teams_words(game.teams):
        say(teams)
    seats = [
        [f"seat {seat} ({bot})", f"{wins:,}", f"{wins / games:.1%}", f"{payoff:+z,.3f}"]
        for seat, (bot, wins, payoff) in enumerate(
            zip(found["seats"], found["wins"], found["mean_payoffs"], strict=True)
        )
    ]
    draws = ["nobody (a draw)", f"{found['draws']:,}", f"{found['draws'] / games:.1%}", ""]
    if shared := found["shared"]:
        draws = ["all (a shared score)", f"{shared:,}", f"{shared / games:.1%}", f"{found['mean_payoffs'][0]:+z,.3f}"]
    _print_columns([["Winner", "games", "share", "mean payoff"], *seats, draws])
    reasons = [[name, f"{count:,}", f"{count / games:.1%}"] for name, count in found["reasons"].items()]
    _print_columns([["Ending", "games", "share"], *reasons])
    moves = [[name, f"{count:,}", f"{count / games:,.2f}"] for name, count in found["moves"].items()]
    _print_columns([["Move", "times", "a game"], *moves])


def _print_comparison(found: Data) -> None:
    say(printable(f"Base: {found['base']['label']}. Variant: with {found['variant']['label']}."))
    games, bots = counted(found["games"], "game"), ", ".join(found["variant"]["seats"])
    say(f"{games} of each with seed {found['seed']}, in {found['seconds']:.2f} s. Seats: {bots}.")
    if teams := teams_words(found["variant"]["teams"]):
        say(teams)
    say(textwrap.fill(KEY, 100))
    for table in tables(found):
        rows = table.rows
        if table.name == "cards":
            rows = [row for at, row in enumerate(rows) if row.clear or min(at, len(rows) - 1 - at) < _END_CARDS]
        header = [table.title, *(part for column in COLUMNS for part in (column, "")), ""] if rows else [table.title]
        _print_columns([header, *map(_cells, rows)])
        if len(rows) < len(table.rows):
            say(f"These are {len(rows)} of {len(table.rows)} cards. --html and --json have them all.")
        if table.note:
            say(textwrap.fill(table.note, 100))


def _cells(row: Row) -> list[str]:
    figures = (part for column in COLUMNS for part in (row.value(column), row.interval(column)))
    return [row.label, *figures, "*" * row.clear]


def _print_columns(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the header. Names go on the left and figures on the right, and wide characters line up."""
    from rich.cells import cell_len

    shown = [[("  " if at else "") + printable(row[0]), *row[1:]] for at, row in enumerate(rows)]
    widths = [max(map(cell_len, column)) for column in zip(*shown, strict=True)]
    say()
    for label, *figures in shown:
        line = [label + " " * (widths[0] - cell_len(label)), *map(str.rjust, figures, widths[1:])]
        say("  ".join(line).rstrip())
