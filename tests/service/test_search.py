import random

import pytest

import referee
from referee.game.snapshot import restore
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
