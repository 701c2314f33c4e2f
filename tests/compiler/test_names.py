"""What each name refers to, which is known even when the rules have mistakes."""

from textwrap import dedent

import pytest

from referee.compiler.build import analyse
from referee.compiler.link.files import closed_set
from referee.game import Source, complete_upload

MINE = """extends kn_beta46
var extra = 0
def tough(c: Character) = c.power > extra
after enter(me, c) when c is Character:
    let extra = c.hp
    MISTAKE
    if tough(c):
        draw(me, extra)
"""


def analysed(text):
    return analyse(closed_set(complete_upload([("mine", dedent(text))])))[:2]


def declared_at(symbol):
    return symbol.word, symbol.name, symbol.place.source.name, symbol.place.excerpt()


@pytest.mark.parametrize("mistake", ["nothing", "draw(me, nonsense)", "put in in", 'say "open', "draw(me"])
def test_names_resolve_whatever_mistake_stands_among_them(mistake):
    diagnostics, names = analysed(MINE.replace("MISTAKE", mistake))
    assert [found.line for found in diagnostics] == ([] if mistake == "nothing" else [6])
    variable, local = names.at("mine", 2, 6), names.at("mine", 5, 10)
    assert [use.place[1:3] for use in names.uses_of(variable)] == [(3, 37)]
    assert [use.place[1:3] for use in names.uses_of(local)] == [(8, 18)]
    assert declared_at(names.at("mine", 8, 10)) == ("rule", "draw", "kn_beta46", "draw")
    assert declared_at(names.at("mine", 7, 9)) == ("def", "tough", "mine", "tough")
    assert declared_at(names.at("mine", 4, 31)) == ("kind", "Character", "kn_beta46", "Character")


def test_what_follows_a_dot_resolves_by_its_owners_type():
    _, names = analysed(MINE.replace("MISTAKE", "say '{c.printed.hp} {count(me.hand)}'"))
    found = [declared_at(names.at("mine", *spot))[:2] for spot in ((3, 30), (5, 20), (6, 22), (6, 37))]
    assert found == [("def", "power"), ("var", "Card.hp"), ("attribute", "hp"), ("zone", "Seat.hand")]


def test_the_uses_of_a_rule_include_the_house_rules_that_watch_or_replace_it():
    _, names = analysed("extends kn_beta46\nafter draw: nothing\nreplace rule draw(me, cards): nothing\n")
    uses = names.uses_of(names.at("mine", 2, 8))
    assert [use.place.line for use in uses if use.place.source.name == "mine"] == [2, 3]
    assert any(use.place.source.name == "kn_beta46" for use in uses)


def test_a_broken_line_does_not_make_mistakes_of_the_lines_that_lean_on_it():
    diagnostics, _ = analysed("""
        extends kn_beta46
        after put(c):
            if c is not Character stop
            let power = = 1
            say "{c.hp + power}"
            turn = trun
    """)
    assert [(found.line, found.code) for found in diagnostics] == [(4, "syntax"), (5, "syntax"), (7, "unknown_name")]


def test_a_mistake_in_meaning_has_an_end():
    [found], _ = analysed('extends kn_beta46\nafter draw: turn = if true then "a"\n    else "b"\n')
    assert (found.line, found.column, found.end_line, found.end_column) == (2, 20, 3, 13)


def test_files_that_cannot_be_linked_give_diagnostics_and_no_names():
    diagnostics, names, _ = analyse(closed_set([Source("a", "extends b\n"), Source("b", "extends a\n")]))
    assert ({found.code for found in diagnostics}, names.uses) == ({"extends_cycle"}, {})
