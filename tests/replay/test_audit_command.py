import csv
import gzip
import io
import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from referee.game import Source, load, rules_hash
from referee.replay.bulk import BUDGET
from referee.service.settings import Limits
from tests.replay.matches import DUEL, FORGER, ORGANISER, TIME, command, eventful, forged, game_of, records_of, seated
from tests.test_executor import dask_cluster

REFEREE = [sys.executable, "-m", "referee"]
NASTY = '=1+1\x1b[2J\n  passed    <b>"x"\u202e'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Two good logs, a forged one and one that is no log at all."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "logs/round 2").mkdir(parents=True)
    (tmp_path / "logs/a.jsonl").write_bytes(eventful().log)
    (tmp_path / "logs/b.jsonl").write_bytes(b"\x00\xff")
    (tmp_path / "logs/c.jsonl").write_bytes(eventful().log.replace(b"north", b"NORTH"))
    (tmp_path / "logs/round 2/d.jsonl.gz").write_bytes(gzip.compress(seated(match_id="m2").play().log))
    (tmp_path / "logs/notes.txt").write_text("not looked at")
    return tmp_path


def test_one_log_gets_a_line_for_each_check_and_what_is_unproven(folder, capsys):
    status, out, _ = command(capsys, "audit", "logs/a.jsonl")
    assert status == 0
    assert out.startswith("logs/a.jsonl: valid\n  passed    well formed\n")
    assert "  not made  signed by the expected key\n" in out
    assert "Still unproven:" in out


@pytest.mark.slow
def test_one_bad_file_never_stops_the_rest(folder, capsys):
    status, out, _ = command(capsys, "audit", "logs")
    assert status == 1
    assert "logs/c.jsonl: NOT VALID: line 3: this join record was changed" in out
    assert "2 valid, 2 not valid, 0 unreadable." in out
    os.mkfifo("logs/pipe.jsonl")
    status, out, _ = command(capsys, "audit", "missing.jsonl", "logs", "--json")
    logs = json.loads(out)["logs"]
    assert status == 2
    assert [log["valid"] for log in logs] == [False, True, False, False, False, True]
    assert "No such file" in logs[0]["error"] and "not a plain file" in logs[4]["error"]


def test_a_folder_with_no_logs_is_not_a_pass(tmp_path, capsys):
    status, _, err = command(capsys, "audit", tmp_path)
    assert status == 2 and "holds no file" in err


@pytest.mark.slow
def test_the_report_is_the_same_on_any_number_of_workers_and_on_dask(folder, capsys):
    alone = command(capsys, "audit", "logs", "--json", "--workers", 1)
    assert command(capsys, "audit", "logs", "--json", "--workers", 3) == alone
    (folder / "elsewhere").mkdir()
    with dask_cluster(folder / "elsewhere") as (address, _):
        assert command(capsys, "audit", "logs", "--json", "--scheduler", address)[:2] == alone[:2]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_a_log_may_come_on_standard_input(name):
    done = subprocess.run([*REFEREE, "audit", name, "--json"], input=gzip.compress(eventful().log), capture_output=True)
    assert (done.returncode, json.loads(done.stdout)["logs"][0]["valid"]) == (0, True)


def test_expected_rules_key_and_receipt_are_given_by_flags(folder, capsys):
    (folder / "my copy.rules").write_bytes(b"\xef\xbb\xbf" + DUEL.replace("\n", "\r\n").encode())
    (folder / "seat.json").write_text(json.dumps(json.loads(eventful().receipt_file(1)), indent=2))

    def checks(*flags):
        status, out, _ = command(capsys, "audit", "logs/a.jsonl", "--json", "--rules", "my copy.rules", *flags)
        return status, {
            name: state for name, state in json.loads(out)["logs"][0]["checks"].items() if state != "passed"
        }

    assert checks("--key", ORGANISER.public_key, "--receipt", "seat.json") == (0, {})
    wrong = {"expected_rules": "failed", "expected_key": "failed", "receipt": "not_made"}
    assert checks("--key", FORGER.public_key, "--set", "rounds=2") == (1, wrong)
    status, _, err = command(capsys, "audit", "logs/a.jsonl", "--receipt", "logs/notes.txt")
    assert status == 2 and "logs/notes.txt is not a receipt" in err


@pytest.mark.slow
def test_among_many_logs_a_receipt_finds_its_match_or_shows_that_it_was_withheld(folder, capsys):
    logs = ["logs/a.jsonl", "logs/round 2"]
    (folder / "here.json").write_bytes(eventful().receipt_file(0))
    (folder / "gone.json").write_bytes(seated(match_id="m3").receipt_file(0))
    status, out, _ = command(capsys, "audit", *logs, "--json", "--receipt", "here.json")
    assert (status, [log["checks"]["receipt"] for log in json.loads(out)["logs"]]) == (0, ["passed", "not_made"])
    status, _, err = command(capsys, "audit", *logs, "--receipt", "gone.json")
    assert status == 1 and "a receipt for the match m3" in err


@pytest.mark.slow
def test_names_stay_text_in_the_terminal_and_in_a_spreadsheet(tmp_path, capsys):
    path = tmp_path / "\x1b[31m.jsonl"
    path.write_bytes(seated(names=(NASTY, NASTY), match_id=NASTY).play().log)
    for words in (["audit"], ["audit", "--json"], ["audit", "--csv"], ["replay"], ["replay", "--at", "1"]):
        status, out, err = command(capsys, *words, path)
        assert (status, err) == (0, "")
        assert "\x1b" not in out and "\u202e" not in out and "\n  passed    <b>" not in out
        if "--csv" in words:
            [row] = csv.DictReader(io.StringIO(out))
            assert row["match"].startswith("'=1+1") and row["names"].startswith("'=1+1")
            assert (row["valid"], row["chain_intact"], row["decisions"]) == ("true", "passed", "8")


def test_a_logs_rules_get_the_budgets_of_an_upload():
    assert (BUDGET.cpu_seconds, BUDGET.memory_bytes >> 20) == (Limits().worker_seconds, Limits().worker_megabytes)


@pytest.mark.slow
def test_rules_that_take_too_long_are_not_judged_and_the_report_names_the_flag(folder, capsys):
    cheap = 'game "Slow"\nseats 2\nvar n = 0\ndecision turn\nmove go in turn:\n    repeat 1: n = (n * 7 + 1) % 1000\n'
    cheap += "rule main:\n    while true:\n        ask active: turn\n"
    table = seated(game_of(cheap, "slow")).play(3000)
    table.take(table.match.forfeit(0, "resignation", TIME))
    records = records_of(table.log)
    records[1]["text"] = cheap.replace("repeat 1:", "repeat 90000:")
    records[0]["rules_hash"] = rules_hash([Source("slow", records[1]["text"])])
    (folder / "slow.jsonl").write_bytes(forged(records))
    status, out, _ = command(capsys, "audit", "slow.jsonl", "logs/a.jsonl", "--cpu-seconds", 2, "--json")
    slow, good = json.loads(out)["logs"]
    assert (status, good["valid"], slow["valid"], slow["problems"]) == (2, True, False, [])
    assert (slow["checks"]["chain_intact"], slow["checks"]["moves_legal"]) == ("passed", "not_made")
    assert slow["error"].endswith("it used more than 2 s of CPU time. Allow more with --cpu-seconds")
    status, _, err = command(capsys, "replay", "slow.jsonl", "--cpu-seconds", 1)
    assert status == 2 and "Allow more with --cpu-seconds" in err


@pytest.mark.slow
def test_rules_that_need_more_memory_than_the_audit_has_are_not_judged(folder, capsys):
    cheap = "seats 2\nvar n = 1\ndecision turn\nmove go in turn: n = dig(n to 9, 150)\nrule main: ask active: turn\n"
    cheap += "def dig(held: [Int], left: Int) -> Int = if left > 0 then dig(n to 9, left - 1) else count(held)\n"
    records = records_of(seated(game_of(cheap, "deep")).play().log)
    records[1]["text"] = cheap.replace("n to 9", "n to 99000")
    records[0]["rules_hash"] = rules_hash([Source("deep", records[1]["text"])])
    (folder / "deep.jsonl").write_bytes(forged(records))
    for word in ("audit", "replay"):
        status, out, err = command(capsys, word, "deep.jsonl", "--memory-mb", 300)
        assert status == 2 and "Allow more with --memory-mb" in out + err
        assert "NOT VALID" not in out and "FAILED" not in out


@pytest.mark.slow
def test_the_same_house_rule_under_another_name_is_said_to_differ_only_in_its_name(folder, capsys):
    for name in ("theirs", "mine"):
        (folder / f"{name}.rules").write_text("extends leduc_poker\nvar extra = 0\n")
    (folder / "log.jsonl").write_bytes(seated(load("theirs.rules")).play().log)
    status, out, _ = command(capsys, "audit", "log.jsonl", "--rules", "mine.rules")
    assert status == 1 and 'only a file\'s name differs: the log has "theirs" for "mine"' in out
    (folder / "mine.rules").write_text("extends leduc_poker\nvar extra = 1\n")
    assert "only a file's name" not in command(capsys, "audit", "log.jsonl", "--rules", "mine.rules")[1]


@pytest.mark.slow
def test_hostile_files_are_refused_for_what_they_are_under_a_small_memory_cap(folder, capsys):
    with open("huge.jsonl", "wb") as huge:
        huge.truncate(2**34)
    (folder / "bomb.jsonl.gz").write_bytes(gzip.compress(bytes(2**20)) * 20_000)
    (folder / "deep.jsonl").write_bytes(b'{"a":' * 10**6)
    (folder / "wide.jsonl").write_bytes(b'{"a":[' + b"[]," * 2 * 10**6 + b"0]}")
    files = ["huge.jsonl", "bomb.jsonl.gz", "deep.jsonl", "wide.jsonl"]
    status, out, _ = command(capsys, "audit", *files, "--json", "--memory-mb", 300, "--workers", 1)
    assert status == 1
    assert [[problem["check"] for problem in log["problems"]] for log in json.loads(out)["logs"]] == [
        ["well_formed"]
    ] * 4


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar_and_ctrl_c_a_report_of_what_was_done(folder):
    ours, theirs = pty.openpty()
    words = [*REFEREE, "audit", "--json", *["logs"] * 9000]
    with (
        open("report.json", "wb") as report,
        subprocess.Popen(words, stdout=report, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as audit,
        open(ours, "rb", buffering=0) as terminal,
    ):
        os.close(theirs)
        shown = b""
        while b"Auditing" not in shown or not os.path.getsize("report.json"):
            shown += terminal.read(4096)
        audit.send_signal(signal.SIGINT)
        while b"interrupted after" not in shown:
            shown += terminal.read(4096)
        assert audit.wait(120) == 130
    document = json.loads((folder / "report.json").read_text())
    assert document["summary"]["interrupted"]
    assert 0 < len(document["logs"]) < 36_000
