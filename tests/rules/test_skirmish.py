"""Skirmish has many short cards, and its games are won, not aborted."""

import random
import re

import pytest

import referee
from tests.rules.bundled import path_of

CARD = re.compile(r"^card .*\n(?: +.*\n)*", re.MULTILINE)


def test_it_has_sixty_cards_and_most_take_four_lines_or_fewer():
    cards = [card for card in CARD.findall(path_of("skirmish").read_text(encoding="utf-8")) if " x0" not in card]
    assert len(cards) >= 60
    assert sum(card.count("\n") <= 4 for card in cards) >= 0.8 * len(cards)


@pytest.mark.slow
@pytest.mark.parametrize("build_decks", [False, True])
def test_random_games_end_by_a_win(build_decks):
    game = referee.load("skirmish", {"build_decks": build_decks})
    for seed in range(10):
        state = game.start(seed)
        state.playout(random.Random(seed))
        assert (state.result.reason, state.result.fault) == ("victory", None)
