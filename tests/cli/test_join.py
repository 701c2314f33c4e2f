"""`referee join`: a seat at a running server."""

import io
import json
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from referee.cli import remote
from referee.cli.main import main
from referee.replay import Expected, Receipt, audit_log
from referee.service.embedded import ServerProcess
from referee.v1.referee_pb2 import GetUpdateRequest
from referee_client import Connection, Seat, create_match, play
from tests.cli.manual import blocks, run_shell
from tests.service.guest import until

ROOT = Path(__file__).parents[2]
RANDOM_BOT = shlex.quote(str(ROOT / "clients/python/examples/random_bot.py"))
KEY = "a-long-organiser-key"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "organiser").write_text(KEY)
    with ServerProcess(folder, "--search", f"--organiser-key-file={folder / 'organiser'}") as running:
        yield running


@pytest.fixture(autouse=True)
def here(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("REFEREE_ADDRESS", server.address)
    monkeypatch.setenv("REFEREE_ORGANISER_KEY", KEY)
    monkeypatch.delenv("REFEREE_TOKEN", raising=False)


@pytest.fixture
def connection(server):
    with Connection(server.address, organiser_key=KEY, patience=20) as opened:
        yield opened


@pytest.fixture
def opponent(connection):
    pool = ThreadPoolExecutor()
    yield lambda token: pool.submit(play, lambda turn: turn.moves[-1], token, connection)
    pool.shutdown(wait=False)


def join(capfd, *words):
    status = main(["join", *words])
    return status, *capfd.readouterr()


def test_a_person_who_leaves_keeps_the_seat_and_ends_with_a_log_and_a_receipt(connection, opponent, capfd, monkeypatch):
    match = create_match(connection, "kuhn_poker", players=["Ann", "小明[b]"])
    other = opponent(match.seat_tokens[1])
    monkeypatch.setattr(sys, "stdin", io.StringIO("quit\n"))
    status, out, _ = join(capfd, match.seat_tokens[0])
    assert status == 130 and "Check or bet." in out and "小明[b]" in out
    monkeypatch.setattr(sys, "stdin", io.StringIO("bet\n"))
    status, out, err = join(capfd, *shlex.split(out.splitlines()[-1])[2:], "--json")
    document = json.loads(out)
    verdict = audit_log(
        Path(document["log"]).read_bytes(), Expected(receipts=(Receipt.from_file(document["receipt"]),))
    )
    assert (status, tuple(document["winners"])) == (0, other.result().winners) and "taken before" not in err
    assert verdict.valid and verdict.checks["receipt"] == "passed"


def test_the_command_for_coming_back_seats_the_same_bot(connection, opponent, capfd):
    match = create_match(connection, "kuhn_poker")
    look = GetUpdateRequest(token=match.spectator_token)
    command = [sys.executable, "-m", "referee", "join", match.seat_tokens[0], "--as=random"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as waiting:
        until(lambda: 0 not in connection.call(lambda stub: stub.GetUpdate, look).update.empty_seats)
        waiting.send_signal(signal.SIGINT)
        again = shlex.split(waiting.communicate()[0].splitlines()[-1])
    assert waiting.returncode == 130 and again[-2:] == ["--as", "random"]
    opponent(match.seat_tokens[1])
    assert join(capfd, *again[2:])[0] == 0


@pytest.mark.parametrize("player", ["random", RANDOM_BOT])
def test_one_who_left_before_the_deal_can_still_reveal(player, connection, opponent, capfd):
    match = create_match(connection, "kuhn_poker")
    Seat(match.seat_tokens[0], connection).close()
    opponent(match.seat_tokens[1])
    assert join(capfd, match.seat_tokens[0], "--as", player, "--log=x.jsonl")[0] == 0
    assert len(audit_log(Path("x.jsonl").read_bytes()).seats_with_entropy) == 2


@pytest.mark.slow
@pytest.mark.parametrize("player", ["mcts:10", RANDOM_BOT])
def test_a_bot_plays_a_house_rule_that_the_server_did_not_have(player, opponent, capfd, tmp_path):
    (tmp_path / "dear.rules").write_text("extends kuhn_poker\nset bet_size = 7\n")
    _, out, _ = join(capfd, "--new=dear.rules", "--set=ante=2", "--no-seat", "--players=Ann,Bo")
    ours, theirs, watching = re.findall(r"referee join (\S+) --server", out)
    other = opponent(ours)
    status, out, err = join(capfd, theirs, "--as", player, "--json")
    assert status == 0, err
    assert tuple(json.loads(out)["payoffs"]) == other.result().payoffs
    assert abs(other.result().payoffs[0]) in (2, 9)
    status, out, _ = join(capfd, watching)
    assert status == 0 and "you are watching" in out and "Seat 0 bets." in out


def test_mistakes_are_named_and_take_no_seat(connection, capfd, monkeypatch):
    match = create_match(connection, "kuhn_poker", forbid_search=True)
    monkeypatch.delenv("REFEREE_ORGANISER_KEY")
    monkeypatch.setattr(remote, "_FIRST_PATIENCE", 0.1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for words, status, cause in [
            ([], 2, "give a TOKEN"),
            (["x", "--new=kuhn_poker"], 2, "not both"),
            ([match.seat_tokens[0], "--set=ante=2"], 2, "when it is created"),
            ([match.seat_tokens[0], "--as=greedy"], 2, "does not allow"),
            ([match.spectator_token, "--as=random"], 2, "can only watch"),
            ([match.seat_tokens[0], "--tls-roots=missing.pem"], 2, "missing.pem: No such file"),
            (["--new=kuhn_poker", "--players=a,b,c"], 2, "3 names"),
            (["--new=kuhn_poker"], 1, "--organiser-key-file"),
            ([match.seat_tokens[0][:-1]], 1, "not a token"),
            ([match.seat_tokens[0], f"--server=127.0.0.1:{unused.getsockname()[1]}"], 1, "cannot reach"),
        ]:
            found = join(capfd, *words)
            assert found[0] == status and cause in found[2], words
    with Seat(match.seat_tokens[0], connection) as seat, Seat(match.seat_tokens[1], connection):
        while not seat.shared_seed and seat.view is None:
            seat.listen()
        assert seat.shared_seed


@pytest.mark.slow
def test_the_playing_pages_house_rule_example_runs(tmp_path):
    if not shutil.which("jq"):
        pytest.skip("jq is not installed")
    assert "Reason: " in run_shell(blocks(ROOT / "docs/playing.md", "sh")[1:], tmp_path)
