import pytest

from referee import load
from tests.authoring.commands import referee  # noqa: F401

# ruff: noqa: F811


def test_every_public_name_is_listed_with_the_values_in_force(referee):
    out = referee("describe", "house/moon_shield", "--set", "turn_draw=4").out
    names = load("house/moon_shield").describe()["names"]
    assert [one for one in names if f"\n  {one['signature']}" not in out] == []
    assert "\n  turn_draw = 4 from 0 to 200" in out
    assert "\n  Seat.hand of Card: private" in out
    assert "standing" not in out


def test_json_is_the_librarys_description(referee):
    assert referee("describe", "kuhn_poker", "--json").json == load("kuhn_poker").describe()


@pytest.mark.slow
def test_find_narrows_the_list_or_suggests_a_name(referee):
    out = referee("describe", "kn_beta46", "--find", "ROLL").out
    assert "attack_roll(c: Character) -> Int" in out
    assert "turn_draw" not in out
    ran = referee("describe", "kn_beta46", "--find", "damgae")
    assert (ran.status, "Did you mean `damage`?" in ran.err) == (2, True)
