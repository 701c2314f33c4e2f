"""What users stored with a release still opens, and what they wrote against it still runs."""

import hashlib
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf.json_format import ParseDict

import referee
from referee.cli.main import main
from referee.replay import Expected, Receipt, audit_log
from referee.replay.story import tell
from referee.v1.match_pb2 import PHASE_REVEALING, PHASE_SEATING
from referee.v1.referee_pb2 import CreateMatchResponse
from tests.release.make import FAST, entropy, reveal
from tests.service import postgres
from tests.service.guest import ADD, running_hash


def read(file):
    return json.loads(file.read_bytes())


def audited(log, key, receipts=()):
    """The result of a log that passes. A receipt holds the hash of all that its seat was told."""
    verdict = audit_log(log, Expected(keys=(key,), receipts=tuple(map(Receipt.parse, receipts))))
    assert verdict.valid, verdict.problems
    return verdict.result


def receipts_of(log):
    receipts = [file.read_bytes() for file in log.parent.glob(f"{log.stem}.seat*.json")]
    assert len(receipts) >= 2
    return receipts


# Compiling KN once for each house rule is what takes long.
IN_TWO_PARTS = pytest.mark.parametrize("house", [False, pytest.param(True, marks=pytest.mark.slow)])


@IN_TWO_PARTS
def test_logs_replay_to_the_events_and_results_that_their_receipts_hold(unpack, house):
    folder = unpack("logs")
    index = read(folder / "index.json")
    wanted = {name: result for name, result in index["results"].items() if name.startswith("house_") == house}
    assert len(wanted) > 10
    for name, result in wanted.items():
        log = folder / f"{name}.jsonl"
        assert result.items() <= audited(log.read_bytes(), index["key"], receipts_of(log)).items(), name
        assert house or tell(log.read_bytes()).damage is None, name


@IN_TWO_PARTS
def test_rule_files_give_the_same_game(unpack, house):
    folder = unpack("rules")
    wanted = [game for name, game in read(folder / "index.json").items() if ("/house/" in name) == house]
    assert len(wanted) > 10
    for game in wanted:
        base, *above = (folder / file for file in game["files"])
        loaded = referee.load(base, house_rules=above)
        assert (loaded.rules_hash, loaded.options) == (game["hash"], game["options"]), game["files"]


@pytest.mark.slow
def test_the_released_house_rules_stack_on_todays_game(unpack):
    for file in unpack("rules").glob("bundled/house/*.rules"):
        if not file.name.endswith(".test.rules"):
            game = referee.load("kn_beta46", house_rules=[file])
            assert game.start(seed=1).to_act, file


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_the_matches_in_a_database_are_as_they_were_left_and_play_on_to_an_audited_end(
    unpack, start, tmp_path, request, kind
):
    folder = unpack(kind)
    (folder / "referee.key").rename(tmp_path / "referee.key").chmod(0o600)
    db = str(folder / "referee.db")
    if kind == "postgres":
        db = request.getfixturevalue("postgres_url")
        postgres.administer(db, (folder / "dump.sql").read_text("utf-8"))
    _, guest = start(FAST, db=db)
    key, stored = guest.call("GetServer").public_key, read(folder / "matches.json")
    assert [match.id for match in guest.call("ListMatches").matches] == [
        kept["created"]["match"]["id"] for kept in stored.values()
    ]
    for name, kept in stored.items():
        match = ParseDict(kept["created"], CreateMatchResponse())
        updates = [guest.update(token) for token in (*match.seat_tokens, match.spectator_token)]
        told = [[one.phase, one.cursor, one.decision.id, running_hash(one.events)] for one in updates]
        assert told == kept["told"], name
        if updates[0].phase == PHASE_SEATING:
            guest.call("TakeSeat", token=match.seat_tokens[1], entropy_hash=hashlib.sha256(entropy(1)).digest())
        if updates[0].phase in (PHASE_SEATING, PHASE_REVEALING):
            reveal(guest, match, [0, 1])
        if name == "refused":
            # The first is a retry of a move that the release had accepted.
            assert all(guest.submit(token, 1, ADD).accepted for token in match.seat_tokens)
        assert guest.play_on(match, random.Random(0)).result.reason not in ("aborted", "timeout", "forfeit"), name
        guest.records(match)
        audited(guest.log(match).encode(), key, [receipt.encode() for receipt in kept["receipts"]])
        assert name != "finished" or guest.log(match) == kept["log"]
    assert guest.play_on(guest.seated(guest.create("kuhn_poker")), random.Random(0)).result.winners


@pytest.mark.parametrize(("name", "matches"), [("finished", 6), pytest.param("halfway", 4, marks=pytest.mark.slow)])
def test_a_tournament_resumes_and_keeps_every_match_that_it_had(unpack, monkeypatch, capfd, name, matches):
    monkeypatch.chdir(unpack("tournaments"))
    results = Path(name, "results.jsonl").read_bytes()
    kept = [Path(name, "referee.key"), *sorted(Path(name, "logs").iterdir())[: results.count(b"\n")]]
    before = [file.read_bytes() for file in kept]
    assert main([*read(Path("index.json"))[name], "--json"]) == 0
    standings = json.loads(capfd.readouterr().out)
    assert [file.read_bytes() for file in kept] == before
    assert Path(name, "results.jsonl").read_bytes().startswith(results)
    scores = [json.loads(line) for line in Path(name, "results.jsonl").read_bytes().splitlines()]
    assert standings["matches"] == len(scores) == matches
    for score in scores:
        result = audited(Path(name, f"logs/{score['match']:06}.jsonl").read_bytes(), standings["key"])
        assert (result["payoffs"], score["forfeits"]) == (score["payoffs"], [])


@pytest.mark.slow
def test_the_released_python_client_plays_on_todays_server(unpack, start):
    folder, rules = unpack("client"), unpack("rules") / "saved/utf-16-le-marked/比大小.rules"
    server, guest = start(FAST, "--search")
    key = guest.call("GetServer").public_key
    # With -S the checkout, which is installed by a .pth file, is out of reach.
    command = [sys.executable, "-S", "-P", Path(__file__).with_name("program.py"), server.address, key, rules]
    path = os.pathsep.join([str(folder), *(place for place in sys.path if place.endswith("-packages"))])
    ran = subprocess.run(command, cwd=folder, env={"PYTHONPATH": path}, capture_output=True, text=True, timeout=300)
    assert ran.returncode == 0, ran.stderr
    *reasons, winners, status = ran.stdout.splitlines()
    assert (winners, status) == ("(1,)", "UNAUTHENTICATED")
    logs = list(folder.glob("*.jsonl"))
    assert sorted(audited(log.read_bytes(), key, receipts_of(log))["reason"] for log in logs) == sorted(reasons)
    assert len(reasons) == 4 and set(reasons) <= {"points", "captives", "resignation"}
