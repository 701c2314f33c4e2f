import random
from hashlib import sha256

import pytest

import referee
from referee.game.snapshot import restore
from referee.replay import Match
from referee.service.settings import Limits
from referee.service.workers.batches import SampleWorlds
from referee.service.workers.worlds import Worlds
from referee.v1.search_pb2 import SampleWorldsResponse
from tests.service.guest import ADD, LEAP, SPIN, fails, random_move


@pytest.fixture
def midgame(guest):
    match = guest.seated(guest.create("kn_beta46", seed=2))
    return match, match.seat_tokens[guest.play_on(match, random.Random(0), moves=15).view.to_act[0]]


@pytest.mark.slow
def test_a_world_has_the_seats_view_and_moves_and_follows_the_match(guest, midgame):
    match, token = midgame
    for seed in range(3):
        real = guest.update(token)
        reply = guest.call("Resample", token=token, seed=seed, with_view=True, with_state=True)
        assert (reply.world.view, reply.world.decision.moves) == (real.view, real.decision.moves)
        state = restore(referee.load("kn_beta46"), reply.state)
        assert [move["label"] for move in state.decision(real.seat)["moves"]] == [m.label for m in real.decision.moves]
        token = match.seat_tokens[guest.play_on(match, random.Random(seed), moves=3).view.to_act[0]]


@pytest.mark.slow
def test_playing_in_a_world_touches_neither_the_match_nor_a_fork(guest, midgame):
    _, token = midgame
    before = guest.update(token)
    origin = guest.call("Resample", token=token).world
    fork = guest.call("Fork", token=token, world_id=origin.id).world_id

    def walk(world_id):
        world, rng, seats = origin, random.Random(1), set()
        for _ in range(30):
            move = random_move(world.decision, rng)
            world = guest.call("Step", token=token, world_id=world_id, move=move, with_view=True).world
            seats.add(world.seat)
        assert seats == {0, 1}
        return world.view

    assert walk(origin.id) == walk(fork) != before.view
    assert guest.update(token) == before


def test_a_step_can_fork_and_an_illegal_one_is_refused(guest):
    token = guest.seated(guest.counter(1)).seat_tokens[0]
    world = guest.call("Resample", token=token).world.id
    assert guest.call("Step", token=token, world_id=world, move=LEAP).refusal.requirement == "late"
    for _ in range(2):
        after = guest.call("Step", token=token, world_id=world, move=ADD, fork=True).world
        assert after.id != world and after.result.reason == "goal_reached" and not after.HasField("seat")
    assert guest.call("Step", token=token, world_id=after.id, move=ADD).refusal.code == "game_over"


def test_rollouts_compare_first_moves(guest):
    token = guest.seated(guest.counter(1)).seat_tokens[0]
    add, spin, leap = guest.call("Rollout", token=token, first_moves=[ADD, SPIN, LEAP], count=3).outcomes
    assert (add.games, add.wins, add.mean_payoffs) == (3, [0, 3], [-1, 1])
    assert (spin.games, spin.wins, spin.mean_payoffs) == (3, [0, 0], [0, 0])
    assert (leap.games, leap.refusal.code) == (0, "requirement")


def test_rollouts_repeat_for_a_seed_and_can_be_cut_short(guest, midgame):
    _, token = midgame
    first, again, *others = (guest.call("Rollout", token=token, count=20, seed=seed) for seed in (1, 1, 2, 3, 4, 5))
    assert first == again and any(other != first for other in others)
    [cut] = guest.call("Rollout", token=token, count=5, max_moves=1).outcomes
    assert (cut.games, cut.unfinished) == (5, 5)


def test_worlds_belong_to_one_seat_and_are_limited(guest):
    mine, theirs = guest.seated(guest.counter()).seat_tokens
    worlds = [guest.call("Resample", token=mine).world.id for _ in range(5)]
    guest.call("Release", token=mine, world_ids=[worlds[1]])
    for token, world in ((mine, worlds[0]), (mine, worlds[1]), (theirs, worlds[2])):
        with fails("NOT_FOUND"):
            guest.call("Fork", token=token, world_id=world)
    assert guest.call("Fork", token=mine, world_id=worlds[2]).world_id


def test_search_needs_a_match_in_play_that_allows_it(guest):
    with fails("FAILED_PRECONDITION"):
        guest.call("Resample", token=guest.counter().seat_tokens[0])
    with fails("PERMISSION_DENIED", "this match"):
        guest.call("Resample", token=guest.seated(guest.counter(forbid_search=True)).seat_tokens[0])
    with fails("PERMISSION_DENIED", "this match"):
        guest.call("GetModule", token=guest.seated(guest.counter(forbid_search=True)).seat_tokens[0])


@pytest.mark.slow
def test_search_is_off_unless_switched_on_and_a_rollout_stops_at_the_limit(start):
    server, guest = start()
    with fails("PERMISSION_DENIED", "this server"):
        guest.call("Resample", token=guest.seated(guest.create("kuhn_poker")).seat_tokens[0])
    server.stop()
    _, guest = start("--search", "--rollout-moves=1000")
    token = guest.seated(guest.create("kuhn_poker")).seat_tokens[0]
    outcomes = guest.call("Rollout", token=token, first_moves=[{"index": 0}, {"index": 1}], count=2**32 - 1).outcomes
    assert 10 < outcomes[1].games <= outcomes[0].games <= outcomes[1].games + 1 < 500


def test_a_batch_makes_its_steps_in_order_or_none_if_a_world_is_gone(guest):
    token = guest.seated(guest.counter(3)).seat_tokens[0]
    world = guest.call("Resample", token=token, with_estimates=True).world
    assert not world.estimates
    add, leap, spin = ({"world_id": world.id, "move": move} for move in (ADD, LEAP, SPIN))
    with fails("NOT_FOUND"):
        guest.call("StepBatch", token=token, steps=[add, {"world_id": world.id + 1, "move": ADD}])
    steps = [add, leap, spin | {"fork": True}, add, add]
    first, refused, aborted, second, third = guest.call("StepBatch", token=token, steps=steps).results
    assert (first.world.seat, second.world.seat, third.world.result.reason) == (1, 0, "goal_reached")
    assert refused.refusal.requirement == "late"
    assert aborted.world.id != world.id and aborted.world.result.fault.file == "counter"


def test_batches_past_their_limits_are_refused(guest):
    token = guest.seated(guest.counter()).seat_tokens[0]
    add = {"world_id": guest.call("Resample", token=token).world.id, "move": ADD}
    for steps, saying in (
        ([], "1 to 1000"),
        ([add] * 1001, "1 to 1000"),
        ([add | {"fork": True}] * 4, "`worlds` is 4"),
    ):
        with fails("INVALID_ARGUMENT", saying):
            guest.call("StepBatch", token=token, steps=steps)
    for count in (0, 5):
        with fails("INVALID_ARGUMENT", "from 1 to 4"):
            guest.call("SampleWorlds", token=token, count=count)


def test_sampled_worlds_repeat_for_a_seed_and_name_their_module(guest, midgame):
    match, token = midgame
    asked = guest.update(token).decision.id
    first, again, other = (
        guest.call("SampleWorlds", token=token, count=3, seed=seed, decision_id=asked) for seed in (1, 1, 2)
    )
    assert first == again and len({*first.worlds, *other.worlds}) == 6
    assert first.module_hash == sha256(guest.call("GetModule", token=token).module).hexdigest()
    guest.play_on(match, random.Random(0), moves=1)
    with fails("FAILED_PRECONDITION", f"Decision {asked} is not open"):
        guest.call("SampleWorlds", token=token, count=1, decision_id=asked)


@pytest.mark.slow
def test_a_batch_of_worlds_ends_at_its_size_and_fetching_the_module_counts_by_its_size(start):
    _, guest = start("--search", "--searches-per-second=2", "--worker-seconds=600")
    token = guest.seated(guest.create("kn_beta46")).seat_tokens[0]
    *worlds, last = guest.call("SampleWorlds", token=token, count=256).worlds
    assert sum(map(len, worlds)) < 2 * 2**20 <= sum(map(len, worlds)) + len(last)
    guest.call("GetModule", token=token)
    with fails("RESOURCE_EXHAUSTED", "searches_per_second"):
        guest.call("GetModule", token=token)


def test_a_batch_that_has_used_its_time_ends_with_what_it_has():
    match = Match(referee.load("kuhn_poker"), bytes(32))
    for seat in range(2):
        match.join(seat, "", None, "")
    late, full = (
        SampleWorldsResponse.FromString(SampleWorlds(3, 1, 0, Limits(worker_seconds=seconds)).run(Worlds(match, 0, 1)))
        for seconds in (0, 600)
    )
    assert (late.worlds, len(full.worlds)) == (full.worlds[:1], 3)
