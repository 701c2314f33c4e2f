"""The checker in Go agrees with the product, on honest logs and on forged ones."""

import gzip
import shutil
import subprocess
from pathlib import Path

import pytest

from referee.replay import audit_log
from tests.replay.matches import FORGER, ORGANISER, as_log, eventful, first_of, forged, records_of, seated
from tests.replay.test_tampering import edits_of

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def logcheck(tmp_path_factory):
    if not shutil.which("go"):
        pytest.skip("Go is not installed")
    folder = tmp_path_factory.mktemp("logcheck")
    subprocess.run(
        ["go", "build", "-buildvcs=false", "-o", folder / "logcheck"], cwd=ROOT / "clients/logcheck", check=True
    )

    def passes(logs, *flags):
        for number, log in enumerate(logs):
            (folder / str(number)).write_bytes(log)
        names = map(str, range(len(logs)))
        done = subprocess.run([folder / "logcheck", *flags, *names], cwd=folder, capture_output=True, text=True)
        verdicts = [": ok, " in line for line in done.stdout.splitlines()]
        assert (done.returncode, done.stderr, len(verdicts)) == (0 if all(verdicts) else 1, "", len(logs))
        return verdicts

    return passes


def test_go_passes_honest_logs(logcheck):
    samples = [gzip.decompress(path.read_bytes()) for path in (ROOT / "tests/samples/logs").glob("*.jsonl.gz")]
    odd = seated(names=("騎士\u2028😀<&>", "\x7f\x01\b\\"), seed=-(2**70)).play().log
    resaved = b"\xef\xbb\xbf" + as_log(records_of(odd)).replace(b"\n", b"\r\n\r\n")
    assert samples
    assert all(logcheck([*samples, eventful().log, odd, resaved]))


def test_go_fails_every_edit_and_every_cut(logcheck):
    records = records_of(eventful().log)
    logs = [as_log(edited) for _, edited in edits_of(records)]
    logs += [as_log(records[:count]) for count in range(len(records))]
    assert not any(logcheck(logs))


def test_go_fails_what_even_the_organiser_signed_if_the_chance_is_not_fair(logcheck):
    logs = [seated(chance=lambda kind, outcomes: 0).play().log]
    for kind, change in (
        ("result", {"secret": "00" * 32}),
        ("result", {"seed": "7"}),
        ("reveal", {"entropy": "00" * 32}),
        ("rules", {"text": ""}),
        ("start", {"chance": []}),
    ):
        records = records_of(eventful().log)
        first_of(records, kind).update(change)
        logs.append(forged(records, ORGANISER))
    assert not any(logcheck(logs))
    assert not any(audit_log(log).valid for log in logs)


def test_go_checks_the_signatures_and_the_expected_key(logcheck):
    records = records_of(eventful().log)
    first_of(records, "join")["name"] = "impostor"
    logs = [forged(records, signer) for signer in (ORGANISER, FORGER, None)]
    assert logcheck(logs) == [True, True, False]
    assert logcheck(logs, "-key", ORGANISER.public_key) == [True, False, False]
