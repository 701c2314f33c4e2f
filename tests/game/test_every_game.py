"""What holds for every game, checked by seeded random play of each bundled game and house rule."""

import json
import os
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import referee
from referee.compiler.build import build
from referee.compiler.link.files import gather
from referee.game import ALL_SEEING, Game, snapshot
from referee.game.live_views import LiveViews
from tests.game import plays
from tests.game.plays import GAMES, SEEDS, cards_in, game_named, landmarks, look, moments, told, viewers

CODES = {"game_over", "not_your_turn", "unknown_move", "not_now", "bad_arguments"}
CODES |= {"not_available", "bad_choice", "requirement"}
JUNK = (None, True, -1, 0, 10**30, 1.5, "", "nonsense", [], [[]], {}, {"handle": 10**6}, {"name": "x"}, {"seat": 99})
QUICK = ("kn_beta46", "leduc_poker", "goofspiel", plays.CURIOS)


@pytest.fixture(
    params=[pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in GAMES], ids=plays.short
)
def name(request):
    return request.param


@pytest.fixture
def game(name):
    return game_named(name)


@pytest.fixture
def seeds(name):
    """Each game has its own, so that the house rules of one game do not all play alike."""
    first = sum(plays.short(name).encode())
    return range(first, first + SEEDS * (8 if name == plays.CURIOS else 1))


def test_random_games_end_by_the_rules(game):
    rng = random.Random(0)
    for seed in range(5 * SEEDS):
        state = game.start(seed)
        state.playout(rng)
        assert state.result.fault is None
        assert state.to_act == ()
        assert len(state.result.payoffs) == game.seats


def test_cards_are_conserved(game, seeds):
    pool = sorted(f"{card['name']}#{n + 1}" for card in game.describe()["cards"] for n in range(card["copies"]))
    for seed in seeds:
        for number, state in enumerate(moments(game, seed)):
            if number % 8 == 0 or state.result:
                ids = sorted(card["id"] for card in cards_in(state.view(ALL_SEEING).data["zones"]))
                assert len(set(ids)) == len(ids)
                # Created cards come and go. No bundled rule destroys another.
                assert [one for one in ids if not one.startswith("#")] == pool


def test_every_listed_move_applies_and_no_two_are_the_same(game, seeds):
    for seed in seeds:
        for state in landmarks(game, seed, each=3):
            for seat in range(game.seats):
                moves = state.legal_moves(seat)
                assert bool(moves) == (seat in state.to_act)
                assert len(set(moves)) == len(set(map(str, moves))) == len(moves)
                for move in moves:
                    after = state.clone()
                    after.apply(seat, move)
                    assert after.result is None or after.result.fault is None


def test_a_move_is_the_same_by_index_by_name_and_by_its_record(game, seeds):
    for seed in seeds:
        rng = random.Random(seed)
        for state in landmarks(game, seed):
            seat = state.to_act[0]
            index, move = rng.choice(list(enumerate(state.decision(seat)["moves"])))
            by_index, by_name, by_record = state.clone(), state.clone(), state.clone()
            args, picks = move["args"], []
            if choice := move.get("choice"):
                room = [at for at in range(len(choice["candidates"])) for _ in range(choice["repeats"])]
                picks = rng.sample(room, rng.randint(choice["min"], choice["max"]))
                args = args | {choice["param"]: [choice["candidates"][at] for at in picks]}
            try:
                record = by_index.submit_index(seat, index, picks)
            except referee.IllegalMove as refusal:
                assert choice and refusal.code == "requirement"
                continue
            assert by_name.submit(seat, move["name"], args) == record
            assert by_record.submit_record(seat, record["move"], json.loads(json.dumps(record["args"]))) == record
            assert snapshot.dump(by_index) == snapshot.dump(by_name) == snapshot.dump(by_record)


def attempts(state, seat, rng):
    """Moves of every name, with arguments that are listed, that lie on the table, or that are nonsense."""
    decision = state.decision(seat) or {"moves": []}
    offered = [value for move in decision["moves"] for value in move["args"].values()]
    cards = [{"handle": card["handle"]} for card in cards_in(state.view(seat).data["zones"])]
    names = {move["name"] for move in decision["moves"]}
    for move in state.game.describe()["moves"]:
        for _ in range(15 if move["name"] in names else 2):
            pools = [rng.choice([offered, offered, cards, cards, JUNK]) or JUNK for _ in move["params"]]
            yield move["name"], {p["name"]: rng.choice(pool) for p, pool in zip(move["params"], pools, strict=True)}
    yield "no_such_move", {}


def plain(args):
    """A card may be given as its bare handle, and a seat or a name without its wrapping."""
    return {name: next(iter(arg.values()), arg) if isinstance(arg, dict) else arg for name, arg in args.items()}


def test_every_other_move_is_refused_with_a_stable_code_and_changes_nothing(game, seeds):
    requirements = {move["name"]: move["requirements"] for move in game.describe()["moves"]}
    for seed in seeds:
        rng = random.Random(seed)
        for state in landmarks(game, seed):
            before = snapshot.dump(state)
            for seat in range(game.seats):
                moves = state.decision(seat)["moves"] if seat in state.to_act else []
                listed = [(move["name"], plain(move["args"])) for move in moves]
                choices = {move["name"] for move in moves if "choice" in move}
                for name, args in attempts(state, seat, rng):
                    if (name, plain(args)) in listed or (name in choices and [] in args.values()):
                        continue
                    with pytest.raises(referee.IllegalMove) as caught:
                        state.submit(seat, name, args)
                    refusal = caught.value
                    assert refusal.code in (CODES - {"not_your_turn"} if moves else {"not_your_turn"})
                    assert refusal.requirement in (requirements[name] if refusal.code == "requirement" else [None])
                    assert refusal.message
            assert snapshot.dump(state) == before


def test_a_move_from_another_state_applies_only_if_this_one_lists_it(game, seeds):
    for seed in seeds:
        others = [
            other.legal_moves(other.to_act[0])[:6] for other in [*landmarks(game, seed, each=2), game.start(seed + 1)]
        ]
        for state in landmarks(game, seed):
            seat = state.to_act[0]
            listed, before = set(state.legal_moves(seat)), snapshot.dump(state)
            for move in (move for moves in others for move in moves):
                if move in listed:
                    state.clone().apply(seat, move)
                else:
                    with pytest.raises(referee.IllegalMove):
                        state.apply(seat, move)
            assert snapshot.dump(state) == before


def test_a_clone_is_independent_and_has_the_same_future(game, seeds):
    for seed in seeds:
        for state in landmarks(game, seed):
            before, twin = look(state), state.clone()
            twin.playout(random.Random(1), 30)
            assert look(state) == before
            ahead = look(twin)
            state.playout(random.Random(1), 30)
            assert look(state) == look(twin) == ahead


@pytest.mark.slow
def test_a_game_is_the_same_in_another_process_under_another_hash_seed():
    hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    done = subprocess.run(
        [sys.executable, "-m", "tests.game.plays"],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": hash_seed},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {name: plays.digest(game_named(name), 1) for name in GAMES}


def test_watching_and_the_chance_callback_change_nothing(game, seeds):
    for seed in seeds:
        *_, unwatched = moments(game, seed)
        *_, watched = moments(game, seed, watch=True)
        chance = iter(watched.take_chance())

        def callback(kind, outcomes, chance=chance):
            event = next(chance)
            assert (kind, len(outcomes), outcomes[event["value"]]) == (event["kind"], event["n"], event["outcome"])
            return event["value"]

        *_, fed = moments(game, seed, chance=callback)
        assert look(unwatched) == look(watched) == look(fed)
        assert next(chance, None) is None


def test_a_move_reads_the_same_however_late_it_is_looked_at(game, seeds):
    for seed in seeds:
        early, late = (
            [read(state.legal_moves(state.to_act[0])[-1]) for state in moments(game, seed, most=60) if state.to_act]
            for read in (str, lambda move: move)
        )
        assert [str(move) for move in late] == early


def test_history_is_the_events_that_were_told(game, seeds):
    for seed in seeds:
        viewer = viewers(game.start(seed))[seed % (game.seats + 2)]
        events = []
        for state in moments(game, seed, most=120, watch=True):
            events += told(state, [viewer])[0]
        assert [event for event in state.history(viewer) if event["type"] not in ("values", "picking")] == events


def test_every_run_of_picks_can_be_completed_and_others_see_none_of_it(game, seeds):
    for seed in seeds:
        rng = random.Random(seed)
        for state in landmarks(game, seed, each=3):
            seat = state.to_act[0]
            others = [viewer for viewer in viewers(state) if viewer not in (seat, ALL_SEEING)]
            heads = [move for move in state.legal_moves(seat) if move.name == "pick" or None in move.args]
            for head in rng.sample(heads, min(3, len(heads))):
                run = state.clone()
                run.apply(seat, head)
                last = state
                while run.decisions == state.decisions:
                    last, moves = run.clone(), run.legal_moves(seat)
                    assert moves
                    run.apply(seat, rng.choice(moves))
                assert look(last, others) == look(state, others)


def test_optimised_and_unoptimised_code_play_alike(name, game, seeds):
    slow = Game(build(gather([name]), {}, optimise=False))
    for seed in range(seeds.start, seeds.stop):
        for one, other in zip(moments(game, seed, watch=True), moments(slow, seed, watch=True), strict=True):
            assert [len(one.legal_moves(seat)) for seat in one.to_act] == [
                len(other.legal_moves(seat)) for seat in other.to_act
            ]
        assert told(one, [ALL_SEEING]) == told(other, [ALL_SEEING])
        assert look(one) == look(other)


def test_a_snapshot_restores_to_a_state_with_the_same_future(game, seeds):
    for seed in seeds:
        for state in landmarks(game, seed):
            restored = snapshot.restore(game, snapshot.dump(state))
            assert snapshot.dump(restored) == snapshot.dump(state)
            for one in (state, restored):
                one.playout(random.Random(seed), 30)
            assert look(restored) == look(state)


def test_a_sample_looks_the_same_to_its_seat_and_can_be_played_on(game, seeds):
    for seed in seeds:
        for number, state in enumerate(landmarks(game, seed, each=2)):
            seat, before = number % game.seats, snapshot.dump(state)
            sample = state.resample(seat, seed)
            assert snapshot.dump(state) == before
            assert look(sample, [seat]) == look(state, [seat])
            assert sample.view(None) == state.view(None)
            names = [
                Counter(c["name"] for c in cards_in(one.view(ALL_SEEING).data["zones"])) for one in (state, sample)
            ]
            assert names[0] == names[1]
            sample.playout(random.Random(seed), 30)
            assert sample.result is None or sample.result.fault is None


def test_a_sample_of_a_sample_is_a_sample_of_the_truth(game, seeds):
    """The first sample differs from the truth in all that is hidden, so nothing hidden can bear on the second."""
    for seed in seeds:
        for number, state in enumerate(landmarks(game, seed, each=2)):
            seat = (number + 1) % game.seats
            assert snapshot.dump(state.resample(seat, 1).resample(seat, 2)) == snapshot.dump(state.resample(seat, 2))


def test_views_that_are_kept_up_to_date_equal_fresh_ones(game, seeds):
    for seed in seeds:
        state, rng = game.start(seed), random.Random(seed)
        live = LiveViews(state)
        while state.result is None and state.decisions < 120:
            state.playout(rng, rng.choice((1, 1, 1, 3)))
            for viewer in rng.sample([*range(game.seats), None, ALL_SEEING], 2):
                assert live.data(viewer) == state.view(viewer).data


def test_an_event_that_is_worded_once_for_all_is_the_same_for_each(game, seeds):
    for state in moments(game, seeds[0], most=120, watch=True):
        for event in state.take_events():
            if event.is_same_for_all:
                assert all(event.seen_by(viewer) == event.seen_by(None) for viewer in viewers(state))
