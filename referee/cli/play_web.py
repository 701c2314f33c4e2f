"""`referee play --web`: a match in the browser, on a server that lasts until Ctrl-C."""

import argparse
import os
import secrets
import signal
import sys
import tempfile
import threading
import time
import uuid
import webbrowser
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from referee.bots import BOT_NAMES
from referee.cli.language import folders_of
from referee.cli.output import complain, say
from referee.cli.writing import write
from referee.client.commands import BotProcess, exit_in_words
from referee.client.hosting import ClockSettings, client_errors, start_bot, upload
from referee.client.organiser import Organiser, pages
from referee.client.players import HUMAN, Player
from referee.errors import UsageError
from referee.game import Game
from referee.saving import LOG, Output, create_secret
from referee.service.embedded import ServerProcess
from referee.service.wire import option_text
from referee.story import Wording
from referee.text import printable
from referee.v1 import referee_pb2 as pb
from referee.v1.game_pb2 import Rules
from referee.v1.match_pb2 import PHASE_FINISHED, PHASE_PLAYING, Match
from referee.wording import capitalised
from referee_client import ClientError, Connection

_POLL_SECONDS = 0.5
# The page can start other games, as a guest. The key keeps a bot's command from ending its opponent's match.
_FLAGS = "--search", "--guests=uploads", "--guest-requests-per-minute=6000", "--abandon-seconds=604800"


def play_in_browser(
    args: argparse.Namespace, game: Game, wording: Wording, players: Sequence[Player], clocks: ClockSettings
) -> int:
    for player in players:
        if player.is_built_in and player.spec not in BOT_NAMES:
            raise UsageError(f"with --web, a built-in bot takes no budget: give one of {', '.join(BOT_NAMES)}")
    key = secrets.token_hex(32)
    with client_errors(), ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="referee-")))
        create_secret(key_file := folder / "organiser.key", key.encode())
        catalogues = os.pathsep.join(str(one.resolve()) for one in folders_of(game))
        flags = f"--organiser-key-file={key_file}", f"--translations={catalogues}"
        server = stack.enter_context(ServerProcess(folder, *_FLAGS, *flags, web=True))
        connection = stack.enter_context(Connection(server.address, organiser_key=key, patience=10))
        request = _request(game, upload(connection, game), players, clocks, args.seed)
        match = connection.call(lambda stub: stub.CreateMatch, request)
        keeper = _LogKeeper(connection, match.match.id, args.log)
        bots = {
            seat: stack.enter_context(start_bot(player, server.address, match.seat_tokens[seat], args.seed, seat))
            for seat, player in enumerate(players)
            if player.command
        }
        with _noting_stops() as stops:
            _show_links(wording, players, match, f"{server.web}/" + f"?lang={wording.tr.language}" * bool(args.lang))
            for seat, bot in bots.items():
                threading.Thread(target=keeper.forfeit_after, args=(bot, seat), daemon=True).start()
            while not stops:
                keeper.save_finished()
                time.sleep(_POLL_SECONDS)
            return keeper.close()


@contextmanager
def _noting_stops() -> Iterator[list[int]]:
    """Gives the signals that have come. A KeyboardInterrupt would cut short whatever call or log was under way."""
    stops: list[int] = []
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, lambda got, _: stops.append(got)))
        yield stops


def _request(
    game: Game, rules_hash: str, players: Sequence[Player], clocks: ClockSettings, seed: int | None
) -> pb.CreateMatchRequest:
    return pb.CreateMatchRequest(
        request_id=str(uuid.uuid4()),
        rules=Rules(hash=rules_hash, options={name: option_text(value) for name, value in game.options.items()}),
        seed=seed,
        # A person opens the link when they like.
        time_control=replace(clocks, start=0).control,
        max_illegal_moves=clocks.illegal_moves,
        players=["" if player.name == HUMAN else player.name for player in players],
        bots=[player.spec if player.is_built_in else "" for player in players],
        rematches=not any(player.command for player in players),
    )


def _show_links(wording: Wording, players: Sequence[Player], match: pb.CreateMatchResponse, url: str) -> None:
    tr, people = wording.tr, [seat for seat, player in enumerate(players) if player.is_human]
    tokens = {capitalised(wording.seat(seat)): match.seat_tokens[seat] for seat in people}
    links = {whose: f"{url}#match={token}" for whose, token in (tokens | {tr("Watch"): match.spectator_token}).items()}
    say(printable(wording.game + tr(": ") + wording.seating([player.name for player in players])))
    for whose, link in links.items():
        say(f"{whose}: {link}")
    say(tr("The links work on this computer only. Press Ctrl-C when you have finished."))
    sys.stdout.flush()
    # Some browsers' commands do not return until the window is closed.
    threading.Thread(target=webbrowser.open, args=(next(iter(links.values())),), daemon=True).start()


class _LogKeeper:
    """Writes the log of each match on the server, since its database goes when the command ends."""

    def __init__(self, connection: Connection, first: str, first_output: Output | None) -> None:
        self._connection = connection
        self._first = first
        self._first_output = first_output
        self._reasons: dict[str, str] = {}
        self._judging = threading.Lock()
        self._closing = False

    def save_finished(self) -> None:
        for match in self._matches(pb.ListMatchesRequest(phase=PHASE_FINISHED)):
            if match.id not in self._reasons:
                self._save(match)

    def forfeit_after(self, bot: BotProcess, seat: int) -> None:
        """A bot that exits early would otherwise leave the others waiting."""
        status = bot.wait()
        with suppress(ClientError), self._judging:
            if not self._closing:
                self._end(pb.EndMatchRequest(match_id=self._first, forfeit_seat=seat))
                if status:
                    complain(f"the bot in seat {seat} {exit_in_words(status)}")

    def close(self) -> int:
        """Give the exit status."""
        with self._judging:
            self._closing = True
        for match in list(self._matches(pb.ListMatchesRequest(phase=PHASE_PLAYING))):
            self._end(pb.EndMatchRequest(match_id=match.id, note="interrupted"))
        self.save_finished()
        return 130 if self._reasons.get(self._first, "aborted") == "aborted" else 0

    def _end(self, request: pb.EndMatchRequest) -> None:
        self._connection.call(lambda stub: stub.EndMatch, request)

    def _matches(self, request: pb.ListMatchesRequest) -> Iterator[Match]:
        for page in pages(partial(self._connection.call, lambda stub: stub.ListMatches), request):
            yield from page.matches

    def _save(self, match: Match) -> None:
        given = self._first_output if match.id == self._first else None
        output = given or Output(Path(f"match-{match.id[:8]}.jsonl"), LOG)
        request = pb.GetLogRequest(match_id=match.id)
        write(output, Organiser(self._connection).call(request).encode())
        self._reasons[match.id] = match.result.reason
        say(printable(f"Wrote {output.path}."))
        sys.stdout.flush()
        if match.result.HasField("fault"):
            fault = match.result.fault
            complain(printable(f"{fault.file}:{fault.line}: {fault.message}"))
