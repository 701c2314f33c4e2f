"""Abilities that are named, lost, gained and copied, and the moves and variables that stand under them."""

import pytest

from tests.compiler.writing import game_of, mistakes, story

ABILITIES = """
# It rings when the shelf is shaken.
ability ringing "Ringing" of Gem:
    after shake: say "{this} rings"
ability heavy
card bell "Bell": Gem, worth 3, abilities [ringing, heavy]
card magnet "Magnet": Tool
    adjust abilities(c: Gem) by [heavy] when c.controller == this.controller
card bomb "Bomb": Gem, worth 0
    after smash(this): say "bang"
rule shake: nothing
rule smash(c: Card): put c in bag
def the(name: Name) = first(c for c in cards(Card) if c.name == name)
rule main:
    let bell = cards(bell)[0]
    let gem = cards(opal)[0]
    put [bell, gem] in seats[0].shelf
"""


@pytest.mark.parametrize(
    ("lines", "told"),
    [
        ("shake()", ["Bell rings"]),
        ('say "{bell has heavy} {gem has heavy} {gem has no ringing} {bag has heavy}"', ["True false true false"]),
        ("adjust abilities(gem) by [ringing]; shake()", ["Bell rings", "Opal rings"]),
        ("adjust abilities(bell) to value - [ringing]; shake(); say '{bell.abilities}'", ["Heavy"]),
        ("adjust abilities(bell) to []; adjust abilities(bell) by [ringing]; shake()", ["Bell rings"]),
        ("adjust abilities(bell) by [ringing]; adjust abilities(bell) to []; shake()", []),
        ("adjust abilities(gem) by abilities(the(bomb)); smash(gem); smash(gem)", ["bang"]),
        (
            "adjust abilities(the(bomb)) to []; put the(bomb) in seats[0].shelf; smash(the(bomb)); smash(the(bomb))",
            ["bang"],
        ),
        ("transform gem into bomb while in play; smash(gem); smash(gem)", ["bang"]),
        ("put the(magnet) in seats[0].shelf; say '{gem has heavy}'", ["True"]),
        ("put the(magnet) in seats[0].shelf; adjust abilities(the(magnet)) to []; say '{gem has heavy}'", ["False"]),
        ("put the(magnet) in seats[0].shelf; adjust abilities(gem) to []; say '{gem has heavy}'", ["True"]),
        ("put the(pick) in seats[0].shelf; adjust abilities(the(pick)) by [ringing]; shake()", ["Bell rings"]),
    ],
)
def test_who_has_an_ability(lines, told):
    assert story(ABILITIES + "".join(f"    {line}\n" for line in lines.split("; "))) == told


def test_a_game_in_which_abilities_are_fixed_works_out_none():
    text = 'ability ringing:\n after shake: say "{this}"\nchange card opal: abilities [ringing]\nrule shake: nothing\n'
    game = game_of(text + "rule main:\n put cards(opal) in seats[0].shelf\n shake()")
    assert "lying_in" not in game.compiled.python
    assert [event["text"] for event in game.start(1).history(0) if event["type"] == "say"] == ["Opal", "Opal"]


def test_views_show_abilities_only_while_they_differ_from_the_printed_ones():
    game = game_of(
        ABILITIES + "    adjust abilities(gem) by [ringing]\n    ask 0: wait\ndecision wait\nmove pass in wait"
    )
    shelf = next(zone for zone in game.start(1).view(1).data["zones"] if zone["zone"] == "shelf")
    assert [card.get("values") for card in shelf["cards"]] == [None, {"abilities": ["ringing"]}]
    described = game.describe()
    assert described["abilities"][0] == {
        "name": "ringing",
        "title": "Ringing",
        "doc": "It rings when the shelf is shaken.",
    }
    assert next(card for card in described["cards"] if card["name"] == "bell")["attributes"]["abilities"] == [
        "ringing",
        "heavy",
    ]


OWN = """
card drill "Drill": Tool x3
    var charge = 2
    move bore(depth in 1 to this.charge) in wait:
        this.charge -= depth
decision wait
move pass in wait
rule main:
    put [cards(drill)[0], cards(pick)[0]] in seats[0].shelf
    put cards(drill)[1] in seats[1].shelf
    put cards(drill)[2] in seats[0].hand
    ask 0: wait until pass
"""


def test_a_cards_own_move_and_variable():
    state = game_of(OWN).start(1)
    assert [(move.name, (move.args or [None])[-1]) for move in state.legal_moves(0)] == [
        ("pass", None),
        ("bore", 1),
        ("bore", 2),
    ]
    state.apply(0, state.legal_moves(0)[1])
    shelf = next(zone for zone in state.view(1).data["zones"] if zone["zone"] == "shelf")
    assert [card.get("values") for card in shelf["cards"]] == [{"charge": 1}, None]
    assert len(state.legal_moves(0)) == 2


def test_a_cards_own_variable_may_be_private_and_its_move_secret():
    text = OWN.replace("    var", "    private var").replace("    move", "    secret move")
    state = game_of(text + "for n in [1]: card awl: Tool\n    var edge = n").start(1)
    state.apply(0, state.legal_moves(0)[1])
    assert "charge" not in state.view(0).to_json()
    assert "Seat 0 makes a secret move." in [event["text"] for event in state.history(1)]


def test_a_house_rule_replaces_extends_and_removes_a_cards_own_move():
    def depths(house):
        return [
            (move.args or [None])[-1] for move in game_of(OWN, mine=f"extends base\n{house}").start(1).legal_moves(0)
        ][1:]

    assert depths("replace move bore(depth in [this.charge * 5])") == [10]
    assert depths("extend move bore:\n require gentle: depth < this.charge") == [1]
    assert depths("replace var Tool.charge = 1") == [1]
    assert depths("remove move bore") == []


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("ability odd of Gem\nchange card pick: abilities [odd]", "type", "an ability of Gem, and `pick` is not"),
        ("ability odd:\n worth 3", "misplaced", "An ability holds"),
        ("ability odd\nchange card pick: abilities [od]", "unknown_name", "`odd`"),
        ("decision d\nmove m in d while in hand", "misplaced", "under a card"),
        ("change card pick:\n var Seat.odd = 1", "misplaced", "write just `var odd`"),
    ],
)
def test_mistakes(text, code, words):
    (found,) = mistakes(game_of, f"rule main: nothing\n{text}")
    assert found.code == code
    assert words in found.message
