"""Going back to a moment of a log: its state, its legal moves, and what a bot plays there."""

import gzip
import json
import pickle
import random
import shlex
import sys

import pytest

from referee.errors import UsageError
from referee.game import ALL_SEEING
from referee.replay import LogError, state_at
from tests.clients.toolchains import LANGUAGES, bot
from tests.replay.matches import TIME, as_log, bundled, command, eventful, first_of, forged, records_of, seated

SPY = """
import json, pathlib
from referee_client import Move, play

def decide(turn):
    seen = {"events": [event.text for event in turn.events], "labels": [move.label for move in turn.moves]}
    seen["hands"] = [len(turn.view.zone("hand", seat).cards) for seat in (0, 1)]
    seen["games"] = turn.search.rollout(turn.moves[:1], count=3)[0].games
    seen["moves"] = [len(world.moves()) for world in turn.sample(2)]
    seen["steps"] = len(turn.search.step_batch([(turn.search.resample(), turn.moves[0])]))
    pathlib.Path("seen.json").write_text(json.dumps(seen))
    return turn.moves[-1] if turn.refusal else Move("cheat")

play(decide, retries=1)
"""


@pytest.fixture
def replay(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(log, *flags):
        (tmp_path / "match.jsonl").write_bytes(log)
        return command(capfd, "replay", "match.jsonl", *flags)

    return run


@pytest.mark.parametrize("seed", [None, 7])
def test_the_state_at_each_move_is_the_live_one_for_every_viewer(seed):
    log = gzip.compress(seated(seed=seed).play().log)
    for move in range(9):
        live, state = seated(seed=seed).play(move).match.state, state_at(log, move)
        assert (state.decisions, state.to_act, state.result) == (move, live.to_act, live.result)
        for viewer in (0, 1, None, ALL_SEEING):
            assert (state.view(viewer).data, state.history(viewer)) == (live.view(viewer).data, live.history(viewer))


def test_the_logs_later_moves_meet_the_logs_own_dice_also_in_a_pickled_state():
    table = seated().play()
    state = pickle.loads(pickle.dumps(state_at(table.log, 2)))
    for record in [record for record in records_of(table.log) if "move" in record][2:]:
        state.submit_record(record["seat"], record["move"], record["args"])
    assert state.history(ALL_SEEING) == table.match.state.history(ALL_SEEING)


def test_a_log_without_its_secret_gives_its_states_and_fresh_dice_after_them():
    table = seated().play(4)
    assert state_at(table.log, 4).view(ALL_SEEING).data == table.match.state.view(ALL_SEEING).data
    rolls = set()
    for _ in range(20):
        state = state_at(table.log, 2)
        state.playout(random.Random(1))
        rolls |= {event["value"] for event in state.history(0) if event["type"] == "roll"}
    assert len(rolls) > 2


def test_the_last_state_of_a_forfeited_match_still_has_the_decision():
    table = seated().play(3)
    table.take(table.match.forfeit(1, "timeout", TIME))
    assert state_at(table.log, 3).to_act == (1,)


@pytest.mark.parametrize("move", [-1, 9, "3", True, None])
def test_a_move_that_the_log_lacks_is_a_usage_error(move):
    with pytest.raises(UsageError):
        state_at(eventful().log, move)


def test_damage_counts_only_from_its_own_line_on():
    records = records_of(seated().play().log)
    fight = first_of(records, "move", "fight")
    fight["seat"] = 1
    for log in (as_log(records), forged(records)):
        assert state_at(log, 2).decisions == 2
        with pytest.raises(LogError, match=f"line {records.index(fight) + 1}:"):
            state_at(log, 3)
    for junk in (b"", b"{}", b"not a log"):
        with pytest.raises(LogError):
            state_at(junk, 0)


@pytest.mark.slow
def test_a_seats_legal_moves_are_listed_for_it_and_not_for_others(replay):
    log, live = eventful().log, seated().play(3).match.state.decision(1)
    [asked] = json.loads(replay(log, "--at", 3, "--json")[1])["decisions_open"]
    assert (asked["seat"], asked["decision"], asked["number"]) == (1, live, 4)
    out = replay(log, "--at", 3, "--view", 1)[1]
    assert all(f"\n  {move['label']}\n" in out for move in live["moves"])
    assert "In the log, move 4 (by default, after a timeout): rest" in out
    for view in (0, "spectator"):
        assert json.loads(replay(log, "--at", 3, "--view", view, "--json")[1])["decisions_open"] == []


@pytest.mark.slow
def test_each_seat_of_a_simultaneous_decision_has_its_moves_and_its_own_answer(replay):
    log = seated(bundled("goofspiel")).play().log
    found = json.loads(replay(log, "--at", 0, "--bot", "random", "--json")[1])
    moves = [record for record in records_of(log) if "move" in record]
    assert [asked["played"]["args"] for asked in found["decisions_open"]] == [move["args"] for move in moves[:2]]
    for asked, answer in zip(found["decisions_open"], found["bots"], strict=True):
        assert answer["played"]["label"] in [move["label"] for move in asked["decision"]["moves"]]
        assert answer["as_in_log"] == (answer["played"]["args"] == asked["played"]["args"])


@pytest.mark.slow
def test_a_choice_is_shown_with_its_candidates_and_its_picks(replay):
    from referee.conformance import checks
    from referee.game import load

    log = seated(load(checks.__file__.replace("checks.py", "picks.rules"))).play().log
    out = replay(log, "--at", 0, "--bot", "greedy")[1]
    first, second = first_of(records_of(log), "move")["args"]["two"]
    assert "2 of these: 1, 2, 3, 4, 5" in out and f": {first}, {second}\ngreedy plays" in out


@pytest.mark.slow
@pytest.mark.parametrize("whole", [True, False])
def test_a_bot_command_is_told_what_its_seat_knew_and_can_search(replay, tmp_path, whole):
    (tmp_path / "spy.py").write_text(SPY)
    live = seated().play(3)
    status, out, _ = replay(seated().play(9 if whole else 3).log, "--at", 3, "--bot", "spy.py")
    labels = [move["label"] for move in live.match.state.decision(1)["moves"]]
    seen = {"events": [event["text"] for event in live.told[1]], "labels": labels, "hands": [0, 4], "games": 3}
    seen |= {"moves": [len(labels)] * 2, "steps": 1}
    assert json.loads((tmp_path / "seen.json").read_text()) == seen
    assert status == (0 if whole else 1)
    assert "spy is refused: This game has no move `cheat`" in out and out.endswith(f": {labels[-1]}\n")


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_bot_in_any_language_answers_unchanged_and_alike_for_one_seed(replay, language):
    program = shlex.join(bot(language, "random"))
    flags = "--at", 30, "--bot", program, "--bot", program, "--bot-seed", 5, "--json"
    status, out, _ = replay(seated(bundled("kn_beta46")).play().log, *flags)
    found = json.loads(out)
    first, second = (answer["played"] for answer in found["bots"])
    assert status == 0 and first == second
    assert first["label"] in [move["label"] for move in found["decisions_open"][0]["decision"]["moves"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "cause"), [("exit(3)", "exited with status 3"), ("import time; time.sleep(99)", "no move in 2 seconds")]
)
def test_a_bot_that_makes_no_move_fails_the_command(replay, code, cause):
    program = shlex.join([sys.executable, "-c", code])
    status, out, _ = replay(eventful().log, "--at", 1, "--bot", program, "--bot-seconds", 2)
    assert status == 1 and cause in out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "needs --at"),
        (["--at", 8], "the match is over"),
        (["--at", 3, "--view", 0], "seat 0 has no decision, and the match waits for seat 1"),
    ],
)
def test_a_bot_is_asked_only_where_there_is_a_decision(replay, flags, cause):
    status, _, err = replay(eventful().log, "--bot", "random", *flags)
    assert status == 2 and cause in err
