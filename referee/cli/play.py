"""`referee play`: one match through an embedded server, with its log written and replayed."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from referee.cli.arguments import add_json, add_rules, load_game
from referee.cli.language import add_language, translation_for
from referee.cli.output import complain, print_json, say
from referee.cli.seating import add_clocks, add_seed, clocks_of
from referee.cli.writing import add_force, add_output, bot_files, check_default_folder, check_outputs, rule_files, write
from referee.client.hosting import ClockSettings, HostedMatch, client_errors, own_server
from referee.client.players import HUMAN, Player, parse_seats
from referee.errors import RefereeError, UsageError
from referee.replay import audit_log
from referee.saving import LOG, Output
from referee.story import Wording
from referee.terminal.narrator import Narrator, outcome
from referee.wording import teams_words
from referee_client import Result, watch


def configure(parser: argparse.ArgumentParser) -> None:
    add_rules(parser, default="kn_beta46")
    parser.add_argument(
        "--seats",
        metavar="PLAYER,...",
        help="a player for each seat, or one for them all: human, random, greedy, mcts, mcts:N, "
        "a Python file or a bot's command line (default random, or with --web, you against greedy)",
    )
    parser.add_argument("--web", action="store_true", help="play in the browser, until Ctrl-C")
    add_seed(parser, "fix the dice, the draws and the built-in bots")
    add_output(parser, "--log", kind=LOG, help="where to write the log (default match-ID.jsonl)")
    add_force(parser)
    add_language(parser)
    add_json(parser)
    add_clocks(parser, ClockSettings(start=120, illegal_moves=100))
    parser.epilog = "Exit status 1 means that a rule went wrong, that a bot forfeited, or that the log did not replay."


def run(args: argparse.Namespace) -> int:
    game = load_game(args)
    if args.web and args.json:
        raise UsageError("--web prints links for people, so it does not go with --json")
    usual = ",".join([HUMAN, *["greedy"] * (game.seats - 1)]) if args.web else "random"
    players, clocks = parse_seats(usual if args.seats is None else args.seats, game.seats), clocks_of(args)
    check_outputs(args, rules=rule_files(game), bot=bot_files(*(player.command for player in players)))
    check_default_folder(args.log)
    wording = Wording(game.describe(), translation_for(args, game))
    tr, names = wording.tr, [player.name for player in players]
    if args.web:
        from referee.cli.play_web import play_in_browser

        return play_in_browser(args, game, wording, players, clocks)
    interrupted = False
    with client_errors(), own_server(game) as host, HostedMatch(host, game, players, clocks, args.seed) as match:
        if not args.json:
            where = tr(
                "{game}, on {address}: {seats}. ", game=wording.game, address=host.address, seats=wording.seating(names)
            )
            say((where + tr.text(teams_words(game.teams))).rstrip())
        try:
            result = _follow(match, players, wording, args.json)
        except (KeyboardInterrupt, EOFError) as stop:
            interrupted = True
            result = match.abort("interrupted" if isinstance(stop, KeyboardInterrupt) else "the input ended")
        log, forfeits = match.finish(result)
    output = args.log or Output(Path(f"match-{match.tokens.id[:8]}.jsonl"), LOG)
    write(output, log)
    path = output.path

    decisions = _replay(log, result, path)
    if args.json:
        facts = {"decisions": decisions, "game": game.name, "match": match.tokens.id, "seats": names, "log": str(path)}
        print_json(vars(result) | facts | {"forfeits": [{"seat": s, "why": why} for s, why in forfeits.items()]})
    else:
        say(f"\n{outcome(result, names, wording)}")
        say(
            tr(
                "Wrote {path}, and replayed its {number} decisions to the same result.",
                path=path,
                number=f"{decisions:,}",
            )
        )
    sys.stdout.flush()
    failures = [f"seat {s} ({names[s]}) {why}" for s, why in forfeits.items() if not players[s].is_human]
    for failure in [*failures, *([result.fault] if result.fault else [])]:
        complain(failure)
    return 130 if interrupted else 1 if failures or result.reason == "aborted" else 0


def _follow(match: HostedMatch, players: Sequence[Player], wording: Wording, as_json: bool) -> Result:
    if tokens := [token for token, player in zip(match.tokens.seat_tokens, players, strict=True) if player.is_human]:
        from referee.terminal.person import play_at_terminal

        return play_at_terminal(tokens, match.connection, wording, sys.stderr if as_json else sys.stdout, hurry=True)
    token = match.tokens.spectator_token
    return watch(token, match.connection, None if as_json else Narrator(wording, sys.stdout))


def _replay(log: bytes, result: Result, path: Path) -> int:
    """Give the number of decisions."""
    verdict = audit_log(log)
    if verdict.first_problem is not None or verdict.result is None:
        raise RefereeError(f"{path} does not replay: {verdict.first_problem and verdict.first_problem[1]}")
    replayed = Result(tuple(verdict.result["winners"]), verdict.result["reason"], tuple(verdict.result["payoffs"]))
    if replayed != replace(result, fault=None):
        raise RefereeError(f"{path} replays to {replayed}, and the match ended in {result}")
    return verdict.decisions
