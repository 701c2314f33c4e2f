"""A ledger takes only entries that may come where they do, and is the same however it was built."""

import pytest

from referee.ledger import EventTerms, Head, Ledger, LedgerError
from referee.replay import Signer
from tests.ledger.events import OPPOSITE, SIGNER, TIME, Event, outcome


@pytest.mark.parametrize("form", ["round_robin", "swiss", "ladder"])
def test_a_ledger_that_followed_the_lines_goes_on_just_as_the_one_that_wrote_them(form):
    event = Event(form, 9, 4, rounds=5 * (form != "ladder"), teams=OPPOSITE).play(3)
    again = Ledger()
    for head in event.heads:
        assert again.follow(head.line) == head and head.is_signed
    assert again.standings.copy().rows() == event.ledger.standings.rows()
    present, (ours, theirs) = dict.fromkeys(event.names, 1), (iter("abc").__next__ for _ in range(2))
    heads = again.advance(SIGNER, TIME, present, ours)
    assert heads and heads == event.ledger.advance(SIGNER, TIME, present, theirs)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (("join", "e0"), "in the event already"),
        (("join", "two\nlines"), "a name is one line"),
        (("join", ""), "a name is one line"),
        (("leave", "nobody"), "has not joined"),
        (("leave", "e0", "absent"), "has not missed so many"),
        (("leave", "e0", "bored"), "`cause`"),
        (("pair", "m1", ["e1", "e0"]), "announced before"),
        (("pair", "x", ["e0", "e0"]), "2 entrants in 2 seats"),
        (("pair", "x", ["e0", "e1"]), "are due to sit as"),
        (("pair", "x", ["e0", "e1"], "m1"), "only a local event"),
        (("result", outcome("x")), "never announced"),
        (("result", outcome("m1", [1, 0, 0])), "a match of 2 seats"),
        (("set_rounds", 0), "from 1 to"),
        (("end",), "has no result yet"),
        (("open", "f" * 24, EventTerms("", "", "0" * 64, {}, 2, "ladder")), "does not follow"),
    ],
)
def test_an_entry_that_may_not_come_is_refused_and_changes_nothing(call, message):
    event, twin = (Event("round_robin", 2, rounds=1) for _ in range(2))
    event.advance()
    twin.advance()
    with pytest.raises(LedgerError, match=message):
        event.write(*call)
    event.finish()
    twin.finish()
    assert event.play().heads == twin.play().heads


def test_a_match_has_one_result_and_an_ended_event_no_more_matches():
    event = Event("round_robin", 2, rounds=1).play()
    with pytest.raises(LedgerError, match="has ended already"):
        event.write("result", outcome("m1"))
    with pytest.raises(LedgerError, match="have had all their matches"):
        event.write("pair", "x", ["e0", "e1"])
    event.write("end")
    with pytest.raises(LedgerError, match="the event has ended"):
        event.write("join", "late")
    event.write("set_rounds", 2)
    assert len(event.play().lineups) == 4


def test_only_the_ledgers_key_writes_until_it_hands_over():
    event, new = Event("ladder", 2), Signer.generate()
    with pytest.raises(LedgerError, match="and the ledger's is"):
        event.ledger.join(new, TIME, "late")
    event.write("hand_over", new.public_key)
    with pytest.raises(LedgerError, match="and the ledger's is"):
        event.write("join", "late")
    assert event.ledger.join(new, TIME, "late").is_signed and event.ledger.keys == [SIGNER.public_key, new.public_key]


def test_a_changed_entry_loses_its_signature():
    line = Event("ladder", 2).heads[-1].line
    assert Head.parse(line).is_signed and not Head.parse(line.replace("e1", "e7")).is_signed


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"seats": 1}, "2 to 16 seats"),
        ({"form": "cup"}, "the form is one of"),
        ({"rounds": 3}, "a ladder has no rounds"),
        ({"teams": [[0, 1]]}, "on one team"),
        ({"teams": [[0], [0]]}, "each seat once"),
        ({"seats": 4, "table_size": 2}, "cannot share"),
        ({"time_control": {"bank_ms": -1}}, "not a time control"),
        ({"time_control": {"moves": None}}, "not a time control"),
    ],
)
def test_terms_that_make_no_sense_are_refused(terms, message):
    with pytest.raises(LedgerError, match=message):
        EventTerms(**{"name": "", "game": "", "rules_hash": "", "options": {}, "seats": 2, "form": "ladder"} | terms)


def test_a_round_robin_at_a_large_table_has_room_for_fewer():
    event = Event("round_robin", 23, 4, rounds=1)
    with pytest.raises(LedgerError, match="room for 23"):
        event.write("join", "late")
