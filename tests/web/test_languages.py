"""The app and the replay page in Chinese."""

import json
import random
import re
import subprocess
from pathlib import Path

import pytest

from referee.cli.main import main
from referee.translation.catalogues import Catalogues
from tests.rules.bundled import KN
from tests.web.browsing import PHONE, click_on, in_view, serious_faults
from tests.web.test_playing import NAMES, button, link, made, saved

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
# The source has these in Latin letters too: the game, its ranks and its ways to win.
ALLOWED = {*NAMES, "KN", *"EDCBASFXWM", "FKL", "SAO", "RM", "RKB", "SSS", "FD"}
# From now on, keep all that the page shows or gives to a screen reader.
NOTE_ALL = """() => {
    window.shown = new Set();
    const note = (node) => {
        if (node.nodeType === Node.TEXT_NODE) return shown.add(node.data);
        if (node.matches("script, noscript")) return;
        for (const name of ["aria-label", "title", "placeholder"]) shown.add(node.getAttribute(name) ?? "");
        node.childNodes.forEach(note);
    };
    note(document.body);
    new MutationObserver((changes) => changes.forEach((one) => {
        shown.add(document.title);
        (one.type === "childList" ? one.addedNodes : [one.target]).forEach(note);
    })).observe(document.body, {
        subtree: true, childList: true, characterData: true, attributeFilter: ["aria-label", "title"],
    });
}"""


def shown(tab):
    return tab.evaluate("[...shown]")


def english(tab):
    return [text for text in shown(tab) if set(re.findall("[A-Za-z]+", text)) - ALLOWED]


def language(tab):
    return tab.get_attribute("html", "lang")


def test_the_app_reads_the_referees_sentences_as_python_does(visit):
    esbuild = ROOT / "web/node_modules/.bin/esbuild"
    if not esbuild.exists():
        pytest.skip("esbuild is not installed: run web/check.sh")
    command = [esbuild, ROOT / "web/src/model/translation.ts", "--bundle", "--global-name=port"]
    script = subprocess.run(command, capture_output=True, check=True).stdout.decode()
    sample = json.loads((ROOT / "tests/translation/readings.json").read_bytes())
    found = Catalogues().translation([sample["language"]], sample["files"]).messages
    messages = [
        {"context": context, "source": source, "translation": text} for (context, source), text in found.items()
    ]
    read = f"""([messages, readings]) => {{
        const port = (() => {{ {script}; return port; }})();
        const translation = new port.Translation("", messages);
        return readings.map(([text]) => [text, translation.text(text)]);
    }}"""
    assert visit("about:blank").evaluate(read, [messages, sample["readings"]]) == sample["readings"]


def test_two_seats_play_a_whole_match_of_kn_each_in_its_script_with_no_english(visit, server, guest, tmp_path):
    match = made(guest, {"bundled": [KN], "options": {"captives_to_win": "1"}}, bots=[])
    taiwan = visit(link(server, match.seat_tokens[0]), locale="zh-TW")
    china = visit(link(server, match.seat_tokens[1]), PHONE, locale="zh-CN")
    tabs, rng = [taiwan, china], random.Random(0)
    for tab in tabs:
        tab.wait_for_selector(".felt")
        tab.evaluate(NOTE_ALL)
    unrefused = tabs.copy()
    while not all(tab.locator(".ending").count() for tab in tabs):
        # Only one seat decides at a time, so the seeds fix the match.
        for tab in (tab for tab in tabs if tab.locator("fieldset.actions:enabled").count()):
            if tab in unrefused and "放置" in tab.inner_text(".turn"):
                unrefused.remove(tab)
                tab.locator(
                    ".held .card:not(.lit)", has_text=re.compile("[戰战].*[DCBAS][級级]|[DCBAS][級级].*[戰战]")
                ).first.click()
                tab.wait_for_selector(".turn .problem")
            click_on(tab, rng)
    assert [language(tab) for tab in tabs] == ["zh-Hant", "zh-Hans"]

    for tab, rules, sentences in [
        (taiwan, "規則", ["Ada結束回合。", "生命值超過 40", "需要祭品", "被擊敗了", "收據已查驗"]),
        (china, "规则", ["Ada结束回合。", "生命值超过 40", "需要祭品", "被击败了", "收据已校验"]),
    ]:
        assert in_view(tab, ".ending strong") and serious_faults(tab) == {}
        for opener in (button(tab, rules), tab.locator(".laid .card").first, tab.locator(".stock .card").last):
            opener.click()
            tab.locator(".sheet-head button").click()
        assert english(tab) == []
        assert [one for one in sentences if one not in "\n".join(shown(tab))] == []

    button(taiwan, "儲存…").click()
    (page := tmp_path / "replay.html").write_bytes(saved(taiwan, "儲存重播"))
    replay = visit(page.as_uri(), locale="zh-HK")
    replay.evaluate(NOTE_ALL)
    for key in ["PageDown"] * 5 + ["End"]:
        replay.keyboard.press(key)
    replay.wait_for_selector(".ending")
    assert (language(replay), english(replay)) == ("zh-Hant", [])
    assert replay.inner_text(".ending span") == taiwan.inner_text(".ending span")


def test_the_address_comes_before_the_browser_and_a_choice_is_remembered(visit, server):
    tab = visit(f"{server.web}/", PHONE, locale="fr-FR")
    button(tab, "Language").click()
    assert language(tab) == "en"
    button(tab, "繁體中文").click()
    tab.get_by_text("獲勝俘虜數").wait_for(state="attached")
    assert "金幣" in tab.text_content("main") and serious_faults(tab) == {}
    tab.goto(f"{server.web}/")
    tab.get_by_label("1號座位由誰來玩").select_option(label="朋友")
    tab.goto(f"{server.web}/?lang=zh-Hans")
    button(tab, "开始").click()
    button(tab, "菜单").click()
    assert language(tab) == "zh-Hans"
    assert "lang" not in tab.get_by_label("观众的链接").first.input_value()


def test_a_replay_page_opens_in_the_language_that_it_was_made_for_and_can_change_it(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own = 'msgctxt "file"\nmsgid "Kuhn poker"\nmsgstr "</script>庫恩撲克"\n'
    (tmp_path / "kuhn_poker.zh-Hant.po").write_text(own, "utf-8")
    assert main(["play", "kuhn_poker", "--seats", "random,random", "--log", "match.jsonl"]) == 0
    assert main(["replay", "match.jsonl", "--html", "page.html", "--lang", "tlh"]) == 2
    assert main(["replay", "match.jsonl", "--html", "page.html", "--lang", "zh-TW"]) == 0
    tab = visit((tmp_path / "page.html").as_uri() + "#move=1", locale="zh-CN")
    assert (language(tab), tab.inner_text("h1")) == ("zh-Hant", "</script>庫恩撲克")
    button(tab, "語言").click()
    button(tab, "English").click()
    tab.get_by_text("Move 1 of").wait_for()
    assert (language(tab), tab.inner_text("h1")) == ("en", "Kuhn poker")
