"""`referee play`: a match through gRPC, told, logged and replayed."""

import io
import json
import shlex
import sys
from pathlib import Path

import pytest

from referee import load
from referee.cli.main import main
from referee.replay import audit_log
from referee.story import Wording
from tests.cli.manual import blocks, run_shell

ROOT = Path(__file__).parents[2]
RANDOM_BOT = shlex.quote(str(ROOT / "clients/python/examples/random_bot.py"))
SPINNER = """game "Spinner"
seats 2
var total = 0
decision turn "Go."
move spin in turn:
    while true: total = 0
rule main:
    ask active: turn
    finish done
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def play(capfd, *words):
    status = main(["play", *words])
    return status, *capfd.readouterr()


def moves(path):
    records = map(json.loads, Path(path).read_text("utf-8").splitlines())
    return [(record["seat"], record["move"], record["args"]) for record in records if record["type"] == "move"]


def test_with_no_arguments_it_tells_a_match_of_kn_and_leaves_a_valid_log(capfd, tmp_path):
    status, out, err = play(capfd)
    [log] = tmp_path.iterdir()
    verdict = audit_log(log.read_bytes())
    assert (status, err) == (0, "") and verdict.valid and len(verdict.seats_with_entropy) == 2
    assert out.startswith("KN beta 4.6") and "10 cards go from the deck to seat 0's hand." in out
    assert f"Reason: {Wording(load('kn_beta46').describe()).title('win', verdict.result['reason'])}." in out
    assert f"Wrote {log.name}, and replayed its {verdict.decisions:,} decisions" in out


@pytest.mark.slow
def test_a_seed_fixes_the_match_even_where_bots_decide_at_once(capfd):
    documents = []
    for log in ("a.jsonl", "b.jsonl"):
        status, out, _ = play(capfd, "goofspiel", "--seats=mcts:10,greedy", "--seed=5", "--json", "--log", log)
        documents.append(json.loads(out))
        assert status == 0
    assert moves("a.jsonl") == moves("b.jsonl")
    assert documents[0]["decisions"] == len(moves("a.jsonl")) and documents[0]["winners"] == documents[1]["winners"]


@pytest.mark.slow
def test_house_rules_from_files_options_and_commands_work_at_a_larger_table(capfd, tmp_path):
    (tmp_path / "mine.rules").write_text("extends kn_beta46\nset opening_draw = 5\n", "utf-16")
    rules = "--with=house/free_for_all", "--with=mine.rules", "--with=house/constructed", "--set=turn_limit=6"
    status, out, _ = play(capfd, *rules, f"--seats=greedy:1,ann={RANDOM_BOT},random", "--json", "--seed=1")
    document = json.loads(out)
    header = audit_log(Path(document["log"]).read_bytes()).header
    assert (status, document["seats"]) == (0, ["greedy:1", "ann", "random"])
    assert (header["options"]["opening_draw"], header["options"]["turn_limit"]) == (5, 6)


@pytest.mark.slow
def test_a_bot_that_crashes_forfeits_and_its_traceback_is_shown(capfd, tmp_path):
    (tmp_path / "bad.py").write_text("from referee_client import play\nplay(lambda turn: 1 / 0)\n")
    status, out, err = play(capfd, "kuhn_poker", "--seats=bad.py,random", "--json")
    assert (status, json.loads(out)["winners"], json.loads(out)["reason"]) == (1, [1], "forfeit")
    assert "ZeroDivisionError" in err and "seat 0 (bad) exited with status 1" in err


@pytest.mark.slow
def test_a_rule_that_loops_aborts_the_match_and_names_its_line(capfd, tmp_path):
    (tmp_path / "spinner.rules").write_text(SPINNER)
    status, out, err = play(capfd, "spinner.rules")
    assert status == 1 and "The match was aborted." in out and ":6: " in err


@pytest.mark.slow
def test_a_person_plays_by_words_and_numbers_and_is_told_why_a_move_is_refused(capfd, monkeypatch):
    typed = ["1 2", "1 2 3", "help", "? queen", "rules", "fold", "? nothing", "story", "table", "ace of spades"]
    monkeypatch.setattr(sys, "stdin", io.StringIO("\r\n".join(typed + ["1"] * 13)))
    status, out, _ = play(capfd, "hearts", "--seats=human,random,random,random", "--seed=11", "--log=x.jsonl")
    assert status == 0 and audit_log(Path("x.jsonl").read_bytes()).decisions == 56
    assert "Refused: " in out and "That is 2, and you must pick at least 3." in out
    for said in ("give up", "Queen of Spades: ", "There is no move `fold`", "No card, zone or move is"):
        assert said in out


def test_two_people_share_the_keyboard_and_one_resigns(capfd, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("\ncall\nbet\n\nresign\nn\nresign\ny\n"))
    status, out, err = play(capfd, "kuhn_poker", "--seats=human", "--json")
    assert (status, json.loads(out)["winners"], json.loads(out)["reason"]) == (0, [0], "resignation")
    assert err.count("Pass the keyboard") == 2 and err.count("Refused: ") == 1


@pytest.mark.slow
def test_when_the_input_ends_the_match_is_aborted_and_its_log_is_kept(capfd, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(""))
    assert play(capfd, "kuhn_poker", "--seats=human,random", "--log=x.jsonl")[0] == 130
    assert audit_log(Path("x.jsonl").read_bytes()).result["reason"] == "aborted"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--seats=random,random,random"], "names 3 players, and the game has 2 seats"),
        (["--seats=gredy,random"], "Did you mean `greedy`?"),
        (["--seats=mcts:lots"], "budget"),
        (["--log=missing/x.jsonl"], "there is no folder missing"),
        (["--log=."], "this is a folder"),
        (["--log=notes.txt"], "would be lost"),
        (["--increment-seconds=1"], "needs --bank-seconds"),
    ],
)
def test_wrong_usage_is_refused_before_anything_is_played(words, cause, capfd, tmp_path):
    (tmp_path / "notes.txt").write_text("my notes")
    status, out, err = play(capfd, "kuhn_poker", *words)
    assert (status, out) == (2, "") and cause in err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["my notes"]


@pytest.mark.slow
def test_the_playing_pages_first_example_runs(tmp_path):
    assert "to the same result" in run_shell(blocks(ROOT / "docs/playing.md", "sh")[:1], tmp_path)
