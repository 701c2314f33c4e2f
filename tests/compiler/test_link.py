"""Stacking files."""

import pytest

import referee
from referee.game import complete_upload
from tests.compiler.writing import game_of, mistakes, on_kn, story

BASE = """
option size = 1 from 1 to 9
def price = 1
private def margin = 1
rule greet: say "hello"
rule main:
    greet()
    say "{price * margin} {size}"
"""
TWO = "extends base\nreplace def price = 2"
THREE = "extends base\nreplace def price = 3"


def test_two_files_that_replace_one_thing_are_an_error_that_names_both():
    (found,) = mistakes(game_of, BASE, two=TWO, three=THREE)
    assert (found.code, found.file, found.line) == ("conflict", "two.rules", 2)
    assert "three.rules:2" in found.message


@pytest.mark.parametrize(("verdict", "price"), [("prefer two for price", 2), ("replace def price = 4", 4)])
def test_a_later_file_settles_a_conflict(verdict, price):
    assert story(BASE, two=TWO, three=THREE, both=f"extends two, three\n{verdict}")[1] == f"{price} 1"


def test_a_file_overrides_one_that_it_extends():
    assert story(BASE, two=TWO, again="extends two\nreplace def price = 7")[1] == "7 1"


def test_files_that_make_the_same_change_agree():
    assert story(BASE, a="extends base\nset size = 3", b="extends base\nset   size=3")[1] == "1 3"
    assert mistakes(game_of, BASE, a="extends base\nset size = 3", b="extends base\nset size = 4")[0].code == "conflict"


def test_a_removed_rule_does_nothing_and_sets_nothing_off():
    assert story(BASE, a="extends base\nremove rule greet", b='extends base\nafter greet: say "x"') == ["1 1"]


def test_a_private_name_is_out_of_reach_of_other_files():
    for line in ("replace def margin = 2", "adjust price by margin"):
        assert [found.code for found in mistakes(game_of, BASE, a=f"extends base\n{line}")] == ["private"]


def test_a_private_name_is_free_for_other_files_to_use():
    mine = 'extends base\ndef margin = 9\nafter greet: say "{margin}"'
    assert story(BASE, mine=mine) == ["hello", "9", "1 1"]


def test_files_that_extend_each_other_are_refused():
    found = mistakes(game_of, BASE, a="extends base, b", b="extends a")
    assert {one.code for one in found} == {"extends_cycle"}


def test_a_house_rule_without_extends_is_told_to_add_it():
    (found,) = mistakes(game_of, BASE, a="set size = 2")
    assert (found.file, found.code) == ("a.rules", "no_extends")


def test_requirements_can_be_added_replaced_and_removed():
    game = on_kn("""
        extends kn_beta46
        remove require summon.open_rank
        replace require can_place.room: me.placed < 1 else "One a turn."
        extend move summon:
            require no_fools: card.series != fool else "No fools."
    """)
    summon = next(move for move in game.describe()["moves"] if move["name"] == "summon")
    assert summon["requirements"] == ["room", "not_mimic", "no_fools"]
    state = game.start(seed=2)
    for _ in range(3):
        state.submit_default(0)
    state.apply(0, state.legal_moves(0)[0])
    assert [move.name for move in state.legal_moves(0)] == ["end_placement"]


def test_a_file_extends_one_beside_it_wherever_the_command_is_run(tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "first.rules").write_text("extends kn_beta46\nset turn_draw = 4\n")
    (tmp_path / "rules" / "second.rules").write_text('extends "../first.rules"\nset rkb_hp = 9\n')
    options = referee.load(tmp_path / "rules" / "second.rules", {"rkb_hp": "１２"}).options
    assert (options["turn_draw"], options["rkb_hp"]) == (4, 12)


def test_an_upload_never_reads_a_path(tmp_path):
    (tmp_path / "other.rules").write_text("extends kn_beta46\n")
    (found,) = mistakes(complete_upload, [("mine.rules", f'extends "{tmp_path}/other.rules"\n')])
    assert found.code == "unknown_file"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"captive_to_win": 3}, "Did you mean `captives_to_win`"),
        ({"captives_to_win": 0}, "from 1 to 200"),
        ({"captives_to_win": True}, "a whole number"),
        ({"captives_to_win": 2.5}, "a whole number"),
        ({"win_fkl": "maybe"}, "true or false"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(referee.UsageError, match=message):
        referee.load("kn_beta46", options)
