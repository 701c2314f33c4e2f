"""Strangers hold entrants' tokens. None of them reaches anything of another entrant's, or of the organiser's."""

import itertools
import re

import grpc
import pytest

from referee.service.embedded import ServerProcess
from tests.service.competition import Competition
from tests.service.guest import Guest, fails, logged
from tests.service.test_secrecy import METHODS

KEY = "an-organiser-key-of-some-length"
TOKEN = re.compile(rb"[0-9a-f]{24}\.[a-z0-9-]+\.[A-Za-z0-9_-]{32}")

READING = {"GetEvent", "GetStandings", "ListPairings", "GetLedger"}
WATCHING = {"DescribeGame", "Watch", "GetUpdate", "GetLog", "GetReplay"}
PLAYING = {"Play", "TakeSeat", "RevealEntropy", "SubmitMove", "ExplainMove", "Resign", "GetReceipt"}
SEARCHING = {"Resample", "Fork", "Step", "StepBatch", "Rollout", "Release", "GetModule", "SampleWorlds"}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    (folder / "organiser.key").write_text(KEY)
    with ServerProcess(folder, "--search", f"--organiser-key-file={folder / 'organiser.key'}") as server:
        yield server
    assert not logged(server, "internal_error") and not TOKEN.search(server.log().encode())


@pytest.fixture
def stranger(guarded):
    with Guest(guarded.address) as guest:
        yield guest


@pytest.fixture
def event(guarded, stranger):
    """Four entrants at two tables. `seats` has each one's assignment."""
    with Guest(guarded.address) as organiser:
        organiser.metadata = [("authorization", f"Bearer {KEY}")]
        event = Competition(organiser, "swiss", "ann", "bo", "cy", "di")
        attendees = {name: event.attend(name, stranger) for name in event.tokens}
        event.call("StartEvent")
        event.seats = {name: attendee.next("assignment") for name, attendee in attendees.items()}
        yield event


def try_everything(guest, **known):
    """Make every call with each of these fields that its request has. Gives those let in, and all that they said."""
    let_in, heard = set(), b""
    for method, (path, module, streams) in METHODS.items():
        kind = getattr(module, f"{method}Request")
        fields = {name: value for name, value in known.items() if name in kind.DESCRIPTOR.fields_by_name}
        request = kind(join={"token": known.get("token")}) if method == "Play" else kind(**fields)
        try:
            if streams:
                call = guest.channel.stream_stream(path)(iter([request.SerializeToString()]))
                # The second message of `Attend` is the assignment.
                heard += b"".join(itertools.islice(call, 2 if method == "Attend" else 1))
                call.cancel()
            else:
                heard += guest.channel.unary_unary(path)(request.SerializeToString())
        except grpc.RpcError as error:
            if error.code().name in ("UNAUTHENTICATED", "PERMISSION_DENIED"):
                continue
        let_in.add(method)
    return let_in - {"GetServer", "ListRules", "GetTranslation"}, heard


def test_each_kind_of_token_is_let_in_to_its_own_calls_and_no_other(event, stranger):
    [watching] = filter(
        None, (one.spectator_token for one in stranger.call("ListPairings", token=event.tokens["ann"]).pairings)
    )
    for token, allowed in [
        (event.invite(), {"SignUp", "GetEvent"}),
        (event.spectator_token, READING),
        (event.tokens["ann"], READING | {"Attend", "Practise", "Withdraw"}),
        (watching, WATCHING),
        (event.seats["ann"].seat_token, WATCHING | PLAYING | SEARCHING),
    ]:
        assert try_everything(stranger, token=token)[0] == allowed
    assert try_everything(stranger, event_id=event.id, match_id=event.seats["bo"].match_id, name="bo")[0] == set()


def test_every_token_that_an_entrant_can_gather_is_its_own(event, stranger):
    own, gathered = event.tokens["ann"], set()
    new = {own}
    while len(gathered) < 4 and new:
        gathered |= new
        heard = b"".join(try_everything(stranger, token=token, request_id="r")[1] for token in new)
        new = {token.decode() for token in TOKEN.findall(heard)} - gathered
    # Besides the entrant's: a seat's and a spectator's for its match, and a seat's for its practice.
    assert (len(gathered), new) == (4, set())
    others = {seat.match_id for seat in event.seats.values()} - {event.seats["ann"].match_id}
    assert not [token for token in gathered if token[:24] in others]
    event.call("ReissueEntrantToken", name="ann")
    for token in gathered:
        assert try_everything(stranger, token=token)[0] == set()
    assert stranger.update(event.seats["bo"].seat_token).seat == event.seats["bo"].seat


def test_no_part_of_a_token_can_be_swapped_for_anothers(event, stranger):
    for ours, theirs in [
        (event.tokens["ann"], event.tokens["bo"]),
        *((event.seats["ann"].seat_token, event.seats[name].seat_token) for name in ("bo", "cy", "di")),
    ]:
        proof = ours.split(".", 2)[2]
        subject, role, _ = theirs.split(".", 2)
        for forged in (f"{subject}.{role}.{proof}", f"{subject}.{role.partition('-')[0]}.{proof}"):
            with fails("UNAUTHENTICATED"):
                stranger.call("GetEvent" if "entrant" in role else "GetUpdate", token=forged)
    with fails("PERMISSION_DENIED", "only itself"):
        stranger.call("Withdraw", token=event.tokens["ann"], name="bo")


@pytest.mark.slow
def test_an_entrant_has_one_rate_for_all_its_tokens_and_uses_up_nobody_elses(start):
    _, guest = start("--requests-per-second=1", "--streams-per-seat=1")
    event = Competition(guest, "ladder", "ann", "bo")
    ann, bo = event.attend("ann"), event.attend("bo")
    event.call("StartEvent")
    with fails("RESOURCE_EXHAUSTED", "streams_per_seat"):
        event.attend("ann")
    seat = ann.next("assignment").seat_token
    with fails("RESOURCE_EXHAUSTED", "requests_per_second"):
        for _ in range(1000):
            guest.call("GetEvent", token=event.tokens["ann"])
    with fails("RESOURCE_EXHAUSTED", "requests_per_second"):
        # Fewer than a burst of its own would allow.
        for _ in range(5):
            guest.update(seat)
    assert guest.update(bo.next("assignment").seat_token).match.id
