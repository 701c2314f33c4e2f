"""`referee join`: take a seat in a match on a running server, watch one, or make a new one there."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from referee.cli.arguments import add_json, add_overlays, load_game, organiser_key
from referee.cli.language import add_language, folders_of, translation_for, translation_of, wanted_languages
from referee.cli.output import complain, print_json, say
from referee.cli.remote import add_server, bot_settings, command_line, connected, token_of
from referee.cli.seating import add_clocks, add_seed, clocks_of
from referee.cli.writing import add_force, add_output, bot_files, check_default_folder, check_outputs, rule_files, write
from referee.client.built_in import play_built_in
from referee.client.commands import BotProcess, exit_in_words
from referee.client.hosting import ClockSettings, upload
from referee.client.players import Player, derived_seed, parse_player
from referee.errors import RefereeError, UsageError
from referee.game import Game
from referee.processes import shell_line
from referee.saving import LOG, RECEIPT, Output
from referee.story import Wording
from referee.terminal.narrator import Narrator, outcome
from referee.terminal.person import Person, open_console, play_people
from referee.terminal.values import plain_description
from referee.translation import Translation
from referee.v1.referee_pb2 import DescribeGameRequest, GetReceiptRequest, GetTranslationRequest, GetUpdateRequest
from referee_client import Connection, Result, Seat, ServerError, create_match, fetch_log, practice_seat, watch


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "token", metavar="TOKEN", nargs="?", help="a seat's token, or a spectator's to watch (or set REFEREE_TOKEN)"
    )
    add_server(parser)
    parser.add_argument(
        "--as",
        dest="player",
        default="human",
        metavar="PLAYER",
        help="human (the default), a built-in bot or a command",
    )
    parser.add_argument(
        "--practice",
        dest="opponents",
        action="append",
        default=[],
        metavar="OPPONENT",
        help="with an entrant's token: play an unrated match against random, greedy, mcts or an entrant (repeatable)",
    )
    add_output(parser, "--log", kind=LOG, help="where to write the log (default match-ID.jsonl)")
    add_output(parser, "--receipt", kind=RECEIPT, help="where to write the receipt (default: by the log)")
    add_force(parser)
    add_language(parser)
    add_json(parser)
    new = parser.add_argument_group("a new match")
    new.add_argument("--new", dest="rules", metavar="RULES", help="create a match, print its tokens and take seat 0")
    new.add_argument("--no-seat", action="store_true", help="only print the tokens")
    add_overlays(new)  # type: ignore[arg-type]
    new.add_argument("--players", metavar="NAME,...", help="a name for each seat")
    add_seed(new, "fix the dice and the draws")
    new.add_argument(
        "--organiser-key-file", type=Path, metavar="FILE", help="if the server has a key (or set REFEREE_ORGANISER_KEY)"
    )
    add_clocks(parser, ClockSettings(), "clocks of a new match")


def run(args: argparse.Namespace) -> int:
    token = _check(args)
    player = parse_player(args.player)
    game = load_game(args) if args.rules else None
    if not args.no_seat:
        keys = filter(None, (args.organiser_key_file, args.tls_roots))
        check_outputs(args, rules=rule_files(game) if game else [], bot=bot_files(player.command), key=keys)
        check_default_folder(args.log)
    out = sys.stderr if args.json else sys.stdout
    key = organiser_key(args.organiser_key_file) if args.rules else None
    with connected(args, key) as connection:
        if game:
            token = _create(args, game, connection, out)
            if args.no_seat:
                return 0
        if args.opponents:
            token = practice_seat(*args.opponents, token=token, connection=connection)
        update = connection.call(lambda stub: stub.GetUpdate, GetUpdateRequest(token=token)).update
        match, seat = update.match, update.seat if update.HasField("seat") else None
        if seat is None and not player.is_human:
            raise UsageError("this token has no seat, so it can only watch")
        log, receipt = _outputs(args, match.id, seat)
        wording = _wording(args, game, token, connection)
        tr = wording.tr
        role = tr("watching") if seat is None else wording.seat(seat, match.players)
        say(tr("Match {match} of {game}: you are {role}.", match=match.id, game=wording.game, role=role), out)
        try:
            if seat is None:
                result = _watch(args, token, connection, wording)
            else:
                result = _play(args, player, token, connection, wording, out)
        except (KeyboardInterrupt, EOFError):
            if seat is not None:
                again = command_line(args, "join", token, *([] if player.is_human else ["--as", args.player]))
                again += f" --lang {tr.language}" * bool(args.lang)
                say("\n" + tr("Your seat is kept, and its clock runs. To come back:") + f"\n  {again}", out)
            return 130
        write(log, fetch_log(connection, token))
        if receipt is not None:
            signed = connection.call(lambda stub: stub.GetReceipt, GetReceiptRequest(token=token)).receipt
            write(receipt, signed.json.encode())
    if args.json:
        papers = {"log": str(log.path), "receipt": receipt and str(receipt.path)}
        print_json(vars(result) | {"match": match.id, "seat": seat} | papers)
    else:
        audit = shell_line(["referee", "audit", str(log.path), *(["--receipt", str(receipt.path)] if receipt else [])])
        say(f"\n{outcome(result, match.players, wording)}")
        say(tr("Wrote {path}. To check it: {command}", path=log.path, command=audit))
    if result.fault:
        complain(result.fault)
    return 1 if result.fault else 0


def _check(args: argparse.Namespace) -> str:
    """Give the token, if one is needed."""
    if args.rules and args.token:
        raise UsageError("give a TOKEN to join a match, or --new to create one, but not both")
    if args.rules and args.opponents:
        raise UsageError("--practice plays an event's own rules, so it takes an entrant's TOKEN and not --new")
    for_new = args.no_seat or args.house_rules or args.settings or args.players or args.seed is not None
    if not args.rules and (for_new or clocks_of(args) != ClockSettings()):
        raise UsageError("the rules, players, seed and clocks of a match are set when it is created, with --new RULES")
    given = args.token or os.environ.get("REFEREE_TOKEN")
    return "" if args.rules else token_of(given, "a TOKEN to join a match, or --new RULES to create one")


def _wording(args: argparse.Namespace, game: Game | None, token: str, connection: Connection) -> Wording:
    described = connection.call(lambda stub: stub.DescribeGame, DescribeGameRequest(token=token)).game
    names = [file.name for file in described.files] or [described.name]
    request, served = GetTranslationRequest(languages=wanted_languages(args), files=names), None
    try:
        found = connection.call(lambda stub: stub.GetTranslation, request)
        served = Translation(found.language, {(one.context, one.source): one.translation for one in found.messages})
    except ServerError as error:
        # An earlier server has no translations, and the catalogues here will do.
        if error.status != "UNIMPLEMENTED":
            raise
    return Wording(plain_description(described), translation_of(args, names, folders_of(game), served))


def _outputs(args: argparse.Namespace, match: str, seat: int | None) -> tuple[Output, Output | None]:
    """Where the log and the receipt go. Only a seat has a receipt."""
    default = Path(f"match-{match[:8]}.jsonl")
    log = args.log or Output(default, LOG, force=args.force)
    if seat is None:
        return log, None
    beside = default if log.is_stream else log.path
    receipt = beside.with_name(f"{beside.stem}.seat{seat}.receipt.json")
    return log, args.receipt or Output(receipt, RECEIPT, force=args.force)


def _create(args: argparse.Namespace, game: Game, connection: Connection, out: TextIO) -> str:
    names = [name.strip() for name in args.players.replace("，", ",").split(",")] if args.players else []
    if len(names) not in (0, game.seats):
        raise UsageError(f"--players has {len(names)} names, and the game has {game.seats} seats")
    clocks, wording = clocks_of(args), Wording(game.describe(), translation_for(args, game))
    try:
        new = create_match(
            connection,
            rules_hash=upload(connection, game),
            options=game.options,
            seed=args.seed,
            players=names,
            time_control=clocks.control,
            max_illegal_moves=clocks.illegal_moves,
        )
    except ServerError as error:
        if error.status != "UNAUTHENTICATED":
            raise
        raise RefereeError(f"{error} Give it with --organiser-key-file.") from None
    if args.json and args.no_seat:
        tokens = {name: getattr(new, name) for name in ("seat_tokens", "spectator_token", "organiser_token")}
        print_json({"match": new.id, "rules_hash": game.rules_hash} | tokens)
    else:
        tr = wording.tr
        say(tr("Created a match of {game}. Give each player only their own line.", game=wording.game), out)
        for seat, token in enumerate(new.seat_tokens):
            if seat or args.no_seat:
                say(f"  {wording.seat(seat, names)}: {command_line(args, 'join', token)}", out)
        say("  " + tr("to watch") + f": {command_line(args, 'join', new.spectator_token)}", out)
        out.flush()
    return new.seat_tokens[0]


def _watch(args: argparse.Namespace, token: str, connection: Connection, wording: Wording) -> Result:
    return watch(token, connection, None if args.json else Narrator(wording, sys.stdout))


def _play(
    args: argparse.Namespace, player: Player, token: str, connection: Connection, wording: Wording, out: TextIO
) -> Result:
    if player.command:
        _run_command(args, player.command, token, connection)
        return _watch(args, token, connection, wording)
    if player.is_human:
        console = open_console(out)
        person = Person(token, connection, wording, console, False, None)
        with person.seat:
            return play_people([person], console)
    match = connection.call(lambda stub: stub.GetUpdate, GetUpdateRequest(token=token)).update.match
    if player.spec.partition(":")[0] != "random" and not match.search:
        raise UsageError(f"{player.spec} looks ahead, which this match does not allow. See `referee serve --search`.")
    narrator = None if args.json else Narrator(wording, out)
    with Seat(token, connection, on_events=narrator) as seat:
        return play_built_in(seat, player.spec, derived_seed(None, "seat"))


def _run_command(args: argparse.Namespace, command: Sequence[str], token: str, connection: Connection) -> None:
    with BotProcess(command, bot_settings(args) | {"REFEREE_TOKEN": token}) as bot:
        status = bot.wait()
    if not connection.call(lambda stub: stub.GetUpdate, GetUpdateRequest(token=token)).update.HasField("result"):
        raise RefereeError(f"the bot {exit_in_words(status)}. Its seat is kept.")
