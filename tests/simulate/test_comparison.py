import shutil
from collections import Counter, deque

import pytest

from referee.executor import Executor
from referee.simulate import Lineup, compare
from referee.simulate.findings import findings
from referee.simulate.report import report
from referee.simulate.tables import tables
from tests.bots.small_games import NIM, written

# Each seat draws one of five cards. The ace wins, and otherwise a die decides.
ACE = """
game "Ace"
seats players
option players = 2 from 2 to 3
option ace_wins = false
option favour = 3 from 0 to 6
option waits = 1 from 1 to 9
kind Plain
card ace "Ace": Plain
card blank "Blank": Plain x3
card dud "Dud": Plain
zone deck: shuffled
zone Seat.hand: private
start in deck
decision turn "Wait."
move wait in turn
rule main:
    for seat in seats:
        deal 1 from deck to seat.hand
    repeat waits + roll(2):
        ask active: turn
    for seat in seats if ace_wins and seat.hand has ace:
        finish by_ace won by seat
    finish by_die won by seats[if roll(6) <= favour then 0 else 1]
"""


def compared(games=2000, rules=ACE, **options):
    base, variant = Lineup(written(rules)), Lineup(written(rules, **options))
    found = deque(compare(base, variant, range(games), 2, Executor(1)), maxlen=1)[0]
    return findings(found, base, variant) | {"games": games, "seed": 2, "interrupted": False}


def holds(figure, truth):
    """Twice the interval's width, so that the many figures here do not fail by luck."""
    return abs(figure["value"] - truth) <= figure["high"] - figure["low"] < 0.2


def by(key, rows):
    return {row[key]: row for row in rows}


def test_the_same_rules_differ_in_nothing():
    rows = [row for table in tables(compared(200)) for row in table.rows]
    assert [(row.figures["change"]["value"], row.clear) for row in rows] == [(0, False)] * 10
    assert "no pair of games differed" in report(compared(200))


@pytest.mark.slow
def test_every_interval_of_real_games_holds_the_truth_19_times_in_20():
    base, variant = Lineup(written(ACE)), Lineup(written(ACE, favour=4, waits=3))
    truths = {
        "Seat 0 wins": (1 / 2, 2 / 3),
        "Seat 1 wins": (1 / 2, 1 / 3),
        "Seat 0's lead": (0, 1 / 3),
        "Seat 0": (0, 1 / 3),
        "Seat 1": (0, -1 / 3),
        "Decisions a game": (2.5, 4.5),
        "by_die": (1, 1),
        **dict.fromkeys(["Ace", "Blank", "Dud"], (0, 0)),
    }
    held = Counter()
    for seed in range(200):
        found = deque(compare(base, variant, range(130), seed, Executor(1)), maxlen=1)[0]
        for row in (row for table in tables(findings(found, base, variant) | {"games": 130}) for row in table.rows):
            old, new = truths[row.label]
            for column, truth in (("base", old), ("variant", new), ("change", new - old)):
                held[row.label, column] += row.figures[column]["low"] <= truth <= row.figures[column]["high"]
    assert len(held) == 30 and min(held.values()) >= 180 and held.total() >= 0.945 * 200 * 30


def test_a_known_seat_advantage_and_length_are_found():
    found = compared(favour=4, waits=3)
    assert found["variant"]["label"] == "favour=4, waits=3"
    for row, truths in [
        (found["win_rates"][0], (1 / 2, 2 / 3, 1 / 6)),
        (found["seat_advantage"], (0, 1 / 3, 1 / 3)),
        (found["payoffs"][1], (0, -1 / 3, -1 / 3)),
        (found["length"], (2.5, 4.5, 2)),
    ]:
        assert all(map(holds, (row["base"], row["variant"], row["change"]), truths))
        assert row["clear"]
    assert [(bar["from"], bar["base"] > 0, bar["variant"] > 0) for bar in found["lengths"]] == [
        (length, length < 4, length >= 4) for length in (2, 3, 4, 5)
    ]


@pytest.mark.slow
def test_a_new_ending_and_a_cards_known_effect_are_found():
    found = compared(4000, ace_wins=True)
    by_ace, cards = by("reason", found["endings"])["by_ace"], by("name", found["cards"])
    assert by_ace["base"]["value"] == 0
    assert holds(by_ace["variant"], 2 / 5)
    assert holds(cards["ace"]["base"], 0)
    assert cards["ace"]["variant"]["value"] == 1
    assert cards["ace"]["clear"]
    # The dud meets the ace one time in four. Games in which both seats drew a blank say nothing of it.
    assert holds(cards["dud"]["variant"], -1 / 4)
    assert holds(cards["blank"]["variant"], -1 / 2)
    assert cards["blank"]["games"]["variant"] == pytest.approx(4000 * 0.6, rel=0.06)
    assert list(cards) == ["ace", "dud", "blank"]


def test_a_seat_that_only_one_side_has_gets_no_change():
    found = compared(players=3)
    third = found["win_rates"][2]
    assert (third["base"], third["variant"]["value"], third["change"]) == (None, 0, None)
    assert holds(found["seat_advantage"]["variant"], 1 / 4)
    assert "Seat 2 wins" in report(found)


@pytest.mark.parametrize("games", [1, 40])
def test_one_game_or_a_game_with_no_cards_still_gives_a_report(games):
    assert "there is none to judge" in report(compared(games, NIM, heap=9))


@pytest.mark.slow
def test_the_page_shows_every_figure_keeps_names_as_text_and_fetches_nothing(tmp_path):
    browsers = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    name = "</title></th><img src=x><script>document.title=1</script>王牌 &amp;"
    found = compared(300, ACE.replace('"Ace"', f'"{name}"'), ace_wins=True)
    (tmp_path / "report.html").write_text(report(found), encoding="utf-8")
    with browsers.sync_playwright() as playwright:
        page, fetched = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto((tmp_path / "report.html").as_uri(), timeout=120_000)
        assert page.title() == page.inner_text("h1") == f"{name} with ace_wins=true"
        assert page.locator("img, script").count() == 0
        assert page.locator("#cards tbody th").all_inner_texts() == [name, "Dud", "Blank"]
        assert page.locator("#cards tbody td").nth(1).inner_text().startswith("+100.0 (")
        base, variant = (page.locator(f"#cards g.{side}").first.bounding_box() for side in ("base", "variant"))
        assert base["x"] + base["width"] < variant["x"]
        assert page.locator("figure rect").count() == 4
        # A phone, and A4 within its margins.
        for width, media in ((360, "screen"), (700, "print")):
            page.set_viewport_size({"width": width, "height": 720})
            page.emulate_media(media=media)
            rights = page.evaluate("[...document.querySelectorAll('body *')].map(e => e.getBoundingClientRect().right)")
            assert max(rights) <= width
    assert len(fetched) == 1
