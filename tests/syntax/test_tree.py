"""The syntax tree, and what is left of it after a mistake."""

import types
import typing
from functools import cache
from pathlib import Path
from textwrap import dedent

import pytest

from referee.resources import data_folder
from referee.syntax import tree
from referee.syntax.parser import parse
from referee.syntax.source import Source

RARE_FORMS = """language 1
prefer house/two_dice for die
order a before b
added a, b
look attribute a, Seat.b: hidden, colour red, corner {1: "A"}
record Bid(seat: Seat, amount: Int)
extend decision d with m
extend enum Rank: Z
extend kind Moon is Trap
extend move m:
    require r: true
extend check c first: require s: true
extend win w, x when true
teams [0], [1, 2]
extend zone Seat.z: seen by 0
replace require m.r: false
remove card a
zone Seat.z: private, seen by seats
assume fits(card, zone): true
def f(z: Zone of Trap?) = {1: -2}[1]
ability a "A" of Trap:
    private var v = 1
rule effects:
    put a at 2 in deck
    after draw(me, n: Int) once: resolve pending
    later: nothing
rule broken:
    shuffle deck
    show rank of deck to 0
    show whether rank of deck is 1
    while true true:
        nothing
    while true: nothing
"""


def parsed(text):
    return parse(Source("mine", dedent(text).lstrip("\n")))


def is_a(value, wanted):
    origin, parts = typing.get_origin(wanted), typing.get_args(wanted)
    if origin in (types.UnionType, typing.Union):
        return any(is_a(value, part) for part in parts)
    if origin is typing.Literal:
        return value in parts
    if origin is tuple:
        return type(value) is tuple and all(is_a(item, parts[0]) for item in value)
    return isinstance(value, wanted)


def test_every_field_of_every_form_holds_what_its_type_says():
    paths = [*data_folder("rules").rglob("*.rules"), *Path(__file__).parents[1].glob("game/*.rules")]
    hints, seen = cache(typing.get_type_hints), set()
    for text in (RARE_FORMS, *(path.read_text("utf-8") for path in paths)):
        for node in parse(Source("mine", text)).walk():
            seen.add(type(node))
            for name in node.__struct_fields__:
                assert is_a(getattr(node, name), hints(type(node))[name]), (node, name)
    forms = {one for one in vars(tree).values() if isinstance(one, type) and issubclass(one, tree.Node)}
    assert forms - seen == {tree.Node}


def test_a_node_knows_where_it_starts_and_ends():
    rule = parsed("""
        rule main:
            if a:
                say "{貓.hp + 1}!"
            draw(me,
                 2)
    """).declarations[0]
    branch, run = rule.node.body
    assert [node.excerpt() for node in branch.walk() if isinstance(node, tree.Expression)] == [
        *("a", '"{貓.hp + 1}!"', "貓.hp + 1", "貓.hp", "貓", "hp", "1")
    ]
    assert (branch.place[1:], run.place[1:]) == ((2, 5, 3, 26), (4, 5, 5, 12))


@pytest.mark.parametrize(
    "line",
    [
        "x = = 1",
        "x = 1 +",
        "x = 1.5",
        'say "never closed',
        "x = (1 + 2",
        "x = [1, 2)",
        "x = 1)",
        "x = a && b",
        "if x > 1:",
        "if x > 1\n        inner()\n    else:\n        other()",
        "x = [1, $\n        2,\n    ]",
        "first()\n        too_deep()",
    ],
)
def test_a_syntax_error_loses_its_line_and_not_its_declaration(line):
    file = parse(Source("mine", f"rule main:\n    above()\n    {line}\n    below()\nrule next: nothing\n"))
    main, following = (one.node for one in file.declarations)
    assert len(file.diagnostics) == 1
    assert [one.excerpt() for one in (main.body[0], main.body[-1])] == ["above()", "below()"]
    assert isinstance(main.body[-2], tree.Broken)
    assert following.name.text == "next"


def test_each_broken_line_of_a_declaration_is_reported():
    file = parsed("""
        card a "A": Trap
            value: 3
            after enter(me, this):
                draw 2
                say "{1 +}"
                x = 1
            text "fine"
    """)
    assert [found.line for found in sorted(file.diagnostics)] == [2, 4, 5]
    assert [type(trait) for trait in file.declarations[0].node.traits] == [tree.Broken, tree.Trigger, tree.Attribute]


def test_a_broken_first_line_keeps_the_block_under_it():
    rule, card = (one.node for one in parsed('rule main x:\n  a()\ncard a b c d\n  text "A"\n').declarations)
    assert [[type(line) for line in one.body] for one in (rule, card)] == [[tree.Run], [tree.Attribute]]


def test_a_diagnostic_has_an_end():
    [found] = parsed("rule main:\n    put card within deck\n").diagnostics
    assert (found.line, found.column, found.end_line, found.end_column) == (2, 14, 2, 20)
