import contextlib
import csv
import os
import re
import shutil
from pathlib import Path

import pytest

from referee import load
from referee.game import bundled_names
from tests.authoring.commands import referee  # noqa: F401

# ruff: noqa: F811

KN_TABLE = Path(__file__).parents[2] / "benchmarks/baseline/cards.csv"
TABLE = "name,kind,copies,rank,series,power,hp,value\n竹中,Character,2,E,knight,3,5,\nLong Bow,Equipment,1,,,,,2\n"
POOL = [
    ("竹中", "Character", 2, {"rank": "E", "series": "knight", "power": 3, "hp": 5}),
    ("Long Bow", "Equipment", 1, {"value": 2}),
]
NASTY = '=1+1 "x" {roll(6)} \\ ｛y｝ #z </h2><script>alert(1)</script>'


def cards(referee, *words):
    return {card["name"]: card for card in referee("cards", *words, "--json").json["cards"]}


def imported(referee, data, *flags, game="kn_beta46"):
    Path("table.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    return referee("cards", game, "--import", "table.csv", *flags)


def pool(ran):
    return [(card["title"], card["kind"], card["copies"], card["attributes"]) for card in ran.json["cards"]]


@pytest.mark.slow
def test_a_text_follows_the_numbers_and_options_in_force(referee):
    Path("mine.rules").write_text("extends kn_beta46\nchange card mortar: value 9\n")
    text = cards(referee, "mine.rules", "--set", "bombard_hits_own=false")["mortar"]["text"]
    assert text == "When you are attacked: discard each enemy character with power 9."
    assert f"value 9\n    {text}" in referee("cards", "mine.rules", "--set", "bombard_hits_own=false").out


def test_what_a_house_rule_does_to_a_card_is_told_even_with_no_text(referee):
    Path("mine.rules").write_text(
        "extends kn_beta46\n"
        "extend kind Moon:\n"
        "    instead of damage(c) when c == this.host as shield:  # why\n"
        "        c.hp += 1\n"
        "        c.hp += 2\n"
        "    before defeat(c): nothing\n"
        "adjust power(c) by 2 when floor has Hammer\n"
        "after defeat(c) when c is squire: nothing\n"
        "after summon(card: Character): nothing\n"
        "remove trigger lock_effect\n"
    )
    told = {name: [one["text"] for one in card["rules"]] for name, card in cards(referee, "mine.rules").items()}
    assert told.pop("new_moon") == ["It has an effect instead of “damage”.", "It has an effect before “defeat”."]
    assert told.pop("hammer_of_strength") == ["It has an effect on “power”."]
    assert told.pop("squire") == ["It has an effect after “defeat”."]
    assert told["detention"] == ["It no longer has an effect after “take effect”, whatever its text says."]
    assert {name for name in told if told[name]} == {"shoelace_knot", "detention", "sealing_charm"}


def test_a_house_rule_is_told_in_its_authors_words(referee):
    Path("mine.rules").write_text(
        "# Hammers and squires\n# are stronger. Version 2.\n\n"
        "extends kn_beta46\n"
        "adjust power(c) by 2 when floor has Hammer\n"
        "adjust die() by 1 when floor has Hammer\n"
        "# A Squire has +1 power.\n"
        "adjust power(c: squire) by 1\n"
        "adjust power(c: juggler) by 1\n"
        'change card juggler: text "Has +1 power."\n'
    )
    found = cards(referee, "mine.rules")
    assert found["hammer_of_strength"]["rules"] == [
        {"file": "mine", "line": 5, "text": "Hammers and squires are stronger."}
    ]
    assert [one["text"] for one in found["squire"]["rules"]] == ["A Squire has +1 power."]
    assert found["juggler"]["rules"] == []


@pytest.mark.slow_except("war_hammer")
@pytest.mark.parametrize("name", bundled_names())
def test_every_bundled_card_is_told_in_its_authors_prose(referee, name):
    for card in cards(referee, name).values():
        for text in (card["text"], *(one["text"] for one in card["rules"])):
            assert not re.search(r"\w[(\[_]|==|\bthis\.\w|[{}]|^It has an? .*“", text), card["name"]


@pytest.mark.slow
def test_kns_table_imports_to_kns_pool(referee):
    ran = referee("cards", "kn_beta46", "--import", KN_TABLE, "--whole-pool", "-o", "real.rules")
    assert (ran.status, "`source`" in ran.err) == (0, True)
    assert load("real.rules").describe()["cards"] == load("kn_beta46").describe()["cards"]
    assert referee("fmt", "--check", "real.rules").status == 0


@pytest.mark.slow_except("hearts")
@pytest.mark.parametrize("game", ["kn_beta46", "hearts", "house/last_words"])
def test_an_exported_table_imports_to_the_same_cards(referee, game):
    referee("cards", game, "--csv", "out.csv")
    referee("cards", game, "--import", "out.csv", "--whole-pool", "-o", "again.rules")
    assert cards(referee, "again.rules") == cards(referee, game)


@pytest.mark.slow
def test_rows_add_replace_or_ban_cards_unless_they_are_the_whole_pool(referee):
    table = "name,kind,copies,value\nLongbow,equipment,4,9\nPitfall,trap,0,\nKnight,hanged man,,\n3 Moons,Moon,x2,\n"
    found = {card["name"]: card for card in imported(referee, table, "--json").json["cards"]}
    assert (found["longbow"]["copies"], found["longbow"]["text"]) == (4, "Its host has +9 power.")
    assert set(found) ^ set(cards(referee, "kn_beta46")) == {"pitfall", "knight_card", "card_3_moons"}
    assert len(imported(referee, table, "--json", "--whole-pool").json["cards"]) == 3


@pytest.mark.slow
def test_what_a_table_has_no_column_for_stays_as_it_is(referee):
    assert pool(imported(referee, "name,power\nSquire,9\n", "--json", "--whole-pool")) == [
        ("Squire", "Character", 3, {"rank": "E", "series": "knight", "power": 9, "hp": 5})
    ]


@pytest.mark.slow_except("data3")
@pytest.mark.parametrize(
    ("data", "flags"),
    [
        (TABLE.replace(",", ";"), ()),
        ("sep=;\n" + TABLE.replace(",", ";").replace("3;", "3,0;"), ()),
        (TABLE.replace(",", "\t").encode("utf-16"), ()),
        (TABLE.replace("\n", "\r\n").encode("utf-8-sig"), ()),
        ("My cards, 2024,,\n\n" + TABLE.replace("\n", "\n,,,\n\n"), ()),
        (TABLE.replace("name,kind,copies,rank", " Title ,TYPE,Qty,Rank").replace("knight", "Knight"), ()),
        (TABLE.replace("3,5,", "３, 5.0 ,-").strip(), ()),
        (TABLE + "合計：,,3,,,3,5,2\n", ()),
        (TABLE.encode("big5"), ("--encoding", "big5")),
        (TABLE.encode("gbk"), ("--encoding", "GBK")),
    ],
)
def test_a_table_means_the_same_however_it_was_saved(referee, data, flags):
    assert pool(imported(referee, data, "--json", "--whole-pool", *flags)) == POOL


@pytest.mark.slow_except("Big5", "whole number, not `n/a`", "workbook")
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TABLE.encode("big5"), r"table.csv:2:1: .*Big5.*--encoding"),
        (TABLE.replace("power", "powr"), r"table.csv:1:6: .*Did you mean `power`"),
        (TABLE.replace("Equipment", "Equipmnt"), r"table.csv:3:2: .*Did you mean `Equipment`"),
        (TABLE.replace("3,5", "3.5,1.000"), r"(?s)2:6: .*whole number, not `3.5`.*2:7: .*not `1.000`"),
        (TABLE.replace(",E,", ",E+,"), r"2:4: .*one of E, D"),
        (TABLE.replace(",2,E", ",n/a,E"), r"2:3: .*whole number, not `n/a`"),
        (TABLE.replace(",E,", ",,"), r"table.csv:2:1: .*needs a `rank`"),
        (TABLE.replace("1,,", "1,A,"), r"3:4: .*has no `rank`"),
        (TABLE.replace(",2,E", ",2000,E"), r"table.csv:2:1: .*1,000 copies"),
        (TABLE + "long bow,Equipment,1,,,,,3\n", r"4:1: .*also on line 3"),
        (TABLE + "Bow, long,Equipment,1,,,,,3\n", r"4:9: .*more cells"),
        (TABLE.replace("Long", '"Long'), r"3:1: .*quote"),
        (TABLE.partition("\n")[2], "No row is a header"),
        (b"PK\x03\x04", "cannot be read as an .xlsx or .ods workbook"),
    ],
)
def test_a_bad_table_is_refused_with_its_place_and_cause(referee, data, message):
    ran = imported(referee, data, "-o", "out.rules")
    assert re.search(message, ran.err)
    assert (bool(ran.status), Path("out.rules").exists()) == (True, False)


@pytest.mark.slow
def test_a_cells_text_stays_text_in_the_rules_and_in_an_exported_table(referee):
    with open("table.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [["name", "kind", "text", "note"], [NASTY, "Moon", f"{NASTY}\nseats 9", "a\nseats 9"]]
        )
    referee("cards", "kn_beta46", "--import", "table.csv", "--whole-pool", "-o", "out.rules", "--csv", "out.csv")
    (card,) = cards(referee, "out.rules").values()
    assert (card["title"], card["text"]) == (NASTY, f"{NASTY} seats 9")
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["name"] == f"'{NASTY}"


def test_any_game_can_be_imported_into_from_another_folder(referee):
    Path("my game.rules").write_text(
        "seats 1\nenum Mark: red, deep_blue\nzone deck: shuffled\nstart in deck\nrule main: nothing\n"
        "kind Card:\n    has marks: [Mark], rare: Bool, beats: Name?, type: Text\n"
    )
    os.mkdir("sets")
    table = 'Name,Marks,Rare,Beats,Type\nRock,"Red, deep blue",yes,Sharp Scissors,-\nSharp Scissors,red,0,,Tool\n'
    assert imported(referee, table, "-o", "sets/one.rules", game="my game.rules").status == 0
    rock = {"marks": ["red", "deep_blue"], "rare": True, "beats": {"name": "sharp_scissors"}, "type": "-"}
    assert cards(referee, "sets/one.rules")["rock"]["attributes"] == rock


@pytest.mark.slow
def test_nothing_typed_by_hand_is_overwritten_unasked(referee):
    Path("old.rules").write_text("# mine\n")
    assert imported(referee, TABLE, "-o", "old.rules").status == 2
    assert imported(referee, TABLE, "-o", "table.csv", "--force").status == 2
    assert (Path("old.rules").read_text(), Path("table.csv").read_bytes()) == ("# mine\n", TABLE.encode())
    assert imported(referee, TABLE, "-o", "old.rules", "--force").status == 0


# For each card whose type has been made smaller: the share of its height that is used.
FILLED = """[...document.querySelectorAll('.card')].filter(card => parseFloat(card.style.fontSize) < 10).map(card => {
    const foot = card.lastElementChild, above = foot.previousElementSibling.getBoundingClientRect().bottom;
    return 1 - (foot.getBoundingClientRect().top - above) / card.clientHeight;
})"""


def test_the_sheet_names_its_house_rules_and_changed_options(referee):
    referee("cards", "house/gold", "--set", "turn_draw=3", "--html", "sheet.html")
    assert "<footer>squire · KN beta 4.6 with Gold, turn_draw=3</footer>" in Path("sheet.html").read_text("utf-8")


@pytest.mark.slow
def test_the_sheet_prints_nine_whole_cards_to_a_page(referee):
    playwright = pytest.importorskip("playwright.sync_api")
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not installed (or set CHROMIUM to its path)")
    rows = "".join(f'Long {size},Moon,"{"many words " * size}"\n' for size in (24, 44, 75, 145, 180))
    nasty = NASTY.replace('"', "")
    imported(referee, f"name,kind,text\n{nasty},Moon,\n{rows}", "--html", "sheet.html", game="house/wheel_spins")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with (
        playwright.sync_playwright() as driver,
        contextlib.closing(driver.chromium.launch(executable_path=program, args=quiet)) as browser,
    ):
        page = browser.new_page()
        page.goto(Path("sheet.html").resolve().as_uri(), timeout=120_000)
        titles = page.locator("h2").all_text_contents()
        assert (len(titles), titles.count("Squire"), nasty in titles) == (124, 3, True)
        assert (
            page.evaluate("[...document.querySelectorAll('.card')].filter(c => c.scrollHeight > c.clientHeight)") == []
        )
        shrunk = page.evaluate(FILLED)
        assert len(shrunk) >= 4 and min(shrunk) > 0.6
        assert all("KN beta 4.6 with " in foot for foot in page.locator("footer").all_text_contents())
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 14


YARD = """game "Yard"
seats 2
kind Beast:
    has size: Int
# It keeps the others safe.
ability watchful "On Watch" of Beast
card ox "Ox": Beast x2, size 5, abilities [watchful]
    var has_pulled = false
    move pull in turn:
        put create(calf) in me.yard
card calf "Calf": Beast x0, size 1
zone Seat.yard: public, in play
zone barn: hidden
start in barn
decision turn
move rest in turn
rule main:
    ask active: turn
"""


def test_abilities_own_moves_and_created_cards_are_told_in_words(referee):
    Path("yard.rules").write_text(YARD, encoding="utf-8")
    told = referee("cards", "yard.rules").out
    assert (
        "    On Watch: It keeps the others safe.\n    Its own move: pull.\n    Its own variable: has pulled.\n" in told
    )
    assert re.search(r"^Calf +Beast +created +size 1$", told, re.MULTILINE)
    assert told.endswith("Yard: 2 cards, 1 of them different, and 1 that can only be created.\n")
    referee("cards", "yard.rules", "--html", "sheet.html")
    sheet = Path("sheet.html").read_text(encoding="utf-8")
    assert (sheet.count("On Watch: It keeps"), sheet.count("<h2>Calf")) == (2, 1)
    described = referee("describe", "yard.rules").out
    assert '  watchful "On Watch"  # It keeps the others safe.\n' in described
    assert re.search(r"^  pull\(this: \w+\) \(under ox\)$", described, re.MULTILINE)
    assert not re.search(r"\((new|nowhere)\)", told + sheet + described)


def test_a_table_keeps_and_changes_abilities_and_created_cards(referee):
    Path("yard.rules").write_text(YARD, encoding="utf-8")
    referee("cards", "yard.rules", "--csv", "out.csv")
    referee("cards", "yard.rules", "--import", "out.csv", "--whole-pool", "-o", "again.rules")
    assert load("again.rules").describe()["cards"] == load("yard.rules").describe()["cards"]
    table = "name,copies,size,abilities\nOx,,5,\nCalf,,2,on watch\nLamb,Created,1,watchful\n"
    Path("new.csv").write_text(table, encoding="utf-8")
    referee("cards", "yard.rules", "--import", "new.csv", "-o", "new.rules")
    found = {name: (one["copies"], len(one["abilities"])) for name, one in cards(referee, "new.rules").items()}
    assert found == {"ox": (2, 0), "calf": (0, 1), "lamb": (0, 1)}


CHINESE = Path(__file__).parents[1] / "samples/cards/cards_zh.csv"


def character(rank, series, power, hp):
    return {"rank": rank, "series": series, "power": power, "hp": hp}


def test_a_table_in_the_sources_own_words_imports_as_it_stands(referee):
    ran = referee("cards", "kn_beta46", "--import", CHINESE, "--whole-pool", "--json")
    assert {title: rest for title, *rest in pool(ran)} == {
        "竹中雙蘿": ["Twin", 2, {"rank": "C", "hp": 6}],
        "真帆": ["Star", 1, {"rank": "F", "value": 6}],
        "人偶爭寵": ["Pressure", 1, {"power": 12, "value": 1}],
        "見習騎士": ["Character", 8, character("E", "knight", 3, 5)],
        "紙娃娃": ["Character", 8, character("E", "delicate", 2, 7)],
        "風紀委員": ["Character", 6, character("D", "intimidator", 5, 6)],
        "功夫老龜": ["Character", 2, character("F", "mage", 1, 24)],
        "木劍": ["Equipment", 4, {"value": 3}],
        "疾風斬": ["Godspeed", 3, {"value": 16}],
        "香蕉皮": ["Trap", 4, {"value": 2}],
    }
    assert 'replace card squire "見習騎士"' in ran.json["rules"] and ran.err == ""


@pytest.mark.slow
def test_names_are_known_in_either_script_and_as_people_type_them(referee):
    table = "名称,类型,數量,等级,系列,战斗力,ＨＰ\n甲,人物,２張,ｃ 级,騎士系列,＋３,5點\n"
    table += "乙,character card,×1,Rank D,魔法师卡,无,6\n"
    assert pool(imported(referee, table, "--whole-pool", "--json")) == [
        ("甲", "Character", 2, character("C", "knight", 3, 5)),
        ("乙", "Character", 1, character("D", "mage", 0, 6)),
    ]
    assert "Did you mean `戰鬥力`?" in imported(referee, "卡名,張數,戰鬥值\n見習騎士,1,4\n").err


@pytest.mark.slow
def test_cards_exported_in_another_language_come_back_unchanged(referee):
    Path("yard.rules").write_text(YARD, encoding="utf-8")
    names = [("kind", "Beast", "Tier"), ("attribute", "size", "Größe"), ("card", "Calf", "Kalb")]
    own = "".join(f'msgctxt "{context}"\nmsgid "{name}"\nmsgstr "{german}"\n\n' for context, name, german in names)
    Path("yard.de.po").write_text(own, encoding="utf-8")
    for game, language, row in [
        ("yard.rules", "de", "calf,Kalb,Tier,created,"),
        ("kn_beta46", "zh-Hans", "squire,见习骑士,人物卡,3,E级,"),
    ]:
        referee("cards", game, "--lang", language, "--xlsx", "out.xlsx", "--csv", "out.csv", "--force")
        assert row in Path("out.csv").read_text("utf-8")
        referee("cards", game, "--import", "out.xlsx", "--whole-pool", "-o", "again.rules", "--force")
        assert load("again.rules").describe()["cards"] == load(game).describe()["cards"]


@pytest.mark.slow
def test_the_list_and_the_sheet_follow_the_systems_language_and_a_table_does_not(referee, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh_TW")
    game = "house/last_words", "--with", "house/moon_shield", "--with", "house/tokens", "--set", "turn_draw=3"
    listed = referee("cards", *game).out
    referee("cards", *game, "--html", "sheet.html", "--csv", "out.csv")
    sheet = Path("sheet.html").read_text("utf-8")
    for text in (listed, re.sub("<.*?>", "", sheet.partition("<body>")[2])):
        assert "上方人物卡的戰鬥力 +2。" in text
        assert set(re.findall("[A-Za-z]{2,}", text)) == {"KN", "FKL"}
    assert '<html lang="zh-Hant">' in sheet
    assert Path("out.csv").read_text("utf-8-sig").startswith("id,name,kind,copies,rank")
