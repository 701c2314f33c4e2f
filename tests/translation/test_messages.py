"""A sentence of the referee's is read back as a message, wholly or not at all."""

import json
from pathlib import Path

import pytest

from referee.story import Wording
from referee.translation import Translation, messages
from referee.translation.catalogues import Catalogues
from tests.bots.small_games import written

SAMPLE = json.loads((Path(__file__).parent / "readings.json").read_text("utf-8"))
AWKWARD = """
seats 2
kind Thing
card hat "Captain's Hat, to the Left": Thing
card set "{Salt} and the deck": Thing
zone deck: public
zone Seat.hand: public
start in deck
decision turn
move trade_in(given in me.hand, price in [4]) in turn
move rest in turn
rule main:
    show deck
    put deck in active.hand
    ask active: turn
    ask active: turn
"""


@pytest.mark.parametrize(("english", "chinese"), SAMPLE["readings"])
def test_a_sentence_is_translated_wholly_or_not_at_all(english, chinese):
    assert Catalogues().translation([SAMPLE["language"]], SAMPLE["files"]).text(english) == chinese


def test_titles_without_a_translation_are_never_taken_for_words_of_the_sentence():
    game = written(AWKWARD)
    wording = Wording(game.describe(), Catalogues().translation(["zh-Hant"], []))
    told = [wording.event(event) for event in game.start(1).history(0) if event["type"] in ("show", "put")]
    assert told == [
        "向所有人展示：Captain's Hat, to the Left、{Salt} and the deck。",
        "Captain's Hat, to the Left從deck移到0號玩家的hand。",
        "{Salt} and the deck從deck移到0號玩家的hand。",
    ]


def test_a_move_that_no_catalogue_tells_is_a_sentence_all_the_same():
    wording = Wording(written(AWKWARD).describe())
    assert wording.move(1, "rest", {}) == "Seat 1 chooses “rest”."
    traded = wording.move(0, "trade_in", {"price": 4, "given": {"handle": 0}})
    assert traded == "Seat 0 chooses “trade in” with a card as given and 4 as price."


def test_a_translation_is_never_run_as_a_format():
    tr = Translation("de", {("", "{a} wins"): "{{{a}}} {a.__class__} 100%s"})
    assert tr("{a} wins", a="{a}") == "{{a}} ? 100%s"


def test_the_reading_of_a_sentence_with_endless_readings_is_given_up(monkeypatch):
    tried = []
    value = messages._Reading.value
    monkeypatch.setattr(messages._Reading, "value", lambda *args: tried.append(1) or value(*args))
    tr = Translation("de", {("", "{a} {b} {c} {d}"): "{d}{c}{b}{a}", ("", "{a} {b}"): "{b}{a}"})
    assert tr.text(text := "1 " * 999 + "x") == text
    assert 0 < len(tried) <= messages._MOST_TRIES


def test_what_a_comment_says_to_authors_is_left_out():
    doc = "Cards drawn in\n1.5 turns. [2.2, 2.3] Replace `turn_draw` to change it. Use [X] dice. [6.1 to 6.4]"
    assert messages.for_players(doc) == "Cards drawn in 1.5 turns. Use [X] dice."
