"""What `GetModule` and `SampleWorlds` give a seat: nothing hidden, and worlds whose moves are those of the match.

test_secrecy.py compares the same calls on the wire. Here they are made at each kind of decision of every bundled game.
"""

import functools
import os
import re
import subprocess
import sys
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest

import referee
from referee.game import compile_sources, complete_upload
from referee.game.module import GameModule
from referee.runtime import slots
from referee.service import wire
from referee.service.failures import Forbidden
from referee.service.settings import Limits
from referee.service.workers.batches import GetModule, SampleWorlds
from referee.service.workers.worlds import Worlds
from referee.v1 import search_pb2, table_pb2
from referee_client import LocalWorld
from referee_client import wire as client_wire
from referee_client.module import Instance, module_of
from tests.game.plays import CURIOS, GAMES, SEEDS, game_named, landmarks, look, moments, short

SEED = 5
RULES = Path(__file__).parents[2] / "rules"
# A house rule that declares no move, zone or secret has only what KN has. REFEREE_TEST_SEEDS=2 tries those too.
NAMES = [
    name
    for name in GAMES
    if SEEDS > 1
    or not name.startswith("house/")
    or re.search(r"(?m)^ *(move|choose|zone|secret) ", (RULES / f"{name}.rules").read_text("utf-8"))
]
LEAKY = """
game "Leaky"
seats 2
kind Stone
card red "Red": Stone x10
card blue "Blue": Stone x10
zone bag: shuffled
zone Seat.hand: private
start in bag
decision bidding "Bid."
move bid(stone in me.hand) in bidding
rule main:
    for seat in seats: deal 4 from bag to seat.hand
    let kept = first(seats[0].hand)
    ask together seats: bidding
    put kept in bag
"""


@functools.cache
def turns(name):
    """A state for each kind of decision, with a seat that is asked. A sample costs more the later it is taken."""
    if SEEDS > 1:
        states = [state for seed in range(SEEDS) for state in landmarks(game_named(name), seed)]
    else:
        found = {}
        for state in moments(game_named(name), 1, most=120):
            kind = state.position.decision_number, len(state.to_act)
            if state.to_act and not state.position.picking and (kind not in found or state.decisions < 20):
                found[kind] = state.clone()
        states = [*found.values()]
    assert states
    return [(state, state.to_act[-1]) for state in states if not state.position.picking]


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
@pytest.mark.parametrize("name", NAMES, ids=short)
def test_games_that_a_seat_cannot_tell_apart_give_it_the_same_worlds(name):
    asked = turns(name)
    waiting = [(state, (seat + 1) % state.game.seats) for state, seat in asked[:1]]
    for state, seat in asked + waiting:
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


LEAKS = {
    "key": copy_slot(slots.KEY),
    "counter": copy_slot(slots.USED),
    "order": order_of_the_pack,
    "sealed": copy_field("sealed"),
    "moves": copy_field("listed"),
    "frame": copy_field("frame"),
}


@pytest.mark.parametrize("leak", [*LEAKS, "knowledge"])
def test_a_planted_leak_is_found(monkeypatch, leak):
    state = compile_sources(complete_upload([("leaky", LEAKY)])).start(1)
    state.submit_index(0, 0)
    # A world has columns of knowledge only if play depends on them.
    tried = [(state, 1)] if leak in LEAKS else turns(CURIOS)
    pairs = [(state, twin_of(state, seat), seat) for state, seat in tried]
    assert all(sampled(twin, seat) == sampled(state, seat) for state, twin, seat in pairs)
    honest = Worlds.resampled

    def leaky(worlds, seed):
        sample = honest(worlds, seed)
        LEAKS.get(leak, copy_slot(slots.KNOWN))(sample.position, worlds._match.state.position)
        return sample

    monkeypatch.setattr(Worlds, "resampled", leaky)
    assert any(sampled(twin, seat) != sampled(state, seat) for state, twin, seat in pairs)


@pytest.mark.slow
def test_the_module_is_the_same_in_any_match_and_process_and_names_no_folder(tmp_path):
    game = referee.load("house/most_wanted")
    state = game.start(1)
    state.playout(Random(1), 30)
    fetched = search_pb2.GetModuleResponse.FromString(GetModule().run(worlds_of(state, 0))).module
    command = [sys.executable, "-m", "referee", "compile", "house/most_wanted", "--wasm", tmp_path / "kn.wasm"]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "7"}, check=True, capture_output=True)
    assert fetched == (tmp_path / "kn.wasm").read_bytes()
    assert bytes(RULES) not in fetched


def test_a_rule_sets_module_is_made_once(monkeypatch):
    made, make = [], GameModule.__init__
    monkeypatch.setattr(GameModule, "__init__", lambda *arguments: made.append(make(*arguments)))
    game = referee.load("kuhn_poker")
    for seed in range(2):
        GetModule().run(worlds_of(game.start(seed), seed))
        sampled(game.start(seed), seed)
    assert len(made) == 1


def test_a_server_on_which_wasmtime_does_not_load_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "wasmtime", None)
    monkeypatch.delitem(sys.modules, "referee.game.module")
    with pytest.raises(Forbidden, match="wasmtime does not load"):
        sampled(game_named("kuhn_poker").start(1), 0)


@pytest.mark.slow_except("leduc")
@pytest.mark.parametrize("name", NAMES, ids=short)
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
