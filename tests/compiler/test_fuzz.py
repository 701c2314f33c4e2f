"""A mutated rule file gives diagnostics or a game that runs, and never a traceback."""

import os
import random
import re
from pathlib import Path

import pytest

from referee import RulesError, limits
from referee.game import compile_sources, complete_upload
from referee.resources import data_folder

ROUNDS = int(os.environ.get("REFEREE_FUZZ_ROUNDS", "1"))
GAMES = [*(data_folder("rules") / f"{name}.rules" for name in ("kuhn_poker", "leduc_poker", "goofspiel", "hearts"))]
GAMES.append(Path(__file__).parent.parent / "game" / "curios.rules")
HOUSE_RULES = sorted((data_folder("rules") / "house").glob("*.rules"))
WORD = re.compile(r"\w+|\S")
ODD = [
    "none",
    "[]",
    "0",
    "-1",
    "true",
    "this",
    "me",
    "seats",
    "Card",
    '"x"',
    "{1: 2}",
    "999999999",
    "active",
    "?",
    "\0",
]


def mutated(text, rng):
    lines = [line for line in text.split("\n") if line.strip() and not line.lstrip().startswith("#")]
    words = WORD.findall("\n".join(lines))
    names = [word for word in words if word[0].isalnum()]
    for _ in range(rng.choice((1, 1, 2))):
        at = rng.randrange(len(lines))
        line, way = lines[at], rng.random()
        spots = list(WORD.finditer(line))
        if way < 0.15 or not spots:
            lines[at] = ""
        elif way < 0.3:
            lines.insert(at, line[: spots[0].start()] + rng.choice(lines).strip())
        else:
            spot = rng.choice(spots)
            pool = ODD if way < 0.5 else [""] if way < 0.55 else names if spot.group()[0].isalnum() else words
            lines[at] = line[: spot.start()] + rng.choice(pool) + line[spot.end() :]
    return "\n".join(lines)


def runs(name, text, rng):
    try:
        game = compile_sources(complete_upload([(name, text)]))
    except RulesError as error:
        assert error.diagnostics
        assert all(found.line >= 1 and found.column >= 1 and found.message for found in error.diagnostics)
        return False
    game.describe()
    state = game.start(seed=1, watch=True)
    for _ in range(40):
        if state.result:
            break
        seat = state.to_act[0]
        state.decision(seat), state.view(seat).to_json()
        state.apply(seat, rng.choice(state.legal_moves(seat)))
    for event in state.take_events():
        event.seen_by(0)
    return True


@pytest.mark.slow_except("few")
@pytest.mark.parametrize(
    ("paths", "count"), [(GAMES, 30), (GAMES, 250), (HOUSE_RULES, 50)], ids=["few", "games", "house_rules"]
)
def test_a_mutated_file_gives_diagnostics_or_a_game_that_runs(paths, count, monkeypatch):
    monkeypatch.setattr(limits, "GUARD_SECONDS", 0.1)
    outcomes = set()
    for seed in range(count * ROUNDS):
        rng = random.Random(seed)
        path = rng.choice(paths)
        text = mutated(path.read_text("utf-8"), rng)
        try:
            outcomes.add(runs("mutant.test" if ".test" in path.name else "mutant", text, rng))
        except Exception as error:
            error.add_note(f"seed {seed}, from {path.name}:\n{text}")
            raise
    assert outcomes == {True, False}
