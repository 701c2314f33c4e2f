"""The size of the web app, and what a replay page of a very long match costs to make."""

import gzip
import random
import tempfile
import time
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from benchmarks.audit import metered
from benchmarks.measure import Figure
from referee.game import load
from referee.replay import Match, Signer, log_text, timestamp
from referee.replay.bulk import BUDGET

# Plays one game after another, so that the whole log is ordinary play.
_MARATHON = """\
extends {game}

instead of main as marathon:
    repeat 10000:
        game won by victors:
            proceed
    finish all_played
"""


def run(quick: bool) -> Iterator[Figure]:
    size = sum(len(gzip.compress(file.read_bytes())) for file in files("referee").joinpath("app").iterdir())
    yield Figure("the web app with gzip, in kB", (size / 1000,), at_most=200)

    decisions = 200 if quick else 20_000
    for game in ("kn_beta46", "hearts", "skirmish"):
        with tempfile.TemporaryDirectory() as scratch:
            rules, log, page = (Path(scratch, name) for name in ("marathon.rules", "log.jsonl", "page.html"))
            rules.write_text(_MARATHON.format(game=game), "utf-8")
            log.write_text(_random_play(rules, decisions), "utf-8")
            # It has the default budget of memory, and more time, so that a miss has a figure too.
            _, seconds, peak = metered("replay", str(log), "--html", str(page), "--cpu-seconds", "300")
            yield Figure(
                f"CPU seconds for a page of {decisions:,} decisions of {game} with every viewpoint",
                (seconds,),
                at_most=BUDGET.cpu_seconds,
                note=f"{peak:.0f} MB of memory, and a page of {page.stat().st_size / 1e6:.1f} MB",
            )


def _random_play(rules: Path, decisions: int) -> str:
    game, signer, rng = load(rules), Signer.generate(), random.Random(1)
    secret, now = rng.randbytes(32), timestamp(time.time())
    match = Match(game, secret, viewers=())
    lines = match.open(signer.commit("marathon", game.rules_hash, secret), now).lines
    for seat in range(game.seats):
        lines += match.join(seat, "random", None, now).lines
    for _ in range(decisions):
        assert match.state is not None and match.result is None, match.result
        seat = match.waiting[0]
        moves = (match.state.decision(seat) or {})["moves"]
        index = rng.randrange(len(moves))
        choice = moves[index].get("choice")
        picks = rng.sample(range(len(choice["candidates"])), choice["min"]) if choice else []
        lines += match.submit_index(seat, index, picks, now).lines
    lines += match.abort("organiser", "long enough", now).lines
    return log_text([*lines, signer.seal(lines[-1])], game.sources)
