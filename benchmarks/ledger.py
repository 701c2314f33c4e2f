"""What each match of an event costs to pair and to audit, at 10,000 matches beside 1,000."""

import random
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from hashlib import sha256
from pathlib import Path

from benchmarks.measure import Figure, ratio
from referee.game import load
from referee.ledger import EventTerms, Head, Ledger, Outcome, Pairing, audit_event, export_event
from referee.replay import Match, Signer, log_text, timestamp

# For each form, its entrants and its rounds. The field is the same for both numbers of matches.
_FIELDS = {"round_robin": (30, 100), "swiss": (200, 100), "ladder": (100, 0)}
_CLOCKS = {"decision_ms": 10_000, "seating_ms": 30_000}


def run(quick: bool) -> Iterator[Figure]:
    few, repeats = (100, 1) if quick else (1_000, 3)

    def compared(name: str, many: Callable[[], float], usual: Callable[[], float]) -> Figure:
        def ten_times() -> float:  # So that both sides run for as long.
            return sum(usual() for _ in range(10)) / 10

        name = f"{name}, at {few * 10:,} matches beside {few:,}"
        return ratio(name, many, ten_times, repeats=repeats, unit="CPU µs a match", at_least=0.8, at_most=1.2)

    for form in _FIELDS:
        yield compared(f"pairing a {form}", partial(_pairing, form, few * 10), partial(_pairing, form, few))
    with tempfile.TemporaryDirectory() as scratch:
        large, small = (_exported(Path(scratch, str(matches)), matches) for matches in (few * 10, few))
        _audit(small)  # This compiles the rules and imports NumPy.
        yield compared("audit of a ladder", partial(_audit, large), partial(_audit, small))


class _Event:
    """As on a server, the matches end one at a time, and the event is advanced after each."""

    def __init__(self, form: str) -> None:
        self.game, self.signer, self.ledger = load("kuhn_poker"), Signer.generate(), Ledger()
        self.rng, self.now, game = random.Random(1), timestamp(time.time()), self.game
        entrants, rounds = _FIELDS[form]
        self.present = {f"bot {number}": 1 for number in range(entrants)}
        terms = EventTerms("Cup", game.name, game.rules_hash, game.options, 2, form, rounds, time_control=_CLOCKS)
        self.heads: list[Head] = [self.ledger.open(self.signer, self.now, "e" * 24, terms)]
        self.heads += [self.ledger.join(self.signer, self.now, name) for name in self.present]

    def play(self, matches: int, outcome_of: Callable[[Pairing], Outcome]) -> None:
        ledger = self.ledger
        for _ in range(matches):
            room = matches - ledger.pairings
            self.heads += ledger.advance(
                self.signer, self.now, self.present, lambda: self.rng.randbytes(12).hex(), room
            )
            pairing = self.rng.choice(list(ledger.running.values()))
            self.heads.append(ledger.result(self.signer, self.now, outcome_of(pairing)))


def _pairing(form: str, matches: int) -> float:
    """Choosing the opponents and their seats, and signing the pairing and the result."""
    event = _Event(form)

    def made_up(pairing: Pairing) -> Outcome:
        winner = event.rng.randrange(2)
        return Outcome(pairing.match, "0" * 64, [winner], "showdown", [1 - 2 * winner, 2 * winner - 1], 3, [], [])

    started = time.process_time()
    event.play(matches, made_up)
    return (time.process_time() - started) / matches * 1e6


def _exported(folder: Path, matches: int) -> Path:
    """Kuhn poker is so short that the ledger is a large part of the audit."""
    event, logs = _Event("ladder"), dict[str, bytes]()
    game, signer, rng, now = event.game, event.signer, event.rng, event.now

    def played(pairing: Pairing) -> Outcome:
        secret, entropy = rng.randbytes(32), rng.randbytes(32)
        match = Match(game, secret, viewers=())
        settings = {"players": list(pairing.seats), "time_control": event.ledger.terms.time_control}
        lines = match.open(signer.commit(pairing.match, game.rules_hash, secret), now, settings).lines
        lines += match.join(0, pairing.seats[0], sha256(entropy).digest(), now).lines
        lines += match.join(1, pairing.seats[1], None, now).lines + match.reveal(0, entropy, now).lines
        while match.state is not None and match.result is None:
            seat = match.waiting[0]
            lines += match.submit_index(seat, rng.randrange(len(match.state.legal_moves(seat))), (), now).lines
        lines.append(signer.seal(lines[-1]))
        logs[pairing.match] = log_text(lines, game.sources).encode()
        return Outcome.of_lines(lines)

    event.play(matches, played)
    export_event(folder / "event", (head.line for head in event.heads), logs.__getitem__)
    kept = (head.line for head in event.heads if head.type == "pairing" and "bot 0" in head.entry["seats"])
    (folder / "kept.jsonl").write_text("\n".join(kept), "utf-8")
    return folder


def _audit(folder: Path) -> float:
    """The whole audit, with one entrant's heads and with the ratings, in this process."""
    started = time.process_time()
    verdict = audit_event(folder / "event", kept=[folder / "kept.jsonl"])
    if not verdict.valid or verdict.standings is None:
        raise RuntimeError(f"the benchmark's event is not valid: {verdict.problems}")
    return float((time.process_time() - started) / verdict.standings["matches"] * 1e6)
