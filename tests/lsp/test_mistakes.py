import pytest

from referee import limits
from tests.lsp.desk import KN


def test_mistakes_come_and_go_as_an_unsaved_file_is_typed(desk):
    assert desk.mistakes(KN) == []
    syntax, name = desk.mistakes(KN + "after defeat(c):\n    if c.\n    drew(active, 1)\n")
    assert (syntax["code"], syntax["range"]["start"]["line"]) == ("syntax", 2)
    assert (name["code"], name["severity"], desk.under(name)) == ("unknown_name", 1, "drew")
    (warning,) = desk.mistakes(KN + "def spare = 1\n")
    assert (warning["code"], warning["severity"]) == ("unreachable", 2)
    assert desk.mistakes(KN + "after defeat(c): draw(active, 1)") == []


def test_a_house_rule_follows_the_unsaved_text_of_the_file_that_it_extends(desk):
    desk.save("base", KN + "option bounty = 1\n")
    assert desk.mistakes("extends base\nset bounty = 2\n") == []
    desk.type(KN + "option prize = 1\n", "base")
    assert list(map(desk.under, desk.editor.diagnostics(desk.uri()))) == ["bounty"]
    desk.editor.close(desk.uri("base"))
    assert desk.editor.diagnostics(desk.uri()) == []
    desk.save("base", KN)
    desk.editor.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": desk.uri("base"), "type": 2}]})
    assert list(map(desk.under, desk.editor.diagnostics(desk.uri()))) == ["bounty"]


def test_closing_a_file_clears_its_mistakes(desk):
    assert desk.mistakes("nonsense")
    desk.editor.close()
    assert desk.editor.diagnostics(desk.uri()) == []


def test_a_mistake_in_another_file_stands_on_the_extends_line_and_leads_there(desk):
    desk.save("base", KN + "after defeat(c): say '𠮷 {c.hpp}'\n", "utf-16")
    (found,) = desk.mistakes("# Mine.\nextends base\n")
    assert desk.under(found) == "base"
    assert found["message"].startswith("base.rules:2: There is no property")
    assert desk.under(found["relatedInformation"][0]["location"]) == "hpp"


def test_a_base_in_a_legacy_encoding_is_named_as_the_cause(desk):
    desk.save("base", KN + "# 規則\n", "big5")
    (found,) = desk.mistakes("extends base\n")
    assert found["code"] == "encoding"


def test_a_first_value_that_fails_is_found_on_opening_and_on_saving(desk):
    text = KN + "var bad = [1][turn_draw]\n"
    assert [one["code"] for one in desk.mistakes(text)] == ["first_value"]
    desk.mistakes(text + "\n")
    desk.editor.notify("textDocument/didSave", {"textDocument": {"uri": desk.uri()}})
    assert [one["code"] for one in desk.editor.diagnostics(desk.uri())] == ["first_value"]


def test_typing_in_one_file_leaves_the_mistakes_of_an_unrelated_one_alone(desk):
    assert desk.mistakes(KN + "var bad = [1][turn_draw]\n")
    desk.editor.heard.clear()
    for text in (KN, KN + "\n"):
        desk.mistakes(text, "other")
    assert {one["params"]["uri"] for one in desk.editor.heard} == {desk.uri("other")}


def test_a_text_with_no_file_is_checked_too(desk):
    desk.type(KN + "set turn_drew = 1\n", uri="untitled:Untitled-1")
    (found,) = desk.editor.diagnostics("untitled:Untitled-1")
    assert desk.under(found, "untitled:Untitled-1") == "turn_drew"


@pytest.mark.parametrize(
    ("text", "code"), [("¦" + "#" * (limits.FILE_BYTES + 1), "too_large"), ("¦\ud800", "encoding")], ids=["long", "odd"]
)
def test_a_text_that_cannot_be_read_gets_one_mistake_and_empty_answers(desk, text, code):
    assert [one["code"] for one in desk.mistakes(text)] == [code]
    for method in ("completion", "hover", "definition", "documentSymbol", "codeLens"):
        assert not desk.ask(method, text)


@pytest.mark.parametrize(
    ("typed", "wrong", "right"),
    [
        (KN + "after defeat(c): ¦drew(active, 1)", "drew", "draw"),
        (KN + "after enter(me, c): say '𠮷{c.¦powr}點'", "powr", "power"),
        (KN + "var 金幣數量 = 0\nafter defeat(c)：¦金幣數亮 += 1", "金幣數亮", "金幣數量"),
        (KN + "change card squire: series ¦knigt", "knigt", "knight"),
        (KN + "¦remove require can_attack.onse", "onse", "once"),
        (KN + "¦replace require can_atack.once: true", "can_atack", "can_attack"),
        (KN + "¦aftr defeat(c): nothing", "aftr", "after"),
        (KN + "after defeat(c):\n    ¦shufle deck", "shufle", "shuffle"),
        (KN + "after defeat(c) ¦whn true: nothing", "whn", "when"),
        ("extends ¦kn_beta64", "kn_beta64", "kn_beta46"),
        ("extends ¦house/two_dise", "two_dise", "two_dice"),
        ('extends ¦"two-dice"', "two-dice", "house/two_dice"),
    ],
)
def test_did_you_mean_is_a_quick_fix_that_leaves_no_mistake(desk, typed, wrong, right):
    (action,) = desk.actions(typed)
    mended = desk.edited(action["edit"]["changes"][desk.uri()])
    assert (action["kind"], mended) == ("quickfix", typed.replace("¦", "").replace(wrong, right))
    assert desk.mistakes(mended) == []


def test_there_is_no_quick_fix_on_another_line_or_without_a_suggestion(desk):
    assert desk.actions("¦" + KN + "set turn_drew = 1") == []
    assert desk.actions(KN + "set ¦zzzzzz = 1") == []
