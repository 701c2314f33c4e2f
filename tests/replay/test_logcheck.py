"""The checker in Go agrees with the product, on honest logs and events, and on forged ones."""

import gzip
import shutil
import subprocess
from pathlib import Path

import pytest

from referee.cli.main import main
from referee.replay import audit_log
from tests.ledger.forgeries import AGAINST_THE_TERMS, IN_THE_FILES, SIGNED_ANEW, cup
from tests.ledger.test_audit import NEXT, rotated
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
        """Each is the bytes of a log, or the path of an event's folder."""
        names = [log if isinstance(log, Path) else folder / str(number) for number, log in enumerate(logs)]
        for name, log in zip(names, logs, strict=True):
            if log is not name:
                name.write_bytes(log)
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


@pytest.mark.parametrize(
    "words",
    [
        "kuhn_poker random random greedy:2",
        "hearts random random",
        "kn_beta46 --with house/teams random random random random",
    ],
)
def test_go_works_out_the_same_standings_for_a_local_tournament(words, logcheck, tmp_path):
    assert main(["tournament", *words.split(), "--rounds=1", "--workers=1", f"--out={tmp_path}"]) == 0
    assert logcheck([tmp_path]) == [True]


def test_go_fails_the_forged_events_that_its_readme_says_it_does(logcheck, tmp_path):
    for name, (forge, _, _) in IN_THE_FILES.items():
        forge(cup().export(tmp_path / name))
    for name, (made, _, _) in AGAINST_THE_TERMS.items():
        made().export(tmp_path / name)
    names = [*IN_THE_FILES, *AGAINST_THE_TERMS]
    passed = {name for name, ok in zip(names, logcheck([tmp_path / name for name in names]), strict=True) if ok}
    in_other_files = {"names swapped in the results", "result edited", "result taken out"}
    in_other_files |= {"row taken out of the table", "options misreported"}
    assert passed == in_other_files | {name for name in names if name.startswith("timeout")}


def test_go_holds_an_event_against_kept_heads(logcheck, tmp_path):
    folders = [cup(**forgery).export(tmp_path / name) for name, (forgery, _) in SIGNED_ANEW.items()]
    folders += [cup(signer=FORGER, event="f" * 24).export(tmp_path / "new"), cup().export(tmp_path / "true")]
    assert all(logcheck(folders))
    kept = cup().keep("c", tmp_path / "kept")
    kept.write_text(kept.read_text() + '{"entry":{"ev')
    assert logcheck(folders, "-kept", kept) == [False] * (len(folders) - 1) + [True]


def test_go_follows_a_key_that_hands_over(logcheck, tmp_path):
    folders = [rotated(how).export(tmp_path / how) for how in ("hand_over", "take_over")]
    found = [logcheck(folders, "-key", signer.public_key) for signer in (ORGANISER, NEXT, FORGER)]
    assert found == [[True, False], [True, True], [False, False]]
