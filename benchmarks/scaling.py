"""`referee simulate` as a whole process: two workers beside one, and its memory beside the number of games."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial

from benchmarks.measure import Figure, ratio


def run(quick: bool) -> Iterator[Figure]:
    games, repeats = (200, 1) if quick else (20_000, 3)
    yield ratio(
        f"simulate with two workers beside one, {games:,} games of KN",
        partial(_games_a_second, games, 2),
        partial(_games_a_second, games, 1),
        repeats=repeats,
        unit="games a second, start-up included",
        at_least=1.7,
    )
    few = 20 if quick else 1_000
    for label, words in (("simulate", ()), ("simulate --compare", ("--compare", "--set", "captives_to_win=3"))):
        yield ratio(
            f"peak memory of {label}, {10 * few:,} games beside {few:,}",
            partial(_peak_mebibytes, 10 * few, *words),
            partial(_peak_mebibytes, few, *words),
            repeats=1,
            unit="MiB in the largest process",
            at_most=1.1,
        )


def _games_a_second(games: int, workers: int) -> float:
    began = time.perf_counter()
    _simulate(games, "--workers", str(workers))
    return games / (time.perf_counter() - began)


def _peak_mebibytes(games: int, *words: str) -> float:
    return _simulate(games, "--workers", "2", *words) / (2**20 if sys.platform == "darwin" else 2**10)


def _simulate(games: int, *words: str) -> int:
    """Run it, and give the peak resident size of it or of any of its workers."""
    command = [sys.executable, "-m", "referee", "simulate", "kn_beta46", "--games", str(games), "--seed", "1", "--json"]
    with subprocess.Popen([*command, *words], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        played = json.load(process.stdout)["games"]
        usage = os.wait4(process.pid, 0)[2]
    if played != games:
        raise RuntimeError(f"referee simulate played {played} of {games} games")
    return usage.ru_maxrss
