"""Files as people save and type them."""

import pytest

from referee import RulesError
from referee.syntax import tables
from referee.syntax.parser import parse
from referee.syntax.source import Source, decode

CLEAN = """extends kn_beta46
card 貓 "貓，「咪」": Trap x3, value 12
after defeat(c) when c.hp <= -1:
    if turn >= 2:
        say "{c} 倒下了"
        draw(active, [1, 2][0])
"""


def meaning(data):
    file = parse(Source("mine", decode(data, "mine.rules")))
    if file.diagnostics:
        raise RulesError(file.diagnostics)
    return [one.node.shape() for one in file.declarations]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("utf-16-le"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "  \n\n").encode(),
        CLEAN.rstrip().encode(),
        CLEAN.replace("    ", "\t").encode(),
        CLEAN.replace("    ", "\u3000\u3000").encode(),
        CLEAN.replace("    if", "\u3000\u3000if").replace("after ", "after\u00a0").encode(),
        CLEAN.replace('"貓，「咪」"', "“貓，「咪」”").replace('"{c} 倒下了"', "「｛c｝ 倒下了」").encode(),
        CLEAN.translate(str.maketrans("():,=<>-[]123.", "（）：、＝＜＞－【】１２３。")).encode(),
        CLEAN.replace("x3", "×3").replace(">=", "≥").replace("extends", "ｅｘｔｅｎｄｓ").encode(),
    ],
)
def test_a_file_means_the_same_however_it_was_saved_or_typed(saved):
    assert meaning(saved) == meaning(CLEAN)


@pytest.mark.parametrize(("codec", "named"), [("big5", "Big5"), ("gbk", "GBK")])
def test_a_legacy_encoding_is_named_with_the_first_place_that_shows_it(codec, named):
    with pytest.raises(RulesError, match=f"mine.rules:2:\\d+: .*{named}.*Save it as UTF-8"):
        meaning(CLEAN.encode(codec))


def test_mixed_tabs_and_spaces_are_named():
    with pytest.raises(RulesError, match="mixes tabs and spaces"):
        meaning(CLEAN.replace("        say", "\t\tsay"))


def test_a_keyword_is_free_as_a_name_and_a_name_may_begin_with_one():
    [rule] = parse(Source("mine", "rule deal(set: Int):\n    deal(set)\n    iffy = note\n")).declarations
    assert [name.text for name in rule.node.names()] == ["deal", "set", "Int", "deal", "set", "iffy", "note"]


def test_the_grammar_has_no_conflicts_and_its_stored_tables_are_current():
    built = tables.build(strict=True)
    assert tables.stamp() in tables.TABLES.read_text("utf-8")[:200], "run `make tables`"
    assert {str(rule) for rule in tables.parser().rules} == {str(rule) for rule in built.rules}


def test_a_stray_nul_is_reported_where_it_stands():
    with pytest.raises(RulesError, match=r"mine.rules:4:8: .*U\+0000"):
        meaning(CLEAN.replace("if turn", "if \0turn").encode())
