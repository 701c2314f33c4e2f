"""Compares all the ways of running the random games of a range of seeds: python -m tests.random_games 0 2000"""

import argparse
import sys
import time

from referee.compiler.ir.verifier import verify
from referee.compiler.passes import pipeline
from tests.random_games.author import random_game
from tests.random_games.ways import compare, on_both_engines


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.random_games", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("end", type=int, nargs="?", help="the seed to stop before; without it, only the first is run")
    parser.add_argument("--rules", action="store_true", help="print the rule files, and play nothing")
    parser.add_argument("--digests", action="store_true", help="print a digest of each game, to compare two checkouts")
    parser.add_argument("--verify", action="store_true", help="verify the code after each pass, as the tests do")
    parser.add_argument("--lockstep", action="store_true", help="compare only the two engines, for up to 200 moves")
    args = parser.parse_args()
    pipeline.after_each_pass = verify if args.verify else None
    seeds, failures = range(args.first, args.end or args.first + 1), 0
    for seed in seeds:
        if args.rules:
            files, options = random_game(seed)
            print(
                *(f"{text}# End of {name}.rules, seed {seed}, options {options}" for name, text in files.items()),
                sep="\n",
            )
            continue
        try:
            played = [on_both_engines(seed, 200)] if args.lockstep else compare(seed)
        except Exception as error:
            failures += 1
            print(f"{seed} {type(error).__name__}: {error}", flush=True)
        else:
            if args.digests:
                print(seed, *played, flush=True)
    if not args.rules:
        cost = 1000 * time.process_time() / len(seeds)
        print(f"{failures} of {len(seeds)} games failed, at {cost:.0f} ms of processor time each", file=sys.stderr)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
