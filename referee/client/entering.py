"""Plays an entrant's matches with a built-in bot, or with a bot command that is started once for each."""

import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from referee.client.built_in import game_of, play_built_in
from referee.client.commands import BotProcess, exit_in_words
from referee.client.players import command_seed, derived_seed
from referee.game import Game
from referee.v1.referee_pb2 import GetUpdateRequest
from referee_client import ClientError, Connection, Result, Seat, wire
from referee_client.attendance import Sitting

_POLL_SECONDS = 0.2
# A bot may need a moment after the result, to save its receipt or what it has learnt.
_PARTING_SECONDS = 3


class BuiltInEntrant:
    def __init__(self, spec: str, connection: Connection, server_key: str | None) -> None:
        self._spec, self._connection, self._server_key = spec, connection, server_key
        # Every match of an event has the same rules.
        self._game: Game | None = None
        self._compiling = threading.Lock()

    def __call__(self, sitting: Sitting) -> Result:
        token = sitting.assignment.seat_token
        # Once, and before the seat is taken, which starts the clock.
        with self._compiling:
            if self._game is None:
                match = self._connection.call(lambda stub: stub.GetUpdate, GetUpdateRequest(token=token)).update.match
                self._game = game_of(self._connection, token, match.options) if match.search else None
        with Seat(token, self._connection, server_key=self._server_key, on_receipt=sitting.keep_receipt) as seat:
            return play_built_in(seat, self._spec, derived_seed(None, "seat"), self._game)


class CommandEntrant:
    """`settings` tell the command where the server is."""

    def __init__(self, command: Sequence[str], connection: Connection, settings: Mapping[str, str]) -> None:
        self._command, self._connection, self._settings = command, connection, settings

    def __call__(self, sitting: Sitting) -> Result:
        token, seed = sitting.assignment.seat_token, command_seed(False, 1, sitting.assignment.seat)
        with tempfile.TemporaryDirectory(prefix="referee-") as folder:
            receipt = Path(folder, "receipt.json")
            own = {"REFEREE_TOKEN": token, "REFEREE_RECEIPT": str(receipt), "REFEREE_BOT_SEED": str(seed)}
            with BotProcess(self._command, {**self._settings, **own}) as bot:
                while bot.wait(_POLL_SECONDS) is None and not sitting.over.is_set():
                    pass
                status = bot.wait(_PARTING_SECONDS)
            # The receipt that the bot itself checked is worth more than one that is fetched afterwards.
            if receipt.exists() and (text := receipt.read_text("utf-8", "replace")).rstrip().endswith("}"):
                sitting.keep_receipt(text)
        if status is None:
            raise ClientError("the command was still running after the match, and was stopped")
        match = self._connection.call(lambda stub: stub.GetUpdate, GetUpdateRequest(token=token)).update.match
        if status or not match.HasField("result"):
            raise ClientError(f"the command {exit_in_words(status)}")
        return wire.result(match.result)
