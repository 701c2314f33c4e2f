"""Hovering, definitions, references and renaming."""

import pytest

from benchmarks.editor_client import Refused
from tests.lsp.desk import KN, path_of

HOOK = "after enter(me, c):\n    "
ALL = {"context": {"includeDeclaration": True}}


@pytest.mark.parametrize(
    ("typed", "signature", "text"),
    [
        ("set turn_¦draw = 3", "option turn_draw: Int = 3 from 0 to 200", "Cards drawn on every later turn"),
        ("after def¦eat: nothing", "rule defeat(", "From kn"),
        (HOOK + "draw(me, c.pow¦er)", "def power(c: Character) -> Int", ""),
        (HOOK + "draw(me, c.printed.¦hp)", "has hp: Int", "An attribute of Character, Twin"),
        (HOOK + "c.¦hp += 1", "var Character.hp: Int", ""),
        (HOOK + "for x in me.hand if x is Trap: draw(me, ¦x.value)", "x: Trap", ""),
        (HOOK + "let ¦n = [c.rank]", "n: [Rank]", ""),
        ("after enter(me, ¦c): nothing", "c: Character", ""),
        (HOOK + "if c.series == ¦mage: nothing", "mage: Series", ""),
        (HOOK + "draw(me, ¦count(deck))", "count([T]) -> Int", "How many"),
        (HOOK + "draw(c.¦controller, 1)", "controller: Seat?", ""),
        (HOOK + "if c is ¦squire: nothing", 'card squire "Squire": Character', ""),
        ("replace def die() = 3\ndef mine = ¦die()", "def die -> Int", "Replaced in mine"),
        (HOOK + "if ¦draw(me, ", "rule draw(", ""),
    ],
)
def test_hovering_tells_the_type_and_the_description(desk, typed, signature, text):
    _, shown, rest = desk.ask("hover", KN + typed)["contents"]["value"].split("\n", 2)
    assert shown.startswith(signature)
    assert text in rest.replace("\\", "")


def test_a_description_is_not_read_as_markdown(desk):
    shown = desk.ask("hover", KN + "# ![x](y) <b> *2*\ndef ¦mine = 1")["contents"]["value"]
    assert shown.endswith(r"\!\[x\]\(y\) \<b\> \*2\*")


def test_a_keyword_has_no_hover_and_no_definition(desk):
    assert desk.ask("hover", KN + "af¦ter defeat: nothing") is None
    assert desk.ask("definition", KN + "af¦ter defeat: nothing") == []


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("after ¦defeat: nothing", [("kn_beta46", "defeat", "rule defeat(")]),
        (HOOK + "shuffle me.¦hand", [("kn_beta46", "hand", "zone Seat.hand")]),
        ("card mine: Trap, ¦value 1", [("kn_beta46", "value", "has value")]),
        (HOOK + "let 數 = 1\n    say '𠮷{¦數}'", [("mine", "數", "let 數")]),
        ("replace def die() = 3\ndef a = ¦die()", [("mine", "die", "replace def"), ("kn_beta46", "die", "def die")]),
        ("replace def ¦die() = 3", [("kn_beta46", "die", "def die")]),
        ("record Bid(sum: Int)\ndef mine(b: Bid) = b.¦sum", [("mine", "sum", "record Bid")]),
        ("extends house/two_¦dice", [("two_dice", "", "#")]),
    ],
)
def test_a_definition_is_found_in_bundled_files_too(desk, typed, expected):
    found = desk.lines(desk.ask("definition", KN + typed))
    assert [(*one[:2], one[2][: len(want[2])]) for one, want in zip(found, expected, strict=True)] == expected


def test_the_references_of_a_step_include_the_house_rules_that_watch_it(desk):
    desk.save("inner/theirs", KN + "instead of end_phase(me): nothing\ndef end_phases = 1\n")
    desk.save("unrelated", "seats 2\nrule end_phase: nothing\n")
    desk.save(".hidden/old", KN + "after end_phase: nothing\n")
    desk.save("unreadable", KN + "# 規則\n", "big5")
    text = KN + "before ¦end_phase(me): nothing"
    found = desk.lines(desk.ask("references", text, **ALL))
    assert {name for _, name, _ in found} == {"end_phase"}
    assert ("theirs", "end_phase", "instead of end_phase(me): nothing") in found
    assert ("poison", "end_phase", "after end_phase(me) as poison_works:") in found
    assert {"mine", "kn_beta46", "poison.test", "unrelated", "old"} - {file for file, _, _ in found} == {
        "unrelated",
        "old",
    }
    uses = desk.lines(desk.ask("references", text, context={"includeDeclaration": False}))
    assert [line for _, _, line in set(found) - set(uses)] == ["rule end_phase(me: Seat):"]


def test_the_references_of_a_local_stay_in_its_scope(desk):
    text = KN + HOOK + "let n = 1\n    draw(me, ¦n)\n" + HOOK + "let n = 2\n"
    assert [line for _, _, line in desk.lines(desk.ask("references", text, **ALL))] == ["let n = 1", "draw(me, n)"]


def renamed(desk, text, new):
    changes = desk.ask("rename", text, newName=new)["changes"]
    return {path_of(uri).stem: desk.edited(edits, uri) for uri, edits in changes.items()}


def test_renaming_reaches_closed_files_and_leaves_other_things_of_that_name(desk):
    mine = KN + "# coins\nvar Seat.¦@ = 0\n" + HOOK + "let coins = me.@\n    say '𠮷 coins {coins + me.@}'\n"
    tests = "extends mine\r\nscenario '𠮷':\r\n    expect '𠮷' != '' and seats[0].@ == 0\r\n"
    desk.save("mine", mine.replace("¦@", "@").replace("@", "coins"))
    desk.save("mine.test", tests.replace("@", "coins"), "utf-8-sig")
    desk.save("other", KN + "var Seat.coins = 1\n")
    assert renamed(desk, mine.replace("@", "coins"), "金幣") == {
        "mine": mine.replace("¦", "").replace("@", "金幣"),
        "mine.test": tests.replace("@", "金幣"),
    }


@pytest.mark.parametrize(
    "typed",
    [
        "extend check can_attack:\n    require ¦@: true\n"
        "scenario 'x': refuse 0: attack(copy(squire), copy(squire)) because @",
        "record Bid(¦@: Int)\nvar best = Bid(1)\nafter defeat: best.@ += best.@",
        "enum ¦@: red, blue\nfor n in @: card mine_n: Wheel",
        "kind Gem:\n    has ¦@: Int\ncard ruby: Gem, @ 1\ndef worth(g: Gem) = g.@\n"
        "zone z of Gem: public\nafter draw: show @ of z",
        "added @\noption ¦@ = 1",
        "def ¦@ = 1\nafter defeat: draw(active, @)\nadjust @ by 1",
    ],
)
def test_renaming_finds_every_kind_of_use(desk, typed):
    assert renamed(desk, KN + typed.replace("@", "olden"), "newer") == {
        "mine": KN + typed.replace("¦", "").replace("@", "newer")
    }


@pytest.mark.parametrize(
    ("typed", "new", "cause"),
    [
        ("after ¦defeat: nothing", "lose", "comes with Referee"),
        (HOOK + "draw(¦active, 1)", "who", "Only a name that a rule file declares"),
        ("move rest in attack_step: draw(¦me, 1)", "who", "not written out"),
        ("option ¦mine = 1", "two words", "one word"),
        ("option ¦mine = 1", "", "one word"),
        ("option ¦mine = 1", "1st", "cannot start with a digit"),
        ("option ¦mine = 1", "when", "reserved"),
        ("option ¦mine = 1", "turn_draw", "already declared"),
        (HOOK + "let ¦n = 1\n    draw(me, n + turn_draw)", "turn_draw", "change what a name means"),
        ("option ¦mine = 1\n" + HOOK + "let n = 1\n    draw(me, n + mine)", "n", "change what a name means"),
        ("option ¦mine = 1\nafter defeat: if mine >", "other", "Mend this first"),
    ],
)
def test_a_renaming_that_would_do_harm_is_refused_with_the_cause(desk, typed, new, cause):
    with pytest.raises(Refused, match=cause):
        renamed(desk, KN + typed, new)


def test_the_editor_is_told_beforehand_what_can_be_renamed(desk):
    assert desk.under({"range": desk.ask("prepareRename", KN + "option 數¦量 = 1")}) == "數量"
    with pytest.raises(Refused, match="comes with Referee"):
        desk.ask("prepareRename", KN + "set ¦turn_draw = 1")
