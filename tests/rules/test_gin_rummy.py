"""Gin Rummy against OpenSpiel's. `python -m tests.rules.test_gin_rummy 500` compares that many games."""

import sys
from collections import Counter
from itertools import combinations

import pytest

import referee
from tests.rules.test_open_spiel import RANKS, Lockstep, pyspiel

CARDS = [f"{rank}_of_{suit}" for suit in ("spades", "clubs", "diamonds", "hearts") for rank in ("ace", *RANKS[:-1])]
TAKE_UPCARD, DRAW, PASS, KNOCK, FIRST_MELD = range(52, 57)
PLAIN = {"take_upcard": TAKE_UPCARD, "draw": DRAW, "pass": PASS, "done": PASS, "knock": KNOCK}
THEIRS = pyspiel.gin_rummy.GinRummyUtils(13, 4, 10)


def action_of(move):
    if move.name == "lay":
        return FIRST_MELD + THEIRS.meld_to_int([CARDS.index(card.name) for card in move.args[0]])
    return CARDS.index(move.args[0].name) if move.args else PLAIN[move.name]


def keen(theirs, rng):
    """Random seats hardly ever knock, so this one mostly keeps its deadwood low."""
    actions, hand = theirs.legal_actions(), theirs.hands()[theirs.current_player()]
    if rng.random() < 0.1:
        return rng.choice(actions)
    if KNOCK in actions and rng.random() < 0.4:
        return KNOCK
    if TAKE_UPCARD in actions:
        helps = THEIRS.min_deadwood([*hand, theirs.upcard()]) < THEIRS.min_deadwood(hand) - 2
        return TAKE_UPCARD if helps else actions[1]
    if len(hand) == 11:
        discards = (card for card in actions if card in hand)
        return min(discards, key=lambda card: THEIRS.min_deadwood([other for other in hand if other != card]))
    return rng.choice([action for action in actions if action != PASS] or actions)


def known_slip(theirs, action):
    """Why OpenSpiel lacks a legal move of ours, if it is for one of the two reasons in docs/games.md."""
    seat = theirs.current_player()
    hand = theirs.hands()[seat]
    if action == KNOCK:
        held = hand if len(hand) == 11 else [*hand, theirs.upcard()]
        least = min(THEIRS.min_deadwood(list(kept)) for kept in combinations(held, 10))
        return "a knock that OpenSpiel misses" if least <= theirs.knock_card() else None
    laid_off = set(theirs.layoffs())
    along = action < len(CARDS) and any({action + step, action + 2 * step} <= laid_off for step in (1, -1))
    return "a third lay-off that OpenSpiel misses" if along else None


def compare(seeds):
    """Counts how the games ended and the moves that were made. One in four is Oklahoma, and one in five is random."""
    pairs = [
        (referee.load("gin_rummy", options), pyspiel.load_game("gin_rummy", options))
        for options in ({"oklahoma": False}, {"oklahoma": True})
    ]
    seen = Counter()
    for seed in seeds:
        both = Lockstep(*pairs[seed % 4 == 3], CARDS, seed)
        ours, theirs = both.ours, both.theirs
        while not theirs.is_terminal():
            seat, actions = theirs.current_player(), theirs.legal_actions()
            assert ours.to_act == (seat,), seed
            moves = {action_of(move): move for move in ours.legal_moves(seat)}
            assert len(moves) == len(ours.legal_moves(seat)) and moves.keys() >= set(actions), seed
            for extra in moves.keys() - set(actions):
                slip = known_slip(theirs, extra)
                assert slip, (seed, moves[extra])
                seen[slip] += 1
            action = both.rng.choice(actions) if seed % 5 == 4 else keen(theirs, both.rng)
            seen[f"move {moves[action].name}"] += 1
            theirs.apply_action(action)
            ours.apply(seat, moves[action])
        both.payoffs()
        seen[f"end {ours.result.reason}"] += 1
    return seen


@pytest.mark.slow
def test_gin_rummy_is_open_spiels():
    seen = compare(range(40))
    assert {name for name in seen if name.startswith("end")} >= {
        "end knock",
        "end gin",
        "end undercut",
        "end stalemate",
    }
    assert seen["move lay_off"] > 5


if __name__ == "__main__":
    for name, count in sorted(compare(range(int(sys.argv[1]))).items()):
        print(f"{count:7,} {name}")
