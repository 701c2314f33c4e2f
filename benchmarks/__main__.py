"""Runs every module here that has a `run(quick)`, and prints each figure with its spread."""

import argparse
import importlib
import re
import subprocess
import sys
from pathlib import Path

from benchmarks.measure import Figure


def topics() -> list[str]:
    files = sorted(Path(__file__).parent.glob("*.py"))
    return [file.stem for file in files if re.search(r"^def run\(quick", file.read_text("utf-8"), re.MULTILINE)]


def line(figure: Figure) -> str:
    text = f"{figure.name}: {figure.value:.4g}"
    if len(figure.samples) > 1:
        text += f" ({min(figure.samples):.4g} to {max(figure.samples):.4g}, {len(figure.samples)} repeats)"
    for word, target in (("at least", figure.at_least), ("at most", figure.at_most)):
        if target is not None:
            text += f"; target {word} {target:g}: {'met' if figure.met else 'MISSED'}"
    return f"{text}; {figure.note}" if figure.note else text


def main() -> None:
    known = topics()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(known)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="small sizes, to see that it runs")
    args = parser.parse_args()
    if unknown := set(args.topics) - set(known):
        parser.error(f"no such topic: {', '.join(sorted(unknown))}")
    if len(args.topics) == 1:
        print(f"[{args.topics[0]}]", flush=True)
        for figure in importlib.import_module(f"benchmarks.{args.topics[0]}").run(args.quick):
            print(f"  {line(figure)}", flush=True)
        return
    # A command's peak memory is never below that of the process that started it, so each topic gets a fresh one.
    for topic in args.topics or known:
        if status := subprocess.call([sys.executable, "-m", "benchmarks", topic, *["--quick"] * args.quick]):
            sys.exit(status)


if __name__ == "__main__":
    main()
