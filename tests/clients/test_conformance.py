import hashlib
import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from referee.conformance.checks import CHECKS, SHORT_KN
from referee.conformance.stage import Failure
from referee.v1.game_pb2 import Rules
from referee.v1.referee_pb2 import GetReceiptRequest, TakeSeatRequest
from tests.clients.toolchains import CLIENTS, LANGUAGES, bot


@pytest.fixture
def stage(stage):
    stage.patience, stage.proofs = 60, True
    return stage


def bad_bot(flaw):
    return [sys.executable, str(Path(__file__).with_name("bad_bot.py")), flaw]


@pytest.mark.slow_except("python-simultaneous", "python-forged_receipt")
@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("language", LANGUAGES)
def test_every_client_conforms(stage, language, check):
    CHECKS[check](stage, bot(language, "random"))


@pytest.mark.slow_except("python")
@pytest.mark.parametrize("language", LANGUAGES)
def test_every_client_takes_up_a_seat_file_of_format_1_and_removes_it_at_the_end(stage, language):
    match, entropy = stage.match(Rules(bundled=["kuhn_poker"])), bytes(range(32))
    token, digest = match.created.seat_tokens[0], hashlib.sha256(entropy)
    told = stage.server.call("TakeSeat", TakeSeatRequest(token=token, entropy_hash=digest.digest())).update
    file = stage.folder / "state/referee/seats-1" / hashlib.sha256(token.encode()).hexdigest()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(entropy + hashlib.sha256(f"{told.commitment.json},{digest.hexdigest()},".encode()).digest())
    match.play({0: bot(language, "random")})
    receipt = stage.server.call("GetReceipt", GetReceiptRequest(token=token)).receipt
    assert json.loads(receipt.json)["receipt"]["entropy"] == entropy.hex() and not file.exists()


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
def test_every_client_plays_where_it_cannot_write_its_seat_file(stage, language):
    match = stage.match(Rules(bundled=["kuhn_poker"]))
    assert match.play({0: bot(language, "random")}, XDG_STATE_HOME=__file__).winners


@pytest.mark.slow
def test_a_go_bot_plays_a_typescript_bot_and_both_receipts_pass_the_audit(stage):
    match = stage.match(Rules(bundled=["kn_beta46"]), seed=1)
    result = match.play({0: bot("go", "kn"), 1: bot("typescript", "kn")})
    assert len(result.winners) == 1


def against_random(stage, language, seed):
    """With a fixed seed, all of such a match is fixed. Gives whether the bot won, and the story."""
    match = stage.match(Rules(bundled=["kn_beta46"]), seed=seed)
    won = seed % 2 in match.play({seed % 2: bot(language, "kn")}).winners
    return won, [event.text for event in match.watch().events]


@pytest.mark.slow
def test_the_go_kn_bot_beats_a_random_opponent(stage):
    assert sum(against_random(stage, "go", seed)[0] for seed in range(16)) >= 12


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_typescript_kn_bot_plays_exactly_as_the_go_one_does(stage, seed):
    assert against_random(stage, "typescript", seed) == against_random(stage, "go", seed)


@pytest.mark.slow
@pytest.mark.parametrize("language", ["go", "typescript"])
def test_the_kn_bots_can_play_another_game(stage, language):
    CHECKS["choices"](stage, bot(language, "kn"))


@pytest.mark.slow
def test_a_bot_with_no_library_and_no_stream_passes_without_proofs(stage):
    stage.proofs = False
    for check in ("choices", "restarted_bot", "dropped_stream", "wrong_token"):
        CHECKS[check](stage, bad_bot("none"))


@pytest.mark.slow_except("crashes-kn")
@pytest.mark.parametrize(
    ("flaw", "check", "complaint"),
    [
        ("crashes", "kn", "exited with status 1 before the match was over\n  . I give up"),
        ("illegal_moves", "kn", "200 illegal moves"),
        ("bad_picks", "choices", "200 illegal moves"),
        ("wrong_status", "choices", "status 3 after the result"),
        ("never_retries", "restart", "before the match was over"),
        ("never_retries", "dropped_stream", "before the match was over"),
        ("none", "server_error", "before the match was over"),
        ("panics_when_refused", "late_move", "before the match was over"),
        ("never_retries", "second_address", "before the match was over"),
        ("never_retries", "tls", "before the match was over"),
        ("hides_errors", "wrong_token", "status 0"),
        ("hides_errors", "untrusted_certificate", "status 0"),
        ("none", "choices", "left no receipt"),
        ("none", "forged_receipt", "did not notice"),
        ("none", "altered_event", "did not notice"),
        ("none", "swapped_move", "did not notice"),
        ("crashes", "forged_receipt", "did not get as far"),
    ],
)
def test_the_suite_fails_a_bad_bot(stage, flaw, check, complaint):
    with pytest.raises(Failure, match=complaint):
        CHECKS[check](stage, bad_bot(flaw))


@pytest.mark.slow
def test_the_suite_fails_a_bot_that_trusts_a_stranger(stage):
    gullible = ["env", f"REFEREE_TLS_ROOTS={stage.tls_server.roots}", *bot("python", "random")]
    with pytest.raises(Failure, match="no reason to trust"):
        CHECKS["untrusted_certificate"](stage, gullible)


@pytest.mark.slow
def test_the_suite_fails_a_bot_that_forgets_its_entropy(stage, tmp_path):
    forgetful = ["sh", "-c", 'XDG_STATE_HOME="$0/$$" exec "$@"', str(tmp_path), *bot("python", "random")]
    with pytest.raises(Failure, match=r"(?s)as far as the reveal.*same home folder"):
        CHECKS["restarted_bot"](stage, forgetful)


@pytest.mark.slow
def test_the_suite_fails_a_bot_that_keeps_its_entropy_and_forgets_the_hashes(stage):
    stage.patience = 8
    code = "from referee_client import Seat; Seat(entropy=bytes(32)).play(lambda turn: turn.moves[0])"
    with pytest.raises(Failure, match=r"hashes (had )?changed"):
        CHECKS["changed_hashes"](stage, [sys.executable, "-c", code])


@pytest.mark.slow
def test_the_suite_fails_a_bot_that_hangs(stage):
    stage.patience = 2
    with pytest.raises(Failure, match="in time"):
        stage.match(SHORT_KN).play({0: bad_bot("never_moves")})


def conformance(*arguments, program=("referee", "conformance")):
    command = [sys.executable, "-m", *program, *arguments]
    return subprocess.run(command, cwd=CLIENTS.parent, capture_output=True, text=True, timeout=300)


@pytest.mark.slow
def test_the_command_goes_on_after_a_failure_and_shows_the_bots_output_as_text(tmp_path):
    done = conformance(shlex.join(bad_bot("crashes")), "--only=kn", "--only=wrong_token", f"--keep={tmp_path}")
    assert done.returncode == 1
    assert "FAILED kn" in done.stdout and "passed wrong_token" in done.stdout and "1 of 2 passed" in done.stdout
    assert "I give up." in done.stdout and "\x1b" not in done.stdout
    assert len(list(tmp_path.glob("*/bot-*/output.txt"))) == 2


@pytest.mark.slow
@pytest.mark.parametrize(("command", "complaint"), [("./no-such-bot", "cannot start"), ("'", "cannot read")])
def test_a_command_that_cannot_run_is_wrong_usage(command, complaint):
    done = conformance(command)
    assert done.returncode == 2 and complaint in done.stderr and "Traceback" not in done.stderr


@pytest.mark.slow
def test_the_module_in_a_checkout_is_the_same_command():
    example = "clients/python/examples/random_bot.py"
    done = conformance(example, "--only=choices", "--json", program=["clients.conformance"])
    assert done.returncode == 0
    assert json.loads(done.stdout)["checks"] == [{"check": "choices", "passed": True, "failure": None}]
