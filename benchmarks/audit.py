"""Bulk audit of KN logs: its speed beside plain-Python KN, and what ten times the logs cost in time and memory."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.baseline import plain_kn
from benchmarks.measure import Figure, ratio
from referee.game import Game, load
from referee.replay import Match, Signer, log_text, timestamp


class Audit(NamedTuple):
    decisions_a_second: float
    peak_megabytes: float


def run(quick: bool) -> Iterator[Figure]:
    usual, repeats = (30, 1) if quick else (300, 3)
    baseline: Any = plain_kn
    pairs: list[tuple[Audit, Audit]] = []
    with tempfile.TemporaryDirectory() as scratch:
        few, many = Path(scratch, "few"), Path(scratch, "many")
        _write_logs(few, many, usual)

        def ours() -> float:
            pairs.append((_audit(many), _audit(few)))
            return pairs[-1][0].decisions_a_second

        def plain() -> float:
            started = time.process_time()
            return float(baseline.simulate(usual * 10)["decisions"] / (time.process_time() - started))

        name = f"audit of {usual * 10:,} logs, the whole command on one worker, beside plain_kn.py"
        yield ratio(name, ours, plain, repeats=repeats, unit="decisions a CPU second", at_least=0.1)
    speeds = tuple(large.decisions_a_second / small.decisions_a_second for large, small in pairs)
    yield Figure("audit speed per move with ten times the logs", speeds, at_least=0.8)
    sizes = tuple(large.peak_megabytes / small.peak_megabytes for large, small in pairs)
    note = f"{pairs[0][0].peak_megabytes:.0f} MB beside {pairs[0][1].peak_megabytes:.0f} MB"
    yield Figure("audit's peak memory with ten times the logs", sizes, at_most=1.1, note=note)


def _write_logs(few: Path, many: Path, usual: int) -> None:
    """The larger folder holds each log ten times. An audit keeps nothing from one log for the next but the rules."""
    game, signer, rng = load("kn_beta46"), Signer.generate(), random.Random(1)
    few.mkdir()
    many.mkdir()
    for number in range(usual):
        log = few / f"{number}.jsonl"
        log.write_text(_random_match(game, signer, rng), "utf-8")
        for copy in range(10):
            os.link(log, many / f"{number}-{copy}.jsonl")


def _random_match(game: Game, signer: Signer, rng: random.Random) -> str:
    secret, now = rng.randbytes(32), timestamp(time.time())
    match = Match(game, secret, viewers=())
    lines = match.open(signer.commit(rng.randbytes(8).hex(), game.rules_hash, secret), now).lines
    entropies = [rng.randbytes(32) for _ in range(game.seats)]
    for seat, entropy in enumerate(entropies):
        lines += match.join(seat, "random", sha256(entropy).digest(), now).lines
    for seat, entropy in enumerate(entropies):
        lines += match.reveal(seat, entropy, now).lines
    while match.state is not None and match.result is None:
        seat = match.waiting[0]
        lines += match.submit_index(seat, rng.randrange(len(match.state.legal_moves(seat))), (), now).lines
    return log_text([*lines, signer.seal(lines[-1])], game.sources)


# A child's peak memory starts from its parent's, so a small process stands between the benchmark and the command.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss, file=sys.stderr)
"""


def metered(*arguments: str) -> tuple[bytes, float, float]:
    """What a `referee` command prints, its CPU seconds, and its peak megabytes.

    CPU time is that of the command and its worker, start-up included. Memory is that of the larger of the two.
    """
    command = [sys.executable, "-m", "referee", *arguments]
    done = subprocess.run([sys.executable, "-c", _METER, *command], capture_output=True, check=True)
    seconds, peak = map(float, done.stderr.split())
    return done.stdout, seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def _audit(folder: Path) -> Audit:
    printed, seconds, peak = metered("audit", str(folder), "--workers", "1", "--json")
    return Audit(sum(log["decisions"] for log in json.loads(printed)["logs"]) / seconds, peak)
