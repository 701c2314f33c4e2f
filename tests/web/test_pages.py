"""The page for a new game, and an event's pages."""

import pytest

from referee.service.embedded import ServerProcess
from tests.service.competition import Competition
from tests.web.browsing import MARKUP, PHONE, serious_faults

pytestmark = pytest.mark.slow

HOUSE_RULE = "# Ends at once.\nextends kn_beta46\n\nwin at_once when turn >= 1\n"


def start(tab):
    tab.get_by_role("button", name="Start").click()


def test_a_pasted_rule_shows_its_mistake_at_its_line_and_is_then_played(visit, server):
    tab = visit(server.web + "/", PHONE)
    for part in ("House rules", "Options", "Your own rule file"):
        tab.locator("summary", has_text=part).click()
    tab.get_by_role("checkbox", name="two dice").first.check()
    text = tab.get_by_role("textbox", name="Your own rule file")
    text.fill(HOUSE_RULE.replace("turn", "trun"))
    tab.get_by_role("button", name="my.rules, line 4").click()
    assert text.evaluate("(area) => area.value.slice(area.selectionStart, area.selectionEnd)").startswith("win at_once")
    assert tab.get_by_role("button", name="Start").is_disabled() and serious_faults(tab) == {}
    text.fill(HOUSE_RULE)
    start(tab)
    assert tab.inner_text(".ending").endswith("At once") and "two dice" in tab.inner_text(".variant").lower()
    tab.goto(server.web + "/#new")
    tab.get_by_role("link", name="Player 1 – greedy bot").click()
    tab.wait_for_selector(".ending")


def test_a_dropped_file_is_read_as_it_was_saved(visit, server):
    tab = visit(server.web + "/")
    tab.wait_for_selector(".tile")
    saved = list(HOUSE_RULE.replace("\n", "\r\n").encode("utf-16"))
    tab.evaluate(
        """(bytes) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], "quick.rules.txt"));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
        }""",
        saved,
    )
    tab.get_by_text("No mistakes.").wait_for()
    assert tab.get_by_role("textbox", name="Your own rule file").input_value() == HOUSE_RULE
    start(tab)
    assert tab.inner_text(".ending").endswith("At once")


def test_a_bad_option_is_named_and_keeps_the_game_from_starting(visit, server):
    tab = visit(server.web + "/")
    tab.locator("summary", has_text="Options").click()
    tab.get_by_label("Captives to win").first.fill("-4")
    tab.get_by_role("alert").filter(has_text="captives_to_win").wait_for()
    assert tab.get_by_role("button", name="Start").is_disabled()


def test_a_server_with_a_key_asks_for_it_and_takes_it_from_a_link(visit, tmp_path):
    key = "k" * 32
    (tmp_path / "organiser").write_text(key)
    with ServerProcess(tmp_path, f"--organiser-key-file={tmp_path / 'organiser'}", web=True) as server:
        tab = visit(server.web + "/")
        tab.get_by_text("only the organiser can start a game").wait_for()
        tab.goto(f"{server.web}/#key={key}")
        start(tab)
        tab.wait_for_selector(".felt")
        tab.go_back()
        assert key not in tab.evaluate("location.href")


def test_an_event_has_standings_live_matches_replays_and_a_page_for_each_entrant(visit, server, guest):
    names = ["Ada & Co+", MARKUP[:40]]
    event = Competition(guest, "round_robin", *names, title="Winter cup")
    attendees = [event.attend(name) for name in names]
    event.call("StartEvent")
    tab = visit(f"{server.web}/#event={event.spectator_token}", PHONE)
    tab.get_by_role("link", name="Watch").first.click()
    tab.get_by_text("Waiting for the players").wait_for()
    event.play_out(attendees)
    tab.wait_for_selector(".ending")
    tab.go_back()
    tab.get_by_text("finished", exact=False).first.wait_for()
    ranked = [row.name for row in event.call("GetStandings").standings]
    assert tab.locator("tbody a").all_inner_texts() == ranked and serious_faults(tab) == {}
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    tab.get_by_role("link", name=names[0]).click()
    tab.get_by_role("heading", name=names[0]).wait_for()
    assert tab.locator("tbody tr").count() == 1
    tab.get_by_role("link", name="Replay").first.click()
    assert tab.inner_text(".badge") == "✓ Log is valid"
