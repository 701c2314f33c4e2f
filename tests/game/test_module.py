"""A game's WebAssembly module plays as the Python engine does. tests/random_games holds it to that on made-up games."""

import inspect
import math
from random import Random

import pytest
import wasmtime

import referee
from referee.cli.main import main
from referee.compiler.ir import operations as ops
from referee.compiler.wasm import spelling, writer
from referee.game import bundled_names
from referee.game.module import GameModule
from referee.runtime.chance import seed_key
from tests.compiler.writing import game_of
from tests.random_games.lockstep import in_lockstep


def started(game, seed=1):
    module = GameModule(game)
    instance = module.instance()
    return module, instance, instance.call("start", instance.given(seed_key(seed)))


@pytest.mark.slow_except("kn_beta46", "leduc")
@pytest.mark.parametrize("name", bundled_names())
def test_both_engines_have_the_same_table_and_moves_after_every_move(name):
    assert in_lockstep(referee.load(name), 1, 300) >= 2


@pytest.mark.parametrize("seed", [0, 7, 2**32 + 5, 2**64 - 1])
def test_a_rollout_is_pythons_playout(seed):
    game = referee.load("hearts")
    (module, instance, world), state = started(game), game.start(1)
    instance.call("seed_rollouts", seed >> 32, seed & 0xFFFFFFFF)
    rng = Random(seed)
    for most, status in ((9, 0), (1000, 1)):
        state.playout(rng, most)
        assert instance.call("rollout", world, most) == status
        assert instance.saved(world) == module.world(state.position)
    assert [instance.call("payoff", world, seat) for seat in range(4)] == [*state.result.payoffs]
    assert [seat for seat in range(4) if instance.call("has_won", world, seat)] == [*state.result.winners]


@pytest.mark.slow
def test_worlds_outlast_each_others_play_and_the_collection_of_the_heap():
    game = referee.load("kn_beta46")
    _, instance, first = started(game)
    instance.call("seed_rollouts", 0, 1)
    worlds = [instance.call("copy", first) for _ in range(40)]
    for number, world in enumerate(worlds):
        instance.call("reseed", world, 0, number)
        instance.call("rollout", world, number)
    before = [*map(instance.saved, worlds)]
    assert instance.call("random_games", 200) > 200 * 50
    assert [*map(instance.saved, worlds)] == before
    assert len(set(before)) == len(worlds)
    instance.call("free", worlds[3])
    assert instance.call("copy", first) == worlds[3]


def test_what_it_says_of_a_decision():
    game = referee.load("kuhn_poker")
    _, instance, world = started(game)
    state = game.start(1)
    (seat,) = state.to_act
    assert [instance.call(name, world) for name in ("to_act", "decision", "decisions", "active")] == [seat, 0, 0, seat]
    assert [instance.call("moves", world, one) for one in (seat, 1 - seat, 9, -1)] == [2, 0, 0, 0]
    keys = [instance.call("key", world, seat, index) for index in range(3)]
    assert keys[2] == -2 and 0 <= keys[0] != keys[1] >= 0
    assert instance.call("apply", world, seat, 2) == instance.call("apply", world, 1 - seat, 0) == -1
    assert math.isnan(instance.call("payoff", world, seat))


def test_a_world_of_other_rules_is_refused():
    other = referee.load("leduc_poker")
    _, instance, world = started(referee.load("kuhn_poker"))
    for data in (GameModule(other).world(other.start(1).position), instance.saved(world)[:64], b""):
        assert instance.call("load_world", instance.given(data)) == -1


@pytest.mark.slow
@pytest.mark.parametrize(
    "costly",
    [
        "count(1 for a in 1 to 9999 for b in 1 to 9999 for c in 1 to 9999 if a + b + c == n)",
        "count(1 for a in 1 to 9999 if count(1 to 99999 - a) == n)",
        "sum(999999999999999 + n for a in 1 to 9999) % 7",
    ],
    ids=["work", "memory", "digits"],
)
def test_past_its_own_limits_a_call_traps_and_other_worlds_go_on(costly):
    text = f"var n = 0\ndecision d\nmove cheap in d\nmove dear in d: n = {costly}\nrule main: ask 0: d"
    _, instance, world = started(game_of(text))
    other = instance.call("copy", world)
    with pytest.raises(wasmtime.Trap):
        instance.call("apply", world, 0, 1)
    assert instance.call("apply", other, 0, 0) == 1


def test_every_operation_is_spelled():
    source = inspect.getsource(writer)
    tables = {*spelling.TESTS, *spelling.VALUES, *spelling.ROUTINES}
    names = {name for name, value in vars(ops).items() if isinstance(value, ops.Operation) and value not in tables}
    assert {name for name in names if f"ops.{name}" not in source} == set()


def test_the_command_writes_a_module_that_imports_nothing(tmp_path, capfd):
    path = tmp_path / "poker.wasm"
    assert main(["compile", "kuhn_poker"]) == 2 and "--wasm" in capfd.readouterr().err
    assert main(["compile", "kuhn_poker", "--wasm", str(path)]) == 0
    first = path.read_bytes()
    assert wasmtime.Module(wasmtime.Engine(), first).imports == []
    assert main(["compile", "kuhn_poker", "--wasm", str(path)]) == 0 and path.read_bytes() == first
