"""What `GetModule` and `SampleWorlds` give a seat: nothing hidden, and worlds whose moves are those of the match.

test_secrecy.py compares the same calls on the wire. Here they are made at each kind of decision of every bundled game.
"""

import os
import subprocess
import sys
from random import Random
from types import SimpleNamespace

import pytest

import referee
from referee.game.module import GameModule
from referee.runtime import slots
from referee.service import wire
from referee.service.settings import Limits
from referee.service.workers.batches import GetModule, SampleWorlds
from referee.service.workers.worlds import Worlds
from referee.v1 import search_pb2, table_pb2
from referee_client import LocalWorld
from referee_client import wire as client_wire
from referee_client.module import Instance, module_of
from tests.game.plays import CURIOS, GAMES, SEEDS, game_named, landmarks, look, short

SEED = 5


def kinds_of_decision(name):
    return {(one.name, *(move.name for move in one.moves)) for one in game_named(name).engine.layout.decisions}


def turns(name):
    """States with a seat that is asked. Of a house rule, only its own decisions, or else the last kind that it has."""
    for seed in range(SEEDS):
        states = [state for state in landmarks(game_named(name), seed) if not state.position.picking]
        if name.startswith("house/") and SEEDS == 1:
            own = {kind[0] for kind in kinds_of_decision(name) - kinds_of_decision("kn_beta46")}
            states = [state for state in states if state.position.decision.name in own] or states[-1:]
        assert states
        yield from ((state, state.to_act[-1]) for state in states)


def worlds_of(state, seat):
    return Worlds(SimpleNamespace(game=state.game, state=state, result=None), seat, 1)


def sampled(state, seat):
    return SampleWorlds(1, SEED, 0, Limits()).run(worlds_of(state, seat))


def twin_of(state, seat):
    """Another game, with another key, that the seat cannot tell from this one."""
    twin = state.resample(seat, 99)
    assert look(twin, [seat]) == look(state, [seat]) and twin.history(seat) == state.history(seat)
    return twin


@pytest.mark.slow_except("leduc")
@pytest.mark.parametrize("name", GAMES, ids=short)
def test_games_that_a_seat_cannot_tell_apart_give_it_the_same_worlds(name):
    for state, seat in turns(name):
        twin, module = twin_of(state, seat), worlds_of(state, seat).module
        assert module.world(twin.position) != module.world(state.position)
        assert sampled(twin, seat) == sampled(state, seat)


def copy_slot(slot):
    def leak(sample, true):
        sample.table[slot] = true.table[slot]

    return leak


def copy_field(name):
    return lambda sample, true: setattr(sample, name, getattr(true, name))


def order_of_the_pack(sample, true):
    """The cards stay where they are, and only their order in each shuffled zone follows the true game."""
    for zone, family in enumerate(sample.engine.layout.zones):
        if family.visibility == "shuffled":
            sample.table[slots.ZONES][zone] = tuple(sorted(sample.table[slots.ZONES][zone], key=true.zone_of))


@pytest.mark.slow_except("key")
@pytest.mark.parametrize(
    ("name", "leak"),
    [
        pytest.param("leduc_poker", copy_slot(slots.KEY), id="key"),
        pytest.param("leduc_poker", copy_slot(slots.USED), id="counter"),
        pytest.param("leduc_poker", order_of_the_pack, id="order"),
        pytest.param(CURIOS, copy_slot(slots.KNOWN), id="knowledge"),
        pytest.param("goofspiel", copy_field("sealed"), id="sealed"),
        pytest.param("hearts", copy_field("listed"), id="moves"),
        pytest.param("house/draft", copy_field("frame"), id="frame"),
    ],
)
def test_a_planted_leak_is_found(monkeypatch, name, leak):
    honest = Worlds.resampled

    def leaky(worlds, seed):
        sample = honest(worlds, seed)
        leak(sample.position, worlds._match.state.position)
        return sample

    monkeypatch.setattr(Worlds, "resampled", leaky)
    assert any(sampled(twin_of(state, seat), seat) != sampled(state, seat) for state, seat in turns(name))


@pytest.mark.slow
def test_the_module_is_the_same_in_any_match_and_process_and_names_no_folder(tmp_path):
    game = referee.load("house/most_wanted")
    state = game.start(1)
    state.playout(Random(1), 30)
    fetched = search_pb2.GetModuleResponse.FromString(GetModule().run(worlds_of(state, 0))).module
    command = [sys.executable, "-m", "referee", "compile", "house/most_wanted", "--wasm", tmp_path / "kn.wasm"]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "7"}, check=True, capture_output=True)
    assert fetched == (tmp_path / "kn.wasm").read_bytes()
    assert os.path.dirname(referee.__path__[0]).encode() not in fetched


def test_a_rule_sets_module_is_made_once(monkeypatch):
    made, make = [], GameModule.__init__
    monkeypatch.setattr(GameModule, "__init__", lambda *arguments: made.append(make(*arguments)))
    game = referee.load("kuhn_poker")
    for seed in range(2):
        GetModule().run(worlds_of(game.start(seed), seed))
        sampled(game.start(seed), seed)
    assert len(made) == 1


@pytest.mark.slow_except("leduc")
@pytest.mark.parametrize("name", GAMES, ids=short)
def test_a_worlds_answer_is_the_same_move_in_the_match(name):
    rng = Random(0)
    for state, seat in turns(name):
        worlds, batch = worlds_of(state, seat), search_pb2.SampleWorldsResponse.FromString(sampled(state, seat))
        sample, module = worlds.resampled(Random(SEED).getrandbits(64)), worlds.module
        # So an index means to the seat the same move with the same cards, in the sample as in the match.
        assert sample.decision(seat) == state.decision(seat)
        asked = table_pb2.Decision.FromString(wire.decision(state.decision(seat), 1))
        instance = Instance(module_of(batch.module_hash, lambda module=module: module.binary))
        start = LocalWorld(instance, instance.load(batch.worlds[0]), seat, client_wire.Reader({}).decision(asked))
        for _ in range(3):
            world, expected = start.copy(), sample.clone()
            while world.answer is None:
                assert world.seat == seat
                world.apply(rng.choice(world.moves()))
            state.clone().submit_index(seat, world.answer.index, world.answer.picks)
            expected.submit_index(seat, world.answer.index, world.answer.picks)
            saved = instance.numbers(instance.call("save_world", world._number))
            assert saved == tuple(memoryview(module.world(expected.position)).cast("q"))
