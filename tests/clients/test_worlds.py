"""Searching inside a bot's own process, against a real server. Go and TypeScript also have tests of their own."""

import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import pytest
import wasmtime

from referee.v1.game_pb2 import Rules
from referee.v1.referee_pb2 import TakeSeatRequest
from referee_client import DONE, Aborted, BadModule, Connection, Move, Refused, Seat, ServerError
from referee_client.module import Instance, module_of
from tests.clients.toolchains import CLIENTS, LANGUAGES, bot

LOCKS = Path(__file__).with_name("locks.rules")
FAULT_LINE = 1 + next(number for number, line in enumerate(LOCKS.read_text().splitlines()) if "1 / zero" in line)


@pytest.fixture
def seat(stage):
    """Seat 1 of Locks. The other seat never moves."""
    match = stage.match(stage.server.upload(LOCKS), seed=1)
    tokens = match.created.seat_tokens
    stage.server.call("TakeSeat", TakeSeatRequest(token=tokens[0]))
    with Connection(stage.server.address) as link, Seat(tokens[1], link) as taken:
        yield taken


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_search_bot_finds_the_best_answer_to_each_kind_of_decision_and_reports_aborted_worlds(stage, language):
    match = stage.match(stage.server.upload(LOCKS), seed=1)
    with match.running({1: bot(language, "search")}) as (bots, result):
        told = (bots[1].folder / "output.txt").read_text()
    assert result and result.payoffs[1] == -1, told
    assert f"games are not scored: the world was aborted: a rule went wrong at locks.rules:{FAULT_LINE}\n" in told
    assert "games are not scored: the world was aborted: `apply` went past the module's limits" in told


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_search_bot_beats_a_random_opponent_at_kn(stage, language):
    """Five wins before three losses, in short games. With a fixed seed, all of such a match is fixed."""
    rules, won = Rules(bundled=["kn_beta46"], options={"captives_to_win": "2", "win_sss": "false"}), []
    while won.count(True) < 5:
        seed, seat = len(won), len(won) % 2
        won.append(seat in stage.match(rules, seed=seed).play({seat: bot(language, "search")}).winners)
        assert won.count(False) < 3, won


@pytest.mark.parametrize(
    "path", ["python/examples/search_bot.py", "go/examples/search/main.go", "typescript/examples/search.ts"]
)
def test_a_search_bot_is_under_a_hundred_lines(path):
    assert len((CLIENTS / path).read_text("utf-8").splitlines()) < 100


def test_a_world_is_stepped_for_every_seat_and_its_copies_go_their_own_ways(seat):
    turn = next(seat.turns())
    [world] = turn.sample(1, seed=1)
    other = world.copy()
    assert (world.seat, world.active, [*world.moves()], world.answer) == (1, 0, [0, 1, 2, 3, 4], None)
    assert len({world.key(move) for move in world.moves()}) == 5
    world.apply(3)
    other.apply(4)
    assert (world.answer, other.answer) == turn.moves[3:]
    assert (world.estimate(1), other.estimate(1), world.payoff(1)) == (0, -(10**10), None)
    # The searching seat bids first, and then the other.
    for mover, move in ((1, 2), (0, 0), (1, 4), (1, 1), (1, 1), (1, 3)):
        assert world.seat == mover
        world.apply(move)
    assert world.moves() == (0, 1, 3, 4, DONE) and world.key(4) == 4
    assert (world.decisions, world.estimate(1), world.answer) == (4, 0, turn.moves[3])
    world.rollout(1)
    assert (world.decisions, world.over) == (5, False)
    world.rollout()
    assert (world.over, world.seat, [*world.moves()], world.payoff(0) + world.payoff(1)) == (True, None, [], 0)


def test_a_wrong_move_changes_nothing_and_an_aborted_or_freed_world_gives_no_score(seat):
    turn = next(seat.turns())
    world, faulty, trapped = turn.sample(3)
    for move in (5, DONE, 2**32):
        with pytest.raises(Refused, match=f"no move {move} in this world"):
            world.apply(move)
    with pytest.raises(TypeError, match="a number from"):
        world.apply(turn.moves[0])
    for broken, move, reason in ((faulty, 0, f"locks.rules:{FAULT_LINE}"), (trapped, 1, "module's limits")):
        for call, argument in ((broken.apply, move), (broken.payoff, 1), (broken.estimate, 1), (broken.rollout, 1)):
            with pytest.raises(Aborted, match=reason):
                call(argument)
        broken.free()
    with world.copy() as freed:
        pass
    kept = world.copy()
    freed.free()
    with pytest.raises(ValueError, match="freed"):
        freed.moves()
    assert kept.decisions == 0


def test_a_rollout_gives_no_answer_and_a_decision_that_is_over_no_worlds(seat):
    door = next(seat.turns())
    seat.submit(door.moves[3])
    [world] = next(seat.turns()).sample(1)
    world.rollout(1)
    world.apply(0)
    assert world.answer is None
    with pytest.raises(ServerError, match="Decision 1 is not open"):
        door.sample(1)


def test_a_batch_of_steps_gives_each_worlds_estimates_or_its_refusal(seat):
    turn = next(seat.turns())
    world = turn.search.resample(with_estimates=True)
    steps = [(world, move) for move in (turn.moves[3], Move("fly"), turn.moves[4], turn.moves[0])]
    right, refused, wrong, faulty = turn.search.step_batch(steps, fork=True, with_estimates=True)
    assert (world.estimates, right.estimates, wrong.estimates) == ((0, 0), (0, 0), (10**10, -(10**10)))
    assert (refused.code, faulty.result.reason) == ("unknown_move", "aborted")
    assert [outcome.aborted for outcome in turn.search.rollout([turn.moves[0], turn.moves[3]], 3)] == [3, 0]


def test_a_module_of_another_version_or_with_another_hash_is_refused():
    code = bytes(wasmtime.wat2wasm('(module (func (export "version") (result i32) i32.const 2))'))
    with pytest.raises(BadModule, match="has version 2, and this client knows only version 1"):
        Instance(module_of(sha256(code).hexdigest(), lambda: code))
    with pytest.raises(BadModule, match="not the one that its worlds are for"):
        module_of("00", lambda: code)
    with pytest.raises(BadModule, match="cannot be compiled"):
        module_of(sha256(b"").hexdigest(), bytes)


def test_the_client_does_without_wasmtime_until_it_samples_and_then_names_the_extra():
    script = "import sys; sys.modules['wasmtime'] = None; import referee_client; print('ready'); "
    script += "import referee_client.module"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.stdout == "ready\n" and "BadModule: searching in this process needs wasmtime" in done.stderr
