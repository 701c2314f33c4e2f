"""Every client carries all that a view can hold, and plays on when a drop-out withdraws its decision."""

from pathlib import Path

import pytest

from referee.v1.referee_pb2 import GetUpdateRequest, ResignRequest, TakeSeatRequest
from referee_client import Connection, Move, Seat, wire
from tests.clients.toolchains import LANGUAGES, bot

LANTERNS = Path(__file__).with_name("lanterns.rules")


@pytest.fixture
def match(stage):
    """Seat 0 has been asked to decide."""
    match = stage.match(stage.server.upload(LANTERNS))
    for token in match.created.seat_tokens:
        stage.server.call("TakeSeat", TakeSeatRequest(token=token))
    return match


def resign(match, seat):
    match.server.call("Resign", ResignRequest(token=match.created.seat_tokens[seat]))


@pytest.mark.slow_except("python")
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_bot_finishes_a_match_in_which_its_first_decision_was_withdrawn(match, language):
    resign(match, 2)
    with match.running({0: bot(language, "random")}) as (bots, result):
        status = bots[0].exit_status(120, "the result")
    assert (status, result.reason) == (0, "lit"), bots[0].failure("the bot failed")


def test_a_python_view_has_effects_teams_hints_and_records(match):
    token = match.created.seat_tokens[0]
    with Connection(match.server.address) as connection, Seat(token, connection) as seat:
        turns = seat.turns()
        assert next(turns).view.effects == ()
        resign(match, 2)
        while (turn := next(turns)).decision.id == 1:
            seat.listen()
        seat.submit(Move("offer", {"what": (2, "blue")}))
        turn = next(turns)
    view, whole = turn.view, match.server.call("GetUpdate", GetUpdateRequest(token=token)).update.view
    assert repr(view) == repr(wire.Reader(turn.game.cards).view(whole))
    assert (turn.game.teams, turn.game.partners(0), view.out) == (((0, 3), (1, 4), (2, 5)), (3,), (2, 5))
    [lamp], [effect], [waiting], [own] = view.zone("shelf"), view.effects, view.pending, view.zone("hand")
    assert lamp.face_down and effect.on is lamp and effect.source == lamp and effect.text == "Polish"
    assert waiting.on is None and not own.name and own.hints["shade"] in (("red",), ("blue",))
    [offer] = turn.game.description.records
    assert dict(zip([field.name for field in offer.fields], view.values["last"], strict=True)) == {
        "amount": 2,
        "shade": "blue",
    }
