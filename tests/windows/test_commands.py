"""Every command on Windows's Python, in a folder with spaces and Chinese in its name."""

import csv
import functools
import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import openpyxl
import pytest

from benchmarks.editor_client import Editor
from referee.cli.main import COMMANDS
from tests.service.guest import until
from tests.service.test_new_games import play_as
from tests.service.web_guest import WebGuest
from tests.windows.wine import PATIENCE, ROOT, Windows, booted, finish, press_ctrl_c

SAMPLES = ROOT / "tests/samples"
BOT = r".\my bots\隨機.py"
# As Notepad may save it.
HOUSE_RULE = "\ufeff# 快一點\r\nextends kn_beta46\r\n\r\nset   captives_to_win = 1\r\n".encode()
# Starts a child that has no parent and no console, says so, and never takes its seat.
SPAWNER = """
import subprocess, sys, time
sleep = [sys.executable, "-c", "import time; open('orphan', 'w').close(); time.sleep(900)"]
start = f"import subprocess; subprocess.Popen({sleep!r}, creationflags=subprocess.DETACHED_PROCESS)"
subprocess.run([sys.executable, "-c", start])
time.sleep(900)
"""
CHECKS = "restart", "restarted_bot", "tls"
OVER_BUDGET = """
import json
from referee.executor import Budget, Executor
work = "any(n < 0 for n in range(10**12))", "any(n < 0 for kept in [b'x' * 2**28] for n in range(10**12))", "1 + 1"
with Executor(1, budget=Budget(1, 200 << 20)) as executor:
    print(json.dumps(list(executor.map(eval, work, lost=lambda _, why: why))))
"""
TESTED = set()


def runs(*commands):
    """Marks a test under Wine, which fails unless it has run these commands."""

    def marked(test):
        @functools.wraps(test)
        def checked(windows, **others):
            test(windows, **others)
            assert windows.commands >= set(commands)

        TESTED.update(commands)
        return pytest.mark.slow(checked)

    return marked


@pytest.fixture(scope="module")
def _wine():
    with booted():
        yield


@pytest.fixture
def windows(_wine, tmp_path):
    (folder := tmp_path / "我的 卡牌 (new)").mkdir()
    (folder / "my bots").mkdir()
    bot = (ROOT / "clients/python/examples/random_bot.py").read_text("utf-8")
    (folder / "my bots/隨機.py").write_text(f"{bot}print('再見')\n", "utf-8")
    (folder / "快 攻.rules").write_bytes(HOUSE_RULE)
    yield (user := Windows(folder))
    user.await_no_processes()


def on_linux(windows, *words):
    command = [sys.executable, "-m", "referee", *words]
    done = subprocess.run(command, cwd=windows.folder, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def line_of(process):
    line = process.stdout.readline().decode()
    assert line, process.stderr.read().decode()
    return line.removesuffix("\n")


def test_every_command_has_a_test_here():
    assert set(COMMANDS) == TESTED


@runs("cards", "test", "play", "audit")
def test_a_chinese_workbook_becomes_a_tested_game_and_an_audited_match(windows):
    windows.code_page = 950
    book = openpyxl.Workbook()
    for row in csv.reader((SAMPLES / "cards/cards_zh.csv").read_text("utf-8-sig").splitlines()):
        book.active.append([int(cell) if cell.isdecimal() else cell or None for cell in row])
    book.save(windows.folder / "卡 表.xlsx")
    cards = windows.json("cards", "kn_beta46", "--import", r".\卡 表.xlsx", "--whole-pool", "-o", "新 卡.rules")[
        "cards"
    ]
    assert (len(cards), sum(card["copies"] for card in cards)) == (10, 39)
    assert windows.json("test", "新 卡.rules", "--games", "2")["passed"]
    playing = "play", "新 卡.rules", "--seats", "random", "--seed", "1", "--lang", "zh-Hant", "--log", "對 局.jsonl"
    story = windows.referee(*playing)
    assert "獲勝者" in story
    assert any(card["title"] in story for card in cards)
    auditing = "audit", "對 局.jsonl", "--rules", "新 卡.rules"
    assert windows.referee(*auditing) == on_linux(windows, *auditing)


@runs("check", "fmt", "describe", "compile", "translate")
def test_the_authors_tools_give_what_they_give_on_linux(windows):
    (windows.folder / "錯.rules").write_text("extends kn_beta46\nset 勝利 = 1\n", "utf-8")
    assert re.search("錯.rules:2:5.*勝利", "".join(windows.run("referee", "check", "錯*", status=1)))
    assert windows.json("describe", "快 攻.rules") == json.loads(on_linux(windows, "describe", "快 攻.rules", "--json"))
    windows.referee("fmt", "快 攻.rules")
    assert (
        windows.folder / "快 攻.rules"
    ).read_bytes() == "# 快一點\nextends kn_beta46\n\nset captives_to_win = 1\n".encode()
    for system, run in ("windows", windows.referee), ("linux", lambda *words: on_linux(windows, *words)):
        run("compile", "kuhn_poker", "--wasm", f"{system}.wasm")
    assert (windows.folder / "windows.wasm").read_bytes() == (windows.folder / "linux.wasm").read_bytes()
    windows.referee("translate", "kn_beta46", "--lang", "zh-Hant")
    on_linux(windows, "translate", "kn_beta46", "--lang", "zh-Hant", "--check")
    assert b"\r" not in (windows.folder / "kn_beta46.zh-Hant.po").read_bytes()


@runs("lsp")
def test_an_editor_is_told_of_mistakes_and_led_to_a_file_on_its_drive(windows, monkeypatch):
    def uri(name):
        return f"file:///z%3A{quote(str(windows.folder / name))}"

    (windows.folder / "基礎.rules").write_bytes(b"extends kuhn_poker\r\noption mine = 1\r\n")
    with windows.started("referee", "lsp") as process:
        with monkeypatch.context() as patch:
            patch.setattr(subprocess, "Popen", lambda *_, **__: process)
            editor = Editor()
        editor.write(uri("新.rules"), "extends 基礎\r\nset mine = 2\r\nset mien = 3\r\n")
        assert [found["range"]["start"] for found in editor.diagnostics(uri("新.rules"))] == [
            {"line": 2, "character": 4}
        ]
        place = {"textDocument": {"uri": uri("新.rules")}, "position": {"line": 1, "character": 5}}
        assert quote("基礎.rules") in json.dumps(editor.request("textDocument/definition", place))
        assert editor.leave() == 0


@runs("simulate")
def test_a_seed_gives_the_games_of_linux_on_workers_and_in_webassembly(windows):
    def games(report):
        return {name: value for name, value in report.items() if "second" not in name and name != "engine"}

    simulating = "simulate", "快 攻.rules", "--games", "40", "--seed", "1"
    expected = games(json.loads(on_linux(windows, *simulating, "--workers", "1", "--json")))
    for engine, workers in ("python", "2"), ("wasm", "1"):
        report = windows.json(*simulating, "--engine", engine, "--workers", workers)
        assert (report["engine"], games(report)) == (engine, expected)


@runs("tournament", "audit", "site", "tables")
def test_a_tournament_goes_on_and_is_audited_on_the_other_system(windows):
    def results(folder):
        return (windows.folder / folder / "results.jsonl").read_bytes()

    cup = "tournament", "leduc_poker", "random", "mcts:5", "--seed", "1"
    on_linux(windows, *cup, "--rounds", "2", "--out", "linux", "--workers", "1")
    windows.referee(*cup, "--rounds", "2", "--out", "春季 盃", "--workers", "2")
    assert results("春季 盃") == results("linux")
    on_linux(windows, "audit", "春季 盃")
    # A line that a crash cut short is written again.
    (windows.folder / "linux/results.jsonl").write_bytes(results("linux")[:-9])
    windows.referee(*cup, "--rounds", "3", "--out", "linux", "--workers", "1")
    assert results("linux").startswith(results("春季 盃"))
    assert windows.json("audit", "linux\\", "--workers", "1")["summary"]["valid"] == 6
    windows.referee("site", "春季 盃", "--out", "網 站")
    assert "\\" not in "".join(
        re.findall('href="(.*?)"', page := (windows.folder / "網 站/index.html").read_text("utf-8"))
    )
    assert "mcts:5" in page
    windows.referee("tables", r"春季 盃\logs\*.jsonl", "--sqlite", "表.db", "--csv", "表", "--workers", "1")
    with closing(sqlite3.connect(windows.folder / "表.db")) as tables:
        assert tables.execute("SELECT count(*) FROM matches").fetchall() == [(4,)]
    assert (windows.folder / "表/matches.csv").read_bytes().count(b"\n") == 5


@runs("replay", "audit")
def test_a_log_and_receipt_from_linux_are_judged_and_told_alike(windows):
    for name in ("house_rules.jsonl.gz", "house_rules.receipt.json"):
        shutil.copy(SAMPLES / "logs" / name, windows.folder)
    auditing = "audit", "house_rules.jsonl.gz", "--receipt", "house_rules.receipt.json"
    assert windows.referee(*auditing) == on_linux(windows, *auditing)
    telling = "replay", "house_rules.jsonl.gz", "--lang", "zh-Hans"
    windows.run("cmd", "/c", "referee", *telling, ">", "story.txt")
    assert (windows.folder / "story.txt").read_bytes() == on_linux(windows, *telling).encode()


@runs("serve", "join", "matches", "event", "signup", "enter", "withdraw", "results", "export", "rotate")
def test_a_server_holds_a_match_and_an_event_and_stops_at_ctrl_c(windows):
    windows.code_page = 936
    with windows.started("referee", "serve", "--listen", "127.0.0.1:0", "--db", "比賽 #1.db") as server:
        windows.settings["REFEREE_ADDRESS"] = line_of(server).removeprefix("listening on ")
        assert (
            "another server"
            in windows.run("referee", "serve", "--db", "比賽 #1.db", "--listen", "127.0.0.1:0", status=2)[1]
        )

        match = windows.json("join", "--new", "kuhn_poker", "--no-seat")
        assert match["match"] in windows.referee("matches", "list")
        with windows.started("referee", "join", match["seat_tokens"][0], "--as", BOT, "--log", "bot.jsonl") as bot:
            joining = "join", match["seat_tokens"][1], "--log", "我 的.jsonl", "--receipt", "收據.json"
            told = windows.referee(*joining, "--lang", "zh-Hans", typed="\ufeff帮助\r\n1\r\n1\r\n".encode())
            assert "再見" in finish(bot)[1]
        assert 'referee audit "我 的.jsonl" --receipt 收據.json' in told
        assert "帮助" in told and "\ufeff" not in told
        on_linux(windows, "audit", "我 的.jsonl", "--receipt", "收據.json")

        clocks = "--start-seconds", str(PATIENCE), "--move-seconds", str(PATIENCE)
        event = windows.referee("event", "open", "kuhn_poker", "--form", "round-robin", *clocks).strip()
        invitation = windows.referee("event", "invite", event, "--uses", "2").strip()
        ann, bo = (windows.referee("signup", invitation, name, "--kept", name).strip() for name in ("阿安", "Bo"))
        assert windows.json("withdraw", ann, "--undo", "--kept", "阿安") == {"event": event, "active": True}
        windows.referee("event", "start", event)
        with windows.started("referee", "enter", bo, "--as", "random", "--kept", "Bo") as other:
            assert len(windows.json("enter", ann, "--as", BOT, "--kept", "阿安")["matches"]) == 2
            finish(other)
        assert len(windows.json("results", ann, "--logs", "我的 logs")["logs"]) == 2
        windows.referee("export", "--db", "比賽 #1.db", "--event", event, "--out", "盃")
        on_linux(windows, "audit", "盃", "--kept", "阿安")
        windows.referee("export", "--db", "比賽 #1.db", "--backup", "copy.db")

        press_ctrl_c(server)
        entries = [json.loads(line)["event"] for line in finish(server)[1].splitlines()]
    assert [entry for entry in entries if entry in ("limits_polled", "worker_lost", "library_warning", "stopped")] == [
        "limits_polled",
        "stopped",
    ]
    assert len(json.loads(on_linux(windows, "export", "--db", "copy.db", "--out", "all", "--json"))["logs"]) == 3
    assert len(windows.json("rotate", "--db", "比賽 #1.db")["replaced"]) == 1


@runs("play")
def test_a_browser_is_served_whatever_the_registry_says_and_ctrl_c_keeps_the_log(windows):
    windows.run("reg", "add", r"HKCR\.js", "/v", "Content Type", "/d", "text/plain", "/f")
    windows.settings["BROWSER"] = "cmd /c rem %s"
    with windows.started("referee", "play", "--web", "kuhn_poker", "--log", "web.jsonl") as process:
        line_of(process)
        url, _, token = line_of(process).removeprefix("Seat 0: ").partition("/#match=")
        get = build_opener(ProxyHandler({})).open
        with (
            get(url) as page,
            get(f"{url}/{re.search(r'[-/.A-Za-z0-9_]+[.]js', page.read().decode())[0].lstrip('./')}") as script,
        ):
            assert script.headers.get_content_type() == "text/javascript"
        with pytest.raises(HTTPError, match="404"):
            get(f"{url}/what%3F")
        assert play_as(WebGuest(url), token).HasField("result")
        press_ctrl_c(process)
        finish(process)
    on_linux(windows, "audit", "web.jsonl")


@runs("conformance")
def test_a_bot_is_killed_and_started_again_for_conformance(windows):
    report = windows.json("conformance", BOT, "--patience", str(PATIENCE), *(f"--only={name}" for name in CHECKS))
    assert [check["passed"] for check in report["checks"]] == [True] * len(CHECKS)


@runs("tournament")
@pytest.mark.parametrize("stop", ["Ctrl-C", "killed"])
def test_nothing_that_a_bot_started_outlives_a_tournament(windows, stop):
    (windows.folder / "spawner.py").write_text(SPAWNER)
    cup = "tournament", "kuhn_poker", "random", "spawner.py", "--out", "cup", "--start-seconds", "0"
    with windows.started("referee", *cup, "--workers", "2" if stop == "killed" else "1") as process:
        until((windows.folder / "orphan").exists)
        if stop == "killed":
            process.kill()
        else:
            assert "still running" in windows.run("referee", *cup, status=2)[1]
            press_ctrl_c(process)
            finish(process, 130)
    windows.await_no_processes()


@runs("cards")
def test_a_file_that_is_open_or_cannot_exist_is_refused_before_the_work(windows):
    (windows.folder / "open.csv").write_bytes(b"mine")
    holding = "file = open('open.csv'); print(flush=True); input()"
    with windows.started("python", "-c", holding) as excel:
        line_of(excel)
        for name, cause in ("open.csv", "another program"), ("at 12:30.csv", "no file of this name"):
            assert cause in windows.run("referee", "cards", "kuhn_poker", "--csv", name, "--force", status=2)[1]
        finish(excel, typed=b"\n")
    assert [(file.name, file.read_bytes()) for file in windows.folder.glob("*.csv")] == [("open.csv", b"mine")]


@runs("describe")
def test_output_is_utf8_unless_another_encoding_is_asked_for_and_may_go_unread(windows):
    for windows.code_page in (1252, 950, 936):
        usual = windows.run("python", "-c", "import locale; print(locale.getencoding())")[0]
        assert usual == f"cp{windows.code_page}\r\n"
        assert "简體.rules" in windows.run("referee", "describe", "简體.rules", status=2)[1]
    windows.settings["PYTHONIOENCODING"] = "cp950"
    with windows.started("referee", "describe", "简體.rules") as process:
        assert "\\u7b80體.rules".encode("cp950") in process.communicate(timeout=PATIENCE)[1]
    with windows.started("referee", "describe", "kuhn_poker") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait(PATIENCE)) == (b"", 141)


@runs()
def test_work_over_its_budget_is_stopped_although_the_system_has_no_limits(windows):
    (windows.folder / "budget.py").write_text(OVER_BUDGET)
    lost = json.loads(windows.run("python", "budget.py")[0])
    assert lost == ["it used more than 1 s of CPU time", "it needed more than 200 MiB of memory", 2]
    assert "does not enforce" in " ".join(windows.referee("audit", "--help").split())
