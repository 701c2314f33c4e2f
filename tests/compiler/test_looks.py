"""Looks, and the other things that a description holds for people."""

import pytest

import referee
from referee.errors import RulesError
from referee.game import Source, compile_sources, complete_upload
from referee.service import wire


def described(base, *house_rules, **options):
    files = [(f"house{number}", f"extends {base}\n{text}\n") for number, text in enumerate(house_rules)]
    return compile_sources(complete_upload(files, [base]), options).describe()


def named(description, part, name):
    return next(one for one in description[part] if one["name"] == name)


def test_a_card_takes_its_face_from_its_kind_its_values_and_itself_in_that_order():
    found = described("hearts", 'look kind Card: colour blue, symbol "?"\nlook card queen_of_spades: colour purple')
    assert named(found, "cards", "ten_of_hearts")["look"] == {"symbol": "♥", "colour": "red", "corner": "10"}
    assert named(found, "cards", "queen_of_spades")["look"] == {"symbol": "♠", "colour": "purple", "corner": "Q"}
    assert named(described("gin_rummy"), "cards", "seven_of_clubs")["look"]["corner"] == "7"


def test_looks_reach_the_wire_and_a_house_rule_has_the_last_word():
    game = wire.game(described("kn_beta46", 'look var attack_die: shown, title "<die>"'), "")
    looks = {one.name: one.look for one in (*game.variables, *game.zones)}
    assert (looks["attack_die"].hidden, looks["attack_die"].title, looks["defence_die"].hidden) == (0, "<die>", 1)
    assert (looks["hp"].symbol, looks["power"].symbol, looks["discard"].layout) == ("♥", "⚔", "pile")
    assert next(one for one in game.enums if one.name == "Series").looks["knight"].colour == "blue"


@pytest.mark.parametrize(
    ("base", "text"),
    [
        ("kn_beta46", "remove win rkb"),
        ("leduc_poker", "remove card jack_of_hearts"),
        ("hearts", "remove display Seat.points_taken"),
        ("hearts", "replace private var Seat.voids: [Suit]"),
        ("hearts", "def look(hidden: Int) = hidden\nvar pile = look(1)\nenum Way: middle, red\nrule corner: nothing"),
    ],
)
def test_a_house_rule_need_not_know_of_looks(base, text):
    assert described(base, text)["cards"]


def test_the_words_of_a_look_keep_their_meaning_beside_a_private_name():
    found = described("hearts", "private def pile = 1\nvar a = pile\nlook zone Seat.trick: pile", "var pile = 0")
    assert named(found, "zones", "trick")["look"] == {"layout": "pile"}


@pytest.mark.parametrize(
    ("line", "column", "saying"),
    [
        ("look suit hearts: colour red", 6, "After `look` comes one of card, kind"),
        ("look member haerts: colour red", 13, "Did you mean `hearts`?"),
        ("look zone trick: pile", 11, "There is no zone `trick`."),
        ("look var must_open: hidden", 10, "no variable or display in views"),
        ("look member hearts: color red", 21, "Did you mean `colour`?"),
        ("look member hearts: colour pink", 28, "A colour is one of red"),
        ("look member hearts: colour", 21, "A colour is one of red"),
        ('look member hearts: symbol "hearts"', 28, "at most 4 characters"),
        ('look var led: title "{led}"', 21, "plain text"),
        ("look var led: hidden title", 22, "takes no value"),
        ('look attribute rank: corner "J"', 22, "with the exceptions"),
        ('look attribute suit: corner {11: "J"}', 30, "should be a Suit"),
    ],
)
def test_a_mistake_in_a_look_is_told_at_its_place(line, column, saying):
    with pytest.raises(RulesError) as caught:
        described("hearts", line)
    [found] = caught.value.diagnostics
    assert (found.line, found.column, saying in found.message) == (2, column, True), found.message


def test_ways_to_win_have_the_numbers_in_force():
    found = described("kn_beta46", "extend win rkb when turn > turn_draw or false", captives_to_win=3, win_sao=False)
    captives, rkb = named(found, "wins", "captives"), named(found, "wins", "rkb")
    assert (captives["doc"], captives["condition"]) == ("Hold 3 captives.", "count(me.captives) >= 3")
    assert rkb["condition"] == "any(c.hp > 40 for c in me.characters) and (turn > 2 or false)"
    assert [win["name"] for win in found["wins"] if win.get("impossible")] == ["sao", "fd"]


@pytest.mark.parametrize(
    ("change", "doc"),
    [
        ("adjust captives_needed by 1", "Hold 5 captives. Other rules can change this number."),
        ("replace def captives_needed(me) = turn", "Hold `captives_needed` captives."),
    ],
)
def test_a_number_that_can_change_in_play_is_not_given_as_fixed(change, doc):
    captives = named(described("kn_beta46", change), "wins", "captives")
    assert captives["doc"] == doc
    assert captives["condition"] == "count(me.captives) >= captives_needed(me)"


def test_a_game_without_looks_or_comments_is_described_without_them():
    found = compile_sources([Source("bare", "seats 2\nvar a = 0\nrule main: nothing\n")]).describe()
    assert found["files"] == [{"name": "bare", "title": "bare", "doc": "", "game": ""}]
    assert "look" not in found["variables"][0]
    assert referee.load("house/teams").describe()["files"][-1]["game"] == "kn_beta46"
