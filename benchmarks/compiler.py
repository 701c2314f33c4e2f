"""What compiling costs, as whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Figure, Workload, ratio
from referee import limits

_CARD = """card c{n} "Card {n}": Character x2, rank E, series knight, power {power}, hp 5
"""
_ABILITY = """    after enter(me, this): draw(me, 1)
"""


def process(*args: str, status: int = 0) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *args], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, code, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(code)
    if process.returncode != status:
        raise RuntimeError(f"{args} exited with {process.returncode}")
    return time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _check(rules: object, status: int = 0) -> tuple[float, float]:
    return process("-m", "referee", "check", str(rules), status=status)


def _with_cards(folder: Path, cards: int) -> Path:
    """One card in ten has an ability."""
    path = folder / f"cards{cards}.rules"
    lines = (_CARD.format(n=n, power=n % 9) + _ABILITY * (n % 10 == 0) for n in range(cards))
    path.write_text("extends kn_beta46\n" + "".join(lines))
    return path


def _written(folder: Path, text: str) -> Path:
    path = folder / "mine.rules"
    path.write_text("extends kn_beta46\n" + text)
    return path


def workloads() -> Iterator[Workload]:
    def large(cards: int) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as folder:
            return _check(_with_cards(Path(folder), cards))

    def refusal() -> float:
        with tempfile.TemporaryDirectory() as folder:
            return 1 / _check(_written(Path(folder), "def a = " + "1+" * 190_000 + "1"), status=1)[0]

    yield Workload("`referee check kn_beta46`", "runs a second", 15, lambda: 1 / _check("kn_beta46")[0])
    yield Workload("Compiling 10,000 cards", "cards a second", 3, lambda: 10_000 / large(10_000)[0])
    yield Workload("The memory for that", "cards a MB", 1, lambda: 10_000 / large(10_000)[1])
    yield Workload("The slowest refusal", "runs a second", 1, refusal)


def run(quick: bool) -> Iterator[Figure]:
    repeats, cards = (1, 100) if quick else (5, 1000)
    yield ratio(
        "`referee check kn_beta46`, beside `import grpc`",
        lambda: _check("kn_beta46")[0],
        lambda: process("-c", "import grpc")[0],
        repeats=2 * repeats + 1,
        unit="seconds",
        at_most=8,
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        few, many = _with_cards(folder, cards), _with_cards(folder, 10 * cards)
        yield ratio(
            f"Compile time per card at {10 * cards:,} cards, beside {cards:,}, less KN's own",
            lambda: (_check(many)[0] - _check("kn_beta46")[0]) * 100 / cards,
            lambda: max(_check(few)[0] - _check("kn_beta46")[0], 0.001) * 1000 / cards,
            repeats=repeats,
            unit="ms a card",
            at_most=1.5,
        )
        if quick:
            return
        largest, peak = _check(_with_cards(folder, 17_000))
        yield Figure("Peak MB for a file near the size limit", (peak,), at_most=500, note=f"{largest:.1f} seconds")
        crowded = {
            "10,000 wins": "".join(f"win w{n} when count(me.hand) > turn + {n}\n" for n in range(10_000)),
            "79,000 variables": "".join(f"var v{n} = {n}\n" for n in range(79_000)),
            "one rule of 35,000 lines": "after take_turn:\n" + " turn = turn * 3 % 7 + 1\n" * 35_000,
        }
        for what, text in crowded.items():
            seconds, peak = _check(_written(folder, text))
            yield Figure(f"Peak MB for {what}", (peak,), at_most=500, note=f"{seconds:.1f} seconds")
        refused = {
            # A child's peak counts this process's memory too, so nothing large may be held here.
            "bytes": "#" * 5 * limits.FILE_BYTES,
            "words": "def a = [" + "1," * 900_000 + "1]",
            "brackets": "def a = " + "(" * 300_000,
            "operators": "def a = " + "1+" * 190_000 + "1",
            "cards": "".join(f"card c{n}: Moon x1000\n" for n in range(40_000)),
        }
        runs = [_check(_written(folder, text), status=1) for text in refused.values()]
        slowest = max(seconds for seconds, _ in runs)
        yield Figure("The slowest refusal of a file past a limit, beside that file", (slowest / largest,), at_most=1)
        yield Figure("Peak MB of those refusals", (max(peak for _, peak in runs),), at_most=500)
