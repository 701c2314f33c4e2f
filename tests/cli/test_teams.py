"""Teams and drop-outs, as the commands tell of them."""

import io
import json
from pathlib import Path

import pytest

from referee.cli.main import main

PARTNERS = """\
game "Partners"
seats 4
teams 2
var Seat.score = 0
decision turn "Name a number."
move bid(n in 0 to 9) in turn:
    me.score = n
rule main:
    for seat in seats: ask seat: turn
    finish points paying [seat.score for seat in seats]
"""
TEAMS = "Teams: seats 0 and 2 against seats 1 and 3."
THREE = """\
seats 3
var total = 0
decision turn default add
move add(n in 1 to 3) in turn:
    total += n
instead of drop_out(me): nothing
rule main:
    repeat 3: ask together seats: turn
    finish counted won by seats
"""
# It resigns when it is first asked, and leaves without waiting for the result.
QUITTER = """\
from referee_client import Seat

with Seat() as seat:
    next(seat.turns())
    seat.resign()
"""


@pytest.fixture
def referee(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    for name, text in (("partners.rules", PARTNERS), ("three.rules", THREE), ("quitter.py", QUITTER)):
        Path(name).write_text(text)

    def run(line, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        status = main(line.split())
        return status, *capfd.readouterr()

    return run


def test_describe_and_simulate_name_the_teams(referee):
    assert TEAMS in referee("describe partners.rules")[1]
    assert TEAMS in referee("simulate partners.rules --games 5")[1]
    found = json.loads(referee("simulate partners.rules --games 50 --json")[1])
    assert found["teams"] == [[0, 2], [1, 3]]
    assert found["wins"][:2] == found["wins"][2:] and all(found["wins"])
    assert "Teams" not in referee("simulate three.rules --games 5")[1]


@pytest.mark.slow
def test_a_resignation_loses_for_the_team_and_blames_only_its_seat(referee):
    status, out, err = referee("play partners.rules --seats quitter.py,random,random,random --log m.jsonl")
    assert TEAMS in out and "Winners: seat 1 (random) and seat 3 (random). Reason: resignation." in out
    assert status == 1 and "seat 0" in err and "seat 2" not in err
    assert TEAMS in referee("audit m.jsonl")[1]
    assert json.loads(referee("audit m.jsonl --json")[1])["logs"][0]["teams"] == [[0, 2], [1, 3]]
    replayed = referee("replay m.jsonl --at 0")[1]
    assert TEAMS in replayed and "with seat 2" in replayed


@pytest.mark.slow
def test_bots_play_on_after_one_has_resigned_and_left(referee, caplog):
    status, out, err = referee("play three.rules --seats greedy,quitter.py,random --log m.jsonl --json")
    played = json.loads(out)
    assert (played["reason"], played["winners"], played["payoffs"]) == ("counted", [0, 2], [1, -1, 1])
    assert (status, played["forfeits"]) == (1, [{"seat": 1, "why": "resigned"}])
    assert len(err.splitlines()) == 1 and "moving at random" not in caplog.text


@pytest.mark.slow
def test_a_person_plays_on_at_the_keyboard_where_another_has_resigned(referee):
    Path("turns.rules").write_text(THREE.replace("ask together seats: turn", "\n        for s in seats: ask s: turn"))
    typed = "\nresign\ny\n\n" + "add 2\n" * 3
    status, out, _ = referee("play turns.rules --seats human,human,random --log m.jsonl", typed)
    assert status == 0 and "Seat 0 resigns." in out and "Seat 0 (human), out" in out
    assert "Winners: seat 1 (human) and seat 2 (random). Reason: counted." in out
