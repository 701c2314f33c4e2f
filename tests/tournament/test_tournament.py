"""`referee tournament`, with real workers, servers and bots."""

import json
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from referee.cli.main import main
from referee.ledger import audit_event
from referee.replay import Expected, audit_log
from tests.cli.manual import blocks, run_shell
from tests.test_executor import dask_cluster

ROOT = Path(__file__).parents[2]
BUILT_IN = "leduc_poker", "random", "greedy:2", "mcts:5", "--seed=1"
BOTS = {
    "crash.py": "play(lambda turn: 1 / 0)",
    "hang.py": "play(lambda turn: time.sleep(3600))",
    "cheat.py": "play(lambda turn: Move('peek'), retries=10**6)",
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tournament(capfd, *words):
    status = main(["tournament", *words])
    return status, *capfd.readouterr()


def results(folder):
    return [json.loads(line) for line in Path(folder, "results.jsonl").read_text("utf-8").splitlines()]


def verdicts(folder):
    key = json.loads(Path(folder, "standings.json").read_text())["key"]
    return [audit_log(log.read_bytes(), Expected(keys=(key,))) for log in sorted(Path(folder, "logs").iterdir())]


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def running(*words):
    command = [sys.executable, "-m", "referee", "tournament", *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.slow
def test_a_seed_gives_the_same_results_on_any_workers_and_every_log_passes_audit(capfd, tmp_path):
    status, out, _ = tournament(capfd, *BUILT_IN, "--rounds=3", "--workers=1", "--json")
    assert status == 0 and json.loads(out) == json.loads(Path("tournament/standings.json").read_text())
    assert [row["played"] for row in json.loads(out)["standings"]] == [12, 12, 12]
    _, out, _ = tournament(capfd, *BUILT_IN, "--rounds=3", "--workers=2", "--csv")
    assert out == Path("tournament/standings.csv").read_text() and results("tournament-2") == results("tournament")
    for verdict, result in zip(verdicts("tournament-2"), results("tournament"), strict=True):
        assert verdict.valid and verdict.checks["expected_key"] == "passed"
        assert (verdict.result["payoffs"], list(verdict.names.values())) == (result["payoffs"], result["seats"])
    seeds = {json.loads(log.read_text().splitlines()[-2])["seed"] for log in Path("tournament/logs").iterdir()}
    assert len(seeds) == 18, "no two matches may share a deal"


@pytest.mark.slow
def test_a_dask_cluster_gives_those_results_too(capfd, tmp_path):
    tournament(capfd, *BUILT_IN, "--rounds=2", "--workers=1", "--out=local")
    with dask_cluster(tmp_path) as (address, _):
        assert tournament(capfd, *BUILT_IN, "--rounds=2", "--scheduler", address, "--out=cluster")[0] == 0
    assert results("cluster") == results("local") and all(verdict.valid for verdict in verdicts("cluster"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bad", "flags", "why"),
    [
        ("crash.py", ["--move-seconds=0"], "exited with status 1"),
        ("cheat.py", ["--move-seconds=0", "--illegal-moves=3"], "sent 3 illegal moves"),
        ("hang.py", ["--move-seconds=2"], "ran out of time"),
    ],
)
def test_a_bad_bot_forfeits_and_the_tournament_goes_on(bad, flags, why, capfd, tmp_path):
    (tmp_path / bad).write_text(f"import time\nfrom referee_client import *\nprint('hello')\n{BOTS[bad]}\n")
    words = "kuhn_poker", bad, "random", "--rounds=1", "--workers=1", "--start-seconds=0", "--json", *flags
    status, out, err = tournament(capfd, *words)
    assert status == 0 and f"{why}, and forfeits. See tournament/stderr/000002-seat1.txt" in err
    assert [(row["wins"], row["forfeits"]) for row in json.loads(out)["standings"]] == [(2, 0), (0, 2)]
    kept = Path("tournament/stderr/000001-seat0.txt").read_text()
    assert kept.startswith("hello") and ("ZeroDivisionError" in kept) == (bad == "crash.py")
    assert [verdict.valid and not verdict.header["fixed_seed"] for verdict in verdicts("tournament")] == [True, True]
    Path("tournament/results.jsonl").unlink()
    assert tournament(capfd, *words, "--out=tournament")[:2] == (0, out), "forfeits are counted from the logs alone"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("other", "start_seconds", "reason"), [("sleep 0.5; exit 4", 0, "forfeit"), ("sleep 60", 2, "timeout")]
)
def test_a_bot_that_never_takes_its_seat_does_not_win_and_is_named_in_the_log(other, start_seconds, reason, capfd):
    bots = "quick=sh -c 'exit 3'", f"slow=sh -c '{other}'"
    _, out, err = tournament(capfd, "kuhn_poker", *bots, "--rounds=1", f"--start-seconds={start_seconds}", "--json")
    assert [(row["wins"], row["forfeits"]) for row in json.loads(out)["standings"]] == [(0, 2), (0, 2)]
    assert "exited with status 3" in err
    found = [verdict.to_json() for verdict in verdicts("tournament")]
    assert [(one["valid"], one["reason"], one["winners"]) for one in found] == [(True, reason, [])] * 2
    assert [one["names"] for one in found] == [["quick", "slow"], ["slow", "quick"]]


@pytest.mark.slow
def test_a_bank_that_a_bot_really_uses_up_passes_the_audit_of_the_folder(capfd):
    Path("slow.py").write_text(
        "import time\nfrom referee_client import play\nplay(lambda turn: time.sleep(0.9) or turn.moves[0])\n"
    )
    clocks = "--bank-seconds=2", "--increment-seconds=0.1", "--start-seconds=0"
    assert tournament(capfd, "goofspiel", "slow.py", "random", "--rounds=1", *clocks)[0] == 0
    assert [result["reason"] for result in results("tournament")] == ["timeout"] * 2
    assert audit_event("tournament").valid


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can find a process that has left its group")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_process_is_left_however_the_tournament_ends(how, tmp_path):
    # The bot never takes its seat, ignores SIGTERM, and has a child in a session of its own.
    Path("stubborn.sh").write_text("trap '' TERM\nsetsid sleep 3600 &\ntouch started-$$\nsleep 3600\n")
    with running("kuhn_poker", "sh stubborn.sh", "random", "--workers=2", "--start-seconds=0") as process:
        wait_until(lambda: len(list(tmp_path.glob("started-*"))) == 2)
        family = psutil.Process(process.pid).children(recursive=True)
        assert len(family) >= 9
        process.send_signal(how)
        assert process.wait(60) == (130 if how == signal.SIGINT else -how)
    wait_until(lambda: not any(map(is_alive, family)))


@pytest.mark.slow
def test_an_interrupted_tournament_resumes_to_the_same_results(capfd):
    words = *BUILT_IN, "--workers=1", "--json"
    with running(*words, "--rounds=100000") as process:
        wait_until(Path("tournament/logs/000005.jsonl").exists)
        assert "still running" in tournament(capfd, *words)[2]
        process.terminate()
        out, err = process.communicate(timeout=60)
    assert process.returncode == 130 and json.loads(out)["complete"] is False and "resumes" in err
    first = Path("tournament/logs/000001.jsonl").read_bytes()
    rounds = f"--rounds={len(results('tournament')) // 6 + 2}"
    # As after a power cut: the last result is cut short.
    with open("tournament/results.jsonl", "a") as file:
        file.write('{"match": ')
    status, _, err = tournament(capfd, *words, rounds)
    assert status == 0 and "matches already" in err and Path("tournament/logs/000001.jsonl").read_bytes() == first
    tournament(capfd, *words, rounds, "--out=unbroken")
    assert results("tournament") == results("unbroken") and all(verdict.valid for verdict in verdicts("tournament"))


def test_a_folder_of_the_first_format_resumes(capfd):
    shutil.copytree(ROOT / "tests/samples/tournament", "cup")
    status, out, err = tournament(
        capfd, "cup/coin.rules", "random", "greedy", "--seed=1", "--rounds=2", "--out=cup", "--json"
    )
    assert (status, json.loads(out)["matches"]) == (0, 4) and "has 2 of the 4 matches" in err


CUP = "kuhn_poker", "random", "greedy:2", "--workers=1", "--out=cup", "--json"


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def rewrite(name, change):
    file = Path("cup", name)
    file.write_bytes(change(file.read_bytes()))


@pytest.fixture(params=[1, 2], ids=["format 1", "format 2"])
def finished(capfd, request):
    """The standings of a tournament of four matches, whose deals cannot be made again."""
    out = tournament(capfd, *CUP, "--rounds=2")[1]
    if request.param == 1:
        Path("cup/ledger.jsonl").unlink()
        rewrite("tournament.json", lambda text: text.replace(b'"format": 2', b'"format": 1'))
        out = tournament(capfd, *CUP, "--rounds=2")[1]
    return json.loads(out)


def only_format(number):
    return pytest.mark.parametrize("finished", [number], indirect=True)


def ledger():
    return [json.loads(line)["entry"] for line in Path("cup/ledger.jsonl").read_bytes().splitlines()]


def cut_ledger(entries):
    rewrite("ledger.jsonl", lambda text: b"".join(text.splitlines(True)[:entries]))


@pytest.mark.parametrize("harm", [None, lambda log: b"", lambda log: log[:-300], lambda log: b"\0" * 9 + log[9:]])
def test_a_match_whose_log_is_lost_keeps_its_result_and_is_not_played_again(harm, finished, capfd):
    rewrite("logs/000002.jsonl", harm) if harm else Path("cup/logs/000002.jsonl").unlink()
    before = contents("cup/logs")
    status, out, err = tournament(capfd, *CUP, "--rounds=2")
    assert (status, json.loads(out)) == (0, finished | {"without_log": [2]}) and "000002.jsonl is missing or" in err
    assert contents("cup/logs") == before
    assert tournament(capfd, *CUP, "--rounds=3")[0] == 0 and len(results("cup")) == 6
    assert contents("cup/logs").items() > before.items()


@pytest.mark.parametrize(
    "harm", [None, lambda text: text[:200], lambda text: text[:-1], lambda text: text[: text.index(b"\n") + 1]]
)
def test_results_that_are_lost_are_written_again_from_the_logs(harm, finished, capfd):
    before = contents("cup")
    rewrite("results.jsonl", harm) if harm else Path("cup/results.jsonl").unlink()
    assert tournament(capfd, *CUP, "--rounds=2")[0] == 0 and contents("cup") == before


def test_results_as_an_editor_saves_them_are_read(finished, capfd):
    rewrite("results.jsonl", lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n") + b"\r\n")
    assert json.loads(tournament(capfd, *CUP, "--rounds=2")[1]) == finished


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (
            {"results.jsonl": lambda text: text.replace(b'"decisions": ', b'"decisions": 1')},
            "not the result of match 1",
        ),
        ({"results.jsonl": lambda text: text.split(b"\n", 1)[1]}, "not the result of match 1"),
        ({"results.jsonl": lambda _: b"", "logs/000001.jsonl": lambda _: b""}, "match 1 has been played"),
        ({"results.jsonl": lambda _: b"", "logs/000004.jsonl": lambda _: b""}, "match 4 has been played"),
        (
            {
                "results.jsonl": lambda _: b"",
                "logs/000001.jsonl": lambda log: log.replace(b'"decisions":', b'"decisions":1'),
            },
            "000001.jsonl is damaged",
        ),
        (
            {"results.jsonl": lambda _: b"", "logs/000001.jsonl": lambda _: Path("cup/logs/000002.jsonl").read_bytes()},
            "of another match",
        ),
        (
            {"results.jsonl": lambda _: b"", "logs/000003.jsonl": lambda _: Path("cup/logs/000001.jsonl").read_bytes()},
            "either cup/logs/000001.jsonl or cup/logs/000003.jsonl is a copy",
        ),
    ],
)
@only_format(1)
def test_a_folder_without_a_ledger_that_contradicts_itself_is_refused(changes, cause, finished, capfd):
    check_is_refused(changes, cause, capfd)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"results.jsonl": lambda text: text.split(b"\n", 1)[1]}, "not the result of match 1"),
        ({"logs/000003.jsonl": lambda _: Path("cup/logs/000001.jsonl").read_bytes()}, "000003.jsonl is damaged, or of"),
        ({"ledger.jsonl": lambda text: text.replace(b'"decisions":', b'"decisions":1')}, "changed after it was signed"),
        ({"ledger.jsonl": lambda text: text.split(b"\n", 1)[1]}, "ledger.jsonl:1: this is entry 2"),
        ({"ledger.jsonl": lambda text: b"".join(text.splitlines(True)[:3])}, "match 1 has been played"),
        ({"ledger.jsonl": lambda _: b""}, "match 1 has been played"),
    ],
)
@only_format(2)
def test_a_folder_that_contradicts_its_ledger_is_refused(changes, cause, finished, capfd):
    check_is_refused(changes, cause, capfd)


def check_is_refused(changes, cause, capfd):
    for name, change in changes.items():
        rewrite(name, change)
    before = contents("cup/logs")
    status, _, err = tournament(capfd, *CUP, "--rounds=3")
    assert status == 2 and cause in err and contents("cup/logs") == before and Path("cup/standings.json").exists()


@only_format(2)
def test_a_match_whose_log_and_result_are_both_lost_keeps_the_result_in_the_ledger(finished, capfd):
    before = results("cup")
    for name in ("results.jsonl", "logs/000004.jsonl"):
        Path("cup", name).unlink()
    assert json.loads(tournament(capfd, *CUP, "--rounds=2")[1]) == finished | {"without_log": [4]}
    assert results("cup") == before


@only_format(2)
@pytest.mark.parametrize("has_log", [True, False])
def test_after_a_crash_a_match_is_begun_again_only_if_it_left_no_log_and_the_ledger_says_so(has_log, finished, capfd):
    announced, before = [entry for entry in ledger() if entry["type"] == "pairing"][-1], contents("cup/logs")
    cut_ledger(len(ledger()) - 2)
    rewrite("ledger.jsonl", lambda text: text + b'{"entry":{"deci')
    rewrite("results.jsonl", lambda text: b"".join(text.splitlines(True)[:3]))
    for name in ("standings.json", "standings.csv", *["logs/000004.jsonl"] * (not has_log)):
        Path("cup", name).unlink()
    assert tournament(capfd, *CUP, "--rounds=2")[0] == 0 and (contents("cup/logs") == before) == has_log
    assert [entry["replaces"] for entry in ledger() if "replaces" in entry] == [announced["match"]] * (not has_log)
    assert main(["audit", "cup", "--workers=1"]) == 0


@pytest.mark.parametrize("bot", ["greedy:2", pytest.param("bot.py", marks=pytest.mark.slow)])
def test_a_tournament_keeps_its_rules_when_a_bundled_file_has_changed(bot, capfd):
    """A copy beside the house rule stands for the bundled file of an earlier release."""
    Path("kuhn_poker.rules").write_text((ROOT / "rules/kuhn_poker.rules").read_text() + "# Since reworded.\n")
    Path("mine.rules").write_text("extends kuhn_poker\n")
    Path("bot.py").write_text("from referee_client import play\nplay(lambda turn: turn.moves[0])\n")
    words = "mine.rules", "random", bot, "--workers=1", "--out=cup", "--json"
    begun = json.loads(tournament(capfd, *words, "--rounds=1")[1])["rules_hash"]
    Path("kuhn_poker.rules").unlink()
    status, _, err = tournament(capfd, *words, "--rounds=2")
    assert status == 0 and "the bundled rules have changed" in err
    assert [(verdict.valid, verdict.header["rules_hash"]) for verdict in verdicts("cup")] == [(True, begun)] * 4
    Path("mine.rules").write_text("extends kuhn_poker\n# The user's own file is another matter.\n")
    status, _, err = tournament(capfd, *words, "--rounds=3")
    assert status == 2 and "differs in its rules" in err


PARTNERS = """\
seats 4
var Seat.score = 0
def total(me: Seat) = me.score + next(next(me)).score
def estimate(me: Seat) = me.score
decision turn
move bid(n in 0 to 9) in turn:
    me.score = n
rule main:
    for s in seats:
        ask s: turn
    finish points won by [s for s in seats if total(s) > total(next(s))]
"""


@pytest.mark.parametrize("teams", ["", "teams 2\n"], ids=["undeclared", "declared"])
def test_each_bot_meets_each_as_partner_and_the_one_that_carries_its_side_is_first(teams, capfd):
    Path("partners.rules").write_text(PARTNERS + teams)
    bots = "random", "random", "random", "greedy"
    _, out, _ = tournament(capfd, "partners.rules", *bots, "--rounds=6", "--seed=1", "--workers=1", "--json")
    pairs = Counter(frozenset(result["seats"][side::2]) for result in results("tournament") for side in (0, 1))
    assert len(pairs) == 6 and len(set(pairs.values())) == 1
    assert json.loads(out)["standings"][0]["name"] == "greedy"


@pytest.mark.parametrize("other", [("goofspiel",), (CUP[0], "--set=ante=2")])
def test_a_log_of_other_rules_never_becomes_a_result(other, finished, capfd):
    assert tournament(capfd, *other, *CUP[1:], "--rounds=1", "--out=other")[0] == 0
    shutil.copy("other/logs/000001.jsonl", "cup/logs/000001.jsonl")
    rewrite("results.jsonl", lambda _: b"")
    status, _, err = tournament(capfd, *CUP, "--rounds=2")
    assert status == 2 and "cup/logs/000001.jsonl is the log of a match with other rules or options" in err
    assert results("cup") == []


def test_an_audit_of_the_whole_folder_judges_only_its_logs(finished, capfd):
    assert main(["audit", "cup", "--workers=1"]) == 0
    assert "4 valid, 0 not valid" in capfd.readouterr().out


def test_without_its_private_key_a_tournament_still_publishes_the_key_that_signed_it(finished, capfd):
    Path("cup/referee.key").unlink()
    before = contents("cup")
    assert tournament(capfd, *CUP, "--rounds=2")[0] == 0 and contents("cup") == before
    status, out, err = tournament(capfd, *CUP, "--rounds=3")
    old, new = json.loads(out)["keys"]
    assert (status, json.loads(out)["key"]) == (0, finished["key"]) and f"{new} from match 5" in err
    assert all(audit_log(log, Expected(keys=(old, new))).valid for log in contents("cup/logs").values())


def test_results_of_another_program_are_not_taken_for_a_tournaments(capfd):
    Path("results.jsonl").write_text("mine")
    assert tournament(capfd, *CUP, "--out=.")[0] == 2 and contents(".") == {Path("results.jsonl"): b"mine"}


@pytest.mark.slow
def test_tables_in_files_tell_excel_that_they_are_utf_8_and_those_in_pipes_do_not():
    def run(*words, **where):
        return subprocess.run([sys.executable, "-m", "referee", *words, "--csv"], check=True, **where).stdout

    cup = "tournament", "kuhn_poker", "小明=random", "random", "--rounds=1", "--workers=1", "--out=cup"
    for words in (cup, ("audit", "cup/logs", "--workers=1")):
        with open("table.csv", "wb") as file:
            run(*words, stdout=file)
        piped = run(*words, stdout=subprocess.PIPE)
        assert "小明".encode() in piped and Path("table.csv").read_bytes() == b"\xef\xbb\xbf" + piped
    assert Path("cup/standings.csv").read_bytes().startswith(b"\xef\xbb\xbfrank,")


def test_nothing_of_anothers_is_written_over(capfd, tmp_path):
    words = "kuhn_poker", "random", "greedy", "--workers=1", "--out=cup"
    tournament(capfd, *words, "--rounds=2")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    for more, cause in [
        (["--set=ante=2", "--seed=1"], "differs in its options, seed"),
        (["--rounds=1"], "raise --rounds"),
        (["--out=."], "has other files in it"),
        (["--out=cup/results.jsonl"], "is a file"),
    ]:
        status, _, err = tournament(capfd, *words, *more)
        assert status == 2 and cause in err
    assert before == {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    Path("cup/results.jsonl").write_text(
        Path("cup/results.jsonl").read_text().replace('"payoffs": [', '"payoffs": [0, ')
    )
    assert "results.jsonl:1: this is not the result of match 1" in tournament(capfd, *words)[2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["random"], "from 2 to"),
        (["random", "human"], "is for bots"),
        (["random", "true", "--scheduler=tcp://127.0.0.1:0"], "built-in bots only"),
        (["random", "random", "--rounds=9999999"], "at most 10,000,000"),
        (["random", "random", "--json", "--csv"], "not both"),
    ],
)
def test_wrong_usage_makes_no_folder(words, cause, capfd, tmp_path):
    status, _, err = tournament(capfd, "kuhn_poker", *words)
    assert status == 2 and cause in err and not any(tmp_path.iterdir())


@pytest.mark.slow
def test_the_tournaments_page_runs_as_written(tmp_path):
    told = run_shell(blocks(ROOT / "docs/tournaments.md", "sh"), tmp_path)
    assert "cup has 30 of the 36 matches" in told and "rank,name,rating,uncertainty" in told
