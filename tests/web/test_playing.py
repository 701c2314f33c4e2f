"""Matches that are played by clicks, on a real server."""

import json
import random
import re
from pathlib import Path

import pytest

from referee.replay import Expected, Receipt, audit_log
from referee.service.embedded import ServerProcess
from tests.rules.bundled import KN, OTHER_GAMES
from tests.web.browsing import DESKTOP, MARKUP, PHONE, click_on, in_view, serious_faults

pytestmark = pytest.mark.slow

NAMES = ["Ada", "Bruno", "Chen", "Dara", "Eli"]
# These keep a random player's match short.
OPTIONS = {
    KN: {"captives_to_win": "1"},
    "deck_builder": {"turn_limit": "10"},
    "skirmish": {"build_decks": "true", "captain_health": "4"},
}


def made(guest, rules, **settings):
    """A match in which the server plays every seat but the first."""
    seats = guest.call("DescribeGame", rules=rules).game.seats
    settings = {"players": NAMES[:seats], "bots": ["", *["random"] * (seats - 1)], "seed": 1} | settings
    return guest.call("CreateMatch", rules=rules, rematches=True, **settings)


def link(server, token):
    return f"{server.web}/#match={token}"


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def saved(tab, name):
    with tab.expect_download() as download:
        button(tab, name).click()
    return Path(download.value.path()).read_bytes()


def told(tab, text):
    tab.locator(".story", has_text=text).wait_for(state="attached")


@pytest.fixture
def choices(guest):
    return {"hash": guest.upload((Path(__file__).parent / "choices.rules").read_text("utf-8"), "choices.rules")}


def test_two_browsers_play_kn_through_a_reload_and_a_restart_and_their_receipts_hold(visit, tmp_path):
    with ServerProcess(tmp_path, web=True) as server:
        host = visit(server.web + "/")
        host.get_by_label("Name for seat 0").fill("Ada")
        host.get_by_label("Who plays seat 1").select_option(label="A friend")
        host.get_by_label("Name for seat 1").fill("Bruno")
        host.get_by_text("Options").click()
        host.get_by_label("Captives to win").first.fill("1")
        button(host, "Start").click()
        invitation = host.get_by_label("Link for Bruno").input_value()
        assert serious_faults(host) == {}
        watcher = visit(host.get_by_label("Link for Spectators").input_value())
        tabs = [host, visit(invitation + ".", PHONE)]

        # The deal is the players' own, so it differs each time. Putting back the first cards alone takes twelve clicks.
        rng, clicks = random.Random(0), 0
        while (states := [click_on(tab, rng, wait=False) for tab in tabs]) != ["over", "over"]:
            if "clicked" not in states:
                host.wait_for_timeout(20)
                continue
            clicks += 1
            if clicks == 5:
                tabs[1].reload()
            if clicks == 10:
                server.kill()
                host.get_by_text("The connection is lost").wait_for()
                server.start()
        assert clicks > 10

        receipts = []
        for tab in tabs:
            tab.get_by_text("Receipt checked").wait_for()
            button(tab, "Save…").click()
            receipts.append(Receipt.parse(saved(tab, "Save my receipt")))
        verdict = audit_log(saved(host, "Save the log"), Expected(receipts=tuple(receipts)))
        assert verdict.valid and verdict.checks["receipt"] == "passed"
        assert sorted(verdict.seats_with_entropy) == [0, 1] and verdict.header["options"]["captives_to_win"] == 1
        [winner] = verdict.result["winners"]
        assert tabs[winner].inner_text(".ending strong") == "You win!"
        assert watcher.inner_text(".ending strong") == f"{NAMES[winner]} wins"

        for tab, name in zip(tabs, ("Rematch", "Join the rematch"), strict=True):
            button(tab, "Close").click()
            button(tab, name).click()
        for tab in tabs:
            tab.locator(".turn:not(.ending)", has_text=re.compile("Your turn|to play")).wait_for()


@pytest.mark.parametrize("name", [KN, *OTHER_GAMES])
def test_every_game_is_played_by_clicks_with_the_turn_the_last_move_and_the_result_in_view(visit, server, guest, name):
    tab = visit(link(server, made(guest, {"bundled": [name], "options": OPTIONS.get(name, {})}).seat_tokens[0]), PHONE)

    def check(turn, *, axe):
        """Leaves the window at the other size."""
        for size in (tab.viewport_size, PHONE if tab.viewport_size == DESKTOP else DESKTOP):
            tab.set_viewport_size(size)
            assert in_view(tab, turn) and in_view(tab, ".last .told")
            assert not axe or serious_faults(tab) == {}

    rng, clicks = random.Random(0), 0
    while click_on(tab, rng) != "over":
        clicks += 1
        if clicks % 16 == 8:
            tab.wait_for_selector("fieldset.actions:enabled, .ending")
            check(".turn strong", axe=clicks == 24)
    check(".ending strong", axe=clicks < 24)
    tab.get_by_text("Receipt checked").wait_for()
    assert clicks > 0 and "aborted" not in tab.inner_text(".ending")


def test_each_kind_of_choice_has_its_control_and_a_wrong_tap_gets_the_rules_reason(visit, server, guest, choices):
    tokens = made(guest, choices, bots=[]).seat_tokens
    tab, other = visit(link(server, tokens[0]), PHONE), visit(link(server, tokens[1]))

    tab.get_by_role("slider").fill("16")
    tab.get_by_label("More").click()
    assert "in secret" in tab.inner_text(".turn") and serious_faults(tab) == {}
    button(tab, "Bid: 17").click()
    told(other, "Ada has decided")
    assert "17" not in other.inner_text(".story")
    button(other, "Bid: 0").click()
    told(other, "Ada bids 17.")

    button(tab, "bold").click()
    told(tab, "Ada is bold.")

    stones = tab.locator(".candidate .card")
    for index in (0, 0, 1, 1, 2):
        stones.nth(index).click()
    tab.get_by_label("One fewer of Stone 2").click()
    assert button(tab, "Enlist").is_disabled() and serious_faults(tab) == {}
    stones.nth(7).click()
    button(tab, "Enlist").click()
    told(tab, "Ada lists Stone 1, Stone 1, Stone 2, Stone 3, Stone 8.")

    for player in (tab, other):
        hand = player.locator(".near .held .lit")
        laid = [title.strip() for title in hand.nth(0).locator(".title").all_text_contents()]
        for index in (0, 3, 1):
            hand.nth(index).click()
        assert "as many as you may pick" in player.inner_text(".turn")
        button(player, "Lay").click()
    told(other, re.compile(f"Bruno chooses “lay” with [^.]*{laid[0]}"))

    tab.get_by_text("Put the rest in order").wait_for()
    hand = tab.locator(".near .held .card")
    first, second = (title.strip() for title in hand.locator(".title").all_text_contents())
    hand.nth(1).click()
    button(tab, "Rest as shown").click()
    assert hand.locator(".mark").all_inner_texts() == ["2", "1"]
    button(tab, "Order").click()
    told(tab, f"Ada orders {second}, {first}.")

    def refused(thing, reason):
        thing.click()
        tab.locator(".turn .problem", has_text=reason).wait_for()

    own, theirs = tab.locator(".near .laid .card"), tab.locator(".far .laid .card")
    refused(button(tab, "Storm"), "A storm needs six stones.")
    refused(own.nth(0), "is the cornerstone.")
    assert tab.locator(".lit").count() == 1
    own.nth(1).click()
    refused(theirs.nth(0), "is fixed.")
    theirs.nth(1).click()
    tab.locator(".last", has_text=re.compile(f"hits .* for {tab.inner_text('.die')}")).wait_for()

    button(tab, "Pass").wait_for()
    button(tab, "Menu").click()
    assert "may tell from your speed" in tab.inner_text("dialog")
    tab.get_by_label("Pass at once").click()
    assert tab.inner_text(".ending") == "You win! Well chosen"


def test_the_keyboard_alone_plays_a_card(visit, server, guest):
    tab = visit(link(server, made(guest, {"bundled": ["goofspiel"]}).seat_tokens[0]))
    tab.wait_for_selector(".lit")
    for selector in (".lit", ".move"):
        for _ in range(60):
            if tab.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                break
            tab.keyboard.press("Tab")
        tab.keyboard.press("Enter")
    told(tab, "Ada bids ")


def test_cards_move_and_a_full_trick_is_seen_before_it_is_taken(visit, server, guest):
    match = made(guest, {"bundled": ["hearts"], "options": {"pass_size": "0"}})
    tab = visit(link(server, match.seat_tokens[0]), reduced_motion="no-preference")
    tab.evaluate("""() => new MutationObserver(() => {
        window.most = Math.max(window.most ?? 0, document.querySelectorAll('[data-zone^="zone trick"]').length);
        window.moved ||= document.getAnimations().some((one) => one.id === "travel");
    }).observe(document.body, { childList: true, subtree: true })""")
    tab.locator(".lit").last.click(position={"x": 8, "y": 30})
    tab.click(".move")
    tab.wait_for_selector('[data-zone^="zone taken"]')
    assert tab.evaluate("[most, moved]") == [4, True]


def test_clocks_run_the_rules_have_their_numbers_and_a_seat_can_resign_and_see_the_replay(visit, server, guest):
    rules = {"bundled": [KN, "house/two_dice"], "options": {"rkb_hp": "77"}}
    match = made(guest, rules, time_control={"bank_ms": 600_000}, players=[MARKUP, "Bruno"])
    tab = visit(link(server, match.seat_tokens[0]), PHONE)
    tab.locator(".near .clock", has_text="9:5").wait_for()
    assert tab.inner_text(".near .name bdi") == MARKUP and tab.locator("img").count() == 0
    button(tab, "Rules").click()
    assert "77" in tab.locator("details", has_text="Ways to win").inner_text() and serious_faults(tab) == {}
    button(tab, "Close").click()
    for name in ("Menu", "Resign", "Yes, give up this match"):
        button(tab, name).click()
    assert tab.inner_text(".ending") == "Bruno wins By resignation"
    tab.get_by_role("link", name="Replay").click()
    assert tab.inner_text(".badge") == "✓ Log is valid"


def test_a_server_that_goes_back_on_its_commitment_is_not_trusted(visit, server, guest):
    token = made(guest, {"bundled": ["kuhn_poker"]}, seed=None).seat_tokens[0]
    tab = visit(link(server, token))
    tab.wait_for_selector("fieldset.actions")
    key = f"referee.seat.{token}.1"
    kept = json.loads(tab.evaluate("(key) => localStorage[key]", key))
    tab.evaluate("([key, kept]) => localStorage[key] = kept", [key, json.dumps(kept | {"promise": "another"})])
    tab.reload()
    assert "not to be trusted" in tab.inner_text(".warning")


def test_a_link_that_is_cut_short_says_so(visit, server, guest):
    tab = visit(link(server, made(guest, {"bundled": ["kuhn_poker"]}).seat_tokens[0][:-3]))
    assert "This link does not work here" in tab.get_by_role("alert").inner_text()
