"""Recorded games of KN, so that a change in what the rules do, or in what a seat is told, shows as a diff.

After a change that is meant, record them again with `python -m tests.rules.kn.test_playthroughs`. Sentences are left
out, as they may be reworded. All else here is hashed into receipts, or checked when a log is replayed.
"""

import json
import random
from pathlib import Path

import pytest

from tests.game.plays import told
from tests.rules.kn.oracle import kn

FOLDER = Path(__file__).with_name("playthroughs")
GAMES = {
    "defaults": (10, {}),
    "big_hands": (22, {"opening_draw": 25, "turn_draw": 12, "captives_to_win": 4, "star_replaces": False}),
}


def compact(data):
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def outcome(state):
    """The chance and the events since the last move."""
    if chance := state.take_chance():
        yield "  chance " + " ".join(f"{one['kind']}:{one['value']}/{one['n']}={one['outcome']}" for one in chance)
    for seat, events in enumerate(told(state, (0, 1))):
        for event in events:
            yield f"  {seat} {compact({key: event[key] for key in event if key not in ('text', 'detail')})}"


def playthrough(seed, options):
    state, rng = kn(**options).start(seed, watch=True), random.Random(seed)
    lines = [f"seed {seed}, options {compact(options)}", *outcome(state)]
    while state.result is None:
        [seat] = state.to_act
        count = len(state.legal_moves(seat))
        index = int(rng.random() * count)
        record = state.submit_index(seat, index)
        lines.append(f"seat {seat}, move {index} of {count}: {record['move']} {compact(record['args'])}")
        lines += outcome(state)
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("name", GAMES)
def test_the_game_goes_as_recorded(name):
    recorded = (FOLDER / f"{name}.txt").read_text(encoding="utf-8")
    assert playthrough(*GAMES[name]).splitlines() == recorded.splitlines()


def test_the_recordings_have_every_move_and_a_reshuffle():
    text = "".join((FOLDER / f"{name}.txt").read_text(encoding="utf-8") for name in GAMES)
    assert [move["name"] for move in kn().describe()["moves"] if f": {move['name']} " not in text] == []
    assert '"from":{"zone":"discard"},"to":{"zone":"deck"}' in text


if __name__ == "__main__":
    for name, game in GAMES.items():
        (FOLDER / f"{name}.txt").write_text(playthrough(*game), encoding="utf-8", newline="\n")
