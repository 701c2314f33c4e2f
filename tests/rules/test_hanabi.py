"""Hanabi against OpenSpiel's. `python -m tests.rules.test_hanabi 500` compares that many games."""

import random
import re
import sys
from collections import Counter
from functools import cache

import pytest

import referee
from referee.game import ALL_SEEING

pyspiel = pytest.importorskip("pyspiel")

COLOURS = ["red", "yellow", "green", "white", "blue"]
LETTERS = dict(zip("RYGWB", COLOURS, strict=True))
CARDS = [f"{colour}_{rank}" for colour in COLOURS for rank in range(1, 6)]


@cache
def both_games(players):
    return referee.load("hanabi", {"players": players}), pyspiel.load_game("hanabi", {"players": players})


def hand(state, viewer, seat):
    zones = state.view(viewer).data["zones"]
    return next(zone["cards"] for zone in zones if (zone["zone"], zone.get("seat")) == ("hand", seat))


def our_move(text, seat, players, cards):
    """OpenSpiel's words for a move, such as `(Play 0)` or `(Reveal player +1 color R)`, as our name and arguments."""
    match text.strip("()").split():
        case [name, place]:
            return name.lower(), [cards[int(place)]["handle"]]
        case [_, _, offset, what, value]:
            friend = (seat + int(offset)) % players
            return ("hint_colour", [friend, LETTERS[value]]) if what == "color" else ("hint_rank", [friend, int(value)])
    raise AssertionError(text)


def open_values(card):
    hints = card.get("hints", {})
    return hints.get("colour", COLOURS), hints.get("rank", [1, 2, 3, 4, 5])


def in_lockstep(seed):
    """Plays one game in both engines, and gives our result. A seat mostly avoids a misplay, so that games go far."""
    rng, players = random.Random(seed), 2 + seed % 4
    theirs, care = both_games(players)[1].new_initial_state(), rng.choice((0.5, 0.97, 1))

    def chance(_, outcomes):
        names = [outcome.partition("#")[0] for outcome in outcomes]
        chances = {CARDS[action]: chance for action, chance in theirs.chance_outcomes()}
        assert chances == pytest.approx({name: count / len(names) for name, count in Counter(names).items()})
        index = rng.randrange(len(names))
        theirs.apply_action(CARDS.index(names[index]))
        return index

    ours = both_games(players)[0].start(chance=chance)
    heights = Counter()
    while not theirs.is_terminal():
        seat = theirs.current_player()
        assert ours.to_act == (seat,)
        cards = hand(ours, seat, seat)
        known = re.findall(r"^XX \|\| \w\w\|([RYGWB]+)(\d+)$", theirs.observation_string(seat), re.MULTILINE)
        assert [*map(open_values, cards)] == [
            ([LETTERS[c] for c in colours], [*map(int, ranks)]) for colours, ranks in known
        ]
        moves = {
            action: our_move(theirs.action_to_string(seat, action), seat, players, cards)
            for action in theirs.legal_actions()
        }
        listed = [(move.name, [getattr(arg, "handle", arg) for arg in move.args]) for move in ours.legal_moves(seat)]
        assert sorted(listed) == sorted(moves.values())
        true = {
            card["handle"]: its["name"].split("_")
            for card, its in zip(cards, hand(ours, ALL_SEEING, seat), strict=True)
        }
        plays = {action: true[args[0]] for action, (name, args) in moves.items() if name == "play"}
        fitting = [action for action, (colour, rank) in plays.items() if int(rank) == heights[colour] + 1]
        safe = fitting or [action for action in moves if action not in plays]
        action = rng.choice(safe if rng.random() < care else [*moves])
        heights.update([plays[action][0]] if action in fitting else [])
        theirs.apply_action(action)
        ours.submit(seat, *moves[action])
    assert list(ours.result.payoffs) == theirs.returns()
    return ours.result


def test_hanabi_is_open_spiels():
    assert {in_lockstep(seed).reason for seed in range(12)} >= {"deck_ran_out", "fuses_burnt"}


def test_no_sample_contradicts_a_hint():
    game, checked = both_games(2)[0], 0
    for seed in range(3):
        state, rng = game.start(seed), random.Random(seed)
        while state.result is None:
            seat = state.to_act[0]
            if state.decisions % 8 == 7:
                sample = state.resample(seat, seed)
                for card, dealt in zip(hand(state, seat, seat), hand(sample, ALL_SEEING, seat), strict=True):
                    (colour, rank), (colours, ranks) = dealt["name"].split("_"), open_values(card)
                    assert colour in colours and int(rank) in ranks
                    checked += len(colours) + len(ranks) < 10
            state.apply(seat, rng.choice([move for move in state.legal_moves(seat) if move.name != "play"]))
    assert checked > 50


if __name__ == "__main__":
    print(dict(Counter(in_lockstep(seed).reason for seed in range(int(sys.argv[1])))))
