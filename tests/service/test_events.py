"""Events, as entrants and organisers see them through the protocol."""

from collections import Counter
from contextlib import closing, contextmanager
from itertools import permutations

import pytest

from referee.service.storage.database import connect
from referee.v1 import event_pb2 as pb
from tests.service.competition import KUHN, PATIENT, Competition, entry_of
from tests.service.guest import COUNTER, fails, simplest_bot, until

HASTY = {"decision_ms": 600_000, "seating_ms": 300}


def test_a_round_robin_gives_each_pair_each_seating_and_each_entrant_the_ledgers_own_heads(guest):
    event = Competition(guest, "round_robin", "ann", "bo", "cy")
    attendees = [event.attend(name, matches_at_once=2) for name in event.tokens]
    reports = event.play_out(attendees)
    assert sorted(tuple(entry["seats"]) for entry in event.entries("pairing")) == sorted(permutations(event.tokens, 2))
    assert [len(own) for own in reports] == [4, 4, 4]
    lines = event.lines()
    for attendee in attendees:
        assert all(head.line == lines[head.number - 1] for head in attendee.heads)
        assert attendee.heads[-1].type in ("end", "result") and "end" in [head.type for head in attendee.heads]
    assert sum(row.points for row in event.standings().values()) == 6
    assert (event.info().phase, event.info().matches_finished) == (pb.EVENT_PHASE_FINISHED, 6)


def test_a_swiss_plays_its_rounds_with_a_bye_for_the_odd_one(guest):
    event = Competition(guest, "swiss", *"abcde", rounds=3)
    event.play_out([event.attend(name) for name in event.tokens])
    standings = event.standings().values()
    assert [row.played + row.byes for row in standings] == [3] * 5 and max(row.byes for row in standings) == 1
    first = event.call("ListPairings", page_size=4)
    rest = event.call("ListPairings", page_token=first.next_page_token)
    assert [pairing.round for pairing in [*first.pairings, *rest.pairings]] == [3, 3, 2, 2, 1, 1]


def test_a_ladder_pairs_only_those_who_are_present_and_as_often_as_both_they_and_the_event_allow(guest):
    event = Competition(guest, "ladder", "ann", "bo", "cy", "away", matches_at_once=3)
    ann, _, _ = (event.attend(name, matches_at_once=n) for name, n in [("ann", 50), ("bo", 50), ("cy", 1)])
    assert event.info().matches_running == 0
    event.call("StartEvent")
    playing = Counter(name for entry in event.entries("pairing") for name in entry["seats"])
    assert playing["cy"] == 1 and max(playing.values()) == 3 and "away" not in playing
    assert [name for name, row in event.standings().items() if not row.present] == ["away"]

    assert event.call("CloseEvent").event.phase == pb.EVENT_PHASE_CLOSING
    for pairing in event.call("ListPairings", running=True).pairings:
        guest.call("EndMatch", match_id=pairing.match.id)
    assert sum(response.HasField("report") for response in ann.rest()) == playing["ann"]
    assert len(event.entries("result")) == sum(playing.values()) / 2 and event.entries("end")


def test_a_new_stream_is_told_of_running_matches_and_of_the_reports_after_its_cursor(guest):
    event = Competition(guest, "round_robin", "ann", "bo", rounds=2)
    ann, _ = event.attend("ann"), event.attend("bo")
    event.call("StartEvent")
    for _ in range(2):
        guest.call("Resign", token=ann.next("assignment").seat_token)
    third = ann.next("assignment")
    ann.leave()
    cursor = entry_of(event.attend("ann").next("report").head)["number"]
    back = event.attend("ann", cursor=cursor)
    report = back.next("report")
    assert entry_of(report.head)["number"] > cursor and report.result.reason == "resignation"
    assert back.next("assignment") == third


@pytest.mark.slow
def test_a_round_robin_waits_for_one_who_is_away_and_then_it_loses_all_that_it_owes(guest):
    event = Competition(guest, "round_robin", "ann", "away", wait_seconds=2, time_control=HASTY, matches_at_once=1)
    ann = event.attend("ann")
    assert event.call("StartEvent").event.matches_running == 0
    ann.rest()
    away = event.standings()["away"]
    assert (away.played, away.no_shows, away.points) == (2, 2, 0)
    told = event.attend("away").rest()
    assert [response.report.result.reason for response in told] == ["timeout"] * 2


@pytest.mark.slow
def test_one_who_keeps_missing_matches_is_left_out_until_it_attends_again(guest):
    event = Competition(guest, "ladder", "ann", "bo", no_show_limit=2, time_control=HASTY)
    attendees = [event.attend(name) for name in event.tokens]
    event.call("StartEvent")
    assert [entry["cause"] for entry in until(lambda: event.entries("leave"))] == ["absent"] * 2
    assert (event.info().matches_finished, event.info().matches_running) == (2, 0)
    attendees.append(event.attend("bo"))
    assert [entry["name"] for entry in event.entries("join")] == ["ann", "bo", "bo"]
    event.call("CloseEvent")


def test_a_latecomer_joins_a_swiss_at_the_next_round(guest):
    event = Competition(guest, "swiss", "ann", "bo", rounds=2)
    attendees = [event.attend(name) for name in event.tokens]
    event.call("StartEvent")
    for name in ("cy", "di"):
        event.sign_up(name)
        attendees.append(event.attend(name))
    assert [len(reports) for reports in event.play_out(attendees)] == [2, 2, 1, 1]


def test_an_entrant_can_leave_and_return_unless_the_organiser_removed_it(guest):
    event = Competition(guest, "ladder", "ann", "bo")
    token, attendees = event.tokens["ann"], [event.attend(name) for name in event.tokens]
    for _ in range(2):
        assert entry_of(guest.call("Withdraw", token=token).head)["cause"] == "withdrew"
    assert event.call("StartEvent").event.matches_running == 0
    event.call("Withdraw", name="ANN")
    with fails("PERMISSION_DENIED", "only the organiser"):
        guest.call("Withdraw", token=token, undo=True)
    with fails("PERMISSION_DENIED", "removed"):
        guest.call("Practise", token=token)
    event.call("Withdraw", name="ann", undo=True)
    assert "ann" in attendees[0].next("assignment").players
    assert [entry["cause"] for entry in event.entries("leave")] == ["withdrew", "removed"]


@pytest.mark.slow
def test_an_entrant_cannot_fill_the_ledger_by_coming_and_going(guest):
    token = Competition(guest, "ladder").sign_up("ann")
    for undo in [False, True] * 99 + [False]:
        guest.call("Withdraw", token=token, undo=undo)
    with fails("PERMISSION_DENIED", "After 100 withdrawals"):
        guest.call("Withdraw", token=token, undo=True)


def test_an_invitation_admits_as_many_as_it_says_and_a_retry_costs_no_use(guest):
    event = Competition(guest, "ladder")
    shared, later = event.invite(uses=2), event.invite()
    first, again = (guest.call("SignUp", token=shared, name=" Zoe\u0301 ", request_id="r") for _ in range(2))
    assert (first.token, first.head, first.name) == (again.token, again.head, "Zoé")
    with fails("ALREADY_EXISTS"):
        guest.call("SignUp", token=shared, name="Zoé", request_id="somebody else's")
    guest.call("SignUp", token=shared, name="小明")
    with fails("PERMISSION_DENIED", "has been used"):
        guest.call("SignUp", token=shared, name="third")
    newest = event.invite(revoke_earlier=True)
    with fails("UNAUTHENTICATED", "revoked"):
        guest.call("SignUp", token=later, name="late")
    assert guest.call("GetEvent", token=first.token, with_game=True).game.seats == 2
    event.call("CloseEvent")
    with fails("FAILED_PRECONDITION", "closed"):
        guest.call("SignUp", token=newest, name="late")


@pytest.mark.parametrize(
    ("name", "status"),
    [
        *((twin, "ALREADY_EXISTS") for twin in ("ANN LEE", "Ａnn  Lee", "Ann\u200b Lee", "Ann\u00a0Lee\u3164")),
        *((bad, "INVALID_ARGUMENT") for bad in ("", " \u200b\u3164", "a\nb", "a\x1b[2J", "\u202eab", "x" * 41, "MCTS")),
    ],
    ids=ascii,
)
def test_a_name_is_short_readable_and_unlike_the_others(guest, name, status):
    event = Competition(guest, "ladder", "Ann Lee")
    with fails(status):
        event.sign_up(name)


@pytest.mark.parametrize(
    ("terms", "saying"),
    [
        ({"form": 0}, "`form`"),
        ({"form": pb.EVENT_FORM_LADDER, "rounds": 2}, "ladder has no rounds"),
        ({"form": pb.EVENT_FORM_ROUND_ROBIN, "no_show_limit": 1}, "no `no_show_limit`"),
        ({"matches_at_once": 101}, "at most 100"),
        ({"title": "a\nb"}, "`title`"),
        ({"rules": {"bundled": ["kuhn_poker"], "options": {"nope": "1"}}}, "nope"),
    ],
)
def test_terms_that_cannot_hold_are_refused(guest, terms, saying):
    with fails("INVALID_ARGUMENT", saying):
        guest.call("OpenEvent", terms={"rules": KUHN, "form": pb.EVENT_FORM_SWISS} | terms)


def test_opening_is_safe_to_retry_and_tells_the_terms_in_force(guest):
    terms = {"rules": KUHN, "form": pb.EVENT_FORM_SWISS}
    first, again = (guest.call("OpenEvent", request_id="opening", terms=terms) for _ in range(2))
    told = first.event.terms
    assert first == again and (told.rounds, told.matches_at_once, told.wait_seconds) == (5, 4, 300)
    assert (told.time_control.decision_ms, told.time_control.seating_ms, told.no_show_limit) == (10_000, 30_000, 3)
    with fails("ALREADY_EXISTS"):
        guest.call("OpenEvent", request_id="opening", terms=terms | {"rounds": 2})
    listed, page = [], ""
    while (reply := guest.call("ListEvents", page_size=7, page_token=page)).next_page_token:
        listed, page = [*listed, *reply.events], reply.next_page_token
    assert [*listed, *reply.events].count(first.event) == 1


def test_reissuing_an_entrants_token_ends_every_use_of_the_old_one_and_the_new_one_plays_on(guest):
    event = Competition(guest, "ladder", "bo")
    signing_up = {"token": event.invite(), "name": "ann", "request_id": "r"}
    old = event.tokens["ann"] = guest.call("SignUp", **signing_up).token
    ann, _ = event.attend("ann"), event.attend("bo")
    event.call("StartEvent")
    seat = ann.next("assignment")
    watching = guest.call("ListPairings", token=old).pairings[0].spectator_token
    with guest.play(seat.seat_token) as stream:
        stream.next()
        event.tokens["ann"] = event.call("ReissueEntrantToken", name="ann").token
        for open_call in (ann.rest, stream.next):
            with fails("UNAUTHENTICATED", "revoked"):
                open_call()
    retried = guest.call("SignUp", **signing_up).token
    for method, token in [
        ("Withdraw", old),
        ("Withdraw", retried),
        ("Resign", seat.seat_token),
        ("GetUpdate", watching),
    ]:
        with fails("UNAUTHENTICATED", "revoked"):
            guest.call(method, token=token)
    again = event.attend("ann").next("assignment")
    assert (again.match_id, guest.update(again.seat_token).seat) == (seat.match_id, seat.seat)


@pytest.mark.slow_except("random")
@pytest.mark.parametrize(("rules", "bot"), [("kuhn_poker", "random"), ("kuhn_poker", "mcts"), ("hearts", "random")])
def test_the_server_plays_the_built_in_bots_of_a_practice_match_which_the_ledger_knows_nothing_of(guest, rules, bot):
    event = Competition(guest, "swiss", "ann", rules={"bundled": [rules]})
    before, asked = event.lines(), {"token": event.tokens["ann"], "opponents": [{"bot": bot}], "seat": 1}
    seat, retried = (guest.call("Practise", **asked, request_id="r").assignment for _ in range(2))
    assert seat == retried and seat.practice and (seat.players[0], seat.players[1]) == (bot, "ann")
    assert simplest_bot(guest, seat.seat_token, 0)[-1].result.reason not in ("timeout", "aborted", "forfeit")
    assert event.lines() == before and not event.call("ListPairings").pairings


def test_a_built_in_bot_has_more_time_than_the_events_clocks_since_a_busy_server_is_not_its_fault(guest):
    event = Competition(guest, "swiss", "ann", time_control=HASTY | {"seating_ms": 1})
    seat = guest.call("Practise", token=event.tokens["ann"], seat=0).assignment
    assert guest.update(seat.seat_token, wait_ms=60_000).result.winners == [1]


def test_another_entrant_is_a_practice_partner_only_while_it_offers_that(guest):
    event = Competition(guest, "swiss", "ann", "bo")
    asked = {"token": event.tokens["ann"], "opponents": [{"entrant": "bo"}]}
    unwilling = event.attend("bo")
    with fails("FAILED_PRECONDITION", "does not accept"):
        guest.call("Practise", **asked)
    unwilling.leave()
    bo = event.attend("bo", accept_practice=True)
    mine, theirs = guest.call("Practise", **asked).assignment, bo.next("assignment")
    assert (theirs.match_id, theirs.seat, theirs.practice) == (mine.match_id, 1 - mine.seat, True)
    guest.call("Practise", token=event.tokens["bo"])
    event.call("CloseEvent")
    assert not [response for response in bo.rest() if response.HasField("assignment")], "it asked for that itself"


def test_practice_has_one_seat_for_an_entrant_and_no_budget_for_a_bot(guest):
    event = Competition(guest, "swiss", "bo")
    bo = event.attend("bo", accept_practice=True)
    with fails("INVALID_ARGUMENT", "only one seat"):
        guest.call("Practise", token=event.tokens["bo"], opponents=[{"entrant": "bo"}])
    with fails("INVALID_ARGUMENT", "built-in bots are"):
        guest.call("Practise", token=event.tokens["bo"], opponents=[{"bot": "mcts:1000000"}])
    bo.leave()


@pytest.mark.slow
def test_events_practice_and_pairing_keep_to_the_servers_limits(start, db):
    _, guest = start("--events=1", "--practices-at-once=1", "--practices-per-hour=2", "--matches=1", db=db)
    event = Competition(guest, "ladder", "ann", "bo", time_control=PATIENT)
    with fails("RESOURCE_EXHAUSTED", "`events`"):
        Competition(guest, "ladder")
    for limit in ("practices_at_once", "practices_per_hour"):
        seat = guest.call("Practise", token=event.tokens["ann"]).assignment
        if limit == "practices_per_hour":
            guest.call("Resign", token=seat.seat_token)
        with fails("RESOURCE_EXHAUSTED", limit):
            guest.call("Practise", token=event.tokens["ann"])
        guest.call("Resign", token=seat.seat_token)
    attendees = [event.attend(name, matches_at_once=4) for name in event.tokens]
    assert event.call("StartEvent").event.matches_running == 1
    assert attendees[0].next("assignment").head.json


@pytest.mark.slow
def test_entrants_on_two_servers_meet_in_one_ledger_and_either_server_honours_a_revocation(start, postgres_url):
    (_, one), (_, other) = start(db=postgres_url), start(db=postgres_url)
    event = Competition(one, "round_robin", *"abcd")
    attendees = [event.attend(name, guest, matches_at_once=3) for name, guest in [("a", one), ("b", other), ("c", one)]]
    attendees.append(event.attend("d", other, accept_practice=True))
    until(lambda: event.standings()["d"].present)
    practice = one.call("Practise", token=event.tokens["a"], opponents=[{"entrant": "d"}]).assignment
    assert attendees[3].next("assignment").match_id == practice.match_id
    one.call("Resign", token=practice.seat_token)
    assert [len(reports) for reports in event.play_out(attendees)] == [6] * 4
    assert sorted(tuple(entry["seats"]) for entry in event.entries("pairing")) == sorted(permutations("abcd", 2))

    event.call("ReissueEntrantToken", name="b")
    with fails("UNAUTHENTICATED", "revoked"):
        until(lambda: not other.call("GetEvent", token=event.tokens["b"]))


@contextmanager
def refusing_new_rows(db, table):
    with closing(connect(db)) as database:
        if database.shared:
            database.run(f"ALTER TABLE {table} ADD CONSTRAINT refusing CHECK (false) NOT VALID")
        else:
            database.run(f"CREATE TRIGGER refusing BEFORE INSERT ON {table} BEGIN SELECT RAISE(ABORT, 'full'); END")
        yield
        database.run(f"ALTER TABLE {table} DROP CONSTRAINT refusing" if database.shared else "DROP TRIGGER refusing")


@pytest.mark.slow
def test_a_matchs_start_and_end_are_stored_together_with_their_lines_of_the_ledger_or_not_at_all(start, db):
    _, guest = start(db=db)
    event = Competition(guest, "swiss", "ann", "bo", rounds=1)
    ann, _ = event.attend("ann"), event.attend("bo")

    def stores_nothing(attempt):
        for table in ("ledger", "entries"):
            before = event.lines(), guest.call("ListMatches")
            with refusing_new_rows(db, table), fails("UNAVAILABLE"):
                attempt()
            assert (event.lines(), guest.call("ListMatches")) == before

    stores_nothing(lambda: event.call("StartEvent"))
    event.call("StartEvent")
    token = ann.next("assignment").seat_token
    stores_nothing(lambda: guest.call("Resign", token=token))
    guest.call("Resign", token=token)
    assert [len(event.entries(kind)) for kind in ("round", "pairing", "result", "end")] == [1] * 4
    assert event.entries("result")[0]["log"] in "".join(piece.text for piece in guest.call("GetLog", token=token))


@pytest.mark.slow
def test_an_event_keeps_the_teams_of_its_rules_and_changes_partners(guest):
    rules = guest.upload(COUNTER.replace("seats 2", "seats 4\nteams [0, 2], [1, 3]"))
    event = Competition(guest, "round_robin", *"abcd", rules={"hash": rules}, matches_at_once=100)
    attendees = [event.attend(name, matches_at_once=100) for name in event.tokens]
    event.call("StartEvent")
    partners = Counter(seats[seats.index("a") - 2] for seats in (one["seats"] for one in event.entries("pairing")))
    assert partners.keys() == set("bcd") and len(set(partners.values())) == 1 and attendees
