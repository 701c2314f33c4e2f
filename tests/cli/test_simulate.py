import html
import json
import os
import pty
import re
import shlex
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import metadata

import psutil
import pytest

from referee.cli.main import main
from tests.bots.small_games import NIM
from tests.test_executor import dask_cluster, wait_until


@pytest.fixture
def simulate(capsys):
    def run(*words, status=0):
        assert main(["simulate", *map(str, words)]) == status
        out, run.err = capsys.readouterr()
        return json.loads(out) if "--json" in words else out

    return run


@pytest.fixture
def bigger(tmp_path):
    (tmp_path / "bigger.rules").write_text("extends leduc_poker\nset ante = 5\n")
    return tmp_path / "bigger.rules"


def untimed(found):
    return found | {"seconds": None, "engine": None}


def test_the_json_has_what_the_contract_promises(simulate):
    found = simulate("kn_beta46", "--games", 20, "--seed", 1, "--json")
    assert found["games"] == 20 == sum(found["wins"]) + found["draws"] == sum(found["reasons"].values())
    assert found["decisions"] == sum(found["moves"].values())
    assert found["moves"]["put_back"] == 20 * 6
    assert found["seconds"] > 0
    assert simulate.err == ""


def test_the_text_shows_the_same_figures_and_a_seed_that_repeats_them(simulate):
    text = simulate("leduc_poker", "--games", 50, "--seats", "greedy, random")
    seed = re.search(r"seed (\d+)", text)[1]
    found = simulate("leduc_poker", "--games", 50, "--seats", "greedy,random", "--seed", seed, "--json")
    assert re.search(rf"seat 0 \(greedy\) +{found['wins'][0]} ", text)
    assert re.search(rf"raise +{found['moves']['raise']} ", text)


def test_an_aborted_game_is_counted_with_its_line_and_can_be_played_again(simulate, tmp_path):
    rules = tmp_path / "broken.rules"
    rules.write_text(NIM.replace("stones -= n", "stones -= n + 0 * (1 / (stones - 3))"))
    found = simulate(rules, "--games", 40, "--seed", 1, "--json")
    [fault] = found["faults"]
    assert 0 < fault["games"] == found["aborted"] == found["reasons"]["aborted"] == 40 - sum(found["wins"]) < 40
    assert found["draws"] == 0
    assert f"broken.rules:8: {fault['message']}" in simulate.err
    again = simulate(rules, "--games", 1, "--seed", 1, "--first-game", fault["first_game"], "--json")
    assert again["aborted"] == 1


def test_a_change_may_be_a_house_rule_as_rules_or_by_with_or_an_option(simulate, bigger):
    ways = [bigger], ["leduc_poker", "--with", bigger], ["leduc_poker", "--set", "ante=5"]
    first, *others = (simulate(*way, "--compare", "--games", 100, "--seed", 1, "--json") for way in ways)
    assert (first["base"]["options"]["ante"], first["variant"]["options"]["ante"]) == (1, 5)
    assert first["variant"]["label"] == "bigger, ante=5"
    assert [found["payoffs"] for found in others] == [first["payoffs"]] * 2


def test_with_and_set_are_compared_against_rules_as_given(simulate, bigger):
    found = simulate(bigger, "--set", "ante=7", "--compare", "--games", 2, "--json")
    assert (found["base"]["options"]["ante"], found["variant"]["options"]["ante"]) == (5, 7)


def test_a_comparison_prints_intervals_and_writes_its_page(simulate, tmp_path):
    page = tmp_path / "report.html"
    text = simulate("leduc_poker", "--set", "raise_limit=0", "--compare", "--games", 200, "--html", page)
    assert re.search(r"Decisions a game .*\) +4\.0 +[-+]\d", text)
    assert re.search(r"fold .* 0\.0% .*\*\n", text)
    assert "King of Spades" in text
    assert "King of Spades" in page.read_text("utf-8")


def test_names_cannot_steer_the_terminal(simulate, tmp_path):
    (tmp_path / "odd.rules").write_text('extends leduc_poker\nchange card king_of_spades: title "K\u202e王"\n', "utf-8")
    text = simulate(tmp_path / "odd.rules", "--compare", "--games", 200, "--seed", 1)
    assert "K\\u202e王" in text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--compare"], "needs a change"),
        (["--html", "report.html"], "needs --compare"),
        (["--seats", "random,random,random"], "has 2 seats, but 3"),
        (["--seats", "random,mtcs"], "Did you mean `mcts`"),
        (["--compare", "--set", "ante=2", "--games", 10**9, "--html", "no/folder/report.html"], "no/folder"),
    ],
)
def test_wrong_usage_is_refused_before_any_play(simulate, words, cause):
    assert simulate("leduc_poker", *words, status=2) == ""
    assert cause in simulate.err


def read_terminal(descriptor, shown):
    with open(descriptor, "rb", buffering=0) as terminal, suppress(OSError):
        while chunk := terminal.read(4096):
            shown += chunk


@pytest.mark.slow
@pytest.mark.parametrize("workers", ["1", "2"])
def test_ctrl_c_stops_the_workers_and_reports_the_games_that_the_bar_had_counted(simulate, workers):
    command = [sys.executable, "-m", "referee", "simulate", "kuhn_poker", "--games", str(10**9), "--seed", "1"]
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*command, "--json", "--workers", workers],
        stdout=subprocess.PIPE,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm", "NO_COLOR": "1", "COLUMNS": "100"},
    ) as process:
        try:
            os.close(theirs)
            # The terminal is read all along: once its buffer is full, the command waits to draw its bar and cannot end.
            shown = bytearray()
            threading.Thread(target=read_terminal, args=[ours, shown], daemon=True).start()
            wait_until(lambda: re.search(rb" [1-9]\d*/1000000000", bytes(shown)) or process.poll() is not None)
            assert process.poll() is None, shown
            children = psutil.Process(process.pid).children()
            process.send_signal(signal.SIGINT)
            found = json.loads(process.communicate(timeout=120)[0])
        finally:
            process.kill()
    assert (process.returncode, found["interrupted"]) == (130, True), shown[-2000:]
    assert len(children) == (0 if workers == "1" else 2)
    assert not any(child.is_running() for child in children)
    same = simulate("kuhn_poker", "--games", found["games"], "--seed", 1, "--workers", 1, "--json")
    assert untimed(same) == untimed(found) | {"interrupted": False}


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_results_though_a_worker_is_killed(simulate, tmp_path):
    words = ["leduc_poker", "--games", "300", "--seed", "1", "--seats", "mcts:20,random", "--json"]
    with dask_cluster(tmp_path) as (address, workers):
        command = [sys.executable, "-m", "referee", "simulate", *words, "--scheduler", address]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            # A Dask worker starts a child for its first batch.
            wait_until(lambda: psutil.Process(workers[0].pid).children())
            workers[0].kill()
            found = json.loads(process.communicate(timeout=300)[0])
    assert untimed(found) == untimed(simulate(*words, "--workers", 1))


def test_the_command_in_a_report_makes_the_same_report(tmp_path, capsys):
    page = tmp_path / "report.html"
    flags = "--set", "ante=2", "--compare", "--games", "20", "--first-game", "7", "--seats", "random，greedy:5"
    assert main(["simulate", "kuhn_poker", *flags, "--html", str(page)]) == 0
    first = page.read_text("utf-8")
    command = html.unescape(re.search("<pre><code>(.*)</code>", first)[1])
    assert main([*shlex.split(command)[1:], "--html", str(page)]) == 0
    assert page.read_text("utf-8") == first
    assert metadata.version("referee") in first
