"""Each bundled game and house rule is played on a real server, and its log passes the audit."""

import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from referee.replay import audit_log
from referee.service.embedded import embedded_server
from referee_client import Connection, Seat, create_match, fetch_log, upload_rules
from tests.game.plays import BUNDLES
from tests.rules.bundled import HOUSE_RULES, KN, OTHER_GAMES, path_of

# For a rule that a match might never touch: the moves that the seats favour, and the words that show it at work.
SIGNS = {
    "house/constructed": ("bring_deck", "bring_deck("),
    "house/foresight": ("Crystal Ball", "reorder("),
    "house/free_for_all": ("summon", "Seat 2: "),
    "house/hand_limit": ("discard_down", "discard_down("),
    "house/last_words": ("Martyr", "Martyr is defeated"),
    "house/moon_shield": ("New Moon", "New Moon shields"),
    "house/most_wanted": ("name_wanted", "name_wanted("),
    "house/mulligan": ("mulligan", "mulligan"),
    "house/poison": ("Poison Needle", "activate(Poison Needle"),
    "house/ransom": ("ransom", "ransom("),
    "house/spy": ("Spy", "sabotage("),
    "house/veto": ("veto", "is cancelled"),
    "house/war_hammer": ("Hammer", "set(Hammer of Strength"),
    "house/wheel_spins": ("Wheel", "set(Wheel of Fortune"),
}
# Large hands bring the rare cards out early, and a short game keeps the test quick.
BRISK = {"opening_draw": 30, "opening_put_back": 0, "placement_limit": 3, "turn_limit": 4}
MATCHES = 40


@pytest.fixture(scope="module")
def address():
    with embedded_server() as address:
        yield address


def sit(address, token, seed, favourite):
    """Play at random, but never pass up a move. Returns the result, and all that the seat was told."""
    rng, told = random.Random(seed), []

    def decide(turn):
        eager = [move for move in turn.moves if move.name not in ("pass", "end_turn", "end_placement", "keep_hand")]
        favoured = [move for move in eager if favourite in move.label]
        return rng.choice(favoured or eager or turn.moves).at_random(rng)

    with (
        Connection(address) as connection,
        Seat(token, connection, on_events=lambda events: told.extend(event.text for event in events)) as seat,
    ):
        return seat.play(decide), told


def play(address, seed, *bundled, favourite="", **settings):
    with Connection(address) as connection, ThreadPoolExecutor(4) as pool:
        match = create_match(connection, *bundled, seed=seed, **settings)
        seats = pool.map(lambda token: sit(address, token, seed, favourite), match.seat_tokens)
        results, told = zip(*seats, strict=True)
        verdict = audit_log(fetch_log(connection, match.organiser_token))
    assert len(set(results)) == 1
    assert results[0].fault is None and results[0].reason != "aborted"
    assert verdict.valid, verdict.problems
    return "\n".join(text for seat in told for text in seat)


@pytest.mark.slow_except("poker")
@pytest.mark.parametrize("name", OTHER_GAMES)
def test_a_game_is_played_to_its_end(address, name):
    assert "Seat 0: " in play(address, 1, name)


def test_lists_and_records_reach_clients_and_logs(address):
    with Connection(address) as connection:
        uploaded = upload_rules(connection, {"bundles": Path(BUNDLES).read_bytes()})
    stories = "".join(play(address, seed, rules_hash=uploaded) for seed in range(3))
    assert all(sign in stories for sign in ("lay([", "offer(Lot([", "boast([[", "Bid(seat"))


@pytest.mark.slow_except("house/veto")
@pytest.mark.parametrize("name", HOUSE_RULES)
def test_a_house_rule_comes_into_play(address, name):
    favourite, sign = SIGNS.get(name, ("summon", "attacks with"))
    stories = (play(address, seed, KN, name, favourite=favourite, options=BRISK) for seed in range(MATCHES))
    assert any(sign in story for story in stories)


@pytest.mark.slow
def test_a_file_typed_on_a_chinese_keyboard_can_be_uploaded(address):
    with Connection(address) as connection:
        rules_hash = upload_rules(connection, {"我的快攻.rules": path_of("house/快攻").read_bytes()})
    assert "attacks with" in play(address, 1, rules_hash=rules_hash, favourite="summon", options=BRISK)
