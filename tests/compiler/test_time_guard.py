"""The time guard, on a machine so slow that ten seconds pass between any two looks at its clock."""

import itertools

import pytest

from referee import IllegalMove, ResampleError
from referee.runtime import budget
from tests.compiler.writing import game_of

COSTLY = "var n = 12\ndef costly(k: Int) -> Int = if k == 0 then 1 else costly(k - 1) + costly(k - 1)\n"


@pytest.fixture(autouse=True)
def slow_machine(monkeypatch):
    monkeypatch.setattr(budget.time, "thread_time", itertools.count(0, 10).__next__)


@pytest.mark.parametrize("work", ["n = costly(n)", "repeat 5000: n += 1"], ids=["pure", "steps"])
def test_one_long_pause_of_the_whole_program_stops_nothing(monkeypatch, work):
    game = game_of(f"{COSTLY}decision d\nmove pass in d\nrule main:\n {work}\n ask 0: d")
    readings = iter([1, 1, 1])
    monkeypatch.setattr(budget.time, "thread_time", lambda: next(readings, 60))
    assert game.start(seed=1).result is None
    assert next(readings, None) is None


def test_a_say_that_runs_out_of_time_stops_the_match_and_tells_nothing_else():
    state = game_of(COSTLY + "rule main: say '{costly(n)}'").start(seed=1, watch=True)
    assert (state.result.reason, state.result.fault.guard) == ("aborted", True)
    assert "say" not in [event.seen_by(None)["type"] for event in state.take_events()]


def test_a_refusal_that_runs_out_of_time_shows_no_gap_in_its_text():
    moves = "decision d\nmove pass in d\nmove go in d: require never: n < 0 else 'It costs {costly(n)}.'\n"
    state = game_of(COSTLY + moves + "rule main: ask 0: d").start(seed=1)
    with pytest.raises(IllegalMove, match="cannot be played that way"):
        state.submit(0, "go")


def test_a_view_that_runs_out_of_time_stops_nothing():
    text = "def cost = costly(n)\ndisplay cost\ndecision d\nmove pass in d\nrule main: ask 0: d"
    state = game_of(COSTLY + text).start(seed=1)
    assert (state.view(0).data["values"]["cost"], state.result) == (None, None)


@pytest.mark.parametrize(
    "main",
    [
        "rule main: g40()",
        "rule main:\n repeat 1000: g18()",
        "rule main:\n while true: g18()",
        "rule main:\n g18()\n main()",
    ],
    ids=["calls", "repeat", "while", "recursion"],
)
def test_the_guard_looks_at_its_clock_after_little_work(main):
    doubling = "".join(f"rule g{n + 1}:\n g{n}()\n g{n}()\n" for n in range(40))
    # A stopped match is taken back, so the work done shows only in how often chance was asked.
    dice = []
    game = game_of(f"var n = 0\nrule g0:\n n += 1\n if n % 10000 == 0: n = roll(2) * 0\n{doubling}{main}")
    state = game.start(chance=lambda *_: dice.append(1) or 0)
    assert state.result.fault.guard
    assert 0 < 10_000 * len(dice) < 3_000_000


def test_a_sample_that_runs_out_of_time_is_refused_with_its_line(monkeypatch):
    main = "rule main:\n ask 1: d\n repeat 5000: n += 1\n ask 0: d"
    state = game_of(f"{COSTLY}decision d\nmove pass in d\n{main}").start(seed=1)
    monkeypatch.setattr(budget.time, "thread_time", lambda: 0)
    state.submit(1, "pass")
    assert state.resample(0, seed=1).view(0).data == state.view(0).data
    monkeypatch.setattr(budget.time, "thread_time", itertools.count(0, 10).__next__)
    with pytest.raises(ResampleError, match=r"No sample could be dealt: .*:\d+: The rules worked for more than"):
        state.resample(0, seed=2)
    assert (state.result, state.to_act) == (None, (0,))
