"""`--lang`: whole matches in a player's language, with logs that do not change."""

import io
import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len

from referee.cli.main import main
from referee.game import load
from referee.service.embedded import ServerProcess
from referee.terminal.menu import read_picks
from referee.terminal.pages import rules_page
from referee.translation.catalogues import Catalogues
from referee_client import Choice, Move
from tests.terminal.test_table import drawn, seen
from tests.translation.test_bundled import english_in, translation

SAMPLES = Path(__file__).parents[1] / "samples/logs"
ASKED = {
    "zh_TW": ("說明\n規則\n？魔像\n？升級\n？牌山\n戰報\n亂打\n召喚\n９９\n認輸\n否\n", "俘虜區有 2 張卡。", "戰鬥力"),
    "zh_CN": ("帮助\n规则\n？魔像\n？升级\n？牌山\n战报\n乱打\n召唤\n９９\n认输\n否\n", "俘虏区有 2 张卡。", "战斗力"),
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def start(*words, typed="", **environment):
    Path(keys := f"keys{len(os.listdir())}").write_text(typed, "utf-8")
    with open(keys) as stdin:
        return subprocess.Popen(
            [sys.executable, "-m", "referee", *words],
            stdin=stdin,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | {"PYTHONIOENCODING": "utf-8", "COLUMNS": "80"} | environment,
        )


def ended(process):
    out, _ = process.communicate(timeout=600)
    assert process.returncode == 0, out[-2000:]
    return out


@pytest.mark.slow
@pytest.mark.parametrize("system", ASKED)
def test_a_whole_match_of_kn_has_no_english_word_and_its_columns_line_up(system):
    asked, rule, power = ASKED[system]
    typed = asked + "\n".join(random.Random(1).choices("１１１２３", k=2000))
    flags = "--seats", "小明=human,阿美=greedy", "--set", "captives_to_win=2", "--seed", "3", "--log", "對局"
    out = ended(start("play", *flags, typed=typed, LANGUAGE=system))
    assert not english_in(out) and rule in out and "黏土魔像：" in out and "原因：" in out
    # The first line and the last are left to the terminal to break.
    assert max(map(cell_len, out.splitlines()[1:-1])) <= 80
    assert not re.search(r"\w…", out), "A text was cut short."
    screens = [re.findall(rf"^(.*  )等. .級?级?，系列.*{power}", screen, re.MULTILINE) for screen in out.split("\n> ")]
    assert sum(map(len, screens)) > 100 and all(len(set(map(cell_len, rows))) <= 1 for rows in screens[:-1])


@pytest.mark.slow
def test_two_seats_read_their_own_languages_and_get_the_same_log(tmp_path):
    (served := tmp_path / "served").mkdir()
    (served / "kuhn_poker.de.po").write_text('msgid "Check or bet."\nmsgstr "Schieben oder setzen?"\n')
    with ServerProcess(tmp_path, f"--translations={served}") as server:
        at = "--server", server.address
        tokens = json.loads(ended(start("join", "--new", "kuhn_poker", "--no-seat", "--json", *at)))["seat_tokens"]
        first = start("join", tokens[0], *at, "--lang", "de", "--log", "de.jsonl", typed="bet\n")
        second = start("join", tokens[1], *at, "--lang", "zh-Hans", "--log", "zh.jsonl", typed="call\n")
        german, chinese = ended(first), ended(second)
    assert "Schieben oder setzen?" in german and "获胜者：" in chinese and "Schieben" not in chinese
    assert Path("de.jsonl").read_bytes() == Path("zh.jsonl").read_bytes()
    assert main(["audit", "de.jsonl", "--receipt", "de.seat0.receipt.json", "--receipt", "zh.seat1.receipt.json"]) == 0


@pytest.mark.slow
@pytest.mark.parametrize("flags", [["--detail", "--view", "1"], ["--at", "20"]], ids=str)
def test_a_stored_log_is_read_in_chinese(capfd, flags):
    assert main(["replay", str(SAMPLES / "kn.jsonl.gz"), "--lang", "zh-Hant", *flags]) == 0
    heading, _, story = capfd.readouterr().out.partition("\n")
    names = re.findall("是 ([a-z]+)", heading)
    assert "號玩家結束回合。" in story and set(english_in(story)) <= set(names)


@pytest.mark.slow
def test_json_does_not_follow_the_systems_language(capfd, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh_TW")
    assert main(["replay", str(SAMPLES / "kn.jsonl.gz"), "--json"]) == 0
    story = json.dumps(json.loads(capfd.readouterr().out)["story"])
    assert re.search(r"Seat 0 attacks [A-Z][\w ]+ with [A-Z]", story) and "attack(" not in story


@pytest.mark.parametrize("words", [["play"], ["replay", str(SAMPLES / "duel.jsonl")]], ids=lambda words: words[0])
def test_an_unknown_language_is_refused_with_those_that_there_are(capfd, monkeypatch, words):
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    assert main([*words, "--lang", "fr"]) == 2
    assert "--lang fr: there is no such translation. There are en, zh-Hans, zh-Hant." in capfd.readouterr().err


@pytest.fixture(scope="module")
def placing():
    """Seat 0 is to place a card, with a Class Clown on the field."""
    game = load("kn_beta46")
    state = game.start(3)
    for _ in range(3):
        state.apply(0, next(move for move in state.legal_moves(0) if not re.search("Clown|Shrine|Dash", str(move))))
    state.apply(0, next(move for move in state.legal_moves(0) if "Clown" in str(move)))
    return seen(state, 0, translation(game, "zh-Hant"))[1]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("升級神社守護人，班上活寶。", "promote shrine_keeper class_clown"),
        ("升級　神社、活寶", "promote shrine_keeper class_clown"),
        ("升級：「神社守護人」→「班上活寶」", "promote shrine_keeper class_clown"),
        ("疊 疾衝", "attach dash class_clown"),
        ("attach dash, clown", "attach dash class_clown"),
        ("結束", "end_placement"),
        # It is not legal, so the referee is to say why.
        ("召喚神社守護人", "summon shrine_keeper"),
    ],
)
def test_a_move_is_typed_in_chinese_as_an_input_method_gives_it(placing, typed, meant):
    move = placing.read(typed)
    assert (
        " ".join([move.name, *(move[name].name for name in ("card", "tribute", "host") if name in move.args)]) == meant
    )


def test_picks_are_typed_in_chinese():
    tr = Catalogues().translation(["zh-Hans"], [])
    move = Move("list", index=0, choice=Choice("cards", 0, 4, True, 1, tuple("abcd"), tuple("abcd")))
    picks = [read_picks(typed, move, tr).picks for typed in ("４、１～２。", "全部", "不选")]
    assert picks == [(3, 0, 1), (0, 1, 2, 3), ()]


def test_the_rules_have_the_real_numbers_and_no_notes_for_authors():
    game = load("kn_beta46", {"rkb_hp": 33, "win_sao": False}, house_rules=["house/quick_game", "house/full_deck"])
    page = " ".join(drawn(rules_page(seen(game.start(1), 0, translation(game, "en"))[0]), width=200).split())
    assert "Hold 3 captives." in page and "more than 33 HP" in page and "rkb hp 33 (usually 40)" in page
    assert "each of the six series" in page and not re.search(r"`|\[\d|SAO|source", page)
