"""A seat's notes on its moves."""

import pytest

from referee.replay import Expected, Match
from referee.replay.records import NOTE_BYTES_PER_SEAT
from tests.replay.matches import SECRET, TIME, eventful, failed, first_of, forged, game_of, records_of, seated
from tests.service.guest import COUNTER

ENDLESS = game_of(COUNTER.replace("goal = 20", "goal = 100000"))


def counted(table, notes):
    for note in notes:
        if table.match.result is None:
            table.take(table.match.submit(table.match.waiting[0], "add", {}, TIME, note))
    return table


def notes_in(table):
    return [record.get("note") for record in records_of(table.log) if record["type"] == "move"]


def test_notes_are_in_a_valid_log_and_change_no_event_or_receipt():
    plain, noted = (counted(seated(game_of(COUNTER)), [note] * 20) for note in ("", "想\x1b[2J\n"))
    assert (notes_in(plain), notes_in(noted)) == ([None] * 20, ["想\x1b[2J\n"] * 20)
    assert noted.told == plain.told
    assert not failed(noted.log, Expected(receipts=(plain.receipt(0), plain.receipt(1))))


def test_a_long_note_is_cut_and_a_seat_past_its_share_still_moves_also_after_a_restart():
    table = counted(seated(ENDLESS), ["想" * 999, "mine"] * 300)
    table.match = Match(ENDLESS, SECRET)
    for line in table.lines:
        table.match.follow(line)
    notes = notes_in(counted(table, ["想" * 999, "mine"] * 300))
    kept = NOTE_BYTES_PER_SEAT // len(f',"note":"{"想" * 200}"'.encode())
    assert notes[::2] == ["想" * 200] * kept + [None] * (600 - kept)
    assert notes[1::2] == ["mine"] * 600


def test_notes_do_not_bring_on_the_limit_of_the_log(monkeypatch):
    monkeypatch.setattr("referee.replay.match._FULL", 5000)
    plain, noted = (counted(seated(ENDLESS), [note] * 50) for note in ("", "x" * 200))
    assert plain.match.result == noted.match.result and plain.match.result["reason"] == "aborted"


@pytest.mark.parametrize(("kind", "note"), [("move", ""), ("move", "x" * 201), ("move", 7), ("timeout", "late")])
def test_a_log_with_a_note_that_no_server_would_write_is_not_well_formed(kind, note):
    records = records_of(eventful().log)
    first_of(records, kind)["note"] = note
    assert failed(forged(records)) == {"well_formed"}
