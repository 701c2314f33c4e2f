"""The replay page, in a real browser."""

import random
import re

import pytest

from referee.game import ALL_SEEING, load
from referee.replay.page import page
from tests.replay.matches import DUEL, TIME, as_log, bundled, eventful, game_of, opened, records_of, seated
from tests.replay.test_effects import lit
from tests.rules.bundled import KN
from tests.web.browsing import MARKUP, SIZES, drawn, in_view, serious_faults


@pytest.fixture
def show(visit, tmp_path):
    def open_page(log, viewpoint="all", fragment="", **settings):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.html"
        path.write_text(page(log, viewpoint)[0], "utf-8")
        return visit(path.as_uri() + fragment, **settings)

    return open_page


def shown(tab, seat, name):
    """The title of each card of a zone."""
    slots = tab.locator(f'[data-zone="zone {name} {seat} "] .slot').all()
    counts = [int(slot.locator(".count").inner_text()) if slot.locator(".count").count() else 1 for slot in slots]
    titles = [slot.locator(".title").text_content().strip() for slot in slots]
    return sorted(title for title, count in zip(titles, counts, strict=True) for _ in range(count))


def titles(view, seat, name):
    [found] = [one for one in view["zones"] if (one["zone"], one.get("seat")) == (name, seat)]
    return sorted(card["name"].title() for card in found["cards"])


def address(tab):
    return tab.evaluate("location.hash")  # `tab.url` lags behind the page.


@pytest.mark.slow
def test_keys_buttons_the_timeline_and_the_story_all_step(show):
    tab = show(eventful().log)
    steps = [("ArrowRight", 1), ("ArrowRight", 2), ("ArrowLeft", 1), ("End", 8), ("ArrowRight", 8), ("Home", 0)]
    for key, move in [*steps, ("PageDown", 8), ("PageUp", 0)]:
        tab.keyboard.press(key)
        assert address(tab) == f"#move={move}&view=all"
    tab.get_by_label("Forward").click()
    assert tab.inner_text(".link") == "Move 1 of 8"
    tab.get_by_role("slider").fill("4")
    assert "south runs out of time" in tab.inner_text(".story [aria-current]")
    tab.locator(".story li").last.click()
    assert tab.inner_text(".ending").endswith("On points")
    tab.keyboard.press("v")
    assert address(tab) == "#move=8&view=0"
    tab.get_by_label("Play or pause").click()
    tab.wait_for_url(re.compile("#move=[1-7]"))


@pytest.mark.slow
def test_space_plays_and_does_not_repeat_the_last_button(show):
    tab = show(eventful().log, fragment="#move=5")
    tab.get_by_label("Back").click()
    tab.keyboard.press(" ")
    assert address(tab) != "#move=3&view=all"
    tab.wait_for_url(re.compile("#move=[5-8]"))


@pytest.mark.slow
def test_a_click_copies_the_link_to_the_move(show):
    tab = show(eventful().log, fragment="#move=3&view=1", permissions=["clipboard-read", "clipboard-write"])
    tab.click(".link")
    tab.get_by_text("Copied").wait_for()
    assert tab.evaluate("navigator.clipboard.readText()").endswith("0.html#move=3&view=1")


@pytest.mark.parametrize(("typed", "viewpoint"), [("1.", "1"), ("0).", "0"), ("7", "spectator"), ("", "spectator")])
@pytest.mark.slow
def test_a_damaged_link_never_opens_all_seeing(show, typed, viewpoint):
    assert address(show(eventful().log, fragment=f"#move=2&view={typed}")) == f"#move=2&view={viewpoint}"


def test_a_link_opens_its_move_and_viewpoint_with_the_table_as_it_was(show):
    truth = seated().play(5).match.state.view(ALL_SEEING).data
    tab = show(seated().play().log, fragment="#move=5&view=1")
    assert shown(tab, 0, "field") == titles(truth, 0, "field")
    assert shown(tab, 1, "hand") == titles(truth, 1, "hand")
    assert tab.locator('[data-zone="zone hand 0 "] .back').count() == len(titles(truth, 0, "hand")) > 0
    tab.get_by_label("Viewpoint").select_option(label="All-seeing")
    assert shown(tab, 0, "hand") == titles(truth, 0, "hand")
    assert address(tab) == "#move=5&view=all"


@pytest.mark.slow
def test_an_invalid_log_marks_the_bad_move_by_its_number(show):
    assert show(eventful().log).inner_text(".badge") == "✓ Log is valid"
    records = records_of(seated().play().log)
    [record for record in records if record["type"] == "move"][3]["move"] = "cheat"
    for viewpoint in ("all", 1):
        tab = show(as_log(records), viewpoint)
        assert tab.inner_text(".badge") == "✗ Log is not valid"
        tab.keyboard.press("a")
        assert "line" not in tab.inner_text(".checks")
        tab.locator(".checks li", has_text="every move legal").get_by_role("button", name="Move 4:").click()
        marked = tab.locator(".story li", has=tab.locator(".problem"))
        assert marked.locator(".number").all_inner_texts() == ["4"]
        assert in_view(tab, ".last .problem")
        assert ("cheat" in tab.inner_text(".story")) == (viewpoint == "all")


@pytest.mark.parametrize("name", [KN, "hearts", "skirmish", "house/free_for_all"])
@pytest.mark.slow
def test_the_turn_the_last_move_and_the_result_are_in_view(show, name):
    table = seated(bundled(KN, name) if "/" in name else bundled(name)).play(400)
    if table.match.result is None:
        table.take(table.match.abort("organiser", "enough", TIME))
    tab = show(table.log)
    last = int(tab.get_by_role("slider").get_attribute("max"))
    for size in SIZES.values():
        tab.set_viewport_size(size)
        for move in random.Random(0).sample(range(last), min(last, 6)):
            tab.get_by_role("slider").fill(str(move))
            assert in_view(tab, ".turn strong") and in_view(tab, ".last .told"), move
            assert tab.evaluate("document.querySelector('.table').scrollWidth") <= size["width"]
        tab.keyboard.press("End")
        assert in_view(tab, ".ending strong") and in_view(tab, ".last .told")
    assert tab.locator(".area").count() == table.match.game.seats
    assert tab.locator(".won").count() == len(table.match.result["winners"])


@pytest.mark.slow
def test_open_hands_of_hearts_fit_on_the_table_and_the_deal_is_told_in_short(show):
    tab = show(seated(bundled("hearts")).play().log)
    assert tab.locator(".story [aria-current] .told").count() <= 6
    for size in SIZES.values():
        tab.set_viewport_size(size)
        drawn(tab)
        assert tab.locator(".table").evaluate("(table) => table.scrollHeight <= table.clientHeight")
        assert tab.locator(".held .card").count() == 52
        assert serious_faults(tab) == {}


@pytest.mark.slow
def test_the_page_names_house_rules_options_players_and_the_way_of_winning(show):
    game = load(KN, {"captives_to_win": 3}, house_rules=["house/two_dice"])
    tab = show(seated(game).play().log)
    assert re.search("two dice.*captives to win = 3", tab.inner_text(".variant"), re.IGNORECASE)
    tab.keyboard.press("End")
    told = tab.inner_text(".story")
    assert "north" in told and not re.search(r"[Ss]eat \d", told)
    assert re.fullmatch("(north|south) wins Captives: Hold 3 captives.", tab.inner_text(".ending"))


@pytest.mark.slow
def test_like_cards_in_play_are_told_apart_and_open_to_their_text(show):
    rules = DUEL.replace("start in deck", "start in deck\nvar Fighter.wounds in field = 0")
    rules = rules.replace("has power: Int", 'has power: Int\n    text "It scores {this.power}."')
    table = seated(game_of(rules), chance=lambda kind, outcomes: 0).play()
    tab = show(table.log, fragment="#move=8")
    marked = [title.strip() for title in tab.locator(".laid .title").all_text_contents()]
    assert len(set(marked)) == len(marked) == 6 and any(title in tab.inner_text(".last") for title in marked)
    tab.locator(".laid .card").first.click()
    power = {"Imp": 1, "Ogre": 3, "Drake": 5}[marked[0].split()[0]]
    assert tab.inner_text("dialog .card-text") == f"It scores {power}."


@pytest.mark.slow
def test_effects_are_listed_and_a_drop_out_takes_no_number(show):
    tab = show(lit().log, fragment="#move=1")
    assert "c resigns." in tab.inner_text(".story [aria-current]")
    assert "An effect" in tab.get_by_label("Waiting to be resolved").inner_text()
    tab.locator(".card", has_text="✦").click()
    assert "Polish on " in tab.inner_text("dialog .effects")
    tab.get_by_role("button", name="Close").click()
    tab.keyboard.press("ArrowRight")
    assert "a chooses “nod”." in tab.inner_text(".story [aria-current]")
    assert tab.inner_text(".link").startswith("Move 2 of")


@pytest.mark.slow
def test_a_match_that_never_began_still_has_a_page(show):
    table = opened()
    assert "Nothing in this log" in show(table.log).inner_text(".table")
    assert "Nothing in this log" in show(b"no log").inner_text(".table")
    table.take(table.match.abort("organiser", "rain", TIME))
    assert show(table.log).inner_text(".ending") == "Nobody wins The match was aborted"


def test_names_notes_and_card_text_with_markup_stay_text(show):
    rules = DUEL.replace('"Duel"', f'"{MARKUP}"').replace("cannot open", MARKUP)
    rules = re.sub('"(Imp|Ogre|Drake)"', f'"{MARKUP}"', rules)
    table = seated(game_of(rules), names=(MARKUP, MARKUP), match_id=MARKUP)
    table.take(table.match.submit_index(0, 0, [], TIME, note=MARKUP))
    tab = show(table.play().log, fragment="#move=4")
    assert tab.locator("img").count() == 0
    assert tab.locator("script").count() == 2
    assert tab.title().startswith(MARKUP)
    for selector in ("h1", ".name", ".title", ".story .note", ".story"):
        assert MARKUP in tab.locator(selector).first.text_content()


@pytest.mark.slow
def test_a_seats_legal_moves_are_listed_only_where_they_may_be_known(show):
    log, live = seated().play().log, seated().play(3).match.state
    tab = show(log, fragment="#move=3&view=all")
    tab.get_by_role("button", name="legal moves").click()
    labels = [move["label"].capitalize().replace("(", ": ").title() for move in live.decision(1)["moves"]]
    assert tab.locator(".choices li").all_text_contents() == [label.partition(" [")[0] for label in labels]
    assert show(log, fragment="#move=3&view=0").get_by_role("button", name="legal move").count() == 0
