import pytest

from referee.compiler.check import built_ins as checked
from referee.lsp import built_ins
from tests.lsp.desk import KN

HOOK = "after enter(me, c):\n    "

# What is typed after `extends kn_beta46`, names that must be offered, and names that must not.
CASES = [
    (HOOK + "if c.¦", "power hp rank under locked controller", "value hand draw"),
    (HOOK + "if c.ra¦nk == E:\n        nothing", "rank", "hand"),
    (HOOK + "me.¦", "hand captives floor", "hp rank"),
    (HOOK + "c.printed.¦", "power rank", "under controller"),
    (HOOK + "for x in me.hand:\n        say '{x.¦", "name zone", "rank value"),
    (HOOK + "for x in me.hand:\n        if x is Trap and x.¦", "value", "rank"),
    (HOOK + "if any(one.¦ for one in me.characters)", "hp rank", "hand"),
    (HOOK + "draw(count(one for one in me.characters if one.¦", "hp rank", "hand"),
    (HOOK + "let n = count([\n        one.¦\n        for one in me.characters\n    ])", "hp", "hand"),
    (HOOK + "if true: nothing\n    elif next(me).¦", "hand", "hp"),
    (HOOK + "if (\n    let mine = c\n    mine.¦", "hp", ""),
    (HOOK + "say 「𠮷{c。¦}」", "hp", "hand"),
    (HOOK + "let gain = 2\n    draw(me, ¦", "gain c me turn_draw deck power count squire not", "draw copy Card.hp"),
    (HOOK + "if true:\n        let inner = 1\n    ¦", "draw damage put if me turn", "inner squire count"),
    (HOOK + "put c ¦", "in on at", "draw"),
    (HOOK + "if c is ¦", "Character squire", "draw E"),
    (HOOK + "if c.series is ¦", "knight mage", "E Character"),
    (HOOK + "ask me: ¦", "response", "draw"),
    ("¦", "after card set replace", "draw put"),
    ("after ¦", "defeat attack put", "power squire"),
    ("after defeat(c) when c.¦", "hp", "hand"),
    ("after enter(me, ¦", "c", "me this"),
    ("adjust ¦", "power attack_roll", "defeat"),
    ("adjust power(c) to ¦", "value c", ""),
    ("set ¦", "turn_draw", "turn deck"),
    ("set star_replaces = ¦", "true false", "turn_draw"),
    ("replace rule ¦", "defeat", "attack power"),
    ("replace zone Seat.¦", "hand", "deck under"),
    ("remove ¦", "card trigger require", "squire"),
    ("remove trigger ¦", "trap_effect", "defeat"),
    ("remove require can_attack.¦", "once", "defeat"),
    ("extend check ¦", "can_attack", "attack"),
    ("extend check can_attack:\n    require brave: c.¦", "hp", "hand"),
    ("card mine: ¦", "Character Trap", "squire Rank"),
    ("card mine: Character x2, ¦", "rank series power hp text", "value"),
    ("card mine: Character, series ¦", "knight", "E"),
    ("card mine: Trap\n    ¦", "value after text", "rank"),
    ("card mine: Trap, value 1\n    after ¦", "take_effect", "turn_draw"),
    ("card mine: Trap, value 1\n    text 'It takes {this.¦", "value", "rank"),
    ("change card squire: ¦", "power", "value"),
    ("for r in Rank:\n    card mine_r: ¦", "Character", ""),
    ("def mine(c: ¦", "Character Int Rank", "squire"),
    ("def mine(c: Character):\n    let a = c.¦", "hp", "hand"),
    ("record Bid(who: Seat, sum: Int)\ndef mine(b: Bid) = b.¦", "who sum", "hp"),
    ("var Seat.金幣 = 0\n" + HOOK + "me.金¦", "金幣", "hp"),
    ("look ¦", "member zone", "squire"),
    ("look member ¦", "knight E", "Seat"),
    ("look attribute ¦", "power value", "Seat"),
    ("look zone Seat.¦", "hand", "deck"),
    ("look zone deck: ¦", "pile hidden", "colour"),
    ("look card squire: colour ¦", "red", "turn"),
    ("scenario 'x':\n    play 0: ¦", "attack end_turn", "defeat"),
    ("scenario 'x':\n    refuse 0: attack(copy(squire), copy(squire)) because ¦", "once", "defeat"),
    ("scenario 'x':\n    expect ¦", "copy ask", ""),
]


@pytest.mark.parametrize(("typed", "offered", "withheld"), CASES)
def test_what_is_offered_fits_the_place(desk, typed, offered, withheld):
    found = set(desk.offered(KN + typed))
    assert set(offered.split()) <= found
    assert not found & set(withheld.split())


@pytest.mark.parametrize("typed", ["# c.¦", HOOK + "nothing  # c.¦", HOOK + "say 'c.¦'", HOOK + "draw(me, 1¦", "def ¦"])
def test_nothing_is_offered_in_prose_or_for_a_new_name(desk, typed):
    assert desk.offered(KN + typed) == []


def test_an_item_has_its_type_and_description_and_replaces_what_was_typed(desk):
    text = KN + "# 金幣的數量。\nvar Seat.金幣 = 0\n" + HOOK + "say '𠮷{me.金¦}'"
    (item,) = (one for one in desk.ask("completion", text) if one["label"] == "金幣")
    assert (item["detail"], item["documentation"]) == ("var Seat.金幣: Int", "金幣的數量。")
    assert desk.edited([item["textEdit"]]) == text.replace("¦", "幣")


def test_local_names_come_first(desk):
    assert desk.offered(KN + HOOK + "let gain = 2\n    draw(me, ¦")[:3] == ["gain", "c", "me"]


def test_another_files_private_and_removed_names_are_not_offered(desk):
    desk.save("base", KN + "private def inner = 1\ndef outer = inner\nremove card squire")
    assert {"inner", "outer", "squire"} & set(desk.offered("extends base\ndef mine = ¦")) == {"outer"}


def test_extends_offers_bundled_files_and_those_beside_it(desk):
    desk.save("base", KN)
    desk.save("mine", KN)
    assert {"base", "kn_beta46", "house/two_dice", "mine"} - set(desk.offered("extends ¦")) == {"mine"}
    (item,) = (one for one in desk.ask("completion", "extends base, house/tw¦") if one["label"] == "house/two_dice")
    assert desk.edited([item["textEdit"]]) == "extends base, house/two_dice"


def test_every_built_in_function_is_described():
    assert built_ins.FUNCTIONS.keys() == {*checked.FUNCTIONS, "cards", "names"}
    assert built_ins.SCENARIO_FUNCTIONS.keys() == checked.SCENARIO_FUNCTIONS.keys()


def test_every_built_in_value_and_property_has_the_type_that_is_told(desk):
    owners = {"card": "c", "seat": "me", "zone": "deck", "effect": "effects[0]"}
    told = [(name, signature) for name, (signature, _) in built_ins.VALUES.items() if name != "none"]
    for form, table in built_ins.PROPERTIES.items():
        told += [(f"{owners[form]}.{name}", signature) for name, (signature, _) in table.items()]
    lines = [f"    let x = {value}\n" for value, _ in told]
    for index, (value, signature) in enumerate(told):
        marked = [*lines[:index], lines[index].replace("x", "¦x", 1), *lines[index + 1 :]]
        shown = desk.ask("hover", KN + "ability brave\nrule r(me: Seat, c: Card):\n" + "".join(marked))
        found = shown["contents"]["value"].split("\n")[1].replace("Character", "Card")
        assert found == "x: " + signature.split(": ")[1], value
