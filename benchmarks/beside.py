"""Measures this checkout beside another: python -m benchmarks.beside ../the-last-release

Both sides run this checkout's `workloads`, in turn, each in a process that imports its own `referee`. Above 1, this
checkout is the better.
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.__main__ import line
from benchmarks.measure import Workload, ratio

TOPICS = ("engine", "compiler", "service", "bots")
_HERE = Path(__file__).parent


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.beside", description=__doc__)
    parser.add_argument("other", type=Path, help="the folder of the other checkout")
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(TOPICS)} (default: all)")
    args = parser.parse_args()
    if not (args.other / "referee").is_dir():
        parser.error(f"{args.other} is not a checkout of Referee")
    if unknown := set(args.topics) - set(TOPICS):
        parser.error(f"no such topic: {', '.join(sorted(unknown))}")
    for topic in args.topics or TOPICS:
        print(f"[{topic}]", flush=True)
        with _side(_HERE.parent, topic) as ours, _side(args.other.resolve(), topic) as theirs:
            for index, (name, unit, repeats, _, least) in enumerate(_workloads(topic)):
                mine, other = partial(_measured, ours, index), partial(_measured, theirs, index)
                print(f"  {line(ratio(name, mine, other, repeats=repeats, unit=unit, at_least=least))}", flush=True)


def _workloads(topic: str) -> list[Workload]:
    return list(importlib.import_module(f"benchmarks.{topic}").workloads())


@contextmanager
def _side(checkout: Path, topic: str) -> Iterator["subprocess.Popen[str]"]:
    """A process that measures on request. It starts in a folder that holds these benchmarks and no `referee`."""
    code = [checkout, checkout / "clients" / "python"]
    # An installed copy has its bytecode ready.
    subprocess.run([sys.executable, "-m", "compileall", "-q", checkout / "referee"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "benchmarks").symlink_to(_HERE)
        with subprocess.Popen(
            [sys.executable, "-c", f"from benchmarks.beside import answer; answer({topic!r})"],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, code))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as child:
            # The cores of a virtual machine differ in speed by a tenth, so work for one core gets the same one.
            if topic != "service" and sys.platform == "linux":
                os.sched_setaffinity(child.pid, [min(os.sched_getaffinity(0))])
            yield child


def _measured(side: "subprocess.Popen[str]", index: int) -> float:
    assert side.stdin is not None and side.stdout is not None
    print(index, file=side.stdin, flush=True)
    return float(side.stdout.readline())


def answer(topic: str) -> None:
    """The life of a side."""
    workloads = _workloads(topic)
    for request in sys.stdin:
        print(workloads[int(request)].measure(), flush=True)


if __name__ == "__main__":
    main()
