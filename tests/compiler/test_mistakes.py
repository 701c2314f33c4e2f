"""Each file in mistakes/ says beside a line what is wrong with it: `#! column code part of the message`."""

import re
from pathlib import Path

import pytest

import referee
from tests.compiler.writing import mistakes, on_kn

FILES = sorted((Path(__file__).parent / "mistakes").glob("*.rules"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_one_run_finds_every_mistake_and_no_other(path):
    marks = {
        number: found.groups()
        for number, line in enumerate(path.read_text("utf-8").split("\n"), 1)
        if (found := re.search(r"#! (\d+) (\w+) (.*)", line))
    }
    found = mistakes(referee.load, path)
    told = [
        (
            one.line,
            str(one.column),
            one.code,
            part if (part := marks.get(one.line, "???")[2]) in one.message else one.message,
        )
        for one in found
    ]
    assert told == [(number, *mark) for number, mark in marks.items()]


def test_what_nothing_can_reach_gets_a_warning():
    game = on_kn("""
        extends kn_beta46
        def spare = 1
        rule idle: nothing
        move lost
        decision never "?"
        after take_turn:
            stop
            turn += 1
    """)
    assert [(one.line, one.code, one.severity) for one in game.warnings] == [
        (line, "unreachable", "warning") for line in (3, 4, 5, 6, 9)
    ]


@pytest.mark.slow_except("kn_beta46", "poker", "goofspiel", "hearts")
@pytest.mark.parametrize("name", referee.game.bundled_names())
def test_bundled_rules_compile_without_a_warning(name):
    assert referee.load(name).warnings == ()


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("adjust power(c) by +1 + roll(6)", "impure"),
        ("adjust power(c) by die()", "impure"),
        ('replace def die = "6"', "type"),
    ],
)
def test_a_house_rule_that_breaks_the_base_game_is_named(line, code):
    found = mistakes(on_kn, f"extends kn_beta46\n{line}")
    assert {(one.line, one.code) for one in found if one.file == "mine.rules"} == {(2, code)}


def test_a_short_name_for_a_bundled_game_is_understood_as_a_hint():
    assert "Did you mean `kn_beta46`?" in mistakes(on_kn, "extends KN")[0].message


@pytest.mark.slow
@pytest.mark.parametrize("line", ["after defeat(source): restore(source, 2)", "after attack: restore(attacker, 1)"])
def test_a_parameters_name_that_means_something_else_gets_a_warning(line):
    assert [(one.line, one.code) for one in on_kn(f"extends kn_beta46\n{line}").warnings] == [(2, "misleading")]
