"""Searches, simulations and rollouts give the same results on either engine, whatever a module cannot finish."""

import json
import subprocess
import sys
from collections import deque
from random import Random

import pytest

import referee
from referee import UsageError, process_limits
from referee.bots import Situation, make_bot, play_decision, searcher
from referee.cli.main import main
from referee.executor import Executor
from referee.game import Source, bundled_names, compile_sources, engines
from referee.game.workspace import Workspace
from referee.service.workers.rollouts import roll_out
from referee.simulate import Lineup, compare, simulate
from referee.simulate.findings import findings
from referee.v1 import search_pb2
from tests.bots.small_games import BASKET, NIM, RAID, SEALED, bundled, written
from tests.random_games.author import random_game

BOTH = ("python", "wasm")
# Leaving three stones divides by zero.
BROKEN = NIM.replace("stones -= n", "stones -= n + 0 * (1 / (stones - 3))")


@pytest.fixture
def searches(monkeypatch):
    """For each search, whether Python did it, and all that it found out about its options."""
    found = []

    def in_workspace(module, job, words, *rest):
        def noted(w):
            answer = job(w)
            found.append((type(w) is Workspace, w[1 : len(words)], answer))
            return answer

        return engines.in_workspace(module, noted, words, *rest)

    monkeypatch.setattr(searcher, "in_workspace", in_workspace)
    return found


def searched_alike(game, name, searches, most):
    """Gives the share of searches that the module had to leave to Python."""
    sides = []
    for engine in BOTH:
        state, bot, rng = game.start(1), make_bot(name, 2, engine=engine, on_abort=lambda *_: None), Random(3)
        while state.result is None and state.decisions < most:
            state.submit_index(seat := state.to_act[-1], *bot.decide(Situation(state, seat)))
            state.playout(rng, state.decisions // 3)
        sides.append(searches.copy())
        searches.clear()
    assert [search[1:] for search in sides[0]] == [search[1:] for search in sides[1]]
    return sum(search[0] for search in sides[1]) / len(sides[1]) if sides[1] else None


@pytest.mark.slow_except("leduc")
@pytest.mark.parametrize("rules", [name for name in bundled_names() if "/" not in name] + ["house/ransom"])
def test_a_search_finds_the_same_scores_in_a_module(rules, searches):
    for name in ("greedy:2", "mcts:30"):
        assert searched_alike(bundled(rules), name, searches, 20) == 0


@pytest.mark.parametrize("text", [NIM, BASKET, RAID, SEALED], ids=["no estimate", "picks", "long turns", "sealed"])
def test_so_does_a_deep_one(text, searches):
    assert searched_alike(written(text), "mcts:600", searches, 3) == 0


@pytest.mark.parametrize(
    "text",
    [
        BROKEN,
        RAID.replace("= me.score - next(me).score", "= 1000000000000 * (me.score - next(me).score)"),
        NIM.replace(
            "stones -= n", "stones -= n + 0 * count(1 for a in 1 to 1100 for b in 1 to 1000 if a + b == stones)"
        ).replace("= 7", "= 2"),
    ],
    ids=["fault", "large estimate", "heavy move"],
)
def test_a_search_that_is_beyond_a_module_is_done_in_python(text, searches):
    assert searched_alike(written(text), "mcts:8", searches, 2) > 0


def last(totals):
    return deque(totals, maxlen=1)[0]


def compared(base, variant, engine, games):
    lineups = Lineup(base, engine=engine), Lineup(variant, engine=engine)
    found = last(compare(*lineups, range(1, 1 + games), 5, Executor(1)))
    return found, findings(found, *lineups)


@pytest.mark.slow_except("leduc")
@pytest.mark.parametrize("rules", [name for name in bundled_names() if "/" not in name] + ["house/constructed"])
def test_a_comparison_is_the_same_and_python_plays_none_of_its_games(rules, monkeypatch):
    game = bundled(rules)
    expected, report = compared(game, game, "python", 3)
    monkeypatch.delattr(Lineup, "play")
    found, same = compared(game, game, "wasm", 3)
    assert same == report
    assert vars(found.base.cards) == vars(expected.base.cards)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(7))
def test_made_up_games_are_simulated_and_searched_alike(seed, searches):
    files, options = random_game(seed)
    game = compile_sources([Source(*file) for file in files.items()], options)
    assert compared(game, game, "python", 4)[1] == compared(game, game, "wasm", 4)[1]
    searched_alike(game, "mcts:10", searches, 6)


def test_aborted_games_keep_their_places_lines_and_messages():
    python, wasm = (last(simulate(Lineup(written(BROKEN), engine=one), range(200), 1, Executor(1))) for one in BOTH)
    assert python.data() == wasm.data()
    assert 50 < wasm.data()["aborted"] < 190


def report(capsys, *words):
    assert main(["simulate", *map(str, words), "--seed", "1", "--workers", "1", "--json"]) == 0
    out, err = capsys.readouterr()
    return json.loads(out), err


@pytest.mark.parametrize(
    ("words", "engine"),
    [
        (("--games", 5), "python"),
        (("--games", 5, "--engine", "wasm"), "wasm"),
        (("--games", 5, "--engine", "wasm", "--compare", "--set", "ante=2"), "wasm"),
        (("--games", 4000), "wasm"),
        (("--games", 4000, "--engine", "python"), "python"),
        (("--games", 5, "--seats", "mcts,random"), "wasm"),
        (("--games", 5, "--seats", "greedy"), "python"),
    ],
)
def test_auto_takes_a_module_where_it_pays_and_the_report_says_which_ran(capsys, words, engine):
    assert report(capsys, "leduc_poker", *words)[0]["engine"] == engine


def test_with_no_room_for_a_module_auto_uses_python_and_wasm_says_why(monkeypatch):
    monkeypatch.setattr(process_limits, "has_room", lambda size: False)
    game = referee.load("kuhn_poker")
    assert Lineup(game).for_run(10**6)[1] == "python"
    with pytest.raises(UsageError, match="cannot run kuhn_poker: it needs 256 MiB"):
        Lineup(game, engine="wasm").for_run(1)
    with pytest.raises(UsageError, match="Name it `random`"):
        Lineup(game, ["random:quick"], "wasm").for_run(1)
    with pytest.raises(UsageError, match="The engines are auto, python, wasm"):
        make_bot("mcts", engine="fast")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "engine", "status", "said"),
    [
        ("sys.modules['wasmtime'] = None", "auto", 0, '"engine": "python"'),
        ("sys.modules['wasmtime'] = None", "wasm", 2, "wasmtime does not load here"),
        ("import resource; resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))", "auto", 0, '"engine": "wasm"'),
    ],
    ids=["auto without wasmtime", "wasm without wasmtime", "with a worker's memory"],
)
def test_a_process_of_its_own_ends_without_a_traceback(before, engine, status, said):
    words = ["simulate", "kuhn_poker", "--games=9000", "--workers=1", "--json", "--engine", engine]
    code = f"import sys; {before}; from referee.cli.main import main; sys.exit(main({words}))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.returncode == status
    assert said in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("name", ["greedy", "mcts:40"])
def test_a_bot_reports_a_sample_that_aborts_and_does_not_score_it(name, caplog):
    # Scored as the 0 that an aborted game pays, `crash` would beat the loss.
    text = "seats 1\nvar n = 0\ndecision d\nmove crash in d: n = 1 / n\nmove lose in d: finish lost paying [-5]\n"
    state = written(f"{text}rule main: ask 0: d\n").start(1)
    searcher._warn_once.cache_clear()
    assert {play_decision(make_bot(name, seed), state, 0)[0] for seed in range(4)} == {"lose"}
    assert [record.getMessage().split()[0] for record in caplog.records] == ["small.rules:4:"]


def test_simulate_reports_what_aborted_in_the_bots_samples(tmp_path, capsys):
    (rules := tmp_path / "broken.rules").write_text(BROKEN)
    (python, _), (wasm, err) = (report(capsys, rules, "--games=3", "--seats=mcts:20", "--engine", one) for one in BOTH)
    [fault] = wasm["search_faults"]
    assert python["search_faults"] == [fault]
    assert (fault["line"], fault["first_game"], wasm["aborted"]) == (8, 1, 0)
    assert f"broken.rules:8: {fault['message']} This aborted {fault['games']} games that the bots only imagined" in err


@pytest.mark.parametrize(
    ("game", "firsts"),
    [(lambda: bundled("kn_beta46"), [None, (0, 1, ())]), (lambda: written(BASKET), [(0, 1, (2, 4)), (0, 0, ())])],
    ids=["kn", "picks"],
)
@pytest.mark.parametrize(("max_moves", "budget"), [(0, 10**5), (1, 10**5), (0, 300)])
def test_the_servers_rollouts_are_the_same(game, firsts, max_moves, budget):
    def rolled(engine):
        start = game().start(2).clone()
        zeros = [0] * start.game.seats
        outcomes = [search_pb2.Outcome(wins=zeros, mean_payoffs=zeros) for _ in firsts]
        moves = [first and (start.to_act[0], *first[1:]) for first in firsts]
        return roll_out(start, [*zip(moves, outcomes, strict=True)], 20, 7, max_moves, budget, engine), outcomes

    assert (found := rolled("wasm")) == rolled("python")
    assert (found[1][0].games == 20) == (budget > 300)
