"""The replay page, in a real browser."""

import contextlib
import json
import os
import re
import shutil

import pytest

from referee.errors import IllegalMove
from referee.game import ALL_SEEING
from referee.replay.page import page
from tests.replay.matches import DUEL, SECRET, TIME, bundled, eventful, game_of, opened, seated
from tests.replay.test_effects import lit

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MARKUP = "</script></title><img src=x onerror=alert(1)><!-- $script"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    names = ("chromium", "chromium-browser", "google-chrome")
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("Chromium is not installed (or set CHROMIUM to its path)")
    with (
        playwright.sync_playwright() as driver,
        contextlib.closing(driver.chromium.launch(executable_path=program, args=QUIET)) as chromium,
    ):
        yield chromium


@pytest.fixture
def show(browser, tmp_path):
    """Open a log's page. Any error, dialog or request that it causes fails the test."""
    trouble = []
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.set_default_timeout(120_000)

        def open_page(log, viewpoint="all", fragment=""):
            path = tmp_path / f"{len(context.pages)}.html"
            path.write_text(page(log, viewpoint)[0], "utf-8")
            tab = context.new_page()
            for kind in ("pageerror", "dialog", "console"):
                tab.on(kind, trouble.append)
            tab.on("request", lambda request: request.is_navigation_request() or trouble.append(request))
            tab.goto(path.as_uri() + fragment)
            return tab

        yield open_page
    assert trouble == []


def zone(tab, seat, name):
    return tab.locator(f'.area[data-seat="{seat}"] .zone').filter(has=tab.locator("h3", has_text=name))


def titles(view, seat, name):
    [found] = [one for one in view["zones"] if (one["zone"], one.get("seat")) == (name, seat)]
    return [card["name"].title() for card in found["cards"]]


@pytest.mark.slow
def test_keys_buttons_the_timeline_and_the_story_all_step(show):
    tab = show(eventful().log)
    steps = [("ArrowRight", 1), ("ArrowRight", 2), ("ArrowLeft", 1), ("End", 8), ("ArrowRight", 8), ("Home", 0)]
    for key, move in steps:
        tab.keyboard.press(key)
        assert tab.evaluate("location.hash") == f"#move={move}&view=all"  # `tab.url` lags behind the page.
    tab.click("#forward")
    assert tab.inner_text("#link") == "Move 1 of 8"
    tab.locator("#slider").fill("4")
    assert "runs out of time" in tab.inner_text("#story [aria-current]")
    tab.locator("#story li").last.click()
    assert tab.inner_text(".ending").endswith("on points")
    tab.click("#play")
    tab.wait_for_url(re.compile("#move=[1-7]"))


def test_a_link_opens_its_move_and_viewpoint_with_the_table_as_it_was(show):
    truth = seated().play(5).match.state.view(ALL_SEEING).data
    tab = show(seated().play().log, fragment="#move=5&view=1")
    assert zone(tab, 0, "field").locator(".title").all_inner_texts() == titles(truth, 0, "field")
    assert zone(tab, 1, "hand").locator(".title").all_inner_texts() == titles(truth, 1, "hand")
    assert zone(tab, 0, "hand").locator(".card.back").count() == len(titles(truth, 0, "hand")) > 0
    tab.get_by_role("button", name="All-seeing").click()
    assert zone(tab, 0, "hand").locator(".title").all_inner_texts() == titles(truth, 0, "hand")
    assert tab.get_attribute("#link", "href").endswith("#move=5&view=all")


@pytest.mark.slow
def test_the_verdicts_are_shown(show):
    assert show(eventful().log).inner_text("#badge") == "✓ Log is valid"
    tab = show(eventful().log.replace(b"north", b"NORTH"))
    assert tab.inner_text("#badge") == "✗ Log is not valid"
    tab.click("#badge")
    assert "line 3" in tab.locator("#checks li", has_text="chain intact").inner_text()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["kn_beta46", "hearts", "goofspiel"])
def test_any_game_can_be_drawn_from_start_to_end(show, name):
    table = seated(bundled(name)).play()
    tab = show(table.log, 1)
    tab.evaluate("steps.forEach((_, n) => n % 5 || go(n)); go(lastStep)")
    assert tab.locator(".area").count() == table.match.game.seats + 1
    assert tab.locator(".status.won").count() == len(table.match.result["winners"])
    tab.set_viewport_size({"width": 390, "height": 800})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.slow
def test_effects_are_listed_and_a_drop_out_takes_no_number(show):
    tab = show(lit().log, fragment="#move=1")
    assert "Seat 2 resigns." in tab.inner_text("#story [aria-current]")
    lasting, pending = tab.locator('.area[data-seat="table"] .effects bdi').all_inner_texts()
    assert lasting.startswith("Polish on ") and pending == "an effect"
    tab.keyboard.press("ArrowRight")
    assert "nod" in tab.inner_text("#story [aria-current]") and tab.inner_text("#link").startswith("Move 2 of")


@pytest.mark.slow
def test_a_match_that_never_began_still_has_a_page(show):
    table = opened()
    assert "Nothing in this log" in show(table.log).inner_text("#table")
    table.take(table.match.abort("organiser", "rain", TIME))
    assert show(table.log).inner_text(".ending") == "No winner: aborted"


def test_names_and_card_text_with_markup_stay_text(show):
    rules = DUEL.replace('"Duel"', f'"{MARKUP}"').replace("cannot open", MARKUP)
    rules = re.sub('"(Imp|Ogre|Drake)"', f'"{MARKUP}"', rules)
    tab = show(seated(game_of(rules), names=(MARKUP, MARKUP), match_id=MARKUP).play().log, fragment="#move=4")
    assert tab.locator("img").count() == 0
    assert tab.locator("script").count() == 2
    assert tab.title().startswith(MARKUP)
    for selector in ("h1", "#about", ".name", ".title", "#story"):
        assert MARKUP in tab.locator(selector).first.text_content()


def with_hidden(variant):
    """Seat 1's cards, plan and refusals, the deck and the secret all depend on the variant. Seat 0 can know none."""

    def chance(kind, outcomes):
        wanted = "imp" if len(outcomes) > 8 else ("ogre", "drake")[variant]
        return next((index for index, card in enumerate(outcomes) if card.startswith(wanted)), 0)

    table = seated(chance=chance, secret=bytes([variant]) * 32).play(1)
    for _ in range(variant):
        table.take(table.match.refuse(1, IllegalMove("requirement", "Drake cannot open."), "fight", TIME))
    table.take(table.match.submit(1, "scheme", [variant + 1], TIME))
    while table.match.result is None:
        table.take(table.match.submit(table.match.waiting[0], "rest", {}, TIME))
    return table.log


def test_a_page_for_one_seat_holds_nothing_hidden_from_it():
    one, other = with_hidden(0), with_hidden(1)
    for viewpoint, same in ((0, True), ("spectator", True), (1, False), ("all", False)):
        assert (page(one, viewpoint)[0] == page(other, viewpoint)[0]) == same
    log = eventful().log
    text = page(log, 0)[0]
    assert SECRET.hex() not in text
    assert [line for line in log.splitlines() if json.loads(line)["hash"] in text] == []


@pytest.mark.slow
def test_a_seats_legal_moves_are_listed_in_its_own_view_and_stay_open(show):
    log, live = seated().play().log, seated().play(3).match.state
    tab = show(log, fragment="#move=2&view=all")
    tab.locator(".choices summary").click()
    tab.keyboard.press("ArrowRight")
    listed = tab.locator('.area[data-seat="1"] .choices[open] li').all_text_contents()
    assert listed == [move["label"] for move in live.decision(1)["moves"]]
    assert show(log, fragment="#move=3&view=0").locator(".choices").count() == 0


@pytest.mark.slow
def test_a_note_is_text_and_only_in_the_views_that_may_know_it(show):
    table = seated()
    table.take(table.match.submit_index(0, 0, [], TIME, note=MARKUP))
    log = table.play().log
    assert show(log).locator("#story .remark").all_text_contents() == [f"Note: {MARKUP}"]
    assert ["onerror" in page(log, view)[0] for view in (0, 1, "spectator")] == [True, False, False]
