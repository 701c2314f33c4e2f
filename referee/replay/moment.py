"""A match as it stood after some of its log's moves, to look at or to play on from."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from referee import limits
from referee.data import Data
from referee.errors import UsageError
from referee.game import Game, Source, State, untimed
from referee.replay.audit import audit_log
from referee.replay.fairness import chance_key
from referee.replay.match_state import MatchState
from referee.replay.reading import records_in
from referee.replay.records import LogError, Record
from referee.replay.rerun import embedded_game
from referee.replay.verdict import PASSED
from referee.runtime.chance import Chance
from referee.wording import counted

_FRAME = ("header", "rules", "result", "seal")


def state_at(log: bytes, move: int) -> State:
    """The state after that many moves of a log, which may be gzip. Move 0 is the deal.

    Chance goes on as it would have in the match. Raises LogError if the log is damaged before that move.
    """
    return Moment(log, move).state


@dataclass(frozen=True)
class Played:
    """A move, with the `label` that its seat sees, and its `args` as a log has them."""

    label: str
    name: str
    args: Data


def as_played(state: State, seat: int, made: Record) -> Played:
    """`made` is a move that the seat could make now, as a log or `State.submit` names it."""
    after = state.clone()
    after.submit_record(seat, made["move"], made["args"])
    news = after.history(seat)[len(state.history(seat)) :]
    event = next((one for one in news if one["type"] == "move" and one["seat"] == seat), None)
    offered = (state.decision(seat) or {})["moves"]
    labels = (_label(listed, event["args"]) for listed in offered if event and listed["name"] == made["move"])
    return Played(next(filter(None, labels), made["move"]), made["move"], made["args"])


class Moment:
    """`records` are those of the log up to the move, and `state` is what they lead to.

    `secret` and `seed` give the match's chance. For a log that does not reveal them, `chance()` does.
    """

    def __init__(self, log: bytes, move: int) -> None:
        if type(move) is not int or move < 0:
            raise UsageError(f"A move's number is a whole number from 0, not {move!r:.40}.")
        verdict = audit_log(log, run_rules=False)
        # A log that is cut short or unsigned has nothing wrong in the part that it has.
        faults = [
            error
            for check, error in verdict.problems.items()
            if check != "complete" and (error.line or check == "well_formed")
        ]
        damage = min(faults, key=lambda error: error.line or 0, default=None)
        lines: list[tuple[int, Record]] = []
        with suppress(LogError):  # The audit has met it too.
            for line, record in records_in(log):
                if damage is not None and line >= (damage.line or 0):
                    break
                lines.append((line, record))
        stops = [index for index, (_, record) in enumerate(lines) if record["type"] == "start" or "move" in record]
        if move >= len(stops):
            extent = f"has {counted(len(stops) - 1, 'move')}" if stops else "ended before the deal"
            raise damage or UsageError(f"there is no table at move {move}: the match {extent}")
        end = stops[move] + 1
        # A drop-out that play goes on after counts with the move before it.
        for index in range(end, stops[move + 1] if move + 1 < len(stops) else len(lines) - 1):
            if lines[index][1]["type"] == "forfeit" and lines[index + 1][1]["type"] != "result":
                end = index + 1
        self.records = [record for _, record in lines[:end]]
        self.header = self.records[0]
        sources = (Source(record["name"], record["text"]) for record in self.records if record["type"] == "rules")
        revealed = verdict.checks["seed_committed"] == PASSED
        result = next((record for _, record in lines[end:] if revealed and record["type"] == "result"), {})
        self.secret = bytes.fromhex(result.get("secret", ""))
        self.seed = int(result["seed"]) if "seed" in result else None
        with untimed(limits.REPLAY_SECONDS):
            self.game: Game = embedded_game(self.header, sources)
            self.state = self._replayed(lines[:end])

    def chance(self) -> Chance | None:
        """The log's own outcomes up to here, and random ones after them. None if the secret is known."""
        if self.secret:
            return None
        values = [event["value"] for record in self.records for event in record.get("chance", ())]
        return partial(_logged_or_random, iter(values))

    def _replayed(self, lines: Sequence[tuple[int, Record]]) -> State:
        def deal() -> State:
            key = chance_key(self.secret, self.seed, match.entropies)
            return self.game.start(key=key, chance=self.chance(), watch=True)

        match = MatchState(self.game, deal, ())
        for line, record in lines:
            if record["type"] not in _FRAME:
                try:
                    match.redo(record)
                except LogError as error:
                    raise LogError(error.message, line, error.rule) from None
        assert match.state is not None
        # A clone is not watched, so it does not pile up events that nobody takes.
        return match.state.clone()


def _logged_or_random(values: Iterator[int], _: str, outcomes: Sequence[Any]) -> int:
    value = next(values, None)
    return random.randrange(len(outcomes)) if value is None else value % len(outcomes)


def _label(listed: Data, args: Data) -> str | None:
    """The listed move's label with the picks that `args` has, if those are its arguments."""
    if any(args[name] != value for name, value in listed["args"].items()):
        return None
    if (choice := listed.get("choice")) is None:
        return str(listed["label"])
    picked = [choice["labels"][choice["candidates"].index(item)] for item in args[choice["param"]]]
    return f"{listed['label']}: {', '.join(picked) or 'nothing'}"
