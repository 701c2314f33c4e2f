"""A live match: a game joined to its log. It does no I/O, holds no signing key and never reads a clock."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from referee.errors import IllegalMove
from referee.game import LANGUAGE_VERSION, Game, Source, State, Viewer, untimed
from referee.replay.canonical import ZERO_HASH, canonical, link
from referee.replay.fairness import chance_key
from referee.replay.match_state import MatchState, ResourcesExhausted, Told
from referee.replay.records import (
    FORMAT_VERSION,
    LINE_BYTES,
    LOG_BYTES,
    NOTE_BYTES_PER_SEAT,
    LogError,
    Record,
    chained,
    clipped,
)
from referee.replay.signing import Commitment

# Room for what may still follow the last move (refusals, an abort, the result, the seal), for the notes on moves, and
# for a copy of the log to be saved with longer line ends and escapes.
_FULL = LOG_BYTES * 3 // 4
_LONGEST_MOVE = LINE_BYTES // 2


class Step(NamedTuple):
    """What one call did: lines to store, all or none, and then the events to tell each viewer."""

    lines: list[str]
    told: Told


class Match:
    """A match that writes its log as it is played.

    Begin with `open`, or `follow` each stored line. A call that raises IllegalMove has changed nothing.
    """

    def __init__(
        self,
        game: Game,
        secret: bytes,
        seed: int | None = None,
        *,
        viewers: Iterable[Viewer] | None = None,
        chance: Callable[[str, Sequence[int | str]], int] | None = None,
    ) -> None:
        # A closure over the list and not over self: with no cycle, a dropped match is freed at once.
        def deal() -> State:
            return game.start(key=chance_key(secret, seed, entropies), chance=chance, watch=True)

        self.game = game
        self._current = MatchState(game, deal, [*range(game.seats), None] if viewers is None else viewers)
        entropies = self._current.entropies
        self.viewers = self._current.viewers
        self.names = self._current.names
        self.entropy_hashes = self._current.entropy_hashes
        self.moves_made = self._current.moves_made
        self._secret = secret
        self._seed = seed
        self._header: Record = {}
        self._hash = ZERO_HASH
        # Notes are counted apart: they must neither fill the log, nor show in the moment at which it is full.
        self._size = 0
        self._noted = [0] * game.seats

    @property
    def phase(self) -> str:
        """`joining`, `revealing`, `playing` or `over`."""
        return self._current.phase

    @property
    def waiting(self) -> tuple[int, ...]:
        return self._current.waiting

    @property
    def state(self) -> State | None:
        """For views and decisions. A move made on it directly would not be logged."""
        return self._current.state

    @property
    def result(self) -> Record | None:
        return self._current.result

    @property
    def decisions_closed(self) -> tuple[int, ...]:
        return self._current.decisions_closed

    @property
    def hears_drop_outs(self) -> bool:
        return self._current.hears_drop_outs

    def open(self, commitment: Commitment, time: str, settings: Mapping[str, Any] | None = None) -> Step:
        game = self.game
        header = header_record(game.name, game.seats, game.options, commitment, settings or {})
        line = self._write(header, time)
        self._after_header(header)
        return Step([line], self._current.take_told())

    def follow(self, line: str) -> Step:
        """Do what a stored line says. It was accepted once, so it is not timed again."""
        record = orjson.loads(line)
        stated = record.pop("hash")
        digest = link(self._hash, record)
        if digest.hex() != stated:
            raise LogError("a stored record does not follow from the one before it")
        if record["type"] not in ("header", "result", "seal"):
            with untimed():
                self._current.redo(record)
        self._hash = digest
        self._count(record, len(line.encode()))
        if record["type"] == "header":
            self._after_header(record)
        return Step([line], self._current.take_told())

    def join(self, seat: int, name: str, entropy_hash: bytes | None, time: str) -> Step:
        digest = None if entropy_hash is None else entropy_hash.hex()
        if seat in range(self.game.seats) and (self.names[seat], self.entropy_hashes[seat]) == (name, digest):
            return self._step([], time)
        return self._then_start(self._current.join(seat, name, entropy_hash), time)

    def reveal(self, seat: int, entropy: bytes, time: str) -> Step:
        if seat in range(self.game.seats) and self._current.entropies[seat] == entropy:
            return self._step([], time)
        return self._then_start(self._current.reveal(seat, entropy), time)

    def submit_index(self, seat: int, index: int, picks: Sequence[int], time: str, note: str = "") -> Step:
        """The `note` goes into the log, as far as there is room for it, and no viewer is told of it."""
        return self._step(self._play(time, self._current.submit_index, seat, index, picks, note=note), time)

    def submit(self, seat: int, name: str, args: Mapping[str, Any] | Sequence[Any], time: str, note: str = "") -> Step:
        return self._step(self._play(time, self._current.submit, seat, name, args, note=note), time)

    def refuse(self, seat: int, error: IllegalMove, attempt: str, time: str) -> Step:
        """Log a refusal, unless the match is over or the seat has used up its share of the log."""
        record = self._current.refuse(seat, error, attempt) if self.result is None else None
        return self._step([self._write(record, time)] if record else [], time)

    def timeout(self, seat: int, time: str, default: bool = True) -> Step:
        """Make the rules' default move for the seat. Where that is not wanted or there is none, it forfeits."""
        if default and self.state is not None and (lines := self._play(time, self._current.default_move, seat)):
            return self._step(lines, time)
        return self.forfeit(seat, "timeout", time)

    def forfeit(self, seats: int | Sequence[int], cause: str, time: str) -> Step:
        """Their teams lose. The rules may let the others play on, and then a seat that is out already is left be."""
        named = [seats] if isinstance(seats, int) else seats
        if self.state is None or not self.hears_drop_outs or self.result is not None:
            return self._step([self._write(self._current.forfeit(named, cause), time)], time)
        losers = [seat for seat in named if seat not in self.state.out]
        return self._step([] if named and not losers else self._play(time, self._current.forfeit, losers, cause), time)

    def abort(self, cause: str, note: str, time: str) -> Step:
        return self._step([self._write(self._current.abort(cause, note), time)], time)

    def receipt(self, seat: int) -> str:
        """The body of a receipt, for the server to sign. Nothing in it depends on what the seat may not know."""
        if seat not in self.viewers:
            raise ValueError(f"seat {seat} is not a viewer, so its running hash is not kept")
        current = self._current
        entropy = current.entropies[seat]
        body = {name: self._header[name] for name in ("format", "match", "rules_hash", "options", "commitment", "key")}
        body |= {
            "seat": seat,
            "entropy": None if entropy is None else entropy.hex(),
            "entropy_hashes": self.entropy_hashes,
            "events": current.events_told[seat],
            "running_hash": current.running_hashes[seat].hex(),
            "final": self.result is not None,
        }
        return canonical(body).decode()

    def _after_header(self, header: Record) -> None:
        # The rules are part of the chain, but a store keeps them once for all matches: `log_text` puts them back.
        self._header = header
        for digest, line in _rules_lines(self._hash, self.game.sources):
            self._hash = digest
            self._size += len(line) + 1

    def _then_start(self, record: Record, time: str) -> Step:
        lines = [self._write(record, time)]
        if not self.waiting:
            lines += self._play(time, self._current.start)
        return self._step(lines, time)

    def _play(self, time: str, act: Callable[..., Record | None], *arguments: Any, note: str = "") -> list[str]:
        """Let the rules run. If what they did cannot be logged, an abort is logged in its place."""
        try:
            record = act(*arguments)
        except ResourcesExhausted as error:
            return [self._write(self._current.abort("guard", "", error.fault), time)]
        if record is None:
            return []
        if note and self._noted[record["seat"]] + _note_size(note := clipped(note)) <= NOTE_BYTES_PER_SEAT:
            record["note"] = note
        before = self._hash, self._size
        line = self._write(record, time)
        if self._size > _FULL or self._size - before[1] > _LONGEST_MOVE:
            self._hash, self._size = before
            self._current.take_back(record)
            line = self._write(self._current.abort("log_limit", ""), time)
        return [line]

    def _write(self, record: Record, time: str) -> str:
        record["time"] = time
        self._hash, line = chained(self._hash, record)
        self._count(record, len(line))
        return line.decode()

    def _count(self, record: Record, size: int) -> None:
        if "note" in record and record["type"] == "move":
            noted = _note_size(record["note"])
            self._noted[record["seat"]] += noted
            size -= noted
        self._size += size + 1

    def _step(self, lines: list[str], time: str) -> Step:
        result = self._current.result
        if lines and result is not None:
            record = {"type": "result", **result, "secret": self._secret.hex()}
            if self._seed is not None:
                record["seed"] = str(self._seed)
            lines.append(self._write(record, time))
        return Step(lines, self._current.take_told())


def header_record(
    game: str, seats: int, options: Mapping[str, Any], commitment: Commitment, settings: Mapping[str, Any]
) -> Record:
    """The first record of a log, but for its time. A server makes it without running any rules."""
    header = {
        "type": "header",
        "format": FORMAT_VERSION,
        "language": LANGUAGE_VERSION,
        "match": commitment.match,
        "game": game,
        "seats": seats,
        "options": dict(options),
        "settings": dict(settings),
        "rules_hash": commitment.rules_hash,
        "fixed_seed": commitment.fixed_seed,
        "commitment": commitment.commitment,
    }
    return header | ({"key": commitment.key, "signature": commitment.signature} if commitment.signature else {})


def log_text(lines: Sequence[str], sources: Iterable[Source]) -> str:
    """The log file: a match's lines, with the rules put in after the header."""
    rules = _rules_lines(bytes.fromhex(orjson.loads(lines[0])["hash"]), sources)
    return "\n".join([lines[0], *(line.decode() for _, line in rules), *lines[1:], ""])


def timestamp(seconds: float) -> str:
    """Unix time as the log writes it: UTC, to the millisecond."""
    whole, microseconds = divmod(round(seconds * 1_000_000), 1_000_000)
    return f"{_to_the_second(whole)}.{microseconds // 1000:03}Z"


@lru_cache(1)
def _to_the_second(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()[:-6]


def _note_size(note: str) -> int:
    return len(b',"note":' + orjson.dumps(note))


def _rules_lines(digest: bytes, sources: Iterable[Source]) -> Iterator[tuple[bytes, bytes]]:
    for source in sorted(sources, key=lambda source: source.name):
        digest, line = chained(digest, {"type": "rules", "name": source.name, "text": source.text})
        yield digest, line
